// Package record reads files as records with line numbers, and writes them.
package record

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// The limits, which docs/formats.md states. A field may fill its record.
const (
	maxRecordBytes = 32 << 20
	maxBlobBytes   = 256 << 20
	maxFields      = 16384
	maxJSONDepth   = 128
	// A compressed file may expand to freeExpansionBytes, or to maxExpansion times its size.
	freeExpansionBytes = 64 << 20
	maxExpansion       = 1000
	maxZstdWindow      = 128 << 20
	MaxMembers         = 100_000
	// maxHeldBytes is for a file that is read out of order, and comes as a stream.
	maxHeldBytes          = 256 << 20
	maxSharedTextBytes    = 1 << 30
	maxRowGroups          = 32_767
	maxParquetFooterBytes = 64 << 20
	maxSharedTexts        = 20_000_000
)

// Options say how to read. The zero value reads delimited UTF-8 with a header.
type Options struct {
	// Format is a key of Formats, or empty for the one that each file's name promises.
	Format string
	// Members is a pattern for what to read in a zip.
	Members string
	// Sheet is a name, or a number from 1. If it is empty, only one sheet may fit.
	Sheet string
	// JSONPath leads to the array of a json file.
	JSONPath string
	// Encoding is a name such as windows-1252. A byte-order mark overrides it.
	// A blob is decoded only when it is set.
	Encoding string
	// Delimiter is found from Columns when it is empty.
	Delimiter string
	// ExpectsCommas refuses a file in which another delimiter is found, unless the file states it.
	ExpectsCommas bool
	// Quote is one ASCII character or "none". The default is the double quote.
	Quote string
	// Escape is one ASCII character or "none". It takes away the meaning of the character that follows.
	Escape string
	// LineEnding is crlf, lf, cr, any, or none for records of a fixed length. The default is any, where that is safe.
	LineEnding string
	// Verbatim takes every field as it stands, and refuses no line for what it looks like.
	Verbatim  bool
	NoHeader  bool
	SkipLines int
	// Range keeps only some cells of a workbook: a name that it defines, or such as B3:F9 of Sheet.
	Range string
	// LastLine leaves out the records that start below this line of a file, or of each member of a zip; 0 is none.
	LastLine int
	// SkipHeader drops one more line, a header whose names Columns replace.
	SkipHeader bool
	Trim       bool
	Trailer    Trailer
	// NoTrailer says that the last line is a row, even if it looks like a total.
	NoTrailer bool
	// Spans are the fields of a fixed file. A first line that holds their names is its header, whatever NoHeader says.
	Spans []Span

	// Columns are the field names that the caller can use: they pick the delimiter and
	// the header row. Without a header they name the fields in order. They may be empty.
	Columns []string
	// Defaulted are those Columns that the server fills when a file lacks them. A jsonl file
	// has such a field only if its first records do; any other absent key is NULL.
	Defaulted []string
	// NotText are those Columns that hold no text, where sqlcmd's NULL can be told however short it was cut.
	NotText []string
	// PadShortRows gives a short record NULLs instead of an error.
	PadShortRows bool
	// IgnoreExtra drops fields past the last name, and unknown JSON keys, instead of an error.
	IgnoreExtra bool
	// AnyKey takes a JSON key that is not in Columns as one more field.
	AnyKey bool
	// OnlyColumns says that the caller looks at no field but those of Columns, so the others need not be read.
	OnlyColumns bool
	// NullValues may list a spreadsheet's errors, which are then no faults.
	NullValues []string

	// blockSize is how much is read at once. Tests make it small.
	blockSize int
}

// cutsAsSSIS says that every line is a row, even a blank one, that the last field takes what is left of it, that a fixed
// field keeps its padding, and that a sheet's columns have the names which the Excel driver gives them.
func (o *Options) cutsAsSSIS() bool { return o.Verbatim && o.PadShortRows }

func (o *Options) needs(name string) bool { return !o.OnlyColumns || slices.Contains(o.Columns, name) }

// Trailer describes the lines that end a file and are not rows.
type Trailer struct {
	// Lines is how many there are; 1 if only another key is set.
	Lines int
	// Prefix is how the first of them starts.
	Prefix string
	// CountField is the field, from 1, of the first of them that holds the number of rows.
	CountField int
}

// Span is one field of a fixed file, in characters.
type Span struct {
	Name string
	// Start counts from 1; 0 means right after the span before.
	Start int
	// Width may be 0 for the last span, which then runs to the end of the line.
	Width int
}

// noQuote is the quote of a file that has none.
const noQuote = 0

func parseQuote(quote, delimiter string) (byte, error) {
	mark := byte('"')
	switch {
	case quote == "none":
		mark = noQuote
	case len(quote) == 1 && quote[0] > ' ' && quote[0] < utf8.RuneSelf:
		mark = quote[0]
	case quote != "":
		return 0, fmt.Errorf("quote is %q: use one ASCII character, or none", quote)
	}
	if strings.ContainsAny(delimiter, "\r\n") || mark != noQuote && strings.IndexByte(delimiter, mark) >= 0 {
		return 0, fmt.Errorf("delimiter %q holds a line ending or the quote", delimiter)
	}
	return mark, nil
}

// parseEscape gives 0 for none. A quote that escapes itself is the default, and needs no escape.
func parseEscape(escape, delimiter string, quote byte) (byte, error) {
	switch {
	case escape == "" || escape == "none" || escape == string(rune(quote)):
		return 0, nil
	case len(escape) > 1 || escape[0] <= ' ' || isAlphanumeric(escape[0]) || strings.Contains(delimiter, escape):
		return 0, fmt.Errorf("escape is %q: use one ASCII sign that is not in the delimiter, or none", escape)
	default:
		return escape[0], nil
	}
}
