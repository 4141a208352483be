package record

import (
	"bytes"
	"cmp"
	"errors"
	"io"

	"golang.org/x/text/transform"

	"github.com/workpile/workpile/executor/internal/codepage"
	"github.com/workpile/workpile/executor/internal/names"
)

// lines is what the text formats share: decoding, skip_lines, and the trailer with its count of rows.
type lines struct {
	window
	options   Options
	spellings names.Spellings
	decoder   decoder
	// endLines, if set, gives the text line endings that the window knows.
	endLines transform.Transformer
	// splitTrailer divides the first line of the trailer into fields.
	splitTrailer func(line []byte) [][]byte

	header Header
	// headerText is set if it has several names. Files that were joined into one repeat it.
	headerText []byte
	record     Record
	// scratch holds the fields whose escapes have been undone.
	scratch []byte
	rows    int64
	// emptyRows held only delimiters, or the header again. A count in the file may include them.
	emptyRows  int64
	footerSeen bool
	// firstEnding is how the first line ends: crlf, lf, cr, or not at all.
	firstEnding string
}

var endings = map[string][]byte{"crlf": []byte("\r\n"), "lf": []byte("\n"), "cr": []byte("\r"), "none": []byte(recordMark)}

func (l *lines) configure(options Options) (err error) {
	if min(options.SkipLines, options.Trailer.Lines, options.Trailer.CountField) < 0 {
		return errors.New("skip_lines, and the trailer's lines and count_field, cannot be negative")
	}
	if options.Trailer != (Trailer{}) {
		l.trailerLines = max(options.Trailer.Lines, 1)
	}
	options.blockSize = cmp.Or(options.blockSize, blockSize)
	l.options, l.spellings, l.splitTrailer = options, names.NewSpellings(options.Columns), l.splitWords
	if l.decoder.encoding, err = codepage.Find(options.Encoding); err != nil {
		return err
	}
	takesNEL := !options.Verbatim && options.LineEnding != "crlf" && options.LineEnding != "cr" && options.LineEnding != "none"
	if takesNEL && l.decoder.encoding != nil && isEBCDIC(l.decoder.encoding) {
		l.endLines = newLines
	}
	l.ending = endings[options.LineEnding]
	return nil
}

// start begins a file, and has readHeader fill l.header.
func (l *lines) start(file io.Reader, readHeader func() error) (Header, error) {
	file, err := l.decoder.decode(file)
	if err == nil {
		err = l.decoder.checkSignature()
	}
	if err != nil {
		return Header{}, err
	}
	if l.endLines != nil {
		l.endLines.Reset()
		file = transform.NewReader(file, l.endLines)
	}
	l.header, l.headerText, l.rows, l.emptyRows, l.footerSeen = Header{HasMark: l.decoder.hasMark}, l.headerText[:0], 0, 0, false
	if cap(l.scratch) > blockSize {
		l.scratch = nil
	}
	l.reset(file, l.options.blockSize)
	if err = l.fill(); err == nil {
		err = l.checkFirstEnding()
	}
	for skipped := 0; err == nil && skipped < l.options.SkipLines; skipped++ {
		var line []byte
		if line, err = l.needLine(); err == nil {
			if l.options.SkipHeader && len(l.options.Columns) > 1 { // the last to be skipped is the header
				l.headerText = append(l.headerText[:0], line...)
			}
			l.passLine(line)
		}
	}
	if err == nil {
		err = l.checkNotDocument()
	}
	if err == nil {
		err = readHeader()
	}
	if errors.Is(err, io.EOF) {
		err = l.finish()
	}
	return l.header, err
}

// checkFirstEnding refuses a file whose lines end otherwise than line_ending says.
func (l *lines) checkFirstEnding() error {
	end := bytes.IndexAny(l.data, "\r\n")
	l.firstEnding = l.endingAt(end)
	stated := l.options.LineEnding
	isOneByte := stated == "lf" || stated == "cr"
	if isOneByte && l.firstEnding == "crlf" && !l.options.Verbatim || (isOneByte || stated == "crlf") && end >= 0 && l.eof && l.lineEnd(0) == len(l.data) {
		return errorAt(1, "the line ends in %s, and line_ending is %s", l.firstEnding, stated)
	}
	return nil
}

// result is what Next returns, given how the reading of l.record ended.
func (l *lines) result(err error) (*Record, error) {
	if err == nil && l.decoder.isDamaged(l.record.Raw) {
		err = l.record.rejected("", damaged)
	}
	if err != nil {
		if errors.Is(err, io.EOF) {
			return nil, l.finish()
		}
		if fault, ok := errors.AsType[*Error](err); !ok || !fault.Rejectable {
			return nil, err
		}
	}
	l.rows++
	return &l.record, err
}
