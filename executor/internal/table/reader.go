package table

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/workpile/workpile/catalog/spec"
	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/files"
	"github.com/workpile/workpile/executor/internal/column"
	"github.com/workpile/workpile/executor/internal/record"
)

// StartReading opens a file and reads its header. The caller closes the file unless there is an error.
func StartReading(ctx context.Context, f *files.File, reader *record.Reader) (*files.Input, error) {
	in, err := f.Open(ctx)
	if err != nil {
		return nil, err
	}
	if err := reader.Reset(in, f.Name); err != nil {
		in.Close()
		return nil, err
	}
	return in, nil
}

// ErrNotSmall means that a file, by its size or its several headers, must be read by a Pipeline.
var ErrNotSmall = errors.New("too many rows to hold")

// ReadWhole adds a small file to a block, and returns its rows and its hash. After an error the block is as it was.
func (m *Mapper) ReadWhole(ctx context.Context, f *files.File, refused map[int64]*Error, into *Block) (rows Span, content []byte, err error) {
	reader := m.reader()
	defer m.readers.Put(reader)
	in, err := StartReading(ctx, f, reader)
	if err != nil {
		return rows, nil, err
	}
	defer in.Close()
	start := into.end()
	defer func() {
		if err != nil || content == nil { // as after a panic
			into.cut(start)
		}
	}()
	converting, err := m.newConversion(ctx, f, reader, refused)
	if err != nil {
		return rows, nil, err
	}
	for records := 0; ; records++ {
		rec, bad, err := nextRecord(reader)
		switch {
		case errors.Is(err, io.EOF):
			content, err = in.Finish()
			return Span{block: into, plan: converting.plan, place: converting.place, from: start, to: into.end(), notes: converting.notes}, content, err
		case err != nil:
		case rec.NewHeader != nil || m.keys.CommitRows > 0 && records == m.keys.CommitRows || into.isFullSince(start):
			err = ErrNotSmall
		default:
			if err = converting.add(into, rec, bad); err == nil && len(into.rejects) > start.rejects {
				err = m.CheckRejects(0, into.rejects[start.rejects:])
			}
		}
		if err != nil {
			return rows, nil, err
		}
	}
}

// Settling is how the keys say that a file is seen to be finished.
func Settling(k *spec.Load) files.Settling {
	return files.Settling{Quiet: k.Settle, HasLines: func(name string) bool {
		return k.Trailer == nil && k.LineEnding != "none" && record.IsOpenEnded(formatOf(k), name)
	}}
}

// formatOf is empty if each file's name chooses. To SSIS every flat file is text, whatever its name.
func formatOf(k *spec.Load) string {
	if k.Format == "" && k.Verbatim {
		return record.Delimited
	}
	return k.Format
}

// ValueFormat is how the keys say that values are spelled.
func ValueFormat(k *spec.Load) column.Format {
	format := column.Format{NullValues: k.NullValues, DateFormat: string(k.DateFormat), Decimal: string(k.Decimal), Thousands: string(k.Thousands)}
	if !k.Verbatim {
		format.Delimiter = string(k.Delimiter)
	}
	return format
}

// lastPosition is the highest position that `columns` gives, or 0.
func lastPosition(k *spec.Load) (last int) {
	for _, mapping := range k.Columns {
		last = max(last, mapping.Source.Position)
	}
	return last
}

// positional reports whether the fields have no names but their positions.
func positional(k *spec.Load) bool {
	return len(k.Fields) == 0 && k.Header != nil && !*k.Header && lastPosition(k) > 0
}

// ReadOptions say how a copy reads a file: as a load would that fills the table, if there is one and the keys fit it, or that creates one.
func ReadOptions(keys spec.Load, table *database.Table, createsTable bool) record.Options {
	if table != nil {
		if m, err := NewMapper(&keys, nil, table); err == nil {
			return m.reading
		}
	}
	keys.Columns = nil
	options := recordOptions(&keys, nil)
	// With no names to go by, and no table to be made, another delimiter may be the punctuation of a file's one field.
	options.ExpectsCommas = options.Delimiter == "" && len(options.Columns) == 0 && !createsTable
	if options.ExpectsCommas && options.Verbatim {
		options.Delimiter = ","
	}
	return options
}

// recordOptions say how to read, given the field names that the load can use.
func recordOptions(k *spec.Load, names []string) record.Options {
	options := record.Options{
		Format: formatOf(k), Members: string(k.Members), Sheet: string(k.Sheet), JSONPath: string(k.JSONPath),
		Encoding: string(k.Encoding), Delimiter: string(k.Delimiter), Quote: string(k.Quote),
		NoHeader: k.Header != nil && !*k.Header, SkipLines: k.SkipLines, Trim: k.Trim, Columns: names,
		Escape: string(k.Escape), LineEnding: k.LineEnding, Verbatim: k.Verbatim,
		PadShortRows: k.ShortRows == "pad", IgnoreExtra: k.ExtraColumns == "ignore",
		OnlyColumns: k.ExtraColumns == "ignore" && len(names) > 0 && lastPosition(k) == 0, NullValues: k.NullValues,
	}
	if t := k.Trailer; t != nil {
		options.Trailer, options.NoTrailer = record.Trailer{Lines: t.Lines, Prefix: t.Prefix, CountField: t.CountField}, t.Lines == 0
	}
	switch {
	case len(k.Fields) > 0 && !record.Formats[k.Format].Keyed:
		options.Columns, options.NoHeader, options.SkipHeader, options.OnlyColumns = nil, true, isTrue(k.Header), false
		for _, field := range k.Fields {
			options.Columns = append(options.Columns, field.Name)
			options.Spans = append(options.Spans, record.Span{Name: field.Name, Width: field.Width})
		}
	case positional(k):
		options.Columns = nil
		for position := range lastPosition(k) {
			options.Columns = append(options.Columns, record.Unnamed(position))
		}
	case k.Header != nil && slices.ContainsFunc(k.Columns, func(m spec.Mapping) bool { return m.Source.Position > 0 }):
		options.Columns = nil // there is a header, and its names may be any
	}
	return options
}

// IsBlank reports whether a member of a zip can be read, and has no record.
func (m *Mapper) IsBlank(member record.Member) bool {
	reader := m.reader()
	defer m.readers.Put(reader)
	content, err := member.Open()
	if err == nil {
		err = reader.Reset(content, member.Name)
	}
	if err == nil {
		_, err = reader.Next()
	}
	return errors.Is(err, io.EOF)
}
