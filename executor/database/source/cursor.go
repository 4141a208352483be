package source

import (
	"cmp"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"io"
	"time"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/executor/internal/column"
)

// Cursor reads one result. Its errors are returned by the call that lent it.
type Cursor struct {
	// Columns are the result's names. There are none if the statement selected nothing.
	Columns []string
	// Types are the columns' types in capitals, as expr.FromDriver takes them, or empty where unknown.
	Types []string
	// TypeOf gives the type that holds a column's values. DB.Holding fits it to a destination.
	TypeOf func(i int) column.Type
	// Values is the current row. It is valid until the next call of Next.
	Values []driver.Value

	// Fetch is the source's. It fills a row, or returns io.EOF after the last.
	Fetch func([]driver.Value) error
	// Take is the source's, or nil. It does the work of Row after Fetch was given no values to fill.
	Take func([]expr.Value) error
	// Rest is the source's, or nil. It runs what follows the result in its statement.
	Rest func() error

	declared []expr.Type
	err      error
}

// Next moves to the next row, and reports whether there is one.
func (c *Cursor) Next() bool {
	if c.err == nil {
		c.err = c.Fetch(c.Values)
	}
	return c.err == nil
}

// Finish skips the rows that are left and runs the rest of the statement, which may yet fail. A reader
// that acts on having seen a whole, good result calls it first.
func (c *Cursor) Finish() error {
	for c.Next() {
	}
	if rest := c.Rest; rest != nil && c.Err() == nil {
		c.Rest = nil
		c.err = cmp.Or(rest(), io.EOF)
	}
	return c.Err()
}

// Err tells a result that was cut short from one that ended.
func (c *Cursor) Err() error { return unlessEnd(c.err) }

// Ended reports whether the last row was passed, or reading failed.
func (c *Cursor) Ended() bool { return c.err != nil }

// unlessEnd turns the end of rows into nil.
func unlessEnd(err error) error {
	if err == io.EOF { //nolint:errorlint // A wrapped EOF is a lost connection.
		return nil
	}
	return err
}

// Described gives the result's columns with their types. Any of them may be NULL.
func (c *Cursor) Described() []column.Column {
	columns := make([]column.Column, len(c.Columns))
	for i, name := range c.Columns {
		columns[i] = column.Column{Name: name, Type: c.TypeOf(i), Nullable: true}
	}
	return columns
}

// Scan copies the current row into *string, *[]byte, *int, *int64, *float64, *bool, *time.Time or
// sql.Scanner values. NULL gives the zero value.
func (c *Cursor) Scan(targets ...any) error {
	if len(targets) != len(c.Values) {
		return fmt.Errorf("the result has %d columns, not %d", len(c.Values), len(targets))
	}
	for i, target := range targets {
		if err := scan(target, c.Values[i]); err != nil {
			return fmt.Errorf("column %s: %w", c.Columns[i], err)
		}
	}
	return nil
}

func scan(target, value any) error {
	switch target := target.(type) {
	case *string:
		return assign(target, value)
	case *[]byte:
		return assign(target, value)
	case *int:
		return assign(target, value)
	case *int64:
		return assign(target, value)
	case *float64:
		return assign(target, value)
	case *bool:
		return assign(target, value)
	case *time.Time:
		return assign(target, value)
	case sql.Scanner:
		return target.Scan(value)
	}
	return fmt.Errorf("cannot scan into %T", target)
}

func assign[T any](target *T, value any) error {
	var scanned sql.Null[T]
	err := scanned.Scan(value)
	*target = scanned.V
	return err
}

// Lend gives the cursor to read, then finishes it.
func (c *Cursor) Lend(read func(*Cursor) error) error {
	c.Values, c.declared = make([]driver.Value, len(c.Columns)), make([]expr.Type, len(c.Types))
	for i, name := range c.Types {
		c.declared[i] = expr.DeclaredType(name)
	}
	if err := read(c); err != nil {
		return err
	}
	return c.Finish()
}

// One returns a reader for Query that scans the first row, and fails with sql.ErrNoRows if there is none.
func One(targets ...any) func(*Cursor) error {
	return func(c *Cursor) error {
		if c.Next() {
			return c.Scan(targets...)
		}
		return cmp.Or(c.Err(), sql.ErrNoRows)
	}
}

// Each returns a reader for Query that calls visit at every row.
func Each(visit func(*Cursor) error) func(*Cursor) error {
	return func(c *Cursor) (err error) {
		for err == nil && c.Next() {
			err = visit(c)
		}
		return err
	}
}

// All returns a reader for Query that gathers a result of one column.
func All[T any](values *[]T) func(*Cursor) error {
	return Each(func(c *Cursor) error {
		*values = append(*values, *new(T))
		return c.Scan(&(*values)[len(*values)-1])
	})
}

// Groups returns a reader for Query that gathers the second column of the rows that have the same first.
func Groups(groups *[][]string) func(*Cursor) error {
	var last string
	return Each(func(c *Cursor) error {
		var group, member string
		if err := c.Scan(&group, &member); err != nil {
			return err
		}
		if group != last || len(*groups) == 0 {
			*groups, last = append(*groups, nil), group
		}
		(*groups)[len(*groups)-1] = append((*groups)[len(*groups)-1], member)
		return nil
	})
}
