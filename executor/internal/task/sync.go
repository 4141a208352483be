package task

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/workpile/workpile/catalog/spec"
	"github.com/workpile/workpile/executor/flow"
	"github.com/workpile/workpile/executor/pile"
	"github.com/workpile/workpile/executor/tablesync"
)

func (r *runner) sync(ctx context.Context, step *flow.Step) (flow.Output, error) {
	keys := step.Task.Sync
	from, source, err := r.database(step, keys.From)
	if err != nil {
		return flow.Output{}, err
	}
	to, destination, err := r.database(step, keys.To)
	if err != nil {
		return flow.Output{}, err
	}
	job := pile.SyncJob{
		Package: step.PackageSpec().Name,
		From:    pile.Reference{Connection: keys.From, Values: publicValues(step, source)},
		To:      pile.Reference{Connection: keys.To, Values: publicValues(step, destination)},
	}
	if job.Full, err = step.Holds(keys.Full); err != nil {
		return flow.Output{}, fmt.Errorf("full: %w", err)
	}
	if job.Verify, err = step.Holds(keys.Verify); err != nil {
		return flow.Output{}, fmt.Errorf("verify: %w", err)
	}
	selection, err := r.selectTables(ctx, step)
	if err != nil {
		return flow.Output{}, err
	}
	task, done := r.pileTask(ctx, step)
	defer done()
	rows, err := r.env.Piles.Sync(ctx, task, from, to, job, selection)
	return flow.Output{Rows: rows}, err
}

func (r *runner) selectTables(ctx context.Context, step *flow.Step) (tablesync.Selection, error) {
	keys, x := step.Task.Sync, &expander{step: step}
	selection := tablesync.Selection{Schema: x.public("schema", keys.Schema), Keys: keys.SyncKeys, MaxParallel: keys.MaxParallel}
	selection.Exclude = x.publics("exclude", keys.Exclude)
	for _, t := range keys.Tables {
		selection.Entries = append(selection.Entries, tablesync.Entry{Name: x.public("name", t.Name), Into: x.public("into", t.Into), Query: t.Query, Keys: t.SyncKeys})
	}
	if list := x.public("list", keys.List); keys.List != "" && x.err == nil {
		selection.Entries, x.err = r.listedTables(ctx, step, list)
	}
	return selection, x.err
}

func (r *runner) listedTables(ctx context.Context, step *flow.Step, list string) (entries []tablesync.Entry, err error) {
	rows, err := r.env.Piles.SyncList(ctx, strings.TrimSpace(list))
	if err != nil {
		return nil, err
	} else if len(rows) == 0 {
		return nil, fmt.Errorf("etl.sync_tables has no row whose list_name is %q", list)
	}
	for _, row := range rows {
		entries = append(entries, tablesync.Entry{
			Name: row.TableName, Into: strings.TrimSpace(row.TargetTable), IsDisabled: !row.Enabled,
			Keys: spec.SyncKeys{
				Key: tablesync.SplitNames(row.KeyColumns), Watermark: strings.Join(tablesync.SplitNames(row.WatermarkColumn), ", "),
				Deletes: strings.ToLower(strings.TrimSpace(row.Deletes)), History: row.History, Priority: &row.Priority,
			},
		})
	}
	if !slices.ContainsFunc(entries, func(e tablesync.Entry) bool { return !e.IsDisabled }) {
		step.Logf(flow.Warning, "Every row of the list %s is disabled in etl.sync_tables.", list)
	}
	return entries, nil
}
