package task

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/executor/flow"
	"github.com/workpile/workpile/executor/load"
	"github.com/workpile/workpile/executor/pile"
)

func (r *runner) load(ctx context.Context, step *flow.Step) (flow.Output, error) {
	db, connection, err := r.database(step, step.Task.Load.Connection)
	if err != nil {
		return flow.Output{}, err
	}
	job, err := newJob(step, connection)
	if err != nil {
		return flow.Output{}, err
	}
	task, done := r.pileTask(ctx, step)
	defer done()
	loaded, err := r.env.Piles.Load(ctx, task, db, job)
	output := flow.Output{Rows: loaded.Rows}
	if !loaded.IsSealed {
		return output, err
	}
	r.stagedMu.Lock()
	r.staged = append(r.staged, loaded)
	r.stagedMu.Unlock()
	state, unsaved := json.Marshal(loadState{Options: job.Options, Epoch: loaded.Epoch, RunID: loaded.RunID})
	output.State = state
	return output, cmp.Or(unsaved, err)
}

func newJob(step *flow.Step, connection flow.Connection) (job pile.Job, err error) {
	pkg := step.PackageSpec()
	job = pile.Job{Package: pkg.Name, Values: publicValues(step, connection), HasConfirmer: pkg.HasConfirmer(step.Task)}
	var unreadable error
	job.Options, err = load.NewOptions(step.Task.Load, func(ref expr.Ref) (expr.Value, bool) {
		value, err := step.Lookup(ref)
		if err != nil && step.Has(ref.Name) {
			unreadable = err
		}
		return value, err == nil
	})
	if err != nil {
		return job, cmp.Or(unreadable, err)
	}
	_, store, err := openStore(step, step.Task.Load.Store)
	job.StoreURL, job.StoreValues = store.URL, publicValues(step, store)
	return job, err
}

// publicValues are those in a connection's URL that the catalog may store.
func publicValues(step *flow.Step, connection flow.Connection) map[string]expr.Value {
	// Scrub also knows a password that came from a parameter which nobody marked as sensitive.
	maps.DeleteFunc(connection.Values, func(_ string, value expr.Value) bool {
		return value.Sensitive() || step.Scrub(value.Text()) != value.Text()
	})
	return connection.Values
}

// pileTask describes a step that is at work. Call done when it has ended.
func (r *runner) pileTask(ctx context.Context, step *flow.Step) (task pile.Task, done func()) {
	logger := func(level flow.Level) func(string, ...any) {
		return func(format string, args ...any) { step.Logf(level, format, args...) }
	}
	resume := func() {}
	return pile.Task{
		Claim: r.env.Claim, Key: step.WorkKey(), Path: step.ExecutionPath,
		Infof: logger(flow.Information), Warnf: logger(flow.Warning), Errorf: logger(flow.Error), Scrub: step.Scrub,
		Yield: func() { resume = r.slots.wait() },
		Queue: func(wait func() error) error {
			defer step.SuspendTimeout()()
			stopWaiting := r.slots.wait()
			defer stopWaiting()
			if err := wait(); err != nil {
				return err
			}
			leave, err := awaitSlot(ctx, step, r.slots.work)
			if err == nil {
				stopWaiting()
				leave()
			}
			return err
		},
	}, func() { resume() }
}

func (r *runner) Stale(ctx context.Context, step *flow.Step, saved []byte) (bool, error) {
	if step.Task.Package != nil {
		return r.childIsStale(ctx, step, saved)
	}
	var state loadState
	if err := json.Unmarshal(saved, &state); err != nil {
		return false, err
	}
	db, _, err := r.database(step, step.Task.Load.Connection)
	if err != nil {
		return false, err
	}
	return r.env.Piles.Stale(ctx, step.ExecutionPath, db, state.Options, state.RunID)
}
