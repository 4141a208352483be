package record

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/workpile/workpile/catalog/expr"
)

// A parquetLeaf is a column of plain values, as it is read.
type parquetLeaf struct {
	column    *parquet.Column
	valueType ValueType
	spell     func(dst []byte, value parquet.Value) []byte
	fieldType Type
	// isJSON says that its values are spelled as JSON.
	isJSON bool

	reader        parquet.ColumnChunkValueReader
	buffer, ahead []parquet.Value
	err           error
}

func (l *parquetLeaf) start(chunk parquet.ColumnChunk) {
	if l.buffer == nil {
		l.buffer = make([]parquet.Value, 128)
	}
	l.reader = parquet.NewColumnChunkValueReader(chunk)
}

func (l *parquetLeaf) close() {
	if reader := l.reader; reader != nil {
		l.reader, l.ahead, l.err = nil, nil, nil
		reader.Close()
	}
}

// hasMore ends the life of the values taken so far.
func (l *parquetLeaf) hasMore() bool {
	for len(l.ahead) == 0 && l.err == nil {
		var n int
		n, l.err = l.reader.ReadValues(l.buffer)
		if l.ahead = l.buffer[:n]; n == 0 && l.err == nil {
			l.err = io.ErrNoProgress
		}
	}
	return len(l.ahead) > 0
}

func (l *parquetLeaf) peek() (*parquet.Value, error) {
	if len(l.ahead) > 0 || l.hasMore() {
		return &l.ahead[0], nil
	} else if errors.Is(l.err, io.EOF) {
		return nil, errors.New("a column has fewer values than its row group has rows")
	}
	return nil, l.err
}

func (l *parquetLeaf) take() (*parquet.Value, error) {
	value, err := l.peek()
	if err == nil {
		l.ahead = l.ahead[1:]
	}
	return value, err
}

func spellBytes(dst []byte, value parquet.Value) []byte { return append(dst, value.ByteArray()...) }

func wholeNumber(value parquet.Value) int64 {
	if value.Kind() == parquet.Int32 {
		return int64(value.Int32())
	}
	return value.Int64()
}

func newParquetLeaf(column *parquet.Column) (*parquetLeaf, error) {
	l, t := &parquetLeaf{column: column}, column.Type()
	var logical format.LogicalTypeValue
	if t.LogicalType() != nil {
		logical = t.LogicalType().Value
	}
	switch logical := logical.(type) {
	case *format.StringType, *format.EnumType, *format.JsonType:
		_, l.isJSON = logical.(*format.JsonType)
		l.is(expr.String, Spelled, spellBytes)
	case *format.NullType:
		l.is(expr.Unknown, Spelled, spellBytes)
	case *format.UUIDType:
		l.is(expr.GUID, Spelled, func(dst []byte, v parquet.Value) []byte { return append(dst, uuid.UUID(v.ByteArray()).String()...) })
	case *format.DecimalType:
		const maxScale = 1000
		if logical.Scale < 0 || logical.Scale > maxScale {
			return nil, fmt.Errorf("is a decimal with a scale of %d", logical.Scale)
		}
		l.is(expr.Decimal, Number, func(dst []byte, v parquet.Value) []byte { return appendDecimal(dst, v, int(logical.Scale)) })
		l.valueType.Scale = int(logical.Scale)
	case *format.DateType:
		l.is(expr.Date, Moment, func(dst []byte, v parquet.Value) []byte {
			return AppendDate(dst, time.Unix(int64(v.Int32())*secondsPerDay, 0).UTC())
		})
	case *format.TimeType:
		tick := nanosOf(logical.Unit)
		l.is(expr.Time, Moment, func(dst []byte, v parquet.Value) []byte {
			if ticks := wholeNumber(v); ticks >= 0 && ticks <= secondsPerDay*1e9/tick {
				return appendClock(dst, ticks*tick)
			}
			return strconv.AppendInt(dst, wholeNumber(v), 10) // which no time column takes
		})
	case *format.TimestampType:
		l.isTimestamp(nanosOf(logical.Unit), logical.IsAdjustedToUTC)
	case *format.Float16Type:
		l.is(expr.Double, Number, func(dst []byte, v parquet.Value) []byte {
			return AppendFloat(dst, halfFloat(binary.LittleEndian.Uint16(v.ByteArray())), 64)
		})
	case *format.IntType:
		switch l.isPhysical(t); {
		case logical.IsSigned:
		case t.Kind() == parquet.Int32:
			l.spell = func(dst []byte, v parquet.Value) []byte { return strconv.AppendUint(dst, uint64(v.Uint32()), 10) }
		default:
			l.is(expr.Decimal, Number, func(dst []byte, v parquet.Value) []byte { return strconv.AppendUint(dst, v.Uint64(), 10) })
		}
	default:
		l.isPhysical(t)
	}
	return l, nil
}

const secondsPerDay = 24 * 60 * 60

func (l *parquetLeaf) is(valueType expr.Type, fieldType Type, spell func([]byte, parquet.Value) []byte) {
	l.valueType.Type, l.fieldType, l.spell = valueType, fieldType, spell
}

func nanosOf(unit format.TimeUnit) int64 {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return 1e6
	case *format.MicroSeconds:
		return 1e3
	}
	return 1
}

func (l *parquetLeaf) isTimestamp(tick int64, isUTC bool) {
	valueType, zone, perSecond := expr.DateTime, "", 1e9/tick
	if isUTC {
		valueType, zone = expr.DateTimeOffset, "Z"
	}
	l.is(valueType, Moment, func(dst []byte, v parquet.Value) []byte {
		return append(appendDateTime(dst, time.Unix(v.Int64()/perSecond, v.Int64()%perSecond*tick).UTC()), zone...)
	})
}

// isPhysical is for a column that says no more than how it is stored.
func (l *parquetLeaf) isPhysical(t parquet.Type) {
	switch t.Kind() {
	case parquet.Boolean:
		l.is(expr.Bool, Boolean, func(dst []byte, v parquet.Value) []byte { return strconv.AppendBool(dst, v.Boolean()) })
	case parquet.Int32, parquet.Int64:
		l.is(expr.Int64, Number, func(dst []byte, v parquet.Value) []byte { return strconv.AppendInt(dst, wholeNumber(v), 10) })
	case parquet.Float:
		l.is(expr.Double, Number, func(dst []byte, v parquet.Value) []byte { return AppendFloat(dst, float64(v.Float()), 32) })
	case parquet.Double:
		l.is(expr.Double, Number, func(dst []byte, v parquet.Value) []byte { return AppendFloat(dst, v.Double(), 64) })
	case parquet.Int96: // the timestamp of Spark, Hive and Impala: nanoseconds, and a Julian day
		l.is(expr.DateTime, Moment, func(dst []byte, v parquet.Value) []byte {
			const julian1970 = 2440588
			parts := v.Int96()
			return appendDateTime(dst, time.Unix((int64(int32(parts[2]))-julian1970)*secondsPerDay, int64(parts[1])<<32|int64(parts[0])).UTC())
		})
	default:
		l.is(expr.Bytes, Bytes, spellBytes)
		if converted := t.ConvertedType(); converted != nil && *converted == deprecated.Interval {
			l.is(expr.String, Spelled, spellInterval)
			l.isJSON = true
		}
	}
}

func spellInterval(dst []byte, value parquet.Value) []byte {
	part := func(i int) uint32 { return binary.LittleEndian.Uint32(value.ByteArray()[4*i:]) }
	return fmt.Appendf(dst, `{"months":%d,"days":%d,"milliseconds":%d}`, part(0), part(1), part(2))
}

func halfFloat(bits uint16) float64 {
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	}
	return math.NaN()
}

func appendDecimal(dst []byte, value parquet.Value, scale int) []byte {
	var buffer [48]byte
	var digits []byte
	if kind := value.Kind(); kind == parquet.Int32 || kind == parquet.Int64 {
		digits = strconv.AppendInt(buffer[:0], wholeNumber(value), 10)
	} else {
		digits = appendTwosComplement(buffer[:0], value.ByteArray())
	}
	digits, isNegative := bytes.CutPrefix(digits, []byte("-"))
	return AppendScaled(dst, isNegative, digits, scale)
}

func appendTwosComplement(dst, stored []byte) []byte {
	for len(stored) > 1 && (stored[0] == 0 && stored[1] < 0x80 || stored[0] == 0xFF && stored[1] >= 0x80) {
		stored = stored[1:]
	}
	isNegative := len(stored) > 0 && stored[0] >= 0x80
	if len(stored) <= 8 {
		var n int64
		if isNegative {
			n = -1
		}
		for _, b := range stored {
			n = n<<8 | int64(b)
		}
		return strconv.AppendInt(dst, n, 10)
	} else if len(stored) > 1024 {
		return append(dst, "1e9999"...) // which no column takes, and would take minutes to spell
	}
	n := new(big.Int).SetBytes(stored)
	if isNegative {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(stored))))
	}
	return append(dst, n.String()...)
}
