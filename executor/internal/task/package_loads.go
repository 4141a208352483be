package task

import (
	"context"
	"encoding/json"

	"github.com/workpile/workpile/executor/flow"
)

// childState is the flow.Output.State of a package task whose child execution, or a descendant, has emptied a table.
// It makes the task count as a load: when it runs again, so do the tasks after it.
type childState struct {
	LastRunID int64 `json:"last_run_id"`
}

// runStagingChild runs a child that may hold a replace or stage load.
func (r *runner) runStagingChild(ctx context.Context, child Child) (flow.Output, error) {
	loads, err := r.env.Piles.ChildLoads(ctx, r.env.Claim, child.Key)
	if err != nil {
		return flow.Output{}, err
	}
	child.Reopen = loads.IsOverwritten
	failure := r.env.Children.Run(ctx, child)
	if ctx.Err() != nil && failure != nil {
		return flow.Output{}, failure
	}
	if loads, err = r.env.Piles.ChildLoads(ctx, r.env.Claim, child.Key); err != nil {
		return flow.Output{}, err
	}
	r.relyOn(child.Key, child.Task.ExecutionPath)
	if loads.LastRunID == 0 {
		return flow.Output{}, failure
	}
	saved, _ := json.Marshal(childState{loads.LastRunID}) // a number always encodes
	return flow.Output{State: saved}, failure
}

func (r *runner) childIsStale(ctx context.Context, step *flow.Step, saved []byte) (bool, error) {
	var state childState
	if err := json.Unmarshal(saved, &state); err != nil {
		return false, err
	}
	loads, err := r.env.Piles.ChildLoads(ctx, r.env.Claim, step.WorkKey())
	if err != nil || loads.IsOverwritten || loads.LastRunID != state.LastRunID {
		return true, err
	}
	r.relyOn(step.WorkKey(), step.ExecutionPath)
	return false, nil
}

func (r *runner) relyOn(key, path string) {
	r.stagedMu.Lock()
	defer r.stagedMu.Unlock()
	r.stagingChildren[key] = path
}
