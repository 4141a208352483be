package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/workpile/workpile/catalog/connect"
	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/spec"
	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/files"
	"github.com/workpile/workpile/executor/internal/column"
	"github.com/workpile/workpile/executor/internal/names"
	"github.com/workpile/workpile/executor/internal/record"
)

// What create_table reads to choose its types.
const (
	SampleFiles = 100
	sampleRows  = 200_000
)

// maxColumns is the most that a table may have on any engine.
const maxColumns = 2000

// A survey gathers the fields of some files, and a type for each.
type survey struct {
	names   []string
	guesses []column.Guess
	// positions are those of the names, by their lower case.
	positions map[string]int
	rows      int
}

func (s *survey) clone() survey {
	return survey{slices.Clone(s.names), slices.Clone(s.guesses), maps.Clone(s.positions), s.rows}
}

// GuessColumns chooses the columns of a new table. There are none if the samples have no fields. It fails
// if the load would refuse every sample or, with needsAll, any: so a refusal leaves no table behind.
// With needsAll, withRows are all the samples that give a row.
func GuessColumns(ctx context.Context, engine connect.Engine, k *spec.Load, variables map[string]expr.Value, samples []*files.File, needsAll bool) (
	columns []column.Column, withRows []*files.File, err error,
) {
	if len(samples) == 0 {
		return nil, nil, nil
	}
	if record.Formats[k.Format].WholeFile {
		content := column.Column{Name: cmp.Or(k.BlobColumn, record.BlobField), Type: column.Type{Kind: column.VarBinary}}
		if k.Encoding != "" {
			content.Type.Kind = column.NVarChar
		}
		columns = []column.Column{{Name: "file_path", Type: column.Type{Kind: column.NVarChar, Length: files.MaxPathLength}}, content}
	} else {
		s, good, err := surveyFiles(ctx, k, samples, needsAll)
		if err != nil || len(s.names) == 0 {
			return nil, nil, err
		}
		columns, samples = s.columns(k, engine != connect.SQLite), good
	}
	columns = addComputed(k, variables, columns)
	if err := FitKey(engine, columns, k.Key); err != nil {
		return nil, nil, err
	}
	m, err := NewMapper(k, variables, &database.Table{Name: string(k.Table), Columns: columns})
	if err != nil {
		return nil, nil, err
	}
	var firstFault error
	for _, f := range samples {
		switch in, err := m.Rehearse(ctx, f); {
		case err != nil && needsAll:
			return nil, nil, Blame(ctx, f, err)
		case err != nil && firstFault == nil:
			firstFault = Blame(ctx, f, err)
		case err == nil && !needsAll:
			return columns, nil, nil
		case err == nil && in.Rows > 0:
			withRows = append(withRows, f)
		}
	}
	return columns, withRows, firstFault
}

// Rehearse converts a whole file for its Rows, Layout and Outgrown, and writes nothing. It stops at what would fail the file.
func (m *Mapper) Rehearse(ctx context.Context, f *files.File) (in Inspection, err error) {
	p, err := m.StartPipeline(ctx, f, nil, Committed{})
	if err != nil {
		return in, err
	}
	defer p.Stop()
	for {
		piece, err := p.Next()
		if err != nil {
			return in, err
		}
		fault := m.CheckRejects(in.Rejected, piece.Span().Rejects())
		in.add(piece.Span())
		if err := cmp.Or(fault, piece.Err); err != nil || piece.IsLast {
			return in, err
		}
	}
}

// surveyFiles leaves out the bad files, which fail alone when they are loaded.
func surveyFiles(ctx context.Context, k *spec.Load, samples []*files.File, needsAll bool) (s survey, good []*files.File, firstFault error) {
	reader, err := record.NewReader(recordOptions(k, nil))
	if err != nil {
		return s, nil, err
	}
	s.positions = map[string]int{}
	for _, f := range samples {
		// A file that the load depends on is read to its end. Each other one has a share, however long those before it were.
		limit := s.rows + sampleRows/SampleFiles
		if needsAll || s.rows < sampleRows {
			limit = math.MaxInt
		}
		with := s.clone()
		err := checkHeader(ctx, k, f, reader)
		if err == nil {
			err = with.read(ctx, k, f, reader, limit)
		}
		switch {
		case err == nil && len(reader.Names()) > 0:
			s, good = with, append(good, f)
		case err != nil && (needsAll || ctx.Err() != nil):
			return s, nil, Blame(ctx, f, err)
		case err != nil && firstFault == nil:
			firstFault = Blame(ctx, f, err)
		}
	}
	if len(good) > 0 {
		return s, good, nil
	}
	return s, nil, firstFault
}

// GuessFields gives each field of a file the column that create_table would. With no table, its header must be plainly one.
func GuessFields(ctx context.Context, k *spec.Load, f *files.File, reader *record.Reader, hasTable bool) (columns []column.Column, err error) {
	s, lenient := survey{positions: map[string]int{}}, *k
	if lenient.MaxRejects = -1; !hasTable {
		err = checkHeader(ctx, k, f, reader)
	}
	if err == nil {
		err = s.read(ctx, &lenient, f, reader, math.MaxInt)
	}
	if err != nil {
		return nil, Blame(ctx, f, err)
	}
	return s.columns(&spec.Load{}, true), nil
}

// columns leaves the length of a key to FitKey.
func (s *survey) columns(k *spec.Load, boundsText bool) (columns []column.Column) {
	for i, name := range s.names {
		var targets []string
		for _, mapping := range k.Columns {
			if mapping.Source.Position == i+1 || names.Same(mapping.Source.Name, name) {
				targets = append(targets, mapping.Target)
			}
		}
		if len(targets) == 0 && !positional(k) {
			targets = []string{name}
		}
		for _, target := range targets {
			t := s.guesses[i].Type()
			if boundsText && names.Find(k.Key, target) < 0 {
				t = s.guesses[i].Bounded()
			}
			columns = append(columns, column.Column{Name: target, Type: t, Nullable: true})
		}
	}
	return columns
}

func (s *survey) read(ctx context.Context, k *spec.Load, f *files.File, reader *record.Reader, limit int) error {
	in, err := StartReading(ctx, f, reader)
	if err != nil {
		return err
	}
	defer in.Close()
	positions, err := s.place(k, reader.Header())
	for rejected := 0; err == nil && s.rows < limit; s.rows++ {
		var rec *record.Record
		var bad *Error
		if rec, bad, err = nextRecord(reader); err == nil && rec.NewHeader != nil {
			positions, err = s.place(k, reader.Header())
		}
		if bad != nil {
			if rejected++; k.MaxRejects >= 0 && rejected > k.MaxRejects {
				return bad
			}
		}
		for i := 0; err == nil && bad == nil && i < len(positions); i++ {
			s.guesses[positions[i]].Add(&rec.Fields[i])
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	return s.checkSeparators()
}

// checkSeparators refuses 1.200 beside 14,25. The second stays text, so no conversion would compare them.
func (s *survey) checkSeparators() error {
	for i := range s.guesses {
		if s.guesses[i].MayHoldThousands() && slices.ContainsFunc(s.guesses, func(g column.Guess) bool { return g.HasDecimalComma() }) {
			return &Error{Column: s.names[i], Reason: "its points may divide thousands, since other numbers have a decimal comma: set decimal and thousands"}
		}
	}
	return nil
}

// place gives the position in the survey of each name of a header.
func (s *survey) place(k *spec.Load, header *record.Header) (positions []int, err error) {
	for i, name := range header.Names {
		at, known := s.positions[strings.ToLower(name)]
		if !known {
			if len(s.names) == maxColumns {
				return nil, fmt.Errorf("more than %d fields, which no table can hold", maxColumns)
			}
			guess, err := column.NewGuess(ValueFormat(k))
			if err != nil {
				return nil, err
			}
			at, s.names, s.guesses = len(s.names), append(s.names, name), append(s.guesses, *guess)
			s.positions[strings.ToLower(name)] = at
		}
		if positions = append(positions, at); header.Types != nil {
			s.guesses[at].Declare(header.Types[i])
		}
	}
	return positions, nil
}

// addComputed adds the columns of derive and file_id_column.
func addComputed(k *spec.Load, variables map[string]expr.Value, columns []column.Column) []column.Column {
	fields := column.Names(columns)
	set := func(name string, t column.Type) {
		if at := names.Find(fields, name); at >= 0 {
			columns[at].Type = t
		} else {
			columns = append(columns, column.Column{Name: name, Type: t, Nullable: true})
		}
	}
	// The types are found as the load will find them: a field that is also a target is text.
	p := &plan{fields: fields}
	for i, c := range columns {
		if !slices.ContainsFunc(k.Derive, func(d spec.Assignment) bool { return names.Same(d.Name, c.Name) }) {
			p.copied = append(p.copied, output{field: i, column: c})
		}
	}
	_ = p.compile(k.Derive, variables, make([]bool, len(fields))) // the load reports it
	for i, derived := range k.Derive {
		result := expr.String
		if i < len(p.derive) {
			result = p.derive[i].Compiled.Type()
		}
		set(derived.Name, column.GuessFor(result))
	}
	if name := k.FileIDColumn; name != "" {
		set(name, column.Type{Kind: column.BigInt})
	}
	return columns
}
