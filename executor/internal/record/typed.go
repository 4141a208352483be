package record

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// These spell values in the one form of their Type.

// AppendFloat uses an exponent only for a very large or very small number.
func AppendFloat(dst []byte, f float64, bits int) []byte {
	if size := max(f, -f); size != 0 && (size < 1e-7 || size >= 1e21) {
		return strconv.AppendFloat(dst, f, 'e', -1, bits)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, bits)
}

// AppendScaled writes digits, which are a number times 10^scale, with their point.
func AppendScaled(dst []byte, negative bool, digits []byte, scale int) []byte {
	if negative {
		dst = append(dst, '-')
	}
	whole := max(len(digits)-scale, 0)
	if dst = append(dst, digits[:whole]...); whole == 0 {
		dst = append(dst, '0')
	}
	if scale == 0 {
		return dst
	}
	dst = append(dst, '.')
	for range scale - len(digits) {
		dst = append(dst, '0')
	}
	return append(dst, digits[whole:]...)
}

// AppendTwoDigits writes a number from 0 to 99.
func AppendTwoDigits(dst []byte, n int) []byte { return append(dst, byte('0'+n/10), byte('0'+n%10)) }

// AppendDate writes yyyy-MM-dd.
func AppendDate(dst []byte, t time.Time) []byte {
	year, month, day := t.Date()
	if year < 0 || year > 9999 {
		return t.AppendFormat(dst, time.DateOnly)
	}
	dst = AppendTwoDigits(AppendTwoDigits(dst, year/100), year%100)
	dst = AppendTwoDigits(append(dst, '-'), int(month))
	return AppendTwoDigits(append(dst, '-'), day)
}

// appendClock takes any number of hours.
func appendClock(dst []byte, nanos int64) []byte {
	seconds := nanos / 1e9
	if seconds < 10*3600 {
		dst = append(dst, '0')
	}
	dst = strconv.AppendInt(dst, seconds/3600, 10)
	dst = AppendTwoDigits(append(dst, ':'), int(seconds/60%60))
	dst = AppendTwoDigits(append(dst, ':'), int(seconds%60))
	if nanos%1e9 == 0 {
		return dst
	}
	point := len(dst)
	dst = strconv.AppendInt(dst, 1e9+nanos%1e9, 10)
	dst[point] = '.'
	return bytes.TrimRight(dst, "0")
}

func appendDateTime(dst []byte, t time.Time) []byte {
	return appendClock(append(AppendDate(dst, t), ' '), nanosOfDay(t))
}

func nanosOfDay(t time.Time) int64 {
	hour, minute, second := t.Clock()
	return int64(hour*3600+minute*60+second)*1e9 + int64(t.Nanosecond())
}

// appendJSONString leaves bytes that are not UTF-8 as they are, for the caller to refuse.
func appendJSONString(dst []byte, text string) []byte {
	dst = append(dst, '"')
	for i := range len(text) {
		switch b := text[i]; {
		case b >= ' ' && b != '"' && b != '\\':
			dst = append(dst, b)
		case strings.IndexByte(shortEscapes, b) >= 0:
			dst = append(dst, '\\', `"\nrt`[strings.IndexByte(shortEscapes, b)])
		default:
			dst = fmt.Appendf(dst, `\u%04x`, b)
		}
	}
	return append(dst, '"')
}

const shortEscapes = "\"\\\n\r\t"
