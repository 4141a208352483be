package dataflow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/spec"
	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/files"
	"github.com/workpile/workpile/executor/internal/column"
	"github.com/workpile/workpile/executor/internal/names"
	"github.com/workpile/workpile/executor/internal/record"
	"github.com/workpile/workpile/executor/internal/table"
)

// A fileSource reads one file as a load would.
type fileSource struct {
	file   *files.File
	keys   *spec.Load
	reader *record.Reader
	// line is that of the last row given, and 0 once there are no more.
	line   int64
	fields []fileField
	// unreadable takes a record that does not divide into the fields.
	unreadable diverter
	habits     func() (*column.Habits, error)
	// guesses are the columns that create_table would give the fields.
	guesses func() ([]column.Column, error)
	lengths func() (table.Lengths, error)
}

// loadKeys returns the keys of the load that reads the file as this flow does, and its table if that tells the fields' names.
func (f *flowRun) loadKeys(from *spec.From) (*spec.Load, *database.Table, error) {
	keys, err := (&spec.Load{Format: from.Format, Text: from.Text, Columns: f.spec.Columns, Derive: f.spec.Derive}).Expand(
		func(template spec.Template) (string, error) { return f.copy.Step.Public("its value", template) })
	headerless := from.Header != nil && !*from.Header
	if f.table == nil || f.lacksTable || len(f.spec.Columns) > 0 && headerless ||
		slices.ContainsFunc(f.spec.Columns, func(m spec.Mapping) bool { return m.Source.Position > 0 }) ||
		slices.ContainsFunc(f.spec.Steps, func(s spec.Step) bool {
			return headerless || len(f.spec.Columns) > 0 || s.Aggregate != nil || s.Pivot != nil || s.Unpivot != nil
		}) {
		return keys, nil, err
	}
	if err != nil {
		return nil, nil, err
	}
	keys.Bulk, keys.ExtraColumns = f.spec.To.Bulk, f.spec.To.ExtraColumns
	if headerless && from.Verbatim && len(from.Fields) == 0 && keys.KeepIdentity != nil {
		keys.KeepIdentity = new(true) // as for BULK INSERT, the file has that field even if the writer drops it
	}
	return keys, f.table, nil
}

func (f *flowRun) readFile(from *spec.From, use func(Rows) error) error {
	file, err := f.settledFile(from)
	if err != nil {
		return err
	}
	keys, target, err := f.loadKeys(from)
	if err != nil {
		return err
	}
	options := table.ReadOptions(*keys, target, f.lacksTable)
	options.Range, options.LastLine = from.Range, from.LastLine
	options.OnlyColumns = options.OnlyColumns && len(f.spec.Steps) == 0 && f.spec.To.Errors == spec.RouteFail // else any field may be wanted
	reader, in, err := f.startReading(file, &options, from.Fields)
	if err != nil {
		return err
	}
	defer in.Close()
	keys.Delimiter = spec.Template(reader.Delimiter())
	rows := Rows{origin: origin{spelling: keys.Text}}
	if rows.Columns, err = f.columnsOf(from, file, reader.Header(), options); err != nil {
		return err
	}
	s := f.newFileSource(file, keys, reader, options)
	if rows.fields, err = f.declareFields(s, from, rows.Columns); err != nil {
		return err
	}
	rows.next, rows.file = s.rows(f.ctx, in), s
	return use(rows)
}

func (f *flowRun) newFileSource(file *files.File, keys *spec.Load, reader *record.Reader, options record.Options) *fileSource {
	another := func() *record.Reader {
		again, _ := record.NewReader(options) // the options have passed
		return again
	}
	s, first := &fileSource{file: file, keys: keys, reader: reader}, reader.Names()
	s.habits = sync.OnceValues(func() (*column.Habits, error) { return s.learnHabits(f.ctx, another(), first) })
	s.guesses = sync.OnceValues(func() ([]column.Column, error) { return table.GuessFields(f.ctx, keys, file, another(), !f.lacksTable) })
	s.lengths = sync.OnceValues(func() (table.Lengths, error) { return table.MeasureFields(f.ctx, file, another()) })
	return s
}

// declareFields gives a source a field for each column, with its type and its route for errors, and returns them by name.
func (f *flowRun) declareFields(s *fileSource, from *spec.From, columns []string) (map[string]*fileField, error) {
	raw, byName := Rows{Columns: []string{"error_record"}}, map[string]*fileField{}
	s.fields, s.unreadable = make([]fileField, len(columns)), f.diverter(from.Errors, raw)
	for i, name := range columns {
		field := &s.fields[i]
		field.source, field.name, field.divert, byName[name] = s, name, s.unreadable, field
		var declared spec.Field
		if at := slices.IndexFunc(from.Fields, func(field spec.Field) bool { return names.Same(field.Name, name) }); at >= 0 {
			declared = from.Fields[at]
		}
		if types := s.reader.Header().Types; types != nil {
			field.ownType = types[i]
		}
		if declared.Errors != "" {
			field.divert = f.diverter(declared.Errors, raw)
		}
		if err := field.declare(declared, from.KeepNulls); err != nil {
			return nil, fmt.Errorf("field %s: %w", name, err)
		}
	}
	return byName, nil
}

// rows returns the function that reads the next row, and sends each bad record before it on its route.
func (s *fileSource) rows(ctx context.Context, in *files.Input) func() ([]expr.Value, error) {
	row, aligner := make([]expr.Value, len(s.fields)), aligner{names: s.reader.Names()}
	return func() ([]expr.Value, error) {
		for s.line = 0; ; {
			rec, err := s.reader.Next()
			if rec != nil && rec.NewHeader != nil && !aligner.follow(rec.NewHeader.Names) {
				return nil, fmt.Errorf("%s has parts with different fields, which a load can take and a copy cannot%s: set members", s.file.Path, rec.NewHeader.Place.At(0, ""))
			}
			var isWhole bool
			if bad, ok := errors.AsType[*record.Error](err); ok && bad.Rejectable {
				_, err = s.divert(s.unreadable, rec, bad.Column, err)
			} else if err == io.EOF { //nolint:errorlint // A wrapped EOF is a failure.
				if _, err = in.Finish(); err != nil {
					return nil, table.Blame(ctx, s.file, err)
				}
				return nil, nil
			} else if err != nil {
				return nil, table.Blame(ctx, s.file, err)
			} else if isWhole, err = s.convert(row, rec, aligner.align(rec.Fields)); isWhole {
				s.line = rec.Line
				return row, nil
			}
			if err != nil {
				return nil, err
			}
		}
	}
}

// columnsOf names the fields of a file, and judges one in which the reader found none.
func (f *flowRun) columnsOf(from *spec.From, file *files.File, header *record.Header, options record.Options) ([]string, error) {
	hasHeader := len(from.Fields) == 0
	if from.Header != nil {
		hasHeader = *from.Header
	}
	what := file.Path
	if from.Range != "" {
		what = "the range " + from.Range + " of " + what
	}
	switch {
	case len(header.Names) > 0 && (len(from.Fields) == 0 || header.IsSparse || header.Types != nil):
		return header.Names, nil
	case len(header.Names) == 0 && hasHeader && !from.AllowEmpty && (len(from.Fields) == 0 || f.isBlank(file, options.Encoding)):
		return nil, fmt.Errorf("%s is empty, and should have a header, so it may be incomplete: if that means no rows, set allow_empty", what)
	case len(options.Columns) == 0:
		return nil, fmt.Errorf("%s is empty, so its columns are unknown: name them with `fields`", what)
	}
	return options.Columns, nil
}

// isBlank tells a file with no text from one that has only the header which `fields` replace.
func (f *flowRun) isBlank(file *files.File, encoding string) bool {
	reader, _ := record.NewReader(record.Options{Format: record.Delimited, Encoding: encoding, NoHeader: true, Verbatim: true}) // the encoding has passed
	in, err := table.StartReading(f.ctx, file, reader)
	if err != nil {
		return false
	}
	defer in.Close()
	return len(reader.Names()) == 0
}

// settledFile waits until the file's writer has finished.
func (f *flowRun) settledFile(from *spec.From) (*files.File, error) {
	path, err := f.copy.Step.Public("file", from.File)
	if err != nil {
		return nil, err
	}
	file, err := f.findFile(from.Store, path)
	if err != nil {
		return nil, err
	}
	restless, err := table.Settling(&spec.Load{Settle: from.Settle, Format: from.Format, Text: from.Text}).Settle(f.ctx, file)
	if err == nil && len(restless) > 0 {
		err = fmt.Errorf("%s is still being written", file.Path)
	}
	return file, err
}

func (f *flowRun) resolveFile(store, path string) (*files.File, error) {
	root, err := f.copy.OpenStore(store)
	if err != nil {
		return nil, err
	}
	return root.Typed(path)
}

func (f *flowRun) findFile(store, path string) (*files.File, error) {
	file, err := f.resolveFile(store, path)
	if err == nil {
		err = file.Look(f.ctx)
	}
	return file, err
}

func (s *fileSource) divert(route diverter, rec *record.Record, column string, cause error) (goOn bool, err error) {
	return route([]expr.Value{expr.NewString(string(rec.Raw))}, column, fmt.Errorf("%s: %w", s.file.Path, cause))
}

// position names the line of the last row given, if that is known, and else its number. s may be nil.
func (s *fileSource) position(number int) string {
	if s == nil || s.line == 0 {
		return fmt.Sprint("row ", number)
	}
	return fmt.Sprintf("%s: line %d", s.file.Path, s.line)
}

// locate gives a value that does not fit its file and line, unless the file was read to its end first. s may be nil.
func (s *fileSource) locate(cause error) error {
	if fault, ok := errors.AsType[*column.Error](cause); ok && s != nil && s.line > 0 {
		return fmt.Errorf("%s: line %d: %w%s", s.file.Path, s.line, fault, s.reader.Header().Place.At(s.line, ""))
	}
	return cause
}

// convert reports whether the record stays in the flow.
func (s *fileSource) convert(row []expr.Value, rec *record.Record, fields []record.Field) (_ bool, err error) {
	for i := range s.fields {
		if row[i], err = s.fields[i].value(fields[i]); err == nil {
			continue
		}
		fault, ofValue := errors.AsType[*column.Error](err)
		if !ofValue {
			return false, err
		}
		if goOn, err := s.divert(s.fields[i].divert, rec, fault.Column, fmt.Errorf("line %d: %w%s", rec.Line, err, s.reader.Header().Place.At(rec.Line, fault.Column))); !goOn {
			return false, err
		}
	}
	return true, nil
}

// learnHabits keeps only what each member of a zip proves, since a row does not say which one it came from.
func (s *fileSource) learnHabits(ctx context.Context, reader *record.Reader, header []string) (*column.Habits, error) {
	members := map[string]*column.Habits{}
	all, err := table.LearnHabits(ctx, s.file, reader, func(all *column.Habits, fields []record.Field) {
		name := reader.Header().Place.Member
		if members[name] == nil {
			members[name] = new(column.Habits)
		}
		if order := (aligner{names: header}); !slices.Equal(reader.Names(), header) {
			if !order.follow(reader.Names()) {
				return
			}
			fields = order.align(fields)
		}
		for i := range s.fields {
			for _, converter := range s.fields[i].feeds {
				all.Add(converter, &fields[i])
				members[name].Add(converter, &fields[i])
			}
		}
	})
	if err == nil && len(members) > 1 {
		for _, member := range members {
			all.Restrict(member)
		}
	}
	return all, err
}
