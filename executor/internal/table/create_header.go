package table

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/workpile/workpile/catalog/spec"
	"github.com/workpile/workpile/executor/files"
	"github.com/workpile/workpile/executor/internal/column"
	"github.com/workpile/workpile/executor/internal/names"
	"github.com/workpile/workpile/executor/internal/record"
)

// topRows is how many records below a header are read to see whether it is one.
const topRows = 50

// A topRow is one of them, good or bad.
type topRow struct {
	line  int64
	cells []string
	// afterGap says that a line above it was skipped.
	afterGap, hasValue bool
}

// checkHeader refuses a header that may be a title or a row. With no table, there are no names to tell it by.
func checkHeader(ctx context.Context, k *spec.Load, f *files.File, reader *record.Reader) error {
	in, err := StartReading(ctx, f, reader)
	if err != nil {
		return err
	}
	defer in.Close()
	header, line := reader.Names(), reader.Header().Line
	isMapped := func(m spec.Mapping) bool { return names.Find(header, m.Source.Name) >= 0 }
	if k.Header != nil || line == 0 || reader.Delimiter() == "" && reader.Header().Place.Sheet == "" || slices.ContainsFunc(k.Columns, isMapped) {
		return nil
	}
	rows := readTop(reader)
	if len(header) == 1 && len(rows) == 0 {
		return &Error{Line: line, Value: header[0], Reason: "the file's only line may be a message: if it is a header, set header to true"}
	}
	if at := laterHeader(header, rows); at > 0 && k.SkipLines == 0 {
		return &Error{Line: line, Reason: fmt.Sprintf("this may be a title: if the header is on line %d, set skip_lines to %d; "+
			"if it is on this line, set header to true", at, at-1)}
	}
	for i, name := range header {
		if isLikeValues(name, i, rows) {
			return &Error{Line: line, Value: name, Reason: "this may be a row: if so, set header to false; if it is the header, set header to true"}
		}
	}
	return nil
}

func readTop(reader *record.Reader) (rows []topRow) {
	for next := reader.Header().Line + 1; len(rows) < topRows; {
		rec, _ := reader.Next() // the survey meets any error again
		if rec == nil || rec.NewHeader != nil {
			break
		}
		row := topRow{line: rec.Line, afterGap: rec.Line > next}
		for _, field := range rec.Fields {
			text := bytes.TrimSpace(field.Text)
			row.cells, row.hasValue = append(row.cells, string(text)), row.hasValue || column.LooksLikeValue(text)
		}
		rows, next = append(rows, row), rec.Line+1+int64(bytes.Count(rec.Raw, []byte("\n")))
	}
	return rows
}

var madeName = regexp.MustCompile(`^column_\d+$`)

// laterHeader is the line of a row that looks more like a header than like the rows below it, or 0.
func laterHeader(header []string, rows []topRow) int64 {
	width := len(slices.DeleteFunc(slices.Clone(header), madeName.MatchString))
	for i := 0; i+1 < len(rows); i++ {
		row, below := rows[i], rows[i+1:]
		filled := len(slices.DeleteFunc(slices.Clone(row.cells), func(cell string) bool { return cell == "" }))
		if row.hasValue || filled < width {
			continue
		}
		standsOut := i == 0 || filled > width
		overValues := !slices.ContainsFunc(below, func(r topRow) bool { return !r.hasValue })
		if overValues && (standsOut || row.afterGap) || standsOut && row.afterGap && !below[0].afterGap {
			return row.line
		}
	}
	return 0
}

var digitRuns = regexp.MustCompile(`\d+`)

// isLikeValues reports whether a name is a value by itself, is found below itself, or is a code like the one below it.
func isLikeValues(name string, field int, rows []topRow) bool {
	if column.LooksLikeValue([]byte(name)) || strings.Contains(name, "://") || strings.Index(name, "@") > 0 && !strings.Contains(name, " ") {
		return true
	}
	shape := digitRuns.ReplaceAllString(name, "0")
	return slices.ContainsFunc(rows, func(row topRow) bool {
		return field < len(row.cells) && digitRuns.ReplaceAllString(row.cells[field], "0") == shape
	})
}
