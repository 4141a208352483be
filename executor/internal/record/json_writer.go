package record

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/workpile/workpile/catalog/expr"
)

// jsonWriter writes an object on each line, inside an array or not.
type jsonWriter struct {
	dst     *bufio.Writer
	isArray bool
	names   []string
	rows    int64
}

func newJSONWriter(dst io.Writer) ValueWriter {
	return &jsonWriter{dst: bufio.NewWriterSize(dst, 64<<10), isArray: true}
}

func newJSONLinesWriter(dst io.Writer) ValueWriter {
	return &jsonWriter{dst: bufio.NewWriterSize(dst, 64<<10)}
}

func (w *jsonWriter) Begin(table Table) error {
	if w.names = table.uniqueNames(); w.isArray {
		return w.dst.WriteByte('[')
	}
	return nil
}

var errNotUnicode = errors.New("the text is not valid Unicode")

func (w *jsonWriter) Write(row []expr.Value) error {
	line := w.dst.AvailableBuffer()
	if w.isArray && w.rows > 0 {
		line = append(line, ',')
	}
	if w.rows++; w.isArray {
		line = append(line, '\n')
	}
	before := byte('{')
	for i, value := range row {
		line, before = append(appendJSONString(append(line, before), w.names[i]), ':'), ','
		switch kind := value.Type(); {
		case value.IsNull():
			line = append(line, "null"...)
		case kind == expr.Double:
			line = AppendFloat(line, value.Float(), 64)
		case kind == expr.Bool || kind.IsNumber():
			line = append(line, value.Text()...)
		case kind == expr.DateTime || kind == expr.DateTimeOffset:
			line = appendJSONString(line, strings.Replace(valueText(value), " ", "T", 1))
		case !utf8.ValidString(value.Text()):
			return fmt.Errorf("column %s: %w", w.names[i], errNotUnicode)
		default:
			line = appendJSONString(line, valueText(value))
		}
	}
	if line = append(line, '}'); !w.isArray {
		line = append(line, '\n')
	}
	_, err := w.dst.Write(line)
	return err
}

func (w *jsonWriter) Close() error {
	if w.isArray {
		_, _ = w.dst.WriteString("\n]\n") // Flush repeats the error
	}
	return w.dst.Flush()
}

// valueText loads back unchanged.
func valueText(value expr.Value) string {
	switch value.Type() {
	case expr.DateTime:
		return string(appendDateTime(nil, value.Time()))
	case expr.DateTimeOffset:
		return string(value.Time().AppendFormat(appendDateTime(nil, value.Time()), "-07:00"))
	case expr.Time:
		return string(appendClock(nil, nanosOfDay(value.Time())))
	}
	return value.Text()
}
