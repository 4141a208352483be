package sqlite

import (
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"regexp"
	"strings"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/workpile/workpile/executor/database/source"
	"github.com/workpile/workpile/executor/internal/column"
)

// A lone primary key with no index of its own is the rowid, which SQLite fills in.
const describeColumns = `
SELECT t.name, t.type = 'view', t.sql, t.rootpage,
	c.name, c.type, NOT c."notnull" AND NOT c.pk, c.dflt_value IS NOT NULL, c.hidden <> 0,
	c.pk AND NOT EXISTS (SELECT 1 FROM pragma_index_list(t.name) WHERE origin = 'pk')
FROM sqlite_schema t, pragma_table_xinfo(t.name) c
WHERE t.type IN ('table', 'view') AND t.name = @p1 COLLATE NOCASE
ORDER BY c.cid`

// There is a row for each trigger, or one row.
const describeLinks = `
SELECT EXISTS (SELECT 1 FROM pragma_foreign_key_list(@p1)),
	EXISTS (SELECT 1 FROM sqlite_schema t, pragma_foreign_key_list(t.name) k WHERE t.type = 'table' AND k."table" = @p1 COLLATE NOCASE), sql
FROM (SELECT 1) LEFT JOIN sqlite_schema ON type = 'trigger' AND tbl_name = @p1 COLLATE NOCASE`

var (
	// A trigger's event is the first of these words outside quotes and comments.
	triggerEvent  = regexp.MustCompile(`(?is)^(?:"[^"]*"|'[^']*'|\x60[^\x60]*\x60|\[[^\]]*\]|--[^\n]*\n|/\*.*?\*/|[^"'\x60\[])*?\b(INSERT|UPDATE|DELETE)\b`)
	autoincrement = regexp.MustCompile(`(?i)\bAUTOINCREMENT\b`)
	onConflict    = regexp.MustCompile(`(?i)\bON\s+CONFLICT\b`)
)

func (s *session) Describe(ctx context.Context, name source.Name) (*source.Table, error) {
	if name.Database != "" {
		return nil, errors.New("a SQLite table has no database part")
	}
	var table source.Table
	var definition string
	err := s.Query(ctx, describeColumns, []any{flat(name)}, source.Each(func(c *source.Cursor) error {
		var (
			described column.Column
			declared  string
			rowid     bool
		)
		err := c.Scan(&name.Table, &table.IsView, &definition, &table.ID,
			&described.Name, &declared, &described.Nullable, &described.HasDefault, &described.Generated, &rowid)
		if err != nil {
			return err
		}
		described.Type = column.SQLiteType(strings.TrimSpace(declared))
		// A plain INTEGER PRIMARY KEY usually holds the source's own keys, so it is no identity.
		described.Identity = rowid && autoincrement.MatchString(definition)
		described.HasDefault = described.HasDefault || rowid && !described.Identity
		table.Columns = append(table.Columns, described)
		return nil
	}))
	if err != nil {
		return nil, err
	}
	if table.Columns == nil {
		return nil, source.ErrNoTable
	}
	table.Name, table.Quoted = source.Name{Table: name.Table}.String(), Source{}.Quote(name.Table)
	if table.ID != 0 { // the first page of a dropped table goes to the next one
		table.ID |= int64(crc32.ChecksumIEEE([]byte(strings.Join(table.ColumnNames(), "\x00")))) << 32
	}
	for i := range table.Columns {
		table.Columns[i].Collation = s.collation(name.Table, table.Columns[i].Name)
	}
	table.Parts, table.IsLooselyTyped = source.Name{Table: name.Table}, true
	if err := table.ReadKey(ctx, s, "SELECT name FROM pragma_table_info(@p1) WHERE pk ORDER BY pk", name.Table); err != nil {
		return nil, err
	}
	table.HasConflictRules = onConflict.MatchString(definition)
	return &table, s.Query(ctx, describeLinks, []any{name.Table}, source.Each(func(c *source.Cursor) error {
		err := c.Scan(&table.HasForeignKeys, &table.IsReferenced, &definition)
		if event := triggerEvent.FindStringSubmatch(definition); event != nil && strings.EqualFold(event[1], "INSERT") {
			table.HasInsertTriggers = true
		}
		return err
	}))
}

func (s *session) Tables(ctx context.Context) ([]source.Listed, error) {
	tables, err := source.ListTables(ctx, s, `SELECT '', name, 0, 1 FROM pragma_table_list WHERE schema = 'main' AND type = 'table' AND name NOT GLOB 'sqlite_*'`)
	for i := range tables {
		// The span of rowids costs two seeks. A table without them has no estimate.
		name := Source{}.Quote(tables[i].Name.Table)
		_ = s.Query(ctx, "SELECT (SELECT max(_rowid_) FROM "+name+") - (SELECT min(_rowid_) FROM "+name+") + 1", nil, source.One(&tables[i].Rows))
	}
	return tables, cmp.Or(err, ctx.Err())
}

func (s *session) Empty(ctx context.Context, table *source.Table) error {
	_, err := s.Exec(ctx, "DELETE FROM "+table.Quoted, nil, nil)
	return err
}

// collation is empty for the default, and for the columns of a view. No pragma gives it.
func (s *session) collation(table, name string) string {
	both, err := libc.CString(table + "\x00" + name)
	if err != nil {
		return ""
	}
	defer libc.Xfree(s.tls, both)
	out := s.tls.Alloc(pointerSize)
	defer s.tls.Free(pointerSize)
	sqlite3.Xsqlite3_table_column_metadata(s.tls, s.handle, 0, both, both+uintptr(len(table)+1), 0, out, 0, 0, 0)
	if found := libc.GoString(libc.AtomicLoadPUintptr(out)); !strings.EqualFold(found, "BINARY") {
		return found
	}
	return ""
}
