// Package names is the one matcher of the names of fields and columns.
package names

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"golang.org/x/text/unicode/norm"
)

func fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// Same ignores case and surrounding spaces.
func Same(a, b string) bool { return fold(a) == fold(b) }

// Find returns the position of the Same name, or -1. An exact match wins, since names may differ only in case.
func Find(names []string, name string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(other string) bool { return Same(other, name) })
}

// HasAll reports whether Find finds each of some names.
func HasAll(names []string, some ...string) bool {
	return !slices.ContainsFunc(some, func(name string) bool { return Find(names, name) < 0 })
}

// Guess is Find that goes on to take order_id for Order ID, as Spell does.
func Guess(names []string, name string) int {
	spellings := NewSpellings(names)
	spelling, _ := spellings.Spell([]byte(name))
	return Find(names, spelling)
}

// Spellings finds the caller's name for what a file calls a field.
type Spellings struct {
	// strict maps the names, and their lower case, to themselves.
	strict map[string]string
	// loose maps their bare words to them, or to "" if two share those.
	loose map[string]string
}

// NewSpellings indexes the caller's names.
func NewSpellings(names []string) Spellings {
	s := Spellings{strict: map[string]string{}, loose: map[string]string{}}
	for _, name := range names {
		s.strict[fold(name)] = name
		words := bareWords(name)
		if _, shared := s.loose[words]; shared || words == "" {
			name = ""
		}
		s.loose[words] = name
	}
	for _, name := range names {
		s.strict[name] = name
	}
	return s
}

// bareWords is what Order ID, order_id, orderId and [order-id] have in common.
func bareWords(name string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsSpace(c) || strings.ContainsRune("_-[]\uFEFF", c) {
			return -1
		}
		return unicode.ToLower(c)
	}, norm.NFC.String(strings.TrimPrefix(name, "#")))
}

// SpellStrictly ignores only case and surrounding spaces, and what no column's name can have: a line break, or more than MaxLength.
func (s *Spellings) SpellStrictly(name []byte) (spelling string, known bool) {
	name = bytes.TrimSpace(name)
	if spelling, known = s.strict[string(name)]; !known {
		spelling, known = s.strict[string(bytes.ToLower(name))]
	}
	if known {
		return spelling, true
	}
	if spelling = Shorten(strings.Join(strings.FieldsFunc(string(name), unicode.IsControl), " "), MaxLength); spelling != string(name) {
		return s.SpellStrictly([]byte(spelling))
	}
	return spelling, false
}

// MaxLength is the most UTF-16 units that SQL Server allows in a name.
const MaxLength = 128

// Shorten cuts a name to so many UTF-16 units.
func Shorten(name string, units int) string {
	for i, c := range name {
		if units -= utf16.RuneLen(c); units < 0 {
			return name[:i]
		}
	}
	return name
}

// Spell gives a field's name as the caller has it, or else trimmed.
func (s *Spellings) Spell(name []byte) (spelling string, known bool) {
	spelling, known = s.SpellStrictly(name)
	if !known && len(s.loose) > 0 {
		if loose := s.loose[bareWords(spelling)]; loose != "" {
			return loose, true
		}
	}
	return spelling, known
}
