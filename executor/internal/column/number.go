package column

import (
	"bytes"
	"math"
	"strconv"

	"github.com/workpile/workpile/executor/internal/record"
)

const (
	maxPrecision = 38
	// maxShortDigits always fit an int64.
	maxShortDigits = 18
	// floatDigits always survive a float64.
	floatDigits = 15
)

var powersOfTen = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

func integerRange(kind Kind) (least, most int64) {
	switch kind {
	case TinyInt:
		return 0, math.MaxUint8
	case SmallInt:
		return math.MinInt16, math.MaxInt16
	case Int, SmallMoney:
		return math.MinInt32, math.MaxInt32
	default:
		return math.MinInt64, math.MaxInt64
	}
}

var bitWords = [...]string{"false", "true", "no", "yes", "f", "t", "n", "y", "0", "1", "0.0", "1.0", "0", "-1"}

func (c *Converter) parseBit(cell *Cell, text []byte) fault {
	cell.bytes = cell.bytes[:0]
	if len(text) == 1 && text[0]-'0' <= 1 {
		cell.number = int64(text[0] - '0')
		return ""
	}
	for i, word := range bitWords {
		if len(text) == len(word) && bytes.EqualFold(text, []byte(word)) {
			cell.number = int64(i % 2)
			return ""
		}
	}
	return "not a bit: use 1, 0, true, false, yes or no"
}

func (c *Converter) parseInteger(cell *Cell, text []byte) fault {
	n, fraction, ok := shortNumber(text, c.numbers.point)
	if !ok || fraction > 0 {
		var why fault
		if n, why = c.longInteger(text); why != "" {
			return why
		}
	}
	if n < c.least || n > c.most {
		return c.outOfRange()
	}
	cell.number, cell.bytes = n, cell.bytes[:0]
	return ""
}

func (c *Converter) longInteger(text []byte) (int64, fault) {
	var number numeral
	why := number.read(text, c.numbers)
	switch {
	case why == unclearSeparators, why == "" && !c.numbers.stated && number.fraction == 3 && number.point >= 1 && number.point <= 3:
		return 0, unclearSeparators + ", or it is not an integer" // 1.000 may be a thousand
	case why != "", number.count > number.point:
		return 0, "not an integer"
	case number.hasExponent && !number.isExact(text):
		return 0, "not an integer: an exponent may hide lost digits"
	}
	n, ok := number.scaled(0)
	if !ok {
		return 0, c.outOfRange()
	}
	return n, ""
}

func (c *Converter) parseDecimal(cell *Cell, text []byte) fault {
	t := &c.column.Type
	cell.scale, cell.bytes = uint8(t.Scale), cell.bytes[:0]
	n, fraction, ok := shortNumber(text, c.numbers.point)
	shift := t.Scale - fraction
	if !ok || shift < 0 || len(text)+shift > maxShortDigits {
		return c.longDecimal(cell, text)
	}
	n *= powersOfTen[shift]
	if t.Precision <= maxShortDigits && max(n, -n) >= powersOfTen[t.Precision] || t.Kind == SmallMoney && (n < c.least || n > c.most) {
		return c.outOfRange()
	}
	cell.number = n
	return ""
}

const tooExactForSQLite fault = "SQLite keeps only 15 digits of a number that is not a 64-bit integer: declare the column as text"

func (c *Converter) longDecimal(cell *Cell, text []byte) fault {
	t := &c.column.Type
	money := t.Kind != Decimal
	var number numeral
	if why := number.read(text, c.numbers); why != "" {
		return why
	}
	number.round(t.Scale)
	n, short := number.scaled(t.Scale)
	if number.point > t.Precision-t.Scale || money && (!short || n < c.least || n > c.most) {
		return c.outOfRange()
	}
	if t.onSQLite && number.count > floatDigits {
		if _, whole := number.scaled(0); !whole {
			return tooExactForSQLite
		}
	}
	if cell.number = n; !short {
		length := number.point + t.Scale
		for i := number.count; i < length; i++ {
			number.digits[i] = '0'
		}
		cell.bytes = record.AppendScaled(cell.bytes, number.negative, number.digits[:length], t.Scale)
	}
	return ""
}

func (c *Converter) parseFloat(cell *Cell, text []byte) fault {
	if n, fraction, ok := shortNumber(text, c.numbers.point); ok {
		// Both sides are exact, so the quotient is rounded once, as ParseFloat rounds.
		f := float64(n) / float64(powersOfTen[fraction])
		if c.column.Type.Kind == Real {
			f = float64(float32(f))
		}
		cell.number, cell.bytes = int64(math.Float64bits(f)), cell.bytes[:0]
		return ""
	}
	var number numeral
	if why := number.read(text, c.numbers); why != "" {
		return why
	}
	plain := append(append(cell.bytes[:0], "0."...), number.digits[:number.count]...)
	cell.bytes = strconv.AppendInt(append(plain, 'e'), int64(number.point), 10)
	f, err := strconv.ParseFloat(string(cell.bytes), 64)
	if err != nil {
		return c.outOfRange()
	}
	if number.negative {
		f = -f
	}
	return c.setFloat(cell, f)
}

func (c *Converter) setFloat(cell *Cell, f float64) fault {
	smallest := 0x1p-1022
	if c.column.Type.Kind == Real {
		f, smallest = float64(float32(f)), 0x1p-126
	}
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return c.outOfRange()
	}
	if math.Abs(f) < smallest {
		f = 0 // below SQL Server's range
	}
	cell.number, cell.bytes = int64(math.Float64bits(f)), cell.bytes[:0]
	return ""
}

func (c *Converter) parseNumber(cell *Cell, text []byte) fault {
	var number numeral
	if why := number.read(text, c.numbers); why != "" {
		return why
	}
	if n, whole := number.scaled(0); whole {
		cell.kind, cell.number, cell.bytes = BigInt, n, cell.bytes[:0]
		return ""
	}
	if number.count > floatDigits+2 { // a float prints as up to 17 digits
		return tooExactForSQLite
	}
	cell.kind = Float
	return c.parseFloat(cell, text)
}
