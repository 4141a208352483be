package ledger

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/workpile/workpile/catalog/connect"
	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/files"
)

// An Entry is one revision of one file.
type Entry struct {
	PathHash, Revision, FileID int64
	Path                       string
	Stamp                      files.Stamp
	Version                    files.Version
	// SameAs is the FileID of the entry that loaded this file's rows, if that is another.
	SameAs int64
	// Key is the ContentKey of the whole file, even while the entry is incomplete. It is 0 until that is known.
	Key int64
	// Content is the SHA-256 of the file or, until it is complete, of the records committed so far.
	Content                       []byte
	Loaded, Rejected              int64
	Complete, Confirmed, Replaced bool
	BatchID                       int64
}

// Records counts the rows and the rejects.
func (e *Entry) Records() int64 { return e.Loaded + e.Rejected }

// IsAlias reports whether the entry only gives another path of a loaded file.
func (e *Entry) IsAlias() bool { return e.SameAs != 0 && e.Records() == 0 }

// RowsID is what file_id_column holds in the file's rows.
func (e *Entry) RowsID() int64 { return cmp.Or(e.SameAs, e.FileID) }

// ContentKey is the part of a SHA-256 that is indexed: bytes 2 to 8, which are never negative.
func ContentKey(content []byte) int64 { return int64(binary.BigEndian.Uint64(content) & (1<<56 - 1)) }

// directoryBits lead a path's hash. Files that are loaded together mostly share a directory, so their
// entries then share pages of the ledger's key, where each would otherwise touch a page of its own.
const directoryBits = 20

// HashPath folds case on every system, so that all workers agree on the key. Paths that share a hash share
// a sequence of revisions. A change to it would load every file again.
func HashPath(stored string) int64 {
	path := []byte(files.Fold(stored))
	directory, whole := sha256.Sum256(path[:bytes.LastIndexAny(path, `/\`)+1]), sha256.Sum256(path)
	const rest = math.MaxUint64 >> directoryBits
	return int64(binary.BigEndian.Uint64(directory[:])&^rest | binary.BigEndian.Uint64(whole[:])&rest)
}

const selectEntries = `SELECT e.path_hash, e.revision, e.file_id, e.file_path, e.size_bytes, e.modified_ns, e.content_hash,
	e.rows_loaded, e.rows_rejected, e.complete, e.confirmed, e.replaced, e.batch_id, e.file_version, e.same_as, e.content_key `

// seek visits the entries that pass a test for any of some probes. In the test, #0 is a probe's first number.
func (t *Target) seek(ctx context.Context, from Querier, hints, test string, probes [][]int64, visit func(*Entry)) error {
	return t.probe(ctx, from, selectEntries, "workpile_ledger", hints, test, probes, eachEntry(t.view.filter(visit)))
}

// probe is seek for any table, which it calls e. The probes travel as one value, so that the statement is parsed and
// planned once: as bytes, since OPENJSON needs compatibility level 130. Both forms seek each key whatever the statistics say.
func (t *Target) probe(ctx context.Context, from Querier, selection, table, hints, test string, probes [][]int64, read func(*database.Cursor) error) error {
	for ; len(probes) > files.Chunk; probes = probes[files.Chunk:] {
		if err := t.probe(ctx, from, selection, table, hints, test, probes[:files.Chunk], read); err != nil {
			return err
		}
	}
	if len(probes) == 0 {
		return nil
	}
	if from.Engine() == connect.SQLite {
		list, _ := json.Marshal(probes) // integers always encode
		return t.query(ctx, from, selection+"FROM jsonb_each(@p2) AS k CROSS JOIN "+table+" AS e ON "+
			strings.ReplaceAll(test, "#", "k.value ->> "), read, string(list))
	}
	width := 8 * len(probes[0])
	packed := make([]byte, 0, width*len(probes))
	for _, number := range slices.Concat(probes...) {
		packed = binary.BigEndian.AppendUint64(packed, uint64(number))
	}
	for i := range probes[0] {
		test = strings.ReplaceAll(test, fmt.Sprint("#", i), fmt.Sprintf("CAST(SUBSTRING(@p2, numbers.n * %d + %d, 8) AS bigint)", width, 8*i+1))
	}
	return t.query(ctx, from, `WITH digits (n) AS (SELECT n FROM (VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)) AS v (n)),
numbers (n) AS (SELECT a.n + 10 * b.n + 100 * c.n FROM digits a CROSS JOIN digits b CROSS JOIN digits c)
`+selection+`FROM numbers CROSS APPLY (
	SELECT TOP (2147483647) * FROM dbo.`+table+` `+hints+` WHERE `+test+`) AS e
WHERE numbers.n < @p3`, read, packed, len(probes))
}

func distinct(probes [][]int64) [][]int64 {
	slices.SortFunc(probes, slices.Compare)
	return slices.CompactFunc(probes, slices.Equal)
}

// A History is the entries under one path hash, oldest first.
type History []*Entry

// Histories reads the history under the path hash of each file.
func (t *Target) Histories(ctx context.Context, from Querier, named []*files.File) ([]History, error) {
	hashes, histories := make([]int64, len(named)), make([]History, len(named))
	for i, f := range named {
		hashes[i] = HashPath(f.Path)
	}
	found, err := t.lookUp(ctx, from, hashes)
	for i, hash := range hashes {
		histories[i] = found[hash]
	}
	return histories, err
}

func (t *Target) lookUp(ctx context.Context, from Querier, hashes []int64) (map[int64]History, error) {
	histories := make(map[int64]History)
	err := t.seek(ctx, from, "", "target_id = @p1 AND path_hash = #0", distinct(slices.Collect(slices.Chunk(hashes, 1))), func(e *Entry) {
		histories[e.PathHash] = append(histories[e.PathHash], e)
	})
	for _, h := range histories {
		slices.SortFunc(h, func(a, b *Entry) int { return int(a.Revision - b.Revision) })
	}
	return histories, err
}

// eachEntry reads the result of selectEntries.
func eachEntry(visit func(*Entry)) func(*database.Cursor) error {
	return database.Each(func(c *database.Cursor) error {
		e := new(Entry)
		err := c.Scan(&e.PathHash, &e.Revision, &e.FileID, &e.Path, &e.Stamp.Size, &e.Stamp.ModifiedNS, &e.Content,
			&e.Loaded, &e.Rejected, &e.Complete, &e.Confirmed, &e.Replaced, &e.BatchID, (*int64)(&e.Version), &e.SameAs, &e.Key)
		if err == nil {
			visit(e)
		}
		return err
	})
}

// NextRevision is the one that a load of any of the history's paths must take. Rivals choose the same one.
func (h History) NextRevision() int64 {
	if len(h) == 0 {
		return 1
	}
	return h.Latest().Revision + 1
}

// Of leaves out the entries of other files, which differ in case or merely share the hash.
func (h History) Of(root files.Root, path string) History {
	return h.Where(func(e *Entry) bool { return root.SameFile(path, e.Path) })
}

// Where returns the entries to keep.
func (h History) Where(keep func(*Entry) bool) History {
	return slices.DeleteFunc(slices.Clone(h), func(e *Entry) bool { return !keep(e) })
}

// Latest is nil if there is no entry.
func (h History) Latest() *Entry {
	if len(h) == 0 {
		return nil
	}
	return h[len(h)-1]
}
