package record

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/transform"

	"github.com/workpile/workpile/executor/internal/codepage"
)

// WriterOptions say how to write. The zero value writes UTF-8 with commas and CRLF.
type WriterOptions struct {
	Encoding string
	// BOM starts the file with a byte-order mark. The encoding must be a Unicode one.
	BOM       bool
	Delimiter string
	// Quote is one ASCII character or "none". With none, a value that needs quotes is an error.
	Quote string
	// QuoteAll encloses every field but NULL.
	QuoteAll bool
	// Verbatim doubles no quote, and refuses no value or row for not reading back.
	Verbatim bool
	// Widths makes the file fixed-width, with no delimiter or quote.
	Widths []int
	// LineEnding is the characters themselves, such as "\n".
	LineEnding string
	NullValue  string
	Formulas   Formulas
	// Header, if set, is the names that start the file.
	Header []string
	// Continues leaves out the byte-order mark and the header, which the file has already.
	Continues bool
}

// Writer writes delimited or fixed-width records that a Reader with the same options reads back, or else refuses them.
type Writer struct {
	options       WriterOptions
	dst           *bufio.Writer
	quote         byte
	encoder       transform.Transformer
	line, encoded []byte
	// special has 1 for the bytes that a bare field cannot hold.
	special [256]byte
	// startsOrdinary marks the bytes with which no formula, marker or other text that needs care begins.
	startsOrdinary [256]bool
	// start is the encoded byte-order mark and header, until they are written. headerLength is that of the header's line.
	start        []byte
	headerLength int
	rows         int64
}

// NewWriter checks the options.
func NewWriter(dst io.Writer, options WriterOptions) (*Writer, error) {
	options.Delimiter = cmp.Or(options.Delimiter, ",")
	options.LineEnding = cmp.Or(options.LineEnding, "\r\n")
	quote, err := parseQuote(options.Quote, options.Delimiter)
	if err != nil {
		return nil, err
	}
	w := &Writer{options: options, dst: bufio.NewWriterSize(dst, 64<<10), quote: quote}
	for _, b := range []byte("\r\n" + options.Delimiter) {
		w.special[b] = 1
	}
	if quote != noQuote {
		w.special[quote] = 1
	}
	for _, b := range []byte(ordinaryStarts) {
		w.startsOrdinary[b] = len(options.Widths) == 0 && !strings.HasPrefix(options.NullValue, string(b))
	}
	if found, err := codepage.Find(options.Encoding); err != nil {
		return nil, err
	} else if found != nil {
		w.encoder = found.NewEncoder()
	}
	if null := options.NullValue; len(options.Widths) == 0 && strings.Contains(null, options.Delimiter) || strings.ContainsAny(null, "\r\n") {
		return nil, errors.New("null_value holds the delimiter or a line ending")
	}
	if err := w.makeStart(); err != nil {
		return nil, err
	}
	if options.Continues {
		w.start = nil
	}
	return w, nil
}

func (w *Writer) makeStart() (err error) {
	if w.options.BOM {
		if w.start, err = w.encode(nil, []byte(byteOrderMark)); err != nil {
			return fmt.Errorf("encoding %s has no byte-order mark: turn bom off", w.options.Encoding)
		}
	}
	if w.options.Header == nil {
		return nil
	}
	names := make([]Field, len(w.options.Header))
	for i, name := range w.options.Header {
		names[i] = Field{Text: []byte(name), Quoted: true}
	}
	if err = w.makeLine(names, w.options.QuoteAll); err == nil {
		w.headerLength = len(w.line)
		w.start, err = w.encode(w.start, append(w.line, w.options.LineEnding...))
	}
	if err != nil {
		return fmt.Errorf("header: %w", err)
	}
	return nil
}

// Write adds a record. Set Quoted on fields that are text: they get quotes when
// they need them, so that an empty one differs from NULL.
func (w *Writer) Write(fields []Field) (err error) {
	// A row that has only the header's names could pass for the header of a joined file.
	holdsNames := !w.options.Verbatim && len(w.options.Header) > 1 && areNames(fields, w.options.Header)
	if err = w.makeLine(fields, w.options.QuoteAll || holdsNames); err == nil && !w.options.Verbatim {
		err = w.checkRow(fields, holdsNames)
	}
	if err != nil {
		return err
	}
	w.line = append(w.line, w.options.LineEnding...)
	encoded := w.line
	if w.encoder != nil || w.start != nil {
		if encoded, err = w.encode(append(w.encoded[:0], w.start...), w.line); err != nil {
			return err
		}
		w.encoded, w.start = encoded, nil
	}
	w.rows++
	_, err = w.dst.Write(encoded)
	return err
}

func (w *Writer) makeLine(fields []Field, quoteAll bool) error {
	widths := w.options.Widths
	if len(widths) > 0 && len(widths) != len(fields) {
		return fmt.Errorf("%d columns, but %d widths", len(fields), len(widths))
	}
	w.line = w.line[:0]
	for i := range fields {
		if i > 0 && len(widths) == 0 {
			w.appendDelimiter()
		}
		if !quoteAll && w.isOrdinary(fields[i].Text) {
			w.line = append(w.line, fields[i].Text...)
			continue
		}
		var err error
		field := fields[i]
		if field.Quoted {
			field.Text, err = w.options.Formulas.apply(field.Text)
		}
		// Quotes keep only text apart from it.
		isKeptApart := field.Quoted && len(widths) == 0
		switch {
		case err != nil:
		case !isKeptApart && len(field.Text) > 0 && string(field.Text) == w.options.NullValue && !w.options.Verbatim:
			err = errors.New("it would be read as NULL: choose another null_value")
		case len(widths) > 0:
			err = w.appendPadded(field, widths[i])
		default:
			err = w.appendDelimited(field, quoteAll)
		}
		if err != nil {
			return fmt.Errorf("column %d, value %s: %w", i+1, excerpt(field.Text), err)
		}
	}
	return nil
}

func (w *Writer) appendDelimiter() {
	if delimiter := w.options.Delimiter; len(delimiter) == 1 { // which spares a call
		w.line = append(w.line, delimiter[0])
	} else {
		w.line = append(w.line, delimiter...)
	}
}

func (f Field) isNull() bool { return len(f.Text) == 0 && !f.Quoted }

func (w *Writer) appendPadded(field Field, width int) error {
	start := len(w.line)
	if w.line = append(w.line, field.Text...); field.isNull() {
		w.line = append(w.line, w.options.NullValue...)
	}
	length := utf8.RuneCount(w.line[start:])
	if length > width {
		return fmt.Errorf("%d characters, width %d", length, width)
	}
	if bytes.ContainsAny(field.Text, "\r\n") {
		return errors.New("a fixed-width field cannot hold a line ending")
	}
	for range width - length {
		w.line = append(w.line, ' ')
	}
	return nil
}

func (w *Writer) appendDelimited(field Field, quoteAll bool) error {
	if field.isNull() {
		w.line = append(w.line, w.options.NullValue...)
		return nil
	}
	text := field.Text
	quoted := w.quote != noQuote && (quoteAll || w.needsQuotes(text))
	if w.quote == noQuote && !w.options.Verbatim {
		if err := w.checkBare(text); err != nil {
			return err
		}
	}
	if quoted {
		w.line = append(w.line, w.quote)
	}
	for quoted && !w.options.Verbatim {
		i := bytes.IndexByte(text, w.quote)
		if i < 0 {
			break
		}
		w.line, text = append(append(w.line, text[:i+1]...), w.quote), text[i+1:]
	}
	if w.line = append(w.line, text...); quoted {
		w.line = append(w.line, w.quote)
	}
	return nil
}

// encode appends text in the file's encoding.
func (w *Writer) encode(dst, text []byte) ([]byte, error) {
	if w.encoder == nil {
		return append(dst, text...), nil
	}
	encoded, read, err := transform.Append(w.encoder, dst, text)
	if err != nil {
		c, _ := utf8.DecodeRune(text[read:])
		return nil, fmt.Errorf("%q cannot be written in %s: set encoding to utf-8", c, w.options.Encoding)
	}
	return encoded, nil
}

// Close flushes the writer and leaves its destination open.
func (w *Writer) Close() error {
	_, err := w.dst.Write(w.start)
	return cmp.Or(err, w.dst.Flush())
}
