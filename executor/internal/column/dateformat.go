package column

import (
	"fmt"
	"slices"
	"strings"
)

// dateFormat is a compiled date_format, in the letters of .NET and T-SQL's FORMAT.
type dateFormat struct {
	text  string
	parts []datePart
	// dateEnd is the number of parts up to the last of year, month and day.
	dateEnd int
	// takesISO is false where an ISO date could be mistaken for this format.
	takesISO bool
}

// datePart is a run of one letter, or with no width a literal byte.
type datePart struct {
	letter byte
	width  int
}

// twoDigitYearCutoff is SQL Server's default: 49 is 2049, and 50 is 1950.
const twoDigitYearCutoff = 49

func compileDateFormat(text string) (*dateFormat, error) {
	f := &dateFormat{text: text}
	order, quoted := "", false
	for i := 0; i < len(text); i++ {
		letter := text[i]
		if letter == '\'' {
			quoted = !quoted
			continue
		}
		if quoted || letter|0x20 < 'a' || letter|0x20 > 'z' || letter == 'T' || letter == 'Z' {
			f.parts = append(f.parts, datePart{letter: letter})
			continue
		}
		width := len(text[i:]) - len(strings.TrimLeft(text[i:], text[i:i+1]))
		if !strings.Contains("yMdHhmsfFtzK", text[i:i+1]) || letter == 'y' && width != 2 && width != 4 {
			return nil, fmt.Errorf("date_format %q: %s is not one of yyyy, yy, MM, MMM, dd, HH, hh, mm, ss, fff, tt and zzz", text, text[i:i+width])
		}
		i += width - 1
		f.parts = append(f.parts, datePart{letter, width})
		if letter == 'y' || letter == 'M' || letter == 'd' && width <= 2 {
			order, f.dateEnd = order+string(letter), len(f.parts)
		}
	}
	once := func(letter string) bool { return strings.Count(order, letter) == 1 }
	switch {
	case order != "" && (!once("y") || !once("M") || strings.Count(order, "d") > 1), order == "" && !f.has('H') && !f.has('h'):
		return nil, fmt.Errorf("date_format %q needs a year and a month, once each: MM is the month, and mm the minute", text)
	case f.has('h') && !f.has('t'):
		return nil, fmt.Errorf("date_format %q has hh without tt: use HH for the 24-hour clock", text)
	}
	f.takesISO = order != "ydM"
	return f, nil
}

func (f *dateFormat) has(letter byte) bool {
	return slices.ContainsFunc(f.parts, func(part datePart) bool { return part.letter == letter && part.width > 0 })
}

// read also takes ISO dates and bare times, since one format serves all of a file's columns.
func (f *dateFormat) read(m *moment, text []byte) fault {
	if f.match(m, text, f.parts) {
		return ""
	}
	if f.dateEnd > 0 && f.match(m, text, f.parts[:f.dateEnd]) {
		return ""
	}
	iso := len(text) >= 10 && text[4] == '-' && text[7] == '-' && f.takesISO
	if m.readAny(text, 0) == "" && (iso || !m.hasDate) {
		return ""
	}
	return faultf("does not match date_format %s", f.text)
}

// match reads the parts. A time in any usual spelling may follow a bare date.
func (f *dateFormat) match(m *moment, text []byte, parts []datePart) bool {
	*m = moment{day: 1, hasDate: f.dateEnd > 0}
	c := cursor{text: text}
	for i, part := range parts {
		// Without a separator, only the full width tells where a number ends.
		packed := i > 0 && parts[i-1].width > 0 || i+1 < len(parts) && parts[i+1].width > 0
		if !c.part(m, part, packed) {
			return false
		}
	}
	m.expected = c.done()
	return c.done() || !m.hasTime && !isDigit(c.peek()) && c.clockAfterDate(m)
}

func (c *cursor) part(m *moment, part datePart, packed bool) bool {
	if part.width == 0 {
		return c.take(part.letter)
	}
	least := 1
	if packed {
		least = min(part.width, 2)
	}
	switch part.letter {
	case 'y':
		ok := c.field(&m.year, part.width, part.width)
		if part.width == 2 {
			if m.year += 1900; m.year <= 1900+twoDigitYearCutoff {
				m.year += 100
			}
		}
		return ok
	case 'M':
		if part.width > 2 {
			return c.monthName(m)
		}
		return c.field(&m.month, least, 2)
	case 'd':
		if part.width > 2 {
			return c.weekday()
		}
		return c.field(&m.day, least, 2)
	case 'H', 'h':
		m.hasTime = true
		return c.field(&m.hour, least, 2)
	case 'm':
		return c.field(&m.minute, least, 2)
	case 's':
		return c.field(&m.second, least, 2)
	case 'f', 'F':
		return c.fraction(m)
	case 't':
		return c.meridiem(m)
	default:
		return c.zone(m)
	}
}
