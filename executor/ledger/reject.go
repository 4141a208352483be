package ledger

import (
	"context"
	"strings"

	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/internal/column"
)

// A Reject is a record that was set aside.
type Reject struct {
	FileID int64  `json:"file_id"`
	Path   string `json:"file_path"`
	Line   int64  `json:"line"`
	Column string `json:"column"`
	Reason string `json:"reason"`
	Record string `json:"raw_record"`
}

var rejectColumns = []column.Column{
	{Name: "target_id", Type: intType},
	{Name: "file_id", Type: bigintType},
	{Name: "line", Type: bigintType},
	{Name: "file_path", Type: pathType},
	{Name: "column_name", Type: textType},
	{Name: "reason", Type: textType},
	{Name: "raw_record", Type: textType},
}

// storable mends what a text column would refuse, since bad text is one reason for a reject.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

// InsertRejects writes rejects in their file's transaction.
func (t *Target) InsertRejects(ctx context.Context, tx database.Tx, rejects []Reject) error {
	return insert(ctx, tx, "dbo.workpile_rejects", rejectColumns, rejects, func(r Reject) []any {
		return []any{t.id, r.FileID, r.Line, r.Path, storable(r.Column), storable(r.Reason), storable(r.Record)}
	})
}

// Rejects emits the target's rejects by file and line. If path is set, they are those of the files with its hash.
func (t *Target) Rejects(ctx context.Context, path string, emit func(Reject) error) error {
	var test string
	if path != "" {
		test = " AND file_id IN (SELECT file_id FROM dbo.workpile_ledger WHERE target_id = @p1 AND path_hash = @p2)"
	}
	return t.rejects(ctx, test, HashPath(path), emit)
}

// RejectsOf emits one entry's rejects by line.
func (t *Target) RejectsOf(ctx context.Context, e *Entry, emit func(Reject) error) error {
	return t.rejects(ctx, " AND file_id = @p2", e.FileID, emit)
}

func (t *Target) rejects(ctx context.Context, test string, key int64, emit func(Reject) error) error {
	const statement = "SELECT file_id, file_path, line, column_name, reason, raw_record FROM dbo.workpile_rejects WHERE target_id = @p1"
	return t.query(ctx, t.db, statement+test+" ORDER BY file_id, line", database.Each(func(c *database.Cursor) error {
		var r Reject
		if err := c.Scan(&r.FileID, &r.Path, &r.Line, &r.Column, &r.Reason, &r.Record); err != nil {
			return err
		}
		return emit(r)
	}), key)
}
