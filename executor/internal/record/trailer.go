package record

import (
	"bytes"
	"io"
	"regexp"
	"strconv"
)

var rowsAffected = regexp.MustCompile(`^\((\d{1,18}) rows?(?:(?:\(s\))? affected)?\)[\s,;|]*$`)

// needRow is needText that also passes the lines with which sqlcmd, SSMS and psql end their output.
func (l *lines) needRow() ([]byte, error) {
	if l.options.cutsAsSSIS() {
		return l.needLine()
	}
	for {
		line, err := l.needText()
		switch {
		case err != nil:
			return nil, err
		case l.footerSeen:
			if !bytes.HasPrefix(line, []byte("Completion time: ")) {
				return nil, errorAt(l.line, `more follows the count of rows: a file can hold only one result`)
			}
		case line[0] == '(' && bytes.Contains(line, []byte(" row")) && rowsAffected.Match(line):
			if err := checkCount(l.line, rowsAffected.FindSubmatch(line)[1], l.rows, l.emptyRows); err != nil {
				return nil, err
			}
			l.footerSeen = true
		default:
			return line, nil
		}
		l.passLine(line)
	}
}

// finish checks the trailer, and returns io.EOF if the file is complete.
func (l *lines) finish() error {
	if l.trailerLines == 0 {
		return io.EOF
	}
	trailer, quote := l.options.Trailer, `"`
	if len(l.options.Quote) == 1 {
		quote = l.options.Quote
	}
	l.pos, l.data = len(l.data), l.buf
	l.seek(l.pos, l.line)
	line, err := l.needText()
	if err != nil {
		return errorAt(0, "the trailer is missing, so the file may be incomplete")
	}
	unquoted := bytes.TrimPrefix(line, []byte(quote))
	if prefix := []byte(trailer.Prefix); !bytes.HasPrefix(line, prefix) && !bytes.HasPrefix(unquoted, prefix) {
		return errorAt(l.line, "the trailer must start with %q but is %s, so the file may be incomplete", trailer.Prefix, excerpt(line))
	}
	if trailer.CountField == 0 {
		return io.EOF
	}
	fields := l.splitTrailer(line[:min(len(line), blockSize)])
	if trailer.CountField > len(fields) {
		return errorAt(l.line, "the trailer %s has no field %d: check count_field", excerpt(line), trailer.CountField)
	}
	count := bytes.TrimPrefix(fields[trailer.CountField-1], []byte(trailer.Prefix))
	if err := checkCount(l.line, bytes.Trim(count, " \t"+quote), l.rows, l.emptyRows); err != nil {
		return err
	}
	return io.EOF
}

// splitWords divides a line by the delimiter key, or else at spaces and the usual delimiters.
func (l *lines) splitWords(line []byte) [][]byte {
	if l.options.Delimiter != "" {
		return bytes.Split(line, []byte(l.options.Delimiter))
	}
	return bytes.FieldsFunc(line, func(c rune) bool { return c == ' ' || c == '\t' || c == ',' || c == ';' || c == '|' })
}

func checkCount(line int64, text []byte, rows, emptyRows int64) error {
	count, err := strconv.ParseInt(string(text), 10, 64)
	switch {
	case err != nil:
		return errorAt(line, "the trailer's count %s is not a number: check count_field", excerpt(text))
	case count != rows && count != rows+emptyRows:
		return errorAt(line, "the trailer counts %d rows, but the file has %d", count, rows)
	default:
		return nil
	}
}
