// Package source is the contract between package database and each engine below it.
package source

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/workpile/workpile/catalog/connect"
	"github.com/workpile/workpile/executor/internal/column"
	"github.com/workpile/workpile/executor/internal/names"
)

// Source is an engine that can be read and given SQL.
type Source interface {
	// Open checks a target's settings, and contacts nothing.
	Open(connect.Target) (Dial, error)
	// Quote spells one identifier for a statement, and QuoteName a table's name.
	Quote(identifier string) string
	QuoteName(Name) string
	// Savepoint spells the statements that set one, release it and roll back to it. Release may be empty.
	Savepoint(name string) (save, release, undo string)
	Traits() Traits
}

// Destination is a Source that takes rows. Its sessions must be Writers.
type Destination interface {
	// Declare spells a type as CREATE TABLE takes it.
	Declare(column.Type) string
	// SameKey spells the test that a table's column, own, equals a work table's, as a unique index would judge.
	SameKey(c column.Column, own, work string) string
	// Differs spells the test that they do not hold exactly the same. It is never unknown.
	Differs(c column.Column, own, work string) string
	// UpdateFrom spells an UPDATE of a table, t, from a work table, w.
	UpdateFrom(table, work *Table, set, on, test string) string
	// Holder is the type that holds all values of a source's type. CodePageQuery, if there is one, selects its codePage.
	Holder(t column.Type, codePage int, isKey bool) column.Type
	CodePageQuery() string
	// DeleteMatching spells a DELETE of the rows of a table, t, whose key is in a work table, w. on is the test for that.
	DeleteMatching(table, work *Table, key []column.Column, on string) string
	// Rename spells the statement that gives a table another name in its schema.
	Rename(from, to Name) (statement string, args []any)
}

// Traits are what callers must know of an engine's locks, and of its SQL to divide a script.
type Traits struct {
	HasOneWriter, NestsComments, QuotesWithBackticks, QuotesWithBrackets bool
	// MySQL's: a backslash escapes in every string, # starts a comment, and an @name that is no parameter is a variable.
	EscapesInStrings, HasHashComments, HasUserVariables bool
	// HasDollarQuotes is PostgreSQL's $tag$…$tag$ and E'…', and HasQQuotes Oracle's q'[…]'.
	HasDollarQuotes, HasQQuotes bool
	// HasRoutines says that the @names in a batch that defines a procedure are its own.
	HasRoutines bool
}

// Dial opens a connection.
type Dial func(context.Context, Use) (Session, error)

// Use is what a session is about to do.
type Use struct {
	Writes bool
	// Users says that the SQL is a user's: it may run for any time and leave any setting behind.
	Users bool
}

// Session is one connection. It serves one goroutine at a time, and must stop a statement whose context ends.
type Session interface {
	// Start readies the session for a use. An error means that it must be closed.
	Start(ctx context.Context, use Use) error
	// Exec gives notice, which may be nil, what the statements print.
	Exec(ctx context.Context, statement string, args []any, notice func(string)) (changed int64, err error)
	// Query must return an error that the statement raises after its first result.
	Query(ctx context.Context, statement string, args []any, read func(*Cursor) error) error
	// Parse checks a batch, and must run none of it. It gives the names of the first result's columns if it can, and need not
	// unless wantsColumns. A fault that a table or column decides is Unresolved.
	Parse(ctx context.Context, batch string, args []any, wantsColumns bool) (columns []string, err error)
	// Describe returns ErrNoTable if there is no such table.
	Describe(ctx context.Context, name Name) (*Table, error)
	// Tables lists the users' tables that the login may see.
	Tables(ctx context.Context) ([]Listed, error)
	Begin(ctx context.Context) error
	// Depth counts the open transactions.
	Depth(ctx context.Context) (int, error)
	// Commit returns ErrCommitUnknown if it got no answer.
	Commit() error
	// Rollback cannot fail: a session that is unable to roll back stops being reusable.
	Rollback()
	Reusable() bool
	Close()
}

// Writer is a destination's Session. Its methods run in the caller's transaction.
type Writer interface {
	// Bulk writes the feed's current row and those that follow.
	Bulk(ctx context.Context, table *Table, columns []column.Column, feed *Feed, options BulkOptions) error
	Empty(ctx context.Context, table *Table) error
	// PlanWork describes a work table for some of a table's columns, which it may change, and spells its creation.
	PlanWork(ctx context.Context, table *Table, name Name, columns []column.Column) (work *Table, create string, err error)
	// PlanKeyed does so for a table of our own, whose first columns are its primary key.
	PlanKeyed(ctx context.Context, name Name, columns []column.Column, keyLength int) (keyed *Table, create string, err error)
	// Insert copies columns from those of the same names in a work table. from names that, and may end in a WHERE.
	Insert(ctx context.Context, table *Table, columns []column.Column, from string, options BulkOptions) (inserted int64, err error)
	// CreateTemp makes a work table that only this session sees. Its column OrderColumn numbers the rows as they arrive.
	CreateTemp(ctx context.Context, columns []column.Column) (*Table, error)
	// Change runs one statement, and counts the rows that it changed itself. It may take any time, as may Search.
	Change(ctx context.Context, statement string, args []any) (changed int64, err error)
	Search(ctx context.Context, statement string, args []any, read func(*Cursor) error) error
	// LockForMerge waits until no other transaction has called it for the table.
	LockForMerge(ctx context.Context, table *Table) error
	// UniqueKeys lists the columns of each index that keeps all of a table's rows apart.
	UniqueKeys(ctx context.Context, table *Table) ([][]string, error)
	// Retype gives a column the type that it has in c, and keeps all else about it.
	Retype(ctx context.Context, table *Table, c column.Column) error
}

// A RetypePlanner is a Writer whose Retype is plain SQL, which a dry run can show.
type RetypePlanner interface {
	PlanRetype(ctx context.Context, table *Table, c column.Column) (statements []string, err error)
}

// OrderColumn is not among the Columns of the work table that has it.
const OrderColumn = "workpile_order"

// BulkOptions say how rows are written. The zero value checks constraints.
type BulkOptions struct {
	// SkipConstraints leaves CHECK constraints untested, and foreign keys too on SQL Server.
	SkipConstraints bool
	// FireTriggers runs the table's triggers. Those behind a view always run.
	FireTriggers bool
	// TableLock locks the whole table on SQL Server, which allows minimal logging.
	TableLock bool
	// Rows is how many there are, or 0 if that is not known. SQL Server plans its sorts and their memory by it.
	Rows int64
}

var (
	// ErrCommitUnknown marks a commit that got no answer. Only the data can tell whether it happened.
	ErrCommitUnknown = errors.New("the connection failed during the commit, so it may or may not have happened")
	// ErrNoTable marks a table that does not exist, or that the login may not see.
	ErrNoTable = errors.New("no such table")
	// ErrNotParsed marks SQL that the server cannot be made to check without the risk of running it.
	ErrNotParsed = errors.New("the SQL was not parsed")
	// ErrTransactionEnded marks a transaction that was over before its commit.
	ErrTransactionEnded = errors.New("the transaction ended early: the SQL holds a COMMIT or ROLLBACK, or the server undid it")
)

// Unresolved is a server's error for SQL that parses, but does not fit the database as it is now.
type Unresolved struct{ Err error }

func (u Unresolved) Error() string { return u.Err.Error() }
func (u Unresolved) Unwrap() error { return u.Err }

// Refusal is a server's error for the rows of a bulk write.
type Refusal struct{ error }

func (r Refusal) Unwrap() error { return r.error }

// MarkRefused makes err a Refusal if the rows are to blame, and not the table, the login or the server's state.
func MarkRefused(err error) error {
	if connect.IsRowsFault(err) {
		return Refusal{err}
	}
	return err
}

// Table describes a table or a view. It never changes, so one serves every batch of a load.
type Table struct {
	// Name is the table as the server names it, the same however a user spelled it.
	Name string
	// Quoted is the name for a statement.
	Quoted  string
	Columns []column.Column
	// Parts is Name in its parts.
	Parts Name
	// Database holds the table, on SQL Server.
	Database string
	// Key names the columns of the primary key, in its order.
	Key []string
	// RowVersion names SQL Server's rowversion column, if there is one.
	RowVersion string
	// ID stays the same when the table is renamed. It is 0 if the engine has none for it.
	ID int64

	IsView, HasForeignKeys bool
	// HasInsertTriggers counts only enabled triggers, and IsReferenced also the table's own foreign keys.
	HasInsertTriggers, IsReferenced bool
	// On SQL Server, whether it is outside the connection's database:
	InOtherDatabase bool
	// IsColumnstore says that it has a clustered columnstore index.
	IsColumnstore bool
	// On SQLite, whether the table has ON CONFLICT clauses of its own:
	HasConflictRules bool
	// KeepsMicroseconds says that a time declared with seven places gets six, as on Babelfish.
	KeepsMicroseconds bool
	// IsLooselyTyped says that a column may hold more than its type says, as on SQLite.
	IsLooselyTyped bool
}

// SourceColumns gives the columns with the types of what is read from them, for DB.Holding.
func (t *Table) SourceColumns() []column.Column {
	columns := slices.Clone(t.Columns)
	for i := 0; i < len(columns) && t.IsLooselyTyped; i++ {
		columns[i].Type = columns[i].Type.ReadFromSQLite()
	}
	return columns
}

// Listed is a table in a list.
type Listed struct {
	Name Name
	// Rows is the engine's estimate, or 0 if it has none.
	Rows            int64
	InDefaultSchema bool
}

// ListTables runs a statement that selects a Listed's schema, name, rows and whether its schema is the default.
func ListTables(ctx context.Context, s Session, statement string) (tables []Listed, err error) {
	err = s.Query(ctx, statement, nil, Each(func(c *Cursor) error {
		var t Listed
		err := c.Scan(&t.Name.Schema, &t.Name.Table, &t.Rows, &t.InDefaultSchema)
		tables = append(tables, t)
		return err
	}))
	return tables, err
}

// ReadKey runs a statement that selects the names in a table's primary key, and spells them as its columns do.
func (t *Table) ReadKey(ctx context.Context, s Session, statement string, args ...any) error {
	err := s.Query(ctx, statement, args, All(&t.Key))
	for i, name := range t.Key {
		if at := t.Find(name); at >= 0 {
			t.Key[i] = t.Columns[at].Name
		}
	}
	return err
}

// ColumnNames lists the columns in order.
func (t *Table) ColumnNames() []string { return column.Names(t.Columns) }

// Find returns the position of a column, or -1.
func (t *Table) Find(name string) int { return names.Find(t.ColumnNames(), name) }

// List spells the columns' names for a statement.
func List(s Source, columns []column.Column) string {
	quoted := make([]string, len(columns))
	for i, c := range columns {
		quoted[i] = s.Quote(c.Name)
	}
	return strings.Join(quoted, ", ")
}

// Name is a table's name in its parts. Database and Schema may be empty.
type Name struct{ Database, Schema, Table string }

// isPlain reports whether a name reads well without quotes.
var isPlain = regexp.MustCompile(`^[\pL_][\pL\pN_$]*$`).MatchString

// String spells the name as users write it on every engine, with brackets only where they help.
func (n Name) String() string {
	return n.Join(func(part string) string {
		if isPlain(part) {
			return part
		}
		return "[" + strings.ReplaceAll(part, "]", "]]") + "]"
	})
}

// Join spells each part, and puts dots between them.
func (n Name) Join(spell func(string) string) string {
	text := spell(n.Table)
	if n.Schema != "" {
		text = spell(n.Schema) + "." + text
	} else if n.Database != "" {
		text = "." + text
	}
	if n.Database != "" {
		text = spell(n.Database) + "." + text
	}
	return text
}
