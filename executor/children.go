package executor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/workpile/workpile/catalog"
	"github.com/workpile/workpile/catalog/retry"
	"github.com/workpile/workpile/catalog/spec"
	"github.com/workpile/workpile/executor/internal/task"
)

const (
	childPollInterval = 100 * time.Millisecond
	// childStopTime is how long a stopped parent waits for a child, within the grace of its own task.
	childStopTime = taskGrace - 2*time.Second
	// maxChildRequests keeps a parent of thousands from taking as many connections, or crowding out heartbeats.
	maxChildRequests = 4
)

// children is the task.Children of one execution.
type children struct {
	parent *execution
	turns  *semaphore.Weighted
	// started holds the keys of the children that this claim has asked for.
	started *sync.Map
}

func newChildren(parent *execution) children {
	return children{parent: parent, turns: semaphore.NewWeighted(maxChildRequests), started: new(sync.Map)}
}

// inTurn makes requests of the catalog, unless ctx ends before it is their turn.
func (c children) inTurn(ctx context.Context, requests func() error) error {
	if c.turns.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer c.turns.Release(1)
	return requests()
}

// errChildCutOff is in the error of a child that ended unexpectedly.
var errChildCutOff = errors.New(catalog.EndedUnexpectedly.String())

func (c children) Run(ctx context.Context, request task.Child) error {
	return retry.Policy{Attempts: 1 + maxResumes, If: func(err error) bool { return request.Repeatable && errors.Is(err, errChildCutOff) }}.
		Do(ctx, func() error { return c.run(ctx, request) })
}

func (c children) run(ctx context.Context, request task.Child) error {
	s := c.parent.session
	hosted := request.Mode == spec.OutOfProcess
	if hosted {
		if s.config.Host == nil {
			return errors.New("this worker cannot start an out_of_process child")
		}
		if err := c.parent.Acquire(ctx); err != nil {
			return err
		}
		defer c.parent.Release()
	}
	id, err := c.start(ctx, request)
	if errors.Is(err, catalog.ErrClaimLost) {
		// The next heartbeat says why, and stops the parent for that reason.
		<-ctx.Done()
		return context.Cause(ctx)
	} else if err != nil {
		return err
	}
	s.pollNow.raise()

	var child catalog.Execution
	if hosted {
		child, err = c.host(ctx, id)
	} else if child, err = c.await(ctx, id); ctx.Err() != nil && !c.isHandedOver() {
		c.stop(ctx, id)
	}
	wasCanceled := child.Status == catalog.Canceled || child.Status == catalog.Stopping
	if (wasCanceled || errors.Is(err, catalog.ErrNotFound)) && ctx.Err() == nil {
		// The same stop may be the parent's, which must not take it for a failure and run its handlers.
		_ = c.inTurn(ctx, func() error {
			return s.persist(ctx, "renew the lease", func() error { return s.heartbeat(ctx, s.vitals()) })
		})
	}
	switch {
	case errors.Is(err, catalog.ErrNotFound):
		return fmt.Errorf("execution %d of %s was deleted", id, request.Package.Name)
	case err != nil || child.Status == catalog.Succeeded:
		return err
	case child.Status == catalog.EndedUnexpectedly:
		return fmt.Errorf("execution %d of %s %w: %s", id, request.Package.Name, errChildCutOff, child.Message)
	case wasCanceled:
		return fmt.Errorf("execution %d of %s was canceled", id, request.Package.Name)
	}
	return fmt.Errorf("execution %d of %s %s: %s", id, request.Package.Name, child.Status, child.Message)
}

func (c children) start(ctx context.Context, request task.Child) (id int64, err error) {
	s := c.parent.session
	_, isRetry := c.started.Swap(request.Key, true)
	err = c.inTurn(ctx, func() error {
		// The request is let through even if the task ends meanwhile, since a child that was started must be stopped.
		id, err = fetch(c.parent.ctx, s.Worker, "start a child", func() (int64, error) {
			return s.catalog.StartChild(c.parent.ctx, c.parent.claimed.Claim, catalog.Child{
				Key: request.Key, Path: request.Task.ExecutionPath, Project: c.parent.inputs.Project, Package: request.Package,
				Parameters: request.Parameters, Group: request.WorkerGroup, Hosted: request.Mode == spec.OutOfProcess, Reopen: request.Reopen,
				IsRetry: isRetry,
			})
		})
		return err
	})
	return id, err
}

// isHandedOver reports whether the parent may be resumed, when it will find its children again.
// If it turns out to be over instead, the catalog stops them.
func (c children) isHandedOver() bool {
	cause := context.Cause(c.parent.ctx)
	return cause != nil && !errors.Is(cause, errStopped)
}

// stop does what it can. The catalog also stops the children of a parent that has ended.
func (c children) stop(ctx context.Context, id int64) {
	s := c.parent.session
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), childStopTime)
	defer cancel()
	_ = c.inTurn(ctx, func() error {
		return s.persist(ctx, "stop a child", func() error { return s.catalog.Stop(ctx, id) })
	})
	_, _ = c.await(ctx, id)
}

// childWatch lets one query serve every task that waits for a child.
type childWatch struct {
	wake signal

	mu      sync.Mutex
	waiters map[int64]signal
}

func (c children) await(ctx context.Context, id int64) (child catalog.Execution, err error) {
	s := c.parent.session
	watch, mayHaveEnded := &s.children, newSignal()
	watch.mu.Lock()
	watch.waiters[id] = mayHaveEnded
	watch.mu.Unlock()
	watch.wake.raise()
	defer func() {
		watch.mu.Lock()
		defer watch.mu.Unlock()
		delete(watch.waiters, id)
	}()

	for mayHaveEnded.wait(ctx) {
		err = c.inTurn(ctx, func() error {
			child, err = s.readExecution(ctx, id)
			return err
		})
		if err != nil || child.HasEnded() {
			return child, err
		}
	}
	return catalog.Execution{}, context.Cause(ctx)
}

func (s *session) readExecution(ctx context.Context, id int64) (catalog.Execution, error) {
	return fetch(ctx, s.Worker, "read an execution", func() (catalog.Execution, error) { return s.catalog.Execution(ctx, id) })
}

func (s *session) watchChildren(ctx context.Context) {
	watch := &s.children
	complaints := complaints{worker: s.Worker, action: "watch children"}
	for watch.wake.wait(ctx) {
		for ctx.Err() == nil {
			watch.mu.Lock()
			ended := maps.Clone(watch.waiters)
			watch.mu.Unlock()
			if len(ended) == 0 {
				break
			}
			began := time.Now()
			unfinished, err := s.catalog.UnfinishedChildren(ctx, s.incarnation)
			for _, id := range unfinished {
				delete(ended, id)
			}
			if err == nil {
				for _, waiter := range ended {
					waiter.raise()
				}
			}
			complaints.note(ctx, err)
			sleep(ctx, min(pollShare*time.Since(began), maxPollInterval), nil)
			sleep(ctx, childPollInterval, watch.wake)
		}
	}
}
