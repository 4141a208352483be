package table

import (
	"context"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/spec"
	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/internal/column"
)

// A Writer writes rows to one table.
type Writer struct {
	Table   *database.Table
	Options database.BulkOptions
	// Work, if set, takes the rows in place of the table.
	Work *Work
	// Upsert, if set, merges them.
	Upsert *Upsert
	// Committed are the ids of the large files whose rows Publish takes from the work table.
	Committed []int64

	spread spread
}

// NewWriter applies the keys of a bulk copy.
func NewWriter(table *database.Table, keys spec.Bulk) Writer {
	return Writer{Table: table, Options: database.BulkOptions{SkipConstraints: !keys.CheckConstraints, FireTriggers: isTrue(keys.FireTriggers), TableLock: keys.TableLock}}
}

// CheckTriggers refuses to skip a table's triggers unless the keys say so. Those of a view always run.
func CheckTriggers(table *database.Table, keys spec.Bulk) error {
	if table.HasInsertTriggers && !table.IsView && keys.FireTriggers == nil {
		return fmt.Errorf("%s has an insert trigger: set fire_triggers to true to run it, or to false to skip it", table.Name)
	}
	return nil
}

func isTrue(key *bool) bool { return key != nil && *key }

// Write makes one bulk copy of each run of spans that fill the same columns. It stops at an error of the sequence,
// and needs a span only until it asks for the next.
func (w Writer) Write(ctx context.Context, tx database.Tx, spans iter.Seq2[Span, error]) error {
	if w.Upsert != nil {
		return w.Upsert.write(ctx, tx, spans, w.spread, w.Options.Rows)
	}
	return eachRun(spans, func(rows *spanRows) error {
		if w.Work != nil {
			return w.Work.bulk(ctx, tx, rows, w.spread, w.Options.Rows)
		}
		_, err := tx.Bulk(ctx, w.Table, rows.columns, rows, w.Options)
		return err
	})
}

// WriteAll is Write for spans that are all at hand, so that the server can be told how many rows to expect.
func (w Writer) WriteAll(ctx context.Context, tx database.Tx, spans ...Span) error {
	var columns []string
	for _, span := range spans {
		if span.Rows() == 0 {
			continue
		} else if columns != nil && !slices.Equal(span.plan.columns, columns) {
			w.Options.Rows = 0 // they take several bulk copies
			break
		}
		columns, w.Options.Rows = span.plan.columns, w.Options.Rows+span.Rows()
	}
	return w.Write(ctx, tx, func(yield func(Span, error) bool) {
		for i := 0; i < len(spans) && yield(spans[i], nil); i++ {
		}
	})
}

func eachRun(spans iter.Seq2[Span, error], write func(*spanRows) error) error {
	next, stop := iter.Pull2(spans)
	defer stop()
	rows := &spanRows{next: next}
	for rows.advance() == nil {
		rows.columns = rows.span.plan.columns
		if err := write(rows); err != nil {
			return err
		}
	}
	return rows.err
}

// Empty removes the table's rows.
func (w Writer) Empty(ctx context.Context, tx database.Tx) error {
	if err := tx.Empty(ctx, w.Table); err != nil {
		return fmt.Errorf("empty %s: %w", w.Table.Name, err)
	}
	return nil
}

// spanRows gives rows for as long as their spans fill the same columns.
type spanRows struct {
	next    func() (Span, error, bool)
	err     error
	columns []string
	span    Span
	// cells are the span's rows that have yet to be written.
	cells []column.Cell
	// packed are those of a packed block, which become cells one at a time.
	packed   []byte
	unpacked []column.Cell
}

// advance moves to a span that has rows left, or returns the sequence's error or io.EOF.
func (r *spanRows) advance() error {
	for len(r.cells) == 0 {
		if len(r.packed) > 0 {
			r.unpack()
			break
		}
		span, err, more := r.next()
		if !more {
			return io.EOF
		} else if err == nil && span.IsOutgrown() {
			err = ErrOutgrown
		}
		if err != nil {
			r.err = err
			return err
		}
		if r.span = span; span.Rows() > 0 {
			r.cells, r.packed = span.block.cells[span.from.cells:span.to.cells], span.block.packed[span.from.packed:span.to.packed]
		}
	}
	return nil
}

func (r *spanRows) unpack() {
	width := len(r.span.plan.columns)
	r.unpacked = slices.Grow(r.unpacked[:0], width)[:width]
	for i := range r.unpacked {
		r.packed = r.unpacked[i].Unpack(r.packed)
	}
	r.cells = r.unpacked
}

// position is where the last row lies among those of its block.
func (r *spanRows) position() int { return r.span.to.lines - len(r.cells)/len(r.columns) - 1 }

// Next implements database.Rows.
func (r *spanRows) Next() ([]column.Cell, error) {
	if len(r.cells) == 0 {
		if err := r.advance(); err != nil {
			return nil, err
		} else if !slices.Equal(r.span.plan.columns, r.columns) {
			return nil, io.EOF
		}
	}
	row, p := r.cells[:len(r.columns)], r.span.plan
	if r.cells = r.cells[len(row):]; p.fileID < 0 {
		return row, nil
	}
	return row, p.fileIDConverter.Set(&row[p.fileID], expr.NewInt(r.span.FileID))
}
