package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/internal/column"
	"github.com/workpile/workpile/executor/internal/names"
)

// An Origin places a file among those that share a key.
type Origin struct {
	ModifiedNS int64
	Path       string
}

// Compare puts the later file last.
func (o Origin) Compare(other Origin) int {
	return cmp.Or(cmp.Compare(o.ModifiedNS, other.ModifiedNS), strings.Compare(o.Path, other.Path))
}

// Claims describe a table beside an upsert's own. For each key and set of columns, it holds the origin and
// line of the latest row. So the outcome does not depend on the order in which files commit.
type Claims struct {
	Table string             `json:"table"`
	Sets  map[int64][]string `json:"sets"`
	// LatestNS is no earlier than the time of any claim.
	LatestNS int64 `json:"latest_ns"`
}

// A claimTable is the Claims for one key, within a transaction that has locked them.
type claimTable struct {
	sets  map[int64][]string
	table *database.Table
	key   []column.Column
	// mayBeLate is false if every row is later than every claim, as on most days.
	mayBeLate bool
}

// KeepOrder makes rows give way to those of later files, whenever those were written. remember must lock the table
// against other upserts until the commit, and store the layout if change says so.
func (u *Upsert) KeepOrder(ctx context.Context, db *database.DB, remember func(ctx context.Context, tx database.Tx, change func(*Layout) (bool, error)) error) (err error) {
	u.remember = remember
	u.claims, err = db.PlanKeyed(ctx, u.table, append(slices.Clone(u.key), setColumn), []column.Column{timeColumn, pathColumn, lineColumn})
	return err
}

// openClaims locks the claims, creates their table if need be, and records the sets of columns and the origins of some rows.
func (u *Upsert) openClaims(ctx context.Context, tx database.Tx, sets map[int64][]string, origins []Origin) (*claimTable, error) {
	c := &claimTable{table: u.claims.Table, key: u.key, sets: maps.Clone(sets)}
	id := strings.ToLower(strings.Join(slices.Sorted(slices.Values(column.Names(u.key))), "\n"))
	return c, u.remember(ctx, tx, func(layout *Layout) (changed bool, err error) {
		known := layout.Claims[id]
		if changed, err = u.createClaims(ctx, tx, known.Table); err != nil {
			return false, err
		}
		if maps.Copy(c.sets, known.Sets); len(c.sets) > maxSets {
			return false, errTooManySets()
		}
		if layout.Claims == nil {
			layout.Claims = map[string]Claims{}
		}
		c.mayBeLate = len(sets) > 1 || slices.MinFunc(origins, Origin.Compare).ModifiedNS <= known.LatestNS
		latest := max(known.LatestNS, slices.MaxFunc(origins, Origin.Compare).ModifiedNS)
		layout.Claims[id] = Claims{Table: c.table.Name, Sets: c.sets, LatestNS: latest}
		return changed || len(c.sets) > len(known.Sets) || latest > known.LatestNS, nil
	})
}

// createClaims makes their table unless it is there. Its name changes when the table is renamed or its key is widened, and the claims then move.
func (u *Upsert) createClaims(ctx context.Context, tx database.Tx, known string) (created bool, err error) {
	if known == u.claims.Name && u.hasSeenClaims.Load() {
		return false, nil
	}
	var earlier *database.Table
	if known != "" {
		switch earlier, err = tx.Describe(ctx, known); {
		case errors.Is(err, database.ErrNoTable):
		case err != nil:
			return false, err
		case known == u.claims.Name:
			u.hasSeenClaims.Store(true)
			return false, nil
		}
	}
	if err := tx.CreateWork(ctx, u.claims); err != nil || earlier == nil {
		return true, err
	}
	if err := tx.Insert(ctx, u.claims.Table, u.claims.ColumnNames(), database.WorkTable{Table: earlier}, "", database.BulkOptions{}); database.IsRefused(err) {
		return false, fmt.Errorf("%s no longer fits the key of %s: drop it (%v)", known, u.table.Name, err) //nolint:errorlint // No row of a file is to blame.
	} else if err != nil {
		return false, err
	}
	return true, tx.DropWork(ctx, known)
}

// isLater spells the test that the claim k is later than a row of the work table, and has its key.
func (c *claimTable) isLater(tx database.Tx, row string) string {
	return tx.SameKey(c.key, "k", row) + fmt.Sprintf(" AND (k.%[2]s > %[1]s.%[2]s OR k.%[2]s = %[1]s.%[2]s AND (k.%[3]s > %[1]s.%[3]s OR k.%[3]s = %[1]s.%[3]s AND k.%[4]s > %[1]s.%[4]s))",
		row, timeColumn.Name, pathColumn.Name, lineColumn.Name)
}

// settle makes the rows of a merge give way to later ones, and records the claims of those that are left.
func (c *claimTable) settle(ctx context.Context, tx database.Tx, m database.Merge) error {
	if c.mayBeLate {
		if err := c.giveWay(ctx, tx, m); err != nil {
			return err
		}
	}
	m.Table, m.Key, m.Columns, m.Stamps = c.table, append(slices.Clone(m.Key), setColumn.Name), c.table.ColumnNames(), nil
	return tx.Overwrite(ctx, m)
}

func (c *claimTable) giveWay(ctx context.Context, tx database.Tx, m database.Merge) error {
	var later []int64
	err := tx.Search(ctx, "SELECT DISTINCT k."+setColumn.Name+" FROM "+m.Work.Quoted+" AS w CROSS JOIN "+c.table.Quoted+" AS k WHERE "+database.And(m.Test, c.isLater(tx, "w")),
		database.All(&later))
	for i := 0; err == nil && i < len(later); i++ {
		err = c.giveWayTo(ctx, tx, m, later[i])
	}
	return err
}

// giveWayTo deletes the rows of which a later one has filled every column. Where that has filled only some, they take the table's values in those.
func (c *claimTable) giveWayTo(ctx context.Context, tx database.Tx, m database.Merge, set int64) (err error) {
	isBeaten := func(row string) string {
		return fmt.Sprintf("EXISTS (SELECT 1 FROM %s AS k WHERE k.%s = %d AND %s)", c.table.Quoted, setColumn.Name, set, c.isLater(tx, row))
	}
	if names.HasAll(c.sets[set], m.Columns...) {
		// A claim outlives its row if someone empties the table.
		isThere := "EXISTS (SELECT 1 FROM " + m.Table.Quoted + " AS t WHERE " + tx.SameKey(c.key, "t", "w") + ")"
		_, err = tx.Change(ctx, fmt.Sprintf("DELETE FROM %[1]s WHERE %[2]s IN (SELECT w.%[2]s FROM %[1]s AS w WHERE %[3]s)",
			m.Work.Quoted, database.OrderColumn, database.And(m.Test, isBeaten("w"), isThere)))
		return err
	}
	// Here the work table is t, and the table w.
	var assignments []string
	for _, name := range m.Columns {
		if names.Find(c.sets[set], name) >= 0 {
			assignments = append(assignments, tx.Quote(name)+" = w."+tx.Quote(name))
		}
	}
	_, err = tx.UpdateFrom(ctx, m.Work.Table, m.Table, strings.Join(assignments, ", "), tx.SameKey(c.key, "w", "t"),
		database.And(strings.Replace(m.Test, "w.", "t.", 1), isBeaten("t")))
	return err
}

// Release gives up the claims of some files, so that any row may take the place of theirs.
func (l Layout) Release(ctx context.Context, tx database.Tx, paths []string) error {
	for _, claims := range l.Claims {
		described, err := tx.Describe(ctx, claims.Table)
		if errors.Is(err, database.ErrNoTable) {
			continue
		}
		for some := range slices.Chunk(paths, 500) {
			markers, args := make([]string, len(some)), make([]any, len(some))
			for i, path := range some {
				markers[i], args[i] = fmt.Sprint("@p", i+1), []byte(path)
			}
			if err == nil {
				_, err = tx.Change(ctx, "DELETE FROM "+described.Quoted+" WHERE "+pathColumn.Name+" IN ("+strings.Join(markers, ", ")+")", args...)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
