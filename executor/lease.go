package executor

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/workpile/workpile/catalog"
)

const (
	// A busy worker beats often, since each heartbeat is followed by the look that tells it of a stop.
	busyHeartbeat = 500 * time.Millisecond
	idleHeartbeat = 5 * time.Second
)

// keepLease renews the lease, and stops all work before the catalog could give it to another worker.
func (s *session) keepLease(ctx context.Context, renewed time.Time) {
	lease := s.incarnation.Lease
	// The last tenth is the time that work has to stop in.
	safeFor := lease - lease/10
	var lapsed atomic.Bool
	lapse := func() {
		if !lapsed.Swap(true) && ctx.Err() == nil {
			s.log.Error("the lease was not renewed in time; stopping all work", "lease", lease.String())
			s.count(func(stats *Stats) { stats.HasLease = false })
			s.end(errLeaseLost)
		}
	}
	fence := time.AfterFunc(time.Until(renewed.Add(safeFor)), lapse)
	defer fence.Stop()

	// etl.control is read apart, so that a lock on it cannot delay a renewal.
	lookNow := newSignal()
	watching, stopWatching := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() { s.watchClaims(watching, lookNow) })
	defer watcher.Wait()
	defer stopWatching()

	complaints := complaints{worker: s.Worker, action: "renew the lease"}
	var reported catalog.Vitals
	for due := true; !lapsed.Load(); {
		if due {
			sent, vitals := time.Now(), s.vitals()
			bounded, cancel := context.WithTimeout(ctx, max(lease/3, 2*time.Second))
			err := s.catalog.Heartbeat(bounded, s.incarnation, vitals)
			cancel()
			switch {
			case errors.Is(err, catalog.ErrLeaseLost):
				lapse()
			case err == nil && fence.Stop():
				fence.Reset(time.Until(sent.Add(safeFor)))
				lookNow.raise()
				s.logMemory(reported, vitals)
				renewed, reported = sent, vitals
				s.count(func(stats *Stats) { stats.HasLease = true })
				fallthrough
			default:
				complaints.note(ctx, err)
			}
		}
		if !sleep(ctx, min(lease/6, busyHeartbeat), nil) {
			return
		}
		due = s.isBusy() || reported.BusySlots > 0 || reported.LowOnMemory || time.Since(renewed) >= min(lease/6, idleHeartbeat)
	}
}

func (s *session) watchClaims(ctx context.Context, lookNow signal) {
	complaints := complaints{worker: s.Worker, action: "look for stops in etl.control"}
	for lookNow.wait(ctx) {
		complaints.note(ctx, s.reconcile(ctx))
	}
}

// heartbeat renews the lease and reconciles, at once.
func (s *session) heartbeat(ctx context.Context, vitals catalog.Vitals) error {
	if err := s.catalog.Heartbeat(ctx, s.incarnation, vitals); err != nil {
		return err
	}
	return s.reconcile(ctx)
}

// reconcile makes what runs here agree with what the catalog says is owned.
func (s *session) reconcile(ctx context.Context) error {
	// Only a claim that was known before the request can be missing from the reply for a reason.
	s.mu.Lock()
	unconfirmed := maps.Clone(s.running)
	s.mu.Unlock()
	owned, err := s.catalog.Owned(ctx, s.incarnation)
	if err != nil {
		return err
	}
	s.obey(owned, unconfirmed)
	if len(unconfirmed) == 0 {
		return nil
	}

	// The list also leaves out a row whose DELETE may yet be rolled back.
	held, err := s.catalog.HeldClaims(ctx, slices.Collect(maps.Keys(unconfirmed)))
	if err != nil {
		return err
	}
	for claim, execution := range unconfirmed {
		if !slices.Contains(held, claim) {
			execution.stop(errDisowned)
		}
	}
	return nil
}

// obey acts on the status of each owned row, and takes it out of unconfirmed.
func (s *session) obey(owned []catalog.Owned, unconfirmed map[catalog.Claim]*execution) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, row := range owned {
		_, wasKnown := unconfirmed[row.Claim]
		delete(unconfirmed, row.Claim)
		switch execution := s.running[row.Claim]; {
		case execution == nil && !wasKnown && row.Token != s.claiming:
			s.recorder.finish(row.Claim, catalog.Outcome{Status: catalog.Pending})
		case execution == nil || row.Status == catalog.Running:
		case row.Status == catalog.Pending || row.Status == catalog.Created:
			execution.stop(errRequeued)
		default:
			execution.stop(errStopped)
		}
	}
}
