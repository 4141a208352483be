package column

import (
	"database/sql"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/workpile/workpile/catalog/expr"

	"github.com/workpile/workpile/executor/internal/record"
)

// serverType reads a declaration as SQL Server would, with varchar in code page 1252.
func serverType(declared string) Type {
	t := SQLiteType(declared)
	t.onSQLite = false
	if declared == "real" {
		t.Kind = Real
	}
	if t.Kind == Char || t.Kind == VarChar {
		t.CodePage = 1252
	}
	return t
}

func newConverter(t testing.TB, columnType Type, format Format) *Converter {
	t.Helper()
	c, err := NewConverter(Column{Name: "c", Type: columnType, Nullable: true}, format)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// expect compares a conversion with the value as text, or with "!" and part of the reason.
func expect(t *testing.T, what string, cell *Cell, err error, want string) {
	t.Helper()
	if refusal, ok := errors.AsType[*Error](err); ok {
		if part, wanted := strings.CutPrefix(want, "!"); !wanted || !strings.Contains(refusal.Reason, part) {
			t.Errorf("%s: refused with %q, want %q", what, refusal.Reason, want)
		}
		return
	}
	got := "NULL!"
	if cell.kind == Decimal || cell.kind == Money || cell.kind == SmallMoney {
		got = cell.decimalText()
	} else if !cell.IsNull() {
		got = string(plainText(cell.SQLite()))
	}
	if err != nil || got != want {
		t.Errorf("%s: got %q (%v), want %q", what, got, err, want)
	}
}

// convertAll takes pairs of text and expectation, and reuses one cell as a load does.
func convertAll(t *testing.T, columnType Type, format Format, pairs ...string) {
	t.Helper()
	c := newConverter(t, columnType, format)
	var cell Cell
	for i := 0; i < len(pairs); i += 2 {
		expect(t, fmt.Sprintf("%s %q", columnType, pairs[i]), &cell, c.Text(&cell, []byte(pairs[i]), false), pairs[i+1])
	}
}

func TestNumbers(t *testing.T) {
	plain := func(declared string, pairs ...string) {
		t.Helper()
		convertAll(t, serverType(declared), Format{}, pairs...)
	}
	plain("bit", "1", "1", "FALSE", "0", "Yes", "1", "2", "!not a bit")
	plain("tinyint", "255", "255", "256", "!out of range for tinyint", "-1", "!out of range", " +007 ", "7")
	plain("int", "many", "!not an integer", "1.9", "!not an integer", "5.0", "5", "1.000", "!thousands", "1,000", "!thousands",
		"1,000,000", "1000000", "1.2E+3", "!exponent", "3000000000", "!out of range", "-", "!not an integer", "12-", "-12",
		"1e+05", "100000", "1.234E+03", "1234", "1.23457e+11", "!exponent")
	plain("decimal(9,2)", "$1,234.50", "1234.50", "($5)", "-5.00", "$ (5)", "-5.00", "5 €", "5.00", " $-   ", "0.00", "-", "!null_values", "$$5", "!not a number", "$", "!not a number")
	convertAll(t, serverType("decimal(9,2)"), Format{Decimal: ","}, "1.234,5", "1234.50", "1.234", "!separators")
	plain("bigint", "-9223372036854775808", "-9223372036854775808", "9223372036854775808", "!out of range", "18446744073709551617", "!out of range")
	plain("decimal(5,2)", "5", "5.00", "1.005", "1.01", "-1.005", "-1.01", "-0.004", "0.00", ".5", "0.50", "5.", "5.00", "999.994", "999.99",
		"999.995", "!out of range for decimal(5,2)", "1000", "!out of range", "1e-2", "0.01", "(1.5)", "-1.50", ".-5", "!not a number",
		"1,5", "!set decimal", "1.2.3", "!set decimal", ".", "!not a number", "1e", "!not a number")
	plain("decimal(38,2)", "98765432109876543210.994", "98765432109876543210.99", "1,234.5", "1234.50", "1,23.5", "!separators")
	plain("decimal(38,38)", "0.5", "0.5"+strings.Repeat("0", 37), "0", "0."+strings.Repeat("0", 38), "1", "!out of range")
	plain("money", "$1,234.56789", "1234.5679", "-922337203685477.5808", "-922337203685477.5808", "922337203685477.5808", "!out of range")
	plain("smallmoney", "214748.3647", "214748.3647", "300000", "!out of range for smallmoney")
	plain("real", "0.5", "0.5", "1e39", "!out of range for real")
	plain("float", "0.1", "0.1", "-1.5E300", "-1.5e+300", "1e999", "!out of range", "NaN", "!not a number", "0x10", "!not a number")
	convertAll(t, serverType("decimal(10,2)"), Format{Decimal: ",", Thousands: "."}, "1.250,75", "1250.75", "-0,5", "-0.50", "1.5", "!separators", "0.125", "!separators")
	convertAll(t, serverType("int"), Format{Thousands: " "}, "1\u00a0000", "1000", "12 34", "!separators")
	convertAll(t, SQLiteType("decimal(22,2)"), Format{}, "98765432109876543.21", "!15 digits", "9876543210987654321", "!15 digits", "987654321098765432", "987654321098765432.00")
	convertAll(t, SQLiteType("NUMERIC"), Format{}, "9007199254740993", "9007199254740993", "1.25", "1.25", "x", "!not a number")
}

func TestDates(t *testing.T) {
	plain := func(declared string, pairs ...string) {
		t.Helper()
		convertAll(t, serverType(declared), Format{}, pairs...)
	}
	for _, spelling := range []string{
		"2031-03-19", "2031/3/19", "2031.03.19", "20310319", "19.03.2031", "3/19/2031", "19-Mar-2031", "19 march 2031", "March 19th, 2031",
		"Wed, 19 Mar 2031", "19MAR2031", "2031-Mar-19", "2031年3月19日", "2031-03-19 00:00:00.000", "3/19/2031 12:00:00 AM", "2031-03-19T00:00Z",
	} {
		plain("date", spelling, "2031-03-19")
	}
	plain("date", "03/09/2031", "!ambiguous: set date_format", "03/03/2031", "2031-03-03", "19/03/31", "!date_format", "2031-13-01", "!no such date",
		"2031-02-29", "!no such date", "2032-02-29", "2032-02-29", "0000-00-00", "!no such date", "47916", "!DATEADD", "Mar 2031", "!date_format",
		"2031-03-09 10:00", "!lose the time", "10:00", "!without a date")
	plain("datetime2(3)", "2031-03-09 10:00:00.2348", "2031-03-09 10:00:00.235", "2031-03-09 23:59:59.9996", "2031-03-10 00:00:00.000",
		"9999-12-31 23:59:59.9999999", "9999-12-31 23:59:59.999", "Mar  9 2031  1:05:06:789PM", "2031-03-09 13:05:06.789",
		"2031-03-09 24:00:00", "!no such time", "2031-03-09T10:00:00+02:00", "!lose the offset", "20310309101112", "2031-03-09 10:11:12.000")
	plain("datetime", "1753-01-01", "1753-01-01 00:00:00", "1700-01-01", "!out of range for datetime", "9999-12-31 23:59:59.999", "!out of range",
		"1998-01-01 23:59:59.999", "1998-01-02 00:00:00", "1998-01-01 23:59:59.995", "1998-01-01 23:59:59.997",
		"1998-01-01 23:59:59.994", "1998-01-01 23:59:59.993", "1998-01-01 23:59:59.991", "1998-01-01 23:59:59.990")
	plain("smalldatetime", "2031-03-09 10:00:29.998", "2031-03-09 10:00:00", "2031-03-09 10:00:29.999", "2031-03-09 10:01:00", "2079-06-06 23:59:30", "!out of range")
	plain("time(0)", "1:05 pm", "13:05:00", "10:00:00.5", "10:00:01", "23:59:59.9", "23:59:59", "1899-12-30 10:00:00", "10:00:00", "2031-03-09", "!without a time")
	plain("datetimeoffset(0)", "2031-03-09 10:00:00 -05:30", "2031-03-09 10:00:00-05:30", "2031-03-09", "2031-03-09 00:00:00+00:00",
		"0001-01-01 00:00:00+01:00", "!out of range", "2031-03-09 10:00+15:00", "!no such time")
}

func TestDateFormat(t *testing.T) {
	with := func(format, declared string, pairs ...string) {
		t.Helper()
		convertAll(t, serverType(declared), Format{DateFormat: format}, pairs...)
	}
	with("dd.MM.yyyy HH:mm:ss", "datetime2(0)", "03.08.2031 07:15:00", "2031-08-03 07:15:00", "3.8.2031", "2031-08-03 00:00:00",
		"03.08.2031 07:15", "2031-08-03 07:15:00", "2031-08-03", "2031-08-03 00:00:00", "08.23.2031 07:15:00", "!no such date", "08/23/2031", "!does not match")
	with("dd.MM.yyyy HH:mm:ss", "date", "03.08.2031 07:15:00", "2031-08-03")
	with("dd.MM.yyyy", "time(0)", "07:15", "07:15:00")
	with("M/d/yy h:mm tt", "datetime2(0)", "8/3/49 12:05 AM", "2049-08-03 00:05:00", "8/3/50 1:05 PM", "1950-08-03 13:05:00", "8/3/2031", "!does not match")
	with("ddMMyyyy", "date", "03082031", "2031-08-03", "3082031", "!does not match")
	with("yyyy-dd-MM", "date", "2031-03-08", "2031-08-03")
	with("yyyy-MM-dd'T'HH:mm:sszzz", "datetime2(0)", "2031-03-09T10:00:00+02:00", "2031-03-09 10:00:00")
	for _, format := range []Format{
		{DateFormat: "dd.mm.yyyy"}, {DateFormat: "%Y-%m-%d"}, {DateFormat: "DD/MM/YYYY"}, {DateFormat: "yyyy-MM-dd hh:mm"}, {Decimal: ";"}, {Thousands: "."},
	} {
		if _, err := NewConverter(Column{Type: Type{Kind: Date}}, format); err == nil {
			t.Errorf("%+v was accepted", format)
		}
	}
}

func TestTextAndBinary(t *testing.T) {
	plain := func(columnType Type, pairs ...string) { t.Helper(); convertAll(t, columnType, Format{}, pairs...) }
	plain(serverType("varchar(5)"), "crème", "cr\xe8me", "\u0081€\u009d", "\x81\x80\x9d", "spring", "!6 characters, limit 5", "rivet  ", "rivet", "螺", "!code page 1252", "\xe4", "!set encoding")
	plain(SQLServerType("varchar", 4, 0, 0, 936), "螺丝", "\xc2\xdd\xcb\xbf", "螺丝a", "!5 bytes")
	plain(SQLServerType("varchar", 3, 0, 0, codePageUTF8), "螺", "螺", "ää", "!4 bytes")
	plain(SQLServerType("varchar", 3, 0, 0, 0), "abc", "abc", "ä", "!only ASCII")
	plain(SQLServerType("nchar", 6, 0, 0, 0), "😀", "😀 ", "😀😀", "!4 characters, limit 3")
	plain(SQLiteType("CHAR(3)"), "ä", "ä", "äöüß", "!4 characters")
	plain(serverType("xml"), `<?xml version="1.0" encoding="utf-8"?><a/>`, "<a/>")
	plain(serverType("binary(3)"), "0x1f", "0x1F0000", "1F2", "!hexadecimal", "01020304", "!4 bytes, limit 3")
	plain(serverType("uniqueidentifier"), "{01020304-0506-0708-090a-0b0c0d0e0f10}", "01020304-0506-0708-090A-0B0C0D0E0F10", "010203", "!not a GUID")
}

func TestNulls(t *testing.T) {
	convertAll(t, serverType("int"), Format{NullValues: []string{"n/a"}}, "", "NULL!", " ", "NULL!", "NULL", "NULL!", "n/a", "NULL!")
	convertAll(t, serverType("text"), Format{}, "", "NULL!", " ", " ", "NULL", "!null_values")
	convertAll(t, serverType("text"), Format{NullValues: []string{""}}, "NULL", "NULL")
	var cell Cell
	text := newConverter(t, serverType("text"), Format{NullValues: []string{"NULL"}})
	expect(t, "bare", &cell, text.Text(&cell, []byte("NULL"), false), "NULL!")
	expect(t, "quoted", &cell, text.Text(&cell, []byte("NULL"), true), "NULL")
	expect(t, "quoted empty", &cell, text.Text(&cell, nil, true), "")
	required, _ := NewConverter(Column{Type: Type{Kind: Int}}, Format{})
	expect(t, "required", &cell, required.Text(&cell, nil, false), "!NOT NULL")
}

func TestGoValues(t *testing.T) {
	at := time.Date(2031, 3, 9, 10, 0, 0, 5e8, time.FixedZone("", 7200))
	for _, c := range []struct {
		declared string
		value    any
		want     string
	}{
		{"tinyint", int16(300), "!out of range"}, {"int", 1.9, "!not an integer"}, {"int", 2.0, "2"}, {"int", expr.NewDecimal(2000, 3), "2"},
		{"int", true, "1"}, {"int", sql.NullInt64{}, "NULL!"}, {"int", at, "!cannot be stored"}, {"int", struct{}{}, "!cannot be stored"},
		{"decimal(10,2)", 5, "5.00"}, {"decimal(10,2)", 1.005, "1.01"}, {"decimal(10,2)", "1,5", "1.50"},
		{"decimal(10,2)", scanned([]byte("1.250"), "DECIMAL"), "1.25"}, {"float", expr.NewFloat(math.NaN()), "!out of range"},
		{"nvarchar(5)", 12, "12"}, {"nvarchar(5)", "", ""}, {"text", expr.NewDateTimeOffset(at), "2031-03-09 10:00:00.5+02:00"}, {"varbinary(2)", []byte("abc"), "!3 bytes"},
		{"date", at, "2031-03-09"}, {"date", 20310309, "2031-03-09"}, {"datetime2(0)", at, "2031-03-09 10:00:01"}, {"", []byte{1}, "0x01"},
		{"guid", scanned([]byte{4, 3, 2, 1, 6, 5, 8, 7, 9, 10, 11, 12, 13, 14, 15, 16}, "UNIQUEIDENTIFIER"), "01020304-0506-0708-090A-0B0C0D0E0F10"},
	} {
		var cell Cell
		converter := newConverter(t, serverType(c.declared), Format{Decimal: ",", Thousands: "."})
		var err error
		if value, ok := c.value.(expr.Value); ok {
			err = converter.Set(&cell, value)
		} else {
			err = converter.Value(&cell, c.value)
		}
		expect(t, fmt.Sprintf("%s %#v", c.declared, c.value), &cell, err, c.want)
	}
}

func TestGuess(t *testing.T) {
	for values, want := range map[string]string{
		"1||-20": "bigint", "1|2.50": "decimal(38,10)", "0.30000000000000004|1.5e3": "float", "true|False": "bit",
		"2031-03-09": "date", "2031-03-09|2031-03-09 10:00": "datetime2(7)", "2031-03-09T10:00:00Z": "datetimeoffset(7)", "10:00": "time(7)",
		"01020304-0506-0708-090a-0b0c0d0e0f10": "uniqueidentifier", "": "nvarchar(max)", "1|007": "nvarchar(max)", "+4930123": "nvarchar(max)",
		"12345678901234567890": "nvarchar(max)", "12E4": "nvarchar(max)", "Y|N": "nvarchar(max)", "03/09/2031": "nvarchar(max)",
		"03/09/2031|03/19/2031": "date", "03/09/2031|03/19/2031|19/03/2031": "nvarchar(max)",
	} {
		g, _ := NewGuess(Format{})
		for value := range strings.SplitSeq(values, "|") {
			g.Add(&record.Field{Text: []byte(value)})
		}
		if got := g.Type(); got.String() != want || SQLiteType(got.SQLiteDeclaration()).IsText() != got.IsText() {
			t.Errorf("%s: got %s, want %s", values, got, want)
		}
	}
}

// SQLite gives what Store does as a Go value.
func (c *Cell) SQLite() any {
	var stored Stored
	switch c.Store(&stored, new([48]byte)); stored.Class {
	case StoredInteger:
		return stored.Integer
	case StoredReal:
		return stored.Real
	case StoredText:
		return string(stored.Bytes)
	case StoredBlob:
		return append([]byte{}, stored.Bytes...)
	default:
		return nil
	}
}

func TestShowReadsEitherFormOfAVarchar(t *testing.T) {
	for _, asUnicode := range []bool{false, true} {
		varchar := Type{Kind: VarChar, Length: 9, CodePage: 1252, AsUnicode: asUnicode}
		converter, err := NewConverter(Column{Type: varchar}, Format{})
		var cell Cell
		if err == nil {
			err = converter.Text(&cell, []byte("Köln"), true)
		}
		if shown := cell.Show(varchar); err != nil || shown != "'Köln'" {
			t.Errorf("with AsUnicode %t: got %s, %v", asUnicode, shown, err)
		}
	}
}
