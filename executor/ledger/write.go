package ledger

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"io"
	"slices"

	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/files"
	"github.com/workpile/workpile/executor/internal/column"
)

var (
	intType    = column.Type{Kind: column.Int}
	bigintType = column.Type{Kind: column.BigInt}
	bitType    = column.Type{Kind: column.Bit}
	textType   = column.Type{Kind: column.NVarChar}
	pathType   = column.Type{Kind: column.NVarChar, Length: files.MaxPathLength}

	entryColumns = []column.Column{
		{Name: "target_id", Type: intType},
		{Name: "path_hash", Type: bigintType},
		{Name: "revision", Type: intType},
		{Name: "file_path", Type: pathType},
		{Name: "size_bytes", Type: bigintType},
		{Name: "modified_ns", Type: bigintType},
		{Name: "content_hash", Type: column.Type{Kind: column.VarBinary, Length: sha256.Size}},
		{Name: "rows_loaded", Type: bigintType},
		{Name: "rows_rejected", Type: bigintType},
		{Name: "complete", Type: bitType},
		{Name: "confirmed", Type: bitType},
		{Name: "replaced", Type: bitType},
		{Name: "batch_id", Type: bigintType},
		{Name: "file_version", Type: bigintType},
		{Name: "same_as", Type: bigintType, Nullable: true},
		{Name: "content_key", Type: bigintType},
	}
)

// insert bulk-copies into one of the ledger's tables. Their format is known, so the server is not asked.
func insert[Row any](ctx context.Context, tx database.Tx, table string, columns []column.Column, rows []Row, values func(Row) []any) (err error) {
	if len(rows) == 0 {
		return nil
	}
	names, converters, cells := make([]string, len(columns)), make([]*column.Converter, len(columns)), make([]column.Cell, len(columns))
	for i, c := range columns {
		names[i] = c.Name
		if converters[i], err = column.NewConverter(c, column.Format{}); err != nil {
			return err
		}
	}
	table = spell(tx.Engine(), table)
	_, err = tx.Bulk(ctx, &database.Table{Name: table, Quoted: table, Columns: columns}, names, database.RowsFunc(func() ([]column.Cell, error) {
		if len(rows) == 0 {
			return nil, io.EOF
		}
		for i, value := range values(rows[0]) {
			if err := converters[i].Value(&cells[i], value); err != nil {
				return nil, err
			}
		}
		rows = rows[1:]
		return cells, nil
	}), database.BulkOptions{FireTriggers: true})
	return err
}

func sortByKey(entries []*Entry) {
	slices.SortFunc(entries, func(a, b *Entry) int { return cmp.Compare(a.PathHash, b.PathHash) })
}

// Insert writes entries in key order, so that rivals wait for each other and do not deadlock.
// With needIDs it then reads their FileID.
func (t *Target) Insert(ctx context.Context, tx database.Tx, entries []*Entry, needIDs bool) error {
	sortByKey(entries)
	var hashes []int64
	err := insert(ctx, tx, "dbo.workpile_ledger", entryColumns, entries, func(e *Entry) []any {
		hashes = append(hashes, e.PathHash)
		return []any{
			t.id, e.PathHash, e.Revision, e.Path, e.Stamp.Size, e.Stamp.ModifiedNS, e.Content,
			e.Loaded, e.Rejected, e.Complete, e.Confirmed, false, e.BatchID, int64(e.Version), sql.NullInt64{Int64: e.SameAs, Valid: e.SameAs != 0}, e.Key,
		}
	})
	if database.IsDuplicateKey(err) {
		return ErrRival
	} else if err != nil || !needIDs {
		return err
	}
	histories, err := t.lookUp(ctx, tx, hashes)
	if err != nil {
		return err
	}
	for _, e := range entries {
		inserted := histories[e.PathHash].Latest()
		if inserted == nil || inserted.Revision != e.Revision {
			return ErrRival
		}
		e.FileID = inserted.FileID
	}
	return nil
}

const whereEntry = " WHERE target_id = @p1 AND path_hash = @p2 AND revision = @p3 AND file_id = @p4"

// Advance moves an incomplete entry on from so many records, unless another worker has done so or has begun a later revision.
func (t *Target) Advance(ctx context.Context, tx database.Tx, from int64, e *Entry) error {
	moved, err := t.exec(ctx, tx, `UPDATE dbo.workpile_ledger SET size_bytes = @p5, modified_ns = @p6, content_hash = @p7,
		rows_loaded = @p8, rows_rejected = @p9, complete = @p10, batch_id = @p11, file_version = @p13, content_key = @p14`+whereEntry+`
		AND rows_loaded + rows_rejected = @p12 AND complete = 0 AND replaced = 0`,
		e.PathHash, e.Revision, e.FileID, e.Stamp.Size, e.Stamp.ModifiedNS, e.Content, e.Loaded, e.Rejected, e.Complete, e.BatchID, from, int64(e.Version), e.Key)
	if err == nil && moved == 0 {
		return ErrRival
	}
	return err
}

// Restamp records the new times of files whose content is the same, so that no later scan opens them.
func (t *Target) Restamp(ctx context.Context, entries []*Entry) error {
	if len(entries) == 0 {
		return nil
	}
	sortByKey(entries)
	return t.db.InTx(ctx, func(tx database.Tx) (err error) {
		for i := 0; err == nil && i < len(entries); i++ {
			e := entries[i]
			_, err = t.exec(ctx, tx, "UPDATE dbo.workpile_ledger SET modified_ns = @p5, file_version = @p6"+whereEntry,
				e.PathHash, e.Revision, e.FileID, e.Stamp.ModifiedNS, int64(e.Version))
		}
		return err
	})
}
