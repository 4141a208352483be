package pile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/workpile/workpile/catalog"
	"github.com/workpile/workpile/catalog/retry"
)

// maxLostClaims is how many workers may be lost with a file before it fails, in case it is what kills them.
const maxLostClaims = 10

// maxName is the length of the columns that hold a pile, a root and a source system.
const maxName = 128

// A Task is the task on whose behalf a pile is opened.
type Task struct {
	Claim catalog.Claim
	// Key is the same in every attempt of the task, and Path is its execution path.
	Key, Path    string
	Infof, Warnf func(format string, args ...any)
	Errorf       func(format string, args ...any)
	// Scrub masks the secrets in a text.
	Scrub func(string) string
	// Queue gives up the task's slot, and stops its timeout, while wait runs.
	Queue func(wait func() error) error
	// Yield gives up the task's slot for good.
	Yield func()
}

// A run is one task's work on one pile.
type run struct {
	catalog.PileRun
	puller  *Puller
	catalog *catalog.Catalog
	task    Task
	request catalog.PileRequest
}

// open returns once no other load is in the way. After an error there is nothing to close.
func (p *Puller) open(ctx context.Context, task Task, request catalog.PileRequest) (*run, error) {
	if request.Pile = strings.TrimSpace(request.Pile); request.Pile == "" {
		return nil, errors.New("pile: the name is empty")
	}
	if err := errors.Join(checkName("pile", request.Pile), checkName("root", request.Root)); err != nil {
		return nil, err
	}
	request.StepKey, request.TaskPath = task.Key, task.Path
	r := &run{puller: p, catalog: p.catalog, task: task, request: request}
	if err := r.ask(ctx); err != nil {
		return nil, err
	}
	if r.State == catalog.PileWaiting {
		if err := task.Queue(func() error { return r.awaitTurn(ctx) }); err != nil {
			r.abandon(ctx, err)
			return nil, err
		}
	}
	return r, nil
}

func checkName(key, name string) error {
	if len(utf16.Encode([]rune(name))) > maxName {
		return fmt.Errorf("%s: %.40s… has more than %d characters", key, name, maxName)
	}
	return nil
}

func (r *run) ask(ctx context.Context) error {
	opened, err := fetch(ctx, func() (catalog.PileRun, error) { return r.catalog.OpenPile(ctx, r.task.Claim, r.request) })
	if err == nil {
		r.PileRun = opened
	}
	return err
}

func (r *run) awaitTurn(ctx context.Context) error {
	var announced int64
	for wait := 50 * time.Millisecond; r.State == catalog.PileWaiting; wait = min(2*wait, time.Second) {
		waits, err := fetch(ctx, func() ([]catalog.PileWait, error) { return r.catalog.PileWaits(ctx) })
		if err != nil {
			return err
		}
		if rival, stuck := deadlock(waits, r.RunID); stuck {
			return fmt.Errorf("execution %d holds %s and is waiting for a table that this one holds: "+
				"load the tables in the same order in both, or set max_instances", rival, r.request.TargetName)
		}
		if i := slices.IndexFunc(waits, func(w catalog.PileWait) bool { return w.RunID == r.RunID }); i >= 0 && waits[i].HolderID != announced {
			announced = waits[i].HolderID
			if (catalog.PileProgress{Mode: r.request.Mode}).IsSync() {
				r.task.Infof("Waiting for execution %d, which is syncing the same tables.", announced)
			} else {
				r.task.Infof("Waiting for execution %d, which is using the pile %s or the table %s.", announced, r.request.Pile, r.request.TargetName)
			}
		}
		if err := retry.Sleep(ctx, wait); err != nil {
			return err
		}
		if err := r.ask(ctx); err != nil {
			return err
		}
	}
	return nil
}

// deadlock reports whether a run waits, through other root executions, for a table that its own holds.
// Only the youngest root of such a circle is told, so that the others go on.
func deadlock(waits []catalog.PileWait, runID int64) (rival int64, stuck bool) {
	for _, own := range waits {
		if own.RunID != runID || !own.IsHeld || own.HolderRootID >= own.RootExecutionID {
			continue
		}
		reached := map[int64]bool{own.HolderRootID: true}
		for known := 0; known < len(reached); {
			known = len(reached)
			for _, w := range waits {
				if w.IsHeld && reached[w.RootExecutionID] && w.HolderRootID <= own.RootExecutionID {
					reached[w.HolderRootID] = true
				}
			}
		}
		if reached[own.RootExecutionID] {
			return own.HolderID, true
		}
	}
	return 0, false
}

func (r *run) close(ctx context.Context, end catalog.PileEnd) (catalog.PileProgress, error) {
	end.Message = r.task.Scrub(end.Message)
	return fetch(ctx, func() (catalog.PileProgress, error) { return r.catalog.ClosePile(ctx, r.PileRun, end) })
}

// abandon closes a run that has failed or been stopped, and gives its batches a moment to stop.
// If the catalog cannot be told, the run ends with its execution's claim.
func (r *run) abandon(ctx context.Context, cause error) catalog.PileProgress {
	end := catalog.PileEnd{State: catalog.PileFailed, Message: cause.Error()}
	if ctx.Err() != nil {
		end.Outcome, end.Message = catalog.PileStopped, context.Cause(ctx).Error()
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), parting)
	defer cancel()
	var last catalog.PileProgress
	for {
		progress, err := r.close(ctx, end)
		if err != nil {
			return last
		}
		if last = progress; progress.Batches == 0 || progress.EndTime == nil {
			return last
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func (r *run) start(ctx context.Context, start catalog.PileStart) error {
	return persist(ctx, func() error { return r.catalog.StartPile(ctx, r.PileRun, start) })
}

func (r *run) check(ctx context.Context) (catalog.PileCheck, error) {
	return fetch(ctx, func() (catalog.PileCheck, error) { return r.catalog.CheckPile(ctx, r.PileRun) })
}

// await returns when no file is pending or claimed. It hears at once when this worker's last batch ends, and polls for the others.
// A check locks the pile against claims, so few are made while the answer is known.
func (r *run) await(ctx context.Context, s *share) error {
	began := time.Now()
	for {
		left, err := r.check(ctx)
		if err != nil || !left.HasPending && left.Batches == 0 {
			return err
		}
		wait := min(max(time.Since(began)/10, 20*time.Millisecond), time.Second)
		if left.HasPending {
			r.puller.config.Wake()
		} else {
			wait = min(wait, 200*time.Millisecond)
		}
		if r.puller.hasBatch(s) {
			wait = time.Second
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case err := <-s.broken:
			return err
		case <-s.finished:
		case <-time.After(wait):
		}
	}
}

// reportRefusals only explains a slow run, which therefore goes on without it.
func (r *run) reportRefusals(ctx context.Context, work string) {
	refusals, _ := r.catalog.PileRefusals(ctx, r.RunID)
	for _, refusal := range refusals {
		r.task.Warnf("Worker %s left the %s to others: %s", refusal.WorkerName, work, refusal.Reason)
	}
}

// files returns up to limit of those that the run has left in a status.
func (r *run) files(ctx context.Context, status catalog.FileStatus, limit int) ([]catalog.PileFile, error) {
	return fetch(ctx, func() ([]catalog.PileFile, error) { return r.catalog.RunFiles(ctx, r.RunID, status, limit) })
}

func count(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
