package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/workpile/workpile/catalog/connect"
	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/executor/database/source"
	"github.com/workpile/workpile/executor/internal/column"
	"github.com/workpile/workpile/executor/internal/names"
)

// Tables lists the tables that match a pattern, in order of name. It leaves out views, partitions and
// the engine's own tables.
func (db *DB) Tables(ctx context.Context, text string) (found []Listed, err error) {
	pattern, err := ParseTablePattern(text)
	if err != nil {
		return nil, err
	}
	// For a user's query, a SQLite file that is missing is not created.
	err = db.with(ctx, source.Use{Users: db.Engine() == connect.SQLite}, func(s source.Session) error {
		found, err = s.Tables(ctx)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("list the tables of %s: %w", db.target, err)
	}
	slices.SortFunc(found, func(a, b Listed) int { return strings.Compare(a.Name.String(), b.Name.String()) })
	return slices.DeleteFunc(found, func(table Listed) bool { return !pattern.Matches(table) }), nil
}

// A TablePattern is a table's name in which * stands for any characters and ? for one. Case is ignored.
type TablePattern struct{ schema, table *regexp.Regexp }

// ParseTablePattern reads table or schema.table. With no schema it means the connection's default one.
func ParseTablePattern(text string) (p TablePattern, err error) {
	name, err := ParseName(text)
	if err != nil {
		return p, err
	}
	if name.Database != "" {
		return p, fmt.Errorf("table pattern %q: write table or schema.table, and name the database in the connection", text)
	}
	compile := func(part string) *regexp.Regexp {
		return regexp.MustCompile("(?is)^" + strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(part)) + "$")
	}
	if p.table = compile(name.Table); name.Schema != "" {
		p.schema = compile(name.Schema)
	}
	return p, nil
}

// Matches reports whether the pattern names a table.
func (p TablePattern) Matches(table Listed) bool {
	schema, name := table.Name.Schema, table.Name.Table
	switch {
	case p.schema == nil:
		return table.InDefaultSchema && p.table.MatchString(name)
	case schema != "":
		return p.schema.MatchString(schema) && p.table.MatchString(name)
	case (p.schema.MatchString("main") || p.schema.MatchString("dbo")) && p.table.MatchString(name):
		return true
	}
	// SQLite has no schemas: there, stage.orders is stage_orders.
	for i, c := range name {
		if c == '_' && p.schema.MatchString(name[:i]) && p.table.MatchString(name[i+1:]) {
			return true
		}
	}
	return false
}

// List spells the columns' names for a statement.
func (db *DB) List(columns []column.Column) string { return source.List(db.source, columns) }

// OpenRowVersion returns a rowversion below which every change has been committed. It is for a table that has a RowVersion.
func (db *DB) OpenRowVersion(ctx context.Context) (version []byte, err error) {
	err = db.Query(ctx, "SELECT CAST(MIN_ACTIVE_ROWVERSION() AS binary(8))", One(&version))
	return version, err
}

// Holding gives each of a source's columns the type that holds all its values in this destination. Those in key
// get a type that an index takes, which may be too short for some value.
func (db *DB) Holding(ctx context.Context, columns []column.Column, key []string) ([]column.Column, error) {
	destination, ok := db.source.(source.Destination)
	if !ok {
		return nil, db.CheckDestination()
	}
	var codePage int
	if statement := destination.CodePageQuery(); statement != "" {
		if err := db.Query(ctx, statement, One(&codePage)); err != nil {
			return nil, err
		}
	}
	held := make([]column.Column, len(columns))
	for i, c := range columns {
		if c.Type.Kind == column.Unsupported {
			return nil, fmt.Errorf("column %s has a type that cannot be copied, such as sql_variant: cast it in a query, or leave it out", c.Name)
		}
		isKey := names.Find(key, c.Name) >= 0
		held[i] = column.Column{Name: c.Name, Nullable: c.Nullable && !isKey, Type: destination.Holder(c.Type, codePage, isKey)}
	}
	return held, nil
}

// CellRows gives Bulk a cursor's rows. It refuses any value that its column would change, even by rounding.
type CellRows struct {
	// Table and Key, which holds positions in the result, let an error name its row.
	Table string
	Key   []int
	// Values is the row that Next last read.
	Values []expr.Value

	cursor     *Cursor
	converters []*column.Exact
	cells      []column.Cell
	count      int64
}

// NewCellRows fills a destination's columns from the first of the cursor's, in order.
func NewCellRows(cursor *Cursor, columns []column.Column) (rows *CellRows, err error) {
	if len(columns) > len(cursor.Columns) {
		return nil, fmt.Errorf("the result has %d columns, not %d", len(cursor.Columns), len(columns))
	}
	rows = &CellRows{
		Values: make([]expr.Value, len(cursor.Columns)),
		cursor: cursor, converters: make([]*column.Exact, len(columns)), cells: make([]column.Cell, len(columns)),
	}
	for i, c := range columns {
		if rows.converters[i], err = column.NewExact(c); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// Next returns io.EOF only after the whole statement has succeeded. For a value that does not fit, its error wraps a *column.Error.
func (r *CellRows) Next() ([]column.Cell, error) {
	found, err := r.cursor.NextRow(r.Values)
	if !found {
		return nil, cmp.Or(err, io.EOF)
	}
	r.count++
	for i := 0; i < len(r.cells) && err == nil; i++ {
		err = r.converters[i].Set(&r.cells[i], r.Values[i])
	}
	if err == nil {
		return r.cells, nil
	} else if _, refused := errors.AsType[*column.Error](err); refused {
		err = fmt.Errorf("%s, %w", r.place(), err)
	}
	return r.cells, err
}

func (r *CellRows) place() string {
	place := fmt.Sprint("row ", r.count)
	if len(r.Key) > 0 {
		place = "key " + SpellKey(r.cursor.Columns, r.Values, r.Key)
	}
	if r.Table != "" {
		return "table " + r.Table + ", " + place
	}
	return place
}

// SpellKey writes a row's key for a message, as (day=2031-03-09, seq=4).
func SpellKey(columns []string, row []expr.Value, key []int) string {
	parts := make([]string, len(key))
	for i, at := range key {
		if parts[i] = columns[at] + "=NULL"; !row[at].IsNull() {
			parts[i] = fmt.Sprintf("%s=%.100s", columns[at], column.AppendValue(nil, row[at]))
		}
	}
	return "(" + strings.Join(parts, ", ") + ")"
}
