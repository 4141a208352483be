package dataflow

import (
	"slices"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/spec"
	"github.com/workpile/workpile/executor/internal/crash"
)

// hasCostlyStep reports whether the flow's steps are work enough for a core of their own.
func (f *flowRun) hasCostlyStep() bool {
	return slices.ContainsFunc(f.spec.Steps, func(s spec.Step) bool {
		return s.Sort != nil || s.Aggregate != nil || s.Join != nil || s.Lookup != nil
	})
}

// eachBehind is Each with visit on another goroutine, which has ended when it returns. The rows have columns.
func (rows Rows) eachBehind(visit func([]expr.Value) error) (err error) {
	const batchValues, batchBytes, batches = 4096, 256 << 10, 3
	filled, emptied := make(chan []expr.Value, batches), make(chan []expr.Value, batches)
	for range batches - 1 {
		emptied <- nil
	}
	var failure error // read only once emptied is closed
	go func() {
		defer close(emptied)
		failure = crash.Guarded(func() error {
			for batch := range filled {
				for row := range slices.Chunk(batch, len(rows.Columns)) {
					if err := visit(row); err != nil {
						return err
					}
				}
				clear(batch)
				emptied <- batch[:0]
			}
			return nil
		})()
	}()
	var batch []expr.Value
	defer func() {
		filled <- batch
		close(filled)
		for range emptied { //nolint:revive // It waits for the goroutine.
		}
		if failure != nil { // which is of an earlier row than err
			err = failure
		}
	}()
	size := 0
	return rows.Each(func(row []expr.Value) error {
		for i := range row {
			size += row[i].Size()
		}
		if batch = append(batch, row...); len(batch) < batchValues && size < batchBytes {
			return nil
		}
		filled <- batch
		var isOpen bool
		if batch, isOpen = <-emptied; !isOpen {
			return failure
		}
		size = 0
		return nil
	})
}
