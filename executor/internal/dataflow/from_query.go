package dataflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/spec"
	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/flow"
	"github.com/workpile/workpile/executor/internal/column"
	"github.com/workpile/workpile/executor/internal/names"
)

// CursorRows reads a statement's result.
func CursorRows(cursor *database.Cursor) Rows {
	row := make([]expr.Value, len(cursor.Columns))
	return Rows{Columns: cursor.Columns, next: func() ([]expr.Value, error) {
		if found, err := cursor.NextRow(row); !found || err != nil {
			return nil, err
		}
		return row, nil
	}}
}

// An Opener returns the database that a connection of the package names.
type Opener func(connection string) (*database.DB, error)

// Query gives read the rows of a query or a table.
func Query(ctx context.Context, step *flow.Step, open Opener, query *spec.Query, read func(Rows) error) error {
	text, from, err := queryText(ctx, step, open, query)
	if err != nil {
		return err
	}
	text, args, err := bindQuery(step, from.db, text, query.Parameters)
	if err != nil {
		return err
	}
	err = from.db.Stream(ctx, text, func(cursor *database.Cursor) error {
		if len(cursor.Columns) == 0 {
			return errors.New("the query returned no result")
		}
		rows := CursorRows(cursor)
		rows.types = map[string]column.Type{}
		for _, c := range append(cursor.Described(), from.columns...) {
			rows.types[c.Name] = c.Type
		}
		rows.from = from
		return read(rows)
	}, args...)
	return ExplainTemplate(query.Query, err)
}

func bindQuery(step *flow.Step, db *database.DB, text string, parameters []spec.Assignment) (string, []any, error) {
	batches, err := database.Split(db.Engine(), text)
	if err != nil {
		return "", nil, err
	}
	if len(batches) != 1 || batches[0].Repeat != 1 {
		return "", nil, errors.New("a query is one batch: it cannot be empty or be divided by GO")
	}
	binder, err := NewBinder(step, db.Engine(), parameters)
	if err != nil {
		return "", nil, err
	}
	return binder.Bind(batches[0].Text)
}

func queryText(ctx context.Context, step *flow.Step, open Opener, query *spec.Query) (text string, from *queried, err error) {
	db, err := open(query.Connection)
	if err != nil {
		return "", nil, err
	}
	from = &queried{db: db}
	if query.DynamicQuery != "" {
		text, err = step.Text(query.DynamicQuery)
		return text, from, err
	} else if query.Table == "" {
		return query.Query, from, nil
	}
	if from.table, err = step.Public("table", query.Table); err != nil {
		return "", nil, err
	}
	from.describe = sync.OnceValues(func() (*database.Table, error) { return db.Describe(ctx, from.table) })
	if !db.Engine().IsOnlySource() {
		name, err := database.ParseName(from.table)
		return "SELECT * FROM " + name.Quote(db.Engine()), from, err
	}
	// There a quoted name must have its case right, and * leaves out invisible columns.
	table, err := from.describe()
	if err != nil {
		return "", nil, err
	}
	from.columns = table.Columns
	return "SELECT " + db.List(table.Columns) + " FROM " + table.Quoted, from, nil
}

// queried is the origin of rows that a database gave. For a query it has only db.
type queried struct {
	db       *database.DB
	table    string
	describe func() (*database.Table, error)
	// columns are the table's, if it was described: it may tell sizes that a result does not.
	columns []column.Column
}

// explain says where a value that does not fit came from, and gives advice that suits a query in place of a file.
func (q *queried) explain(columns []string, row []expr.Value, cause error) error {
	fault, ok := errors.AsType[*column.Error](cause)
	if q == nil || !ok {
		return cause
	}
	place, _, _ := strings.Cut(cause.Error(), ": ")
	if q.table != "" {
		place = "table " + q.table + ", " + cmp.Or(q.spellKey(columns, row), place)
	}
	if reason, _, advised := strings.Cut(fault.Reason, "; if it means no value"); advised {
		fault.Reason = reason + ": give the column a text type, or convert the value in the query"
	}
	return fmt.Errorf("%s: %w", place, fault)
}

// spellKey gives nothing unless the row still has all of its table's key.
func (q *queried) spellKey(columns []string, row []expr.Value) string {
	table, err := q.describe()
	if err != nil || len(table.Key) == 0 {
		return ""
	}
	key := make([]int, len(table.Key))
	for i, name := range table.Key {
		if key[i] = names.Find(columns, name); key[i] < 0 || row[key[i]].Sensitive() {
			return ""
		}
	}
	return "key " + database.SpellKey(columns, row, key)
}

// ExplainTemplate names the likely cause when SQL that holds a ${ fails.
func ExplainTemplate(statement string, err error) error {
	if err == nil || !strings.Contains(statement, "${") {
		return err
	}
	return fmt.Errorf("%w (SQL is never expanded: write @name for a value, or use dynamic_statement or dynamic_query)", err)
}
