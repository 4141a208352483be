package load

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/workpile/workpile/catalog/connect"
	"github.com/workpile/workpile/catalog/retry"
	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/files"
	"github.com/workpile/workpile/executor/internal/column"
	"github.com/workpile/workpile/executor/internal/table"
	"github.com/workpile/workpile/executor/ledger"
)

// A Loader loads files into one target. It is safe for concurrent use: keep one for each pile.
type Loader struct {
	db      *database.DB
	options *Options
	mode    table.Mode
	traits  table.Traits
	walker  *files.Walker
	// known is nil while create_table has yet to make the table.
	known atomic.Pointer[destination]
	// scanned is the target as the last scan saw it, until Begin has succeeded.
	scanned atomic.Pointer[ledger.Standing]
}

// A destination is a target's tables, one a slot, and its part of the ledger.
type destination struct {
	tables  []*database.Table
	writers []table.Writer
	mapper  *table.Mapper
	// entries is where batches write theirs: the target, or what it has aside.
	target, entries *ledger.Target
	// layout is the target's, as it was last read.
	layout atomic.Pointer[table.Layout]
}

// rows says where a file's rows are. Those that an upsert has changed are not the file's own to delete.
func (d *destination) rows() ledger.Rows {
	if d.writers[0].Upsert != nil {
		return ledger.Rows{}
	}
	return ledger.Rows{Tables: d.tables, FileIDColumn: d.mapper.FileIDColumn()}
}

func newLoader(ctx context.Context, db *database.DB, options *Options, roots files.Roots, isDry bool) (*Loader, error) {
	root, err := roots.Open(string(options.Keys.Root))
	if err != nil {
		return nil, err
	}
	search := files.Search{Root: root, Patterns: options.Patterns, Archive: string(options.Keys.Archive), Owner: string(options.Keys.Table), IsDry: isDry}
	for _, pattern := range options.Keys.Exclude {
		search.Exclude = append(search.Exclude, string(pattern))
	}
	walker, err := files.NewWalker(ctx, search)
	return &Loader{db: db, options: options, mode: table.ModeOf(&options.Keys), traits: options.Traits(), walker: walker}, err
}

// Open creates or upgrades the ledger if need be, and reads the table's columns.
func Open(ctx context.Context, db *database.DB, options *Options, roots files.Roots) (*Loader, error) {
	l, err := newLoader(ctx, db, options, roots, false)
	if err != nil {
		return nil, err
	}
	d, err := l.destination(ctx)
	if err != nil {
		return nil, err
	}
	if options.Expected == nil {
		if options.Expected = []string{}; d != nil {
			options.Expected = append(options.Expected, d.layout.Load().Filled...)
		}
	}
	if d != nil && d.writers[0].FeedsColumnstore() && !options.FeedsColumnstore {
		options.FeedsColumnstore = true
	}
	return l, nil
}

// Options are those that the loader was opened with.
func (l *Loader) Options() *Options { return l.options }

// Root is where this worker finds the load's files.
func (l *Loader) Root() files.Root { return l.walker.Root }

// Excludes reports whether the load's own search leaves a file out, although it is there.
func (l *Loader) Excludes(f *files.File) bool { return l.walker.LeavesOut(f) }

// Target is the table as the server names it, before ${slot} is filled in. With create_table
// it is empty until a Scan or Begin has had a file to make the table from.
func (l *Loader) Target() string {
	if d := l.known.Load(); d != nil {
		return d.target.Name
	}
	return ""
}

func (l *Loader) String() string { return fmt.Sprintf("%s in %s", l.Target(), l.db.Target()) }

// destination returns nil if create_table has yet to make the table.
func (l *Loader) destination(ctx context.Context) (*destination, error) {
	if d := l.known.Load(); d != nil {
		return d, nil
	}
	d, err := retry.Get(ctx, briefly, func() (*destination, error) { return l.describe(ctx) })
	if errors.Is(err, database.ErrNoTable) {
		if l.options.Keys.CreateTable {
			return nil, nil
		}
		return nil, fmt.Errorf("%w: create it, or set create_table", err)
	} else if err != nil {
		return nil, err
	}
	l.known.CompareAndSwap(nil, d)
	return l.known.Load(), nil
}

func (l *Loader) describe(ctx context.Context) (d *destination, err error) {
	if l.db.Engine().IsOnlySource() {
		return nil, l.db.CheckDestination()
	}
	d = &destination{}
	for _, name := range l.options.tables() {
		described, err := l.db.Describe(ctx, name)
		if errors.Is(err, database.ErrNoTable) && l.options.Keys.CreateTable && len(d.tables) > 0 {
			described, err = l.db.CreateTable(ctx, name, d.tables[0].Columns, nil)
		}
		if err != nil {
			return nil, err
		}
		d.tables = append(d.tables, described)
		if err := l.checkSlotTable(d.tables[0], described); err != nil {
			return nil, err
		}
	}
	keys := l.options.Keys
	if d.mapper, err = table.NewMapper(&keys, l.options.Variables, d.tables[0]); err != nil {
		return nil, err
	}
	if d.target, err = ledger.Open(ctx, l.db, l.options.targetName(d.tables[0].Name), d.tables...); err != nil {
		return nil, err
	}
	layout, err := d.readLayout(ctx, l.db)
	if err != nil {
		return nil, err
	}
	keys.CreateTable = keys.CreateTable || layout.IsGuessed // the mapper has yet to make a plan
	d.mapper.Guessed, d.entries = layout.Added, d.target
	for _, described := range d.tables {
		writer := table.NewWriter(described, l.options.Keys.Bulk)
		if l.traits.Publishes {
			d.entries = d.target.Aside()
			if writer.Work, err = d.mapper.NewWork(ctx, l.db, described); err != nil {
				return nil, err
			}
		}
		if l.traits.Merges {
			if writer.Upsert, err = table.NewUpsert(ctx, l.db, described, &keys); err != nil {
				return nil, err
			} else if err := writer.Upsert.KeepOrder(ctx, l.db, d.changeLayout); err != nil {
				return nil, err
			}
		}
		d.writers = append(d.writers, writer)
	}
	return d, nil
}

func (l *Loader) checkSlotTable(first, other *database.Table) error {
	if !slices.EqualFunc(other.Columns, first.Columns, sameColumn) {
		return fmt.Errorf("%s and %s differ in their columns, and the tables of ${slot} must not", first.Name, other.Name)
	} else if first.HasInsertTriggers {
		return nil // the mapper speaks for the first table
	}
	return table.CheckTriggers(other, l.options.Keys.Bulk)
}

// sameColumn compares a column of a later table, a, with the first table's. All may have been widened since that was described.
func sameColumn(a, b column.Column) bool {
	if b.IsRoomy() && a.Type.Kind == b.Type.Kind && a.Type.Holds(b.Type) {
		a.Type = b.Type
	}
	isNamesake := strings.EqualFold(strings.TrimSpace(a.Name), strings.TrimSpace(b.Name))
	a.Name = b.Name
	return isNamesake && a == b
}

// withDestination retries work, which must be safe to repeat. With no table there is nothing to do.
func (l *Loader) withDestination(ctx context.Context, work func(*destination) error) error {
	d, err := l.destination(ctx)
	if d == nil {
		return err
	}
	return patiently.Do(ctx, func() error { return work(d) })
}

// These repeat work after a fault that may pass: for about 3 seconds when a wrong address is likelier than an
// outage, else for about a minute. The work must find out for itself whether a commit happened.
var (
	briefly   = retry.Policy{Attempts: 7, First: 50 * time.Millisecond, Longest: 5 * time.Second, If: mayPass}
	patiently = retry.Policy{Attempts: 20, First: 50 * time.Millisecond, Longest: 5 * time.Second, If: mayPass}
)

func mayPass(err error) bool {
	return errors.Is(err, ledger.ErrRival) || errors.Is(err, database.ErrCommitUnknown) || connect.IsTransient(err)
}
