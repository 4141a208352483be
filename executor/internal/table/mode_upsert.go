package table

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/workpile/workpile/catalog/connect"
	"github.com/workpile/workpile/catalog/spec"
	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/internal/column"
	"github.com/workpile/workpile/executor/internal/names"
)

// upsertMode merges the rows of each file by their key as it commits.
type upsertMode struct{ appendMode }

func (upsertMode) Traits() Traits { return Traits{Merges: true} }

// An Upsert merges a Writer's rows into its table, through a temporary work table.
type Upsert struct {
	// Counts, if set, adds up what the merges wrote.
	Counts *database.Merged

	table   *database.Table
	key     []column.Column
	columns []column.Column
	stamps  []string

	// These are set by KeepOrder.
	remember      func(ctx context.Context, tx database.Tx, change func(*Layout) (bool, error)) error
	claims        database.WorkTable
	hasSeenClaims atomic.Bool
}

// NewUpsert checks that the key tells the table's rows apart.
func NewUpsert(ctx context.Context, db *database.DB, table *database.Table, keys *spec.Load) (*Upsert, error) {
	u, m := &Upsert{table: table, stamps: []string{keys.FileIDColumn}}, mapperByName(keys, table)
	for _, name := range keys.Key {
		at, err := m.claim("key", name)
		if err != nil {
			return nil, err
		}
		u.key = append(u.key, table.Columns[at])
	}
	for at, c := range table.Columns {
		if m.writable(at) && c.Type.Kind != column.Unsupported {
			u.columns = append(u.columns, c)
		}
	}
	if table.IsView {
		return nil, fmt.Errorf("%s is a view, and an upsert needs a table with a unique index on its key", table.Name)
	}
	indexes, err := db.UniqueKeys(ctx, table)
	if err != nil || slices.ContainsFunc(indexes, func(index []string) bool { return names.HasAll(column.Names(u.key), index...) }) {
		return u, err
	}
	// With a key that is too short, each row would overwrite another in silence.
	name, _ := database.ParseName(table.Name) // the server's own
	return nil, fmt.Errorf("key: nothing says that %s tells the rows of %s apart. If it does, run: CREATE UNIQUE INDEX %s ON %s (%s)",
		strings.Join(keys.Key, ", "), table.Name, database.Quote(db.Engine(), names.Shorten("UX_"+name.Table, names.MaxLength)), table.Quoted, db.List(u.key))
}

// keyBytes is what SQL Server allows a clustered index, less the set of a claim.
const keyBytes = 900 - 8

// FitKey gives the key of a table that is to be created types that an index takes. Texts that differ in case are different keys.
func FitKey(engine connect.Engine, columns []column.Column, key []string) error {
	const widestFixed, codePageOfKeys = 17, 1252
	var varying []*column.Column
	room := keyBytes
	for _, name := range key {
		at := names.Find(column.Names(columns), name)
		if at < 0 {
			return fmt.Errorf("key: no field is named %q", name)
		}
		switch c := &columns[at]; {
		case engine == connect.SQLite:
		case c.Type.IsText() || c.Type.IsBinary():
			varying = append(varying, c)
		default:
			room -= widestFixed
		}
	}
	for _, c := range varying {
		longest := room / len(varying)
		if c.Type.IsText() {
			if c.Collation = "Latin1_General_BIN2"; c.Type.CodePage != codePageOfKeys {
				c.Type, longest = column.Type{Kind: column.NVarChar, Length: c.Type.Length}, longest/2
			}
		}
		if c.Type.Length == 0 || c.Type.Length > longest {
			c.Type.Length = longest
		}
	}
	return nil
}
