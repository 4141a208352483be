package tablesync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/workpile/workpile/catalog/connect"
	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/internal/column"
)

// A horizon divides a table's rows by their watermarks. A row below Floor cannot change without getting another watermark,
// so its key and watermark say whether the target has it. Any other row can, by a second change within one tick of the clock,
// and so is compared whole.
//
// Floor rises to a watermark that the source has shown only when the transactions that were open then have ended, since they
// may yet commit an earlier one. Until then that watermark is Next.
type horizon struct {
	Floor   expr.Value `json:"floor,omitzero"`
	Next    expr.Value `json:"next,omitzero"`
	Awaited []string   `json:"awaited,omitempty"`
}

func (z horizon) String() string { return string(column.AppendValue(nil, z.Floor)) }

// past returns the horizon after a sync that began when the source had shown high, and had some transactions open.
func (z horizon) past(high expr.Value, open []string) horizon {
	switch {
	case len(open) == 0:
		return horizon{Floor: high}
	case z.Next.IsNull():
		return horizon{Floor: z.Floor, Next: high, Awaited: open}
	case slices.ContainsFunc(z.Awaited, func(id string) bool { return slices.Contains(open, id) }):
		return z
	}
	return horizon{Floor: z.Next, Next: high, Awaited: open}
}

// advance gives the memory the horizon that holds once this sync has committed. It must come before any row is read.
func (v *visit) advance(ctx context.Context) error {
	h, m := v.shape, &v.memory
	if shape := h.fingerprint(); m.Shape != shape || h.isEmpty {
		m.Shape, m.Horizon = shape, horizon{}
	}
	if !v.syncer.Full {
		v.floor = m.Horizon.Floor
	}
	if h.watermark < 0 {
		return nil
	}
	if h.isRowVersion {
		bound, err := h.from.OpenRowVersion(ctx)
		m.Horizon = horizon{Floor: expr.NewBytes(bound)}
		return err
	}
	high, err := h.highWatermark(ctx)
	if err != nil {
		return err
	}
	var open []string
	if !h.table.IgnoresTies {
		open, err = h.from.OpenTransactions(ctx)
	}
	if errors.Is(err, database.ErrHidden) {
		v.floor, m.Horizon = expr.Value{}, horizon{}
		v.notes = append(v.notes, fmt.Sprintf("every row is compared, in case two changes share a watermark, because %v. To do without, set ties: ignore", err))
		return nil
	}
	m.Horizon = m.Horizon.past(high, open)
	return err
}

// latestZone is how far a local time can be ahead of UTC.
const latestZone = 14 * time.Hour

// highWatermark returns one that no later change can be stamped below. So it passes over times that are yet to come.
func (h *shape) highWatermark(ctx context.Context) (high expr.Value, err error) {
	name := h.quoteSource(h.watermark)
	if high, err = h.selectOne(ctx, "MAX("+name+")", ""); err != nil || high.IsNull() {
		return high, err
	}
	limit := expr.NewDateTime(time.Now().UTC().Add(latestZone).Truncate(time.Second))
	if text := high.Text(); text == "infinity" || len(text) >= len(time.DateOnly) && text[4] == '-' && text > limit.Text() {
		high, err = h.selectOne(ctx, "MAX("+name+")", name+" <= @p1", limit)
	}
	if h.columns[h.watermark].Type.Kind == column.DateTime && high.Type() == expr.DateTime {
		high = expr.NewDateTime(high.Time().Add(-time.Millisecond)) // its ticks of 1/300 second are read rounded
	}
	return high, err
}

// selectOne gives an aggregate of the source's rows that pass a test.
func (h *shape) selectOne(ctx context.Context, aggregate, test string, values ...expr.Value) (value expr.Value, err error) {
	err = h.stream(ctx, h.selectSource(nil, aggregate, test), values, func(c *database.Cursor) (err error) {
		value, err = firstValue(c, h.from.Engine() == connect.SQLite)
		return err
	})
	return value, err
}

// firstValue reads a result's first value. asStored leaves that of SQLite as it is, which is how SQLite compares it.
func firstValue(c *database.Cursor, asStored bool) (expr.Value, error) {
	if !c.Next() {
		return expr.Value{}, cmp.Or(c.Err(), errors.New("the query gave no row"))
	}
	return currentValue(c, asStored)
}

func currentValue(c *database.Cursor, asStored bool) (expr.Value, error) {
	if asStored {
		return expr.FromDriver(c.Values[0], "")
	}
	row := make([]expr.Value, len(c.Values))
	err := c.Row(row)
	return row[0], err
}

// isRecent spells the test that a source row is not below the floor, which is @p1.
func (h *shape) isRecent() string {
	return fmt.Sprintf("%[1]s >= @p1 OR %[1]s IS NULL", h.quoteSource(h.watermark))
}

// stream queries the source.
func (h *shape) stream(ctx context.Context, statement string, values []expr.Value, read func(*database.Cursor) error) (err error) {
	args := make([]any, len(values))
	for i, value := range values {
		if args[i], err = database.Argument(h.from.Engine(), value); err != nil {
			return err
		}
	}
	return h.from.Stream(ctx, statement, read, args...)
}
