package record

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
)

// delimited reads CSV and its relatives.
type delimited struct {
	lines
	quote, escape byte
	layout
	// usual is the last header that stood on a first line. The files of one load mostly share it.
	usual struct {
		line  []byte
		names []string
		layout
	}
	clues
	// searched and quotesSearched are the last blocks in which markers and closing quotes were looked for.
	searched, quotesSearched int64
	hasMarkerBytes           bool
}

// clues are what the rows so far have shown of a file.
type clues struct {
	// paddedLine is the first row's line if it ended in cells that the header lacks.
	paddedLine  int64
	paddedWidth int
	// backslashLine is the first with a backslash in a value.
	backslashLine int64
	// brokenLine may be the rest of the row before it.
	brokenLine    int64
	hasNullMarker bool
	closesQuotes  bool
}

// layout is how one file's lines divide into fields.
type layout struct {
	delimiter []byte
	trim      bool
	// report marks the output of sqlcmd or SSMS, which spells NULL out. It has spans if it is aligned.
	report bool
	spans  []Span
	// headerWidth counts the header's cells, with those that have no name.
	headerWidth int
	// named lists the cells that have a name, if one before them has none.
	named []int
}

func newDelimited(options Options) (Format, error) {
	quote, err := parseQuote(options.Quote, options.Delimiter)
	if err != nil {
		return nil, err
	}
	d := &delimited{quote: quote}
	if d.escape, err = parseEscape(options.Escape, options.Delimiter, quote); err != nil {
		return nil, err
	}
	err = d.configure(options)
	d.splitTrailer = d.trailerFields
	return d, err
}

func (d *delimited) Start(file io.Reader) (Header, error) {
	d.layout, d.clues = layout{trim: d.options.Trim}, clues{}
	header, err := d.start(file, d.findHeader)
	header.Delimiter = string(d.delimiter)
	return header, err
}

func (d *delimited) Next() (*Record, error) {
	if d.spans != nil {
		return d.result(d.nextAligned())
	}
	return d.result(d.next())
}

func (d *delimited) next() error {
	for {
		// Most rows start with neither a blank, a footer's bracket, nor a byte-order mark.
		if d.pos == len(d.data) || d.data[d.pos] <= ' ' || d.data[d.pos] == '(' || d.data[d.pos] == byteOrderMark[0] || d.footerSeen {
			if _, err := d.needRow(); err != nil {
				return err
			}
		}
		if err := d.scan(); err != nil {
			if !errors.Is(err, errShort) {
				return err
			}
			if err := d.refill(); err != nil {
				return err
			}
			continue
		}
		fields := d.record.Fields
		if first := fields[0].Text; (len(first) == 0 || first[0] <= ' ') && allEmpty(fields) && !d.options.Verbatim && (d.escape == 0 || bytes.IndexByte(d.record.Raw, d.escape) < 0) {
			d.emptyRows++
			continue
		}
		if len(d.record.Raw) == len(d.headerText) && !d.options.Verbatim {
			if bytes.Equal(d.record.Raw, d.headerText) {
				d.emptyRows++
				continue
			} else if len(fields) == len(d.header.Names) && areNames(fields, d.header.Names) {
				return errorAt(d.record.Line, "this line is the header in another order or spelling: load the parts as separate files")
			}
		}
		if len(fields) != len(d.header.Names) || d.named != nil || d.paddedLine != 0 {
			if d.endsUnfilled() {
				return errorAt(d.record.Line, unfilled)
			} else if err := d.fitToNames(); err != nil {
				return err
			}
		}
		if d.trim || d.report {
			d.tidy()
		}
		if d.mayHoldMarker() {
			if err := d.readMarkers(); err != nil {
				return err
			}
		}
		if len(fields) == 1 && len(d.header.Names) == 1 {
			return d.checkOneField()
		}
		if len(d.data)-d.pos < 64 && d.eof {
			return d.checkLastRow()
		}
		return nil
	}
}

const byteOrderMark = "\uFEFF"

// checkOneField refuses mixed line endings, since both halves of a value that one has split would pass for rows.
func (d *delimited) checkOneField() error {
	if advice := d.endingAdvice(); advice != "" && !d.options.Verbatim {
		return errorAt(d.record.Line, "the line ends otherwise than the first%s", advice)
	}
	return nil
}

// areNames reports whether each field is one of a header's names.
func areNames(fields []Field, header []string) bool {
	return !slices.ContainsFunc(fields, func(field Field) bool {
		return !slices.ContainsFunc(header, func(name string) bool {
			return len(name) == len(field.Text) && strings.EqualFold(name, string(field.Text))
		})
	})
}

// refill reads on after a scan that ran out of data.
func (d *delimited) refill() error {
	err := d.fill()
	if !errors.Is(err, errShort) {
		return err
	}
	fault := d.tooLong()
	if fields := d.record.Fields; len(fields) > 0 && fields[len(fields)-1].Quoted && fields[len(fields)-1].Text == nil {
		fault.Column = d.nameAt(len(fields) - 1)
		fault.Reason = "quote never closed, or " + fault.Reason + d.quoteAdvice()
	}
	return fault
}

func allEmpty(fields []Field) bool {
	return !slices.ContainsFunc(fields, func(field Field) bool { return field.Quoted || !isBlank(field.Text) })
}

// filledWidth counts the cells up to the last that holds something.
func filledWidth(fields []Field) int {
	width := len(fields)
	for width > 0 && isBlank(fields[width-1].Text) {
		width--
	}
	return width
}

// fitToNames deals with a record that has other cells than one for each name.
func (d *delimited) fitToNames() error {
	record, want := &d.record, len(d.header.Names)
	if d.named != nil {
		want = d.named[len(d.named)-1] + 1
	}
	switch have := len(record.Fields); {
	case have < want && !d.mayPad():
		return d.shortRow(have, want)
	case have > want && d.options.cutsAsSSIS() && !d.options.IgnoreExtra:
		rest := record.Fields[want-1:]
		if d.escape != 0 || slices.ContainsFunc(rest, func(field Field) bool { return field.Quoted }) {
			return d.longRow(have, want)
		}
		size := (len(rest) - 1) * len(d.delimiter)
		for _, field := range rest {
			size += len(field.Text)
		}
		rest[0].Text = record.Raw[len(record.Raw)-size:]
	case d.options.IgnoreExtra && (d.header.Line == 0 || d.options.PadShortRows):
	case d.headerWidth == 1 && d.options.Delimiter == "" && filledWidth(record.Fields) > 1:
		return record.rejected("", `%d fields, expected 1: if %q is part of the value, set delimiter to another, such as ";"`, have, d.delimiter)
	case filledWidth(record.Fields) > want && !d.options.IgnoreExtra:
		return d.longRow(have, want)
	// A cell too many may have been pushed out by a stray delimiter. It can be dropped
	// only if the header has it too, or if every row has it.
	case have > max(want, d.headerWidth) && d.rows == 0:
		d.paddedLine, d.paddedWidth = record.Line, have
	case have > max(want, d.headerWidth, d.paddedWidth):
		return d.longRow(have, want)
	case have >= want && have < d.paddedWidth:
		fault := d.longRow(d.paddedWidth, have)
		fault.Line = d.paddedLine
		return fatal(fault)
	}
	for len(record.Fields) < want {
		record.Fields = append(record.Fields, Field{})
	}
	record.Fields = record.Fields[:want]
	if d.named == nil {
		return nil
	}
	kept := 0
	for cell, field := range record.Fields {
		if cell == d.named[kept] {
			record.Fields[kept] = field
			kept++
		} else if !isBlank(field.Text) && !d.options.IgnoreExtra {
			return record.rejected("", "field %d has a value but no name in the header: name it, or if it is not wanted, set extra_columns to ignore", cell+1)
		}
	}
	record.Fields = record.Fields[:kept]
	return nil
}

// nameAt names the field in a cell of the line, if it has a name.
func (d *delimited) nameAt(cell int) string {
	for i, name := range d.header.Names {
		if d.named == nil && i == cell || d.named != nil && d.named[i] == cell {
			return name
		}
	}
	return ""
}

func (d *delimited) trailerFields(line []byte) (fields [][]byte) {
	if d.delimiter == nil {
		return d.splitWords(line)
	}
	defer d.seek(d.pos, d.line)
	if d.scan() != nil {
		return nil
	}
	for _, field := range d.record.Fields {
		fields = append(fields, field.Text)
	}
	return fields
}
