package record

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/workpile/workpile/executor/internal/names"
)

// xlsx reads one sheet of a workbook. A record's line is its row's number.
type xlsx struct {
	options   Options
	spellings names.Spellings
	book      workbook
	sheet     *openSheet
	area      area
	header    Header
	// fieldOf gives the field of each column of the sheet, or -1.
	fieldOf []int
	// headerText is set if it has several names. A list that was pasted below another repeats it.
	headerText []byte
	record     Record
	// current is the record's row, whose memory the next one to be read takes.
	current *sheetRow
	rows    int64
}

// An openSheet is read some rows ahead, to find its header and to know its last rows.
type openSheet struct {
	name   string
	reader rowReader
	ahead  []*sheetRow
	// end is io.EOF or the fault that follows the rows ahead.
	end error
	// headerAt is the row ahead that names the most columns.
	headerAt, matches int
}

func newXLSX(options Options) (Format, error) {
	if options.Trailer != (Trailer{}) {
		options.Trailer.Lines = max(options.Trailer.Lines, 1)
	}
	return &xlsx{options: options, spellings: names.NewSpellings(options.Columns)}, nil
}

func (x *xlsx) Start(file io.Reader) (_ Header, err error) {
	x.header, x.fieldOf, x.headerText, x.rows = Header{}, nil, nil, 0
	if err = x.book.open(file); err == nil {
		x.sheet, err = x.chooseSheet()
	}
	if err != nil {
		return Header{}, err
	}
	x.header.Place.Sheet = x.sheet.name
	if len(x.sheet.ahead) <= x.options.Trailer.Lines {
		err = x.finish()
	} else if x.options.cutsAsSSIS() && (!x.options.NoHeader || len(x.options.Spans) == 0) {
		x.readDriverHeader()
	} else {
		err = x.readHeader()
	}
	return x.header, x.header.Place.locate(err)
}

func (x *xlsx) byName() bool { return len(x.options.Columns) > 0 && !x.options.NoHeader }

func (x *xlsx) chooseSheet() (*openSheet, error) {
	if name, err := x.findRange(); err != nil {
		return nil, err
	} else if name != "" {
		return x.namedSheet(name)
	}
	var best *openSheet
	// Only the best sheet keeps its rows.
	type rival struct {
		name     string
		matches  int
		hasOther bool
	}
	var rivals []rival
	for _, s := range x.book.sheets {
		if s.isHidden || s.part == nil {
			continue
		}
		opened, err := x.open(s)
		if err != nil {
			return nil, err
		}
		if len(opened.ahead) > 0 {
			rivals = append(rivals, rival{s.name, opened.matches, opened.ahead[opened.headerAt].filled() > opened.matches})
		}
		if best == nil || opened.matches > best.matches || len(best.ahead) == 0 {
			best = opened
		}
	}
	if best == nil {
		return nil, errorAt(0, "every sheet is hidden or a chart: set sheet")
	}
	var fitting []string
	for _, r := range rivals {
		if best.matches == 0 || 2*r.matches > best.matches || !r.hasOther {
			fitting = append(fitting, r.name)
		}
	}
	if len(fitting) > 1 {
		return nil, errorAt(0, "any of the sheets %s could hold the rows: set sheet", listed(fitting))
	}
	return best, nil
}

// namedSheet takes a name before a number, since a sheet may be named 2031.
func (x *xlsx) namedSheet(name string) (*openSheet, error) {
	var all []string
	for _, s := range x.book.sheets {
		all = append(all, s.name)
	}
	at := names.Find(all, name)
	if number, err := strconv.Atoi(name); at < 0 && err == nil && number <= len(all) {
		at = number - 1
	}
	if at < 0 {
		return nil, errorAt(0, "sheet is %q, and the workbook has only %s", name, listed(all))
	} else if x.book.sheets[at].part == nil {
		return nil, errorAt(0, "the sheet %q has no cells, and may be a chart: check sheet", all[at])
	}
	return x.open(x.book.sheets[at])
}

// open reads the top of a sheet.
func (x *xlsx) open(s sheet) (*openSheet, error) {
	place := Place{Sheet: s.name}
	part, err := x.book.stream(s.part)
	if err != nil {
		return nil, place.locate(err)
	}
	opened := &openSheet{name: s.name, reader: rowReader{book: &x.book, part: part, area: x.area}}
	for size := 0; opened.end == nil && (len(opened.ahead) < headerSearchLines && size < maxRecordBytes || len(opened.ahead) <= x.options.Trailer.Lines); {
		row := new(sheetRow)
		if opened.end = opened.reader.read(row); opened.end != nil || row.number <= int64(x.options.SkipLines) {
			continue
		}
		matches := 0
		for _, cell := range row.cells {
			if _, known := x.spellings.Spell(cell.field.Text[:min(len(cell.field.Text), 1024)]); known && x.byName() {
				matches++
			}
		}
		if matches > opened.matches {
			opened.headerAt, opened.matches = len(opened.ahead), matches
		}
		opened.ahead, size = append(opened.ahead, row), size+len(row.raw)
	}
	if opened.end != nil && !errors.Is(opened.end, io.EOF) {
		return nil, place.locate(opened.end)
	}
	return opened, nil
}

func (x *xlsx) findHeader() (at int, err error) {
	top := x.sheet.ahead
	isWide := func(row *sheetRow) bool { return row.filled() > 1 }
	if at = x.sheet.headerAt; !x.byName() {
		at = max(slices.IndexFunc(top, isWide), 0)
		if wide := len(slices.DeleteFunc(slices.Clone(top), func(row *sheetRow) bool { return !isWide(row) })); wide < 2 || 2*wide <= len(top)-at {
			at = 0 // one column, with a few notes beside it
		}
	} else if x.sheet.matches == 0 {
		return 0, errorAt(top[0].number, "no header names any of the columns %s; the first row is %s: if that holds values, set header to false; "+
			"if it has other names, map them in columns", listed(x.options.Columns), excerpt(top[0].raw))
	}
	for _, row := range top[:at] {
		if row.filled() >= top[at].filled() {
			return 0, errorAt(row.number, "this may be a row, but the header is on line %d: if all above that is a title, set skip_lines to %d", top[at].number, top[at].number-1)
		}
	}
	return at, nil
}

// extent gives the columns that some rows fill, the last excluded.
func extent(rows []*sheetRow) (from, to int) {
	from = maxFields
	for _, row := range rows {
		for _, cell := range row.cells {
			if !cell.isBlank() {
				from, to = min(from, cell.column), max(to, cell.column+1)
			}
		}
	}
	return from, to
}

func (x *xlsx) readHeader() error {
	if x.options.NoHeader {
		if x.header.Names = x.options.Columns; x.options.SkipHeader {
			if len(x.header.Names) > 1 {
				x.headerText = x.sheet.ahead[0].raw
			}
			x.sheet.ahead = x.sheet.ahead[1:]
		}
		_, to := extent(x.sheet.ahead)
		for i := 0; len(x.options.Columns) == 0 && i < max(to, x.area.to)-x.area.from; i++ {
			x.header.Names = append(slices.Clip(x.header.Names), Unnamed(i))
		}
		x.placeFields(nil, x.area.from)
		return nil
	}
	at, err := x.findHeader()
	if err != nil {
		return err
	}
	row := x.sheet.ahead[at]
	from, to := extent(x.sheet.ahead[at:])
	cells := make([]Field, to-from)
	for _, cell := range row.cells {
		if !cell.isBlank() {
			cells[cell.column-from] = cell.field
		}
	}
	x.header.Line, x.sheet.ahead = row.number, x.sheet.ahead[at+1:]
	named, err := x.header.takeNames(cells, len(cells), &x.options, &x.spellings)
	if x.placeFields(named, from); len(x.header.Names) > 1 {
		x.headerText = row.raw
	}
	return err
}

// placeFields takes the cells, counted from a first column, that have a name. With none, the first ones have.
func (x *xlsx) placeFields(named []int, first int) {
	x.header.Place.letters = make(map[string]string, len(x.header.Names))
	for field, name := range x.header.Names {
		column := first + field
		if named != nil {
			column = first + named[field]
		}
		for len(x.fieldOf) < column {
			x.fieldOf = append(x.fieldOf, -1)
		}
		x.fieldOf, x.header.Place.letters[name] = append(x.fieldOf, field), columnLetters(column)
	}
}

func (x *xlsx) Next() (*Record, error) {
	record, err := x.next()
	if err != nil {
		err = x.header.Place.locate(err)
	}
	return record, err
}

func (x *xlsx) next() (*Record, error) {
	for s := x.sheet; ; {
		for s.end == nil && len(s.ahead) < x.options.Trailer.Lines+2 {
			row := x.current
			if x.current = nil; row == nil {
				row = new(sheetRow)
			}
			if s.end = s.reader.read(row); s.end == nil {
				s.ahead = append(s.ahead, row)
			}
		}
		if len(s.ahead) <= x.options.Trailer.Lines {
			return nil, x.finish()
		}
		x.current = s.ahead[0]
		s.ahead = slices.Delete(s.ahead, 0, 1)
		if !bytes.Equal(x.current.raw, x.headerText) || x.options.Verbatim {
			x.rows++
			return &x.record, x.take(x.current, len(s.ahead) == 0)
		}
	}
}

func (x *xlsx) take(row *sheetRow, isLast bool) error {
	record := &x.record
	record.Line, record.Raw = row.number, row.raw
	record.Fields = slices.Grow(record.Fields[:0], len(x.header.Names))[:len(x.header.Names)]
	clear(record.Fields)
	if isLast && !x.options.NoTrailer && !x.options.Verbatim && (row.sumsColumn || totalWord.Match(row.firstText())) {
		advice := "set trailer to {lines: 1}"
		if totalWord.Match(row.firstText()) {
			advice = trailerAdvice(1, row.firstText())
		}
		return record.rejected("", "the last line may be a total: if so, %s; if it is a row, set trailer to {lines: 0}", advice)
	}
	if row.sumsColumn && !x.options.NoTrailer && !x.options.Verbatim {
		return record.rejected("", "the row adds up others, so it may be a total: if only notes follow it, count it and them in trailer's lines; "+
			"if it is a subtotal, remove it; if it is a row, set trailer to {lines: 0}")
	}
	for i := range row.cells {
		cell := &row.cells[i]
		if cell.column >= len(x.fieldOf) || x.fieldOf[cell.column] < 0 {
			if !cell.isBlank() && !x.options.IgnoreExtra {
				return record.rejected("", "column %s has a value but no name in the header: name it, or if it is not wanted, set extra_columns to ignore", columnLetters(cell.column))
			}
			continue
		}
		at := x.fieldOf[cell.column]
		if cell.fault != "" && x.options.needs(x.header.Names[at]) && !slices.Contains(x.options.NullValues, string(cell.field.Text)) {
			return record.rejected(x.header.Names[at], "%s", cell.fault)
		}
		if record.Fields[at] = cell.field; x.options.Trim {
			record.Fields[at].Text = trimBlanks(cell.field.Text)
		}
	}
	return nil
}

func (row *sheetRow) firstText() []byte {
	at := slices.IndexFunc(row.cells, func(cell sheetCell) bool { return !cell.isBlank() })
	return row.cells[at].field.Text
}

// finish checks the trailer, and returns io.EOF if the sheet is whole.
func (x *xlsx) finish() error {
	s, trailer := x.sheet, x.options.Trailer
	if x.book.texts = (sharedTexts{}); !errors.Is(s.end, io.EOF) || trailer.Lines == 0 {
		return s.end
	} else if len(s.ahead) < trailer.Lines {
		return errorAt(0, "the trailer is missing, so the file may be incomplete")
	}
	row := s.ahead[0]
	if !strings.HasPrefix(string(trimBlanks(row.firstText())), trailer.Prefix) {
		return errorAt(row.number, "the trailer must start with %q but is %s, so the file may be incomplete", trailer.Prefix, excerpt(row.raw))
	}
	if trailer.CountField == 0 {
		return io.EOF
	}
	column := max(slices.Index(x.fieldOf, 0), 0) + trailer.CountField - 1
	at := slices.IndexFunc(row.cells, func(cell sheetCell) bool { return cell.column == column })
	if at < 0 {
		return errorAt(row.number, "the trailer %s has no field %d: check count_field", excerpt(row.raw), trailer.CountField)
	}
	if err := checkCount(row.number, trimBlanks(bytes.TrimPrefix(row.cells[at].field.Text, []byte(trailer.Prefix))), x.rows, 0); err != nil {
		return err
	}
	return io.EOF
}
