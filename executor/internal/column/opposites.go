package column

import (
	"bytes"

	"github.com/workpile/workpile/executor/internal/record"
)

// A Spelling is a set of ways to write values, which come in opposite pairs. Ledgers store these bits.
type Spelling uint8

// The spellings.
const (
	DayFirst Spelling = 1 << iota
	MonthFirst
	DecimalPoint
	DecimalComma
)

var opposites = []struct {
	one, other         Spelling
	oneText, otherText string
	key                string
}{
	{DayFirst, MonthFirst, "the day before the month", "the month before the day", "date_format"},
	{DecimalPoint, DecimalComma, "a decimal point", "a decimal comma", "decimal and thousands"},
}

// Against describes how two sets contradict each other, and names the key that settles it. That is empty if they do not.
func (s Spelling) Against(earlier Spelling) (own, other, key string) {
	for _, pair := range opposites {
		switch both := pair.one | pair.other; {
		case s&both == pair.one && earlier&both == pair.other:
			return pair.oneText, pair.otherText, pair.key
		case s&both == pair.other && earlier&both == pair.one:
			return pair.otherText, pair.oneText, pair.key
		}
	}
	return "", "", ""
}

// HasSpellings reports whether the column's values can be written in opposite ways, and no key says which.
func (c *Converter) HasSpellings() bool {
	if t := c.column.Type; t.isTemporal() {
		return c.dates == nil && t.Kind != Time
	} else if t.Kind >= Decimal {
		return t.isNumber() && (!c.numbers.stated || c.hasProvenNumbers)
	}
	return c.column.Type.isNumber() && c.hasProvenNumbers // only habits let a separator into an integer
}

// Spelling says how the converter has read a good field, if the field shows that.
func (c *Converter) Spelling(field *record.Field) (_ Spelling, isShown bool) {
	text := field.Text
	switch {
	case field.Type != record.Spelled:
		return 0, true
	case !c.column.Type.isTemporal():
		if bytes.IndexByte(text, '.') < 0 && bytes.IndexByte(text, ',') < 0 || c.isNullValue(bytes.TrimSpace(text)) {
			return 0, false
		} else if c.numbers.point == ',' {
			return DecimalComma, true
		}
		return DecimalPoint, true
	}
	var m moment
	if m.readAny(bytes.TrimSpace(text), c.dateOrder) != "" {
		return 0, false
	}
	return m.order, m.order != 0 || m.day != m.month
}
