package flow

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"time"

	"github.com/workpile/workpile/catalog/expr"
)

// A checkpoint is what a task that succeeded leaves for a later attempt.
type checkpoint struct {
	// Tick is the run's clock when the task ended.
	Tick int64 `json:"tick"`
	// Renewed is outcome.renewed.
	Renewed int64    `json:"renewed,omitempty"`
	Changes []change `json:"changes,omitempty"`
	State   []byte   `json:"state,omitempty"`
	// Elements are those of a foreach that is entered again although it succeeded, because steps
	// inside it may be stale. Listing them anew would miss the files that it moved.
	Elements *expr.Rowset `json:"elements,omitempty"`
	HasGap   bool         `json:"has_gap,omitempty"`
	// Trace is set if the task commenced. It is then kept even though the task IsUnfinished, and so is not restored.
	Trace        *trace `json:"trace,omitempty"`
	IsUnfinished bool   `json:"is_unfinished,omitempty"`
	// Progress is kept for as long as the task may run again.
	Progress *progress `json:"progress,omitempty"`
	// OwesHandlers says that a shutdown came between the task's work and the end of its handlers.
	OwesHandlers bool `json:"owes_handlers,omitempty"`
}

// A change is the last value that a task gave to a variable declared outside it.
type change struct {
	Name  string     `json:"name"`
	Value expr.Value `json:"value"`
	Tick  int64      `json:"tick"`
	// HasEmptyPart is that of the variable.
	HasEmptyPart bool `json:"has_empty_part,omitempty"`
}

func (r *run) restore(ctx context.Context) error {
	saved, err := r.Journal.Restore(ctx)
	if err != nil {
		return fmt.Errorf("read journal: %w", err)
	}
	// An attempt must not repeat the ticks of a lost one, or it would take over children that it has to start anew.
	r.clock.Store(time.Now().UnixMicro())
	for key, text := range saved {
		if text == "" {
			continue
		}
		c := new(checkpoint)
		if err := json.Unmarshal([]byte(text), c); err != nil {
			return fmt.Errorf("checkpoint %s is damaged, so the execution must start over", key)
		}
		if !c.IsUnfinished {
			r.checkpoints.Store(key, c)
		}
		if c.Progress != nil {
			r.progresses.Store(c.Progress.WorkKey, c.Progress)
		}
		if c.Trace != nil {
			r.traced.Store(key, c)
		}
		r.clock.Store(max(r.clock.Load(), c.Tick))
	}
	return nil
}

// checkpoint returns what the node left earlier, unless something before it has been renewed since.
func (n *node) checkpoint() *checkpoint {
	if saved, ok := n.pkg.checkpoints.Load(n.Key); ok && saved.(*checkpoint).Tick > n.basis {
		return saved.(*checkpoint)
	}
	return nil
}

// resume takes the node's outcome from its checkpoint, if that still holds.
func (n *node) resume(ctx context.Context) (outcome, bool, error) {
	saved := n.checkpoint()
	if saved == nil || saved.Elements != nil {
		return outcome{}, false, nil
	}
	restored := outcome{renewed: saved.Renewed, stateful: saved.State != nil, hasGap: saved.HasGap}
	if saved.State != nil {
		step := n.step(1)
		stale, err := guard(ctx, step, func() (bool, error) { return n.pkg.runner.Stale(ctx, step, saved.State) })
		if err != nil {
			return outcome{}, false, fmt.Errorf("check that the earlier result still stands: %w", err)
		}
		if stale {
			n.log(Warning, 0, "Its earlier result has been overwritten, so this task and those after it are repeated.")
			return outcome{}, false, nil
		}
		restored.left = n.leave(saved.State)
	}
	n.outer.replay(saved.Changes)
	return restored, true, nil
}

// save fills in the record's checkpoint. A container that holds failures or states gets none that
// would skip it: the next attempt enters it and decides task by task.
func (n *node) save(record *Record, result outcome) error {
	saved := &checkpoint{Tick: result.ended, Renewed: result.renewed, State: n.output.State, HasGap: result.hasGap, Trace: n.trace.Load()}
	progress := n.progress()
	if progress != nil && !n.remember {
		n.pkg.progresses.Delete(progress.WorkKey)
	}
	switch {
	case result.result != Succeeded:
		saved = nil
	case result.errors > 0:
		saved = &checkpoint{HasGap: true, Trace: saved.Trace, Progress: progress}
	case !result.stateful || saved.State != nil:
		saved.Changes = n.scope.changes()
	case n.elements != nil:
		saved.Elements = n.elements
	case result.hasGap:
		saved.Tick = 0 // which no attempt resumes from, and a parent execution reads
	default:
		saved = nil
	}
	if saved == nil {
		n.pkg.checkpoints.Delete(n.Key)
		t := n.trace.Load()
		if t == nil && progress == nil {
			return nil
		}
		saved = &checkpoint{Tick: result.ended, Changes: n.scope.changes(), Trace: t, Progress: progress, IsUnfinished: true, OwesHandlers: result.result == Canceled}
		if e := n.earlier; e != nil && e.Trace == t && result.result == Canceled {
			saved.Tick, saved.Changes = e.Tick, e.Changes // it has done nothing in this claim
		}
		record.IsCutOff = t != nil && t.Claim == n.pkg.Claim && n.isLast(t) && !t.HasSucceeded && t.Failure == ""
	} else if n.remember {
		n.pkg.checkpoints.Store(n.Key, saved)
	}
	text, err := json.Marshal(saved)
	record.Checkpoint = string(text)
	return err
}

// deriveKey returns the key of something inside parent.
func deriveKey(parent string, parts ...string) string {
	hash := sha256.New()
	hash.Write([]byte(parent))
	for _, part := range parts {
		fmt.Fprintf(hash, "/%d:%s", len(part), part)
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}
