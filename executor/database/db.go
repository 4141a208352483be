// Package database reads and writes users' databases: connections, transactions, table metadata and
// bulk writes. What differs between engines lies behind source.Source.
//
// A statement takes positional arguments as @p1, @p2… and a sql.Named one as @name.
package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/workpile/workpile/catalog/connect"
	"github.com/workpile/workpile/executor/database/mssql"
	"github.com/workpile/workpile/executor/database/mysql"
	"github.com/workpile/workpile/executor/database/oracle"
	"github.com/workpile/workpile/executor/database/postgres"
	"github.com/workpile/workpile/executor/database/source"
	"github.com/workpile/workpile/executor/database/sqlite"
	"github.com/workpile/workpile/executor/internal/column"
)

var sources = map[connect.Engine]source.Source{
	connect.SQLServer:  mssql.Source{},
	connect.SQLite:     sqlite.Source{},
	connect.PostgreSQL: postgres.Source{},
	connect.MySQL:      mysql.Source{},
	connect.Oracle:     oracle.Source{},
}

// Callers share these with the sources. Package source describes them.
type (
	Cursor      = source.Cursor
	Table       = source.Table
	Rows        = source.Rows
	BulkOptions = source.BulkOptions
	Listed      = source.Listed
	Unresolved  = source.Unresolved
)

// The errors that callers test for.
var (
	ErrCommitUnknown = source.ErrCommitUnknown
	ErrNoTable       = source.ErrNoTable
	ErrNotParsed     = source.ErrNotParsed
	// ErrTransactionLost marks a failure that a savepoint could not contain.
	ErrTransactionLost = errors.New("the whole transaction was rolled back")
)

// RowsFunc makes Rows of a function.
type RowsFunc func() ([]column.Cell, error)

// Next implements Rows.
func (next RowsFunc) Next() ([]column.Cell, error) { return next() }

// One returns a reader for Query that scans the first row, and fails with sql.ErrNoRows if there is none.
func One(targets ...any) func(*Cursor) error { return source.One(targets...) }

// Each returns a reader for Query that calls visit at every row.
func Each(visit func(*Cursor) error) func(*Cursor) error { return source.Each(visit) }

// All returns a reader for Query that gathers a result of one column.
func All[T any](values *[]T) func(*Cursor) error { return source.All(values) }

// IsRefused reports whether Bulk failed because of what some row holds, so that other rows may succeed.
func IsRefused(err error) bool { return errors.As(err, new(source.Refusal)) }

// IsDuplicateKey reports whether a primary key or a unique index refused a row.
func IsDuplicateKey(err error) bool { return connect.Has(err, connect.DuplicateKey) }

const (
	maxIdleSessions = 32
	maxIdleTime     = time.Minute
)

// Pool shares one DB among all users of a connection string. Its zero value is ready.
type Pool struct {
	// Catalog is the catalog of the worker that uses the pool, if there is one. Set it before Open.
	Catalog connect.Target

	mu  sync.Mutex
	dbs map[string]*DB
}

// Open returns the database that a connection string names. It contacts nothing.
func (p *Pool) Open(connection string) (*DB, error) {
	target, err := connect.Parse(connection)
	if err != nil {
		return nil, err
	}
	connection = cmp.Or(target.Path, connection) // every spelling of a path shares one queue of writers
	p.mu.Lock()
	defer p.mu.Unlock()
	if db, ok := p.dbs[connection]; ok {
		return db, nil
	}
	db := &DB{target: target, catalog: p.Catalog, source: sources[target.Engine]}
	if db.dial, err = db.source.Open(target); err != nil {
		return nil, err
	}
	if db.HasOneWriter() {
		db.writer = make(chan struct{}, 1)
	}
	if p.dbs == nil {
		p.dbs = map[string]*DB{}
	}
	p.dbs[connection] = db
	return db, nil
}

// Close closes idle connections now, and the others as their work ends.
func (p *Pool) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, db := range p.dbs {
		db.mu.Lock()
		db.closed = true
		db.mu.Unlock()
		db.closeIdle()
	}
	p.dbs = nil
	return nil
}

// DB is one database. It is safe for concurrent use, and opens as many connections as it has callers.
type DB struct {
	target, catalog connect.Target
	source          source.Source
	dial            source.Dial
	// writer queues the writers of a database that takes one at a time. Otherwise it is nil.
	writer chan struct{}

	mu     sync.Mutex
	idle   []source.Session
	expiry *time.Timer
	closed bool
	// lanes counts the connections of Spread.
	lanes int
}

// Engine says which SQL the database speaks.
func (db *DB) Engine() connect.Engine { return db.target.Engine }

// Target is the database's address.
func (db *DB) Target() connect.Target { return db.target }

// HasOneWriter reports whether a transaction makes every other writer wait, whichever table it writes.
func (db *DB) HasOneWriter() bool { return db.source.Traits().HasOneWriter }

// CheckDestination returns the reason why rows cannot be loaded into the database, or nil.
func (db *DB) CheckDestination() error {
	if _, ok := db.source.(source.Destination); !ok {
		return fmt.Errorf("%s can only be a source: a destination is SQL Server or SQLite", db.target)
	}
	return db.target.RefuseCatalogFile(db.catalog)
}

// Exec runs statements outside a transaction, and returns the rows that they changed.
func (db *DB) Exec(ctx context.Context, statement string, args ...any) (changed int64, err error) {
	err = db.with(ctx, source.Use{Writes: true}, func(s source.Session) error {
		changed, err = s.Exec(ctx, statement, args, nil)
		return err
	})
	return changed, err
}

// Prepare connects for writing. A SQLite file is then in the mode in which its readers block no writer,
// which it cannot enter while one is reading.
func (db *DB) Prepare(ctx context.Context) error {
	return db.with(ctx, source.Use{Writes: true}, func(source.Session) error { return nil })
}

// Ping signs in.
func (db *DB) Ping(ctx context.Context) error {
	return db.with(ctx, source.Use{}, func(source.Session) error { return nil })
}

// Query gives read the first result of a statement that only reads. It returns read's error or the
// statement's, even one raised after the last row.
func (db *DB) Query(ctx context.Context, statement string, read func(*Cursor) error, args ...any) error {
	return db.with(ctx, source.Use{}, func(s source.Session) error { return s.Query(ctx, statement, args, read) })
}

// Stream is Query for a user's statement, which may take any time. On SQLite it does not queue behind
// writers, so it can feed a transaction on the same file.
func (db *DB) Stream(ctx context.Context, statement string, read func(*Cursor) error, args ...any) error {
	return db.with(ctx, source.Use{Users: true}, func(s source.Session) error {
		if err := s.Query(ctx, statement, args, read); err != nil {
			return err
		}
		return checkDepth(ctx, s, 0)
	})
}

func (db *DB) with(ctx context.Context, use source.Use, work func(source.Session) error) error {
	if use.Writes {
		leave, err := enter(ctx, db.writer)
		if err != nil {
			return err
		}
		defer leave()
	}
	s, err := db.take(ctx, use)
	if err != nil {
		return err
	}
	keep := false // stays so if work panics
	defer func() { db.release(s, keep) }()
	err = work(s)
	// A user's failed SQL may have left a transaction open.
	keep = s.Reusable() && (err == nil || !use.Users)
	return err
}

// enter waits for its turn at a gate. A nil gate is always open.
func enter(ctx context.Context, gate chan struct{}) (leave func(), err error) {
	if gate == nil {
		return func() {}, nil
	}
	select {
	case gate <- struct{}{}:
		return func() { <-gate }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (db *DB) take(ctx context.Context, use source.Use) (source.Session, error) {
	for ctx.Err() == nil {
		s, err := db.takeIdle()
		fresh := s == nil
		if fresh && err == nil {
			s, err = db.dial(ctx, use)
		}
		if err != nil {
			return nil, err
		}
		if err = s.Start(ctx, use); err == nil {
			return s, nil
		}
		s.Close()
		if fresh {
			return nil, fmt.Errorf("open %s: %w", db.target, err)
		}
		// Whatever ended one idle connection has probably ended them all.
		db.closeIdle()
	}
	return nil, ctx.Err()
}

func (db *DB) takeIdle() (source.Session, error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.closed {
		return nil, errors.New("the connection pool is closed")
	}
	if len(db.idle) == 0 {
		return nil, nil
	}
	s := db.idle[len(db.idle)-1]
	db.idle = db.idle[:len(db.idle)-1]
	return s, nil
}

func (db *DB) release(s source.Session, keep bool) {
	db.mu.Lock()
	if keep = keep && !db.closed && len(db.idle) < maxIdleSessions; keep {
		db.idle = append(db.idle, s)
		if db.expiry == nil {
			db.expiry = time.AfterFunc(maxIdleTime, db.closeIdle)
		}
		db.expiry.Reset(maxIdleTime)
	}
	db.mu.Unlock()
	if !keep {
		s.Close()
	}
}

func (db *DB) closeIdle() {
	db.mu.Lock()
	idle := db.idle
	db.idle = nil
	if db.expiry != nil {
		db.expiry.Stop()
	}
	db.mu.Unlock()
	for _, s := range idle {
		s.Close()
	}
}
