package sqlite

import (
	"context"
	"errors"
	"strings"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/workpile/workpile/catalog/connect"
	"github.com/workpile/workpile/executor/database/source"
	"github.com/workpile/workpile/executor/internal/column"
	"github.com/workpile/workpile/executor/internal/record"
)

const (
	// valuesPerInsert spreads a statement's fixed cost, while its program still fits the processor's cache.
	valuesPerInsert = 512
	arenaSize       = 256 << 10
	maxSQLiteValue  = 1_000_000_000
)

func (s *session) Bulk(ctx context.Context, table *source.Table, columns []column.Column, feed *source.Feed, options source.BulkOptions) error {
	if options.SkipConstraints {
		if _, err := s.Exec(ctx, "PRAGMA ignore_check_constraints = ON", nil, nil); err != nil {
			return err
		}
		defer func() {
			_, err := s.Exec(context.Background(), "PRAGMA ignore_check_constraints = OFF", nil, nil)
			s.spoiled = s.spoiled || err != nil
		}()
	}
	if table.HasInsertTriggers && !table.IsView && !options.FireTriggers {
		s.enableTriggers(0)
		defer s.enableTriggers(1)
	}
	w := &inserter{
		session: s,
		table:   table,
		columns: columns,
		head:    insertInto(table) + " (" + source.List(Source{}, columns) + ") VALUES ",
		width:   len(columns),
		pending: make([]boundValue, 0, max(valuesPerInsert/len(columns), 1)*len(columns)),
	}
	defer w.close()
	return s.watched(ctx, func() error {
		for more := true; more; more = feed.Next() {
			if err := w.add(ctx, feed.Row); err != nil {
				return err
			}
		}
		if feed.Err != nil {
			return feed.Err
		}
		return w.flush(ctx)
	})
}

func (s *session) enableTriggers(on int32) {
	arguments := libc.NewVaList(on, uintptr(0))
	defer libc.Xfree(s.tls, arguments)
	sqlite3.Xsqlite3_db_config(s.tls, s.handle, sqlite3.SQLITE_DBCONFIG_ENABLE_TRIGGER, arguments)
}

// inserter gathers rows and writes them many to a statement. Their bytes wait in memory that the
// library owns, so that binding them copies and allocates nothing.
type inserter struct {
	session *session
	table   *source.Table
	columns []column.Column
	head    string
	width   int
	pending []boundValue
	// Compiled when first needed: the statement for a full batch, and the one for a single row.
	full, single uintptr

	arena   uintptr
	buffer  []byte // the arena, as far as it is used
	scratch [48]byte
	// large are the blobs of the last row that are written after it.
	large []largeBlob
}

type boundValue struct {
	class        column.Storage
	integer      int64
	float        float64
	start, bytes int
}

func (w *inserter) add(ctx context.Context, row []column.Cell) error {
	var value column.Stored
	for i := range row {
		row[i].Store(&value, &w.scratch)
		w.pending = append(w.pending, boundValue{})
		bound := &w.pending[len(w.pending)-1] // filled in place, which is faster than copying it there
		bound.class, bound.integer, bound.float = value.Class, value.Integer, value.Real
		if value.Class == column.StoredBlob && len(value.Bytes) > record.LargeValue && w.mayFillLater(ctx, i) {
			bound.class, bound.bytes = storedZeros, len(value.Bytes)
			w.large = append(w.large, largeBlob{i, value.Bytes})
		} else if value.Class == column.StoredText || value.Class == column.StoredBlob {
			if err := w.reserve(len(value.Bytes)); err != nil {
				return err
			}
			bound.start, bound.bytes = len(w.buffer), len(value.Bytes)
			w.buffer = append(w.buffer, value.Bytes...)
		}
	}
	if len(w.large) > 0 {
		return w.flushLarge(ctx)
	} else if len(w.pending) == cap(w.pending) || len(w.buffer) > arenaSize {
		return w.flush(ctx)
	}
	return nil
}

// reserve makes room in the arena, which must exist even for an empty value: a nil one would be NULL.
func (w *inserter) reserve(bytes int) error {
	used := len(w.buffer)
	if used+bytes < cap(w.buffer) {
		return nil
	}
	if bytes > maxSQLiteValue {
		return &connect.SQLiteError{Code: sqlite3.SQLITE_TOOBIG, Message: "a value has more than 1,000,000,000 bytes"}
	}
	size := used + bytes + arenaSize/4
	arena := sqlite3.Xsqlite3_realloc64(w.session.tls, w.arena, uint64(size))
	if arena == 0 {
		return errors.New("sqlite: a row is too large for memory")
	}
	w.arena, w.buffer = arena, libc.GoBytes(arena, size)[:used:size]
	return nil
}

func (w *inserter) flush(ctx context.Context) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	stmt, size := &w.single, w.width
	if len(w.pending) == cap(w.pending) {
		stmt, size = &w.full, len(w.pending)
	}
	for rest := w.pending; len(rest) > 0; rest = rest[size:] {
		if *stmt == 0 {
			row := "(?" + strings.Repeat(",?", w.width-1) + ")"
			if *stmt, err = w.session.prepareText(ctx, w.head+row+strings.Repeat(","+row, size/w.width-1)); err != nil {
				return err
			}
		}
		if err := w.insert(*stmt, rest[:size]); err != nil {
			return err
		}
	}
	w.pending, w.buffer = w.pending[:0], w.buffer[:0]
	return nil
}

func (w *inserter) insert(stmt uintptr, values []boundValue) error {
	tls := w.session.tls
	for i := range values {
		var code int32
		switch value, n := &values[i], int32(i+1); value.class {
		case column.StoredInteger:
			code = sqlite3.Xsqlite3_bind_int64(tls, stmt, n, value.integer)
		case column.StoredReal:
			code = sqlite3.Xsqlite3_bind_double(tls, stmt, n, value.float)
		case column.StoredText:
			code = sqlite3.Xsqlite3_bind_text(tls, stmt, n, w.arena+uintptr(value.start), int32(value.bytes), bindInPlace)
		case column.StoredBlob:
			code = sqlite3.Xsqlite3_bind_blob(tls, stmt, n, w.arena+uintptr(value.start), int32(value.bytes), bindInPlace)
		case storedZeros:
			code = sqlite3.Xsqlite3_bind_zeroblob64(tls, stmt, n, uint64(value.bytes))
		default:
			code = sqlite3.Xsqlite3_bind_null(tls, stmt, n)
		}
		if code != sqlite3.SQLITE_OK {
			return w.session.check(code)
		}
	}
	err := w.session.check(sqlite3.Xsqlite3_step(tls, stmt))
	sqlite3.Xsqlite3_reset(tls, stmt)
	return err
}

func (w *inserter) close() {
	sqlite3.Xsqlite3_finalize(w.session.tls, w.full)
	sqlite3.Xsqlite3_finalize(w.session.tls, w.single)
	sqlite3.Xsqlite3_free(w.session.tls, w.arena)
}
