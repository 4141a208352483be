package table

import (
	"errors"
	"slices"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/executor/internal/column"
	"github.com/workpile/workpile/executor/internal/record"
)

// A plan turns the records of files with one header into rows. It is safe for concurrent use.
type plan struct {
	fields    []string
	delimiter string
	columns   []string
	copied    []output
	// derived holds the cell of each entry of derive.
	derived []output
	derive  Derive
	// operands are the fields and markers that derive reads. A scope holds the file's variables, the entries and then these.
	operands   []operand
	nullValues []string
	// fileID is the cell of file_id_column, or -1. It is filled as rows are written.
	fileID          int
	fileIDConverter *column.Converter
	// keyCells may not be NULL.
	keyCells []int
	roomy    []roomyCell
	// keepsGaps says that a column whose field a record lacks is left as it is.
	keepsGaps bool
}

// An output is one cell of a row.
type output struct {
	cell, field int
	converter   *column.Converter
	column      column.Column
	isKey       bool
	// exact, if set, takes a copy's values that are not text.
	exact *column.Exact
}

// convert fills a row from a record.
func (p *plan) convert(row []column.Cell, fields []record.Field, line int64, scope []expr.Value) *Error {
	for i := range p.copied {
		out := &p.copied[i]
		if p.keepsGaps && fields[out.field].IsAbsent {
			row[out.cell] = column.Cell{}
		} else if err := out.converter.Field(&row[out.cell], &fields[out.field]); err != nil {
			return valueFault(err, line)
		}
	}
	if len(p.derived) > 0 {
		if fault := p.fillDerived(row, fields, line, scope); fault != nil {
			return fault
		}
	}
	for _, cell := range p.keyCells {
		if row[cell].IsNull() {
			return &Error{Line: line, Column: p.columns[cell], Reason: nullKey}
		}
	}
	return nil
}

const nullKey = "a key cannot be NULL"

func (p *plan) gapsOf(fields []record.Field) string {
	var gaps []byte
	for i := range p.copied {
		if out := &p.copied[i]; fields[out.field].IsAbsent {
			if gaps == nil {
				gaps = make([]byte, len(p.columns))
			}
			gaps[out.cell] = 1
		}
	}
	return string(gaps)
}

func valueFault(err error, line int64) *Error {
	if value, ok := errors.AsType[*column.Error](err); ok {
		return &Error{Line: line, Column: value.Column, Value: value.Value, Reason: value.Reason, unclear: value.Unclear}
	}
	return &Error{Line: line, Reason: err.Error()}
}

// nextRecord reads on. A fault that concerns one record only comes with that record.
func nextRecord(reader *record.Reader) (*record.Record, *Error, error) {
	rec, err := reader.Next()
	if err == nil {
		return rec, nil, nil
	}
	if fault, ok := errors.AsType[*record.Error](err); ok && fault.Rejectable {
		return rec, &Error{Line: fault.Line, Column: fault.Column, Reason: fault.Reason}, nil
	}
	return nil, nil, err
}

// fieldOf names the field that fills a column. It is empty if none does.
func (p *plan) fieldOf(name string) string {
	if i := slices.IndexFunc(p.copied, func(out output) bool { return out.column.Name == name }); i >= 0 {
		return p.fields[p.copied[i].field]
	}
	return ""
}
