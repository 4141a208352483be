package pile

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/workpile/workpile/catalog"
	"github.com/workpile/workpile/executor/files"
	"github.com/workpile/workpile/executor/load"
)

// A Batch is the files that one slot has claimed, or one part of a sync.
type Batch struct {
	puller *Puller
	share  *share
	token  int64
	files  []catalog.ClaimedFile
	// claimed is set once the catalog is known to have the batch.
	claimed     atomic.Bool
	unwanted    context.Context
	stop        context.CancelFunc
	rows, bytes atomic.Int64
}

// Run loads the batch and records the outcome. When ctx ends, it hands back what it has not loaded.
func (b *Batch) Run(ctx context.Context) {
	work, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(b.unwanted, cancel)()
	results, err := b.load(work)

	ctx, done := lingering(ctx)
	defer done()
	if err != nil && work.Err() == nil {
		b.giveUp(ctx, err)
	}
	if err := b.finish(ctx, results); err != nil {
		b.puller.config.Logger.Warn("a batch's outcome was not recorded, so the ledger will be asked again", "error", err)
	}
	if !b.puller.hasBatch(b.share) {
		signal(b.share.finished, struct{}{})
	}
}

func (b *Batch) finish(ctx context.Context, results []catalog.FileResult) error {
	defer b.forget()
	return persist(ctx, func() error { return b.puller.catalog.FinishBatch(ctx, b.token, results) })
}

func (b *Batch) forget() {
	b.stop()
	b.puller.mu.Lock()
	defer b.puller.mu.Unlock()
	delete(b.puller.batches, b.token)
}

// giveUp takes this worker off the run. Only a fault on the task's own worker fails the task, since
// another may just lack a secret, a share or a route.
func (b *Batch) giveUp(ctx context.Context, cause error) {
	p, s := b.puller, b.share
	if s.isOwn {
		signal(s.broken, cause)
	} else {
		p.config.Logger.Warn("cannot help with a load or a sync", "execution", s.job.Load().ExecutionID, "error", cause)
	}
	if err := persist(ctx, func() error { return p.catalog.RefusePile(ctx, s.key.run, p.incarnation, cause.Error()) }); err != nil {
		p.config.Logger.Warn("cannot leave a load to other workers", "error", err)
	}
}

// load returns the results that are known, even with an error.
func (b *Batch) load(ctx context.Context) (results []catalog.FileResult, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			b.puller.config.Logger.Error("batch panicked", "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	if b.share.job.Load().IsSync() {
		return b.sync(ctx)
	}
	destination, epoch, err := b.share.destination(ctx)
	if err != nil {
		return nil, err
	}
	batch := load.Batch{Epoch: epoch, Slot: b.files[0].Slot, Progress: func(rows, bytes int64) {
		b.rows.Add(rows)
		b.bytes.Add(bytes)
	}}
	var weight int64
	for _, file := range b.files {
		batch.Files = append(batch.Files, &files.File{
			Path: file.FilePath, SourceSystem: file.SourceSystem, Markers: file.Markers,
			Stamp: files.Stamp{Size: file.SizeBytes, ModifiedNS: file.ModifiedMS * 1e6},
		})
		weight += file.SizeBytes + fileWeight
	}
	began := time.Now()
	outcomes, err := destination.Load(ctx, batch)
	for i, outcome := range outcomes {
		if outcome.Outcome == load.Loaded {
			b.share.hasLoaded.Store(true)
		}
		if outcome.Outcome != load.NotTried {
			results = append(results, fileResult(b.files[i], outcome, destination.Options().Traits().Empties))
		}
	}
	if err != nil {
		return results, err
	}
	if b.rows.Load() > 0 {
		b.share.pace.learn(weight, time.Since(began))
	}
	if err := b.checkSight(ctx, destination, results); err != nil {
		return nil, err
	}
	hashFailures(ctx, destination.Root(), results)
	return results, nil
}

// checkSight keeps a helping worker from failing files that it alone cannot open.
func (b *Batch) checkSight(ctx context.Context, destination *load.Loader, results []catalog.FileResult) error {
	if b.share.isOwn || b.share.hasLoaded.Load() {
		return nil
	}
	for _, result := range results {
		if !result.Failed {
			continue
		}
		file, err := destination.Root().File(result.File.FilePath)
		if err != nil {
			continue // no worker could open it
		}
		in, err := file.Open(ctx)
		if err != nil {
			return err
		}
		in.Close()
	}
	return nil
}

func fileResult(file catalog.ClaimedFile, outcome load.Result, empties bool) catalog.FileResult {
	result := catalog.FileResult{
		File: file, RowsLoaded: outcome.RowsLoaded, RowsRejected: outcome.RowsRejected, Message: outcome.Warning,
		// After a lost worker, or in a table that this run emptied, what the ledger has is this run's own work.
		IsOld: outcome.Outcome == load.Skipped || outcome.Outcome == load.AlreadyLoaded && file.LostClaims == 0 && !empties,
	}
	if fault := outcome.Err; fault != nil {
		result.Failed, result.Message = true, fault.Error()
		result.ErrorLine, result.ErrorColumn, result.ErrorValue = fault.Line, fault.Column, fault.Value
		result.IsOld = !outcome.IsFurther && file.LostClaims == 0 && !empties
	}
	return result
}
