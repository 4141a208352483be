package column

import (
	"bytes"

	"github.com/workpile/workpile/executor/internal/record"
)

// numberHabits are the usual ways to write a number.
var numberHabits = [...]numberFormat{
	{point: '.', group: ",", stated: true},
	{point: '.', group: " ", stated: true},
	{point: '.', group: "'", stated: true},
	{point: ',', group: ".", stated: true},
	{point: ',', group: " ", stated: true},
	{point: ',', group: "'", stated: true},
}

// Habits gathers what the values of one file prove about those that are unclear by themselves:
// 19/03/2031 proves what 03/09/2031 means, and 12,5 what 1,234 does.
type Habits struct {
	// HasMark says that the file starts with a byte-order mark, as those that SSMS saves do.
	HasMark bool

	ruledOut [len(numberHabits)]bool
	// hasSeparator is any point or comma in a number, and hasPoint one that can only be a decimal point.
	hasSeparator, hasPoint bool
	// hasDoubtful is a 1.200 that its converter doubts, and hasGroupPoint a point that can only divide thousands.
	hasDoubtful, hasGroupPoint bool
	dateOrders                 Spelling
	hasNullWord                bool
	hasEmpty                   bool
	// Text values other than the bare word NULL:
	hasBareText, hasQuotedText bool
}

// Add takes into account one field, which c is to convert.
func (h *Habits) Add(c *Converter, field *record.Field) {
	text, quoted := field.Text, field.Quoted
	if !c.isText {
		text = bytes.TrimSpace(text)
	}
	switch t := c.column.Type; {
	case field.Type != record.Spelled:
		h.hasBareText = h.hasBareText || c.isText
	case len(text) == 0:
		h.hasEmpty = h.hasEmpty || !quoted
	case string(text) == nullWord && !c.isText:
		h.hasNullWord = true
	case c.isText && quoted:
		h.hasQuotedText = true
	case c.isText:
		h.hasBareText = h.hasBareText || string(text) != nullWord
	case c.isNullValue(text):
	case t.isTemporal():
		var m moment
		if m.readAny(text, 0) == "" && validDate(m.year, m.month, m.day) {
			h.dateOrders |= m.order
		}
	case t.isNumber() && t.Kind != Bit && !c.numbers.stated:
		h.addNumber(c, text)
	}
}

func (h *Habits) addNumber(c *Converter, text []byte) {
	if _, fraction, ok := shortNumber(text, '.'); ok && (fraction == 0 || h.hasPoint) {
		return
	}
	var misfits [len(numberHabits)]bool
	fitsAny := false
	for i, habit := range numberHabits {
		var n numeral
		misfits[i] = n.read(text, habit) != ""
		fitsAny = fitsAny || !misfits[i]
	}
	if !fitsAny {
		return // a bad value proves nothing
	}
	h.hasSeparator = h.hasSeparator || bytes.ContainsAny(text, ".,")
	// A value that loads by itself, such as 1.234 in a decimal column, must keep its meaning.
	h.hasPoint = h.hasPoint || bytes.IndexByte(text, '.') >= 0 && c.parse(c, new(Cell), text) == ""
	h.hasDoubtful = h.hasDoubtful || c.column.Type.Kind >= Decimal && mayBeGrouped(text)
	h.hasGroupPoint = h.hasGroupPoint || misfits[0] && bytes.IndexByte(text, '.') >= 0
	for i, habit := range numberHabits {
		h.ruledOut[i] = h.ruledOut[i] || misfits[i] || h.hasPoint && habit.point != '.'
	}
}

// numbers is the habit that fits every number, unless another would give them other values.
func (h *Habits) numbers() (proven numberFormat, ok bool) {
	for i, habit := range numberHabits {
		switch {
		case h.ruledOut[i]:
		case !ok:
			proven, ok = habit, true
		case habit.point != proven.point && h.hasSeparator:
			return proven, false
		}
	}
	return proven, ok && (proven.point == '.' || !h.hasDoubtful || h.hasGroupPoint)
}

// mayBeGrouped reports whether the one point of a number could as well divide thousands.
func mayBeGrouped(text []byte) bool {
	if len(text) < len("1.200") || bytes.IndexByte(text, '.') < 0 {
		return false
	}
	var n numeral
	return n.read(text, numberFormat{point: '.', group: "\x00"}) == "" && n.fraction == 3 && !n.hasExponent && n.point >= 1 && n.point <= 3
}

// doubtPoints makes 1.200 unclear, unless a key or the file's habits say what a point means.
func (c *Converter) doubtPoints() {
	parse := c.parse
	c.parse = func(c *Converter, cell *Cell, text []byte) fault {
		if !c.numbers.stated && mayBeGrouped(text) {
			return unclearSeparators
		}
		return parse(c, cell, text)
	}
}

// spellsNull reports whether the file writes the word NULL for a missing value: it does so where that
// can be no text, or it quotes all of its text, or it looks like SSMS's and leaves no field empty.
func (h *Habits) spellsNull() bool {
	return h.hasNullWord || h.hasQuotedText && !h.hasBareText || h.HasMark && !h.hasEmpty
}

// With returns a converter that also takes the unclear values which a file's habits settle.
func (c *Converter) With(h *Habits) *Converter {
	settled := *c
	if numbers, ok := h.numbers(); ok && !c.numbers.stated {
		settled.numbers, settled.hasProvenNumbers = numbers, h.hasSeparator
	}
	if h.dateOrders != DayFirst|MonthFirst {
		settled.dateOrder = h.dateOrders
	}
	if h.spellsNull() && c.doubtsNull() {
		settled.nullValues = append([]string{nullWord}, c.nullValues...)
	}
	return &settled
}

// Restrict takes back what a part of the file does not prove by itself.
func (h *Habits) Restrict(part *Habits) {
	if part.dateOrders != h.dateOrders {
		h.dateOrders = DayFirst | MonthFirst
	}
	ours, _ := h.numbers()
	if theirs, ok := part.numbers(); part.hasSeparator && (!ok || theirs.point != ours.point) {
		for i := range h.ruledOut {
			h.ruledOut[i] = true
		}
	}
}
