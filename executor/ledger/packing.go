package ledger

import (
	"context"
	"maps"
	"slices"

	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/internal/column"
)

// A Packing says that the packed file of some Size and Key holds a content. That is so whichever table has the file.
type Packing struct{ PlainKey, Size, Key int64 }

var packingColumns = []column.Column{{Name: "plain_key", Type: bigintType}, {Name: "size_bytes", Type: bigintType}, {Name: "content_key", Type: bigintType}}

// Packings finds the packed files that hold any of the contents. It sees what Twins does.
func (t *Target) Packings(ctx context.Context, from Querier, plainKeys []int64) (found []Packing, err error) {
	read := database.Each(func(c *database.Cursor) error {
		var p Packing
		err := c.Scan(&p.PlainKey, &p.Size, &p.Key)
		found = append(found, p)
		return err
	})
	probes := distinct(slices.Collect(slices.Chunk(plainKeys, 1)))
	if err := t.probe(ctx, from, "SELECT e.plain_key, e.size_bytes, e.content_key ", "workpile_packings", passWriters, "plain_key = #0", probes, read); err != nil {
		return nil, err
	}
	return t.view.addPackings(found, plainKeys), nil
}

// InsertPackings writes those that are new. Rivals may both write one, which does no harm.
func (t *Target) InsertPackings(ctx context.Context, tx database.Tx, packings []Packing) error {
	var keys []int64
	isNew := map[Packing]bool{}
	for _, p := range packings {
		keys, isNew[p] = append(keys, p.PlainKey), true
	}
	known, err := t.Packings(ctx, tx, keys)
	if err != nil {
		return err
	}
	for _, p := range known {
		delete(isNew, p)
	}
	return insert(ctx, tx, "dbo.workpile_packings", packingColumns, slices.Collect(maps.Keys(isNew)), func(p Packing) []any {
		return []any{p.PlainKey, p.Size, p.Key}
	})
}
