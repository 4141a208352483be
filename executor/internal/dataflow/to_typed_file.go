package dataflow

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/spec"
	"github.com/workpile/workpile/executor/files"
	"github.com/workpile/workpile/executor/flow"
	"github.com/workpile/workpile/executor/internal/codepage"
	"github.com/workpile/workpile/executor/internal/column"
	"github.com/workpile/workpile/executor/internal/record"
)

// outputFormat checks a file's name and keys against each other.
func outputFormat(path string, layout *spec.Layout, options record.WriterOptions) (string, error) {
	format, err := record.OutputFormat(path, layout.Format, layout.Verbatim || !layout.Header && options.Quote == "none")
	if err != nil {
		return "", err
	}
	definition := record.Formats[format]
	encoding, err := codepage.Find(options.Encoding)
	switch {
	case layout.Append && (record.IsPacked(path) || !definition.TakesMore && !definition.HasSheets):
		return "", errors.New("append adds only to a delimited file, JSON Lines or a workbook that is not compressed")
	case layout.Sheet != "" && !definition.HasSheets:
		return "", errors.New("only a workbook has sheets: end the name in .xlsx")
	case record.PromisesTabs(path) && options.Delimiter == "," && !layout.Verbatim && len(layout.Widths) == 0:
		return "", errors.New("the name promises tabs, and the delimiter is a comma: set delimiter to tab")
	case definition.NewWriter == nil:
	case len(layout.Widths) > 0:
		return "", fmt.Errorf("the format %s has no widths", format)
	case definition.IsText && encoding != nil:
		return "", errors.New("JSON is written in UTF-8: remove encoding")
	}
	return format, err
}

// writeTyped writes a whole file of a format that has types.
func (f *flowRun) writeTyped(dst io.Writer, format string, layout *spec.Layout, rows Rows) (err error) {
	table := record.Table{NoHeader: !layout.Header}
	if table.Sheet, err = f.copy.Step.Public("sheet", layout.Sheet); err != nil {
		return err
	}
	writer := record.Formats[format].NewWriter(dst)
	if f.outcome.Rows, err = writeValues(f.ctx, writer, format, table, rows); err != nil {
		return err
	}
	return writer.Close()
}

func writeValues(ctx context.Context, writer record.ValueWriter, format string, table record.Table, rows Rows) (written int64, err error) {
	rows = rows.withMoments()
	if table.Names = rows.Columns; record.Formats[format].NeedsShapes {
		held := &spool{}
		defer held.Close()
		table.Shapes = make([]record.Shape, len(rows.Columns))
		for i, name := range rows.Columns {
			if declared, ofQuery := rows.types[name]; ofQuery {
				table.Shapes[i].ValueType = declared.Declared()
			} else if field := rows.fields[name]; field != nil {
				table.Shapes[i].ValueType = field.ownType
			}
		}
		err := rows.Each(func(row []expr.Value) error {
			for i, value := range row {
				table.Shapes[i].Add(value)
			}
			return held.add(row)
		})
		if err != nil {
			return 0, err
		}
		rows.next = readSpooled(held.Reader(), len(rows.Columns))
	}
	if err := writer.Begin(table); err != nil {
		return 0, err
	}
	err = rows.Each(func(row []expr.Value) error {
		written++
		if err := writer.Write(row); err != nil {
			return fmt.Errorf("row %d: %w", written, err)
		}
		return ctx.Err()
	})
	return written, err
}

// withMoments gives their type to the dates and times that SQLite holds as text.
func (rows Rows) withMoments() Rows {
	var positions []int
	for i, name := range rows.Columns {
		if declared, ofQuery := rows.types[name]; ofQuery && declared.ValueType() == expr.DateTime {
			positions = append(positions, i)
		}
	}
	var out []expr.Value
	return rows.through(rows.Columns, func(row []expr.Value) ([]expr.Value, error) {
		out = append(out[:0], row...)
		for _, i := range positions {
			if row[i].Type() == expr.String && !row[i].IsNull() {
				out[i] = column.TypedValue(&record.Field{Text: []byte(row[i].Text()), Type: record.Moment}, expr.Unknown)
			}
		}
		return out, nil
	})
}

// appendLines adds JSON Lines to a file whose last line is whole.
func (f *flowRun) appendLines(path, format string, layout *spec.Layout, rows Rows) error {
	held := f.newSpool()
	if err := f.writeTyped(held, format, layout, rows); err != nil {
		return err
	}
	return f.appendHeld(path, held, func(_ io.Writer, isEmpty bool) error {
		if isEmpty {
			return nil
		}
		return f.readExisting(path, func(in *files.Input) error {
			var first, last [1]byte
			_, _ = in.ReadAt(first[:], 0) // the next read says why
			if _, err := in.ReadAt(last[:], in.Size()-1); last[0] == '\n' && first[0] == '{' {
				return nil
			} else if err != nil && !errors.Is(err, io.EOF) {
				return err
			}
			return errors.New("the file is not JSON Lines with a whole last line, so nothing can be added to it")
		})
	})
}

// ExportSheets writes a workbook with a sheet for each query, and returns the rows of them all.
func ExportSheets(ctx context.Context, step *flow.Step, open Opener, store files.Root, export *spec.Export) (total int64, err error) {
	path, err := step.Public("file", export.File)
	if err != nil {
		return 0, err
	}
	target, err := store.Typed(path)
	if err != nil {
		return 0, err
	}
	if export.Append {
		return 0, errors.New("append adds to one sheet: use query and sheet in place of sheets")
	}
	layout := export.Layout
	layout.Sheet = spec.Template(export.Sheets[0].Name)
	format, err := outputFormat(path, &layout, record.WriterOptions{})
	if err == nil {
		err = writeWhole(ctx, target, format, func(dst io.Writer) error {
			writer := record.Formats[format].NewWriter(dst)
			for _, sheet := range export.Sheets {
				query := spec.Query{Connection: export.Connection, Query: sheet.Query, Parameters: export.Parameters}
				err := Query(ctx, step, open, &query, func(rows Rows) error {
					written, err := writeValues(ctx, writer, format, record.Table{Sheet: sheet.Name, NoHeader: !layout.Header}, rows)
					total += written
					return err
				})
				if err != nil {
					return fmt.Errorf("sheet %s: %w", sheet.Name, err)
				}
			}
			return writer.Close()
		})
	}
	if err != nil {
		return 0, fmt.Errorf("write %s: %w", path, err)
	}
	return total, nil
}
