package record

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/zip"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/executor/internal/names"
)

// A sheetAppender changes a workbook's parts as text, so that all else in them stays as it was.
type sheetAppender struct {
	book    workbook
	changed map[string][]byte // by the part's name
	// firstStyle is the number of the first of addedStyles.
	firstStyle int
}

// addedStyles show a date, a date with its time, and a time, by formats that every workbook has.
const addedStyles = `<xf numFmtId="14" fontId="0" fillId="0" borderId="0" applyNumberFormat="1"/>` +
	`<xf numFmtId="22" fontId="0" fillId="0" borderId="0" applyNumberFormat="1"/>` +
	`<xf numFmtId="21" fontId="0" fillId="0" borderId="0" applyNumberFormat="1"/>`

var (
	sheetDimension = lazyPattern(`<dimension [^>]*/>`)
	emptySheetData = lazyPattern(`<sheetData\s*/>`)
	cellStyles     = lazyPattern(`<cellXfs[^>]*>`)
)

// AppendToSheet copies a workbook to dst, with the rows that each visits below the last row of a sheet, which is added if it is missing.
// Values go under the header's cells of their names. It holds that sheet in memory.
func AppendToSheet(dst io.Writer, file []byte, table Table, each func(visit func([]expr.Value) error) error) (err error) {
	a := &sheetAppender{changed: map[string][]byte{}}
	if err := a.book.open(bytes.NewReader(file)); err != nil {
		return err
	} else if a.book.epoch == from1904 {
		return errors.New("the workbook counts its dates from 1904, so no rows can be added to it")
	}
	if err := a.addStyles(); err != nil {
		return err
	}
	var rows bytes.Buffer
	w := &xlsxWriter{dst: bufio.NewWriter(&rows), table: table, restyle: a.style}
	part, err := a.prepare(w)
	if err == nil {
		err = each(func(row []expr.Value) error {
			if rows.Len() > maxHeldBytes {
				return errSheetTooLarge
			}
			return w.Write(row)
		})
	}
	if err = cmp.Or(err, w.dst.Flush()); err != nil {
		return err
	}
	text, err := a.text(part)
	if err != nil {
		return err
	}
	text = sheetDimension().ReplaceAll(text, nil) // it is optional, and would now be wrong
	a.changed[part] = emptySheetData().ReplaceAll(text, []byte("<sheetData></sheetData>"))
	if err := a.insert(part, "</sheetData>", rows.String()); err != nil {
		return err
	}
	return a.write(dst)
}

var errSheetTooLarge = fmt.Errorf("a sheet that rows are added to is held in memory, and is larger than the limit of %d MiB", maxHeldBytes>>20)

// prepare finds or adds the sheet, tells the writer where its rows and columns go, and returns the sheet's part.
func (a *sheetAppender) prepare(w *xlsxWriter) (part string, err error) {
	var header *sheetRow
	name := cmp.Or(w.table.Sheet, "Sheet1")
	at := slices.IndexFunc(a.book.sheets, func(s sheet) bool { return names.Same(s.name, name) })
	if w.table.Sheet == "" && len(a.book.sheets) == 1 {
		at = 0
	}
	switch {
	case at < 0 && w.table.Sheet == "":
		err = errors.New("the workbook has several sheets: set sheet")
	case at < 0:
		part, err = a.addSheet(name)
	case a.book.sheets[at].part == nil:
		err = fmt.Errorf("the sheet %q has no cells, and may be a chart: check sheet", name)
	default:
		part = strings.TrimPrefix(entryName(a.book.sheets[at].part), "/")
		header, w.rows, err = a.survey(a.book.sheets[at].part)
	}
	if err != nil {
		return "", err
	}
	if header != nil && !w.table.NoHeader {
		return part, w.placeUnder(header)
	}
	var headings []expr.Value
	for i, name := range w.table.uniqueNames() {
		w.letters, headings = append(w.letters, columnLetters(i)), append(headings, expr.NewString(name))
	}
	if w.table.NoHeader {
		return part, nil
	}
	return part, w.Write(headings)
}

// survey returns a sheet's first row that holds something, and the number of its last row, which may be only formatted.
func (a *sheetAppender) survey(entry *zip.File) (first *sheetRow, last int, err error) {
	part, err := a.book.stream(entry)
	reader := rowReader{book: &a.book, part: part}
	for row := new(sheetRow); err == nil; {
		if err = reader.read(row); err == nil && first == nil {
			first, row = row, new(sheetRow)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return first, int(reader.last), err
}

// placeUnder finds each column in a header, by its text or by the name that SSIS knows it by.
func (w *xlsxWriter) placeUnder(header *sheetRow) error {
	from, to := extent([]*sheetRow{header})
	written := header.texts(from, to)
	known, columns := driverNames(written), make([]int, len(w.table.Names))
	for i, name := range w.table.Names {
		if columns[i] = names.Find(written, name); columns[i] < 0 {
			columns[i] = names.Find(known, name)
		}
		if columns[i] < 0 || slices.Contains(columns[:i], columns[i]) {
			return fmt.Errorf("the sheet's first row is %s, and has no cell of its own for the column %q", excerpt(header.raw), name)
		}
		w.order = append(w.order, i)
		w.letters = append(w.letters, columnLetters(from+columns[i]))
	}
	slices.SortFunc(w.order, func(a, b int) int { return columns[a] - columns[b] })
	return nil
}

func (a *sheetAppender) addSheet(name string) (part string, err error) {
	if err := checkSheetName(name); err != nil {
		return "", err
	}
	list, err := a.text(a.book.main)
	directory, base := path.Split(a.book.main)
	number, target := 0, ""
	for part == "" || a.book.part(part) != nil || bytes.Contains(list, fmt.Appendf(nil, `sheetId="%d"`, number)) {
		number++
		target = fmt.Sprintf("worksheets/sheet%d.xml", number)
		part = directory + target
	}
	a.changed[part] = fmt.Appendf(nil, `%s<worksheet xmlns="%s"><sheetData/></worksheet>`, xmlStart, sheetSchema)
	return part, cmp.Or(err,
		a.insert(a.book.main, "</sheets>", fmt.Sprintf(`<sheet xmlns:r="%s" name="%s" sheetId="%d" r:id="added%[3]d"/>`, relationSchema, appendCellText(nil, name), number)),
		a.insert(directory+"_rels/"+base+".rels", "</Relationships>", fmt.Sprintf(`<Relationship Id="added%d" Type="%s/worksheet" Target="%s"/>`, number, relationSchema, target)),
		a.insert("[Content_Types].xml", "</Types>", fmt.Sprintf(`<Override PartName="/%s" ContentType="%sworksheet+xml"/>`, part, spreadsheetTypes)))
}

// addStyles leaves a workbook to which an earlier run has added them.
func (a *sheetAppender) addStyles() error {
	if len(a.book.styles) == 0 {
		return errors.New("the workbook has no styles, which dates need: open it in Excel and save it")
	}
	part, added := a.book.stylesPart, strings.Count(addedStyles, "<xf")
	text, err := a.text(part)
	if a.firstStyle = len(a.book.styles); err != nil || bytes.Contains(text, []byte(addedStyles+"</cellXfs>")) {
		a.firstStyle -= added
		return err
	}
	a.changed[part] = cellStyles().ReplaceAll(text, fmt.Appendf(nil, `<cellXfs count="%d">`, a.firstStyle+added))
	return a.insert(part, "</cellXfs>", addedStyles)
}

// style gives the workbook's style for one of ours.
func (a *sheetAppender) style(own int) int {
	switch own {
	case styleDate:
		return a.firstStyle
	case styleDateTime, styleDateTimeMillis:
		return a.firstStyle + 1
	case styleTime, styleTimeMillis:
		return a.firstStyle + 2
	}
	return styleGeneral
}

func (a *sheetAppender) text(part string) ([]byte, error) {
	if text, isChanged := a.changed[part]; isChanged {
		return text, nil
	}
	entry := a.book.part(part)
	if entry == nil {
		return nil, fmt.Errorf("not a whole workbook: it lacks %s", part)
	} else if entry.UncompressedSize64 > maxHeldBytes {
		return nil, errSheetTooLarge
	}
	content, err := entry.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}

func (a *sheetAppender) insert(part, before, addition string) error {
	text, err := a.text(part)
	at := bytes.LastIndex(text, []byte(before))
	if at < 0 {
		return cmp.Or(err, fmt.Errorf("the workbook's %s is not written as Excel writes it: open the workbook in Excel and save it", part))
	}
	a.changed[part] = slices.Insert(text, at, []byte(addition)...)
	return nil
}

func (a *sheetAppender) write(dst io.Writer) error {
	out, replaced := zip.NewWriter(dst), map[*zip.File]bool{}
	for name := range a.changed {
		replaced[a.book.part(name)] = true
	}
	for _, entry := range a.book.zip.entries {
		if !replaced[entry] {
			if err := out.Copy(entry); err != nil {
				return err
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(a.changed)) {
		part, err := out.Create(name)
		if err == nil {
			_, err = part.Write(a.changed[name])
		}
		if err != nil {
			return err
		}
	}
	return out.Close()
}
