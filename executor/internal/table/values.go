package table

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/spec"
	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/internal/column"
	"github.com/workpile/workpile/executor/internal/names"
)

// A ValueWriter writes the rows of a copy, which are values and not the fields of a record.
type ValueWriter struct {
	// Writer takes the converted rows. With Sift it must not be spreading.
	Writer Writer
	// UseDefaults leaves a column that has a default to the server wherever its value is NULL.
	UseDefaults bool
	// Refused is told of a row with a value that does not fit, and with Sift of one that the server refuses.
	// Its error ends the write.
	Refused func(row []expr.Value, column string, cause error) error
	Sift    bool
	// Habits gives those of the file that a field came from, or nil.
	Habits func(field int) (*column.Habits, error)

	outputs []output
	// shapes hold the gathered rows, by which columns they fill.
	shapes []*shape
	// With Sift, held has the values of the last rows of the count that were read.
	held  [][]expr.Value
	count int64
}

type shape struct {
	plan  *plan
	block Block
}

// A rowSource returns nil after the last row.
type rowSource = func() ([]expr.Value, error)

// NewValueWriter matches fields to the table's columns as a load does those of a header.
// With create_table, no value is rounded or cut.
func NewValueWriter(table *database.Table, fields []string, keys *spec.Load) (*ValueWriter, error) {
	fields, spellings := slices.Clone(fields), names.NewSpellings(table.ColumnNames())
	for i, field := range fields {
		if name, known := spellings.Spell([]byte(field)); known && names.Find(fields, name) < 0 {
			fields[i] = name
		}
	}
	p, fault := mapperByName(keys, table).newPlan(fields, string(keys.Delimiter))
	if fault != nil {
		return nil, fault
	}
	for i := 0; keys.CreateTable && i < len(p.copied); i++ {
		p.copied[i].exact, _ = column.NewExact(p.copied[i].column) // the plan has made a converter for it
	}
	return &ValueWriter{Writer: NewWriter(table, keys.Bulk), outputs: p.copied}, nil
}

func (out *output) set(cell *column.Cell, value expr.Value) (err error) {
	if out.exact != nil && value.Type() != expr.String && !value.Sensitive() {
		err = out.exact.Set(cell, value)
	} else {
		err = out.converter.Set(cell, value)
	}
	if err == nil && out.isKey && cell.IsNull() {
		return &column.Error{Column: out.column.Name, Reason: nullKey}
	}
	return err
}

// Columns gives each column that is written, with the position of its field.
func (w *ValueWriter) Columns(yield func(int, column.Column) bool) {
	for i := 0; i < len(w.outputs) && yield(w.outputs[i].field, w.outputs[i].column); i++ {
	}
}

// Write returns how many rows the table took. Until then it may call next and Refused on another goroutine.
func (w *ValueWriter) Write(ctx context.Context, tx database.Tx, next rowSource) (written int64, err error) {
	spans := w.spans(next, &written)
	if !w.Sift {
		if !w.UseDefaults || !slices.ContainsFunc(w.outputs, func(out output) bool { return out.column.HasDefault }) {
			spans = w.spansAhead(next, &written)
		}
		err = w.Writer.Write(ctx, tx, spans)
		return written, err
	}
	sieve := Sieve{Writer: w.Writer, Refused: func(number int64, cause error) error {
		written--
		return w.Refused(w.held[len(w.held)-1-int(w.count-number)], "", cause)
	}}
	for span, err := range spans {
		if err == nil {
			err = sieve.Write(ctx, tx, span)
		}
		if err != nil {
			return 0, err
		}
	}
	return written, nil
}

func (w *ValueWriter) spans(next rowSource, rows *int64) iter.Seq2[Span, error] {
	return func(yield func(Span, error) bool) {
		for more := true; more; {
			var err error
			if more, err = w.gather(next); err != nil {
				yield(Span{}, err)
				return
			}
			for _, s := range w.shapes {
				span := Span{block: &s.block, plan: s.plan, to: s.block.end()}
				if *rows += span.Rows(); !yield(span, nil) {
					return
				}
				s.block.Reset()
			}
			w.shapes, w.held = w.shapes[:min(len(w.shapes), 1)], nil
		}
	}
}

// gather reads as many rows as fill a block.
func (w *ValueWriter) gather(next rowSource) (more bool, err error) {
	var filled []string
	for cells, size := 0, 0; cells < blockCells && size < blockBytes; cells += len(w.outputs) {
		row, err := next()
		if row == nil || err != nil {
			return false, err
		}
		if w.count++; w.Sift {
			w.held = append(w.held, slices.Clone(row))
		}
		filled = w.appendFilled(filled[:0], row)
		at := slices.IndexFunc(w.shapes, func(s *shape) bool { return slices.Equal(s.plan.columns, filled) })
		if at < 0 {
			at, w.shapes = len(w.shapes), append(w.shapes, &shape{plan: w.planOf(row)})
		}
		added, err := w.addOrRefuse(&w.shapes[at].block, row)
		if size += added; err != nil {
			return false, err
		}
	}
	return true, nil
}

// appendFilled lists the columns that a row fills, and for no row all.
func (w *ValueWriter) appendFilled(filled []string, row []expr.Value) []string {
	for i := range w.outputs {
		if out := &w.outputs[i]; row == nil || !w.takesDefault(out, row) {
			filled = append(filled, out.column.Name)
		}
	}
	return filled
}

func (w *ValueWriter) planOf(row []expr.Value) *plan {
	return &plan{columns: w.appendFilled(nil, row), fileID: -1}
}

func (w *ValueWriter) addOrRefuse(b *Block, row []expr.Value) (size int, err error) {
	if size, err = w.add(b, row); err == nil {
		return size, nil
	} else if fault, ok := errors.AsType[*column.Error](err); ok {
		err = w.Refused(row, fault.Column, fmt.Errorf("row %d: %w", w.count, err))
	}
	return size, err
}

func (w *ValueWriter) takesDefault(out *output, row []expr.Value) bool {
	return w.UseDefaults && out.column.HasDefault && row[out.field].IsNull()
}

func (w *ValueWriter) add(b *Block, row []expr.Value) (size int, err error) {
	cells := slices.Grow(b.cells, len(w.outputs))
	for i := range w.outputs {
		out := &w.outputs[i]
		if w.takesDefault(out, row) {
			continue
		}
		cells = cells[:len(cells)+1]
		cell := &cells[len(cells)-1]
		if err = out.set(cell, row[out.field]); column.IsUnclear(err) {
			if habits, failure := w.Habits(out.field); failure != nil {
				return size, failure
			} else if habits != nil {
				out.converter = out.converter.With(habits)
				err = out.set(cell, row[out.field])
			}
		}
		if size += cell.Size(); err != nil {
			return size, err
		}
	}
	b.cells, b.lines, b.wide = cells, append(b.lines, w.count), b.wide || size > wideRecord
	return size, nil
}
