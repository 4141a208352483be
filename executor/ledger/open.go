package ledger

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/workpile/workpile/catalog/connect"
	"github.com/workpile/workpile/executor/database"
)

// SlotMarker stands for the number in the name of a target that has a table for each slot.
const SlotMarker = "${slot}"

// A listing is a row of workpile_targets.
type listing struct {
	id, tableID, workBegan int64
	standing               Standing
	name                   string
	format                 int
	isOwn                  bool
}

// list must not wait for the row of another target, which a merge that confirms it holds throughout.
func list(ctx context.Context, db *database.DB, name string) (all []listing, err error) {
	statement := `SELECT target_id, table_id, target, format_version, CASE WHEN target = @p1 THEN 1 ELSE 0 END, work_began, epoch, state, run
		FROM dbo.workpile_targets WITH (NOLOCK)`
	err = db.Query(ctx, spell(db.Engine(), statement), database.Each(func(c *database.Cursor) error {
		var l listing
		err := c.Scan(&l.id, &l.tableID, &l.name, &l.format, &l.isOwn, &l.workBegan, (*int64)(&l.standing.Epoch), (*string)(&l.standing.State), &l.standing.Run)
		all = append(all, l)
		return err
	}), name)
	if err != nil {
		return nil, fmt.Errorf("read the ledger in %s: %w", db.Target(), err)
	}
	return all, nil
}

// findTarget waits, unlike list, for a rival that is adding the target.
const findTarget = "SELECT (SELECT target_id FROM dbo.workpile_targets WHERE target = @p1)"

// Open upgrades the ledger, and finds or adds the target of some tables. It learns of the files that they
// received under an earlier name.
func Open(ctx context.Context, db *database.DB, name string, tables ...*database.Table) (*Target, error) {
	if err := Upgrade(ctx, db); err != nil {
		return nil, err
	}
	var tableID int64
	if len(tables) > 0 {
		tableID = tables[0].ID
	}
	for {
		all, err := list(ctx, db, name)
		if err != nil {
			return nil, err
		}
		var own listing
		for _, l := range all {
			if l.format > Format {
				return nil, errNewer(db, l.format)
			} else if l.isOwn {
				own = l
			}
		}
		t := &Target{Name: name, db: db}
		if err := db.Query(ctx, spell(db.Engine(), findTarget), database.One(&t.id), name); err != nil {
			return nil, err
		} else if t.id != own.id {
			continue
		}
		sweep(ctx, db, all)
		if t.id != 0 && own.tableID == tableID {
			return t, nil
		}
		earlier, err := t.earlierNames(ctx, all, tables)
		if err != nil {
			return nil, err
		}
		err = db.InTx(ctx, func(tx database.Tx) error { return t.register(ctx, tx, tableID, earlier) })
		if !database.IsDuplicateKey(err) {
			return t, err
		}
	}
}

var slotPart = regexp.MustCompile(`[_ -]?` + regexp.QuoteMeta(SlotMarker) + `|[\[\]]`)

// isSlotted reports whether a name with ${slot} is a plain one with that added, or with that in place of a 1.
func isSlotted(slotted, plain string) bool {
	same := func(a string) bool {
		return strings.EqualFold(slotPart.ReplaceAllString(a, ""), slotPart.ReplaceAllString(plain, ""))
	}
	return strings.Contains(slotted, SlotMarker) && !strings.Contains(plain, SlotMarker) &&
		(same(slotted) || same(strings.ReplaceAll(slotted, SlotMarker, "1")))
}

// earlierNames finds the targets that this one has taken over from: by gaining or losing ${slot}, or by a rename of its table.
func (t *Target) earlierNames(ctx context.Context, all []listing, tables []*database.Table) (earlier []listing, err error) {
	for _, l := range all {
		isReslotted := t.id == 0 && (isSlotted(t.Name, l.name) || isSlotted(l.name, t.Name))
		hasID := l.tableID != 0 && slices.ContainsFunc(tables, func(table *database.Table) bool { return table.ID == l.tableID })
		if l.isOwn || !isReslotted && !hasID {
			continue
		}
		// An engine may give an id to another table. Rows that have gone with their table are not inherited.
		_, missing := t.db.Describe(ctx, strings.ReplaceAll(l.name, SlotMarker, "1"))
		if connect.IsTransient(missing) {
			return nil, missing
		}
		hasRows, err := HasRows(ctx, t.db, tables)
		if err != nil {
			return nil, err
		}
		if missing == nil && isReslotted || missing != nil && hasRows {
			earlier = append(earlier, l)
		}
	}
	return earlier, nil
}

// The entries are copied, for a load may still use the earlier name.
const inherit = `INSERT INTO dbo.workpile_ledger (target_id, path_hash, revision, file_path, size_bytes, modified_ns, content_hash,
	rows_loaded, rows_rejected, complete, confirmed, replaced, batch_id, loaded_at, file_version, same_as, content_key)
SELECT @p1, path_hash, revision, file_path, size_bytes, modified_ns, content_hash,
	rows_loaded, rows_rejected, complete, confirmed, replaced, batch_id, loaded_at, file_version, COALESCE(same_as, file_id), content_key
FROM dbo.workpile_ledger e
WHERE target_id = @p2 AND NOT EXISTS (
	SELECT 1 FROM dbo.workpile_ledger own WHERE own.target_id = @p1 AND own.path_hash = e.path_hash AND own.revision = e.revision)`

func (t *Target) register(ctx context.Context, tx database.Tx, tableID int64, earlier []listing) error {
	if t.id == 0 {
		_, err := tx.Exec(ctx, spell(tx.Engine(), `INSERT INTO dbo.workpile_targets (target, epoch, state, run, format_version)
			VALUES (@p1, 0, 'open', '', @p2)`), t.Name, Format)
		if err == nil {
			err = tx.Query(ctx, spell(tx.Engine(), findTarget), database.One(&t.id), t.Name)
		}
		if err != nil {
			return err
		}
	}
	for _, l := range earlier {
		for _, statement := range []string{inherit, "UPDATE dbo.workpile_targets SET table_id = NULL WHERE target_id = @p2",
			"UPDATE dbo.workpile_targets SET layout = (SELECT layout FROM dbo.workpile_targets WHERE target_id = @p2) WHERE target_id = @p1"} {
			if _, err := t.exec(ctx, tx, statement, l.id); err != nil {
				return err
			}
		}
	}
	_, err := t.exec(ctx, tx, "UPDATE dbo.workpile_targets SET table_id = @p2 WHERE target_id = @p1", tableID)
	return err
}

// Retire sets a target aside under another name, in the transaction that creates its table anew. The files that
// the earlier table had are then new again.
func Retire(ctx context.Context, tx database.Tx, name string) error {
	_, err := tx.Exec(ctx, spell(tx.Engine(), `UPDATE dbo.workpile_targets
		SET target = CONCAT(target, ' (dropped ', target_id, ')'), epoch = epoch + 1 WHERE target = @p1`), name)
	return err
}
