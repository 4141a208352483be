package ledger

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/workpile/workpile/catalog/connect"
	"github.com/workpile/workpile/executor/database"
)

// ErrSynced means that a table's record has changed since it was read, so that its sync must start again.
var ErrSynced = errors.New("another sync has written the table")

// Synced is a table's row of workpile_syncs. A sync locks that first, then its ranges, then the table.
type Synced struct {
	// Version rises with every write, and is 0 before the first.
	Version int64
	// Details are the JSON of package tablesync.
	Details string
}

// OpenSynced is Open for a table that may have yet to be made.
func OpenSynced(ctx context.Context, db *database.DB, name string) (*Target, error) {
	if err := db.Prepare(ctx); err != nil {
		return nil, err
	}
	return Open(ctx, db, name)
}

// Synced reads the table's record. On SQL Server it may wait for a sync that is writing the table.
func (t *Target) Synced(ctx context.Context) (s Synced, err error) {
	err = t.query(ctx, t.db, "SELECT version, details FROM dbo.workpile_syncs WHERE target_id = @p1",
		database.Each(func(c *database.Cursor) error { return c.Scan(&s.Version, &s.Details) }))
	return s, err
}

// SyncedDetails reads the Details of one target, or with no name those of all. It makes no ledger, and passes over a table that is being written.
func SyncedDetails(ctx context.Context, db *database.DB, target string) (details map[string]string, err error) {
	if _, err := db.Describe(ctx, spell(db.Engine(), "dbo.workpile_syncs")); errors.Is(err, database.ErrNoTable) {
		return nil, nil //nolint:nilnil // Nothing was synced.
	} else if err != nil {
		return nil, err
	}
	details = map[string]string{}
	statement := "SELECT t.target, s.details FROM dbo.workpile_syncs s" + pastLocked(db) +
		" JOIN dbo.workpile_targets t WITH (NOLOCK) ON t.target_id = s.target_id WHERE @p1 = '' OR t.target = @p1"
	err = db.Query(ctx, spell(db.Engine(), statement), database.Each(func(c *database.Cursor) error {
		var name, text string
		err := c.Scan(&name, &text)
		details[name] = text
		return err
	}), target)
	return details, err
}

func pastLocked(db *database.DB) string {
	if db.Engine() == connect.SQLite {
		return ""
	}
	return " WITH (READPAST, READCOMMITTEDLOCK, ROWLOCK)"
}

// TakeSynced is the first statement of a sync's transaction. It raises the version that was read, or returns ErrSynced.
func (t *Target) TakeSynced(ctx context.Context, tx database.Tx, version int64) error {
	statement := "UPDATE dbo.workpile_syncs SET version = @p2 + 1 WHERE target_id = @p1 AND version = @p2"
	if version == 0 {
		statement = "INSERT INTO dbo.workpile_syncs (target_id, version, watermark, details) VALUES (@p1, @p2 + 1, '', '')"
	}
	changed, err := t.exec(ctx, tx, statement, version)
	if err == nil && changed == 0 || database.IsDuplicateKey(err) {
		return ErrSynced
	}
	return err
}

// SetSynced follows TakeSynced and the rows.
func (t *Target) SetSynced(ctx context.Context, tx database.Tx, watermark, details string) error {
	_, err := t.exec(ctx, tx, "UPDATE dbo.workpile_syncs SET watermark = @p2, details = @p3 WHERE target_id = @p1", storable(watermark), details)
	return err
}

// PlanRanges records the ranges of a first load, from 1, and its work table. version is the one that the transaction commits.
func (t *Target) PlanRanges(ctx context.Context, tx database.Tx, version int64, ranges int, work string) error {
	rows := make([]string, ranges)
	for i := range rows {
		rows[i] = fmt.Sprintf("(@p1, %d, @p2)", i+1)
	}
	if err := t.deleteRanges(ctx, tx); err != nil {
		return err
	}
	if _, err := t.exec(ctx, tx, "INSERT INTO dbo.workpile_sync_ranges (target_id, range_number, version) VALUES "+strings.Join(rows, ", "), version); err != nil {
		return err
	}
	return t.NoteWork(ctx, tx, []string{work})
}

// DropRanges waits for the ranges that are being loaded, and removes all of them with their work table.
func (t *Target) DropRanges(ctx context.Context, tx database.Tx) error {
	if err := t.deleteRanges(ctx, tx); err != nil {
		return err
	}
	return t.DropWork(ctx, tx)
}

func (t *Target) deleteRanges(ctx context.Context, tx database.Tx) error {
	return t.execAll(ctx, tx, "DELETE FROM dbo.workpile_sync_ranges WHERE target_id = @p1")
}

// LoadRange runs load while it holds a range, and records its rows. It does nothing if the range is loaded or its plan has ended.
func (t *Target) LoadRange(ctx context.Context, tx database.Tx, version int64, number int, load func() (rows int64, err error)) error {
	const set = "UPDATE dbo.workpile_sync_ranges SET rows_loaded = @p4 WHERE target_id = @p1 AND range_number = @p2 AND version = @p3"
	changed, err := t.exec(ctx, tx, set+" AND rows_loaded IS NULL", number, version, 0)
	if err != nil || changed == 0 {
		return err
	}
	rows, err := load()
	if err == nil {
		_, err = t.exec(ctx, tx, set, number, version, rows)
	}
	return err
}

// LoadedRanges gives the rows of each range that has committed. It waits for none that has not.
func (t *Target) LoadedRanges(ctx context.Context, version int64) (loaded map[int]int64, err error) {
	loaded = map[int]int64{}
	statement := "SELECT range_number, rows_loaded FROM dbo.workpile_sync_ranges" + pastLocked(t.db) + " WHERE target_id = @p1 AND version = @p2 AND rows_loaded IS NOT NULL"
	err = t.query(ctx, t.db, statement, database.Each(func(c *database.Cursor) error {
		var number int
		var rows int64
		err := c.Scan(&number, &rows)
		loaded[number] = rows
		return err
	}), version)
	return loaded, err
}
