package pile

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/workpile/workpile/catalog"
)

// How often Maintain does what is not urgent.
const (
	tidyInterval  = 5 * time.Second
	purgeInterval = 10 * time.Minute
	// idleShare is how long a worker keeps a run's loader after its last claim.
	idleShare = time.Minute
)

type upkeep struct {
	mu             sync.Mutex
	tidied, purged time.Time
	// isConfirming is set while due loads are confirmed, in the background since an archive can take long.
	isConfirming bool
	background   sync.WaitGroup
	// failures holds back the runs that could not be confirmed.
	failures map[int64]time.Time
}

// Maintain reports the progress of this worker's batches and stops those that are no longer wanted. Now and then it
// frees lost batches, and starts to confirm the loads that a root execution left due, which goes on until ctx ends.
func (p *Puller) Maintain(ctx context.Context) error {
	return errors.Join(p.report(ctx), p.tidy(ctx))
}

// Wait returns when what Maintain started has ended. Call it after the last Maintain, once its context has.
func (p *Puller) Wait() { p.upkeep.background.Wait() }

func (p *Puller) report(ctx context.Context) error {
	var reports []catalog.BatchReport
	gone := map[int64]*Batch{}
	p.mu.Lock()
	for token, batch := range p.batches {
		if batch.claimed.Load() {
			gone[token] = batch
			reports = append(reports, catalog.BatchReport{Token: token, Rows: batch.rows.Load(), Bytes: batch.bytes.Load()})
		}
	}
	maps.DeleteFunc(p.shares, func(_ shareKey, s *share) bool { return !s.isOwn && time.Since(s.usedAt) > idleShare })
	p.mu.Unlock()

	held, err := p.catalog.ReportBatches(ctx, p.incarnation, reports)
	if err != nil {
		return err
	}
	for _, h := range held {
		if h.IsWanted {
			delete(gone, h.BatchToken)
		}
		p.mu.Lock()
		isOrphan := p.batches[h.BatchToken] == nil
		p.mu.Unlock()
		if isOrphan {
			err = errors.Join(err, p.catalog.FinishBatch(ctx, h.BatchToken, nil))
		}
	}
	for _, batch := range gone {
		batch.stop()
	}
	return err
}

// stopBatches stops this worker's batches of a run without waiting for Maintain.
func (p *Puller) stopBatches(s *share) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, batch := range p.batches {
		if batch.share == s {
			batch.stop()
		}
	}
}

func (p *Puller) tidy(ctx context.Context) error {
	u := &p.upkeep
	u.mu.Lock()
	defer u.mu.Unlock()
	if time.Since(u.tidied) < tidyInterval {
		return nil
	}
	if u.tidied = time.Now(); u.purged.IsZero() {
		u.purged = u.tidied
	}
	purge := time.Since(u.purged) > purgeInterval
	more, err := p.catalog.TidyPiles(ctx, purge)
	if purge && !more {
		u.purged = u.tidied
	}
	if err != nil || u.isConfirming {
		return err
	}
	due, err := p.catalog.DuePiles(ctx, catalog.DueFilter{IncarnationID: p.incarnation})
	if len(due) > 0 {
		u.isConfirming = true
		u.background.Go(func() { p.confirmLeftovers(ctx, due) })
	}
	return err
}

// confirmLeftovers has upkeep.failures to itself.
func (p *Puller) confirmLeftovers(ctx context.Context, due []catalog.PileJob) {
	u := &p.upkeep
	failures := map[int64]time.Time{}
	for _, job := range due {
		if failed := u.failures[job.RunID]; time.Since(failed) < purgeInterval {
			failures[job.RunID] = failed
		} else if err := p.confirm(ctx, job, nil); err != nil && ctx.Err() == nil {
			failures[job.RunID] = time.Now()
			p.config.Logger.Warn("cannot confirm a staged load", "execution", job.ExecutionID, "error", err)
		}
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.failures, u.isConfirming = failures, false
}
