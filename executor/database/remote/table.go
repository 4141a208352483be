package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/workpile/workpile/executor/database/source"
	"github.com/workpile/workpile/executor/internal/column"
)

// Catalog is an engine's queries about its tables. All but Tables take a schema as @p1 and a table as @p2.
type Catalog struct {
	// Tables is for source.ListTables.
	Tables string
	// Find selects the schema, the name and whether it is a view, of all that match in any case. A NULL schema is the default.
	Find string
	// Columns selects each one's name, whether it is nullable, and for Refine the name and size of its type.
	Columns string
	// Key selects the primary key's names in order.
	Key string
	// Refine, which may be nil, adds to a result's type what the driver does not tell.
	Refine func(t column.Type, name string, size int) column.Type
}

func (s *session) Tables(ctx context.Context) ([]source.Listed, error) {
	return source.ListTables(ctx, s, s.engine.Catalog.Tables)
}

func (s *session) Describe(ctx context.Context, name source.Name) (*source.Table, error) {
	table, err := s.find(ctx, name)
	if err != nil {
		return nil, err
	}
	catalog, args := &s.engine.Catalog, []any{table.Parts.Schema, table.Parts.Table}
	var typeNames []string
	var sizes []int
	err = s.Query(ctx, catalog.Columns, args, source.Each(func(c *source.Cursor) error {
		i := len(table.Columns)
		table.Columns, typeNames, sizes = append(table.Columns, column.Column{}), append(typeNames, ""), append(sizes, 0)
		return c.Scan(&table.Columns[i].Name, &table.Columns[i].Nullable, &typeNames[i], &sizes[i])
	}))
	if err != nil {
		return nil, err
	} else if len(table.Columns) == 0 {
		return nil, errors.New("it has no column that the login may see")
	}
	// One map of types serves tables and results.
	err = s.Query(ctx, "SELECT "+source.List(s.engine, table.Columns)+" FROM "+table.Quoted+" WHERE 1 = 0", nil, func(c *source.Cursor) error {
		for i := range c.Columns {
			if table.Columns[i].Type = c.TypeOf(i); catalog.Refine != nil {
				table.Columns[i].Type = catalog.Refine(c.TypeOf(i), typeNames[i], sizes[i])
			}
		}
		return nil
	})
	if err == nil {
		err = table.ReadKey(ctx, s, catalog.Key, args...)
	}
	// MariaDB adds a hidden column to the key of a system-versioned table.
	table.Key = slices.DeleteFunc(table.Key, func(name string) bool { return table.Find(name) < 0 })
	return table, err
}

// find takes the table that is spelled just so, or else the only one that differs in case.
func (s *session) find(ctx context.Context, name source.Name) (*source.Table, error) {
	if name.Database != "" {
		return nil, errors.New("write table or schema.table, and name the database in the connection")
	}
	args := []any{nil, name.Table}
	if name.Schema != "" {
		args[0] = name.Schema
	}
	var found []*source.Table
	err := s.Query(ctx, s.engine.Catalog.Find, args, source.Each(func(c *source.Cursor) error {
		t := &source.Table{}
		err := c.Scan(&t.Parts.Schema, &t.Parts.Table, &t.IsView)
		t.Name, t.Quoted = t.Parts.String(), s.engine.QuoteName(t.Parts)
		found = append(found, t)
		return err
	}))
	exact := slices.IndexFunc(found, func(t *source.Table) bool {
		return t.Parts.Table == name.Table && (name.Schema == "" || t.Parts.Schema == name.Schema)
	})
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, source.ErrNoTable
	case len(found) > 1 && exact < 0:
		return nil, fmt.Errorf("both %s and %s match: spell one exactly", found[0].Name, found[1].Name)
	}
	return found[max(exact, 0)], nil
}
