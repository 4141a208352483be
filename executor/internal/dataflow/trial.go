package dataflow

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/spec"
	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/files"
	"github.com/workpile/workpile/executor/flow"
	"github.com/workpile/workpile/executor/internal/spill"
)

// ErrNoColumns says that a source's columns cannot be learned without running it, or before its file is there.
var ErrNoColumns = errors.New("its columns are known only when it runs")

// trialMemory is ample, since a trial holds no rows.
const trialMemory = 64 << 20

// A trial takes the flows through their steps with no rows, and writes nothing. It holds the columns of each query,
// and of the files that only their fields describe.
type trial map[*spec.Query][]string

// Try reports what would keep the copy from starting: in its tables, its statements and how its columns are mapped.
func (c *Copy) Try(ctx context.Context, report func(error)) {
	c.trial, c.progress = trial{}, &progress{Flows: map[string]outcome{}}
	for _, g := range c.arrange(ctx) {
		isDescribed := true
		for _, f := range g {
			for _, err := range f.describeParts() {
				if err != nil {
					isDescribed = isDescribed && errors.As(err, new(absentTarget))
					report(f.blame(err))
				}
			}
		}
		if isDescribed {
			report(g.try(ctx))
		}
	}
}

func (g group) try(ctx context.Context) error {
	room, err := spill.NewBudget(trialMemory).NewAccount().Admit(ctx, len(g))
	if err != nil {
		return err
	}
	defer room.Close()
	return g.run(ctx, room)
}

// An absentTarget does not keep a flow's steps from being tried, since an earlier task often makes the table.
type absentTarget struct{ error }

func (a absentTarget) Unwrap() error { return a.error }

// describeParts looks at each source, statement and destination of the flow by itself.
func (f *flowRun) describeParts() (faults []error) {
	describe := func(query *spec.Query) (err error) {
		f.copy.trial[query], err = DescribeQuery(f.ctx, f.copy.Step, f.copy.Open, query)
		if err == nil && f.copy.trial[query] == nil {
			err = fmt.Errorf("the query parses, but %w", ErrNoColumns)
		}
		return err
	}
	switch from := &f.spec.From; {
	case from.File != "":
		faults = append(faults, f.describeFile(from))
	case from.Stream == "":
		faults = append(faults, describe(&from.Query))
	}
	for i, step := range f.spec.Steps {
		var err error
		if step.Lookup != nil && step.Lookup.Connection == "" {
			err = fmt.Errorf("the lookup has no query, so %w", ErrNoColumns)
		} else if step.Lookup != nil {
			err = describe(&step.Lookup.Query)
		} else if step.SQL != nil {
			err = f.parseRowStatement(step.SQL)
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("step %d: %w", i+1, err))
		}
	}
	if to := f.spec.To; to != nil && to.Table != "" {
		err := f.findTable(to)
		// A file's fields may take their names from the table.
		if errors.Is(err, database.ErrNoTable) && f.spec.From.File == "" {
			f.lacksTable, err = true, absentTarget{err}
		}
		faults = append(faults, err)
	}
	return faults
}

// describeFile lets `fields` stand for a file that has yet to come.
func (f *flowRun) describeFile(from *spec.From) error {
	path, err := f.copy.Step.Public("file", from.File)
	if err == nil {
		_, err = f.findFile(from.Store, path)
	}
	if !files.Vanished(err) && !errors.Is(err, flow.ErrNotYetKnown) {
		return err
	}
	for _, field := range from.Fields {
		f.copy.trial[&from.Query] = append(f.copy.trial[&from.Query], field.Name)
	}
	switch {
	case len(from.Fields) > 0:
		return nil
	case files.Vanished(err):
		return fmt.Errorf("%s is not there now, so %w", path, ErrNoColumns)
	}
	return err
}

func (f *flowRun) parseRowStatement(statement *spec.RowSQL) error {
	db, err := f.copy.Open(statement.Connection)
	if err != nil {
		return err
	}
	binder := &Binder{engine: db.Engine(), given: map[string]expr.Value{}}
	for _, parameter := range statement.Parameters {
		binder.give(parameter.Name, expr.NewString(""))
	}
	text, err := f.statementText(statement)
	if err != nil {
		return err
	}
	text, args, err := binder.Bind(text)
	if err != nil {
		return err
	}
	return db.Parse(f.ctx, text, args...)
}

// DescribeQuery has the server parse a query, or describes a table. It gives no columns if the server cannot tell them.
func DescribeQuery(ctx context.Context, step *flow.Step, open Opener, query *spec.Query) ([]string, error) {
	text, from, err := queryText(ctx, step, open, query)
	if err != nil {
		return nil, err
	} else if from.table != "" {
		table, err := from.describe()
		if err != nil {
			return nil, err
		}
		return table.ColumnNames(), nil
	}
	text, args, err := bindQuery(step, from.db, text, query.Parameters)
	if err != nil {
		return nil, err
	}
	columns, err := from.db.ParseQuery(ctx, text, args...)
	return columns, ExplainTemplate(query.Query, err)
}

func noRow() ([]expr.Value, error) { return nil, nil }

// query is Query, which a trial answers with the columns alone.
func (f *flowRun) query(query *spec.Query, use func(Rows) error) error {
	if f.copy.trial != nil {
		return use(Rows{Columns: slices.Clone(f.copy.trial[query]), next: noRow})
	}
	return Query(f.ctx, f.copy.Step, f.copy.Open, query, use)
}

// tryFile reads only the header of a file, and does not wait for its writer.
func (f *flowRun) tryFile(use func(Rows) error) error {
	from := f.spec.From
	if f.copy.trial[&f.spec.From.Query] != nil {
		return f.query(&f.spec.From.Query, use)
	}
	from.Settle = 0
	return f.readFile(&from, func(rows Rows) error {
		rows.next = noRow
		return use(rows)
	})
}

// tryWrite matches the columns to the table's, unless it is still to be made or added to.
func (f *flowRun) tryWrite(rows Rows, to *spec.To) error {
	if divert := f.diverter(to.Errors, rows); to.Table != "" && !f.lacksTable && to.ExtraColumns != "add" {
		if _, err := f.newWriter(rows, divert); err != nil {
			return err
		}
	}
	f.declare()
	return rows.Each(discard)
}
