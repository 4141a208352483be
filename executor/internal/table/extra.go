package table

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/workpile/workpile/executor/files"
	"github.com/workpile/workpile/executor/internal/column"
	"github.com/workpile/workpile/executor/internal/names"
	"github.com/workpile/workpile/executor/internal/record"
)

// ExtraFields lists the fields of a file that have no column. A file that cannot be read has none: its load says why.
func (m *Mapper) ExtraFields(ctx context.Context, f *files.File) (extra []string) {
	if m.HoldsWhole() {
		return nil
	}
	reader := m.surveyor()
	in, err := StartReading(ctx, f, reader)
	if err != nil {
		return nil
	}
	defer in.Close()
	for isNew := true; err == nil; { // a key may first appear in the last record, and a field in the last member
		if isNew {
			_, unfit := m.planFor(reader)
			if fault, ok := errors.AsType[*Error](unfit); ok {
				extra = append(extra, slices.DeleteFunc(fault.extra, func(name string) bool { return names.Find(extra, name) >= 0 })...)
			}
		}
		if !reader.MayChangeHeader() {
			break
		}
		var rec *record.Record
		rec, _, err = nextRecord(reader)
		isNew = rec != nil && rec.NewHeader != nil
	}
	return extra
}

// surveyor reads every field, whether or not it has a column.
func (m *Mapper) surveyor() *record.Reader {
	options := m.reading
	options.AnyKey = true
	return newReader(options)
}

// NewColumns chooses columns for the extra fields of some files, as create_table would. A file that would not load
// even then adds none, and has its fault at its position.
func (m *Mapper) NewColumns(ctx context.Context, named []*files.File, earlier Layout, expected []string) (columns []column.Column, faults []error, err error) {
	reader := m.surveyor()
	s, extra := survey{positions: map[string]int{}}, make([][]string, len(named))
	faults = make([]error, len(named))
	for i, f := range named {
		if extra[i] = m.ExtraFields(ctx, f); len(extra[i]) == 0 {
			continue
		}
		with := s.clone()
		if faults[i] = with.read(ctx, m.keys, f, reader, math.MaxInt); faults[i] == nil {
			s = with
		}
	}
	// ofGoodFiles leaves out the fields that only bad files have.
	ofGoodFiles := func() (columns []column.Column) {
		for at, name := range s.names {
			for i := range named {
				if faults[i] == nil && names.Find(extra[i], name) >= 0 && names.Guess(column.Names(columns), name) < 0 {
					columns = append(columns, column.Column{Name: name, Type: s.guesses[at].Type(), Nullable: true})
				}
			}
		}
		return columns
	}
	wider := *m.table
	wider.Columns = slices.Concat(m.table.Columns, ofGoodFiles())
	trial, err := NewMapper(m.keys, m.variables, &wider)
	if err != nil {
		return nil, nil, err
	}
	trial.Guessed = slices.Concat(m.Guessed, column.Names(ofGoodFiles()))
	for i, f := range named {
		if faults[i] == nil && len(extra[i]) > 0 {
			var in Inspection
			if in, faults[i] = trial.Rehearse(ctx, f); faults[i] != nil {
				continue
			}
			if fault := trial.CheckLayout(in.Layout, earlier, expected); fault != nil {
				faults[i] = fault
			}
		}
	}
	return ofGoodFiles(), faults, ctx.Err()
}
