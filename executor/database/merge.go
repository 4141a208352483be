package database

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/workpile/workpile/catalog/connect"
	"github.com/workpile/workpile/executor/database/source"
	"github.com/workpile/workpile/executor/internal/column"
)

// OrderColumn numbers the rows of a table from CreateTemp.
const OrderColumn = source.OrderColumn

// A Merge brings the rows of a work table into a table. In its SQL the table is t, and the work table w.
// The caller sees to it that no key is NULL or repeated, and that nobody else merges into the table meanwhile.
type Merge struct {
	Table *Table
	Work  WorkTable
	Key   []string
	// Columns are written, and include the key. The table's others keep their values, or get their defaults.
	Columns []string
	// Stamps are those of the Columns that are written with a change, but are none themselves.
	Stamps []string
	// Test, if set, chooses the rows of w.
	Test string
}

// Merged counts the rows that a merge wrote.
type Merged struct{ Inserted, Updated int64 }

// Add counts another merge's rows too.
func (m *Merged) Add(more Merged) {
	m.Inserted, m.Updated = m.Inserted+more.Inserted, m.Updated+more.Updated
}

// Merge updates the rows that differ, and inserts those that are new. It runs the table's triggers and checks its
// constraints. Errors are as those of Bulk.
func (tx Tx) Merge(ctx context.Context, m Merge) (merged Merged, err error) {
	key, err := findColumns(m.Table, m.Key)
	if err != nil {
		return merged, err
	}
	written, err := findColumns(m.Table, m.Columns)
	if err != nil {
		return merged, err
	}
	match := "EXISTS (SELECT 1 FROM " + m.Table.Quoted + " AS t WHERE " + tx.SameKey(key, "t", "w") + ")"
	var hasMatch bool
	err = tx.Search(ctx, "SELECT CASE WHEN EXISTS (SELECT 1 FROM "+m.Work.Quoted+" AS w WHERE "+And(m.Test, match)+") THEN 1 ELSE 0 END", One(&hasMatch))
	if err != nil {
		return merged, err
	}
	isNew := m.Test
	if hasMatch {
		if merged.Updated, err = tx.updateChanged(ctx, m, key, written); err != nil {
			return merged, err
		}
		isNew = And(m.Test, "NOT "+match)
	}
	merged.Inserted, err = tx.insert(ctx, m.Table, m.Columns, m.Work, isNew, BulkOptions{})
	return merged, err
}

// Overwrite is Merge for a table from PlanKeyed, where writing an unchanged row does no harm.
func (tx Tx) Overwrite(ctx context.Context, m Merge) (err error) {
	if tx.Engine() != connect.SQLite {
		_, err = tx.Merge(ctx, m)
		return err
	}
	all := source.List(tx.db.source, m.Table.Columns)
	_, err = tx.Change(ctx, "REPLACE INTO "+m.Table.Quoted+" ("+all+") SELECT "+all+" FROM "+m.Work.Quoted+" AS w WHERE "+And(m.Test, "1 = 1"))
	return err
}

// LockForMerge makes others who call it for the table wait until the transaction ends. It stops no reader.
func (tx Tx) LockForMerge(ctx context.Context, table *Table) error {
	return tx.session.(source.Writer).LockForMerge(ctx, table)
}

func (tx Tx) updateChanged(ctx context.Context, m Merge, key, written []column.Column) (int64, error) {
	var set []string
	var compared []column.Column
	for _, c := range written {
		// The same key may be spelled otherwise: in another case, or at another offset.
		isSpelled := c.Type.IsText() || c.Type.IsBinary() || c.Type.Kind == column.DateTimeOffset
		if c.Identity || slices.Contains(key, c) && !isSpelled {
			continue
		}
		name := tx.Quote(c.Name)
		if set = append(set, name+" = w."+name); !slices.ContainsFunc(m.Stamps, func(stamp string) bool { return strings.EqualFold(stamp, c.Name) }) {
			compared = append(compared, c)
		}
	}
	if compared == nil {
		return 0, nil
	}
	return tx.UpdateFrom(ctx, m.Table, m.Work.Table, strings.Join(set, ", "), tx.SameKey(key, "t", "w"), And(m.Test, tx.Differs(compared, "t", "w")))
}

// KeepLast deletes the rows of a table from CreateTemp that are followed by another with the same values in some columns.
func (tx Tx) KeepLast(ctx context.Context, work WorkTable, columns []string) (deleted int64, err error) {
	found, err := findColumns(work.Table, columns)
	if err != nil {
		return 0, err
	}
	return tx.Change(ctx, fmt.Sprintf(`DELETE FROM %[1]s WHERE %[2]s IN (SELECT %[2]s FROM (
		SELECT %[2]s, ROW_NUMBER() OVER (PARTITION BY %[3]s ORDER BY %[2]s DESC) AS workpile_rank FROM %[1]s) AS ranked WHERE workpile_rank > 1)`,
		work.Quoted, OrderColumn, source.List(tx.db.source, found)))
}

// Quote spells one identifier.
func (tx Tx) Quote(identifier string) string { return tx.db.source.Quote(identifier) }

// SameKey spells the test that a row of a table, under the alias own, has the key of a row of its work table.
func (tx Tx) SameKey(key []column.Column, own, work string) string {
	return And(tx.eachPair(key, own, work, tx.db.source.(source.Destination).SameKey)...)
}

// Differs spells the test that those rows do not hold exactly the same in some columns. It is never unknown.
func (tx Tx) Differs(columns []column.Column, own, work string) string {
	return anyOf(tx.eachPair(columns, own, work, tx.db.source.(source.Destination).Differs))
}

func (tx Tx) eachPair(columns []column.Column, own, work string, spell func(column.Column, string, string) string) (tests []string) {
	for _, c := range columns {
		tests = append(tests, spell(c, own+"."+tx.Quote(c.Name), work+"."+tx.Quote(c.Name)))
	}
	return tests
}

// anyOf nests by halves, since SQLite refuses an expression that is 1,000 deep.
func anyOf(tests []string) string {
	if len(tests) <= 16 {
		return "(" + strings.Join(tests, " OR ") + ")"
	}
	return "(" + anyOf(tests[:len(tests)/2]) + " OR " + anyOf(tests[len(tests)/2:]) + ")"
}

// And joins the tests that are not empty.
func And(tests ...string) string {
	tests = slices.DeleteFunc(slices.Clone(tests), func(test string) bool { return test == "" })
	if len(tests) == 0 {
		return ""
	}
	return "(" + strings.Join(tests, ") AND (") + ")"
}

// UpdateFrom sets columns in the rows of a table, t, that are joined to rows of another, w, and pass a test, which may be empty.
func (tx Tx) UpdateFrom(ctx context.Context, table, from *Table, set, on, test string, args ...any) (updated int64, err error) {
	return tx.Change(ctx, tx.db.source.(source.Destination).UpdateFrom(table, from, set, on, And(test, "1 = 1")), args...)
}

// DeleteMatching deletes the rows of a table whose key is in a work table.
func (tx Tx) DeleteMatching(ctx context.Context, table, work *Table, key []column.Column) (deleted int64, err error) {
	return tx.Change(ctx, tx.db.source.(source.Destination).DeleteMatching(table, work, key, tx.SameKey(key, "t", "w")))
}

// Change runs one INSERT, UPDATE or DELETE, which may take any time, and counts its rows without those of triggers.
// Errors are as those of Bulk.
func (tx Tx) Change(ctx context.Context, statement string, args ...any) (changed int64, err error) {
	return tx.wrote(tx.session.(source.Writer).Change(ctx, statement, args))
}

// Search is Query for a statement that may take any time.
func (tx Tx) Search(ctx context.Context, statement string, read func(*Cursor) error, args ...any) error {
	return tx.session.(source.Writer).Search(ctx, statement, args, read)
}
