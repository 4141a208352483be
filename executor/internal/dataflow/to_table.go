package dataflow

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/spec"
	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/flow"
	"github.com/workpile/workpile/executor/internal/column"
	"github.com/workpile/workpile/executor/internal/table"
	"github.com/workpile/workpile/executor/ledger"
)

func (f *flowRun) writeTable(rows Rows, to *spec.To) error {
	// Refused rows wait for the commit: their stream may end in a table that needs our locks.
	held := f.newSpool()
	divert, forward := f.holdRefused(to.Errors, rows, held)
	for name, field := range rows.fields {
		if field != nil && len(to.Key) > 0 && (to.ExtraColumns != "ignore" || f.lacksTable || f.table.Find(name) >= 0) {
			field.mustBeThere = true
		}
	}
	var writer *table.ValueWriter
	lacking, err := f.lackingColumns(rows)
	if err == nil && lacking == nil {
		writer, err = f.newWriter(rows, divert)
	}
	if err != nil {
		return err
	}
	f.declare()
	if f.replayed == nil {
		if rows, err = f.awaitReplays(rows); err == nil && f.mayBlockItself() {
			rows, err = f.drain(rows)
		}
		if err == nil && lacking != nil {
			rows, err = f.provideColumns(rows, lacking)
		}
		isAltered := false
		if err == nil {
			isAltered, err = f.lengthen(rows, lacking)
		}
		if err == nil && (isAltered || lacking != nil) {
			writer, err = f.newWriter(rows, divert)
		}
		if err != nil {
			return err
		}
		// Its receipt keeps two attempts apart.
		if len(to.Key) > 0 && !writer.Sift && f.receipts != nil && !f.db.HasOneWriter() && f.isLarge(rows) {
			writer.Writer = writer.Writer.Spreading(f.db, to.MaxConnections, f.receiptKey())
		}
		err = f.commit(func(tx database.Tx) error { return f.fill(tx, writer, rows, held) })
		if err == nil {
			if f.copy.progress.set(f.key, f.ending()); len(to.Key) > 0 {
				f.copy.Step.Logf(flow.Information, "The upsert into %s inserted %d rows and updated %d.", f.table.Name, f.merged.Inserted, f.merged.Updated)
			}
			f.copy.Delivered(f.ctx, f.db, to.Connection, f.table.Name, f.outcome.Rows)
			return forward(held.Reader())
		} else if !errors.Is(err, ledger.ErrRival) {
			return err
		}
		if found, err := f.readReceipt(); !found {
			return errors.Join(errors.New("an earlier attempt is still at work"), err)
		}
	}
	if err := f.replay(rows, discard); err != nil {
		return err
	}
	return forward(bytes.NewReader(f.refusedRows))
}

func (f *flowRun) newWriter(rows Rows, divert diverter) (*table.ValueWriter, error) {
	to := f.spec.To
	// Nothing remembers which columns were added, so all are then held to be guessed.
	keys := &spec.Load{Text: rows.spelling, Bulk: to.Bulk, Key: to.Key, ExtraColumns: to.ExtraColumns, CreateTable: to.CreateTable || to.ExtraColumns == "add"}
	var upsert *table.Upsert
	if len(to.Key) > 0 {
		var err error
		if upsert, err = table.NewUpsert(f.ctx, f.db, f.table, keys); err != nil {
			return nil, err
		}
		upsert.Counts = &f.merged
	}
	writer, err := table.NewValueWriter(f.table, rows.Columns, keys)
	if err != nil {
		return nil, err
	}
	for i, c := range writer.Columns {
		rows.fields[rows.Columns[i]].feed(c, true)
	}
	writer.Writer.Upsert = upsert
	writer.UseDefaults, writer.Sift = !to.KeepNulls, to.Errors != spec.RouteFail
	writer.Habits = func(i int) (*column.Habits, error) { return rows.fields[rows.Columns[i]].habits() }
	writer.Refused = func(row []expr.Value, column string, cause error) error {
		_, err := divert(row, column, rows.from.explain(rows.Columns, row, rows.file.locate(cause)))
		return err
	}
	return writer, nil
}

// fill is the work of the flow's transaction.
func (f *flowRun) fill(tx database.Tx, writer *table.ValueWriter, rows Rows, refused *spool) (err error) {
	if f.spec.To.Truncate {
		if err := tx.Empty(f.ctx, f.table); err != nil {
			return err
		}
	}
	if f.outcome.Rows, err = writer.Write(f.ctx, tx, rows.next); err != nil {
		return err
	}
	for _, source := range f.sources() {
		if from := &source.spec.From; f.spec.To.Truncate && from.File != "" && source.source.Rows == 0 && !from.AllowEmpty {
			return fmt.Errorf("%s gave no rows, so %s was left as it was: to empty it then, set allow_empty beside file", from.File, f.table.Name)
		}
	}
	if f.refusedRows, err = io.ReadAll(io.LimitReader(refused.Reader(), maxKeptRefused+1)); len(f.refusedRows) == 0 || len(f.refusedRows) > maxKeptRefused {
		f.refusedRows = nil
	}
	return err
}

// holdRefused returns a diverter that spools the rows bound for a stream, and the function that sends spooled rows on.
func (f *flowRun) holdRefused(route spec.Route, rows Rows, held *spool) (_ diverter, forward func(io.Reader) error) {
	name, ok := route.Stream()
	if !ok {
		return f.diverter(route, rows), func(io.Reader) error { return nil }
	}
	send := f.outlet(name, rows, errorColumns...)
	hold := func(row []expr.Value) error {
		f.outcome.Refused++
		return held.add(row)
	}
	return f.divertTo(hold), func(spooled io.Reader) error {
		return Rows{next: readSpooled(spooled, len(rows.Columns)+len(errorColumns))}.Each(send)
	}
}

// checkRivals refuses a flow that would empty a table of the rows of another, as it may run before or after it.
func (f *flowRun) checkRivals() error {
	for _, other := range f.copy.runs {
		if f.table != nil && f.spec.To.Truncate && other != f && other.db == f.db && other.table.Name == f.table.Name {
			return fmt.Errorf("truncate could remove the rows that flow %s writes to %s: send both to a stream, and write that to the table", other.label, f.table.Name)
		}
	}
	return nil
}
