package load

import (
	"context"
	"slices"

	"github.com/workpile/workpile/catalog/retry"
	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/internal/column"
	"github.com/workpile/workpile/executor/internal/table"
)

// refresh reads the table's columns again.
func (l *Loader) refresh(ctx context.Context) (*destination, error) {
	d, err := retry.Get(ctx, patiently, func() (*destination, error) { return l.describe(ctx) })
	if err == nil {
		l.known.Store(d)
	}
	return d, err
}

// addColumns gives the table a column for each new field of the jobs' files, and returns the jobs that are left.
func (b *batchLoad) addColumns(ctx context.Context, jobs []*job) ([]*job, error) {
	wider := slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool { return j.missing != nil || len(b.mapper.ExtraFields(ctx, j.file)) == 0 })
	if len(wider) == 0 {
		return jobs, nil
	}
	// Another worker may add a column at any time. Each pass starts from the table as it then is.
	var failure error
	for width := -1; ; {
		d, err := b.loader.refresh(ctx)
		if err != nil {
			return nil, err
		} else if failure != nil && len(d.tables[0].Columns) == width {
			return nil, failure
		}
		b.use(d)
		columns, hasFailed, err := b.newColumns(ctx, wider)
		if err != nil {
			return nil, err
		}
		jobs, wider = slices.DeleteFunc(jobs, hasFailed), slices.DeleteFunc(wider, hasFailed)
		if len(columns) == 0 {
			return jobs, nil
		}
		width = len(d.tables[0].Columns)
		failure = patiently.Do(ctx, func() error {
			return b.loader.db.InTx(ctx, func(tx database.Tx) error { return b.alter(ctx, tx, columns) })
		})
	}
}

// newColumns chooses columns for the extra fields of the jobs' files, and fails the jobs that would not load even then.
func (b *batchLoad) newColumns(ctx context.Context, jobs []*job) (_ []column.Column, hasFailed func(*job) bool, _ error) {
	columns, faults, err := b.mapper.NewColumns(ctx, filesOf(jobs), *b.destination.layout.Load(), b.loader.options.Expected)
	failed := map[*job]bool{}
	for i, j := range jobs {
		if err == nil && faults[i] != nil {
			j.fail(ctx, faults[i])
			failed[j] = true
		}
	}
	return columns, func(j *job) bool { return failed[j] }, err
}

func (b *batchLoad) alter(ctx context.Context, tx database.Tx, columns []column.Column) error {
	for _, w := range b.destination.writers {
		for _, c := range columns {
			if err := tx.AddColumn(ctx, w.Table, c); err != nil {
				return err
			}
			if w.Work == nil {
				continue
			}
			if err := tx.AddColumn(ctx, w.Work.Table, c); err != nil {
				return err
			}
		}
	}
	if err := b.destination.target.Fence(ctx, tx, b.epoch, b.loader.traits.Empties); err != nil {
		return err
	}
	return b.destination.changeLayout(ctx, tx, func(layout *table.Layout) (bool, error) {
		for _, c := range columns {
			layout.Added = append(slices.Clip(layout.Added), c.Name)
		}
		return true, nil
	})
}
