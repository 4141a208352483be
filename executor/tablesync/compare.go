package tablesync

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/workpile/workpile/catalog/connect"
	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/internal/column"
	"github.com/workpile/workpile/executor/internal/crash"
)

// progressRows is how many rows are read between two reports.
const progressRows = 4096

// A comparison finds the rows that differ. It sees both sides as cells of the target's types, and keys by their bytes,
// so it depends on neither engine's order or collation.
type comparison struct {
	shape *shape
	// columns are the synced ones, as the target is to have them. read holds positions among them: the key's, then those compared.
	columns []column.Column
	read    []int
	// floor is NULL unless the watermark alone is compared.
	floor expr.Value
	// seed is new each time, so that two hashes which agree by chance do not agree again.
	seed           maphash.Seed
	source, target spool

	// Counts are the rows that the target lacks, that differ, and that only the target has. examples has a key of each.
	Counts
	examples [3]string
	// wanted passes the keys of the first two, and gone holds those of the third.
	wanted sieve
	gone   spool
	// recent counts the source's rows that are not below the floor, and hasOld says that a wanted one is.
	recent int64
	hasOld bool
}

// compare compares the watermarks if there is a floor, and else every column. If the target is to be altered it compares only keys.
// Close the comparison even after an error.
func (h *shape) compare(ctx context.Context, floor expr.Value) (*comparison, error) {
	c := &comparison{shape: h, columns: h.altered(), read: slices.Clone(h.key), seed: maphash.MakeSeed()}
	switch {
	case h.target == nil || len(h.changes) > 0:
	case !floor.IsNull():
		c.floor, c.read = floor, append(c.read, h.watermark)
	default:
		c.read = append(c.read, slices.DeleteFunc(h.all(), func(at int) bool { return slices.Contains(h.key, at) })...)
	}
	sides, ctx := errgroup.WithContext(ctx)
	sides.Go(crash.Guarded(func() error { return c.scanSource(ctx) }))
	if !h.isEmpty && len(c.read) > 0 {
		sides.Go(crash.Guarded(func() error { return c.scanTarget(ctx) }))
	}
	if err := sides.Wait(); err != nil {
		return c, err
	}
	return c, c.match()
}

func (c *comparison) close() {
	c.source.close()
	c.target.close()
	c.gone.close()
}

func (c *comparison) scanSource(ctx context.Context) error {
	h := c.shape
	var extra string
	var values []expr.Value
	if !c.floor.IsNull() {
		extra, values = c.recentColumn(), []expr.Value{c.floor}
	}
	return h.stream(ctx, h.selectSource(c.read, extra, ""), values, func(cursor *database.Cursor) error {
		return c.scan(cursor, &c.source, h.table.Source)
	})
}

func (c *comparison) recentColumn() string {
	return "CASE WHEN " + c.shape.isRecent() + " THEN 1 ELSE 0 END"
}

// isOne goes by the text where an engine has no integers.
func isOne(value expr.Value) bool {
	if value.Type().IsInteger() {
		return value.Int() == 1
	}
	return value.Text() == "1"
}

func (c *comparison) scanTarget(ctx context.Context) error {
	h := c.shape
	list := h.to.List(pick(c.columns, c.read))
	return h.to.Stream(ctx, selectFrom(list, h.target.Quoted+" AS t", h.live(h.target)), func(cursor *database.Cursor) error {
		return c.scan(cursor, &c.target, h.target.Name)
	})
}

func (c *comparison) scan(cursor *database.Cursor, into *spool, name string) error {
	width, isSource := len(c.shape.key), into == &c.source
	rows, err := database.NewCellRows(cursor, pick(c.columns, c.read))
	if err != nil {
		return err
	}
	rows.Table, rows.Key = name, upTo(width)
	var key, rest []byte
	for {
		cells, err := rows.Next()
		if err == io.EOF { //nolint:errorlint // A wrapped EOF is a lost connection.
			return nil
		} else if err != nil && (isSource || !c.isBadValue(err)) {
			return err
		}
		key, rest = pack(key[:0], cells[:width]), pack(rest[:0], cells[width:])
		if err != nil {
			rest = rest[:0] // somebody has put into the target what no source row can equal
		}
		hash := maphash.Bytes(c.seed, rest)
		if width == 0 {
			key = binary.LittleEndian.AppendUint64(key, hash)
		}
		isRecent := len(rows.Values) > len(cells) && isOne(rows.Values[len(cells)])
		if err := into.add(maphash.Bytes(c.seed, key), key, hash, isRecent); err != nil {
			return err
		}
		if isSource && into.rows%progressRows == 0 {
			c.shape.progress(progressRows)
		}
	}
}

// isBadValue reports whether an error is about one value outside the key.
func (c *comparison) isBadValue(err error) bool {
	fault, ok := errors.AsType[*column.Error](err)
	return ok && !slices.Contains(column.Names(pick(c.columns, c.shape.key)), fault.Column)
}

func pack(dst []byte, cells []column.Cell) []byte {
	for i := range cells {
		dst = cells[i].Pack(dst)
	}
	return dst
}

func unpack(cells []column.Cell, packed string) {
	rest := []byte(packed)
	for i := range cells {
		rest = cells[i].Unpack(rest)
	}
}

// A pair is what both sides have of one key.
type pair struct {
	hash           uint64
	target, source int64
}

func (c *comparison) match() (err error) {
	var sources, targets []entry
	var pairs []pair
	index := map[string]int{}
	for bucket := range buckets {
		if targets, err = c.target.read(bucket, targets[:0]); err != nil {
			return err
		}
		if sources, err = c.source.read(bucket, sources[:0]); err != nil {
			return err
		}
		clear(index)
		pairs = pairs[:0]
		find := func(e entry) *pair {
			at, known := index[e.key]
			if !known {
				at, pairs = len(pairs), append(pairs, pair{hash: e.hash})
				index[e.key] = at
			}
			return &pairs[at]
		}
		for _, e := range targets {
			p := find(e)
			if p.target++; p.target > 1 && len(c.shape.key) > 0 {
				return fmt.Errorf("the target has two rows with the key %s: delete one, or drop the target to load it anew", c.spell(e.key))
			}
		}
		for _, e := range sources {
			if err := c.matchSource(e, find(e)); err != nil {
				return err
			}
		}
		if err := c.noteGone(bucket, index, pairs); err != nil {
			return err
		}
	}
	return nil
}

func (c *comparison) matchSource(e entry, p *pair) error {
	if p.source++; e.isRecent {
		c.recent++
	}
	switch {
	case p.source > 1 && len(c.shape.key) > 0:
		if !c.shape.mayRepeatRows() {
			return c.shape.errDuplicate(c.spell(e.key))
		}
	case p.source > p.target:
		c.Inserted++
		c.examples[0] = e.key
	case p.hash != e.hash:
		c.Updated++
		c.examples[1] = e.key
	default:
		return nil
	}
	c.wanted.add(maphash.String(c.seed, e.key))
	c.hasOld = c.hasOld || !e.isRecent
	return nil
}

func (c *comparison) noteGone(bucket int, index map[string]int, pairs []pair) error {
	if !slices.ContainsFunc(pairs, func(p pair) bool { return p.target > p.source }) || c.shape.table.Deletes == keepDeleted {
		return nil
	}
	for key, at := range index {
		if p := pairs[at]; p.target > p.source {
			c.Deleted, c.examples[2] = c.Deleted+p.target-p.source, key
			if err := c.gone.add(uint64(bucket), []byte(key), 0, false); err != nil {
				return err
			}
		}
	}
	return nil
}

// mayRepeatRows reports whether one statement can give a row twice. Without snapshots, SQL Server meets a row again
// that an update has moved ahead in the index which it is reading.
func (h *shape) mayRepeatRows() bool { return h.hasUniqueKey && h.from.Engine() == connect.SQLServer }

func (h *shape) errDuplicate(key string) error {
	return fmt.Errorf("%s has two rows with the key %s: mend the source, or set key to columns that tell its rows apart", h.table.Source, key)
}

func (c *comparison) spell(packed string) string {
	key := pick(c.columns, c.shape.key)
	cells, values := make([]column.Cell, len(key)), make([]expr.Value, len(key))
	unpack(cells, packed)
	for i := range cells {
		values[i] = cells[i].ValueIn(key[i].Type)
	}
	return database.SpellKey(column.Names(key), values, upTo(len(key)))
}

// checkNotEmpty refuses to empty a target, since an empty source is more often being reloaded than meant.
func (h *shape) checkNotEmpty(sourceRows int64, hasRows bool) error {
	if sourceRows > 0 || !hasRows || h.table.AllowEmpty || h.table.Deletes == keepDeleted {
		return nil
	}
	return fmt.Errorf("%s has no rows, and the target has some: if that is right, set allow_empty", h.table.Source)
}

// goneRows gives Bulk the keys that only the target has.
type goneRows struct {
	spool   *spool
	bucket  int
	entries []entry
	cells   []column.Cell
}

func (r *goneRows) Next() (_ []column.Cell, err error) {
	for ; len(r.entries) == 0; r.bucket++ {
		if r.bucket == buckets {
			return nil, io.EOF
		}
		if r.entries, err = r.spool.read(r.bucket, nil); err != nil {
			return nil, err
		}
	}
	unpack(r.cells, r.entries[0].key)
	r.entries = r.entries[1:]
	return r.cells, nil
}

// Verify compares every row and changes nothing, not even the ledger. It fails if there is a difference, which the result counts.
func (s *Syncer) Verify(ctx context.Context, part Part) (Result, error) {
	h, err := s.describe(ctx, part)
	switch {
	case err != nil:
		return Result{}, err
	case h.target == nil:
		return Result{}, errors.New("the target does not exist")
	case len(h.changes) > 0:
		return Result{}, fmt.Errorf("the target's columns differ: a sync would have %s", h.changes[0])
	}
	memories, err := s.memories(ctx, part.Table.Target)
	for _, m := range memories {
		if !h.isEmpty {
			err = h.checkDropped(m)
		}
	}
	if err != nil {
		return Result{}, err
	}
	c, err := h.compare(ctx, expr.Value{})
	defer c.close()
	if err != nil {
		return Result{}, err
	}
	var differences []string
	for i, rows := range []int64{c.Inserted, c.Updated, c.Deleted} {
		if rows == 0 {
			continue
		}
		text := fmt.Sprint(rows, " ", [...]string{"missing", "different", "only in the target"}[i])
		if len(h.key) > 0 {
			text += ", such as " + c.spell(c.examples[i])
		}
		differences = append(differences, text)
	}
	if differences != nil {
		err = fmt.Errorf("its rows differ from those of %s: %s", h.table.Source, strings.Join(differences, "; "))
	}
	return Result{IsDone: true, Counts: c.Counts}, err
}
