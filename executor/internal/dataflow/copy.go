// Package dataflow runs the flows of a copy or an export. A flow takes rows from a source, through steps, to a
// destination. Streams join flows into a group, which runs at once.
//
// No attempt writes again what an earlier one wrote. A flow into a table leaves a receipt in its rows' transaction,
// and the execution's journal keeps the progress of the others.
package dataflow

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/spec"
	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/files"
	"github.com/workpile/workpile/executor/flow"
	"github.com/workpile/workpile/executor/internal/crash"
	"github.com/workpile/workpile/executor/internal/spill"
	"github.com/workpile/workpile/executor/ledger"
)

// A Copy is one attempt at a copy or an export.
type Copy struct {
	Step  *flow.Step
	Flows []*spec.Flow
	// Threads is how many groups run at once.
	Threads int
	Open    Opener
	// Delivered is told of the rows that a flow has committed to a table.
	Delivered func(ctx context.Context, db *database.DB, connection, table string, rows int64)
	// OpenStore opens the store that a connection names, or with no name this machine's files.
	OpenStore func(connection string) (files.Root, error)
	// Admit waits until the worker has memory for a group of flows, which label names.
	Admit func(ctx context.Context, label string, flows int) (*spill.Room, error)

	runs     []*flowRun
	streams  map[string]*stream
	progress *progress
	receipts map[*database.DB]*ledger.Receipts
	// trial is set by Try.
	trial trial
}

// A group is the flows that share streams.
type group []*flowRun

// Run returns the rows that this attempt and earlier ones have written, even with an error.
func (c *Copy) Run(ctx context.Context) (rows int64, err error) {
	groups, err := c.prepare(ctx)
	if err != nil {
		return 0, err
	}
	running, ctx := errgroup.WithContext(ctx)
	running.SetLimit(c.Threads)
	for _, g := range groups {
		running.Go(func() error { return c.runGroup(ctx, g) })
	}
	err = running.Wait()
	counts := map[string]int64{}
	for _, f := range c.runs {
		ended := c.progress.get(f.key)
		rows += ended.Rows
		for variable, count := range ended.Counts {
			counts[variable] += count
		}
	}
	for variable, count := range counts {
		if err == nil {
			err = c.Step.Set(variable, expr.NewInt(count))
		}
	}
	return rows, err
}

// prepare finds every destination and what it has already, before any row is read.
func (c *Copy) prepare(ctx context.Context) (groups []group, err error) {
	c.receipts = map[*database.DB]*ledger.Receipts{}
	if c.progress, err = restoreProgress(c.Step); err != nil {
		return nil, err
	}
	groups = c.arrange(ctx)
	for _, step := range []func(*flowRun) error{(*flowRun).openDestinations, (*flowRun).checkRivals, (*flowRun).recall} {
		for _, f := range c.runs {
			if err := step(f); err != nil {
				return nil, f.blame(err)
			}
		}
	}
	if !slices.ContainsFunc(c.runs, func(f *flowRun) bool { return f.receipts != nil }) {
		return groups, nil
	}
	if c.Step.Progress() == nil {
		if err := c.chooseToken(ctx); err != nil {
			return nil, err
		}
	}
	return groups, c.progress.save(ctx) // with the token, without which no receipt can be found
}

// arrange gives each flow its run, and joins those by their streams.
func (c *Copy) arrange(ctx context.Context) []group {
	for i, key := range flowKeys(c.Flows) {
		c.runs = append(c.runs, &flowRun{
			ctx: ctx, copy: c, spec: c.Flows[i], key: key, label: cmp.Or(c.Flows[i].Name, strconv.Itoa(i+1)),
			inputs: c.Flows[i].Inputs(), outputs: c.Flows[i].Outputs(), outcome: outcome{Counts: map[string]int64{}},
		})
	}
	c.streams = newStreams(c.runs)
	return groupFlows(c.runs)
}

func (c *Copy) runGroup(ctx context.Context, g group) error {
	if g.isDone() {
		for _, f := range g {
			c.Step.Logf(flow.Information, "Flow %s is not repeated: an earlier attempt completed it.", f.label)
		}
		return nil
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	room, err := c.Admit(ctx, g[0].label, len(g))
	if err != nil {
		return err
	}
	defer room.Close()
	err = g.run(ctx, room)
	// A lone flow has recorded whatever a later attempt needs, if it has a table or is all of the copy.
	if len(g) > 1 || len(c.runs) > 1 && g[0].table == nil {
		err = cmp.Or(err, c.progress.save(ctx))
	}
	for i := 0; err == nil && i < len(g); i++ {
		g[i].ctx = ctx
		g[i].dropRefusedRows()
	}
	return err
}

func (g group) run(ctx context.Context, room *spill.Room) error {
	running, ctx := errgroup.WithContext(ctx)
	for _, f := range g {
		f.ctx, f.running, f.room = ctx, running, room
	}
	g.planReplay()
	for _, f := range g {
		f.start(f.run)
	}
	return running.Wait()
}

// start does some of the flow's work on a goroutine of its own. If that fails, the group stops.
func (f *flowRun) start(work func() error) {
	f.running.Go(func() error { return f.blame(crash.Guarded(work)()) })
}
