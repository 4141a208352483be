package flow

import (
	"encoding/json"
	"slices"

	"github.com/workpile/workpile/catalog/spec"
)

// A Left is the Output.State of a step, whether it ran in this attempt or was restored.
type Left struct {
	Task *spec.Task
	// WorkKey is the step's.
	WorkKey string
	State   []byte
	// HasGap says that a task which follows the step's success was skipped, was disabled or failed,
	// so that what the step left may never have been used.
	HasGap bool
}

// leave keeps a node's state for the tasks after it, and for the end of the run.
func (n *node) leave(state []byte) []*Left {
	left := &Left{Task: n.task, WorkKey: n.workKey(), State: state}
	n.pkg.left.Store(n.Key, left)
	n.pkg.ownLeft.Store(n.Key, left)
	return []*Left{left}
}

func (r *run) allLeft() (all []Left) {
	for _, left := range r.left.Range {
		all = append(all, *left.(*Left))
	}
	return all
}

// EndedWithGap reads the checkpoint of a package that has succeeded.
func EndedWithGap(checkpointText string) bool {
	var saved checkpoint
	return json.Unmarshal([]byte(checkpointText), &saved) == nil && saved.HasGap
}

// markGaps reports whether a graph that has ended has a gap, and marks what was left before one.
// ended holds each task after all that it waited for, but for one with `any`.
func markGaps(ended []*vertex) (hasGap bool) {
	// A task that only answers a failure is skipped on a good day, and so are those that need it.
	answersFailure := map[string]bool{}
	for _, v := range ended {
		isAnswer := func(c spec.Constraint) bool { return c.Outcome == spec.Failure || answersFailure[c.Task] }
		isNot := func(c spec.Constraint) bool { return !isAnswer(c) }
		answersFailure[v.task.Name] = slices.ContainsFunc(v.task.After, isAnswer) && (!v.task.Any || !slices.ContainsFunc(v.task.After, isNot))
	}
	leadsToGap := map[*vertex]bool{}
	var visit func(*vertex) bool
	isGap := func(v *vertex) bool {
		return v.outcome.hasGap || v.outcome.result == Failed || v.outcome.result == skipped && !answersFailure[v.task.Name]
	}
	visit = func(v *vertex) bool {
		found, known := leadsToGap[v]
		if !known {
			found = slices.ContainsFunc(v.followers, func(e edge) bool { return isGap(e.to) || visit(e.to) })
			leadsToGap[v] = found
		}
		return found
	}
	for _, v := range ended {
		hasGap = hasGap || isGap(v)
		for _, left := range v.outcome.left {
			left.HasGap = left.HasGap || v.outcome.result == Failed || visit(v)
		}
	}
	return hasGap
}
