package tablesync

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/workpile/workpile/catalog/connect"
	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/internal/column"
	"github.com/workpile/workpile/executor/internal/names"
	"github.com/workpile/workpile/executor/internal/table"
)

// The columns that a sync adds to a target.
const (
	validFrom = "workpile_valid_from"
	validTo   = "workpile_valid_to"
	deletedAt = "workpile_deleted_at"
)

var stampType = column.Type{Kind: column.DateTime2, Scale: 6}

// A shape is a table as it is now, on both sides.
type shape struct {
	table    Table
	from, to *database.DB
	progress func(rows int64)

	// origin names the source for the ledger, and relation for a FROM.
	origin, relation string
	// columns are the source's that are synced, and held the same with the types that a new target gets.
	columns, held []column.Column
	// key holds positions in columns, and so does watermark unless it is -1.
	key       []int
	watermark int
	// isRowVersion is about the watermark. hasUniqueKey says that the source itself keeps the key unique.
	isRowVersion, hasUniqueKey bool

	// target is nil if there is none yet.
	target  *database.Table
	changes []table.Change
	isEmpty bool
	// hasMarks says that the target has deletedAt, or is to get it.
	hasMarks bool
}

func (s *Syncer) describe(ctx context.Context, part Part) (*shape, error) {
	h := &shape{table: part.Table, from: s.From, to: s.To, progress: part.Progress, watermark: -1, isEmpty: true}
	if h.progress == nil {
		h.progress = func(int64) {}
	}
	source, err := h.describeSource(ctx)
	if err != nil {
		return nil, err
	}
	if h.target, err = s.To.Describe(ctx, h.table.Target); errors.Is(err, database.ErrNoTable) {
		h.target = nil
	} else if err != nil {
		return nil, err
	}
	if err := cmp.Or(h.chooseColumns(source), h.checkOwnColumns(source)); err != nil {
		return nil, err
	}
	if h.held, err = s.To.Holding(ctx, h.columns, h.keyNames()); err != nil {
		return nil, err
	}
	for i := range h.held {
		// What may be NULL is the source's business, and may change there.
		isKey := slices.Contains(h.key, i)
		if h.held[i].Nullable = !isKey; isKey && s.To.Engine() == connect.SQLServer {
			h.held[i].Collation = h.table.Collation
		}
	}
	if h.target == nil {
		return h, nil
	}
	return h, h.describeTarget(ctx)
}

func (h *shape) describeSource(ctx context.Context) (source *database.Table, err error) {
	address := h.from.Target().String()
	if h.table.Query == "" {
		if source, err = h.from.Describe(ctx, h.table.Source); err == nil {
			h.origin, h.relation = source.Name+" in "+address, source.Quoted
		}
		return source, err
	}
	h.origin, h.relation = h.table.Source+" in "+address, "("+h.table.Query+"\n) q"
	source = &database.Table{Name: "the query"}
	err = h.from.Stream(ctx, "SELECT * FROM "+h.relation+" WHERE 1 = 0", func(c *database.Cursor) error {
		source.Columns = c.Described()
		return nil
	})
	return source, err
}

func (h *shape) chooseColumns(source *database.Table) error {
	t := h.table
	for _, name := range t.Required {
		if source.Find(name) < 0 && (name == t.Watermark || h.target == nil || h.target.Find(name) < 0) {
			return fmt.Errorf("%s has no column %q", source.Name, name)
		}
	}
	// A name leaves out one column, even where another differs from it only in case.
	excluded := map[string]bool{}
	for _, name := range t.ExcludeColumns {
		if at := source.Find(name); at >= 0 {
			excluded[source.Columns[at].Name] = true
		}
	}
	h.columns = slices.DeleteFunc(source.SourceColumns(), func(c column.Column) bool { return excluded[c.Name] })
	if len(h.columns) == 0 {
		return errors.New("exclude_columns leaves no column")
	}
	key := t.Key
	if len(key) == 0 {
		key = source.Key
	}
	for _, name := range key {
		at := names.Find(h.names(), name)
		if at < 0 || slices.Contains(h.key, at) {
			return fmt.Errorf("key: %q is no column of %s, or is excluded, or is named twice", name, source.Name)
		}
		h.key = append(h.key, at)
	}
	if len(key) == 0 && (t.History || t.Deletes != removeDeleted) {
		return fmt.Errorf("%s has no primary key, and history and deletes need one: set key", source.Name)
	}
	h.hasUniqueKey = len(source.Key) > 0 && names.HasAll(key, source.Key...)

	watermark := t.Watermark
	if source.Find(watermark) < 0 {
		watermark = source.RowVersion
	}
	if watermark == "" || len(key) == 0 {
		return nil
	}
	h.isRowVersion = names.Same(watermark, source.RowVersion)
	switch h.watermark = names.Find(h.names(), watermark); {
	case h.watermark < 0 && watermark == t.Watermark:
		return fmt.Errorf("the watermark %s is among exclude_columns, but the target must hold it", watermark)
	case h.watermark >= 0 && slices.Contains([]column.Kind{column.Bit, column.GUID, column.XML}, h.columns[h.watermark].Type.Kind):
		return fmt.Errorf("the watermark %s is %s, which does not rise: name a time, a number or a rowversion", watermark, h.columns[h.watermark].Type)
	}
	return nil
}

// checkOwnColumns lets a source have the columns of a sync, as the target of another does, unless this one needs them too.
func (h *shape) checkOwnColumns(source *database.Table) error {
	isOwn := func(name string) bool {
		return h.target != nil && h.target.Find(name) >= 0 && names.Find(h.names(), name) < 0
	}
	h.hasMarks = h.table.Deletes == markDeleted || isOwn(deletedAt)
	for _, c := range h.ownColumns() {
		if names.Find(h.names(), c.Name) >= 0 {
			return fmt.Errorf("%s has a column %s of its own: put it in exclude_columns", source.Name, c.Name)
		}
	}
	switch hasHistory := isOwn(validFrom) && isOwn(validTo); {
	case h.target == nil || hasHistory == h.table.History:
		return nil
	case hasHistory:
		return errors.New("the target keeps history, which this sync would overwrite: set history, or sync into another table")
	}
	return errors.New("the target was made without history: drop it, or sync into another table")
}

func (h *shape) ownColumns() (own []column.Column) {
	if h.table.History {
		own = append(own, column.Column{Name: validFrom, Type: stampType}, column.Column{Name: validTo, Type: stampType, Nullable: true})
	}
	if h.hasMarks {
		own = append(own, column.Column{Name: deletedAt, Type: stampType, Nullable: true})
	}
	return own
}

func (h *shape) describeTarget(ctx context.Context) (err error) {
	if h.target.IsView {
		return errors.New("the target is a view, and must be a table")
	}
	if strings.EqualFold(h.target.Name+" in "+h.to.Target().String(), h.origin) {
		return errors.New("the target is the source itself: set schema, or give it another target")
	}
	// Text is where values go that no other type holds, such as infinity.
	for i, c := range h.held {
		if at := h.target.Find(c.Name); at >= 0 && h.target.Columns[at].Type.IsText() && !c.Type.IsText() && !c.Type.IsBinary() {
			h.held[i].Type = h.target.Columns[at].Type
		}
	}
	if h.changes, err = table.Changes(h.to, h.target, slices.Concat(h.held, h.ownColumns())); err != nil {
		return err
	}
	return h.to.Stream(ctx, "SELECT CASE WHEN EXISTS (SELECT 1 FROM "+h.target.Quoted+") THEN 0 ELSE 1 END", database.One(&h.isEmpty))
}

// checkAgainst refuses a source that is no longer what the target's rows came from.
func (h *shape) checkAgainst(m memory, isFull bool) error {
	if m.Source == "" {
		return nil
	}
	if key := h.keyNames(); len(m.Key) > 0 && (len(key) != len(m.Key) || !names.HasAll(m.Key, key...)) {
		return fmt.Errorf("its key was (%s) and is now (%s): set key to the old one, or drop the target to load it anew",
			strings.Join(m.Key, ", "), strings.Join(key, ", "))
	}
	if err := h.checkDropped(m); err != nil {
		return err
	}
	if !strings.EqualFold(m.Source, h.origin) && !isFull && h.table.Deletes != keepDeleted {
		return fmt.Errorf("its rows came from %s, and a sync from %s would replace them: if the source has moved, sync once with full", m.Source, h.origin)
	}
	return nil
}

// checkDropped refuses a target that has a column which its source has lost.
func (h *shape) checkDropped(m memory) error {
	for _, name := range m.Columns {
		if names.Find(slices.Concat(h.names(), h.table.ExcludeColumns), name) < 0 && h.target.Find(name) >= 0 {
			return fmt.Errorf("the source no longer has the column %s: drop it from the target too, or keep its values with exclude_columns", name)
		}
	}
	return nil
}

// fingerprint changes whenever rows may differ although their watermarks do not.
func (h *shape) fingerprint() string {
	parts := []string{h.origin, h.relation, h.table.Where, fmt.Sprint(h.key, h.watermark, h.table.History, h.hasMarks)}
	for _, c := range h.columns {
		parts = append(parts, c.Name, c.Type.String())
	}
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

func (h *shape) names() []string { return column.Names(h.columns) }

func (h *shape) keyNames() []string { return column.Names(pick(h.columns, h.key)) }

// written names the columns that get a value in a new row.
func (h *shape) written() []string {
	if h.table.History {
		return append(h.names(), validFrom)
	}
	return h.names()
}

// primaryKey is that of a target which a sync creates.
func (h *shape) primaryKey() []string {
	if h.table.History {
		return append(h.keyNames(), validFrom)
	}
	return h.keyNames()
}

// takesFirstLoad reports whether rows can go straight to the target, whose own key then refuses a duplicate.
func (h *shape) takesFirstLoad() bool {
	return h.target == nil || h.isEmpty && (len(h.key) == 0 || slices.EqualFunc(h.target.Key, h.primaryKey(), names.Same))
}

func (h *shape) alter(ctx context.Context, tx database.Tx) (*database.Table, error) {
	if len(h.changes) == 0 {
		return h.target, nil
	}
	return table.Alter(ctx, tx, h.target, h.changes)
}

// columnsIn gives the synced columns as a table has them.
func (h *shape) columnsIn(t *database.Table) ([]column.Column, error) {
	columns := make([]column.Column, len(h.columns))
	for i, c := range h.columns {
		at := t.Find(c.Name)
		if at < 0 {
			return nil, fmt.Errorf("%s has no column %s", t.Name, c.Name)
		}
		if columns[i] = t.Columns[at]; slices.Contains(h.key, i) {
			columns[i].Nullable = false
		}
	}
	return columns, nil
}

// altered gives the synced columns as the target will have them after its changes.
func (h *shape) altered() []column.Column {
	columns := slices.Clone(h.held)
	for i := range columns {
		c := &columns[i]
		if h.target == nil || h.target.Find(c.Name) < 0 {
			continue
		}
		has := h.target.Columns[h.target.Find(c.Name)]
		c.Name, c.Type = has.Name, has.Type
		if at := slices.IndexFunc(h.changes, func(change table.Change) bool { return change.Column.Name == has.Name }); at >= 0 {
			c.Type = h.to.AsCreated(h.changes[at].Column.Type, has.Type)
			c.Type.AsUnicode = has.Type.AsUnicode && c.Type.CodePage != 0
		}
	}
	return columns
}

// selectSource spells a query for some columns, and perhaps an expression after them, of the rows that pass a test.
func (h *shape) selectSource(positions []int, extra, test string) string {
	list := quoteAll(h.from, pick(h.columns, positions))
	if extra != "" {
		list = append(list, extra)
	}
	if h.table.Where != "" {
		test = database.And(h.table.Where+"\n", test)
	}
	return selectFrom(strings.Join(list, ", "), h.relation, test)
}

func selectFrom(list, relation, test string) string {
	if test == "" {
		return "SELECT " + list + " FROM " + relation
	}
	return "SELECT " + list + " FROM " + relation + " WHERE " + test
}

func (h *shape) quoteSource(position int) string {
	return database.Quote(h.from.Engine(), h.columns[position].Name)
}

// all gives the position of every column.
func (h *shape) all() []int { return upTo(len(h.columns)) }

// current tests, under the alias t, for the rows that are no past versions. live also leaves out those marked as deleted.
func (h *shape) current() string {
	if h.table.History {
		return "t." + validTo + " IS NULL"
	}
	return ""
}

func (h *shape) live(target *database.Table) string {
	if h.hasMarks && target.Find(deletedAt) >= 0 {
		return database.And(h.current(), "t."+deletedAt+" IS NULL")
	}
	return h.current()
}

// lastStamp is for a history that the ledger knows nothing of.
func (h *shape) lastStamp(ctx context.Context) (last time.Time, err error) {
	err = h.to.Stream(ctx, "SELECT MAX(COALESCE("+validTo+", "+validFrom+")) FROM "+h.target.Quoted, func(c *database.Cursor) error {
		value, err := firstValue(c, false)
		if err == nil {
			value, err = value.Convert(expr.DateTime)
		}
		last = value.Time()
		return err
	})
	return last, err
}

func quoteAll(db *database.DB, columns []column.Column) []string {
	quoted := column.Names(columns)
	for i, name := range quoted {
		quoted[i] = database.Quote(db.Engine(), name)
	}
	return quoted
}

func pick[T any](all []T, positions []int) []T {
	picked := make([]T, len(positions))
	for i, at := range positions {
		picked[i] = all[at]
	}
	return picked
}

func upTo(n int) []int {
	positions := make([]int, n)
	for i := range positions {
		positions[i] = i
	}
	return positions
}
