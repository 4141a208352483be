package executor

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/workpile/workpile/catalog"
	"github.com/workpile/workpile/catalog/secret"
	"github.com/workpile/workpile/executor/flow"
)

const (
	// SSISDB's LOGGING_LEVEL. Errors are logged at every level, and steps too, since a restart needs them.
	loggingNone        = 0
	loggingPerformance = 2

	maxMessageSize = 64 << 10
)

// journal is the flow.Journal of one execution.
//
// A task's success must be recorded before the next task starts, so Start waits for it. End need not, and so a
// package's last task, its own end and its status share one transaction.
type journal struct {
	execution *execution
	// mayHaveStaged makes End wait too: a staged load is confirmed right after the package ends, with no Start between.
	mayHaveStaged atomic.Bool

	mu          sync.Mutex
	steps       int64
	open        map[string]int64
	lastSuccess *write
	// cutOff is the path of a task that ended as flow.Record.IsCutOff.
	cutOff string
}

func (j *journal) Restore(ctx context.Context) (map[string]string, error) {
	s := j.execution.session
	return fetch(ctx, s.Worker, "read a journal", func() (map[string]string, error) {
		states, err := s.catalog.Checkpoints(ctx, j.execution.claimed)
		j.mayHaveStaged.Store(len(states) > 0)
		return states, err
	})
}

func (j *journal) Start(ctx context.Context, record flow.Record) error {
	recorder := j.execution.session.recorder
	recorder.throttle()
	if record.Kind == "load" || record.Kind == "package" {
		j.mayHaveStaged.Store(true)
	}
	j.mu.Lock()
	j.steps++
	j.open[record.Key] = j.steps
	step, lastSuccess := j.step(record), j.lastSuccess
	j.mu.Unlock()

	if lastSuccess != nil {
		if err := recorder.await(context.WithoutCancel(ctx), lastSuccess); err != nil {
			return err
		}
	}
	recorder.add(func(progress *catalog.Progress) {
		progress.AddStep(j.execution.claimed.Claim, step, "")
		j.addMessage(progress, flow.Message{Place: record.Place, Time: record.Start, Text: record.Name + ": started."}, catalog.MessagePreExecute)
	})
	return nil
}

func (j *journal) Commence(ctx context.Context, record flow.Record) error {
	recorder := j.execution.session.recorder
	j.mu.Lock()
	step := j.step(record)
	j.mu.Unlock()
	written := recorder.add(func(progress *catalog.Progress) { progress.AddStep(j.execution.claimed.Claim, step, record.Checkpoint) })
	return recorder.await(ctx, written)
}

func (j *journal) cutOffTask() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.cutOff
}

func (j *journal) End(ctx context.Context, record flow.Record) error {
	recorder := j.execution.session.recorder
	if record.ParentKey == "" {
		j.execution.packageEnded()
	}
	j.mu.Lock()
	step := j.step(record)
	delete(j.open, record.Key)
	if record.IsCutOff {
		j.cutOff = record.ExecutionPath
	}
	result := catalog.StepResult(record.Result)
	step.EndTime, step.Result, step.RowCount, step.Message = record.End, &result, record.Rows, clip(record.Error)
	written := recorder.add(func(progress *catalog.Progress) {
		progress.AddStep(j.execution.claimed.Claim, step, record.Checkpoint)
		message := flow.Message{Place: record.Place, Time: record.End, Text: record.Name + ": failed."}
		if record.Result == flow.Failed && record.Kind != flow.KindRoot {
			j.addMessage(progress, message, catalog.MessageTaskFailed)
		}
		message.Text = fmt.Sprintf("%s: finished in %s.", record.Name, record.End.Sub(record.Start).Round(time.Millisecond))
		j.addMessage(progress, message, catalog.MessagePostExecute)
	})
	if record.Checkpoint != "" {
		j.lastSuccess = written
	}
	j.mu.Unlock()

	if j.mayHaveStaged.Load() && (record.ParentKey == "" || record.Kind == "load") {
		return recorder.await(ctx, written)
	}
	return nil
}

func (j *journal) step(record flow.Record) catalog.Step {
	return catalog.Step{
		ClaimNumber: j.execution.claimed.ClaimNumber, StepNumber: j.open[record.Key], StepKey: record.Key, ParentKey: record.ParentKey,
		PackageName: record.Package, TaskName: record.Name, Kind: record.Kind, PackagePath: record.PackagePath,
		ExecutionPath: record.ExecutionPath, StartTime: record.Start, IsCutOff: record.IsCutOff,
	}
}

func (j *journal) Log(message flow.Message) {
	recorder := j.execution.session.recorder
	recorder.throttle()
	recorder.add(func(progress *catalog.Progress) { j.addMessage(progress, message, catalog.MessageType(message.Level)) })
}

func (j *journal) addMessage(progress *catalog.Progress, message flow.Message, kind catalog.MessageType) {
	claimed := &j.execution.claimed
	if claimed.LoggingLevel == loggingNone && kind != catalog.MessageError ||
		claimed.LoggingLevel == loggingPerformance && kind != catalog.MessageError && kind != catalog.MessageWarning {
		return
	}
	progress.AddMessage(claimed.Claim, catalog.Entry{
		Message: catalog.Message{
			MessageTime: message.Time, MessageType: kind, Message: clip(message.Text), PackageName: message.Package,
			SourceName: message.Name, ExecutionPath: message.ExecutionPath,
		},
		SourceType: sourceType(message.Kind), PackagePath: message.PackagePath, Code: message.Code,
	})
}

func sourceType(kind string) catalog.SourceType {
	switch kind {
	case flow.KindRoot:
		return catalog.FromPackage
	case "group", "foreach", "while":
		return catalog.FromContainer
	case "load", "copy", "export":
		return catalog.FromDataFlow
	}
	return catalog.FromTask
}

// clip makes a text fit for the catalog.
func clip(text string) string {
	if text = secret.Mask(text); len(text) <= maxMessageSize {
		return text
	}
	return strings.ToValidUTF8(text[:maxMessageSize], "") + "..."
}
