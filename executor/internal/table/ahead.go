package table

import (
	"context"
	"iter"

	"github.com/workpile/workpile/executor/internal/crash"
)

// Rows are converted while earlier ones are written, in blocks that are small enough to stay in the processor's cache.
const (
	blocksAhead     = 3
	aheadBlockCells = 16 << 10
	aheadBlockBytes = 1 << 20
)

// spansAhead is spans for rows that all fill the same columns. next runs on another goroutine, which ends before the sequence does.
func (w *ValueWriter) spansAhead(next rowSource, rows *int64) iter.Seq2[Span, error] {
	return func(yield func(Span, error) bool) {
		full, free := make(chan *Block, blocksAhead), make(chan *Block, blocksAhead)
		wanted, stop := context.WithCancel(context.Background())
		for range blocksAhead {
			free <- new(Block)
		}
		var failure error
		go func() {
			defer close(full)
			failure = crash.Guarded(func() error { return w.fillBlocks(wanted, next, free, full) })()
		}()
		defer func() {
			stop()
			for range full { //nolint:revive // The reader closes it as it ends.
			}
		}()
		p := w.planOf(nil)
		for block := range full {
			span := Span{block: block, plan: p, to: block.end()}
			if *rows += span.Rows(); !yield(span, nil) {
				return
			}
			block.Reset()
			free <- block
		}
		if failure != nil {
			yield(Span{}, failure)
		}
	}
}

func (w *ValueWriter) fillBlocks(wanted context.Context, next rowSource, free chan *Block, full chan<- *Block) error {
	take := func() *Block {
		select {
		case block := <-free:
			return block
		case <-wanted.Done():
			return nil
		}
	}
	for block := take(); block != nil; block = take() {
		size := 0
		for len(block.cells) < aheadBlockCells && size < aheadBlockBytes {
			if wanted.Err() != nil {
				return nil //nolint:nilerr // Nobody takes the rows any more.
			}
			row, err := next()
			if err != nil {
				return err
			} else if row == nil {
				full <- block
				return nil
			}
			w.count++
			added, err := w.addOrRefuse(block, row)
			if size += added; err != nil {
				return err
			}
		}
		if full <- block; size < 4*aheadBlockBytes {
			continue
		}
		// Rows of many megabytes do not queue up.
		var written [blocksAhead]*Block
		for i := range written {
			if written[i] = take(); written[i] == nil {
				return nil
			}
		}
		for _, block := range written {
			free <- block
		}
	}
	return nil
}
