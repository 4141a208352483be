package ledger

import (
	"bytes"
	"context"
	"slices"

	"github.com/workpile/workpile/executor/database"
)

const passWriters = "WITH (READPAST, READCOMMITTEDLOCK)"

// Twins are entries of files with rows, by their Key.
type Twins map[int64]History

// Twins finds the entries that have the content of some others, and with needsTime their time too.
// After Fence it sees every one that has committed, and no other can commit. It passes over those that are
// being written, since their transactions may be waiting for the fence.
func (t *Target) Twins(ctx context.Context, from Querier, entries []*Entry, needsTime bool) (Twins, error) {
	test, probes := t.contentProbes(entries, needsTime)
	twins := Twins{}
	err := t.seek(ctx, from, passWriters, test+" AND replaced = 0 AND rows_loaded + rows_rejected > 0", probes,
		func(e *Entry) { twins[e.Key] = append(twins[e.Key], e) })
	t.view.addTwins(twins, entries)
	return twins, err
}

// TwinsOfInserted is Twins for entries that the transaction has inserted. If the index of contents holds only those, it reads none.
func (t *Target) TwinsOfInserted(ctx context.Context, tx Querier, entries []*Entry, needsTime bool) (Twins, error) {
	test, probes := t.contentProbes(entries, needsTime)
	var counts []int
	err := t.probe(ctx, tx, "SELECT COUNT(*) ", "workpile_ledger", passWriters, test, probes, database.All(&counts))
	if err != nil || slices.Equal(counts, []int{len(probes)}) {
		return nil, err
	}
	return t.Twins(ctx, tx, entries, needsTime)
}

func (t *Target) contentProbes(entries []*Entry, needsTime bool) (test string, probes [][]int64) {
	// Statistics take a new target for empty, and would have all its entries read for each probe. So the target is hidden
	// from them: by the + 0, or in the probe where the index must lead past it to the time.
	test, width := "size_bytes = #0 AND content_key = #1 AND target_id + 0 = @p1", 2
	if needsTime {
		test, width = "size_bytes = #0 AND content_key = #1 AND target_id = #2 AND modified_ns = #3", 4
	}
	for _, e := range entries {
		probes = append(probes, []int64{e.Stamp.Size, e.Key, t.id, e.Stamp.ModifiedNS}[:width])
	}
	return test, distinct(probes)
}

// Of returns the twins of a file whose SHA-256 is content. An incomplete entry has only its key to go by.
func (t Twins) Of(content []byte) History {
	return t[ContentKey(content)].Where(func(e *Entry) bool { return !e.Complete || bytes.Equal(e.Content, content) })
}

// HasSize reports whether any entry is of a file of that size, so that another may be its twin. It waits for no load.
func (t *Target) HasSize(ctx context.Context, size int64) (found bool, err error) {
	err = t.query(ctx, t.db, `SELECT CASE WHEN EXISTS (
		SELECT 1 FROM dbo.workpile_ledger WITH (NOLOCK) WHERE size_bytes = @p2 AND target_id = @p1) THEN 1 ELSE 0 END`, database.One(&found), size)
	return found, err
}

// Parts lists the files of which commit_rows has loaded only a part. It waits for no load.
func (t *Target) Parts(ctx context.Context) (parts History, err error) {
	err = t.query(ctx, t.db, selectEntries+"FROM dbo.workpile_ledger e WITH (NOLOCK) WHERE e.target_id = @p1 AND e.complete = 0 AND e.replaced = 0 AND e.rows_loaded > 0",
		eachEntry(func(e *Entry) { parts = append(parts, e) }))
	return parts, err
}
