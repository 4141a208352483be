package dataflow

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/spec"
	"github.com/workpile/workpile/executor/files"
	"github.com/workpile/workpile/executor/internal/column"
	"github.com/workpile/workpile/executor/internal/record"
)

// writeFile changes the file only once it has all the rows.
func (f *flowRun) writeFile(rows Rows, to *spec.To) (err error) {
	var path string
	options := record.WriterOptions{
		BOM: to.BOM, QuoteAll: to.QuoteAll, Verbatim: to.Verbatim, Widths: to.Widths, NullValue: to.NullValue, Formulas: formulas(&to.Layout),
		LineEnding: map[string]string{"crlf": "\r\n", "lf": "\n", "cr": "\r"}[to.LineEnding],
	}
	for text, template := range map[*string]spec.Template{&path: to.File, &options.Encoding: to.Encoding, &options.Delimiter: to.Delimiter, &options.Quote: to.Quote} {
		if *text, err = f.copy.Step.Public("file", template); err != nil {
			return err
		}
	}
	format, err := outputFormat(path, &to.Layout, options)
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	target, err := f.resolveFile(to.Store, path)
	if err != nil {
		return err
	}
	if to.Header {
		options.Header = rows.Columns
	}
	rows.keepAsText()
	if f.replayed != nil {
		return f.replay(rows, discard)
	}
	if rows, err = f.awaitReplays(rows); err != nil {
		return err
	}
	switch isTyped := record.Formats[format].NewWriter != nil; {
	case to.Append && record.Formats[format].HasSheets:
		err = f.appendSheet(path, format, &to.Layout, rows)
	case to.Append && isTyped:
		err = f.appendLines(path, format, &to.Layout, rows)
	case to.Append:
		err = f.appendFile(path, options, rows)
	case isTyped:
		err = writeWhole(f.ctx, target, format, func(file io.Writer) error { return f.writeTyped(file, format, &to.Layout, rows) })
	default:
		err = writeWhole(f.ctx, target, format, func(file io.Writer) error { return f.writeRows(file, options, rows) })
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

func writeWhole(ctx context.Context, target *files.File, format string, fill func(io.Writer) error) error {
	return target.Write(ctx, func(file io.Writer) error { return record.Pack(file, target.Name, format, fill) })
}

func formulas(layout *spec.Layout) record.Formulas {
	switch escape := layout.EscapeFormulas; {
	case escape != nil && *escape:
		return record.EscapeSigns
	case escape != nil, layout.Verbatim:
		return record.KeepFormulas
	case layout.BOM:
		return record.EscapeFormulas
	}
	return record.RefuseFormulas
}

func (f *flowRun) appendFile(path string, options record.WriterOptions, rows Rows) error {
	held, continued := f.newSpool(), options
	continued.Continues = true
	if err := f.writeRows(held, continued, rows); err != nil {
		return err
	}
	return f.appendHeld(path, held, func(file io.Writer, isEmpty bool) error {
		start, err := record.NewWriter(file, options)
		if err != nil {
			return err
		} else if isEmpty {
			return start.Close()
		}
		return f.readExisting(path, func(in *files.Input) error { return start.CheckContinues(in) })
	})
}

// appendHeld has prepare start the file, or check that it can be continued.
func (f *flowRun) appendHeld(path string, held *spool, prepare func(file io.Writer, isEmpty bool) error) error {
	return f.withoutReceipt(func(announce func() error) error {
		if err := announce(); err != nil {
			return err
		}
		return files.Local{}.Append(path, func(file io.Writer, isEmpty bool) error {
			err := prepare(file, isEmpty)
			if err == nil {
				_, err = io.Copy(file, held.Reader())
			}
			return err
		})
	})
}

func (f *flowRun) readExisting(path string, read func(*files.Input) error) error {
	file, err := f.findFile("", path)
	if err != nil {
		return err
	}
	in, err := file.Open(f.ctx)
	if err != nil {
		return err
	}
	defer in.Close()
	return read(in)
}

func (f *flowRun) writeRows(dst io.Writer, options record.WriterOptions, rows Rows) error {
	writer, err := record.NewWriter(dst, options)
	if err != nil {
		return err
	}
	fields := make([]record.Field, len(rows.Columns))
	// The count is kept apart meanwhile, or two cores would fight over the memory of f.
	each, count := rows.Each, f.outcome.Rows
	if f.hasCostlyStep() && len(fields) > 0 {
		each = rows.eachBehind
	}
	err = each(func(row []expr.Value) error {
		for i, value := range row {
			fields[i].Text = column.AppendValue(fields[i].Text[:0], value)
			fields[i].Quoted = isText(value)
		}
		count++
		if err := writer.Write(fields); err != nil {
			return fmt.Errorf("row %d: %w", count, err)
		}
		return nil
	})
	f.outcome.Rows = count
	return cmp.Or(err, writer.Close())
}
