package mssql

import (
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"strings"

	mssql "github.com/microsoft/go-mssqldb"

	"github.com/workpile/workpile/catalog/connect"
	"github.com/workpile/workpile/executor/database/source"
	"github.com/workpile/workpile/executor/internal/column"
)

// An index of type 5 is a clustered columnstore.
const describeObject = `
SELECT o.object_id, SCHEMA_NAME(o.schema_id), o.name, RTRIM(o.type),
	CASE WHEN EXISTS (SELECT 1 FROM sys.triggers t JOIN sys.events e ON e.object_id = t.object_id
		WHERE t.parent_id = o.object_id AND t.is_disabled = 0 AND e.type_desc = 'INSERT') THEN 1 ELSE 0 END,
	CASE WHEN EXISTS (SELECT 1 FROM sys.foreign_keys k WHERE k.parent_object_id = o.object_id) THEN 1 ELSE 0 END,
	CASE WHEN EXISTS (SELECT 1 FROM sys.foreign_keys k WHERE k.referenced_object_id = o.object_id) THEN 1 ELSE 0 END,
	CASE WHEN EXISTS (SELECT 1 FROM sys.indexes i WHERE i.object_id = o.object_id AND i.type = 5) THEN 1 ELSE 0 END
FROM sys.objects o WHERE o.object_id = OBJECT_ID(@p1)`

// INSERT BULK decodes a varchar by a database's collation, since the driver names none. Which database is not
// documented, so this gives the code page that the table's, the connection's and tempdb share, or 0.
const sharedCodePage = `
SELECT CASE WHEN COUNT(page) = 3 AND MIN(page) = MAX(page) THEN MIN(page) ELSE 0 END
FROM (SELECT CAST(COLLATIONPROPERTY(CAST(DATABASEPROPERTYEX(d.name, 'Collation') AS nvarchar(128)), 'CodePage') AS int) AS page
	FROM (VALUES (DB_NAME()), (@p1), (N'tempdb')) d (name)) pages`

// An alias type is described by the type under it. CLR types share system type 240.
const describeColumns = `
SELECT c.name, TYPE_NAME(CASE WHEN c.system_type_id = 240 THEN c.user_type_id ELSE c.system_type_id END),
	c.max_length, c.precision, c.scale, CAST(COLLATIONPROPERTY(c.collation_name, 'CodePage') AS int),
	c.is_nullable, c.default_object_id, c.is_identity, c.is_computed, c.generated_always_type, c.collation_name
FROM sys.columns c WHERE c.object_id = @p1 ORDER BY c.column_id`

const describeKey = `
SELECT c.name FROM sys.indexes i
JOIN sys.index_columns k ON k.object_id = i.object_id AND k.index_id = i.index_id
JOIN sys.columns c ON c.object_id = k.object_id AND c.column_id = k.column_id
WHERE i.object_id = @p1 AND i.is_primary_key = 1 AND k.key_ordinal > 0 ORDER BY k.key_ordinal`

// Management Studio marks the table of its diagrams only with an extended property.
const listTables = `
SELECT SCHEMA_NAME(t.schema_id), t.name,
	(SELECT CAST(SUM(p.rows) AS bigint) FROM sys.partitions p WHERE p.object_id = t.object_id AND p.index_id < 2),
	CASE WHEN t.schema_id = SCHEMA_ID() THEN 1 ELSE 0 END
FROM sys.tables t WHERE t.is_ms_shipped = 0 AND t.name <> 'sysdiagrams'`

func (s *session) Tables(ctx context.Context) ([]source.Listed, error) {
	statement := listTables
	if s.babelfish { // which has no sys.partitions
		statement = `SELECT SCHEMA_NAME(t.schema_id), t.name, CAST(CASE WHEN c.reltuples > 0 THEN c.reltuples ELSE 0 END AS bigint),
			CASE WHEN t.schema_id = SCHEMA_ID() THEN 1 ELSE 0 END
			FROM sys.tables t JOIN pg_catalog.pg_class c ON CAST(c.oid AS int) = t.object_id WHERE t.is_ms_shipped = 0`
	}
	return source.ListTables(ctx, s, statement)
}

// resultType describes a column of a result. The driver tells neither a varchar's code page nor a CLR type's size.
func resultType(rows *mssql.Rows, i int) column.Type {
	name := rows.ColumnTypeDatabaseTypeName(i)
	precision, scale, _ := rows.ColumnTypePrecisionScale(i)
	t := column.SQLServerType(name, 0, int(precision), int(scale), 0)
	if strings.HasSuffix(name, "CHAR") || strings.HasSuffix(name, "BINARY") {
		if length, _ := rows.ColumnTypeLength(i); length <= 8000 {
			t.Length = int(length)
		}
	}
	return t
}

func (s *session) Describe(ctx context.Context, name source.Name) (_ *source.Table, err error) {
	if strings.EqualFold(name.Database, s.database) {
		name.Database = ""
	}
	if name.Database != "" {
		if _, err := s.Exec(ctx, "USE "+Source{}.Quote(name.Database), nil, nil); err != nil {
			return nil, err
		}
		defer func() {
			_, back := s.Exec(ctx, "USE "+Source{}.Quote(s.database), nil, nil)
			s.broken, err = s.broken || back != nil, cmp.Or(err, back)
		}()
		if err := s.Query(ctx, "SELECT DB_NAME()", nil, source.One(&name.Database)); err != nil {
			return nil, err
		}
	}
	var (
		table = source.Table{InOtherDatabase: name.Database != ""}
		id    int
		kind  string
	)
	err = s.Query(ctx, describeObject, []any{Source{}.QuoteName(source.Name{Schema: name.Schema, Table: name.Table})}, func(c *source.Cursor) error {
		if !c.Next() {
			return nil
		}
		return c.Scan(&id, &name.Schema, &name.Table, &kind, &table.HasInsertTriggers, &table.HasForeignKeys, &table.IsReferenced, &table.IsColumnstore)
	})
	switch {
	case err != nil:
		return nil, err
	case kind == "":
		return nil, source.ErrNoTable
	case kind != "U" && kind != "V":
		return nil, errors.New("this is neither a table nor a view; for a synonym, name the table behind it")
	}
	table.ID = int64(crc32.ChecksumIEEE([]byte(name.Database)))<<32 | int64(uint32(id))
	table.Name, table.Quoted, table.IsView = name.String(), Source{}.QuoteName(name), kind == "V"
	table.Parts, table.Database = name, cmp.Or(name.Database, s.database)
	var usualCodePage int
	if err := s.Query(ctx, sharedCodePage, []any{s.database}, source.One(&usualCodePage)); err != nil {
		return nil, err
	}
	if err := s.Query(ctx, describeColumns, []any{id}, source.Each(func(c *source.Cursor) error { return readColumn(&table, c, usualCodePage) })); err != nil {
		return nil, err
	}
	if table.KeepsMicroseconds = s.babelfish; s.babelfish {
		// Its sys.columns lowers the case of names, which bulk copy must match exactly.
		err = s.Query(ctx, "SELECT TOP (0) * FROM "+table.Quoted, nil, func(c *source.Cursor) error {
			for i := range min(len(c.Columns), len(table.Columns)) {
				table.Columns[i].Name = c.Columns[i]
			}
			return nil
		})
	}
	if err == nil {
		err = table.ReadKey(ctx, s, describeKey, id)
	}
	return &table, explainPermission(err, &table)
}

func readColumn(t *source.Table, c *source.Cursor, usualCodePage int) error {
	var (
		described                                            column.Column
		typeName                                             string
		length, precision, scale, codePage, fallback, period int
	)
	err := c.Scan(&described.Name, &typeName, &length, &precision, &scale, &codePage,
		&described.Nullable, &fallback, &described.Identity, &described.Generated, &period, &described.Collation)
	if err != nil {
		return err
	}
	described.Type = column.SQLServerType(typeName, length, precision, scale, codePage)
	if described.Type.CodePage != 0 && codePage != usualCodePage {
		described.Type.AsUnicode = true
	}
	// A view does not show the defaults of its table, so the server must judge an omitted column.
	described.HasDefault = fallback != 0 || t.IsView && !described.Nullable
	if typeName == "timestamp" || typeName == "rowversion" {
		t.RowVersion, described.Generated = described.Name, true
	}
	described.Generated = described.Generated || period != 0
	t.Columns = append(t.Columns, described)
	return nil
}

func (s *session) Empty(ctx context.Context, table *source.Table) error {
	// Deleting from a large table is silent for as long as it takes.
	s.line.AllowSilence(0)
	defer s.resumeWatch()
	permitted := false
	if !table.IsView && !table.IsReferenced {
		err := s.Query(ctx, "SELECT HAS_PERMS_BY_NAME(@p1, 'OBJECT', 'ALTER')", []any{table.Quoted}, source.One(&permitted))
		if err != nil {
			return err
		}
	}
	if permitted {
		// Replicated, temporal and some other tables refuse this. If that undid the whole transaction,
		// the rollback to the savepoint fails too.
		if _, err := s.Exec(ctx, "SAVE TRANSACTION workpile_empty", nil, nil); err != nil {
			return err
		}
		_, err := s.Exec(ctx, "TRUNCATE TABLE "+table.Quoted, nil, nil)
		if err == nil || connect.IsTransient(err) {
			return err
		}
		if _, undoErr := s.Exec(ctx, "ROLLBACK TRANSACTION workpile_empty", nil, nil); undoErr != nil {
			return err
		}
	}
	// With row locks, a reader could pass some old rows and then meet the new ones.
	return hinted(" WITH (TABLOCKX)", func(hint string) error {
		_, err := s.Exec(ctx, "DELETE FROM "+table.Quoted+hint, nil, nil)
		return err
	})
}

// hinted runs a statement with a lock hint, or else without. Should the refusal have ended the transaction,
// the driver sends nothing more.
func hinted(hint string, run func(hint string) error) error {
	err := run(hint)
	if hint != "" && connect.Has(err, connect.RefusedHint) {
		return run("")
	}
	return err
}
