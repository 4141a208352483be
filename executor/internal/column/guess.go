package column

import (
	"bytes"
	"slices"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/executor/internal/record"
)

// guessedScale leaves room for later values with more decimals than those seen.
const guessedScale = 10

// quotientScale is the places that an expression gives a quotient.
const quotientScale = 18

// candidates are tried in order; the first that takes every value unchanged wins. Tables of earlier
// releases are known by these types too, so none may be taken out.
var candidates = [...]Type{
	{Kind: BigInt},
	{Kind: Decimal, Precision: maxPrecision, Scale: guessedScale},
	{Kind: Float},
	{Kind: Bit},
	{Kind: Date},
	{Kind: Time, Scale: 7},
	{Kind: DateTime2, Scale: 7},
	{Kind: DateTimeOffset, Scale: 7},
	{Kind: GUID},
}

// GuessFor is the type that create_table gives the results of an expression.
func GuessFor(result expr.Type) Type {
	switch {
	case result == expr.Bytes:
		return Type{Kind: VarBinary}
	case result == expr.Decimal:
		return Type{Kind: Decimal, Precision: maxPrecision, Scale: quotientScale}
	case result.IsInteger():
		result = expr.Int64
	case result.IsNumber():
		result = expr.Double
	}
	if i := slices.IndexFunc(candidates[:], func(t Type) bool { return t.ValueType() == result }); i >= 0 && result != expr.GUID {
		return candidates[i]
	}
	return Type{Kind: NVarChar}
}

// Guess finds a type that holds every value of one column, for create_table. A copy is a snapshot.
type Guess struct {
	// left holds the converter of each candidate, or nil once it is ruled out.
	left           [len(candidates)]*Converter
	cell           Cell
	seen, hasBytes bool
	// needsOrder says that some date has a meaning only if habits prove an order.
	needsOrder bool
	habits     Habits
	// hasGroup is a number such as 1.200, hasPoint one whose point is certain, and hasComma one such as 14,25.
	hasGroup, hasPoint, hasComma bool
	// declared converts to the type that files declare, until they disagree or a value does not fit it.
	declared   *Converter
	isDeclared bool
	// longest is in UTF-16 units.
	longest int
}

// NewGuess starts a guess for values spelled in the given format.
func NewGuess(format Format) (*Guess, error) {
	g := &Guess{}
	format.Guessed, format.Delimiter = true, ""
	for i, candidate := range candidates {
		var err error
		if g.left[i], err = NewConverter(Column{Type: candidate, Nullable: true}, format); err != nil {
			return nil, err
		}
		g.left[i].dateOrder = DayFirst // for the type, either order does
	}
	g.hasPoint = g.left[0].numbers.stated
	return g, nil
}

// Declare takes a file's own type for the fields that follow into account.
func (g *Guess) Declare(declared record.ValueType) {
	t := GuessFor(declared.Type)
	switch {
	case declared.Type == expr.Unknown:
		return
	case declared.Type == expr.GUID:
		t = Type{Kind: GUID}
	case t.Kind == Decimal:
		t.Scale = min(max(t.Scale, declared.Scale), maxPrecision)
	}
	if !g.isDeclared && !g.seen {
		g.declared, _ = NewConverter(Column{Type: t, Nullable: true}, Format{Guessed: true}) // these are valid
	} else if g.declared != nil && g.declared.column.Type != t {
		g.declared = nil
	}
	g.isDeclared = true
}

// Add takes one field into account.
func (g *Guess) Add(field *record.Field) {
	g.longest = Longer(g.longest, field.Text)
	if g.declared != nil && g.declared.Field(&g.cell, field) != nil {
		g.declared = nil
	}
	text := bytes.TrimSpace(field.Text)
	if field.Type == record.Bytes {
		g.hasBytes = true
		return
	} else if field.Type == record.Spelled && len(text) > 0 && isDigit(text[len(text)-1]) {
		g.addSeparators(text)
	}
	for i, c := range g.left {
		if c == nil {
			continue
		}
		if field.Type != record.Spelled {
			c = c.plain
		}
		err := c.Text(&g.cell, text, field.Quoted)
		if err == nil && g.cell.IsNull() {
			return
		}
		if g.seen = true; err != nil || !c.isPlainly(text) {
			g.left[i] = nil
		} else if candidates[i].isTemporal() && c.dates == nil {
			var m moment
			g.needsOrder = g.needsOrder || m.readAny(text, 0).isUnclear()
			g.habits.Add(c, field)
		}
	}
}

func (g *Guess) addSeparators(text []byte) {
	fits := func(format numberFormat) bool { return new(numeral).read(text, format) == "" }
	switch {
	case mayBeGrouped(text):
		g.hasGroup = true
	case bytes.IndexByte(text, ',') >= 0:
		g.hasComma = g.hasComma || fits(numberFormat{point: ',', group: "."}) && !fits(numberFormat{point: '.', group: ","})
	case bytes.IndexByte(text, '.') >= 0:
		g.hasPoint = true
	}
}

// HasDecimalComma reports whether some value is a number only if a comma starts its fraction.
func (g *Guess) HasDecimalComma() bool { return g.hasComma }

// MayHoldThousands reports whether the column is of numbers whose every point could divide thousands.
func (g *Guess) MayHoldThousands() bool { return g.hasGroup && !g.hasPoint && g.Type().isNumber() }

// isPlainly reports whether text that converts unchanged is also plainly of this type.
func (c *Converter) isPlainly(text []byte) bool {
	switch kind := c.column.Type.Kind; kind {
	case Bit:
		return !isDigit(text[0])
	case BigInt, Decimal, Float:
		if digits := bytes.TrimPrefix(text, []byte("-")); !isDigit(digits[0]) || !isDigit(text[len(text)-1]) {
			return false
		}
		var n numeral
		n.read(text, c.numbers)
		switch kind {
		case BigInt:
			return n.fraction == 0 && !n.hasExponent
		case Decimal:
			return !n.hasExponent && n.count <= floatDigits && n.point <= floatDigits
		default:
			return n.hasExponent || n.point <= floatDigits
		}
	case Date:
		var m moment
		c.readMoment(&m, text)
		return !m.hasTime
	default:
		return true
	}
}

// Type is a roomy type that holds every field added, and nvarchar(max) when in doubt.
func (g *Guess) Type() Type {
	if g.declared != nil {
		return g.declared.column.Type
	} else if g.hasBytes {
		return Type{Kind: VarBinary}
	}
	isOrderKnown := g.habits.dateOrders == DayFirst || g.habits.dateOrders == MonthFirst
	for i, c := range g.left {
		if c != nil && g.seen && (!g.needsOrder || isOrderKnown) {
			return candidates[i]
		}
	}
	return Type{Kind: NVarChar}
}

// Bounded is Type with a roomy length for text.
func (g *Guess) Bounded() Type {
	if t := g.Type(); t.Kind != NVarChar {
		return t
	}
	return RoomyText(g.longest)
}

// LooksLikeValue reports whether text is a number, date, time, GUID, true, false or NULL in any spelling, and so is unlikely to be a name.
func LooksLikeValue(text []byte) bool {
	if !bytes.ContainsAny(text, "0123456789") {
		return isTrueOrFalse(text) || string(text) == nullWord
	}
	number, date := new(numeral).read(text, numberFormat{point: '.'}), new(moment).readAny(text, 0)
	return number != notANumber || date != notADate || new(Converter).parseGUID(new(Cell), text) == ""
}
