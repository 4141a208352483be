package flow

import (
	"os"
	"os/user"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/workpile/workpile/catalog/expr"
)

var (
	machineName = sync.OnceValue(func() string {
		name, _ := os.Hostname() // A machine without a name is no reason to fail a task.
		return name
	})
	userName = sync.OnceValue(func() string {
		if account, err := user.Current(); err == nil {
			return account.Username
		}
		return ""
	})
)

func braced(id uuid.UUID) string { return "{" + strings.ToUpper(id.String()) + "}" }

// system returns the value of one of spec.SystemVariables.
func (s *Scope) system(ref expr.Ref) (expr.Value, bool) {
	if ref.Namespace != "" && !strings.EqualFold(ref.Namespace, systemNamespace) {
		return expr.Value{}, false
	}
	task, e := s.surroundings()
	switch ref.Name {
	case "PackageName":
		return expr.NewString(s.pkg.spec.Name), true
	case "ProjectName":
		return expr.NewString(s.run.Project.Name), true
	case "PackageID":
		return expr.NewString(s.stableID("")), true
	case "ServerExecutionID":
		return expr.NewInt(s.run.ID), true
	case "ExecutionInstanceGUID":
		return expr.NewString(s.pkg.guid), true
	case "StartTime":
		return timeOrNow(s.pkg.started), true
	case "ContainerStartTime":
		return timeOrNow(task.started), true
	case "ScheduledTime":
		return timeOrNow(s.run.Tick), true
	case "MachineName":
		return expr.NewString(machineName()), true
	case "UserName":
		return expr.NewString(userName()), true
	case "TaskName":
		return expr.NewString(task.Name), true
	case "SourceName", "SourceDescription", "SourceID", "SourceParentGUID":
		return expr.NewString(s.describe(e.source, ref.Name)), true
	case "EventHandlerStartTime":
		return timeOrNow(e.time), true
	case "ErrorCode":
		code, err := expr.NewInt(int64(e.code)).Convert(expr.Int32)
		return code, err == nil
	case "ErrorDescription":
		return expr.NewString(e.description), true
	}
	return expr.Value{}, false
}

func (s *Scope) describe(source *node, variable string) string {
	switch {
	case source == nil:
		return ""
	case variable == "SourceName":
		return source.Name
	case variable == "SourceDescription":
		return source.task.Description
	case variable == "SourceParentGUID" && source.parent != nil:
		source = source.parent
	}
	return s.stableID(strings.TrimPrefix(source.PackagePath, `\Package`))
}

// stableID is a GUID for the package, or for the task at a path within it.
func (s *Scope) stableID(path string) string {
	name := strings.ToLower(s.run.Project.Name + "/" + s.pkg.spec.Name + path)
	return braced(uuid.NewSHA1(uuid.NameSpaceURL, []byte(name)))
}

// surroundings returns the innermost task and event. Outside a handler the event is empty.
func (s *Scope) surroundings() (task *node, e event) {
	for scope := s; scope != nil; scope = scope.parent {
		if task == nil {
			task = scope.node
		}
		if scope.event != nil && e.kind == "" {
			e = *scope.event
		}
	}
	return task, e
}

// timeOrNow gives whole seconds, as SSIS does. Packages store such a time in a datetime column and find the row by it.
func timeOrNow(t time.Time) expr.Value {
	if t.IsZero() {
		t = time.Now()
	}
	return expr.NewDateTime(t.Truncate(time.Second))
}
