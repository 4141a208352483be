package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/workpile/workpile/catalog"
	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/spec"
	"github.com/workpile/workpile/executor/flow"
	"github.com/workpile/workpile/executor/internal/task"
)

const (
	// taskGrace is how long a task may take to stop before it is abandoned.
	taskGrace = 10 * time.Second

	firstRetryDelay = time.Second
	maxRetryDelay   = 5 * time.Minute
)

// execution is one claim, from its reply until its end is recorded.
type execution struct {
	session *session
	claimed catalog.Claimed
	// place is set if it was claimed ahead, and has no slot yet.
	place *ticket
	// overtime outlasts ctx at a shutdown. stop ends both.
	ctx, overtime context.Context
	stop          context.CancelCauseFunc

	inputs  *catalog.Inputs
	journal journal
	// serverValues holds the catalog.ServerValues of its in_process children, by name.
	serverValues sync.Map

	mu sync.Mutex
	// kept counts the slots that an ending execution keeps until its end is recorded,
	// so that the catalog never shows more running than there are slots.
	kept      int
	keepSlots bool
}

func (s *session) newExecution(ctx context.Context, claimed catalog.Claimed) *execution {
	e := &execution{session: s, claimed: claimed}
	var stopWork, stopOvertime context.CancelCauseFunc
	e.ctx, stopWork = context.WithCancelCause(ctx)
	e.overtime, stopOvertime = context.WithCancelCause(s.overtime)
	e.stop = func(cause error) { stopWork(cause); stopOvertime(cause) }
	e.journal.execution, e.journal.open = e, map[string]int64{}
	return e
}

func (e *execution) run() {
	s := e.session
	defer e.stop(nil)
	began := time.Now()
	outcome := catalog.Outcome{Status: catalog.Pending}
	if e.awaitSlot() {
		s.log.Debug("execution started", "execution", e.claimed.ExecutionID, "package", e.claimed.PackageName, "attempt", e.claimed.Attempt)
		outcome = e.outcomeOf(e.runPackage())
		s.pace.ended()
	}
	if err := s.recorder.awaitFinish(e.claimed.Claim, outcome, s.pace.lookAhead() > 0); err == nil {
		e.report(outcome, time.Since(began))
	}

	e.mu.Lock()
	s.slots.release(e.kept)
	e.kept, e.keepSlots = 0, false
	e.mu.Unlock()
	s.mu.Lock()
	delete(s.running, e.claimed.Claim)
	s.mu.Unlock()
	s.pollNow.raise()
	s.children.wake.raise()
}

func (e *execution) awaitSlot() bool {
	if e.place == nil {
		return true
	}
	defer e.session.pace.queue(-1)
	patience, cancel := context.WithTimeout(e.ctx, lookAheadPatience)
	defer cancel()
	return e.place.wait(patience, nil)
}

// runPackage is called with a slot, and returns without it.
func (e *execution) runPackage() error {
	s := e.session
	inputs, err := fetch(e.ctx, s.Worker, "read an execution", func() (*catalog.Inputs, error) { return s.catalog.Inputs(e.ctx, e.claimed) })
	if err != nil {
		e.Release()
		return err
	}
	e.inputs = inputs
	s.recorder.add(func(progress *catalog.Progress) { progress.AddInputs(e.claimed.Claim, inputs) })

	env := &task.Env{
		Slots: e, Memory: s.memory, Children: newChildren(e), ServerValues: e.addServerValues, Databases: &s.databases, Roots: s.config.Roots,
		Piles: s.piles.puller, Claim: e.claimed.Claim,
	}
	return task.Run(e.ctx, env, flow.Execution{
		ID: e.claimed.ExecutionID, Project: inputs.Project, Package: inputs.Package, Parameters: inputs.Parameters,
		Tick: e.claimed.Tick(), Depth: e.claimed.Depth, Cores: s.cores, Grace: taskGrace, Journal: &e.journal,
		Claim: e.claimed.ClaimNumber, AskedClaim: e.claimed.AskedClaimNumber, Overtime: e.overtime, Lineage: e.lineage,
	})
}

// lineage knows a root by its time too, since a restored catalog gives out ids again, and a child by the tasks that lead to it.
func (e *execution) lineage(ctx context.Context) (string, error) {
	text := fmt.Sprint(e.claimed.RootExecutionID, e.claimed.RootCreatedTime.UnixMicro(), e.claimed.RunNumber)
	for id := e.claimed.ExecutionID; id != e.claimed.RootExecutionID; {
		child, err := e.session.readExecution(ctx, id)
		if err != nil {
			return "", err
		}
		text, id = fmt.Sprintln(text, child.ChildKey, child.ParentRunNumber), child.ParentExecutionID
	}
	return text, nil
}

func (e *execution) addServerValues(ctx context.Context, pkg *spec.Package, given map[string]expr.Value) error {
	values, isKnown := e.serverValues.Load(pkg.Name)
	if !isKnown {
		read, err := fetch(ctx, e.session.Worker, "read server values", func() (catalog.ServerValues, error) {
			return e.session.catalog.ServerValues(ctx, e.claimed.ExecutionID, e.inputs.Project, pkg)
		})
		if err != nil {
			return err
		}
		values, _ = e.serverValues.LoadOrStore(pkg.Name, read)
	}
	return values.(catalog.ServerValues).AddTo(given)
}

func (e *execution) outcomeOf(err error) catalog.Outcome {
	s, claim := e.session, e.claimed.Claim
	cause := cmp.Or(context.Cause(e.overtime), context.Cause(e.ctx))
	_, isFailure := errors.AsType[*flow.Failure](err)
	switch {
	case err == nil:
		return catalog.Outcome{Status: catalog.Succeeded}
	case errors.Is(cause, errLeaseLost) || errors.Is(err, errLeaseLost):
		why := fmt.Sprintf("Worker %s stopped it, because it could not renew its lease.", s.config.Name)
		return s.noteOutcome(claim, interrupted(why, e.journal.cutOffTask(), e.claimed.Resumes, true))
	case errors.Is(cause, flow.ErrShutdown):
		why := fmt.Sprintf("Worker %s let go, because %v.", s.config.Name, cause)
		return s.noteOutcome(claim, interrupted(why, e.journal.cutOffTask(), e.claimed.Resumes, false))
	case cause == nil && errors.Is(err, flow.ErrRepeat):
		why := fmt.Sprintf("It cannot resume: %v. Only a retry or a restart runs it again.", err)
		return s.noteOutcome(claim, catalog.Outcome{Status: catalog.EndedUnexpectedly, CanRetry: true, Message: why})
	case cause != nil:
		s.recorder.note(claim, catalog.MessageWarning, fmt.Sprintf("Worker %s let go, because %v.", s.config.Name, cause))
		return catalog.Outcome{Status: catalog.Pending}
	case isFailure:
		delay := min(firstRetryDelay<<min(e.claimed.Failures, 16), maxRetryDelay)
		return catalog.Outcome{Status: catalog.Failed, CanRetry: true, RetryDelay: delay, Message: clip(err.Error())}
	default:
		// The execution was given something wrong, which a retry would not mend.
		s.recorder.note(claim, catalog.MessageError, clip(err.Error()))
		return catalog.Outcome{Status: catalog.Failed, Message: clip(err.Error())}
	}
}

func (e *execution) report(outcome catalog.Outcome, took time.Duration) {
	s := e.session
	s.count(func(stats *Stats) { stats.Ended[outcome.Status]++ })
	facts := []any{"execution", e.claimed.ExecutionID, "package", e.claimed.PackageName, "attempt", e.claimed.Attempt, "took", took.Round(time.Millisecond).String()}
	switch {
	case s.config.Scope != 0:
	case outcome.Status == catalog.Succeeded:
		s.log.Info("execution succeeded", facts...)
	case outcome.Status == catalog.Pending:
		s.log.Info("execution let go", facts...)
	default:
		s.log.Error("execution "+outcome.Status.String(), append(facts, "error", outcome.Message)...)
	}
}

// Acquire implements task.SlotPool.
func (e *execution) Acquire(ctx context.Context) error {
	if !e.session.slots.line(rankRunning).wait(ctx, nil) {
		return context.Cause(ctx)
	}
	return nil
}

// Release implements task.SlotPool.
func (e *execution) Release() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.keepSlots {
		e.kept++
	} else {
		e.session.slots.release(1)
	}
}

// packageEnded is called as the package's own end is journalled.
func (e *execution) packageEnded() {
	e.mu.Lock()
	defer e.mu.Unlock()
	// A slot is needed at once by an execution that was claimed ahead, or by a load that has yet to be confirmed.
	e.keepSlots = e.session.pace.lookAhead() == 0 && !e.journal.mayHaveStaged.Load()
}
