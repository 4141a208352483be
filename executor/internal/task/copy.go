package task

import (
	"context"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/spec"
	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/files"
	"github.com/workpile/workpile/executor/flow"
	"github.com/workpile/workpile/executor/internal/dataflow"
	"github.com/workpile/workpile/executor/internal/spill"
	"github.com/workpile/workpile/executor/pile"
)

func (r *runner) export(ctx context.Context, step *flow.Step) (flow.Output, error) {
	export := step.Task.Export
	if len(export.Sheets) > 0 {
		return r.exportSheets(ctx, step)
	}
	only := &spec.Flow{From: spec.From{Query: export.Query}, To: &spec.To{File: export.File, Store: export.Store, Layout: export.Layout}}
	if export.RowCount != "" {
		only.Steps = []spec.Step{{Count: export.RowCount}}
	}
	return r.runFlows(ctx, step, []*spec.Flow{only}, 1)
}

func (r *runner) exportSheets(ctx context.Context, step *flow.Step) (flow.Output, error) {
	room, err := r.awaitMemory(ctx, step, "The export", 1)
	if err != nil {
		return flow.Output{}, err
	}
	defer room.Close()
	export := step.Task.Export
	root, _, err := openStore(step, export.Store)
	if err != nil {
		return flow.Output{}, err
	}
	rows, err := dataflow.ExportSheets(ctx, step, r.opener(step), root, export)
	if err == nil && export.RowCount != "" {
		err = step.Set(export.RowCount, expr.NewInt(rows))
	}
	return flow.Output{Rows: rows}, err
}

func (r *runner) runFlows(ctx context.Context, step *flow.Step, flows []*spec.Flow, threads int) (flow.Output, error) {
	attempt := &dataflow.Copy{Step: step, Flows: flows, Threads: threads, Open: r.opener(step)}
	attempt.Admit = func(ctx context.Context, label string, flows int) (*spill.Room, error) {
		return r.awaitMemory(ctx, step, "Flow "+label, flows)
	}
	attempt.OpenStore = func(connection string) (files.Root, error) {
		root, _, err := openStore(step, connection)
		return root, err
	}
	attempt.Delivered = func(ctx context.Context, db *database.DB, connection, table string, rows int64) {
		if r.env.Piles != nil {
			r.env.Piles.Delivered(ctx, step.ExecutionID(), pile.Target{DB: db, Connection: connection, Table: step.Scrub(table)}, rows)
		}
	}
	rows, err := attempt.Run(ctx)
	return flow.Output{Rows: rows}, err
}

func (r *runner) opener(step *flow.Step) dataflow.Opener {
	return func(connection string) (*database.DB, error) {
		db, _, err := r.database(step, connection)
		return db, err
	}
}
