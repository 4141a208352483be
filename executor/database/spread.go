package database

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/workpile/workpile/catalog/connect"
	"github.com/workpile/workpile/executor/database/source"
	"github.com/workpile/workpile/executor/internal/column"
	"github.com/workpile/workpile/executor/internal/crash"
)

const (
	// Rows are dealt out in blocks that end at either limit.
	dealtCells, dealtBytes = 8 << 10, 128 << 10
	// dealtBytesAtOnce keeps rows of many megabytes from queuing up.
	dealtBytesAtOnce = 16 << 20
	// roomPatience is how long the dealer waits for a lane to finish with its block.
	roomPatience = 5 * time.Second
	// maxLanes is how many connections to one database a process spreads rows over, before each further write gets only one.
	maxLanes = 16
)

// Spread is Bulk into a work table, through up to so many other connections. Each commits its rows by itself, so after an error
// any of them may be in the table. The transaction must hold no lock on it, since no server could see that deadlock.
func (tx Tx) Spread(ctx context.Context, connections int, work *Table, columns []string, rows Rows) error {
	db := tx.db
	db.mu.Lock()
	connections = max(min(connections, max(connections, maxLanes)-db.lanes), 1)
	db.lanes += connections
	db.mu.Unlock()
	defer func() {
		db.mu.Lock()
		db.lanes -= connections
		db.mu.Unlock()
	}()
	d := newDealer(len(columns), connections)
	lanes, live := errgroup.WithContext(ctx)
	var unopened atomic.Int64
	for range connections {
		lanes.Go(crash.Guarded(func() error {
			isOpen := false
			err := db.InTx(live, func(own Tx) error {
				isOpen = true
				// On a heap with no index, table locks admit each other and allow minimal logging.
				_, err := own.Bulk(live, work, columns, &lane{dealer: d}, BulkOptions{TableLock: true})
				return err
			})
			if !isOpen && unopened.Add(1) < int64(connections) {
				return nil // the server takes no more connections, and the others take these rows
			}
			return err
		}))
	}
	d.deal(live, rows)
	err := lanes.Wait()
	if err = cmp.Or(d.rowsErr, err, ctx.Err()); err != nil {
		tx.failed = err
	}
	return err
}

// A dealer copies rows into blocks, for whichever lane is free.
type dealer struct {
	width      int
	full, free chan *dealt
	room       *semaphore.Weighted
	// These are set before full is closed.
	isComplete bool
	rowsErr    error
}

func newDealer(width, lanes int) *dealer {
	d := &dealer{width: width, full: make(chan *dealt), free: make(chan *dealt, lanes+1), room: semaphore.NewWeighted(dealtBytesAtOnce)}
	for range cap(d.free) {
		d.free <- new(dealt)
	}
	return d
}

type dealt struct {
	cells []column.Cell
	size  int64
	room  *semaphore.Weighted
}

// admit does not count on the room of a lane that is held up. That may be waiting behind an ALTER TABLE, which waits for
// another lane, which waits for rows: a deadlock that no server could see.
func (d *dealer) admit(ctx context.Context, block *dealt) {
	size := min(block.size, dealtBytesAtOnce)
	patience, cancel := context.WithTimeout(ctx, roomPatience)
	defer cancel()
	if d.room.Acquire(patience, size) != nil {
		d.room = semaphore.NewWeighted(dealtBytesAtOnce)
		d.room.TryAcquire(size)
	}
	block.room = d.room
}

func (d *dealer) deal(ctx context.Context, rows Rows) {
	defer close(d.full)
	feed := &source.Feed{Rows: rows, Width: d.width}
	for more := true; more; {
		block := <-d.free // each lane holds one at most
		for block.cells, block.size = block.cells[:0], 0; len(block.cells) < dealtCells && block.size < dealtBytes; {
			if more = feed.Next(); !more {
				break
			}
			block.cells = slices.Grow(block.cells, d.width)[:len(block.cells)+d.width]
			for i, row := 0, block.cells[len(block.cells)-d.width:]; i < len(row); i++ {
				row[i].Copy(&feed.Row[i])
				block.size += int64(row[i].Size())
			}
		}
		if d.rowsErr = feed.Err; d.rowsErr != nil || ctx.Err() != nil {
			return
		}
		d.admit(ctx, block)
		select {
		case d.full <- block:
		case <-ctx.Done():
			return
		}
	}
	d.isComplete = true
}

// A lane is the rows of one connection.
type lane struct {
	dealer *dealer
	block  *dealt
	left   []column.Cell
}

func (l *lane) Next() ([]column.Cell, error) {
	d := l.dealer
	for len(l.left) == 0 {
		if l.block != nil {
			column.Shrink(l.block.cells)
			l.block.room.Release(min(l.block.size, dealtBytesAtOnce))
			d.free <- l.block
		}
		var more bool
		if l.block, more = <-d.full; !more && d.isComplete {
			return nil, io.EOF
		} else if !more {
			return nil, context.Canceled // Spread knows the cause
		}
		l.left = l.block.cells
	}
	row := l.left[:d.width]
	l.left = l.left[d.width:]
	return row, nil
}

// sharedLifetime is how long a table from CreateShared may last before anyone drops it.
const sharedLifetime = 7 * 24 * time.Hour

// sharedName is the prefix, the hash of the owner, the time of its making and a random part.
const sharedName = workPrefix + "%16s_%x_%8s"

// CreateShared is CreateTemp for Spread: other connections see the table, and the caller fills OrderColumn. It is dropped when the transaction
// has ended or, after a crash, by the next one of its owner. So no other transaction of that owner may be able to commit.
// It returns no table if the login may not create one.
func (tx Tx) CreateShared(ctx context.Context, beside *Table, owner string, columns []column.Column) (work WorkTable, err error) {
	hash := fmt.Sprintf("%.8x", sha256.Sum256([]byte(beside.Name+"\n"+owner)))
	name := beside.Parts
	name.Table = fmt.Sprintf(sharedName, hash, time.Now().Unix(), strings.ToLower(rand.Text()[:8]))
	if tx.shared == nil {
		tx.db.dropShared(ctx, tx.db.leftBehind(ctx, hash))
	}
	err = tx.db.with(ctx, source.Use{Writes: true}, func(s source.Session) error {
		if work.Table, work.create, err = s.(source.Writer).PlanWork(ctx, &Table{}, name, slices.Clone(columns)); err == nil {
			tx.shared = append(tx.shared, work.Quoted)
			_, err = s.Exec(ctx, work.create, nil, nil)
		}
		return err
	})
	if connect.Has(err, connect.Answered) && !connect.IsTransient(err) {
		return WorkTable{}, nil
	}
	return work, err
}

// leftBehind waits for no transaction that makes or drops a table. What it misses, a later call finds.
func (db *DB) leftBehind(ctx context.Context, ownHash string) (tables []string) {
	_ = db.Query(ctx, "SELECT SCHEMA_NAME(schema_id), name FROM sys.tables WITH (NOLOCK) WHERE name LIKE 'workpile%'", Each(func(c *Cursor) error {
		var name source.Name
		var hash, random string
		var made int64
		err := c.Scan(&name.Schema, &name.Table)
		_, isOther := fmt.Sscanf(name.Table, sharedName, &hash, &made, &random)
		if isOther == nil && (hash == ownHash || time.Since(time.Unix(made, 0)) > sharedLifetime) {
			tables = append(tables, db.source.QuoteName(name))
		}
		return err
	}))
	return tables
}

// dropShared leaves those that it cannot drop soon to a later call.
func (db *DB) dropShared(ctx context.Context, tables []string) {
	for _, table := range tables {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
		_, _ = db.Exec(ctx, "DROP TABLE IF EXISTS "+table)
		cancel()
	}
}
