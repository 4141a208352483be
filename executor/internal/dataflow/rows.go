package dataflow

import (
	"fmt"
	"slices"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/spec"
	"github.com/workpile/workpile/executor/internal/column"
	"github.com/workpile/workpile/executor/internal/names"
)

// maxRowsetRows limits a rowset, which is held in memory and saved with its task's outcome.
const maxRowsetRows = 1_000_000

// Rows yields the rows of a query, a file, a stream or a step.
type Rows struct {
	Columns []string
	origin
	// file is set while each row comes from the record that it read last.
	file *fileSource
	// next returns a row that is valid until the next call and must not be changed, or nil after the last.
	next func() ([]expr.Value, error)
}

// An origin is what is known of rows from the file or the query that they came from.
type origin struct {
	spelling spec.Text
	// fields holds, by name, the columns that are still as they were read. Each step that changes one removes it.
	fields map[string]*fileField
	// types holds, likewise, those that a query declared.
	types map[string]column.Type
	// from is set instead for rows from a database.
	from *queried
}

// Each calls visit for every row.
func (rows Rows) Each(visit func([]expr.Value) error) error {
	for {
		row, err := rows.next()
		if row == nil || err != nil {
			return err
		}
		if err := visit(row); err != nil {
			return err
		}
	}
}

// Collect fails if there are more rows than a rowset may hold.
func (rows Rows) Collect() (*expr.Rowset, error) {
	set := &expr.Rowset{Columns: rows.Columns}
	return set, rows.Each(func(row []expr.Value) error {
		if len(set.Rows) == maxRowsetRows {
			return fmt.Errorf("the result has more than %d rows, which is the most that is kept in memory", maxRowsetRows)
		}
		set.Rows = append(set.Rows, slices.Clone(row))
		return nil
	})
}

// First ends after one row.
func (rows Rows) First() Rows {
	next, done := rows.next, false
	rows.next = func() ([]expr.Value, error) {
		if done {
			return nil, nil
		}
		done = true
		return next()
	}
	return rows
}

// through passes each row to change, which returns nil to drop it.
func (rows Rows) through(columns []string, change func([]expr.Value) ([]expr.Value, error)) Rows {
	return Rows{Columns: columns, origin: rows.origin, file: rows.file, next: func() ([]expr.Value, error) {
		for {
			row, err := rows.next()
			if row == nil || err != nil {
				return nil, err
			}
			if row, err = change(row); row != nil || err != nil {
				return row, err
			}
		}
	}}
}

// position finds the column that a key names.
func (rows Rows) position(source spec.Source) (int, error) {
	if source.Position > len(rows.Columns) {
		return 0, fmt.Errorf("column %d is wanted, but there are %d", source.Position, len(rows.Columns))
	} else if source.Position > 0 {
		return source.Position - 1, nil
	}
	if i := names.Guess(rows.Columns, source.Name); i >= 0 {
		return i, nil
	}
	return 0, fmt.Errorf("no column is named %q among %q", source.Name, rows.Columns)
}

// Positions finds columns by name.
func (rows Rows) Positions(columns ...string) ([]int, error) {
	return positionsOf(rows, columns, func(name string) spec.Source { return spec.Source{Name: name} })
}

// sources finds the column that each mapping reads.
func (rows Rows) sources(mappings []spec.Mapping) ([]int, error) {
	return positionsOf(rows, mappings, func(m spec.Mapping) spec.Source { return m.Source })
}

func positionsOf[T any](rows Rows, keys []T, source func(T) spec.Source) (positions []int, err error) {
	positions = make([]int, len(keys))
	for i := 0; i < len(keys) && err == nil; i++ {
		positions[i], err = rows.position(source(keys[i]))
	}
	return positions, err
}

// otherSide finds the keys, and the columns to be added, in the rows of a lookup's query or a join's stream.
func (rows Rows) otherSide(match, columns []spec.Mapping) (keys, added []int, err error) {
	if keys, err = positionsOf(rows, match, func(m spec.Mapping) spec.Source { return spec.Source{Name: m.Target} }); err == nil {
		added, err = rows.sources(columns)
	}
	return keys, added, err
}

// place returns the columns after a step that adds or replaces some, and where each of those goes.
func (rows Rows) place(mappings []spec.Mapping) (columns []string, targets []int) {
	columns = slices.Clip(rows.Columns)
	for _, mapping := range mappings {
		target := names.Find(columns, mapping.Target)
		if target < 0 {
			target, columns = len(columns), append(columns, mapping.Target)
		}
		targets = append(targets, target)
		delete(rows.fields, columns[target])
		delete(rows.types, columns[target])
	}
	return columns, targets
}

// only keeps the columns that a flow's `columns` names, if it names any.
func (rows Rows) only(mappings []spec.Mapping) (Rows, error) {
	sources, err := rows.sources(mappings)
	if err != nil || len(mappings) == 0 {
		return rows, err
	}
	columns, fields, types := make([]string, len(mappings)), map[string]*fileField{}, map[string]column.Type{}
	for i, mapping := range mappings {
		columns[i], fields[mapping.Target] = mapping.Target, rows.fields[rows.Columns[sources[i]]]
		if declared, known := rows.types[rows.Columns[sources[i]]]; known {
			types[mapping.Target] = declared
		}
	}
	rows.fields, rows.types = fields, types
	out := make([]expr.Value, len(columns))
	return rows.through(columns, func(row []expr.Value) ([]expr.Value, error) { return pick(out, row, sources), nil }), nil
}

// pick fills out with some columns of a row.
func pick(out, row []expr.Value, positions []int) []expr.Value {
	for i, position := range positions {
		out[i] = row[position]
	}
	return out
}
