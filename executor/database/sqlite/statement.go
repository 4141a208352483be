package sqlite

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/executor/database/source"
	"github.com/workpile/workpile/executor/internal/column"
)

const (
	pointerSize = 8 // at most
	// The last argument of a bind call: whether SQLite must copy the bytes.
	bindInPlace, bindCopy = uintptr(0), ^uintptr(0)
)

// prepare compiles the first statement at text, and returns where the next begins. A comment gives no statement.
func (s *session) prepare(ctx context.Context, text uintptr) (stmt, rest uintptr, err error) {
	out := s.tls.Alloc(2 * pointerSize)
	defer s.tls.Free(2 * pointerSize)
	_, err = s.patiently(ctx, func() int32 { return sqlite3.Xsqlite3_prepare_v2(s.tls, s.handle, text, -1, out, out+pointerSize) })
	return libc.AtomicLoadPUintptr(out), libc.AtomicLoadPUintptr(out + pointerSize), err
}

func (s *session) prepareText(ctx context.Context, statement string) (stmt uintptr, err error) {
	text, err := libc.CString(statement)
	if err == nil {
		defer libc.Xfree(s.tls, text)
		stmt, _, err = s.prepare(ctx, text)
	}
	return stmt, err
}

// Query runs every statement of a script. If there is a reader, it gets the first that has a result.
func (s *session) Query(ctx context.Context, script string, args []any, read func(*source.Cursor) error) error {
	return s.watched(ctx, func() error { return s.runQuery(ctx, script, args, read) })
}

// runQuery is Query within a call that is already watched.
func (s *session) runQuery(ctx context.Context, script string, args []any, read func(*source.Cursor) error) error {
	if strings.ContainsRune(script, 0) {
		return errors.New("the SQL holds a NUL character")
	}
	text, err := libc.CString(script)
	if err != nil {
		return err
	}
	defer libc.Xfree(s.tls, text)
	return s.runFrom(ctx, text, text+uintptr(len(script)), args, read)
}

func (s *session) runFrom(ctx context.Context, next, end uintptr, args []any, read func(*source.Cursor) error) error {
	for next < end {
		stmt, rest, err := s.prepare(ctx, next)
		switch next = rest; {
		case err != nil || stmt == 0:
		case read != nil && sqlite3.Xsqlite3_column_count(s.tls, stmt) > 0:
			return s.run(ctx, stmt, args, func(cursor *source.Cursor) error {
				cursor.Rest = func() error { return s.runFrom(ctx, next, end, args, nil) }
				return read(cursor)
			})
		default:
			err = s.run(ctx, stmt, args, (*source.Cursor).Finish)
		}
		if err != nil {
			return err
		}
	}
	if read != nil {
		return (&source.Cursor{Fetch: func([]driver.Value) error { return io.EOF }}).Lend(read)
	}
	return nil
}

func (s *session) run(ctx context.Context, stmt uintptr, args []any, read func(*source.Cursor) error) error {
	defer sqlite3.Xsqlite3_finalize(s.tls, stmt)
	if err := s.bindAll(stmt, args); err != nil {
		return err
	}
	// The first step comes before the names are read: it compiles again if the schema has changed.
	code, err := s.patiently(ctx, func() int32 { return sqlite3.Xsqlite3_step(s.tls, stmt) })
	if err != nil {
		return err
	}
	cursor := &source.Cursor{}
	for i := range sqlite3.Xsqlite3_column_count(s.tls, stmt) {
		cursor.Columns = append(cursor.Columns, libc.GoString(sqlite3.Xsqlite3_column_name(s.tls, stmt, i)))
		cursor.Types = append(cursor.Types, strings.ToUpper(libc.GoString(sqlite3.Xsqlite3_column_decltype(s.tls, stmt, i))))
	}
	cursor.TypeOf = func(i int) column.Type { return column.SQLiteType(cursor.Types[i]).ReadFromSQLite() }
	stepped := true
	cursor.Fetch = func(values []driver.Value) error {
		if !stepped {
			code = sqlite3.Xsqlite3_step(s.tls, stmt)
		}
		if stepped = false; code == sqlite3.SQLITE_DONE {
			return io.EOF
		}
		if code != sqlite3.SQLITE_ROW {
			return s.check(code)
		}
		for i := range values {
			values[i] = s.value(stmt, int32(i))
		}
		return nil
	}
	var texts source.Texts
	cursor.Take = func(row []expr.Value) (err error) {
		for i := range row {
			var ok bool
			if row[i], ok = s.usualValue(stmt, int32(i), cursor.Declared(i), &texts); ok {
				continue
			}
			if row[i], err = cursor.Convert(i, s.value(stmt, int32(i))); err != nil {
				return err
			}
		}
		return nil
	}
	return cursor.Lend(read)
}

// usualValue reads what is of its column's type without allocating.
func (s *session) usualValue(stmt uintptr, i int32, declared expr.Type, texts *source.Texts) (_ expr.Value, ok bool) {
	switch sqlite3.Xsqlite3_column_type(s.tls, stmt, i) {
	case sqlite3.SQLITE_INTEGER:
		return expr.NewInt(sqlite3.Xsqlite3_column_int64(s.tls, stmt, i)), declared == expr.Unknown
	case sqlite3.SQLITE_FLOAT:
		f := sqlite3.Xsqlite3_column_double(s.tls, stmt, i)
		if declared == expr.Decimal {
			var digits [32]byte
			return expr.ShortDecimal(strconv.AppendFloat(digits[:0], f, 'f', -1, 64))
		}
		return expr.NewFloat(f), declared == expr.Unknown && !math.IsInf(f, 0)
	case sqlite3.SQLITE_TEXT:
		start := sqlite3.Xsqlite3_column_text(s.tls, stmt, i)
		text := libc.GoBytes(start, int(sqlite3.Xsqlite3_column_bytes(s.tls, stmt, i)))
		if declared == expr.Unknown {
			return expr.NewString(texts.String(text)), true
		}
		return expr.ISOMoment(declared, text)
	}
	return expr.Value{}, false
}

func (s *session) value(stmt uintptr, i int32) driver.Value {
	kind := sqlite3.Xsqlite3_column_type(s.tls, stmt, i)
	switch kind {
	case sqlite3.SQLITE_NULL:
		return nil
	case sqlite3.SQLITE_INTEGER:
		return sqlite3.Xsqlite3_column_int64(s.tls, stmt, i)
	case sqlite3.SQLITE_FLOAT:
		return sqlite3.Xsqlite3_column_double(s.tls, stmt, i)
	case sqlite3.SQLITE_TEXT:
		text := sqlite3.Xsqlite3_column_text(s.tls, stmt, i)
		return string(libc.GoBytes(text, int(sqlite3.Xsqlite3_column_bytes(s.tls, stmt, i))))
	}
	blob := sqlite3.Xsqlite3_column_blob(s.tls, stmt, i)
	return append([]byte{}, libc.GoBytes(blob, int(sqlite3.Xsqlite3_column_bytes(s.tls, stmt, i)))...)
}

func (s *session) bindAll(stmt uintptr, args []any) error {
	for i := range sqlite3.Xsqlite3_bind_parameter_count(s.tls, stmt) {
		name := libc.GoString(sqlite3.Xsqlite3_bind_parameter_name(s.tls, stmt, i+1))
		value, found := argument(name, int(i), args)
		if !found {
			return fmt.Errorf("sqlite: no value for parameter %d %s", i+1, name)
		}
		value, err := driver.DefaultParameterConverter.ConvertValue(value)
		if err == nil {
			err = s.bind(stmt, i+1, value)
		}
		if err != nil {
			return fmt.Errorf("parameter %s: %w", name, err)
		}
	}
	return nil
}

// argument finds the value of ?, @pN or @name. Names match without regard to case, as in T-SQL.
func argument(name string, position int, args []any) (value any, found bool) {
	if name != "" && name[0] != '?' {
		n, err := strconv.Atoi(strings.TrimPrefix(name, "@p"))
		if position = n - 1; err != nil {
			position = -1
		}
	}
	if position >= 0 && position < len(args) {
		if _, named := args[position].(sql.NamedArg); !named {
			return args[position], true
		}
	}
	for _, arg := range args {
		if named, ok := arg.(sql.NamedArg); ok && strings.EqualFold("@"+named.Name, name) {
			return named.Value, true
		}
	}
	return nil, false
}

func (s *session) bind(stmt uintptr, i int32, value driver.Value) error {
	var data string
	call := sqlite3.Xsqlite3_bind_text
	switch value := value.(type) {
	case int64:
		return s.check(sqlite3.Xsqlite3_bind_int64(s.tls, stmt, i, value))
	case float64:
		return s.check(sqlite3.Xsqlite3_bind_double(s.tls, stmt, i, value))
	case bool:
		return s.check(sqlite3.Xsqlite3_bind_int(s.tls, stmt, i, libc.Bool32(value)))
	case string:
		data = value
	case time.Time:
		data = value.Format("2006-01-02 15:04:05.9999999")
	case []byte:
		if value == nil {
			return nil
		}
		call, data = sqlite3.Xsqlite3_bind_blob, string(value)
	default:
		return nil // an unbound parameter is NULL
	}
	bytes, err := libc.CString(data)
	if err != nil {
		return err
	}
	defer libc.Xfree(s.tls, bytes)
	return s.check(call(s.tls, stmt, i, bytes, int32(len(data)), bindCopy))
}
