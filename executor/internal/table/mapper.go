package table

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/spec"
	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/internal/column"
	"github.com/workpile/workpile/executor/internal/names"
	"github.com/workpile/workpile/executor/internal/record"
)

// A Mapper knows where each column of a table gets its value. It makes a plan for each header, and is safe for concurrent use.
type Mapper struct {
	// Guessed are columns whose types were guessed although create_table is not set. Set it before the first use.
	Guessed []string

	// lengthens says that it reads files, whose texts may outgrow a column.
	lengthens bool
	variables map[string]expr.Value
	keys      *spec.Load
	table     *database.Table
	// These are by position in the table.
	mapped  map[int]spec.Source
	derived map[int]int // the position in entries
	fileID  int
	entries []spec.Assignment
	// used are the names that derive reads.
	used []string
	// reads has the file variables that it reads.
	reads        map[string]bool
	readsMarkers bool
	reading      record.Options
	readers      sync.Pool

	mu    sync.Mutex
	plans []*plan
}

// plansKept bounds the cache for loads in which every file has another header.
const plansKept = 32

// mapperByName only matches fields to columns, and reads no file.
func mapperByName(keys *spec.Load, table *database.Table) *Mapper {
	return &Mapper{keys: keys, table: table, mapped: map[int]spec.Source{}, derived: map[int]int{}, fileID: -1, reads: map[string]bool{}}
}

// NewMapper checks the keys against the table. variables are those that Variables has kept for derive.
func NewMapper(keys *spec.Load, variables map[string]expr.Value, table *database.Table) (*Mapper, error) {
	m := mapperByName(keys, table)
	m.variables, m.lengthens = variables, true
	if err := m.assignColumns(); err != nil {
		return nil, err
	}
	if m.HoldsWhole() {
		if err := m.assignBlob(); err != nil {
			return nil, err
		}
	}
	fields, defaulted := m.fieldNames()
	m.reading = recordOptions(m.keys, fields)
	m.reading.Defaulted = defaulted
	for position, c := range table.Columns {
		if !c.Type.IsText() {
			m.reading.NotText = append(m.reading.NotText, cmp.Or(m.mapped[position].Name, c.Name))
		}
	}
	for position := range m.mapped {
		if m.HoldsWhole() && m.reading.Encoding == "" && m.isTextOnly(position) {
			m.reading.Encoding = "utf-8"
		}
	}
	// A fault in the keys is reported once here, and not once for every file.
	if _, err := column.NewConverter(column.Column{Type: column.Type{Kind: column.Int}}, ValueFormat(m.keys)); err != nil {
		return nil, err
	}
	reader, err := record.NewReader(m.reading)
	if err != nil {
		return nil, err
	}
	m.readers.Put(reader)
	m.readers.New = func() any { return newReader(m.reading) }
	return m, nil
}

// FileIDColumn is the table's name for file_id_column, or empty.
func (m *Mapper) FileIDColumn() string {
	if m.fileID < 0 {
		return ""
	}
	return m.table.Columns[m.fileID].Name
}

// TellsApart reports whether the rows of two files with the same content would differ by their paths.
// A pile's directories give source systems and markers.
func (m *Mapper) TellsApart(path, other string) bool {
	split := func(path string) (directory, name string) {
		at := strings.LastIndexAny(path, `/\`) + 1
		return path[:at], path[at:]
	}
	directory, name := split(path)
	otherDirectory, otherName := split(other)
	return m.reads["file_path"] || m.reads["file_name"] && name != otherName ||
		(m.reads["source_system"] || m.readsMarkers) && directory != otherDirectory
}

// ReadsPath reports whether a file's whole path feeds a column.
func (m *Mapper) ReadsPath() bool { return m.reads["file_path"] }

// HoldsWhole reports whether a file is one value, which is in memory all at once.
func (m *Mapper) HoldsWhole() bool { return record.Formats[m.keys.Format].WholeFile }

func (m *Mapper) isTextOnly(position int) bool {
	t := m.table.Columns[position].Type
	return t.IsText() && t.Kind != column.Untyped
}

func (m *Mapper) reader() *record.Reader { return m.readers.Get().(*record.Reader) }

// newReader is for options that NewMapper has checked.
func newReader(options record.Options) *record.Reader {
	reader, _ := record.NewReader(options)
	return reader
}

// claim finds a column that a key names, and checks that it may be written and has no other source.
func (m *Mapper) claim(key, name string) (int, error) {
	position := m.table.Find(name)
	switch {
	case position < 0:
		return 0, fmt.Errorf("%s: %s has no column %q", key, m.table.Name, name)
	case m.table.Columns[position].Generated:
		return 0, fmt.Errorf("%s: the server computes the column %s", key, name)
	case !m.writable(position):
		return 0, fmt.Errorf("%s: %s is an identity column: set keep_identity to write it", key, name)
	case m.assigned(position):
		return 0, fmt.Errorf("%s: the column %s has two sources", key, name)
	}
	return position, nil
}

func (m *Mapper) writable(position int) bool {
	c := m.table.Columns[position]
	return !c.Generated && (!c.Identity || isTrue(m.keys.KeepIdentity))
}

func (m *Mapper) assigned(position int) bool {
	_, mapped := m.mapped[position]
	_, derived := m.derived[position]
	return mapped || derived || position == m.fileID
}

func (m *Mapper) assignColumns() error {
	for _, mapping := range m.keys.Columns {
		position, err := m.claim("columns", mapping.Target)
		if err != nil {
			return err
		}
		m.mapped[position] = mapping.Source
	}
	for _, derived := range m.keys.Derive {
		position, err := m.claim("derive", derived.Name)
		if err != nil {
			return err
		}
		compiled, err := expr.Compile(string(derived.Value), nil)
		if err != nil {
			return fmt.Errorf("derive %s: %w", derived.Name, err)
		}
		for _, ref := range compiled.Refs() {
			if at := fileVariable(ref); at >= 0 {
				m.reads[fileVariables[at]] = true
			}
			m.readsMarkers = m.readsMarkers || isMarker(ref)
			if ref.Form != expr.Variable {
				m.used = append(m.used, ref.Name)
			}
		}
		m.derived[position], m.entries = len(m.entries), append(m.entries, derived)
	}
	if m.keys.FileIDColumn == "" {
		return nil
	}
	position, err := m.claim("file_id_column", m.keys.FileIDColumn)
	m.fileID = position
	return err
}

// assignBlob finds the column for a file's content, and fills those named after its path.
func (m *Mapper) assignBlob() error {
	for _, name := range []string{"file_path", "file_name"} {
		if position := m.table.Find(name); position >= 0 && !m.assigned(position) && m.writable(position) {
			m.derived[position], m.reads[name] = len(m.entries), true
			m.entries = append(m.entries, spec.Assignment{Name: name, Value: spec.Expression("@" + name)})
		}
	}
	name := m.keys.BlobColumn
	if name == "" && (len(m.mapped) > 0 || names.Find(m.used, record.BlobField) >= 0) {
		return nil
	}
	for _, fits := range []func(column.Column) bool{
		func(c column.Column) bool { return names.Same(c.Name, record.BlobField) },
		func(c column.Column) bool { return c.Type.IsBinary() },
		func(c column.Column) bool { return c.Type.IsText() && c.Type.Length == 0 },
	} {
		var fitting []string
		for position, c := range m.table.Columns {
			if fits(c) && m.writable(position) && !m.assigned(position) {
				fitting = append(fitting, c.Name)
			}
		}
		if name == "" && len(fitting) > 1 {
			return fmt.Errorf("any of %s could take the file: set blob_column", strings.Join(fitting, ", "))
		} else if name == "" && len(fitting) == 1 {
			name = fitting[0]
		}
	}
	if name == "" {
		return errors.New("no column is binary or text without a limit: set blob_column")
	}
	position, err := m.claim("blob_column", name)
	m.mapped[position] = spec.Source{Name: record.BlobField}
	return err
}

// fieldNames are the names that a header may hold or, without a header, the fields in order.
func (m *Mapper) fieldNames() (fields, defaulted []string) {
	headerless := m.keys.Header != nil && !*m.keys.Header
	for position, c := range m.table.Columns {
		name, wanted := c.Name, m.writable(position) && !m.assigned(position)
		if source := m.mapped[position]; source.Name != "" {
			name, wanted = source.Name, true
		}
		if headerless && !wanted && names.Find(m.used, name) < 0 || slices.Contains(fields, name) {
			continue
		}
		if fields = append(fields, name); (c.HasDefault || c.Identity) && len(m.keys.Key) == 0 || !wanted {
			defaulted = append(defaulted, name)
		}
	}
	for _, name := range m.used {
		// Another spelling of a column's field would keep that field from it. But only the file tells a field from a variable.
		if _, variable := m.variables[name]; !headerless && names.Find(fields, name) < 0 && (variable || names.Guess(fields, name) < 0) {
			if fields = append(fields, name); variable {
				defaulted = append(defaulted, name)
			}
		}
	}
	return fields, defaulted
}

// planFor returns the plan for a file whose header has been read, or nil if the file has no fields.
func (m *Mapper) planFor(reader *record.Reader) (*plan, error) {
	names := reader.Names()
	if len(names) == 0 {
		return nil, nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, p := range m.plans {
		if slices.Equal(p.fields, names) && p.delimiter == reader.Delimiter() {
			return p, nil
		}
	}
	p, fault := m.newPlan(names, reader.Delimiter())
	if fault != nil {
		fault.Line = reader.Header().Line
		fault.Reason += reader.Header().Place.At(fault.Line, fault.Column)
		return nil, fault
	}
	m.plans = append(m.plans[max(len(m.plans)-plansKept, 0):], p)
	return p, nil
}

func (m *Mapper) newPlan(fields []string, delimiter string) (*plan, *Error) {
	keys := *m.keys
	keys.Delimiter = spec.Template(delimiter)
	format := ValueFormat(&keys)
	p := &plan{fields: fields, delimiter: delimiter, fileID: -1, nullValues: m.keys.NullValues}
	p.derived = make([]output, len(m.entries))
	p.keepsGaps = len(m.keys.Key) > 0 && (m.keys.Format == "" || record.Formats[m.keys.Format].Keyed) // files of several formats may share a block
	taken, identity := make([]bool, len(fields)), -1
	for position, c := range m.table.Columns {
		field, fault := m.fieldFor(position, fields)
		if fault != nil {
			return nil, fault
		}
		if field >= 0 && c.Identity && m.keys.KeepIdentity == nil {
			identity = field // it is taken only if another column keeps its values
		} else if field >= 0 {
			taken[field] = true
		}
		entry, derived := m.derived[position]
		computed := derived || position == m.fileID
		isKey := slices.ContainsFunc(m.keys.Key, func(name string) bool { return m.table.Find(name) == position })
		if isKey && field < 0 && !computed {
			return nil, &Error{Column: c.Name, Reason: "no field has this name, and the column is in the key: fill it with columns or derive"}
		} else if !m.writable(position) || field < 0 && !computed {
			continue
		} else if isKey && position != m.fileID {
			c.Nullable, p.keyCells = true, append(p.keyCells, len(p.columns))
		}
		if m.lengthens && m.grows(m.table.Columns[position]) {
			p.roomy, c.Type.Length = append(p.roomy, roomyCell{len(p.columns), c.Type.Length}), 0
		}
		format.Guessed = m.keys.CreateTable || names.Find(m.Guessed, c.Name) >= 0
		converter, err := column.NewConverter(c, format)
		if err != nil {
			return nil, &Error{Reason: err.Error()}
		}
		out := output{cell: len(p.columns), field: field, converter: converter, column: c, isKey: isKey}
		switch p.columns = append(p.columns, c.Name); {
		case derived:
			p.derived[entry] = out
		case computed:
			p.fileID, p.fileIDConverter = out.cell, converter
		default:
			p.copied = append(p.copied, out)
		}
	}
	if fault := p.compile(m.entries, m.variables, taken); fault != nil {
		return nil, fault
	}
	if identity >= 0 && !taken[identity] {
		return nil, &Error{Column: fields[identity], Reason: "this is the identity column of " + m.table.Name +
			": set keep_identity to true to store these values, or to false to have the server number the rows anew"}
	}
	if err := CheckTriggers(m.table, m.keys.Bulk); err != nil && len(m.keys.Key) == 0 { // an upsert always runs them
		return nil, &Error{Reason: err.Error()}
	}
	if extra := slices.Index(taken, false); extra >= 0 && m.keys.ExtraColumns != "ignore" && !positional(m.keys) {
		fault := &Error{Column: fields[extra], Reason: m.table.Name + " has no column for this field: map it with columns, " +
			"set extra_columns to add, or if it is not wanted, set extra_columns to ignore"}
		for i, field := range fields {
			if !taken[i] {
				fault.extra = append(fault.extra, field)
			}
		}
		return nil, fault
	}
	for position, c := range m.table.Columns {
		switch {
		case !m.writable(position) || slices.Contains(p.columns, c.Name):
		case m.keys.MissingColumns == "error":
			return nil, &Error{Column: c.Name, Reason: "the file has no such field, and missing_columns is error"}
		case !c.Nullable && !c.HasDefault && !c.Identity && len(m.keys.Key) == 0: // an upsert needs it only for a new key
			return nil, &Error{Column: c.Name, Reason: "no field has this name, and the column is NOT NULL with no default: fill it with columns or derive"}
		}
	}
	if len(p.copied)+len(p.derived) == 0 {
		return nil, &Error{Reason: fmt.Sprintf("no field matches a column of %s: set columns", m.table.Name)}
	}
	return p, nil
}

// fieldFor finds the field that a column matches, or -1.
func (m *Mapper) fieldFor(position int, fields []string) (int, *Error) {
	name := m.table.Columns[position].Name
	source, mapped := m.mapped[position]
	switch {
	case !mapped:
		field := names.Find(fields, name)
		if field < 0 { // the reader keeps the spelling of a field that is named as a variable in derive
			field = slices.IndexFunc(fields, func(field string) bool {
				return names.Find(m.used, field) >= 0 && names.Guess(m.table.ColumnNames(), field) == position
			})
		}
		if field >= 0 && fields[field] != name && slices.ContainsFunc(m.table.Columns, func(c column.Column) bool { return c.Name == fields[field] }) {
			return -1, nil // it belongs to a column that differs only in case
		}
		return field, nil
	case source.Position > len(fields):
		return 0, &Error{Column: name, Reason: fmt.Sprintf("columns wants field %d, and the file has %d", source.Position, len(fields))}
	case source.Position > 0:
		return source.Position - 1, nil
	}
	field := names.Find(fields, source.Name)
	if field < 0 {
		return 0, &Error{Column: name, Reason: fmt.Sprintf("columns wants the field %q, and the file has none", source.Name)}
	}
	return field, nil
}
