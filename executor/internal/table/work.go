package table

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/internal/column"
)

// omitted lists, as a digit for each optional column, those that a row leaves to the server. A NULL in the
// work table could not tell them from a NULL in the file.
var omitted = column.Column{Name: "workpile_omitted", Type: column.Type{Kind: column.NVarChar, Length: 1024}, Nullable: true}

// spreadFile is the id of the file, in a row that another connection committed before the file's entry. It counts only if that entry
// has committed too: each try at a file gets a new id. In other rows it is NULL.
var spreadFile = column.Column{Name: "workpile_file", Type: column.Type{Kind: column.BigInt}, Nullable: true}

// maxWorkColumns leaves room for that and for the order of the rows, on SQL Server.
const maxWorkColumns = 1022

// Work is where a Writer's rows wait until they are published.
type Work struct {
	database.WorkTable
	// columns are those that it shares with its table. Of them, optional are those that the server may fill.
	columns, optional []string
	// identity is the column that the server numbers in the order of the rows, or empty.
	identity      string
	hasSpreadFile bool
}

// NewWork plans the work table of one of a mapper's tables.
func (m *Mapper) NewWork(ctx context.Context, db *database.DB, table *database.Table) (w *Work, err error) {
	w = &Work{}
	var columns []column.Column
	for position, c := range table.Columns {
		if c.Identity {
			w.identity = c.Name
		}
		if !m.writable(position) || c.Type.Kind == column.Unsupported {
			continue
		}
		if columns, w.columns = append(columns, c), append(w.columns, c.Name); c.HasDefault || c.Identity || table.IsView {
			w.optional = append(w.optional, c.Name)
		}
	}
	if len(w.optional) > 0 {
		columns = append(columns, omitted)
	}
	if w.hasSpreadFile = !db.HasOneWriter() && !table.IsView && len(columns) <= maxWorkColumns; w.hasSpreadFile {
		columns = append(columns, spreadFile)
	}
	w.WorkTable, err = db.PlanWork(ctx, table, columns)
	return w, err
}

func (w *Work) bulk(ctx context.Context, tx database.Tx, rows *spanRows, by spread, count int64) (err error) {
	columns, marked := slices.Clip(rows.columns), make([]column.Cell, len(rows.columns))
	mark := func(c column.Column, value expr.Value) {
		converter, _ := column.NewConverter(c, column.Format{}) // it is a column of our own
		columns, marked = append(columns, c.Name), append(marked, column.Cell{})
		err = cmp.Or(err, converter.Set(&marked[len(columns)-1], value))
	}
	digits := make([]byte, len(w.optional))
	for i, name := range w.optional {
		if digits[i] = '0'; !slices.ContainsFunc(columns, func(filled string) bool { return strings.EqualFold(filled, name) }) {
			digits[i] = '1'
		}
	}
	if slices.Contains(digits, '1') {
		mark(omitted, expr.NewString(string(digits)))
	}
	isSpread := by.connections > 1 && w.hasSpreadFile && (w.identity == "" || slices.Contains(columns, w.identity))
	if isSpread {
		mark(spreadFile, expr.NewInt(rows.span.FileID))
	}
	var all database.Rows = rows
	if len(columns) > len(rows.columns) {
		all = database.RowsFunc(func() ([]column.Cell, error) {
			cells, err := rows.Next()
			copy(marked, cells)
			return marked, err
		})
	}
	switch {
	case err != nil:
	case isSpread:
		err = tx.Spread(ctx, by.connections, w.Table, columns, all)
	default: // on a heap with no index, table locks admit each other and allow minimal logging
		_, err = tx.Bulk(ctx, w.Table, columns, all, database.BulkOptions{TableLock: true, Rows: count})
	}
	return err
}

// idsAtOnce keeps a list well within what SQL Server can compile.
const idsAtOnce = 5000

// insertInto copies the rows of the files that have committed to the table. committed are the ids of those that may have been spread.
func (w *Work) insertInto(ctx context.Context, tx database.Tx, table *database.Table, committed []int64) error {
	if !w.hasSpreadFile {
		return w.insertWhere(ctx, tx, table, "")
	}
	for ids := range slices.Chunk(append([]int64{0}, committed...), idsAtOnce) {
		list := make([]string, len(ids))
		for i, id := range ids {
			list[i] = strconv.FormatInt(id, 10)
		}
		if err := w.insertWhere(ctx, tx, table, "COALESCE("+spreadFile.Name+", 0) IN ("+strings.Join(list, ", ")+")"); err != nil {
			return err
		}
	}
	return nil
}

// insertWhere takes one statement for each set of columns.
func (w *Work) insertWhere(ctx context.Context, tx database.Tx, table *database.Table, test string) error {
	options := database.BulkOptions{TableLock: true}
	if len(w.optional) == 0 {
		return tx.Insert(ctx, table, w.columns, w.WorkTable, test, options)
	}
	var sets []string
	err := tx.Query(ctx, "SELECT DISTINCT "+omitted.Name+" FROM "+w.Quoted, database.All(&sets))
	for i := 0; err == nil && i < len(sets); i++ {
		digits := sets[i]
		if strings.Trim(digits, "01") != "" || digits != "" && len(digits) != len(w.optional) {
			return fmt.Errorf("%s has changed since the load began", table.Name)
		}
		columns := slices.DeleteFunc(slices.Clone(w.columns), func(name string) bool {
			at := slices.Index(w.optional, name)
			return at >= 0 && digits != "" && digits[at] == '1'
		})
		err = tx.Insert(ctx, table, columns, w.WorkTable, database.And(test, "COALESCE("+omitted.Name+", '') = '"+digits+"'"), options)
	}
	return err
}
