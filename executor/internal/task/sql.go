package task

import (
	"context"
	"errors"
	"fmt"

	mssql "github.com/microsoft/go-mssqldb"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/spec"
	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/flow"
	"github.com/workpile/workpile/executor/internal/dataflow"
)

// maxPrinted is how many PRINT messages of one task are logged.
const maxPrinted = 1000

// A script is one attempt at a sql task.
type script struct {
	step    *flow.Step
	task    *spec.SQL
	batches []database.Batch
	binder  *dataflow.Binder

	result  *expr.Rowset // the first, if the task wants it
	changed int64
	printed int
}

func (r *runner) sql(ctx context.Context, step *flow.Step) (flow.Output, error) {
	db, connection, err := r.database(step, step.Task.SQL.Connection)
	if err != nil {
		return flow.Output{}, err
	}
	s, err := newScript(step, db)
	if err != nil {
		return flow.Output{}, err
	}
	staged, err := r.stagedLoads(ctx, step, db)
	if err != nil {
		return flow.Output{}, err
	}
	lend := db.Script
	if connection.Retain {
		retained, err := r.retained.of(connection, db)
		if err != nil {
			return flow.Output{}, err
		}
		lend = retained.Script
	}

	repeated := false
	err = lend(ctx, s.task.Transaction || len(s.task.Confirms) > 0, func(tx database.Tx) (err error) {
		if repeated, err = confirm(ctx, tx, staged); err != nil || repeated {
			return err
		}
		if err := s.run(ctx, tx); err != nil {
			return err
		}
		// Before the commit, so that a value that does not fit its variable undoes the work too.
		return s.assign()
	})
	if err != nil {
		return flow.Output{}, err
	}
	if repeated {
		step.Logf(flow.Warning, "An earlier attempt committed this statement and confirmed its files, so it is not run again and assigns no variable.")
	}
	return flow.Output{Rows: s.changed}, nil
}

func newScript(step *flow.Step, db *database.DB) (s *script, err error) {
	s = &script{step: step, task: step.Task.SQL}
	text := s.task.Statement
	if s.task.File != "" {
		text = string(step.Project().Files[s.task.File])
	} else if s.task.DynamicStatement != "" {
		if text, err = step.Text(s.task.DynamicStatement); err != nil {
			return nil, fmt.Errorf("dynamic_statement: %w", err)
		}
	} else if s.task.DynamicFile != "" {
		if text, err = readText(step, s.task.DynamicFile); err != nil {
			return nil, fmt.Errorf("dynamic_file: %w", err)
		}
	}
	if s.batches, err = database.Split(db.Engine(), text); err != nil {
		return nil, err
	}
	if s.binder, err = dataflow.NewBinder(step, db.Engine(), s.task.Parameters); err != nil {
		return nil, err
	}
	return s, s.binder.AddOutputs(step, s.task.Outputs)
}

func (s *script) run(ctx context.Context, tx database.Tx) error {
	for _, batch := range s.batches {
		for range batch.Repeat {
			if err := s.runBatch(ctx, tx, batch.Text); err != nil {
				return s.locate(batch, err)
			}
		}
	}
	return nil
}

// locate adds where an error arose, as far as that is known.
func (s *script) locate(batch database.Batch, err error) error {
	if s.task.DynamicStatement == "" {
		err = dataflow.ExplainTemplate(batch.Text, err)
	}
	if server, ok := errors.AsType[mssql.Error](err); ok && len(server.All) > 0 {
		if first := server.All[0]; first.ProcName != "" {
			err = fmt.Errorf("%s, line %d: %w", first.ProcName, first.LineNo, err)
		} else if first.LineNo > 1 {
			err = fmt.Errorf("line %d: %w", batch.Line+int(first.LineNo)-1, err)
		}
	}
	if len(s.batches) > 1 {
		return fmt.Errorf("the batch at line %d: %w", batch.Line, err)
	}
	return err
}

func (s *script) log(message string) {
	if s.printed++; s.printed <= maxPrinted {
		s.step.Logf(flow.Information, "%s", message)
	} else if s.printed == maxPrinted+1 {
		s.step.Logf(flow.Warning, "Only the first %d messages of the statement are logged.", maxPrinted)
	}
}

func (s *script) runBatch(ctx context.Context, tx database.Tx, text string) error {
	text, args, err := s.binder.Bind(text)
	if err != nil {
		return err
	}
	if s.result != nil || s.task.Rowset == "" && len(s.task.Into) == 0 {
		changed, err := tx.Run(ctx, text, s.log, args...)
		s.changed += changed
		return err
	}
	return tx.Query(ctx, text, func(cursor *database.Cursor) (err error) {
		if len(cursor.Columns) == 0 {
			return nil
		}
		rows := dataflow.CursorRows(cursor)
		if s.task.Rowset == "" {
			rows = rows.First()
		}
		if s.result, err = rows.Collect(); err == nil {
			s.changed += int64(len(s.result.Rows))
		}
		return err
	}, args...)
}

func (s *script) assign() error {
	if len(s.task.Into) > 0 {
		if s.result == nil || len(s.result.Rows) == 0 {
			return errors.New("into: the statement returned no row")
		}
		if err := s.step.SetRow(s.task.Into, s.result.Columns, s.result.Rows[0]); err != nil {
			return err
		}
	}
	if s.task.Rowset != "" {
		if s.result == nil {
			return errors.New("rowset: the statement returned no result")
		}
		if err := s.step.Set(s.task.Rowset, expr.NewRowset(s.result.Columns, s.result.Rows)); err != nil {
			return err
		}
	}
	return s.binder.AssignOutputs(s.step)
}

// listRows returns the elements of a foreach over a query.
func (r *runner) listRows(ctx context.Context, step *flow.Step) (list *expr.Rowset, err error) {
	query := &spec.Query{Connection: step.Task.Foreach.Connection, Query: step.Task.Foreach.Query}
	err = dataflow.Query(ctx, step, r.opener(step), query, func(rows dataflow.Rows) error {
		list, err = rows.Collect()
		return err
	})
	return list, err
}

// readText reads a file on the worker as a project's SQL files are read.
func readText(step *flow.Step, file spec.Template) (string, error) {
	path, err := localPath(step, file)
	if err != nil {
		return "", err
	}
	return spec.ReadScript(path)
}
