package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/retry"
	"github.com/workpile/workpile/catalog/spec"
)

// A node is one run of a task, container or package.
type node struct {
	Place
	pkg  *packageRun
	task *spec.Task
	// parent is the next owner of handlers, or nil for a package or a handler's own tasks.
	parent *node
	// outer is the scope that the node runs in, and scope holds its own variables.
	outer, scope *Scope
	// basis is the tick at which something before the node was last renewed. Older checkpoints are void.
	basis int64
	// remember keeps the node's checkpoint in memory, for a retry of a container around it.
	remember bool
	// repeatable is set on the task or one around it. round tells apart the retries of those around it.
	repeatable bool
	round      string
	// earlier is the checkpoint of an earlier claim that commenced the task, and trace is of whichever did so last.
	earlier *checkpoint
	trace   atomic.Pointer[trace]

	started  time.Time
	attempts int
	ended    int64       // the tick of a failure that is recalled
	timer    *time.Timer // of the attempt's timeout
	output   Output
	elements *expr.Rowset            // of a foreach
	nested   atomic.Pointer[outcome] // of an in-process child
	handlers tally                   // failures of the node's own handlers

	itemsWithEmptyPart []string // of a foreach
}

// An outcome is how a node, or a graph of them, ended.
type outcome struct {
	result Result
	// errors counts the failed tasks that the containers around it must count; first is the earliest.
	errors int
	first  *Failure
	// fatal says that one of them fails those containers whatever their limits.
	fatal bool
	// ranOn says that it is a loop that failed with fewer errors than its max_errors. heldBack says that a task inside
	// was skipped for such a loop, which fails the containers around it, lest they succeed with that task left out.
	ranOn, heldBack bool
	// passes counts those of all the loops in it.
	passes int
	// ended is the tick at which it ended.
	ended int64
	// renewed is the tick of the latest step, in it or before it, whose running voids the checkpoints after it.
	renewed int64
	// stateful says that it is or holds a step that left a state.
	stateful bool
	left     []*Left
	// hasGap says that it, or a task in it, was disabled, was skipped or failed.
	hasGap bool
}

// add takes in the outcome of something inside.
func (o *outcome) add(inner outcome) {
	o.errors += inner.errors
	o.fatal = o.fatal || inner.fatal
	o.heldBack = o.heldBack || inner.heldBack
	o.passes += inner.passes
	o.first = cmp.Or(o.first, inner.first)
	o.renewed = max(o.renewed, inner.renewed)
	o.stateful = o.stateful || inner.stateful
	o.left, o.hasGap = append(o.left, inner.left...), o.hasGap || inner.hasGap
	if inner.result == Canceled {
		o.result = Canceled
	}
}

func (o outcome) failure() *Failure {
	return &Failure{Path: o.first.Path, Message: o.first.Message, Count: o.errors}
}

func (o outcome) err(ctx context.Context) error {
	switch o.result {
	case Canceled:
		return fmt.Errorf("%w: %w", ErrCanceled, context.Cause(ctx))
	case Failed:
		return o.failure()
	}
	return nil
}

func (n *node) remembersChildren() bool { return n.remember || n.task.Retries > 0 }

func (n *node) innerRound() string { return n.round + "/" + strconv.Itoa(n.attempts) }

func (n *node) isContainer() bool {
	return n.task.Group != nil || n.task.Foreach != nil || n.task.While != nil
}

// fails reports whether the failed tasks of an outcome fail the node. What follows a loop may rely on every pass.
func (n *node) fails(o outcome) bool {
	isLoop := n.task.Foreach != nil || n.task.While != nil
	return n.overLimit(o) || !n.isTolerant() && (o.heldBack || isLoop && o.errors > 0)
}

// isTolerant reports whether max_errors alone decides its result.
func (n *node) isTolerant() bool { return n.task.Tolerant || n.task.Optional }

// overLimit reports whether they are as many as the node takes.
func (n *node) overLimit(o outcome) bool {
	if !n.isContainer() || o.fatal {
		return o.errors > 0
	}
	return n.task.MaxErrors > 0 && o.errors >= n.task.MaxErrors
}

// skipped is the result of a task that never started. It reaches no journal.
const skipped Result = -1

// execute takes a node to its end. A refusal is an error in its constraints, and fails it.
func (n *node) execute(ctx context.Context, refusal error) outcome {
	if saved, ok := n.pkg.traced.LoadAndDelete(n.Key); ok {
		n.earlier = saved.(*checkpoint)
		n.trace.Store(n.earlier.Trace)
	}
	if err := cmp.Or(refusal, n.declare()); err != nil {
		return n.refuse(ctx, err)
	}
	// What ran stays done, whatever its conditions would say now.
	if restored, ok, err := n.resume(ctx); err != nil {
		return n.refuse(ctx, err)
	} else if ok {
		return restored
	}
	if isSettled, err := n.recall(); isSettled {
		return n.refuse(ctx, err)
	}
	if wanted, err := n.scope.test(n.task.When, true); err != nil {
		return n.refuse(ctx, fmt.Errorf("when: %w", err))
	} else if !wanted {
		return outcome{result: skipped}
	}
	if disabled, err := n.scope.test(n.task.Disabled, false); err != nil {
		return n.refuse(ctx, fmt.Errorf("disabled: %w", err))
	} else if disabled {
		return outcome{renewed: n.basis, hasGap: true}
	}

	// A task that waits for its turn has not started, unless its handlers have.
	if n.isContainer() || n.hasHandler(onStart) {
		n.begin(ctx)
		n.raise(ctx, event{kind: onStart})
	}
	inner, err := n.retry(ctx)
	return n.finish(ctx, inner, err)
}

// declare gives the node its own variables, at their defaults.
func (n *node) declare() error {
	n.scope = n.outer.inner()
	n.scope.node = n
	if n.Kind == KindRoot {
		n.pkg.scope = n.scope
	}
	return n.scope.declare(n.task.Variables)
}

// refuse ends a node without running it.
func (n *node) refuse(ctx context.Context, err error) outcome {
	n.begin(ctx)
	return n.finish(ctx, outcome{}, err)
}

func (n *node) begin(ctx context.Context) {
	if n.started.IsZero() && ctx.Err() == nil {
		n.started = time.Now()
		n.pkg.stopOn(ctx, n.pkg.Journal.Start(ctx, Record{Place: n.Place, Start: n.started}))
	}
}

// retry makes attempts until one succeeds. It returns the outcome of what ran inside the last, and
// the node's own error. A container's retry repeats only what failed inside it.
func (n *node) retry(ctx context.Context) (outcome, error) {
	for {
		n.attempts++
		inner, err := n.attempt(ctx)
		n.noteResult(ctx, err)
		failed := err != nil || n.fails(inner)
		// An abandoned attempt may still be at work, and must not have a twin.
		if !failed || n.attempts > n.task.Retries || ctx.Err() != nil || errors.Is(err, errAbandoned) {
			return inner, err
		}
		if err == nil {
			err = inner.failure()
		}
		n.log(Warning, errorCode(err), fmt.Sprintf("Attempt %d of %d failed: %v", n.attempts, n.task.Retries+1, err))
		if retry.Sleep(ctx, n.task.RetryDelay) != nil {
			return outcome{}, ctx.Err()
		}
	}
}

func (n *node) attempt(ctx context.Context) (outcome, error) {
	if !n.isContainer() {
		select {
		case n.pkg.permits <- struct{}{}:
			defer func() { <-n.pkg.permits }()
		case <-ctx.Done():
		}
		n.begin(ctx)
	}
	if err := ctx.Err(); err != nil {
		return outcome{}, err
	}
	if n.task.Timeout <= 0 {
		return n.work(ctx)
	}

	timeout := fmt.Errorf("timed out after %s", n.task.Timeout)
	limited, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	n.timer = time.AfterFunc(n.task.Timeout, func() { cancel(timeout) })
	defer n.timer.Stop()
	inner, err := n.work(limited)
	if ctx.Err() != nil || limited.Err() == nil || (err == nil && inner.result != Canceled) {
		return inner, err
	}
	inner.result = Succeeded
	if errors.Is(err, errAbandoned) {
		return inner, fmt.Errorf("%w: %w", timeout, err)
	}
	return inner, timeout
}

func (n *node) work(ctx context.Context) (outcome, error) {
	switch task := n.task; {
	case task.Group != nil:
		return n.body(n.scope).run(ctx), nil
	case task.Foreach != nil:
		return n.foreach(ctx)
	case task.While != nil:
		return n.while(ctx)
	case task.Set != nil:
		return outcome{}, n.scope.assign(task.Set)
	case task.Fail != nil:
		message, err := n.scope.Text(*task.Fail)
		return outcome{}, cmp.Or(err, errors.New(message))
	}

	var err error
	step := n.step(n.attempts)
	n.output, err = guard(ctx, step, func() (Output, error) { return n.pkg.runner.Run(ctx, step) })
	inner := outcome{hasGap: n.output.HasGap}
	if child := n.nested.Swap(nil); child != nil {
		inner = outcome{renewed: child.renewed, stateful: child.stateful, left: child.left, hasGap: child.hasGap, passes: child.passes}
	}
	if len(n.output.State) == 0 {
		n.output.State = nil
		return inner, err
	}
	return outcome{renewed: n.pkg.clock.Add(1), stateful: true, left: n.leave(n.output.State), hasGap: inner.hasGap, passes: inner.passes}, err
}

// finish runs the node's last handlers, settles its result and records it.
func (n *node) finish(ctx context.Context, result outcome, err error) outcome {
	if n.started.IsZero() {
		return outcome{result: Canceled}
	}
	record := Record{Place: n.Place, Start: n.started, Rows: n.output.Rows}
	result.renewed = max(result.renewed, n.basis)

	if err != nil && ctx.Err() != nil {
		result.result = Canceled
	} else if err != nil {
		record.Error = n.scope.Scrub(err.Error())
		result.add(outcome{errors: 1, first: &Failure{Path: n.ExecutionPath, Message: record.Error}})
		n.log(Error, errorCode(err), record.Error)
		n.raise(ctx, event{kind: onError, code: errorCode(err), description: record.Error})
	}
	n.raise(ctx, event{kind: onFinish})
	// Work that is done stays done, even if the run was stopped during its handlers. A resume runs what is left of them.
	if isShutdown(ctx) && n.hasHandler(onFinish) {
		result.result = Canceled
	}
	handlers := n.handlers.total()
	result.add(outcome{errors: handlers.errors, first: handlers.first})

	if result.result != Canceled && (err != nil || n.fails(result)) {
		result.result, result.ranOn = Failed, err == nil && !n.overLimit(result)
		if record.Error == "" {
			record.Error = result.failure().Error()
		}
	}
	result.ended = cmp.Or(n.ended, n.pkg.clock.Add(1))
	record.End, record.Result = time.Now(), result.result
	n.pkg.stopOn(ctx, n.save(&record, result))
	n.pkg.stopOn(ctx, n.pkg.Journal.End(context.WithoutCancel(ctx), record))

	result.fatal = result.fatal || n.task.Fatal && result.result == Failed
	result.heldBack = result.heldBack && !n.isTolerant()
	if n.task.Optional {
		result.errors, result.first, result.fatal = 0, nil, false
	}
	return result
}

func (n *node) log(level Level, code int, text string) {
	n.pkg.Journal.Log(Message{Place: n.Place, Time: time.Now(), Level: level, Code: code, Text: n.scope.Scrub(text)})
}
