package ledger

import (
	"context"
	"strings"
	"time"

	"github.com/workpile/workpile/executor/database"
)

// workLifetime is how long a run may keep its work tables before any load in the database drops them.
const workLifetime = 7 * 24 * time.Hour

// Aside holds the entries and rejects of the rows in the target's work tables, under the negative of its id.
// It has no standing of its own.
func (t *Target) Aside() *Target { return &Target{Name: t.Name, db: t.db, id: -t.id} }

// Entries visits all of the target's entries, in no order. visit must not use the querier.
func (t *Target) Entries(ctx context.Context, from Querier, visit func(*Entry)) error {
	t.view.visitAdded(visit)
	return t.query(ctx, from, selectEntries+"FROM dbo.workpile_ledger e WHERE e.target_id = @p1", eachEntry(visit))
}

// FileIDs lists the entries of the files that have at least some size.
func (t *Target) FileIDs(ctx context.Context, from Querier, size int64) (ids []int64, err error) {
	// The + 0 keeps it from the index of sizes, where other targets' loads hold locks.
	err = t.query(ctx, from, "SELECT file_id FROM dbo.workpile_ledger WHERE target_id = @p1 AND size_bytes + 0 >= @p2", database.All(&ids), size)
	return ids, err
}

// NoteWork records the work tables that the transaction creates, so that they are dropped whatever becomes of the run.
func (t *Target) NoteWork(ctx context.Context, tx database.Tx, tables []string) error {
	_, err := t.exec(ctx, tx, "UPDATE dbo.workpile_targets SET work_tables = @p2, work_began = @p3 WHERE target_id = @p1",
		strings.Join(tables, "\n"), time.Now().Unix())
	return err
}

// DropWork removes the target's work tables, if it has any, and what is Aside.
func (t *Target) DropWork(ctx context.Context, tx database.Tx) error {
	var tables string
	err := t.query(ctx, tx, "SELECT work_tables FROM dbo.workpile_targets WHERE target_id = @p1", database.One(&tables))
	if err != nil || tables == "" {
		return err
	}
	if err := t.Aside().Empty(ctx, tx, false); err != nil {
		return err
	}
	for table := range strings.SplitSeq(tables, "\n") {
		if err := tx.DropWork(ctx, table); err != nil {
			return err
		}
	}
	return t.execAll(ctx, tx, "UPDATE dbo.workpile_targets SET work_tables = NULL, work_began = NULL WHERE target_id = @p1")
}

// Publish puts what is Aside in place of the target's entries and rejects.
func (t *Target) Publish(ctx context.Context, tx database.Tx) error {
	if err := t.Empty(ctx, tx, false); err != nil {
		return err
	}
	return t.Aside().execAll(ctx, tx,
		"UPDATE dbo.workpile_ledger SET target_id = -target_id WHERE target_id = @p1",
		"UPDATE dbo.workpile_rejects SET target_id = -target_id WHERE target_id = @p1")
}

// Recount corrects an entry's rows and rejects.
func (t *Target) Recount(ctx context.Context, tx database.Tx, e *Entry) error {
	_, err := t.exec(ctx, tx, "UPDATE dbo.workpile_ledger SET rows_loaded = @p5, rows_rejected = @p6"+whereEntry, e.PathHash, e.Revision, e.FileID, e.Loaded, e.Rejected)
	return err
}

// GiveUp ends a run that has not published: no batch can commit, and its next Begin starts from nothing.
func (t *Target) GiveUp(ctx context.Context, s Standing) error {
	// In two transactions, so that the second waits for no batch that waits for it.
	ended := Standing{Epoch: s.Epoch + 1, State: Filling}
	if s.Run == "" {
		ended = s // it has ended before, and loads of another mode may be under way
	}
	if err := t.db.InTx(ctx, func(tx database.Tx) error { return t.Change(ctx, tx, s, ended) }); err != nil {
		return err
	}
	return t.db.InTx(ctx, func(tx database.Tx) error {
		if err := t.DropWork(ctx, tx); err != nil {
			return err
		}
		return t.Change(ctx, tx, ended, ended)
	})
}

// sweep gives up the runs whose work tables have outlived workLifetime. One that it cannot drop is left to a login that can.
func sweep(ctx context.Context, db *database.DB, all []listing) {
	for _, l := range all {
		if l.workBegan != 0 && time.Since(time.Unix(l.workBegan, 0)) > workLifetime {
			_ = (&Target{db: db, id: l.id}).GiveUp(ctx, l.standing)
		}
	}
}
