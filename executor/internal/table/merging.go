package table

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/internal/column"
)

// These follow a row's own cells in the work table. The set is a hash of the names of the columns that the row fills.
var (
	setColumn  = column.Column{Name: "workpile_set", Type: column.Type{Kind: column.BigInt}}
	lineColumn = column.Column{Name: "workpile_line", Type: column.Type{Kind: column.BigInt}}
	timeColumn = column.Column{Name: "workpile_modified_ns", Type: column.Type{Kind: column.BigInt}}
	pathColumn = column.Column{Name: "workpile_path", Type: column.Type{Kind: column.VarBinary, Length: 8000}}
	// orderColumn is a mark only in a shared table. A temporary one numbers its rows itself.
	orderColumn = column.Column{Name: database.OrderColumn, Type: column.Type{Kind: column.BigInt}}
)

// A merging is one write of an Upsert.
type merging struct {
	upsert *Upsert
	tx     database.Tx
	work   database.WorkTable
	// marks are the work table's own columns, with their converters.
	marks      []column.Column
	converters []*column.Converter
	// sets are the lists of columns that rows fill.
	sets    map[int64][]string
	origins []Origin
	order   keyOrder
	// isShared says that other connections fill the work table, with so many rows so far.
	isShared bool
	count    int64
}

func (u *Upsert) write(ctx context.Context, tx database.Tx, spans iter.Seq2[Span, error], by spread, count int64) error {
	m := &merging{upsert: u, tx: tx, marks: []column.Column{setColumn}, sets: map[int64][]string{}}
	if u.remember != nil {
		m.marks = append(m.marks, lineColumn, timeColumn, pathColumn)
	}
	err := eachRun(spans, func(rows *spanRows) (err error) {
		if m.work.Table == nil {
			if err = m.createWork(ctx, by); err != nil {
				return err
			}
		}
		columns := slices.Concat(rows.columns, column.Names(m.marks))
		if m.isShared {
			return tx.Spread(ctx, by.connections, m.work.Table, columns, m.mark(rows))
		}
		_, err = tx.Bulk(ctx, m.work.Table, columns, m.mark(rows), database.BulkOptions{TableLock: true, Rows: count})
		return err
	})
	if err != nil || m.work.Table == nil {
		return err
	}
	if err := m.merge(ctx); err != nil || m.isShared {
		return err
	}
	return tx.DropTemp(ctx, m.work)
}

func (m *merging) createWork(ctx context.Context, by spread) (err error) {
	columns := slices.Concat(m.upsert.columns, m.marks)
	if by.connections > 1 {
		if m.work, err = m.tx.CreateShared(ctx, m.upsert.table, by.owner, append(slices.Clip(columns), orderColumn)); err != nil {
			return err
		}
	}
	if m.isShared = m.work.Table != nil; m.isShared {
		m.marks = append(m.marks, orderColumn)
	} else {
		m.work, err = m.tx.CreateTemp(ctx, columns)
	}
	for _, c := range m.marks {
		converter, _ := column.NewConverter(c, column.Format{}) // they are columns of our own
		m.converters = append(m.converters, converter)
	}
	return err
}

// mark adds the marks to each row.
func (m *merging) mark(rows *spanRows) database.Rows {
	row := make([]column.Cell, len(rows.columns)+len(m.marks))
	marks := row[len(rows.columns):]
	var keyCells []int
	for _, c := range m.upsert.key {
		keyCells = append(keyCells, slices.Index(rows.columns, c.Name))
	}
	var gaps string
	var origin Origin
	isFirst := true
	return database.RowsFunc(func() ([]column.Cell, error) {
		cells, err := rows.Next()
		if err != nil {
			return nil, err
		}
		copy(row, cells)
		m.order.see(cells, keyCells)
		at := rows.position()
		if now := rows.span.block.gapsAt(at); isFirst || now != gaps {
			gaps = now
			if err = m.noteSet(&marks[0], rows.columns, gaps); err != nil {
				return nil, err
			}
		}
		if m.upsert.remember != nil {
			if isFirst || rows.span.Origin != origin {
				origin, m.origins = rows.span.Origin, append(m.origins, rows.span.Origin)
				err = cmp.Or(m.converters[2].Set(&marks[2], expr.NewInt(origin.ModifiedNS)), m.converters[3].Bytes(&marks[3], []byte(origin.Path)))
			}
			err = cmp.Or(err, m.converters[1].Set(&marks[1], expr.NewInt(rows.span.block.lines[at])))
		}
		if m.count++; m.isShared {
			err = cmp.Or(err, m.converters[len(marks)-1].Set(&marks[len(marks)-1], expr.NewInt(m.count)))
		}
		isFirst = false
		return row, err
	})
}

// maxSets bounds the statements of a merge, since each set of columns takes its own.
const maxSets = 1000

func errTooManySets() error {
	return &Error{Reason: fmt.Sprintf("an upsert takes records with at most %d different sets of fields: give every record every key", maxSets)}
}

func (m *merging) noteSet(cell *column.Cell, columns []string, gaps string) error {
	var set []string
	for i, name := range columns {
		if gaps == "" || gaps[i] == 0 {
			set = append(set, name)
		}
	}
	hash := sha256.Sum256([]byte(strings.Join(set, "\n")))
	id := int64(binary.BigEndian.Uint64(hash[:]) >> 17) // which SQLite stores in six bytes
	if m.sets[id] = set; len(m.sets) > maxSets {
		return errTooManySets()
	}
	return m.converters[0].Set(cell, expr.NewInt(id))
}

// keyOrder sees whether keys have only risen, as those of a sorted extract do. None is then repeated.
type keyOrder struct {
	last     []int64
	isBroken bool
}

func (o *keyOrder) see(row []column.Cell, key []int) {
	if o.isBroken {
		return
	}
	hasRisen := o.last == nil
	if hasRisen {
		o.last = make([]int64, len(key))
	}
	for i, cell := range key {
		n, isWhole := row[cell].Ordinal()
		o.isBroken = o.isBroken || !isWhole || !hasRisen && n < o.last[i]
		hasRisen, o.last[i] = hasRisen || n > o.last[i], n
	}
	o.isBroken = o.isBroken || !hasRisen
}

func (m *merging) merge(ctx context.Context) (err error) {
	u, key := m.upsert, column.Names(m.upsert.key)
	if m.order.isBroken {
		if _, err := m.tx.KeepLast(ctx, m.work, append(slices.Clone(key), setColumn.Name)); err != nil {
			return err
		}
	}
	var claims *claimTable
	if u.remember != nil {
		claims, err = u.openClaims(ctx, m.tx, m.sets, m.origins)
	} else {
		err = m.tx.LockForMerge(ctx, u.table)
	}
	if err != nil {
		return err
	}
	var total database.Merged
	// The fullest rows go first, so that they insert a new key which others could not.
	for _, set := range slices.SortedFunc(maps.Keys(m.sets), func(a, b int64) int { return cmp.Or(len(m.sets[b])-len(m.sets[a]), cmp.Compare(a, b)) }) {
		merge := database.Merge{Table: u.table, Work: m.work, Key: key, Columns: m.sets[set], Stamps: u.stamps}
		if len(m.sets) > 1 {
			merge.Test = fmt.Sprintf("w.%s = %d", setColumn.Name, set)
		}
		if claims != nil {
			if err := claims.settle(ctx, m.tx, merge); err != nil {
				return err
			}
		}
		merged, err := m.tx.Merge(ctx, merge)
		if err != nil {
			return err
		}
		total.Add(merged)
	}
	if u.Counts != nil {
		u.Counts.Add(total)
	}
	return nil
}
