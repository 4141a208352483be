package record

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"
)

// A sheetRow is a row that holds something.
type sheetRow struct {
	number int64
	// cells are those with a value, from left to right. Their texts lie in raw, with commas between.
	cells []sheetCell
	raw   []byte
	// sumsColumn says that a formula adds up the cells above it.
	sumsColumn bool
}

type sheetCell struct {
	column int
	field  Field
	// fault is why it has no value that could be loaded.
	fault string
}

// rowReader streams the rows of a sheet.
type rowReader struct {
	area           area
	book           *workbook
	part           *xmlPart
	last           int64
	value, formula []byte
	// usedColumns is how many the sheet says that it has, with those that are only formatted.
	usedColumns int
}

// read fills the row with the next that is not blank, or returns io.EOF.
func (r *rowReader) read(row *sheetRow) error {
	for {
		r.part.allow()
		token, err := r.part.token()
		switch token := token.(type) {
		case xml.StartElement:
			if token.Name.Local == "dimension" && len(token.Attr) > 0 {
				_, last, _ := strings.Cut(token.Attr[0].Value, ":")
				r.usedColumns = columnOf(last) + 1
			}
			if token.Name.Local != "row" {
				continue
			}
			if err = r.readRow(row, token); err == nil && row.filled() > 0 {
				return nil
			}
		case xml.EndElement:
			if token.Name.Local != "sheetData" && token.Name.Local != "worksheet" {
				continue
			}
			if err = r.part.finish(); err == nil {
				return io.EOF
			}
		}
		if err != nil {
			return err
		}
	}
}

func (row *sheetRow) filled() (count int) {
	for i := range row.cells {
		if !row.cells[i].isBlank() {
			count++
		}
	}
	return count
}

func (c *sheetCell) isBlank() bool { return c.fault == "" && isBlank(c.field.Text) }

func (r *rowReader) readRow(row *sheetRow, start xml.StartElement) error {
	*row = sheetRow{number: r.last + 1, cells: row.cells[:0], raw: row.raw[:0]}
	for _, attribute := range start.Attr {
		if attribute.Name.Local == "r" {
			row.number, _ = strconv.ParseInt(attribute.Value, 10, 32) // 0 is out of order
		}
	}
	if row.number <= r.last {
		return errorAt(r.last, "the sheet is damaged: the row after this one is out of order")
	}
	r.last = row.number
	for column := -1; ; {
		token, err := r.part.token()
		switch token := token.(type) {
		case xml.StartElement:
			if token.Name.Local == "c" {
				column, err = r.readCell(row, token, column)
			}
		case xml.EndElement:
			if token.Name.Local == "row" {
				return nil
			}
		}
		if err != nil {
			return err
		}
	}
}

func (r *rowReader) readCell(row *sheetRow, start xml.StartElement, previous int) (column int, err error) {
	column, kind, shows := previous+1, "", showsNumber
	for _, attribute := range start.Attr {
		switch attribute.Name.Local {
		case "r":
			column = columnOf(attribute.Value)
		case "t":
			kind = attribute.Value
		case "s":
			if style, err := strconv.Atoi(attribute.Value); err == nil && style >= 0 && style < len(r.book.styles) {
				shows = r.book.styles[style]
			}
		}
	}
	if column <= previous || column >= maxFields {
		return 0, errorAt(row.number, "the sheet is damaged: a cell is out of order")
	}
	hasValue, hasFormula, err := r.readContent()
	if err != nil || !r.area.holds(row.number, column) || !hasValue && !hasFormula || len(r.value) == 0 && !hasFormula && kind != "inlineStr" && kind != "str" {
		return column, err
	}
	commas := column
	if len(row.cells) > 0 {
		commas -= row.cells[len(row.cells)-1].column
	}
	for range commas {
		row.raw = append(row.raw, ',')
	}
	cell, from := sheetCell{column: column}, len(row.raw)
	if hasFormula && (!hasValue || len(r.value) == 0 && kind != "str" || r.book.isUncalculated && string(r.value) == "0") {
		row.raw, cell.fault = append(append(row.raw, '='), r.formula...), "the formula has not been calculated: open the workbook in Excel and save it"
	} else {
		row.raw, cell.field.Type, cell.fault = r.book.appendValue(row.raw, r.value, kind, shows)
	}
	if len(row.raw) > maxRecordBytes {
		return 0, errorAt(row.number, "the record is longer than the limit of %d MiB", maxRecordBytes>>20)
	}
	cell.field.Text, cell.field.Quoted = row.raw[from:], len(row.raw) == from
	row.cells, row.sumsColumn = append(row.cells, cell), row.sumsColumn || hasFormula && sumsColumn(r.formula, column)
	return column, nil
}

func (r *rowReader) readContent() (hasValue, hasFormula bool, err error) {
	for r.value = r.value[:0]; err == nil; {
		var token xml.Token
		token, err = r.part.token()
		switch token := token.(type) {
		case xml.StartElement:
			switch token.Name.Local {
			case "v":
				r.value, err = r.part.text(r.value[:0])
				hasValue = true
			case "is":
				r.value, err = r.part.richText(r.value[:0], "is")
				hasValue = true
			case "f":
				r.formula, err = r.part.text(r.formula[:0])
				hasFormula = true
			}
		case xml.EndElement:
			if token.Name.Local == "c" {
				return hasValue, hasFormula, nil
			}
		}
	}
	return false, false, err
}

var columnSum = lazyPattern(`^(?:SUM\(|SUBTOTAL\(\d+,)\$?([A-Z]+)\$?\d+:\$?([A-Z]+)\$?\d+\)$`)

func sumsColumn(formula []byte, column int) bool {
	if !bytes.HasPrefix(formula, []byte("SU")) {
		return false
	}
	ends := columnSum().FindSubmatch(formula)
	// SUBTOTAL of another column numbers the rows of a filtered list. A table's total row names its column.
	return bytes.HasPrefix(formula, []byte("SUBTOTAL(")) && bytes.ContainsRune(formula, '[') || ends != nil && bytes.Equal(ends[1], ends[2]) && columnOf(string(ends[1])) == column
}

// columnOf gives 0 for A1, and -1 for what names no cell.
func columnOf(cell string) int {
	column := 0
	for i := 0; i < min(len(cell), 4) && cell[i]|0x20 >= 'a' && cell[i]|0x20 <= 'z'; i++ {
		column = column*26 + int(cell[i]|0x20-'a') + 1
	}
	return column - 1
}

func columnLetters(column int) string {
	if column < 26 {
		return string(rune('A' + column))
	}
	return columnLetters(column/26-1) + columnLetters(column%26)
}

func (w *workbook) appendValue(dst, value []byte, kind string, shows shown) (_ []byte, _ Type, fault string) {
	switch kind {
	case "s":
		index, err := strconv.Atoi(string(bytes.TrimSpace(value)))
		if err != nil || index < 0 || index >= len(w.texts.ends) {
			return dst, Spelled, "the workbook is damaged: it lacks the cell's text"
		}
		return append(dst, w.texts.at(index)...), Spelled, ""
	case "str", "inlineStr":
		return append(dst, unescapeCell(value)...), Spelled, ""
	case "b":
		return strconv.AppendBool(dst, string(value) == "1" || string(value) == "true"), Boolean, ""
	case "e":
		return append(dst, value...), Spelled, fmt.Sprintf("the cell holds the error %.20s: correct it, or if it means no value in any column, list it in null_values", value)
	case "d":
		return append(dst, value...), Moment, ""
	}
	value = bytes.TrimSpace(value)
	number, err := strconv.ParseFloat(string(value), 64)
	switch {
	case err != nil:
		return append(dst, value...), Spelled, fmt.Sprintf("the cell should hold a number, and holds %s", excerpt(value))
	case shows != showsNumber:
		return w.epoch.appendSerial(dst, number, shows)
	case !bytes.ContainsAny(value, ".eE"):
		return append(dst, value...), Number, ""
	case math.Abs(number) >= 1e15: // the exponent shows that digits may be lost
		return strconv.AppendFloat(dst, number, 'e', -1, 64), Number, ""
	default: // Excel writes 1.1 as 1.1000000000000001
		return AppendFloat(dst, number, 64), Number, ""
	}
}

// shown is what a number format makes of a number.
type shown uint8

const (
	showsNumber shown = iota
	showsDate
	showsDateAndTime
	showsTime
	showsDuration
)

// shownByBuiltIn knows the formats that have only a number. From 27 on they are East Asian and Thai.
func shownByBuiltIn(id int) shown {
	switch {
	case id == 22 || id == 77:
		return showsDateAndTime
	case id == 46 || id == 79:
		return showsDuration
	case id >= 18 && id <= 21, id == 45, id == 47, id >= 32 && id <= 35, id == 55, id == 56, id == 75, id == 76, id == 78, id == 80:
		return showsTime
	case id >= 14 && id <= 17, id >= 27 && id <= 36, id >= 50 && id <= 58, id >= 71 && id <= 74, id == 81:
		return showsDate
	}
	return showsNumber
}

var (
	formatLiterals = lazyPattern(`"[^"]*"|[\\_*].|general|am/pm|a/p`)
	formatBrackets = lazyPattern(`\[[^\]]*\]`)
	formatElapsed  = lazyPattern(`\[(h+|m+|s+)\]`)
)

func shownBy(code string) shown {
	code = formatLiterals().ReplaceAllString(strings.ToLower(code), "")
	if formatElapsed().MatchString(code) {
		return showsDuration
	}
	code, _, _ = strings.Cut(formatBrackets().ReplaceAllString(code, ""), ";")
	hasDate, hasTime := strings.ContainsAny(code, "yd"), strings.ContainsAny(code, "hs")
	switch {
	case strings.ContainsAny(code, "#?") || strings.Contains(code, "0") && !strings.Contains(code, "s.0") && !strings.Contains(code, "s,0"):
		return showsNumber // with a unit that lacks its quotes
	case hasDate && hasTime:
		return showsDateAndTime
	case hasTime:
		return showsTime
	case hasDate || strings.Contains(code, "m"):
		return showsDate
	}
	return showsNumber
}

// An epoch is how a workbook counts days.
type epoch uint8

const (
	// from1900 has a 29 February 1900, as its day 60.
	from1900 epoch = iota
	// from1899 is LibreOffice's, which has not. The two agree from day 61 on.
	from1899
	from1904
)

const (
	dayMillis = 24 * 60 * 60 * 1000
	// daysTo1970 are those from 30 December 1899.
	daysTo1970    = 25569
	daysTo1904    = 1462
	leapDay1900   = 60
	daysToYear10K = 2958466
)

// appendSerial keeps milliseconds, which is all that a spreadsheet does.
func (e epoch) appendSerial(dst []byte, serial float64, shows shown) (_ []byte, _ Type, fault string) {
	millis := int64(math.Round(serial * dayMillis))
	isClock := shows == showsTime || shows == showsDuration
	switch {
	case !(math.Abs(serial) < daysToYear10K):
	case millis >= 0 && millis < dayMillis && (isClock || e == from1900 && millis > 0):
		return appendClock(dst, millis*1e6), Moment, ""
	case shows == showsDuration && millis < 0:
		return appendClock(append(dst, '-'), -millis*1e6), Spelled, ""
	case shows == showsDuration && serial < 100_000, shows == showsTime && serial > 0 && serial < leapDay1900: // a sum of hours, and no day of 1900
		return appendClock(dst, millis*1e6), Spelled, ""
	case e == from1900 && (millis <= 0 || millis/dayMillis == leapDay1900), e == from1904 && millis < 0:
	default:
		if e == from1904 {
			millis += daysTo1904 * dayMillis
		} else if e == from1900 && millis < leapDay1900*dayMillis {
			millis += dayMillis
		}
		moment := time.UnixMilli(millis - daysTo1970*dayMillis).UTC()
		if shows == showsDate && millis%dayMillis == 0 {
			return AppendDate(dst, moment), Moment, ""
		}
		return appendDateTime(dst, moment), Moment, ""
	}
	return AppendFloat(dst, serial, 64), Spelled, fmt.Sprintf("the cell has the format of a date, and its number %v is no day: correct it, or change its format", serial)
}
