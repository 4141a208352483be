package tablesync

import (
	"context"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/internal/column"
)

// update brings a target that has a key up to date.
func (v *visit) update(ctx context.Context) error {
	c, err := v.shape.compare(ctx, v.floor)
	defer c.close()
	if err == nil {
		err = v.shape.checkNotEmpty(c.source.rows, c.target.rows > 0)
	}
	if err != nil {
		return err
	}
	return v.finish(ctx, func(tx database.Tx, target *database.Table) (counts Counts, err error) {
		w := &writing{visit: v, tx: tx, target: target, stamp: "'" + v.memory.Stamp.Format("2006-01-02 15:04:05.000000") + "'"}
		if w.columns, err = v.shape.columnsIn(target); err != nil {
			return counts, err
		}
		w.key = pick(w.columns, v.shape.key)
		// Deleting comes first, since a key that is spelled anew may be the same key to the target.
		if c.Deleted > 0 {
			if counts.Deleted, err = w.delete(ctx, c); err != nil {
				return counts, err
			}
		}
		if r, isNeeded := c.reading(); isNeeded {
			counts.Inserted, counts.Updated, err = w.write(ctx, r)
		}
		if err == nil && c.Deleted > 0 {
			err = w.endDeleting(ctx)
		}
		return counts, err
	})
}

// reading takes the rows that differ, and those that may. It may take others too, which are then not written.
func (c *comparison) reading() (r reading, isNeeded bool) {
	h := c.shape
	var key []byte
	isWanted := func(cells []column.Cell, _ expr.Value) bool {
		key = key[:0]
		for _, at := range h.key {
			key = cells[at].Pack(key)
		}
		return c.wanted.passes(maphash.Bytes(c.seed, key))
	}
	switch {
	case len(h.changes) > 0:
		return reading{}, true
	case c.floor.IsNull():
		return reading{keep: isWanted}, c.wanted != nil
	case !c.hasOld:
		return reading{test: h.isRecent(), values: []expr.Value{c.floor}}, c.recent > 0
	}
	return reading{extra: c.recentColumn(), values: []expr.Value{c.floor}, keep: func(cells []column.Cell, isRecent expr.Value) bool {
		return isOne(isRecent) || isWanted(cells, isRecent)
	}}, true
}

// A writing is the statements that change a target. In them the target is t, and a work table w.
type writing struct {
	visit        *visit
	tx           database.Tx
	target       *database.Table
	columns, key []column.Column
	// stamp is the sync's time, in quotes.
	stamp string
	// gone holds the keys that have left the source, from delete to endDeleting.
	gone database.WorkTable
}

func (w *writing) sameKey() string { return w.tx.SameKey(w.key, "t", "w") }

func (w *writing) delete(ctx context.Context, c *comparison) (deleted int64, err error) {
	h := w.visit.shape
	gone, err := w.tx.CreateTemp(ctx, w.key)
	if err != nil {
		return 0, err
	}
	w.gone = gone
	rows := &goneRows{spool: &c.gone, cells: make([]column.Cell, len(w.key))}
	if _, err := w.tx.Bulk(ctx, gone.Table, column.Names(w.key), rows, database.BulkOptions{Rows: c.Deleted}); err != nil {
		return 0, err
	}
	switch {
	case h.table.History:
		deleted, err = w.tx.UpdateFrom(ctx, w.target, gone.Table, validTo+" = "+w.stamp, w.sameKey(), h.live(w.target))
	case h.table.Deletes == markDeleted:
		deleted, err = w.tx.UpdateFrom(ctx, w.target, gone.Table, deletedAt+" = "+w.stamp, w.sameKey(), h.live(w.target))
	default:
		deleted, err = w.tx.DeleteMatching(ctx, w.target, gone.Table, w.key)
	}
	if err != nil {
		return 0, err
	}
	// Otherwise the rows that stay would be deleted too, or those that are gone would stay.
	if deleted != c.Deleted {
		return 0, changeable{fmt.Errorf("%d of the target's rows have left the source, but their keys find %d: "+
			"somebody else is writing the target, or its collation takes two keys for one", c.Deleted, deleted)}
	}
	return deleted, nil
}

func (w *writing) endDeleting(ctx context.Context) error {
	if t := w.visit.shape.table; t.History && t.Deletes == markDeleted {
		if err := w.addLastVersions(ctx); err != nil {
			return err
		}
	}
	return w.tx.DropTemp(ctx, w.gone)
}

// addLastVersions follows each version that has just ended with one that is marked as deleted, unless the same sync has
// given its key a new one: the row has come back, or is spelled in a way that the target takes for the same.
func (w *writing) addLastVersions(ctx context.Context) error {
	isLast := fmt.Sprintf("NOT EXISTS (SELECT 1 FROM %s AS n WHERE %s AND n.%s IS NULL)", w.target.Quoted, w.tx.SameKey(w.key, "n", "w"), validTo)
	quoted := quoteAll(w.visit.shape.to, w.columns)
	_, err := w.tx.Change(ctx, fmt.Sprintf("INSERT INTO %[1]s (%[2]s, %[3]s, %[4]s) SELECT t.%[5]s, %[6]s, %[6]s FROM %[7]s AS w CROSS JOIN %[1]s AS t WHERE %[8]s AND t.%[9]s = %[6]s",
		w.target.Quoted, strings.Join(quoted, ", "), validFrom, deletedAt, strings.Join(quoted, ", t."), w.stamp, w.gone.Quoted, database.And(w.sameKey(), isLast), validTo))
	return err
}

func (w *writing) write(ctx context.Context, r reading) (inserted, updated int64, err error) {
	h := w.visit.shape
	// A row that was marked as deleted differs from its work row by that row's NULL.
	compared := slices.Clone(w.columns)
	if h.hasMarks {
		compared = append(compared, w.target.Columns[w.target.Find(deletedAt)])
	}
	written := slices.Clone(compared)
	if h.table.History {
		written = append(written, w.target.Columns[w.target.Find(validFrom)])
	}
	work, err := w.tx.CreateTemp(ctx, written)
	if err != nil {
		return 0, 0, err
	}
	if _, err := w.visit.copyRows(ctx, w.tx, work.Table, w.columns, r); err != nil {
		return 0, 0, err
	}
	if err := w.checkKeys(ctx, work); err != nil {
		return 0, 0, err
	}
	if !h.table.History {
		if err := w.checkIdentity(ctx, work); err != nil {
			return 0, 0, err
		}
		merged, err := w.tx.Merge(ctx, database.Merge{Table: w.target, Work: work, Key: column.Names(w.key), Columns: column.Names(written)})
		if err != nil {
			return 0, 0, err
		}
		return merged.Inserted, merged.Updated, w.tx.DropTemp(ctx, work)
	}
	updated, err = w.tx.UpdateFrom(ctx, w.target, work.Table, validTo+" = "+w.stamp, w.sameKey(), database.And(h.current(), w.tx.Differs(compared, "t", "w")))
	if err != nil {
		return 0, 0, err
	}
	list := h.to.List(written)
	inserted, err = w.tx.Change(ctx, fmt.Sprintf("INSERT INTO %[1]s (%[2]s) SELECT %[2]s FROM %[3]s AS w WHERE NOT EXISTS (SELECT 1 FROM %[1]s AS t WHERE %[4]s)",
		w.target.Quoted, list, work.Quoted, database.And(w.sameKey(), h.current())))
	if err != nil {
		return 0, 0, err
	}
	return inserted - updated, updated, w.tx.DropTemp(ctx, work)
}

// checkKeys sees to it that no row takes the place of another: by the same key, or by one that only the target takes for the same.
func (w *writing) checkKeys(ctx context.Context, work database.WorkTable) error {
	h := w.visit.shape
	quoted := quoteAll(h.to, w.key)
	list := strings.Join(quoted, ", ")
	repeated, err := w.findKeys(ctx, fmt.Sprintf("SELECT %[1]s FROM %[2]s GROUP BY %[1]s HAVING COUNT(*) > 1", list, work.Quoted))
	if err != nil {
		return err
	}
	clash := func(table, test string) error {
		keys, err := w.findKeys(ctx, fmt.Sprintf("SELECT t.%s, w.%s FROM %s AS w CROSS JOIN %s AS t WHERE %s", strings.Join(quoted, ", t."),
			strings.Join(quoted, ", w."), work.Quoted, table, database.And(w.sameKey(), test, w.tx.Differs(w.key, "t", "w"))))
		if keys != nil {
			return changeable{errClash("the keys " + strings.Join(keys, " and "))}
		}
		return err
	}
	if repeated != nil {
		if err := clash(work.Quoted, ""); err != nil {
			return err
		} else if !h.mayRepeatRows() {
			return changeable{h.errDuplicate(repeated[0])}
		} else if _, err := w.tx.KeepLast(ctx, work, column.Names(w.key)); err != nil {
			return err
		}
	}
	isSpelled := func(c column.Column) bool {
		return c.Type.IsText() || c.Type.IsBinary() || c.Type.Kind == column.DateTimeOffset
	}
	if !slices.ContainsFunc(w.key, isSpelled) {
		return nil
	}
	return clash(w.target.Quoted, h.live(w.target))
}

// checkIdentity refuses a change to the target's identity column, which no UPDATE can make.
func (w *writing) checkIdentity(ctx context.Context, work database.WorkTable) error {
	at := slices.IndexFunc(w.columns, func(c column.Column) bool { return c.Identity && !slices.Contains(w.key, c) })
	if at < 0 {
		return nil
	}
	keys, err := w.findKeys(ctx, fmt.Sprintf("SELECT w.%s FROM %s AS w CROSS JOIN %s AS t WHERE %s", strings.Join(quoteAll(w.visit.shape.to, w.key), ", w."),
		work.Quoted, w.target.Quoted, database.And(w.sameKey(), w.tx.Differs(w.columns[at:at+1], "t", "w"))))
	if keys != nil {
		return fmt.Errorf("the row %s has another %s in the source, and the target's identity column cannot be updated: "+
			"make it a plain column, or put it in exclude_columns", keys[0], w.columns[at].Name)
	}
	return err
}

func errClash(keys string) error {
	return fmt.Errorf("%s differ in the source, but are the same to the target. If they differ in case or accents, drop the target and set "+
		"collation: Latin1_General_BIN2. If they differ in trailing spaces, which SQL Server never tells apart, add a column to key or mend the source", keys)
}

// findKeys spells the keys in the first row of a result, if it has one.
func (w *writing) findKeys(ctx context.Context, statement string) (keys []string, err error) {
	err = w.tx.Search(ctx, statement, func(c *database.Cursor) error {
		if !c.Next() {
			return nil
		}
		row := make([]expr.Value, len(c.Columns))
		err := c.Row(row)
		for key := range slices.Chunk(row, len(w.key)) {
			keys = append(keys, database.SpellKey(column.Names(w.key), key, upTo(len(key))))
		}
		return err
	})
	return keys, err
}

// replace gives a target that has no key the source's rows, unless it has just those.
func (v *visit) replace(ctx context.Context) error {
	h := v.shape
	differs := len(h.changes) > 0
	if !differs {
		c, err := h.compare(ctx, expr.Value{})
		if c.close(); err != nil {
			return err
		}
		differs = c.Counts != Counts{}
	}
	return v.finish(ctx, func(tx database.Tx, target *database.Table) (counts Counts, err error) {
		columns, err := h.columnsIn(target)
		if err != nil || !differs {
			return counts, err
		}
		// The rows wait in a work table, so that readers of the target do not wait for the source.
		work, err := tx.CreateTemp(ctx, columns)
		if err != nil {
			return counts, err
		}
		if counts.Inserted, err = v.copyRows(ctx, tx, work.Table, columns, reading{}); err != nil {
			return counts, err
		}
		if err := h.checkNotEmpty(counts.Inserted, true); err != nil {
			return counts, err
		}
		if err := tx.Search(ctx, "SELECT SUM(CAST(1 AS bigint)) FROM "+target.Quoted, database.One(&counts.Deleted)); err != nil {
			return counts, err
		}
		if err := tx.Empty(ctx, target); err != nil {
			return counts, err
		}
		if err := tx.Insert(ctx, target, column.Names(columns), work, "", database.BulkOptions{TableLock: true}); err != nil {
			return counts, err
		}
		return counts, tx.DropTemp(ctx, work)
	})
}
