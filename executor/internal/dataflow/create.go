package dataflow

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/workpile/workpile/catalog/connect"
	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/spec"
	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/flow"
	"github.com/workpile/workpile/executor/internal/column"
	"github.com/workpile/workpile/executor/internal/names"
	"github.com/workpile/workpile/executor/internal/table"
)

func (f *flowRun) findTable(to *spec.To) (err error) {
	if f.db, f.table, err = f.describe(to.Connection, to.Table); !errors.Is(err, database.ErrNoTable) {
		return err
	} else if refusal := f.db.CheckDestination(); refusal != nil {
		return refusal
	} else if !to.CreateTable && !f.lacksTable { // a trial has reported it already
		return fmt.Errorf("%w: create it, or set create_table", err)
	}
	name, err := f.copy.Step.Public("table", to.Table)
	f.table, f.lacksTable = &database.Table{Name: name}, true
	return err
}

// A newColumn is one that create_table or extra_columns is to make.
type newColumn struct {
	column.Column
	// position is that of its values in a row.
	position int
	// sample is set if only those values tell its type.
	sample *column.Sample
}

// lackingColumns lists the columns to be made, with the types that are known before any row flows.
// If there are any, it feeds the fields of a file, as the writer would.
func (f *flowRun) lackingColumns(rows Rows) (lacking []newColumn, err error) {
	if !f.lacksTable && f.spec.To.ExtraColumns != "add" {
		return nil, nil
	}
	targets := make([]column.Column, len(rows.Columns))
	spellings := names.NewSpellings(f.table.ColumnNames())
	for i, name := range rows.Columns {
		if spelled, known := spellings.Spell([]byte(name)); known {
			targets[i] = f.table.Columns[f.table.Find(spelled)]
			continue
		} else if name == "" || names.Find(rows.Columns[:i], name) >= 0 {
			return nil, fmt.Errorf("column %d needs a name of its own to be created", i+1)
		}
		c := newColumn{Column: column.Column{Name: name, Nullable: true}, position: i}
		if c.Type, err = f.typeOf(rows, name); err != nil {
			return nil, err
		} else if c.Type.Kind == column.Untyped {
			c.sample = new(column.Sample)
		}
		targets[i], lacking = c.Column, append(lacking, c)
	}
	for i := 0; lacking != nil && i < len(targets); i++ {
		rows.fields[rows.Columns[i]].feed(targets[i], true)
	}
	return lacking, nil
}

// typeOf is Untyped if neither a file nor a query tells it.
func (f *flowRun) typeOf(rows Rows, name string) (column.Type, error) {
	declared, isDeclared := rows.types[name]
	if field := rows.fields[name]; field != nil && field.hasType {
		declared, isDeclared = field.declared, true
	} else if field != nil {
		guesses, err := field.source.guesses()
		if at := slices.IndexFunc(guesses, func(c column.Column) bool { return names.Same(c.Name, field.name) }); at >= 0 {
			guess := guesses[at].Type
			if guess.IsText() && (!f.lacksTable || f.db.Engine() == connect.SQLite || names.Find(f.spec.To.Key, name) >= 0) {
				guess = anyText
			}
			return guess, nil
		}
		return anyText, err
	}
	if !isDeclared || declared.Kind == column.Untyped || declared.Kind == column.Number {
		return column.Type{Kind: column.Untyped}, nil
	}
	return f.holding(name, declared)
}

func (f *flowRun) holding(name string, t column.Type) (column.Type, error) {
	held, err := f.db.Holding(f.ctx, []column.Column{{Name: name, Type: t}}, nil)
	if err != nil {
		return t, err
	}
	return held[0].Type, nil
}

// provideColumns creates the table, or adds to it. It first reads all rows if some type depends on them.
func (f *flowRun) provideColumns(rows Rows, lacking []newColumn) (_ Rows, err error) {
	if sampled := slices.DeleteFunc(slices.Clone(lacking), func(c newColumn) bool { return c.sample == nil }); len(sampled) > 0 {
		rows, err = f.drain(rows.through(rows.Columns, func(row []expr.Value) ([]expr.Value, error) {
			for _, c := range sampled {
				c.sample.Add(row[c.position])
			}
			return row, nil
		}))
	}
	columns := make([]column.Column, len(lacking))
	for i := 0; err == nil && i < len(lacking); i++ {
		if columns[i] = lacking[i].Column; lacking[i].sample != nil {
			columns[i].Type, err = f.holding(columns[i].Name, lacking[i].sample.Type())
		}
	}
	if err != nil {
		return rows, err
	} else if !f.lacksTable {
		return rows, f.addColumns(columns)
	}
	if err := table.FitKey(f.db.Engine(), columns, f.spec.To.Key); err != nil {
		return rows, err
	}
	created, err := f.db.CreateTable(f.ctx, f.table.Name, columns, nil, f.spec.To.Key...)
	if err == nil {
		f.table = created
	}
	return rows, err
}

// addColumns passes over one that a rival adds first.
func (f *flowRun) addColumns(columns []column.Column) error {
	for _, c := range columns {
		failure := f.db.InTx(f.ctx, func(tx database.Tx) error { return tx.AddColumn(f.ctx, f.table, c) })
		described, err := f.db.Describe(f.ctx, f.table.Name)
		if err != nil || described.Find(c.Name) < 0 {
			return cmp.Or(failure, err)
		}
		if f.table = described; failure == nil {
			f.copy.Step.Logf(flow.Information, "Added the column %s %s to %s.", c.Name, c.Type, f.table.Name)
		}
	}
	return nil
}
