package column

import (
	"bytes"
	"time"
)

const notADate fault = "not a date or time in a known spelling: set date_format"

// readAny takes every spelling that can mean only one moment, given the order if that is known.
func (m *moment) readAny(text []byte, order Spelling) fault {
	*m = moment{}
	c := cursor{text: text}
	if c.clock(m) && c.done() {
		return ""
	}
	*m, c.at = moment{order: order}, 0
	if why := c.date(m); why != "" {
		return why
	}
	if !c.clockAfterDate(m) {
		return notADate
	}
	return ""
}

// cursor walks the text of a date or time.
type cursor struct {
	text []byte
	at   int
}

func (c *cursor) done() bool { return c.at == len(c.text) }

func (c *cursor) peek() byte {
	if c.done() {
		return 0
	}
	return c.text[c.at]
}

func (c *cursor) take(b byte) bool {
	if c.done() || c.text[c.at] != b {
		return false
	}
	c.at++
	return true
}

// skip passes any run of the given characters.
func (c *cursor) skip(set string) { c.at = len(c.text) - len(bytes.TrimLeft(c.text[c.at:], set)) }

func (c *cursor) word(word string) bool {
	end := c.at + len(word)
	if end > len(c.text) || !bytes.EqualFold(c.text[c.at:end], []byte(word)) {
		return false
	}
	c.at = end
	return true
}

// number reads at most the given number of digits.
func (c *cursor) number(most int) (value, digits int) {
	for ; digits < most && isDigit(c.peek()); digits++ {
		value = value*10 + int(c.text[c.at]-'0')
		c.at++
	}
	return value, digits
}

func (c *cursor) field(into *int, least, most int) bool {
	value, digits := c.number(most)
	*into = value
	return digits >= least
}

func (c *cursor) monthName(m *moment) bool {
	for month := time.January; month <= time.December; month++ {
		if name := month.String(); c.word(name) || month == time.September && c.word("Sept") || c.word(name[:3]) {
			m.month = int(month)
			return true
		}
	}
	return false
}

func (c *cursor) weekday() bool {
	for day := time.Sunday; day <= time.Saturday; day++ {
		if c.word(day.String()) || c.word(day.String()[:3]) {
			return true
		}
	}
	return false
}

func (c *cursor) date(m *moment) fault {
	const gaps = " ,-/."
	m.hasDate = true
	if !isDigit(c.peek()) && c.weekday() {
		c.skip(" ,.")
	}
	first, digits := c.number(8)
	gap := c.peek()
	switch digits {
	case 8:
		m.year, m.month, m.day = first/10000, first/100%100, first%100
		if m.year < 1300 && m.year > 1 { // 01021103 may as well start with a day or a month
			return notADate
		}
		return ""
	case 4:
		m.year = first
		if c.word("年") {
			return dateIf(c.field(&m.month, 1, 2) && c.word("月") && c.field(&m.day, 1, 2) && c.word("日"))
		}
		c.skip(gaps)
		return dateIf((c.field(&m.month, 1, 2) || c.monthName(m)) && c.take(gap) && c.field(&m.day, 1, 2) && !isDigit(c.peek()))
	case 0:
		if !c.monthName(m) {
			return notADate
		}
		if c.skip(gaps); !c.field(&m.day, 1, 2) || isDigit(c.peek()) {
			return notADate
		}
		c.ordinal()
	case 1, 2:
		c.ordinal()
		if c.skip(gaps); isDigit(c.peek()) {
			return c.numericDate(m, first, gap)
		}
		if m.day = first; !c.monthName(m) {
			return notADate
		}
	default:
		return notADate
	}
	c.skip(gaps)
	return c.year(m)
}

func (c *cursor) ordinal() { _ = c.word("st") || c.word("nd") || c.word("rd") || c.word("th") }

func dateIf(ok bool) fault {
	if ok {
		return ""
	}
	return notADate
}

func (c *cursor) year(m *moment) fault {
	var digits int
	if m.year, digits = c.number(5); digits == 2 {
		return "a year of two digits is ambiguous: set date_format, such as dd/MM/yy or d-MMM-yy"
	}
	return dateIf(digits == 4)
}

// numericDate reads the rest of a date whose year comes last.
func (c *cursor) numericDate(m *moment, first int, gap byte) fault {
	second, _ := c.number(2)
	if !c.take(gap) {
		return notADate
	}
	if why := c.year(m); why != "" {
		return why
	}
	switch {
	case first > 12:
		m.order = DayFirst
	case second > 12:
		m.order = MonthFirst
	case first != second && m.order == 0:
		return unclearDateOrder + faultf(" to dd%[1]cMM%[1]cyyyy or MM%[1]cdd%[1]cyyyy", gap)
	}
	if m.month, m.day = first, second; m.order == DayFirst {
		m.month, m.day = second, first
	}
	return ""
}

// clockAfterDate reads to the end: nothing, or a time.
func (c *cursor) clockAfterDate(m *moment) bool {
	if c.done() {
		return true
	}
	if !c.take('T') {
		c.skip(" ,")
	}
	start := c.at
	if packed, digits := c.number(7); digits == 6 {
		m.hour, m.minute, m.second, m.hasTime = packed/10000, packed/100%100, packed%100, true
		return c.clockEnd(m) && c.done()
	}
	c.at = start
	return c.clock(m) && c.done()
}

func (c *cursor) clock(m *moment) bool {
	m.hasTime = true
	if !c.field(&m.hour, 1, 2) || !c.take(':') || !c.field(&m.minute, 2, 2) {
		return false
	}
	if c.take(':') {
		if !c.field(&m.second, 2, 2) {
			return false
		}
		if c.take(':') { // SQL Server's styles 9, 13 and 14
			ok := c.field(&m.nanos, 3, 3)
			if m.nanos *= 1e6; !ok {
				return false
			}
		}
	} else if c.peek() == '.' || c.peek() == ',' {
		return false // a fraction of a minute
	}
	return c.clockEnd(m)
}

// clockEnd reads what may follow the seconds.
func (c *cursor) clockEnd(m *moment) bool {
	if (c.take('.') || c.take(',')) && !c.fraction(m) {
		return false
	}
	if c.done() {
		return true
	}
	if c.skip(" \u00a0\u202f"); c.peek()|0x20 == 'a' || c.peek()|0x20 == 'p' {
		if !c.meridiem(m) {
			return false
		}
		c.skip(" ")
	}
	return c.done() || c.zone(m)
}

func (c *cursor) fraction(m *moment) bool {
	value, digits := c.number(9)
	m.nanos = value * int(powersOfTen[9-digits])
	for isDigit(c.peek()) {
		c.at++
	}
	return digits > 0
}

func (c *cursor) meridiem(m *moment) bool {
	switch {
	case c.word("AM"):
		if m.hour > 12 {
			return false
		}
		m.hour %= 12
	case c.word("PM"):
		if m.hour < 12 {
			m.hour += 12
		}
	default:
		return false
	}
	return true
}

func (c *cursor) zone(m *moment) bool {
	m.hasOffset = true
	if c.take('Z') || (c.word("UTC") || c.word("GMT")) && c.done() {
		return true
	}
	west := c.take('-')
	var hours, minutes int
	if !west && !c.take('+') || !c.field(&hours, 1, 2) {
		return false
	}
	if (c.take(':') || isDigit(c.peek())) && !c.field(&minutes, 2, 2) {
		return false
	}
	if m.offset = hours*60 + minutes; west {
		m.offset = -m.offset
	}
	return minutes < 60
}
