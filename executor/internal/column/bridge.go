package column

import (
	"database/sql/driver"
	"strconv"
	"strings"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/executor/internal/record"
)

// ValueType is the type that an expression sees in a column of this type.
func (t Type) ValueType() expr.Type {
	switch t.Kind {
	case Bit:
		return expr.Bool
	case TinyInt, SmallInt, Int, BigInt:
		return expr.Int64
	case Decimal, SmallMoney, Money:
		return expr.Decimal
	case Real, Float, Number:
		return expr.Double
	case Date:
		return expr.Date
	case Time:
		return expr.Time
	case SmallDateTime, DateTime, DateTime2:
		return expr.DateTime
	case DateTimeOffset:
		return expr.DateTimeOffset
	case Binary, VarBinary:
		return expr.Bytes
	case GUID:
		return expr.GUID
	default:
		return expr.String
	}
}

// OperandType is the type in `derive` of a field that fills such a column.
func (t Type) OperandType() expr.Type {
	if t.Kind == GUID {
		return expr.String
	}
	return t.ValueType()
}

// Declared is the type as a file's format knows it.
func (t Type) Declared() record.ValueType {
	const moneyScale = 4
	switch t.Kind {
	case Decimal:
		return record.ValueType{Type: expr.Decimal, Scale: t.Scale}
	case Money, SmallMoney:
		return record.ValueType{Type: expr.Decimal, Scale: moneyScale}
	}
	return record.ValueType{Type: t.ValueType()}
}

// Value gives the cell to an expression. NULL has no type, and text must not be in a code page.
func (c *Cell) Value() expr.Value {
	var value expr.Value
	valueType := Type{Kind: c.kind}.ValueType()
	switch {
	case c.IsNull():
		return value
	case valueType == expr.Bool, valueType == expr.Int64:
		value = expr.NewInt(c.number)
	case valueType == expr.Decimal && len(c.bytes) == 0:
		value = expr.NewDecimal(c.number, int(c.scale))
	case valueType == expr.Double:
		value = expr.NewFloat(c.float())
	case valueType == expr.DateTimeOffset:
		value = expr.NewDateTimeOffset(c.time())
	case valueType >= expr.Date && valueType <= expr.Time:
		value = expr.NewDateTime(c.time())
	case valueType == expr.Bytes:
		value = expr.NewBytes(c.bytes)
	case valueType == expr.GUID:
		value = expr.NewString(string(appendGUID(nil, c.bytes)))
	default:
		value = expr.NewString(string(c.bytes))
	}
	value, _ = value.Convert(valueType) // a cell holds only what its type can
	return value
}

// Set fills a cell with an expression's value. A string is read as a quoted field is, and no Format
// applies to any other type. Errors are *Error, and show no sensitive value.
func (c *Converter) Set(cell *Cell, value expr.Value) error {
	if c.takeUnchanged(cell, value) {
		return nil
	}
	err := c.set(cell, value)
	if err != nil && value.Sensitive() {
		return c.refuse([]byte(expr.Redacted), faultf("a sensitive value does not fit %s", c.column.Type))
	}
	return err
}

// Value is Set for a Go value that a query could take. A time's zone is dropped.
func (c *Converter) Value(cell *Cell, plain any) error {
	var value expr.Value
	plain, err := driver.DefaultParameterConverter.ConvertValue(plain)
	if err == nil {
		value, err = expr.FromDriver(plain, "")
	}
	if err != nil {
		return c.refuse(nil, faultf("it cannot be stored: %v", err))
	}
	return c.Set(cell, value)
}

func (c *Converter) set(cell *Cell, value expr.Value) error {
	var why fault
	target := &c.column.Type
	cell.kind = target.Kind
	switch kind := value.Type(); {
	case value.IsNull():
		return c.setNull(cell, nil)
	case kind == expr.String, kind == expr.GUID:
		return c.Text(cell, readOnly(value.Text()), true)
	case kind == expr.Bytes:
		return c.Bytes(cell, value.Bytes())
	case kind == expr.Object:
		return c.refuse(nil, "a rowset cannot be stored in a column")
	case kind == expr.Bool && value.Bool():
		why = c.fromInteger(cell, 1)
	case kind == expr.Decimal, kind == expr.UInt64:
		why = c.fromNumber(cell, []byte(value.Text()))
	case kind == expr.Bool, kind.IsInteger():
		why = c.fromInteger(cell, value.Int())
	case kind.IsNumber():
		why = c.fromFloat(cell, value.Float())
		if why == "" && (cell.kind == Real || cell.kind == Float) && cell.float() == 0 && value.Float() != 0 {
			why = faultf("too near 0 for %s", target)
		}
	case c.isText:
		why = c.parse(c, cell, AppendValue(nil, value))
	case !target.isTemporal():
		why = faultf("a date or time cannot be stored as %s", target)
	default:
		m := momentOf(value.Time())
		if why = c.setMoment(cell, &m); m.offset != 0 && target.Kind != DateTimeOffset {
			why = "the column would lose the offset: use datetimeoffset, or cast it with (DT_DBTIMESTAMP2,7) to store UTC"
		}
	}
	if why != "" {
		return c.refuse(AppendValue(nil, value), why)
	}
	return nil
}

// Bytes fills a binary cell with the bytes themselves, and reads them as a quoted field for any other.
func (c *Converter) Bytes(cell *Cell, content []byte) error {
	if t := &c.column.Type; !t.IsBinary() && t.Kind != Untyped {
		return c.Text(cell, content, true)
	}
	cell.kind, cell.bytes = VarBinary, append(cell.bytes[:0], content...)
	if why := c.fitBinary(cell); why != "" {
		return c.refuse(appendHex([]byte("0x"), content[:min(len(content), 64)]), why)
	}
	return nil
}

// AppendValue appends a value as text that loads back unchanged. NULL is no text.
func AppendValue(dst []byte, value expr.Value) []byte {
	switch kind := value.Type(); {
	case value.IsNull():
		return dst
	case kind == expr.Bool && value.Bool():
		return append(dst, '1')
	case kind == expr.Bool, kind == expr.Int64:
		return strconv.AppendInt(dst, value.Int(), 10)
	case kind == expr.Double:
		return record.AppendFloat(dst, value.Float(), 64)
	case kind >= expr.Date && kind <= expr.Time:
		return appendMoment(dst, value)
	case kind == expr.Decimal:
		if n, scale, ok := value.SmallDecimal(); ok {
			return appendDecimal(dst, n, scale)
		}
	case kind == expr.Bytes:
		return appendHex(append(dst, "0x"...), value.Bytes())
	}
	return append(dst, value.Text()...)
}

// appendMoment leaves out the zeros that end a fraction.
func appendMoment(dst []byte, value expr.Value) []byte {
	seconds, nanos, offset := value.WallClock()
	cell := Cell{kind: DateTime2, number: seconds, offset: int16(offset), scale: 7}
	switch value.Type() {
	case expr.Date:
		cell.kind = Date
	case expr.Time:
		cell.kind, cell.scale = Time, 9
	case expr.DateTimeOffset:
		cell.kind = DateTimeOffset
	}
	if nanos < powersOfTen[9-cell.scale] {
		cell.scale = 0
	}
	for cell.nanos = int32(nanos); cell.scale > 0 && nanos/powersOfTen[9-cell.scale]%10 == 0; {
		cell.scale--
	}
	return cell.appendTemporal(dst)
}

func (c *Converter) fromNumber(cell *Cell, text []byte) fault {
	if !c.isText && !c.column.Type.isNumber() {
		return faultf("a number cannot be stored as %s", c.column.Type)
	}
	return c.parse(c.plain, cell, text)
}

func (c *Converter) fromInteger(cell *Cell, n int64) fault {
	switch c.column.Type.Kind {
	case TinyInt, SmallInt, Int, BigInt:
		if n < c.least || n > c.most {
			return c.outOfRange()
		}
	case Untyped, Number:
		cell.kind = BigInt
	case Date:
		return c.parseTemporal(cell, strconv.AppendInt(nil, n, 10)) // a key such as 20310309
	default:
		return c.fromNumber(cell, strconv.AppendInt(nil, n, 10))
	}
	cell.number, cell.bytes = n, cell.bytes[:0]
	return ""
}

func (c *Converter) fromFloat(cell *Cell, f float64) fault {
	switch c.column.Type.Kind {
	case Real, Float:
		return c.setFloat(cell, f)
	case Untyped, Number:
		cell.kind = Float
		return c.setFloat(cell, f)
	default:
		return c.fromNumber(cell, record.AppendFloat(nil, f, 64))
	}
}

// TypedValue is the value of a field that has a type. declared may be expr.Unknown. What no value holds exactly, such as NaN, stays text.
func TypedValue(field *record.Field, declared expr.Type) expr.Value {
	const tickDigits = 7
	text, kind := string(field.Text), declared
	_, fraction, hasPoint := strings.Cut(text, ".")
	switch {
	case field.Type == record.Bytes:
		return expr.NewBytes(field.Text)
	case field.Type == record.Moment && len(fraction)-len(strings.TrimLeft(fraction, "0123456789")) > tickDigits:
		kind = expr.String
	case declared != expr.Unknown:
	case field.Type == record.Boolean:
		kind = expr.Bool
	case field.Type == record.Moment:
		kind = momentType(field.Text)
	case strings.ContainsAny(text, "eE"):
		kind = expr.Double
	case hasPoint || len(text) > maxShortDigits:
		kind = expr.Decimal
	default:
		kind = expr.Int64
	}
	value, err := expr.NewString(text).Convert(kind)
	if err != nil || kind == expr.Decimal && value.Text() != text {
		return expr.NewString(text)
	}
	return value
}

func momentType(text []byte) expr.Type {
	var m moment
	switch why := m.readAny(text, 0); {
	case why != "":
		return expr.String
	case m.hasOffset:
		return expr.DateTimeOffset
	case !m.hasDate:
		return expr.Time
	case !m.hasTime:
		return expr.Date
	}
	return expr.DateTime
}
