package database

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/workpile/workpile/executor/database/source"
)

// Retained is one connection kept for a series of users' scripts, so that temporary tables and an open
// transaction last from one to the next. It runs them one at a time.
type Retained struct {
	db   *DB
	turn chan struct{}

	mu     sync.Mutex
	idle   source.Session // nil while a script runs, and before the first
	closed bool

	inTransaction bool
}

var errRetainedLost = errors.New("the retained connection was lost, and its open transaction was rolled back")

// Retain returns a connection of the caller's own. It contacts nothing until the first script.
func (db *DB) Retain() *Retained { return &Retained{db: db, turn: make(chan struct{}, 1)} }

// Script is DB.Script on the retained connection. If an earlier script left a transaction open, the one
// asked for here is a savepoint in it. A lost connection is replaced, unless it took a transaction along.
func (r *Retained) Script(ctx context.Context, transaction bool, work func(Tx) error) error {
	leave, err := enter(ctx, r.turn)
	if err != nil {
		return err
	}
	defer leave()
	// With a transaction open we hold SQLite's lock already, and the head of the queue is waiting for it.
	if !r.inTransaction {
		if leave, err = enter(ctx, r.db.writer); err != nil {
			return err
		}
		defer leave()
	}
	s, err := r.take(ctx)
	if err != nil {
		return err
	}
	healthy := false
	defer func() { r.put(s, healthy) }()

	switch tx := r.db.lend(s); {
	case !transaction:
		err = work(tx)
	case r.inTransaction:
		err = tx.Savepoint(ctx, func() error { return work(tx) })
	default:
		err = r.db.transact(ctx, s, ending(ctx, 1, work))
	}
	depth, depthErr := s.Depth(ctx)
	if healthy = depthErr == nil; healthy {
		r.inTransaction = depth > 0
	}
	return cmp.Or(err, depthErr)
}

func (r *Retained) take(ctx context.Context) (source.Session, error) {
	r.mu.Lock()
	s := r.idle
	r.idle = nil
	r.mu.Unlock()
	if s != nil {
		return s, nil
	}
	if r.inTransaction {
		return nil, errRetainedLost
	}
	return r.db.take(ctx, source.Use{Writes: true, Users: true})
}

func (r *Retained) put(s source.Session, healthy bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if healthy && !r.closed {
		r.idle = s
	} else {
		s.Close()
	}
}

// Close ends the connection, which rolls back a transaction that is still open.
func (r *Retained) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed = true; r.idle != nil {
		r.idle.Close()
		r.idle = nil
	}
	return nil
}
