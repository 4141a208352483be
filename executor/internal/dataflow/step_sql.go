package dataflow

import (
	"cmp"
	"context"
	"fmt"

	"github.com/workpile/workpile/catalog/connect"
	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/spec"
	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/internal/names"
)

// A rowStatement runs a statement for each row, in one session.
type rowStatement struct {
	spec       *spec.RowSQL
	text       string
	session    *database.Retained
	binder     *Binder
	parameters []*expr.Expr
}

func looksUp(statement *spec.RowSQL) bool {
	return len(statement.Columns) > 0 || statement.NoMatch != ""
}

func (f *flowRun) statementText(statement *spec.RowSQL) (string, error) {
	if statement.DynamicStatement == "" {
		return statement.Statement, nil
	}
	text, err := f.copy.Step.Text(statement.DynamicStatement)
	if err != nil {
		return "", fmt.Errorf("dynamic_statement: %w", err)
	}
	return text, nil
}

func (f *flowRun) sql(rows Rows, step *spec.Step, divert diverter) (Rows, error) {
	ctx, statement := f.ctx, step.SQL
	if _, routesErrors := step.Errors.Stream(); f.replayed != nil && !routesErrors && !looksUp(statement) {
		return rows, nil // an earlier attempt ran it for every row, and it tells the flow nothing
	}
	db, err := f.copy.Open(statement.Connection)
	if err != nil {
		return rows, err
	}
	s := &rowStatement{spec: statement, session: db.Retain(), binder: &Binder{engine: db.Engine(), given: map[string]expr.Value{}}}
	f.closers = append(f.closers, s.session)
	if s.text, err = f.statementText(statement); err != nil {
		return rows, err
	}
	if s.parameters, err = f.compileAll(statement.Parameters, rows.Columns); err != nil {
		return rows, fmt.Errorf("parameter %w", err)
	}
	var keys []int
	for _, parameter := range s.parameters {
		for _, ref := range parameter.Refs() {
			if i := names.Find(rows.Columns, ref.Name); i >= 0 && ref.Form != expr.Variable {
				keys = append(keys, i)
			}
		}
	}
	columns, targets := rows.place(statement.Columns)
	unmatched, out := f.unmatched(statement.NoMatch, rows, keys, divert), make([]expr.Value, len(columns))
	return rows.through(columns, func(row []expr.Value) ([]expr.Value, error) {
		found, err := s.run(ctx, row)
		if ctx.Err() != nil || connect.IsTransient(err) {
			return nil, cmp.Or(err, ctx.Err()) // no fault of the row
		}
		goOn := true
		if err != nil {
			goOn, err = divert(row, "", fmt.Errorf("sql: %w", err))
		} else if found == nil && looksUp(statement) {
			goOn, err = unmatched(row)
		}
		if !goOn {
			return nil, err
		}
		copy(out, row)
		for i, target := range targets {
			if out[target] = (expr.Value{}); found != nil {
				out[target] = found[i]
			}
		}
		return out, nil
	}), nil
}

// run returns the wanted columns of the statement's first row, or nil if it has none.
func (s *rowStatement) run(ctx context.Context, row []expr.Value) (found []expr.Value, err error) {
	for i, parameter := range s.parameters {
		value, err := parameter.EvalRow(row)
		if err != nil {
			return nil, fmt.Errorf("parameter %s: %w", s.spec.Parameters[i].Name, err)
		}
		s.binder.give(s.spec.Parameters[i].Name, value)
	}
	text, args, err := s.binder.Bind(s.text)
	if err != nil {
		return nil, err
	}
	read := func(cursor *database.Cursor) error {
		result := CursorRows(cursor)
		first, err := result.next()
		if first == nil {
			return err
		}
		wanted, err := result.sources(s.spec.Columns)
		if err == nil {
			found = pick(make([]expr.Value, len(wanted)), first, wanted)
		}
		return err
	}
	err = s.session.Script(ctx, false, func(tx database.Tx) error {
		if looksUp(s.spec) {
			return tx.Query(ctx, text, read, args...)
		}
		_, err := tx.Exec(ctx, text, args...)
		return err
	})
	return found, err
}
