package tablesync

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/internal/column"
	"github.com/workpile/workpile/executor/internal/crash"
)

// A reading copies whole rows from the source.
type reading struct {
	// test chooses rows in the source, with values as @p1 and on. extra is selected after their columns.
	test, extra string
	values      []expr.Value
	// keep, if set, chooses among them.
	keep func(cells []column.Cell, extra expr.Value) bool
	// isForHeap says that they go to a work table with no index, where table locks admit each other and allow minimal logging.
	isForHeap bool
}

// The source is read while the destination writes, in blocks that end at either limit.
const (
	blocksAhead = 3
	blockCells  = 8 << 10
	blockBytes  = 1 << 20
)

// copyRows writes rows into a table that has the synced columns, as the target does. New versions get the memory's stamp.
func (v *visit) copyRows(ctx context.Context, tx database.Tx, into *database.Table, columns []column.Column, r reading) (written int64, err error) {
	h := v.shape
	rows := &relay{width: len(columns), full: make(chan []column.Cell, blocksAhead), free: make(chan []column.Cell, blocksAhead)}
	for range blocksAhead {
		rows.free <- nil
	}
	if h.table.History {
		stamp, err := column.NewExact(into.Columns[into.Find(validFrom)])
		if err != nil {
			return 0, err
		}
		rows.stamped = make([]column.Cell, len(columns)+1)
		if err := stamp.Set(&rows.stamped[len(columns)], expr.NewDateTime(v.memory.Stamp)); err != nil {
			return 0, err
		}
	}
	reads, stop := context.WithCancel(ctx)
	go func() {
		defer close(rows.full)
		rows.err = crash.Guarded(func() error {
			return h.stream(reads, h.selectSource(h.all(), r.extra, r.test), r.values, func(cursor *database.Cursor) error {
				return h.fill(reads, cursor, columns, r, rows)
			})
		})()
	}()
	defer func() {
		stop()
		for range rows.full { //nolint:revive // The reader closes it as it ends.
		}
	}()
	return tx.Bulk(ctx, into, h.written(), rows, database.BulkOptions{FireTriggers: true, TableLock: r.isForHeap})
}

func (h *shape) fill(ctx context.Context, cursor *database.Cursor, columns []column.Column, r reading, to *relay) error {
	rows, err := database.NewCellRows(cursor, columns)
	if err != nil {
		return err
	}
	rows.Table, rows.Key = h.table.Source, slices.Clone(h.key)
	for count := 0; err == nil; {
		var block []column.Cell
		select {
		case block = <-to.free:
		case <-ctx.Done():
			return ctx.Err()
		}
		for size := 0; len(block) < blockCells && size < blockBytes; {
			var cells []column.Cell
			if cells, err = rows.Next(); err != nil {
				break
			}
			if count++; count%progressRows == 0 {
				h.progress(progressRows)
			}
			if r.keep != nil && !r.keep(cells, rows.Values[len(rows.Values)-1]) {
				continue
			}
			// Cells own their bytes, so the block and the reader trade theirs.
			block = slices.Grow(block, len(cells))
			for i := range cells {
				block = block[:len(block)+1]
				size += cells[i].Size()
				block[len(block)-1], cells[i] = cells[i], block[len(block)-1]
			}
		}
		to.full <- block
	}
	if err == io.EOF { //nolint:errorlint // A wrapped EOF is a lost connection.
		return nil
	}
	return err
}

// A relay gives Bulk the rows that another goroutine reads.
type relay struct {
	width      int
	full, free chan []column.Cell
	// err is set before full is closed.
	err error

	block []column.Cell
	at    int
	// stamped, with history, is a row that ends in its validFrom.
	stamped []column.Cell
}

func (r *relay) Next() ([]column.Cell, error) {
	for r.at == len(r.block) {
		if r.block != nil {
			column.Shrink(r.block)
			r.free <- r.block[:0]
		}
		var more bool
		if r.block, more = <-r.full; !more && r.err != nil {
			// Not even a driver's bare EOF may pass for the end of the rows.
			return nil, fmt.Errorf("%w", r.err)
		} else if r.at = 0; !more {
			return nil, io.EOF
		}
	}
	row := r.block[r.at : r.at+r.width]
	if r.at += r.width; r.stamped == nil {
		return row, nil
	}
	copy(r.stamped, row)
	return r.stamped, nil
}
