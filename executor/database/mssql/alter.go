package mssql

import (
	"context"
	"strings"

	"github.com/workpile/workpile/executor/database/source"
	"github.com/workpile/workpile/executor/internal/column"
)

// In these, # stands for the database of the table.
const (
	indexColumns = ` FROM #sys.indexes i
	JOIN #sys.index_columns k ON k.object_id = i.object_id AND k.index_id = i.index_id AND k.key_ordinal > 0
	JOIN #sys.columns c ON c.object_id = k.object_id AND c.column_id = k.column_id
	WHERE i.object_id = OBJECT_ID(@p1) AND `
	uniqueKeys = "SELECT i.name, c.name" + indexColumns + "i.is_unique = 1 AND i.has_filter = 0 AND i.is_disabled = 0 ORDER BY i.index_id, k.key_ordinal"
	primaryKey = "SELECT i.name, i.type_desc, c.name, k.is_descending_key" + indexColumns + "i.is_primary_key = 1 ORDER BY k.key_ordinal"
)

func inDatabaseOf(table *source.Table, statement string) string {
	database := ""
	if table.InOtherDatabase {
		database = table.Quoted[:strings.Index(table.Quoted, "].[")+2]
	}
	return strings.ReplaceAll(statement, "#", database)
}

func (s *session) UniqueKeys(ctx context.Context, table *source.Table) (keys [][]string, err error) {
	err = s.Query(ctx, inDatabaseOf(table, uniqueKeys), []any{table.Quoted}, source.Groups(&keys))
	return keys, err
}

func (s *session) Retype(ctx context.Context, table *source.Table, c column.Column) error {
	statements, err := s.PlanRetype(ctx, table, c)
	s.line.AllowSilence(0)
	defer s.resumeWatch()
	for i := 0; err == nil && i < len(statements); i++ {
		_, err = s.Exec(ctx, statements[i], nil, nil)
	}
	return err
}

// PlanRetype builds the primary key again if the column is in it, since the server alters no such column.
func (s *session) PlanRetype(ctx context.Context, table *source.Table, c column.Column) (statements []string, err error) {
	var constraint, kind string
	var parts []string
	isInKey := false
	err = s.Query(ctx, inDatabaseOf(table, primaryKey), []any{table.Quoted}, source.Each(func(cursor *source.Cursor) error {
		var name string
		var descends bool
		if err := cursor.Scan(&constraint, &kind, &name, &descends); err != nil {
			return err
		}
		isInKey = isInKey || strings.EqualFold(name, c.Name)
		if parts = append(parts, Source{}.Quote(name)); descends {
			parts[len(parts)-1] += " DESC"
		}
		return nil
	}))
	alterations := []string{"ALTER COLUMN " + Source{}.Quote(c.Name) + " " + declare(c)}
	switch {
	case s.babelfish: // which takes only a type, and keeps NOT NULL
		alterations[0] = strings.TrimSuffix(alterations[0], " COLLATE "+c.Collation)
	case c.Nullable:
		alterations[0] += " NULL"
	default:
		alterations[0] += " NOT NULL"
	}
	if constraint = "CONSTRAINT " + (Source{}).Quote(constraint); isInKey {
		alterations = []string{"DROP " + constraint, alterations[0], "ADD " + constraint + " PRIMARY KEY " + kind + " (" + strings.Join(parts, ", ") + ")"}
	}
	for _, alteration := range alterations {
		statements = append(statements, "ALTER TABLE "+table.Quoted+" "+alteration)
	}
	return statements, err
}

func (s Source) Rename(from, to source.Name) (string, []any) {
	return "EXEC sp_rename @p1, @p2, 'OBJECT'", []any{s.QuoteName(from), to.Table}
}
