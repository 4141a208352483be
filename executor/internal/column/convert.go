package column

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/transform"

	"github.com/workpile/workpile/executor/internal/record"
)

// Format says how a file spells its values. The zero value is the default.
type Format struct {
	NullValues []string
	DateFormat string
	Decimal    string
	Thousands  string
	// Delimiter is the file's, if it has one. It shows whether the file may come from where 1.200 is a thousand and more.
	Delimiter string
	// Guessed refuses any value that a column of a type from create_table would change.
	Guessed bool
}

// Error is a value that its column cannot hold.
type Error struct {
	Column string
	// Value is the start of the offending value.
	Value string
	// Reason says what is wrong, and names the key that settles it if there is one.
	Reason string
	// Unclear means that the value can be read in two ways, so that a file's Habits may settle it.
	Unclear bool
}

func (e *Error) Error() string {
	return fmt.Sprintf("column %s, value %q: %s", e.Column, e.Value, e.Reason)
}

// IsUnclear reports whether a converter refused a value that a file's Habits may settle.
func IsUnclear(err error) bool {
	refusal, ok := err.(*Error) //nolint:errorlint // A converter wraps nothing, and every value passes here.
	return ok && refusal.Unclear
}

// fault is why a value was refused; the empty fault is success.
type fault string

// These start the faults of values that can be read in two ways.
const (
	unclearSeparators fault = "its separators are unclear: set decimal and thousands"
	unclearDateOrder  fault = "day and month are ambiguous: set date_format"
	unclearNull       fault = `NULL may be a missing value or a word: set null_values to hold "NULL", or to hold "" to keep the word`
)

func (f fault) isUnclear() bool {
	startsWith := func(start fault) bool { return strings.HasPrefix(string(f), string(start)) }
	return startsWith(unclearSeparators) || startsWith(unclearDateOrder) || startsWith(unclearNull)
}

func faultf(format string, args ...any) fault { return fault(fmt.Sprintf(format, args...)) }

// Converter fills cells for one column. It is safe for concurrent use.
type Converter struct {
	column     Column
	parse      func(c *Converter, cell *Cell, text []byte) fault
	take       taker
	isText     bool
	nullValues []string
	numbers    numberFormat
	// hasProvenNumbers says that the habits of a file gave numbers, and no key.
	hasProvenNumbers bool
	dates            *dateFormat
	dateOrder        Spelling
	least            int64
	most             int64
	encoder          transform.Transformer
	// plain reads the numbers and dates that no Format applies to.
	plain *Converter
	// mayBeNull marks the bytes with which a null value, or the padding before one, can start.
	mayBeNull [256]bool
}

// NewConverter chooses the conversion for a column.
func NewConverter(column Column, format Format) (*Converter, error) {
	c := &Converter{column: column, take: takerFor(column.Type.Kind), isText: column.Type.IsText(), nullValues: format.NullValues}
	if err := c.setFormat(format); err != nil {
		return nil, err
	}
	switch t := &c.column.Type; t.Kind {
	case Bit:
		c.parse, c.most = (*Converter).parseBit, 1
	case TinyInt, SmallInt, Int, BigInt:
		c.parse = (*Converter).parseInteger
		c.least, c.most = integerRange(t.Kind)
	case SmallMoney, Money:
		c.parse, t.Precision, t.Scale = (*Converter).parseDecimal, 19, 4
		c.least, c.most = integerRange(t.Kind)
	case Decimal:
		c.parse = (*Converter).parseDecimal
	case Real, Float:
		c.parse = (*Converter).parseFloat
	case Number:
		c.parse = (*Converter).parseNumber
	case Date, Time, SmallDateTime, DateTime, DateTime2, DateTimeOffset:
		c.parse = (*Converter).parseTemporal
		if c.dates == nil && t.Kind != Time && t.Kind != SmallDateTime {
			c.parse = (*Converter).parseISO
		}
	case Char, VarChar, NChar, NVarChar, Untyped:
		c.parse = (*Converter).parseText
		if known, ok := codePages[t.CodePage]; ok {
			c.encoder = known.NewEncoder()
		}
	case XML:
		c.parse = (*Converter).parseXML
	case Binary, VarBinary:
		c.parse = (*Converter).parseHex
	case GUID:
		c.parse = (*Converter).parseGUID
	default:
		return nil, fmt.Errorf("column %s has a type that bulk copy cannot write, such as sql_variant: leave it out", column.Name)
	}
	if t := column.Type; format.Delimiter != "" && format.Delimiter != "," && t.isNumber() && t.Kind >= Decimal {
		// Where a comma starts a fraction, spreadsheets divide fields with semicolons.
		if format.Delimiter == ";" || t.Kind == Decimal && t.Scale < 3 {
			c.doubtPoints()
		}
	}
	if format.Guessed && column.mayBeGuessed() {
		c.refuseChanges()
	}
	plain := *c
	plain.numbers, plain.dates, c.plain = numberFormat{point: '.', stated: true}, nil, &plain
	return c, nil
}

func (c *Converter) setFormat(format Format) (err error) {
	for _, null := range append([]string{nullWord, " ", "\t", "\u00a0"}, format.NullValues...) {
		if null != "" {
			c.mayBeNull[null[0]] = true
		}
	}
	point := cmp.Or(format.Decimal, ".")
	switch {
	case point != "." && point != ",":
		return fmt.Errorf(`decimal is %q: use "." or ","`, point)
	case format.Thousands == point:
		return errors.New("decimal and thousands must differ: set both")
	case utf8.RuneCountInString(format.Thousands) > 1 || strings.ContainsAny(format.Thousands, "0123456789+-eE"):
		return fmt.Errorf("thousands is %q: use one separator character", format.Thousands)
	}
	c.numbers = numberFormat{point: point[0], group: format.Thousands, stated: format.Decimal != "" || format.Thousands != ""}
	if format.DateFormat != "" {
		c.dates, err = compileDateFormat(format.DateFormat)
	}
	return err
}

const nullWord = "NULL"

// Field converts a field of a file. No Format applies to one that has a type. Errors are *Error.
func (c *Converter) Field(cell *Cell, field *record.Field) error {
	switch field.Type {
	case record.Spelled:
		if text := field.Text; len(text) > 0 && !c.mayBeNull[text[0]] {
			if cell.kind = c.column.Type.Kind; c.parse(c, cell, text) == "" {
				return nil
			}
		}
		return c.unusualText(cell, field.Text, field.Quoted)
	case record.Bytes:
		// These types hold the bytes as they are, so a cell that already lies on them copies nothing.
		if t := &c.column.Type; field.IsGiven && t.Length == 0 && (t.Kind == VarBinary || t.Kind == Untyped || t.Kind == NVarChar) {
			cell.bytes = field.Text[:0]
		}
		return c.Bytes(cell, field.Text)
	default:
		return c.plain.Text(cell, field.Text, false)
	}
}

// Text converts a field of UTF-8 text. Quotes keep text from being a null value. Errors are *Error.
func (c *Converter) Text(cell *Cell, text []byte, quoted bool) error {
	return c.Field(cell, &record.Field{Text: text, Quoted: quoted})
}

// unusualText deals with NULLs, padding and errors.
func (c *Converter) unusualText(cell *Cell, text []byte, quoted bool) error {
	value := text
	if c.isText {
		if !quoted {
			if len(text) == 0 || c.isNullValue(text) {
				return c.setNull(cell, text)
			}
			if string(text) == nullWord && c.doubtsNull() {
				return c.refuse(text, unclearNull)
			}
		}
	} else {
		value = bytes.TrimSpace(text)
		if len(value) == 0 && (!quoted || !c.column.Type.IsBinary()) || string(value) == nullWord || c.isNullValue(value) {
			return c.setNull(cell, text)
		}
	}
	cell.kind = c.column.Type.Kind
	if why := c.parse(c, cell, value); why != "" {
		switch {
		case c.isText || bytes.ContainsFunc(value, func(r rune) bool { return r != '0' && unicode.IsNumber(r) }):
		case new(numeral).read(value, c.numbers) == "": // in null_values, it would take the zeros of other columns too
			why += "; if it means no value, make it NULL in derive"
		default:
			why += "; if it means no value in any column, list it in null_values"
		}
		return c.refuse(text, why)
	}
	return nil
}

// doubtsNull reports whether no key says what the bare word NULL means in this column.
func (c *Converter) doubtsNull() bool {
	return c.column.Nullable && !c.isNullValue(nil) && !c.isNullValue([]byte(nullWord))
}

func (c *Converter) isNullValue(text []byte) bool {
	for _, null := range c.nullValues {
		if string(text) == null {
			return true
		}
	}
	return false
}

func (c *Converter) setNull(cell *Cell, text []byte) error {
	if !c.column.Nullable {
		return c.refuse(text, "no value, and the column is NOT NULL: derive can supply one with REPLACENULL")
	}
	cell.kind, cell.bytes = nullKind, cell.bytes[:0]
	return nil
}

func (c *Converter) refuse(text []byte, why fault) error {
	const shown = 100
	value := string(text[:min(len(text), shown)])
	if len(text) > shown {
		value += "…"
	}
	return &Error{Column: c.column.Name, Value: strings.ToValidUTF8(value, "\uFFFD"), Reason: string(why), Unclear: why.isUnclear()}
}

func (c *Converter) outOfRange() fault { return faultf("out of range for %s", c.column.Type) }
