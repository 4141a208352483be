package dataflow

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/executor/internal/spill"
)

// A spool takes any number of rows, or else of bytes, without waiting for anyone, and then gives them back.
type spool struct {
	spill.Spool
	row []byte
}

func (f *flowRun) newSpool() *spool {
	s := &spool{}
	f.closers = append(f.closers, s)
	return s
}

// rowSizeBytes come before each spooled row.
const rowSizeBytes = 4

func (s *spool) add(row []expr.Value) error {
	s.row = appendRow(append(s.row[:0], make([]byte, rowSizeBytes)...), row)
	binary.LittleEndian.PutUint32(s.row, uint32(len(s.row)-rowSizeBytes))
	_, err := s.Write(s.row)
	return err
}

func appendRow(dst []byte, row []expr.Value) []byte {
	for _, value := range row {
		dst = expr.AppendBinary(dst, value)
	}
	return dst
}

// appendColumns is appendRow of some columns.
func appendColumns(dst []byte, row []expr.Value, columns []int) []byte {
	for _, i := range columns {
		dst = expr.AppendBinary(dst, row[i])
	}
	return dst
}

// readRow fills row from what appendRow wrote, and keeps nothing of stored.
func readRow(row []expr.Value, stored []byte) error { return expr.ReadBinary(row, string(stored)) }

// readSpooled returns the function that reads added rows back.
func readSpooled(spooled io.Reader, width int) (next func() ([]expr.Value, error)) {
	in, row, stored := bufio.NewReaderSize(spooled, 64<<10), make([]expr.Value, width), make([]byte, rowSizeBytes)
	return func() ([]expr.Value, error) {
		if _, err := io.ReadFull(in, stored[:rowSizeBytes]); errors.Is(err, io.EOF) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		size := int(binary.LittleEndian.Uint32(stored[:rowSizeBytes]))
		stored = slices.Grow(stored[:0], size)[:size]
		if _, err := io.ReadFull(in, stored); err != nil {
			return nil, err
		}
		return row, readRow(row, stored)
	}
}

// drain reads all rows, and returns a reader of them that depends on nothing else.
func (f *flowRun) drain(rows Rows) (Rows, error) {
	s := f.newSpool()
	err := rows.Each(s.add)
	rows.next = readSpooled(s.Reader(), len(rows.Columns))
	return rows, err
}

// deferred returns a next that has start read a step's input when the first row is asked for.
func deferred(start func() (next func() ([]expr.Value, error), err error)) func() ([]expr.Value, error) {
	var next func() ([]expr.Value, error)
	return func() (_ []expr.Value, err error) {
		if next == nil {
			if next, err = start(); err != nil {
				next = func() ([]expr.Value, error) { return nil, err }
			}
		}
		return next()
	}
}
