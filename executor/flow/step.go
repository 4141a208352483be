package flow

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/spec"
)

// A Step is one attempt at one task. Its Scope evaluates expressions and assigns variables.
// Its methods are safe for concurrent use.
type Step struct {
	Place
	*Scope
	Task *spec.Task
	// Attempt counts the task's own retries, from 1.
	Attempt int

	node  *node
	timer *time.Timer
}

func (n *node) step(attempt int) *Step {
	return &Step{Place: n.Place, Scope: n.scope.inner(), Task: n.task, Attempt: attempt, node: n, timer: n.timer}
}

// Project returns the project that the step belongs to.
func (s *Step) Project() *spec.Project { return s.run.Project }

// PackageSpec returns the package that the step belongs to.
func (s *Step) PackageSpec() *spec.Package { return s.pkg.spec }

// ExecutionID returns the id of the execution.
func (s *Step) ExecutionID() int64 { return s.run.ID }

// Depth returns how many packages lie above the step's own.
func (s *Step) Depth() int { return s.pkg.depth }

// WorkKey is 32 characters by which to find work that an earlier attempt of the step started, such as
// a child execution. Unlike Key, it changes when a task before the step was repeated and so that work
// must be done afresh.
func (s *Step) WorkKey() string { return s.node.workKey() }

// LastingKey is a WorkKey that no other execution has, and that needs no journal. It is empty if the run has no Lineage.
func (s *Step) LastingKey(ctx context.Context) (string, error) {
	if s.run.Lineage == nil {
		return "", nil
	}
	lineage, err := s.run.Lineage(ctx)
	return deriveKey(s.WorkKey(), lineage), err
}

func (n *node) workKey() string { return deriveKey(n.Key, strconv.FormatInt(n.basis, 10)) }

// Logf adds a message to the execution's log, with sensitive values scrubbed.
func (s *Step) Logf(level Level, format string, args ...any) {
	if !s.closed.Load() {
		s.node.log(level, 0, fmt.Sprintf(format, args...))
	}
}

// SuspendTimeout keeps a wait for its turn, before the work begins, out of the task's timeout.
// The time starts anew when restart is called.
func (s *Step) SuspendTimeout() (restart func()) {
	if s.timer == nil || !s.timer.Stop() {
		return func() {}
	}
	return func() { s.timer.Reset(s.Task.Timeout) }
}

// States returns the Output.State that a task of the step's package left in each of its passes,
// whether it ran in this run or was restored.
func (s *Step) States(task *spec.Task) (states [][]byte) {
	for _, stored := range s.pkg.ownLeft.Range {
		if left := stored.(*Left); left.Task == task {
			states = append(states, left.State)
		}
	}
	return states
}

// RunPackage runs another package of the project inside this execution, with its own variables and
// its own max_concurrent_executables. It shares the journal, and so resumes with its parent.
func (s *Step) RunPackage(ctx context.Context, pkg *spec.Package, arguments map[string]expr.Value) error {
	root, err := s.run.packageNode(s.node, pkg, arguments)
	if err != nil {
		return err
	}
	result := root.execute(ctx, nil)
	s.node.nested.Store(&result)
	return result.err(ctx)
}

var errAbandoned = errors.New("the task did not stop when told to, and was abandoned")

// guard calls a Runner so that a panic, or a hang after ctx has ended, is only an error.
// An abandoned step can no longer assign variables or log.
func guard[T any](ctx context.Context, step *Step, call func() (T, error)) (T, error) {
	type answer struct {
		value T
		err   error
	}
	done := make(chan answer, 1)
	go func() {
		a := answer{err: errors.New("the task ended without a result")}
		defer func() {
			if cause := recover(); cause != nil {
				a.err = fmt.Errorf("internal error: %v", cause)
				slog.Error("task panicked", "task", step.ExecutionPath,
					"cause", step.Scrub(fmt.Sprint(cause)), "stack", string(debug.Stack()))
			}
			done <- a
		}()
		a.value, a.err = call()
	}()

	select {
	case a := <-done:
		return a.value, a.err
	case <-ctx.Done():
	}
	if isShutdown(ctx) {
		select {
		case a := <-done:
			return a.value, a.err
		case <-step.run.Overtime.Done():
		}
	}
	select {
	case a := <-done:
		return a.value, a.err
	case <-time.After(step.run.Grace):
		step.closed.Store(true)
		var none T
		return none, errAbandoned
	}
}

// errorCode returns a SQL Server error's number or a process's exit code, else -1.
func errorCode(err error) int {
	var server interface{ SQLErrorNumber() int32 }
	if errors.As(err, &server) {
		return int(server.SQLErrorNumber())
	}
	var process interface{ ExitCode() int }
	if errors.As(err, &process) {
		return int(int32(process.ExitCode()))
	}
	return -1
}
