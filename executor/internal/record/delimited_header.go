package record

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

// headerSearchLines is how far down the header may be without skip_lines.
const headerSearchLines = 50

var usualDelimiters = [][]byte{{','}, {';'}, {'\t'}, {'|'}}

// candidate is one line near the top of a file, as one delimiter splits it.
type candidate struct {
	delimiter []byte
	pos       int
	line      int64
	width     int
	// filled counts the cells that hold something, and reach those up to the last of them.
	filled, reach int
	matches       int
}

func (d *delimited) findHeader() error {
	if o := &d.options; o.cutsAsSSIS() && o.NoHeader && o.Delimiter != "" && len(o.Columns) > 0 {
		d.delimiter, d.header.Names = []byte(o.Delimiter), o.Columns
		return nil
	}
	line, err := d.needText()
	if err != nil {
		return err
	}
	if d.usual.names != nil && bytes.Equal(line, d.usual.line) {
		d.layout, d.header.Names, d.header.Line = d.usual.layout, d.usual.names, d.line
		d.passLine(line)
		return d.readBelowHeader()
	}
	if err := d.checkNotJSONLines(line); err != nil {
		return err
	}
	delimiters := usualDelimiters
	stated, hasSepLine := d.statedDelimiter(line)
	if hasSepLine {
		delimiters = [][]byte{stated}
		d.passLine(line)
		if _, err = d.needText(); err != nil {
			return err
		}
	}
	if d.options.Delimiter != "" {
		delimiters = [][]byte{[]byte(d.options.Delimiter)}
	}
	if d.pos > 0 && !d.eof {
		if err := d.fill(); err != nil { // so that a whole block can be searched
			return err
		}
	}
	if !d.options.NoHeader && d.options.Delimiter == "" && d.findRuledHeader() {
		return nil
	}
	best, err := d.chooseHeader(delimiters)
	if err != nil {
		return err
	}
	d.delimiter = best.delimiter
	if d.options.NoHeader {
		d.header.Names = d.options.Columns
		for i := 0; len(d.options.Columns) == 0 && i < best.width; i++ {
			d.header.Names = append(slices.Clip(d.header.Names), Unnamed(i))
		}
		return nil
	}
	onFirstLine := best.pos == d.pos && !hasSepLine
	d.seek(best.pos, best.line)
	if err := d.readHeader(best.reach); err != nil {
		return err
	}
	if onFirstLine && (best.matches > 1 || best.matches == 1 && len(d.options.Columns) == 1) {
		d.usual.line, d.usual.names, d.usual.layout = append(d.usual.line[:0], d.record.Raw...), d.header.Names, d.layout
	}
	return d.readBelowHeader()
}

// statedDelimiter reads the sep= line that Excel honours.
func (d *delimited) statedDelimiter(line []byte) ([]byte, bool) {
	line = bytes.TrimPrefix(line, []byte(`"`))
	if len(line) < len("sep=;") || !bytes.EqualFold(line[:4], []byte("sep=")) {
		return nil, false
	}
	_, size := utf8.DecodeRune(line[4:])
	delimiter := bytes.Clone(line[4 : 4+size])
	return delimiter, delimiter[0] != d.quote && len(bytes.Trim(line[4+size:], string(delimiter)+`" `)) == 0
}

// survey splits the first records by one delimiter, and leaves the position as it was.
func (d *delimited) survey(delimiter []byte) ([]candidate, error) {
	defer d.seek(d.pos, d.line)
	defer func(trim bool) { d.trim = trim }(d.trim)
	d.delimiter, d.trim = delimiter, true
	var found []candidate
	var firstFault error
	for last := d.line + headerSearchLines; d.line < last; {
		line, err := d.peekLine()
		if err != nil {
			break
		}
		c := candidate{delimiter: delimiter, pos: d.pos, line: d.line}
		if err := d.scan(); err != nil {
			if len(found) == 0 && firstFault == nil && !errors.Is(err, errShort) {
				firstFault = err
			}
			d.seek(c.pos, c.line) // a title's stray quote must not hide the lines below
			d.passLine(line)
			continue
		}
		c.width, c.reach = len(d.record.Fields), filledWidth(d.record.Fields)
		for _, field := range d.record.Fields {
			if !isBlank(field.Text) {
				c.filled++
				if _, known := d.spellings.Spell(field.Text[:min(len(field.Text), 1024)]); known {
					c.matches++
				}
			}
		}
		if c.filled > 0 {
			found = append(found, c)
		}
		if !d.options.NoHeader && c.matches > 0 && c.matches >= len(d.options.Columns) {
			break
		}
	}
	return found, firstFault
}

func (d *delimited) chooseHeader(delimiters [][]byte) (candidate, error) {
	byName := len(d.options.Columns) > 0 && !d.options.NoHeader
	var best, rival candidate
	var above []candidate
	var bestScore int
	var firstFault error
	for i, delimiter := range delimiters {
		lines, fault := d.survey(delimiter)
		if i == 0 {
			best, firstFault = candidate{delimiter: delimiter, pos: d.pos, line: d.line, width: 1}, fault
		} else if fault == nil {
			firstFault = nil // it was the delimiter's fault, not the file's
		}
		at, score := d.rate(lines, byName)
		if score > bestScore {
			best, rival, above, bestScore = lines[at], candidate{}, lines[:at], score
			for _, c := range lines[at:] {
				best.reach = max(best.reach, c.reach)
			}
		} else if score == bestScore && score > 0 && !byName && lines[at].width > 1 {
			rival = lines[at]
		}
	}
	switch {
	case bestScore == 0 && byName && firstFault != nil:
		return best, fatal(firstFault)
	case bestScore == 0 && byName:
		return best, d.noHeader()
	case d.options.ExpectsCommas && len(delimiters) > 1 && best.delimiter[0] != ',':
		return best, errorAt(best.line, `the line holds %q: set delimiter to that, or to "," if it is part of a value`, best.delimiter)
	case rival.delimiter != nil:
		return best, errorAt(best.line, "both %q and %q could divide the fields: set delimiter", best.delimiter, rival.delimiter)
	}
	for _, c := range above {
		if c.filled >= max(best.filled, min(best.width, 2)) && c.reach <= best.width {
			return best, errorAt(c.line, "this may be a row, but the header is on line %d: if all above that is a title, set skip_lines to %d", best.line, best.line-1)
		}
	}
	return best, nil
}

// rate picks the header among one delimiter's lines, and scores it against other delimiters.
// Without names to go by, the delimiter that gives the most lines of one width wins.
func (d *delimited) rate(lines []candidate, byName bool) (at, score int) {
	if byName {
		for i, c := range lines {
			if c.matches > score {
				at, score = i, c.matches
			}
		}
		return at, score
	}
	if !d.options.NoHeader {
		at = slices.IndexFunc(lines, func(c candidate) bool { return c.filled > 1 || c.width > 1 && c.reach == c.width })
	}
	if at < 0 || len(lines) == 0 || lines[at].width < 2 {
		return 0, 0
	}
	for _, c := range lines[at:] {
		if c.width == lines[at].width {
			score++
		}
	}
	if at > 0 && (score < 2 || 2*score <= len(lines)-at) {
		return 0, 0 // one column, in which a few values hold this character
	}
	if lines[at].width == len(d.options.Columns) {
		score += headerSearchLines
	}
	return at, score
}

func (d *delimited) noHeader() error {
	line, _ := d.peekLine()
	expected := d.options.Columns[:min(len(d.options.Columns), 10)]
	return errorAt(d.line, "no header names any of the columns (%s); the first line is %s: if that is a row, set header to false; "+
		"if it has other names, map them in columns; or check delimiter, quote and encoding", strings.Join(expected, ", "), excerpt(line))
}

// fatal makes a fault end the file.
func fatal(err error) error {
	if fault, ok := errors.AsType[*Error](err); ok {
		fault.Rejectable = false
	}
	return err
}

// readHeader takes the line at pos. The rows below it fill cells up to reach.
func (d *delimited) readHeader(reach int) error {
	defer func(trim bool) { d.trim = trim }(d.trim)
	d.trim, d.header.Line = true, d.line
	err := d.scan()
	for errors.Is(err, errShort) {
		if err = d.refill(); err == nil {
			err = d.scan()
		}
	}
	if err != nil {
		return fatal(err)
	}
	return d.takeNames(d.record.Fields, reach)
}

func (d *delimited) takeNames(cells []Field, reach int) (err error) {
	d.headerWidth = len(cells)
	d.named, err = d.header.takeNames(cells, reach, &d.options, &d.spellings)
	return err
}

// readBelowHeader learns from the line below the header how the rows are written.
func (d *delimited) readBelowHeader() error {
	header := d.record.Raw
	if d.usual.names != nil && &d.usual.names[0] == &d.header.Names[0] {
		header = d.usual.line
	}
	if len(d.header.Names) > 1 {
		d.headerText = append(d.headerText, header...)
	}
	_, second, _ := bytes.Cut(header, d.delimiter)
	spaced := bytes.HasPrefix(second, []byte(" ")) && d.isSpaced(header)
	headerLength := utf8.RuneCount(header)
	line, err := d.needLine()
	if errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return err
	}
	if len(line) >= headerLength && bytes.Contains(line, []byte("--")) && len(bytes.Trim(line, "- "+string(d.delimiter))) == 0 &&
		bytes.Count(line, d.delimiter) == d.headerWidth-1 {
		// Without -W, sqlcmd pads values, and rules each column to its full width.
		unpadded := utf8.RuneCountInString(strings.Join(d.header.Names, string(d.delimiter)))
		d.report, d.trim = true, d.trim || len(line) > unpadded
		d.passLine(line)
	} else if spaced && d.isSpaced(line) {
		d.trim = true
	}
	return nil
}

// isSpaced reports whether a space or a quote follows every delimiter, as in "a, b, c".
func (d *delimited) isSpaced(line []byte) bool {
	_, rest, found := bytes.Cut(line, d.delimiter)
	for more := found; more; _, rest, more = bytes.Cut(rest, d.delimiter) {
		if len(rest) > 0 && rest[0] != ' ' && rest[0] != d.quote {
			return false
		}
	}
	return found
}
