// Package column turns text and Go values into checked SQL values.
//
// Bulk copy converts nothing on the server, and SQLite checks nothing, so every
// rule that INSERT would apply on SQL Server is applied here.
package column

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Kind is a family of SQL types that share their rules.
type Kind uint8

// The kinds, named after SQL Server's types.
const (
	// Unsupported columns, such as sql_variant, can only be left to the server.
	Unsupported Kind = iota
	Bit
	TinyInt
	SmallInt
	Int
	BigInt
	Decimal
	SmallMoney
	Money
	Real
	Float
	Date
	Time
	SmallDateTime
	DateTime
	DateTime2
	DateTimeOffset
	Char
	VarChar
	NChar
	NVarChar
	XML
	Binary
	VarBinary
	GUID
	// Number is SQLite's NUMERIC without a precision: an integer or a float.
	Number
	// Untyped is a SQLite column whose declared type sets no rules.
	Untyped
)

var kindNames = [...]string{
	"unsupported", "bit", "tinyint", "smallint", "int", "bigint", "decimal", "smallmoney", "money", "real", "float",
	"date", "time", "smalldatetime", "datetime", "datetime2", "datetimeoffset",
	"char", "varchar", "nchar", "nvarchar", "xml", "binary", "varbinary", "uniqueidentifier", "numeric", "any",
}

// Type is a SQL type with its size.
type Type struct {
	Kind Kind
	// Length is in bytes, or in UTF-16 units for nchar and nvarchar; 0 means max.
	Length int
	// Precision is the digits of a decimal.
	Precision int
	// Scale is the digits after the point of a decimal or of a second.
	Scale int
	// CodePage is how char and varchar are stored. With 0, as on SQLite, they hold
	// any Unicode text and Length counts characters.
	CodePage int
	// AsUnicode says that text is checked against CodePage, but sent as nvarchar for the server to convert.
	AsUnicode bool

	// onSQLite is set where a decimal is stored as a float, and where padding would spoil comparisons.
	onSQLite bool
}

// Column describes one column of a destination table.
type Column struct {
	Name       string
	Type       Type
	Nullable   bool
	HasDefault bool
	Identity   bool
	// Generated columns (computed, rowversion, period) can never be written.
	Generated bool
	// Collation decides which texts are the same key. It is empty for the engine's default.
	Collation string
}

// Names lists those of some columns, in order.
func Names(columns []Column) []string {
	names := make([]string, len(columns))
	for i := range names {
		names[i] = columns[i].Name
	}
	return names
}

// String spells the type as CREATE TABLE takes it on SQL Server.
func (t Type) String() string {
	name := kindNames[t.Kind]
	switch t.Kind {
	case Decimal:
		return fmt.Sprintf("%s(%d,%d)", name, t.Precision, t.Scale)
	case Time, DateTime2, DateTimeOffset:
		return fmt.Sprintf("%s(%d)", name, t.Scale)
	case Char, VarChar, NChar, NVarChar, Binary, VarBinary:
		if t.Length == 0 {
			return name + "(max)"
		}
		return fmt.Sprintf("%s(%d)", name, t.Length)
	default:
		return name
	}
}

// SQLiteDeclaration spells the type as CREATE TABLE takes it on SQLite.
func (t Type) SQLiteDeclaration() string {
	switch {
	case t.IsText() && t.Length == 0:
		return "text"
	case t.IsBinary() && t.Length == 0:
		return "blob"
	default:
		return t.String()
	}
}

// IsText reports whether the type holds characters.
func (t Type) IsText() bool { return t.Kind >= Char && t.Kind <= XML || t.Kind == Untyped }

// IsBinary reports whether the type holds bytes.
func (t Type) IsBinary() bool { return t.Kind == Binary || t.Kind == VarBinary }

func (t Type) isNumber() bool   { return t.Kind >= Bit && t.Kind <= Float || t.Kind == Number }
func (t Type) isTemporal() bool { return t.Kind >= Date && t.Kind <= DateTimeOffset }

func kindNamed(name string) Kind {
	return Kind(max(slices.Index(kindNames[:Number], name), int(Unsupported)))
}

// SQLServerType describes a column from sys.columns: the name of its system type,
// max_length in bytes (-1 for max), precision, scale, and the code page that
// COLLATIONPROPERTY(collation_name, 'CodePage') gives.
func SQLServerType(name string, maxLength, precision, scale, codePage int) Type {
	name = strings.ToLower(name)
	t := Type{Kind: kindNamed(name)}
	switch name {
	case "numeric":
		t.Kind = Decimal
	case "sysname": // only Babelfish has it as a system type, and sends it as varchar
		t.Kind, maxLength = VarChar, 128
	case "text":
		t.Kind, maxLength = VarChar, 0
	case "json":
		t.Kind, maxLength, codePage = VarChar, 0, codePageUTF8
	case "ntext":
		t.Kind, maxLength = NVarChar, 0
	case "image", "geography", "geometry", "hierarchyid":
		t.Kind, maxLength = VarBinary, 0
	case "timestamp", "rowversion":
		t.Kind, maxLength = Binary, 8
	}
	switch t.Kind {
	case Decimal:
		t.Precision, t.Scale = precision, scale
	case Time, DateTime2, DateTimeOffset:
		t.Scale = min(max(scale, 0), 7)
	case Char, VarChar:
		t.Length, t.CodePage = max(maxLength, 0), cmp.Or(codePage, codePageASCII)
		t.AsUnicode = codePage == codePageUTF8 // the driver does not ask the server for UTF-8
	case NChar, NVarChar:
		t.Length = max(maxLength, 0) / 2
	case Binary, VarBinary:
		t.Length = max(maxLength, 0)
	default:
	}
	return t
}

var declaration = regexp.MustCompile(`^\s*([^(]*?)\s*(?:\(\s*(\d{1,9})\s*(?:,\s*(\d{1,9})\s*)?\).*)?$`)

// sqliteKinds are the names that SQL Server lacks, or that mean more on SQLite.
var sqliteKinds = map[string]Kind{
	"bool": Bit, "boolean": Bit, "int2": SmallInt, "mediumint": Int, "numeric": Decimal, "dec": Decimal,
	"real": Float, "timestamp": DateTime2, "character": Char, "image": VarBinary,
	"uuid": GUID, "guid": GUID,
}

// SQLiteType holds a declared type to the rules of the SQL Server type of that name.
// Other names follow SQLite's affinity rules, so INTEGER has 64 bits.
func SQLiteType(declared string) Type {
	declared = strings.ToLower(declared)
	parts := declaration.FindStringSubmatch(declared)
	if parts == nil {
		return Type{Kind: affinity(declared)}
	}
	name, sized := parts[1], parts[2] != ""
	size, _ := strconv.Atoi(parts[2])
	scale, _ := strconv.Atoi(parts[3])
	kind, ok := sqliteKinds[name]
	if !ok {
		kind = kindNamed(name)
	}
	if kind == Unsupported {
		kind = affinity(name)
	}
	t := Type{Kind: kind, onSQLite: kind == Char || kind == NChar || kind == Decimal || kind == Money}
	switch kind {
	case Decimal:
		if size < 1 || size > maxPrecision || scale > size {
			return Type{Kind: Number}
		}
		t.Precision, t.Scale = size, scale
	case Time, DateTime2, DateTimeOffset:
		if t.Scale = 7; sized {
			t.Scale = min(size, 7)
		}
	case Char, VarChar, NChar, NVarChar, Binary, VarBinary:
		t.Length = size
	default:
	}
	return t
}

func affinity(name string) Kind {
	has := func(part string) bool { return strings.Contains(name, part) }
	switch {
	case has("int"):
		return BigInt
	case has("char"), has("clob"), has("text"):
		return VarChar
	case has("blob"):
		return VarBinary
	case has("real"), has("floa"), has("doub"): //nolint:misspell // SQLite looks for these four letters
		return Float
	default:
		return Untyped
	}
}
