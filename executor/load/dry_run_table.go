package load

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/files"
	"github.com/workpile/workpile/executor/internal/column"
	"github.com/workpile/workpile/executor/internal/table"
	"github.com/workpile/workpile/executor/ledger"
)

// hasNoFile is true of a SQLite database that looking at would create.
func (r *dryRun) hasNoFile() bool {
	path := r.loader.db.Target().Path
	_, err := os.Stat(path)
	return path != "" && files.Vanished(err)
}

// describe leaves the destination nil if create_table would make it.
func (r *dryRun) describe(ctx context.Context) error {
	l := r.loader
	if err := l.db.CheckDestination(); err != nil {
		return err
	}
	var first *database.Table
	var err error
	if path := l.db.Target().Path; !r.hasNoFile() {
		first, err = l.db.Describe(ctx, l.options.tables()[0])
	} else if _, err = os.Stat(filepath.Dir(path)); err == nil {
		err = fmt.Errorf("table %s in %s: %w", l.options.tables()[0], l.db.Target(), database.ErrNoTable)
	}
	switch {
	case errors.Is(err, database.ErrNoTable) && l.options.Keys.CreateTable:
		return nil
	case errors.Is(err, database.ErrNoTable):
		return fmt.Errorf("%w: create it, or set create_table", err)
	case err != nil:
		return err
	case l.traits.Merges:
		if _, err := table.NewUpsert(ctx, l.db, first, &l.options.Keys); err != nil {
			return err
		}
	}
	target, err := ledger.Peek(ctx, l.db, l.options.targetName(first.Name), first)
	if err != nil {
		return err
	}
	return r.open(ctx, first, target)
}

// planTable leaves the destination nil if no table would be made.
func (r *dryRun) planTable(ctx context.Context, found []*files.File) error {
	l := r.loader
	if r.preview.NoFiles != nil {
		return nil //nolint:nilerr // the preview reports it
	}
	samples := slices.DeleteFunc(slices.Clone(found), func(f *files.File) bool { return f.Size == 0 && !l.needsRows() })
	columns, err := l.guessColumns(ctx, samples[:min(len(samples), table.SampleFiles)])
	if len(columns) == 0 {
		return err
	}
	first, statement, err := l.db.PlanTable(ctx, l.options.tables()[0], columns, l.options.Keys.Key...)
	if err != nil {
		return err
	}
	r.preview.Statements = append(r.preview.Statements, statement)
	target := ledger.Blank(l.db, l.options.targetName(first.Name))
	if l.traits.NeedsUse() && !r.hasNoFile() { // only then does the ledger outlast a table
		if target, err = ledger.Peek(ctx, l.db, target.Name); err != nil {
			return err
		}
	}
	return r.open(ctx, first, target)
}

func (r *dryRun) open(ctx context.Context, first *database.Table, target *ledger.Target) error {
	l := r.loader
	d := &destination{tables: []*database.Table{first}, target: target, entries: target}
	for _, name := range l.options.tables()[1:] {
		described, err := (*database.Table)(nil), database.ErrNoTable
		if !r.hasNoFile() {
			described, err = l.db.Describe(ctx, name)
		}
		if errors.Is(err, database.ErrNoTable) && l.options.Keys.CreateTable {
			var statement string
			described, statement, err = l.db.PlanTable(ctx, name, first.Columns)
			r.preview.Statements = append(r.preview.Statements, statement)
		} else if err == nil {
			err = l.checkSlotTable(first, described)
		}
		if err != nil {
			return err
		}
		d.tables = append(d.tables, described)
	}
	if l.traits.Empties {
		d.entries = target.AsEmptied(!l.traits.Reloads)
	}
	layout, err := d.readLayout(ctx, l.db)
	if err != nil {
		return err
	}
	if l.options.Expected == nil {
		l.options.Expected = layout.Filled
	}
	r.preview.Table = target.Name
	return r.useMapper(d)
}

func (r *dryRun) useMapper(d *destination) (err error) {
	keys, layout := r.loader.options.Keys, d.layout.Load()
	keys.CreateTable = keys.CreateTable || layout.IsGuessed
	if d.mapper, err = table.NewMapper(&keys, r.loader.options.Variables, d.tables[0]); err == nil {
		d.mapper.Guessed, r.destination = layout.Added, d
	}
	return err
}

// planColumns is addColumns with nothing altered.
func (r *dryRun) planColumns(ctx context.Context, jobs []*job) ([]*job, error) {
	columns, hasFailed, err := r.batch().newColumns(ctx, jobs)
	if err != nil {
		return nil, err
	}
	var added []table.Change
	for _, c := range columns {
		added = append(added, table.Change{Column: c})
	}
	if err := r.planAlter(ctx, func(*database.Table) []table.Change { return added }); err != nil {
		return nil, err
	}
	d := r.destination
	layout := *d.layout.Load()
	layout.Added = slices.Concat(layout.Added, column.Names(columns))
	d.layout.Store(&layout)
	return slices.DeleteFunc(jobs, hasFailed), r.useMapper(d)
}

// planLengths is lengthen with nothing altered.
func (r *dryRun) planLengths(ctx context.Context, needed table.Lengths) error {
	if needed == nil {
		return nil
	} else if err := r.planAlter(ctx, needed.Changes); err != nil {
		return err
	}
	return r.useMapper(r.destination)
}

func (r *dryRun) planAlter(ctx context.Context, changes func(*database.Table) []table.Change) (err error) {
	tables := r.destination.tables
	for i := 0; err == nil && i < len(tables); i++ {
		var statements []string
		tables[i], statements, err = table.PlanAlter(ctx, r.loader.db, tables[i], changes(tables[i]))
		r.preview.Statements = append(r.preview.Statements, statements...)
	}
	return err
}
