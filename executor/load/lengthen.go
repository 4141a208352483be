package load

import (
	"context"
	"errors"
	"slices"

	"github.com/workpile/workpile/catalog/connect"
	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/internal/table"
)

// outgrown is table.ErrOutgrown with its job.
type outgrown struct {
	error
	job *job
}

// loadLengthening is loadAll that widens the text columns of create_table for each file that needs it, and then goes on from that file.
func (b *batchLoad) loadLengthening(ctx context.Context, jobs []*job) error {
	for {
		err := b.loadAll(ctx, jobs)
		stopped, ok := errors.AsType[outgrown](err)
		if !ok {
			return err
		}
		if err := b.lengthen(ctx, stopped.job); err != nil {
			return err
		}
		jobs = slices.DeleteFunc(jobs, func(j *job) bool { return j.result.Outcome != NotTried })
	}
}

func (b *batchLoad) lengthen(ctx context.Context, j *job) error {
	in, err := b.mapper.Rehearse(ctx, j.file)
	if err != nil {
		j.fail(ctx, err)
		return ctx.Err()
	}
	err = patiently.Do(ctx, func() error {
		return b.loader.db.InTx(ctx, func(tx database.Tx) error { return b.lengthenTables(ctx, tx, in.Outgrown) })
	})
	if connect.Has(err, connect.Answered) && !mayPass(err) {
		j.fail(ctx, err)
		return ctx.Err()
	} else if err != nil {
		return err
	}
	d, err := b.loader.refresh(ctx)
	if err == nil {
		b.use(d)
	}
	return err
}

func (b *batchLoad) lengthenTables(ctx context.Context, tx database.Tx, needed table.Lengths) error {
	for _, w := range b.destination.writers {
		if _, err := w.Lengthen(ctx, tx, needed); err != nil {
			return err
		}
	}
	return b.destination.target.Fence(ctx, tx, b.epoch, b.loader.traits.Empties)
}
