package record

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// Formulas says what becomes of text that a spreadsheet would run.
type Formulas uint8

// Text is escaped with an apostrophe before it.
const (
	KeepFormulas Formulas = iota
	RefuseFormulas
	EscapeFormulas
	// EscapeSigns also escapes text that starts like a formula and is none, such as -5.
	EscapeSigns
)

const formulaStarts = "=+-@\t\r"

// harmless is what starts like a formula, and is shown as a number or as it stands.
var harmless = regexp.MustCompile(`^([+-]?[\d.,]*\d[\d.,]*([eE][+-]?\d+)?%?|-+|[=+@])$`)

func (f Formulas) apply(text []byte) ([]byte, error) {
	if f == KeepFormulas || len(text) == 0 || strings.IndexByte(formulaStarts, text[0]) < 0 {
		return text, nil
	}
	if rest := bytes.TrimLeft(text, "\t\r\n"); f != EscapeSigns && (len(rest) == 0 || strings.IndexByte(formulaStarts, rest[0]) < 0 || harmless.Match(rest)) {
		return text, nil
	}
	if f == RefuseFormulas {
		return text, errors.New("a spreadsheet would run it as a formula: set escape_formulas to true to put ' before such text, or to false to write it as it is")
	}
	return append([]byte{'\''}, text...), nil
}

// needsQuotes reports whether bare text could be read back as anything else: NULL, padding, markup, a mark at either
// end of a file, or a report's line of dashes, total or footer.
func (w *Writer) needsQuotes(text []byte) bool {
	if w.isMarker(text) || text[0] <= ' ' || text[len(text)-1] <= ' ' || strings.IndexByte("(<[{", text[0]) >= 0 ||
		bytes.HasPrefix(text, []byte("--")) || bytes.HasPrefix(text, []byte(byteOrderMark)) {
		return true
	}
	return w.hasSpecial(text) || len(text) < 16 && strings.IndexByte("gst", text[0]|0x20) >= 0 && totalWord.Match(text)
}

// ordinaryStarts lacks the letters that begin NULL and a report's total.
const ordinaryStarts = "0123456789abcdefhijklmnopqruvwxyzABCDEFHIJKLMOPQRUVWXYZ"

// isOrdinary is a quick test for most of the values that go bare and unchanged.
func (w *Writer) isOrdinary(text []byte) bool {
	return len(text) > 0 && w.startsOrdinary[text[0]] && text[len(text)-1] > ' ' && !w.hasSpecial(text)
}

func (w *Writer) hasSpecial(text []byte) bool {
	var found byte
	for special := &w.special; len(text) >= 4; text = text[4:] {
		found |= special[text[0]] | special[text[1]] | special[text[2]] | special[text[3]]
	}
	for _, b := range text {
		found |= w.special[b]
	}
	return found != 0
}

// isMarker reports whether bare text stands for NULL or for empty text.
func (w *Writer) isMarker(text []byte) bool {
	switch string(text) {
	case "", "NULL", `\N`, "\x00", w.options.NullValue:
		return true
	}
	return false
}

// checkBare refuses a value that cannot do without the quotes which the file lacks.
func (w *Writer) checkBare(text []byte) error {
	if bytes.ContainsAny(text, "\r\n") || bytes.Contains(text, []byte(w.options.Delimiter)) {
		return errors.New("it holds the delimiter or a line ending, and quote is none")
	}
	if w.isMarker(text) {
		return errors.New("only quotes tell it from NULL, and quote is none")
	}
	return nil
}

// checkRow refuses a line that a reader would pass over.
func (w *Writer) checkRow(fields []Field, holdsNames bool) error {
	isFixed := len(w.options.Widths) > 0
	isBare := isFixed || w.quote == noQuote
	switch {
	case w.options.NullValue == "" && !slices.ContainsFunc(fields, func(field Field) bool { return !field.isNull() }):
		return errors.New("every value is NULL, so it would be read as a blank line: set null_value, for example to NULL, and list that in a load's null_values")
	case holdsNames && !isFixed && len(w.line) == w.headerLength:
		return errors.New("it would be read as the header again: set header to false")
	case !isBare:
		return nil
	case isBlank(w.line), rowsAffected.Match(w.line), bytes.HasPrefix(w.line, []byte(byteOrderMark)),
		!isFixed && !slices.ContainsFunc(fields, func(field Field) bool { return !isBlank(field.Text) || field.isNull() && w.options.NullValue != "" }),
		!isFixed && w.rows == 0 && w.headerLength > 0 && bytes.Contains(w.line, []byte("--")) && len(bytes.Trim(w.line, "- "+w.options.Delimiter)) == 0:
		return errors.New("without quotes it would not be read back as a row: write a delimited file with a quote")
	}
	return nil
}

// CheckContinues refuses to let records follow those of a file that has another header, or ends within a line.
func (w *Writer) CheckContinues(file RandomAccess) error {
	if w.options.Verbatim {
		return nil
	}
	mark, _ := w.encode(nil, []byte(byteOrderMark)) // not every encoding has one
	ending, err := w.encode(nil, []byte(w.options.LineEnding))
	if err != nil {
		return err
	}
	header := bytes.TrimPrefix(w.start, mark)
	head, tail := make([]byte, min(int64(len(mark)+len(header)), file.Size())), make([]byte, min(int64(len(ending)), file.Size()))
	for part, offset := range map[*[]byte]int64{&head: 0, &tail: file.Size() - int64(len(tail))} {
		if _, err := file.ReadAt(*part, offset); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
	}
	switch {
	case !bytes.HasPrefix(bytes.TrimPrefix(head, mark), header):
		return fmt.Errorf("the file does not start with this header (%s), in this encoding and line ending: "+
			"move it away, or if its columns are the same, set header to false", strings.Join(w.options.Header, w.options.Delimiter))
	case !bytes.Equal(tail, ending) && (file.Size() != int64(len(mark)) || !bytes.Equal(head, mark)):
		return errors.New("the file's last line is incomplete, or ends otherwise than line_ending says: mend the file, or move it away")
	}
	return nil
}
