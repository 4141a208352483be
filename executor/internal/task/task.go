// Package task does the work of each kind of task, one file a kind, with what a worker lends it.
package task

import (
	"context"
	"fmt"
	"sync"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/flow"
	"github.com/workpile/workpile/executor/internal/spill"
	"github.com/workpile/workpile/executor/pile"
)

// Run runs an execution's package and returns as flow.Run does. The caller has taken one of
// env.Slots for it, which Run now owns: by the time it returns, it has released every slot.
func Run(ctx context.Context, env *Env, execution flow.Execution) error {
	r := newRunner(env)
	defer r.close()
	execution.Succeeded = func(left []flow.Left) error { return r.approveLoads(ctx, execution, left) }
	return flow.Run(ctx, execution, r)
}

// runner is the flow.Runner of one execution. Each kind of task is a method in its own file.
type runner struct {
	env      *Env
	slots    *slots
	memory   *spill.Account
	retained sessions
	// staged holds the replace and stage loads of this attempt.
	stagedMu sync.Mutex
	staged   []pile.Loaded
	// stagingChildren holds, by key, the paths of the children that may have such loads.
	stagingChildren map[string]string
}

func newRunner(env *Env) *runner {
	return &runner{
		env: env, slots: newSlots(env.Slots), memory: env.Memory.NewAccount(),
		retained: sessions{open: map[sessionKey]*database.Retained{}}, stagingChildren: map[string]string{},
	}
}

func (r *runner) close() {
	r.retained.close()
	r.slots.close()
}

func (r *runner) Run(ctx context.Context, step *flow.Step) (flow.Output, error) {
	if step.Task.Package != nil {
		return r.child(ctx, step)
	}
	if err := refuseEmptyParts(step); err != nil {
		return flow.Output{}, err
	}
	restart := step.SuspendTimeout()
	done, err := awaitSlot(ctx, step, r.slots.work)
	restart()
	if err != nil {
		return flow.Output{}, err
	}
	defer done()
	if step.Task.Process != nil {
		// It waits for a slot of its own before it commences, since until then a shutdown has nothing to cut off.
		restart := step.SuspendTimeout()
		release, err := awaitSlot(ctx, step, r.slots.take)
		if restart(); err != nil {
			return flow.Output{}, err
		}
		defer release()
	}
	if !step.IsRepeatable() && !step.Task.IsSafeToRepeat() {
		if ctx, done, err = step.Commence(ctx); err != nil {
			return flow.Output{}, err
		}
		defer done()
	}

	switch task := step.Task; {
	case task.Load != nil:
		return r.load(ctx, step)
	case task.Scan != nil:
		return r.scan(ctx, step)
	case task.SQL != nil:
		return r.sql(ctx, step)
	case task.Copy != nil:
		return r.runFlows(ctx, step, task.Copy.Flows, task.Copy.EngineThreads)
	case task.Sync != nil:
		return r.sync(ctx, step)
	case task.Export != nil:
		return r.export(ctx, step)
	case task.Process != nil:
		return flow.Output{}, r.process(ctx, step)
	case task.File != nil:
		return flow.Output{}, r.file(ctx, step)
	case task.Configure != nil:
		return flow.Output{}, r.configure(ctx, step)
	case task.HTTP != nil:
		return flow.Output{}, r.http(ctx, step)
	case task.Mail != nil:
		return flow.Output{}, r.mail(ctx, step)
	}
	return flow.Output{}, fmt.Errorf("this worker cannot run a %s task", step.Kind)
}

func (r *runner) List(ctx context.Context, step *flow.Step) (*expr.Rowset, error) {
	if err := refuseEmptyParts(step); err != nil {
		return nil, err
	}
	done, err := awaitSlot(ctx, step, r.slots.work)
	if err != nil {
		return nil, err
	}
	defer done()
	if step.Task.Foreach.Files != "" {
		return r.listFiles(ctx, step)
	}
	return r.listRows(ctx, step)
}
