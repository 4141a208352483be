package column

import (
	"math"
	"strconv"
	"time"

	"github.com/workpile/workpile/executor/internal/record"
)

// The zero Cell is NULL.
const nullKind = Unsupported

// Cell holds one checked value. It owns its bytes and reuses them, so it outlives
// the record it came from, and filling it again allocates nothing.
type Cell struct {
	// bytes is text, binary, a GUID in the order it is written, or a decimal too long for number.
	bytes []byte
	// number is an integer, a decimal times 10^scale, a float's bits, or wall-clock seconds since 1970.
	number int64
	nanos  int32
	offset int16 // minutes east of UTC
	kind   Kind
	scale  uint8
}

// utf8Text marks a varchar that is sent as nvarchar, and so is not held in its code page.
const utf8Text = Untyped

// IsNull reports whether the cell holds NULL.
func (c *Cell) IsNull() bool { return c.kind == nullKind }

// Size is roughly the bytes that the value takes, for capping batches.
func (c *Cell) Size() int { return 8 + len(c.bytes) }

// Copy fills the cell with another's value.
func (c *Cell) Copy(other *Cell) {
	own := append(c.bytes[:0], other.bytes...)
	*c = *other
	c.bytes = own
}

// Shrink lets go of large values, or every cell that is used again would come to keep room for one.
func Shrink(cells []Cell) {
	for i := range cells {
		if len(cells[i].bytes) > 1<<10 {
			cells[i] = Cell{}
		}
	}
}

// Bulk gives the value for go-mssqldb's Bulk.AddRow. It is valid until the cell is filled again.
func (c *Cell) Bulk() any {
	switch c.kind {
	case nullKind:
		return nil
	case Bit:
		return c.number != 0
	case TinyInt, SmallInt, Int, BigInt:
		return c.number
	case Decimal, SmallMoney, Money:
		return c.decimalText() // the driver scales only strings rightly
	case Real, Float:
		return c.float()
	case Date, Time, SmallDateTime, DateTime, DateTime2, DateTimeOffset:
		return c.time()
	case GUID:
		c.bytes = append(c.bytes, c.bytes...)[:16]
		return swapGUID(c.bytes[16:32])
	case NChar, NVarChar, XML, utf8Text:
		return string(c.bytes)
	default:
		if c.bytes == nil {
			return []byte{} // which is not NULL
		}
		return c.bytes
	}
}

func (c *Cell) float() float64 { return math.Float64frombits(uint64(c.number)) }

func (c *Cell) time() time.Time {
	if c.offset == 0 {
		return time.Unix(c.number, int64(c.nanos)).UTC()
	}
	east := int(c.offset) * 60
	return time.Unix(c.number-int64(east), int64(c.nanos)).In(time.FixedZone("", east))
}

func (c *Cell) decimalText() string {
	if len(c.bytes) > 0 {
		return string(c.bytes)
	}
	var text [48]byte
	return string(appendDecimal(text[:0], c.number, int(c.scale)))
}

// appendDecimal writes n / 10^scale.
func appendDecimal(dst []byte, n int64, scale int) []byte {
	var digits [20]byte
	magnitude := uint64(n)
	if n < 0 {
		magnitude = -magnitude
	}
	return record.AppendScaled(dst, n < 0, strconv.AppendUint(digits[:0], magnitude, 10), scale)
}

// appendTemporal writes the text that SQLite's date functions read.
func (c *Cell) appendTemporal(dst []byte) []byte {
	wall := time.Unix(c.number, 0).UTC()
	if c.kind != Time {
		if dst = record.AppendDate(dst, wall); c.kind == Date {
			return dst
		}
		dst = append(dst, ' ')
	}
	hour, minute, second := wall.Clock()
	dst = record.AppendTwoDigits(dst, hour)
	dst = record.AppendTwoDigits(append(dst, ':'), minute)
	dst = record.AppendTwoDigits(append(dst, ':'), second)

	// Types that are declared without a scale show no empty fraction, so they equal datetime('…').
	digits := int(c.scale)
	if c.nanos == 0 && (c.kind == DateTime || digits == 7) {
		digits = 0
	}
	if digits > 0 {
		dst = append(dst, '.')
	}
	for i := range digits {
		dst = append(dst, '0'+byte(int64(c.nanos)/powersOfTen[8-i]%10))
	}
	if c.kind == DateTimeOffset {
		sign, minutes := byte('+'), int(c.offset)
		if minutes < 0 {
			sign, minutes = '-', -minutes
		}
		dst = record.AppendTwoDigits(append(dst, sign), minutes/60)
		dst = record.AppendTwoDigits(append(dst, ':'), minutes%60)
	}
	return dst
}

// Ordinal is a number that differs for any two values, if the cell holds an integer or a date.
func (c *Cell) Ordinal() (n int64, exists bool) {
	return c.number, c.kind >= Bit && c.kind <= BigInt || c.kind == Date
}
