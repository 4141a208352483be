package column

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/workpile/workpile/catalog/expr"
)

// Show spells the start of a cell of some type for a person. Text is in quotes, so that it cannot be taken for NULL.
func (c *Cell) Show(t Type) string {
	const shown = 60
	if c.IsNull() {
		return "NULL"
	}
	start := *c
	start.bytes = c.bytes[:min(len(c.bytes), utf8.UTFMax*(shown+1))]
	value := start.ValueIn(t)
	text := string(AppendValue(nil, value))
	if utf8.RuneCountInString(text) > shown {
		text = fmt.Sprintf("%.*s...", shown, text)
	}
	if value.Type() == expr.String {
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return text
}
