package column

import (
	"bytes"
	"time"
)

// moment is a date and time as written, before any check.
type moment struct {
	year, month, day            int
	hour, minute, second, nanos int
	offset                      int // minutes east of UTC
	hasDate, hasTime, hasOffset bool
	order                       Spelling // DayFirst or MonthFirst in a date that ends with its year, or zero if that is unknown
	// expected is set when date_format spells out every part, so the column may drop some.
	expected bool
}

const (
	secondsPerDay = 24 * 60 * 60
	maxOffset     = 14 * 60
)

var (
	firstSecond        = daysSince1970(1, 1, 1) * secondsPerDay
	lastSecond         = daysSince1970(9999, 12, 31)*secondsPerDay + secondsPerDay - 1
	firstDateTime      = daysSince1970(1753, 1, 1) * secondsPerDay
	firstSmallDateTime = daysSince1970(1900, 1, 1) * secondsPerDay
	lastSmallDateTime  = daysSince1970(2079, 6, 6)*secondsPerDay + secondsPerDay - 1
)

var daysInMonth = [...]int{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

func validDate(year, month, day int) bool {
	return year >= 1 && year <= 9999 && month >= 1 && month <= 12 && day >= 1 &&
		(day <= daysInMonth[month-1] || day == 29 && year%4 == 0 && (year%100 != 0 || year%400 == 0))
}

// daysSince1970 counts years from March, which puts the leap day last.
func daysSince1970(year, month, day int) int64 {
	const daysTo1970 = 719469
	early := uint32(14-month) / 12
	years, months := uint32(year)-early, uint32(month)+12*early-3
	return int64(years*365+years/4-years/100+years/400+(153*months+2)/5) + int64(day) - daysTo1970
}

// isDayZero reports whether the date is one that programs write beside a time that has none.
func (m *moment) isDayZero() bool {
	return m.month == 1 && m.day == 1 && (m.year == 1 || m.year == 1900) || m.year == 1899 && m.month == 12 && m.day >= 30
}

func (c *Converter) parseTemporal(cell *Cell, text []byte) fault {
	var m moment
	if why := c.readMoment(&m, text); why == notADate && isSerial(text) {
		return "a count of days or seconds is no date: save it as a date, or convert it with DATEADD in derive"
	} else if why != "" {
		return why
	}
	return c.setMoment(cell, &m)
}

// isSerial reports whether text has as many digits as a spreadsheet's day or a Unix time.
func isSerial(text []byte) bool {
	whole, _, _ := bytes.Cut(text, []byte("."))
	_, _, isNumber := shortNumber(whole, '.')
	return isNumber && (len(whole) == 5 || len(whole) == 10 || len(whole) == 13)
}

func (c *Converter) readMoment(m *moment, text []byte) fault {
	if c.dates != nil {
		return c.dates.read(m, text)
	}
	return m.readAny(text, c.dateOrder)
}

func momentOf(t time.Time) moment {
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	_, east := t.Zone()
	return moment{
		year: year, month: int(month), day: day, hour: hour, minute: minute, second: second, nanos: t.Nanosecond(),
		offset: east / 60, hasDate: true, hasTime: true, hasOffset: true, expected: true,
	}
}

// setMoment checks and rounds as INSERT does.
func (c *Converter) setMoment(cell *Cell, m *moment) fault {
	t := &c.column.Type
	clock := int64(m.hour*3600 + m.minute*60 + m.second)
	switch {
	case m.hasDate && !validDate(m.year, m.month, m.day):
		return "no such date"
	case m.hour > 23 || m.minute > 59 || m.second > 59 || m.offset > maxOffset || m.offset < -maxOffset:
		return "no such time"
	case !m.hasDate && t.Kind != Time:
		return "a time without a date"
	case !m.hasTime && t.Kind == Time:
		return "a date without a time"
	case m.expected:
	case t.Kind == Date && (clock != 0 || m.nanos != 0):
		return "a date column would lose the time: to allow that, spell the time in date_format"
	case t.Kind == Time && m.hasDate && !m.isDayZero():
		return "a time column would lose the date: to allow that, spell the date in date_format"
	case t.Kind != DateTimeOffset && m.offset != 0:
		return "the column would lose the offset: use datetimeoffset, or spell it as zzz in date_format to keep the local time"
	}

	seconds, nanos := clock, int64(m.nanos)
	least, most := int64(0), int64(secondsPerDay-1)
	if t.Kind != Time {
		seconds += daysSince1970(m.year, m.month, m.day) * secondsPerDay
		least, most = firstSecond, lastSecond
	}
	cell.offset, cell.scale, cell.bytes = 0, uint8(t.Scale), cell.bytes[:0]
	switch t.Kind {
	case Date:
		seconds, nanos = seconds-clock, 0
	case DateTime:
		ticks := (nanos*3 + 5e6) / 1e7 // of 1/300 second
		seconds, nanos = seconds+ticks/300, (ticks%300*10+1)/3*1e6
		least, cell.scale = firstDateTime, 3
	case SmallDateTime:
		if seconds -= int64(m.second); int64(m.second)*300+(nanos*3+5e6)/1e7 >= 30*300 {
			seconds += 60
		}
		nanos, least, most = 0, firstSmallDateTime, lastSmallDateTime
	default:
		if nanos != 0 {
			unit := powersOfTen[9-t.Scale]
			if nanos = (nanos + unit/2) / unit * unit; nanos == 1e9 && seconds == most {
				nanos -= unit // the type's last instant does not wrap
			} else if nanos == 1e9 {
				seconds, nanos = seconds+1, 0
			}
		}
		if t.Kind == DateTimeOffset {
			cell.offset = int16(m.offset)
		}
	}
	if utc := seconds - int64(cell.offset)*60; min(seconds, utc) < least || max(seconds, utc) > most {
		return c.outOfRange()
	}
	cell.number, cell.nanos = seconds, int32(nanos)
	return ""
}
