package database

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/workpile/workpile/catalog/connect"
	"github.com/workpile/workpile/executor/database/source"
	"github.com/workpile/workpile/executor/internal/names"
)

// Name is a table's name in its parts. Database and Schema may be empty.
type Name source.Name

var namePart = regexp.MustCompile(`^\s*(?:\[((?:[^\]]|\]\])+)\]|"((?:[^"]|"")+)"|([^.\[\]"]*?))\s*(\.|$)`)

// ParseName reads table, schema.table or database.schema.table. A part that holds a dot, a bracket or
// a double quote is written in [brackets] or "quotes". Whatever else it holds is only ever a name.
func ParseName(text string) (Name, error) {
	var parts []string
	for rest, more := text, true; more; {
		match := namePart.FindStringSubmatch(rest)
		if match == nil || len(parts) == 3 {
			return Name{}, fmt.Errorf("table name %q: write table, schema.table or database.schema.table, with [brackets] around unusual parts", text)
		}
		part := strings.ReplaceAll(match[1], "]]", "]") + strings.ReplaceAll(match[2], `""`, `"`) + match[3]
		if err := checkIdentifier(part); err != nil {
			return Name{}, fmt.Errorf("table name %q: %w", text, err)
		}
		parts, rest, more = append(parts, part), rest[len(match[0]):], match[4] != ""
	}
	if parts[0] == "" || parts[len(parts)-1] == "" {
		return Name{}, fmt.Errorf("table name %q has an empty part", text)
	}
	parts = append(make([]string, 3-len(parts)), parts...)
	if strings.HasPrefix(parts[2], "#") {
		return Name{}, fmt.Errorf("table name %q: a temporary table does not outlive its task, so it cannot be a destination", text)
	}
	return Name{Database: parts[0], Schema: parts[1], Table: parts[2]}, nil
}

func checkIdentifier(name string) error {
	if !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("%q holds a control character or is not UTF-8", name)
	}
	if names.Shorten(name, names.MaxLength) != name {
		return fmt.Errorf("a name has at most %d characters", names.MaxLength)
	}
	return nil
}

// String spells the name as ParseName reads it, with brackets only where they help.
func (n Name) String() string { return source.Name(n).String() }

// Quote spells the name for a statement.
func (n Name) Quote(engine connect.Engine) string { return sources[engine].QuoteName(source.Name(n)) }

// Quote spells one identifier, such as a column's name, for a statement.
func Quote(engine connect.Engine, identifier string) string { return sources[engine].Quote(identifier) }
