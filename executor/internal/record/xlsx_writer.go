package record

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/klauspost/compress/zip"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/executor/internal/names"
)

// Excel's limits.
const (
	maxSheetRows   = 1 << 20
	maxSheetName   = 31
	maxCellText    = 32767
	maxCellDigits  = 15
	maxShownScale  = 30
	maxColumnWidth = 60
)

// The styles of cells, in the order of their list. Those of decimals follow styleWhole, one for each scale.
const (
	styleGeneral = iota
	styleHeader
	// styleText keeps what looks like a formula as text even when someone edits the cell.
	styleText
	styleDate
	styleDateTime
	styleDateTimeMillis
	styleTime
	styleTimeMillis
	styleWhole
)

const (
	xmlStart          = `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>` + "\n"
	officeSchemas     = "http://schemas.openxmlformats.org/"
	sheetSchema       = officeSchemas + "spreadsheetml/2006/main"
	relationSchema    = officeSchemas + "officeDocument/2006/relationships"
	spreadsheetTypes  = "application/vnd.openxmlformats-officedocument.spreadsheetml."
	relationshipsList = `<Relationships xmlns="` + officeSchemas + `package/2006/relationships">%s</Relationships>`
)

// xlsxWriter streams sheets into a workbook, with each text in its own cell, so that it holds nothing.
type xlsxWriter struct {
	zip     *zip.Writer
	sheets  []string
	dst     *bufio.Writer
	table   Table
	letters []string
	rows    int
	// order lists the columns from left to right, and restyle gives the number of a style, in a workbook that is not ours.
	order   []int
	restyle func(style int) int
}

func newXLSXWriter(dst io.Writer) ValueWriter { return &xlsxWriter{zip: zip.NewWriter(dst)} }

// startPart ends the last one. Errors stay in the buffer until it is flushed.
func (w *xlsxWriter) startPart(name string) error {
	if w.dst != nil {
		if err := w.dst.Flush(); err != nil {
			return err
		}
	}
	part, err := w.zip.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Now()})
	if err == nil {
		w.dst = bufio.NewWriterSize(part, 64<<10)
		fmt.Fprint(w.dst, xmlStart)
	}
	return err
}

func (w *xlsxWriter) endSheet() {
	if len(w.sheets) > 0 {
		fmt.Fprint(w.dst, "</sheetData></worksheet>")
	}
}

func checkSheetName(name string) error {
	if names.Shorten(name, maxSheetName) != name || strings.ContainsAny(name, `:\/?*[]`+"\r\n\t") || strings.Trim(name, "'") != name || strings.EqualFold(name, "History") {
		return fmt.Errorf(`Excel allows no sheet named %q: use at most %d characters, none of : \ / ? * [ ], and no ' at either end`, name, maxSheetName) //nolint:staticcheck // It is a name.
	}
	return nil
}

func (w *xlsxWriter) Begin(table Table) error {
	name := cmp.Or(table.Sheet, "Sheet1")
	if err := checkSheetName(name); err != nil {
		return err
	} else if names.Find(w.sheets, name) >= 0 {
		return fmt.Errorf("two sheets are named %q", name)
	}
	if len(table.Names) > maxFields {
		return fmt.Errorf("a sheet holds at most %d columns", maxFields)
	}
	w.endSheet()
	w.sheets, w.table, w.letters, w.rows = append(w.sheets, name), table, nil, 0
	if err := w.startPart(fmt.Sprintf("xl/worksheets/sheet%d.xml", len(w.sheets))); err != nil {
		return err
	}
	fmt.Fprintf(w.dst, `<worksheet xmlns="%s">`, sheetSchema)
	if !table.NoHeader {
		fmt.Fprint(w.dst, `<sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>`)
	}
	fmt.Fprint(w.dst, "<cols>")
	header := make([]expr.Value, len(table.Names))
	for i, name := range table.uniqueNames() {
		w.letters, header[i] = append(w.letters, columnLetters(i)), expr.NewString(name)
		width := min(max(table.Shapes[i].width, utf8.RuneCountInString(name), 8)+3, maxColumnWidth)
		fmt.Fprintf(w.dst, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, i+1, width)
	}
	fmt.Fprint(w.dst, "</cols><sheetData>")
	if table.NoHeader {
		return nil
	}
	return w.Write(header)
}

func (w *xlsxWriter) Write(row []expr.Value) (err error) {
	if w.rows++; w.rows > maxSheetRows {
		return fmt.Errorf("a sheet holds at most %d rows, with its header: divide them among sheets, or write .csv or .parquet", maxSheetRows)
	}
	number := strconv.Itoa(w.rows)
	line := append(append(append(w.dst.AvailableBuffer(), `<row r="`...), number...), `">`...)
	for i := range row {
		if w.order != nil {
			i = w.order[i]
		}
		value := row[i]
		if value.IsNull() {
			continue
		}
		line = append(append(append(line, `<c r="`...), w.letters[i]...), number...)
		if line, err = w.appendCell(line, value); err != nil {
			return fmt.Errorf("column %s: %w", w.table.Names[i], err)
		}
	}
	_, err = w.dst.Write(append(line, "</row>"...))
	return err
}

// appendCell goes on from inside the cell's reference. A value that a spreadsheet's number would change becomes text.
func (w *xlsxWriter) appendCell(dst []byte, value expr.Value) ([]byte, error) {
	styled := func(style int, rest string) []byte {
		if w.restyle != nil {
			style = w.restyle(style)
		}
		return append(strconv.AppendInt(append(dst, `" s="`...), int64(style), 10), rest...)
	}
	const number, end = `"><v>`, "</v></c>"
	switch kind := value.Type(); {
	case kind == expr.Bool && value.Bool():
		return append(dst, `" t="b"><v>1`+end...), nil
	case kind == expr.Bool:
		return append(dst, `" t="b"><v>0`+end...), nil
	case kind == expr.Single || kind == expr.Double:
		return append(append(append(dst, number...), value.Text()...), end...), nil
	case kind.IsNumber():
		text := value.Text()
		whole, fraction, _ := strings.Cut(text, ".")
		if len(strings.TrimLeft(whole+strings.TrimRight(fraction, "0"), "-0")) <= maxCellDigits {
			return append(append(styled(styleWhole+min(len(fraction), maxShownScale), number), text...), end...), nil
		}
	case kind == expr.Date || kind == expr.DateTime || kind == expr.Time:
		if serial, style, isExact := serialOf(value); isExact {
			return append(AppendFloat(styled(style, number), serial, 64), end...), nil
		}
	}
	text, style := valueText(value), styleGeneral
	switch {
	case !utf8.ValidString(text):
		return dst, errNotUnicode
	case len(text) > maxCellText && len(utf16.Encode([]rune(text))) > maxCellText:
		return dst, fmt.Errorf("a cell holds at most %d characters: shorten the value, or write .csv or .parquet", maxCellText)
	case w.rows == 1 && !w.table.NoHeader:
		style = styleHeader
	case text != "" && (value.Type() != expr.String || strings.IndexByte(formulaStarts+"0", text[0]) >= 0):
		style = styleText
	}
	return append(appendCellText(styled(style, `" t="inlineStr"><is><t xml:space="preserve">`), text), "</t></is></c>"...), nil
}

// serialOf is not exact before March 1900, where spreadsheets disagree, nor below a millisecond.
func serialOf(value expr.Value) (serial float64, style int, isExact bool) {
	t := value.Time()
	millis := t.UnixMilli() + daysTo1970*dayMillis
	switch style = styleDateTime; value.Type() {
	case expr.Date:
		style = styleDate
	case expr.Time:
		style, millis = styleTime, nanosOfDay(t)/1e6
	}
	if t.Nanosecond() != 0 {
		style++
	}
	return float64(millis) / dayMillis, style, t.Nanosecond()%1e6 == 0 && (style >= styleTime || millis >= (leapDay1900+1)*dayMillis)
}

func appendCellText(dst []byte, text string) []byte {
	for i, c := range text {
		switch {
		case c == '<' || c == '>' || c == '&' || c == '"':
			dst = fmt.Appendf(dst, "&#%d;", c)
		case c < ' ' && c != '\t' && c != '\n', c == 0xFFFE, c == 0xFFFF, c == '_' && looksEscaped(text[i:]):
			dst = fmt.Appendf(dst, "_x%04X_", c)
		default:
			dst = utf8.AppendRune(dst, c)
		}
	}
	return dst
}

// looksEscaped does not wait for the last underscore, which may be the first of the next character's escape.
func looksEscaped(text string) bool {
	return len(text) > len("_x0000") && text[1] == 'x' && strings.Trim(text[2:6], "0123456789abcdefABCDEF") == ""
}

func (w *xlsxWriter) Close() error {
	w.endSheet()
	var types, sheets, related strings.Builder
	relation := `<Relationship Id="rId%d" Type="` + relationSchema + `/%s" Target="%s"/>`
	override := `<Override PartName="/xl/%s" ContentType="` + spreadsheetTypes + `%s+xml"/>`
	for i, name := range w.sheets {
		part := fmt.Sprintf("worksheets/sheet%d.xml", i+1)
		fmt.Fprintf(&types, override, part, "worksheet")
		fmt.Fprintf(&related, relation, i+1, "worksheet", part)
		fmt.Fprintf(&sheets, `<sheet name="%s" sheetId="%d" r:id="rId%[2]d"/>`, appendCellText(nil, name), i+1)
	}
	fmt.Fprintf(&types, override+override, "workbook.xml", "sheet.main", "styles.xml", "styles")
	fmt.Fprintf(&related, relation, len(w.sheets)+1, "styles", "styles.xml")
	for _, part := range [][2]string{
		{"[Content_Types].xml", fmt.Sprintf(`<Types xmlns="%spackage/2006/content-types"><Default Extension="xml" ContentType="application/xml"/>`+
			`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>%s</Types>`, officeSchemas, &types)},
		{"_rels/.rels", fmt.Sprintf(relationshipsList, fmt.Sprintf(relation, 1, "officeDocument", "xl/workbook.xml"))},
		{"xl/workbook.xml", fmt.Sprintf(`<workbook xmlns="%s" xmlns:r="%s"><bookViews><workbookView/></bookViews><sheets>%s</sheets></workbook>`, sheetSchema, relationSchema, &sheets)},
		{"xl/_rels/workbook.xml.rels", fmt.Sprintf(relationshipsList, &related)},
		{"xl/styles.xml", styleSheet()},
	} {
		if err := w.startPart(part[0]); err != nil {
			return err
		}
		fmt.Fprint(w.dst, part[1])
	}
	if err := w.dst.Flush(); err != nil {
		return err
	}
	return w.zip.Close()
}

func styleSheet() string {
	const firstOwnFormat = 164
	codes := []string{`yyyy\-mm\-dd`, `yyyy\-mm\-dd\ hh:mm:ss`, `yyyy\-mm\-dd\ hh:mm:ss.000`, "hh:mm:ss", "hh:mm:ss.000", "0"}
	for scale := range maxShownScale {
		codes = append(codes, "0.0"+strings.Repeat("0", scale))
	}
	const style = `<xf numFmtId="%d" fontId="%d" fillId="0" borderId="0" xfId="0"%s/>`
	styles := []string{fmt.Sprintf(style, 0, 0, ""), fmt.Sprintf(style, 0, 1, ` applyFont="1" quotePrefix="1"`), fmt.Sprintf(style, 0, 0, ` quotePrefix="1"`)}
	formats := slices.Clone(codes)
	for i, code := range codes {
		formats[i] = fmt.Sprintf(`<numFmt numFmtId="%d" formatCode="%s"/>`, firstOwnFormat+i, code)
		styles = append(styles, fmt.Sprintf(style, firstOwnFormat+i, 0, ` applyNumberFormat="1"`))
	}
	return fmt.Sprintf(`<styleSheet xmlns="%s"><numFmts count="%d">%s</numFmts>`+
		`<fonts count="2"><font><sz val="11"/><name val="Calibri"/></font><font><b/><sz val="11"/><name val="Calibri"/></font></fonts>`+
		`<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>`+
		`<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>`+
		`<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs><cellXfs count="%d">%s</cellXfs>`+
		`<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`,
		sheetSchema, len(formats), strings.Join(formats, ""), len(styles), strings.Join(styles, ""))
}
