package dataflow

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/spec"
	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/flow"
	"github.com/workpile/workpile/executor/internal/spill"
	"github.com/workpile/workpile/executor/ledger"
)

// A flowRun is one flow in one attempt. Its destination pulls rows through its steps, on one goroutine.
type flowRun struct {
	ctx  context.Context
	copy *Copy
	spec *spec.Flow
	// ownDerive is its last step. As in a load, a field there has the type of the column that it fills.
	ownDerive spec.Step
	// key knows it in the copy's progress, and label in messages.
	key, label string
	// inputs and outputs are its streams.
	inputs  []*string
	outputs []string
	// group is the flows that run together with this one, itself included.
	group group
	// running has the group's goroutines, and room its memory.
	running *errgroup.Group
	room    *spill.Room
	// db and table are the destination, if that is a table. receipts is nil if the login may keep none there.
	db       *database.DB
	table    *database.Table
	receipts *ledger.Receipts
	// lacksTable says that create_table has yet to make it, so that table has only a name.
	lacksTable bool

	// replayed is set if an earlier attempt wrote the flow's rows, and is closed once it has been given the same again.
	replayed chan struct{}
	// refreshesAgain says that it replaces what an earlier attempt wrote.
	refreshesAgain bool

	outcome outcome
	merged  database.Merged
	// source is of the rows of its own file or query.
	source fingerprint
	// refusedRows are those of its receipt.
	refusedRows []byte
	dropped     int64
	closers     []io.Closer
}

// blame names the flow, unless it is all of the copy. err may be nil.
func (f *flowRun) blame(err error) error {
	if err == nil || len(f.copy.Flows) == 1 && f.spec.Name == "" {
		return err
	}
	return fmt.Errorf("flow %s: %w", f.label, err)
}

// openDestinations finds the flow's table and receipts, and readies the SQLite files that it writes to before any is read.
func (f *flowRun) openDestinations() (err error) {
	for _, connection := range writers(f.spec, true) {
		db, err := f.copy.Open(connection)
		if err == nil && db.HasOneWriter() {
			err = db.Prepare(f.ctx)
		}
		if err != nil {
			return err
		}
	}
	to := f.spec.To
	if to == nil || to.Table == "" {
		return nil
	}
	if err = f.findTable(to); err == nil {
		f.receipts, err = f.copy.openReceipts(f.ctx, f.db)
	}
	return err
}

// ending is the flow's outcome if it succeeds now.
func (f *flowRun) ending() outcome {
	ended := f.outcome
	ended.State = done
	return ended
}

func (f *flowRun) run() error {
	defer func() {
		for _, closer := range f.closers {
			closer.Close()
		}
	}()
	err := f.read(func(rows Rows) (err error) {
		rows = f.measureSource(rows)
		for i := range f.spec.Steps {
			if rows, err = f.addStep(rows, &f.spec.Steps[i]); err != nil {
				return fmt.Errorf("step %d: %w", i+1, err)
			}
		}
		f.ownDerive = spec.Step{Derive: f.spec.Derive, Errors: spec.RouteFail}
		if rows, err = f.addStep(rows, &f.ownDerive); err != nil {
			return err
		}
		if rows, err = rows.only(f.spec.Columns); err != nil {
			return fmt.Errorf("columns: %w", err)
		}
		return f.write(f.measureInput(rows))
	})
	if err != nil {
		return err // with its streams left open, so that no reader takes a part for the whole
	}
	f.copy.progress.set(f.key, f.ending())
	for _, name := range f.outputs {
		f.copy.streams[name].finish()
	}
	if f.dropped > 0 {
		f.copy.Step.Logf(flow.Warning, "Flow %s met %d errors that it was told to ignore or discard.", f.label, f.dropped)
	}
	return nil
}

func (f *flowRun) read(use func(Rows) error) error {
	switch from := &f.spec.From; {
	case from.Stream != "":
		rows, err := f.copy.streams[from.Stream].open(f.ctx, &from.Stream)
		if err != nil {
			return err
		}
		return use(rows)
	case from.File != "" && f.copy.trial != nil:
		return f.tryFile(use)
	case from.File != "":
		return f.readFile(from, use)
	default:
		return f.query(&from.Query, use)
	}
}

func (f *flowRun) write(rows Rows) error {
	to := cmp.Or(f.spec.To, &spec.To{})
	if f.copy.trial != nil && to.Stream == "" {
		return f.tryWrite(rows, to)
	} else if to.Table != "" {
		return f.writeTable(rows, to)
	}
	send := discard
	if to.Stream != "" {
		send = f.outlet(to.Stream, rows)
	}
	f.declare()
	switch {
	case to.File != "":
		return f.writeFile(rows, to)
	case to.Rowset != "":
		set, err := rows.Collect()
		if err == nil && f.replayed != nil {
			err = f.replay(rows, discard)
		}
		if err != nil {
			return err
		}
		f.outcome.Rows = int64(len(set.Rows))
		return f.copy.Step.Set(to.Rowset, expr.NewRowset(set.Columns, set.Rows))
	case f.replayed != nil:
		return f.replay(rows, send)
	}
	return rows.Each(send)
}

func discard([]expr.Value) error { return nil }

// declare says that the flow has opened all its outlets.
func (f *flowRun) declare() {
	for _, name := range f.outputs {
		f.copy.streams[name].declare()
	}
}
