package sqlite

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/workpile/workpile/executor/database/source"
)

// SQLite gives every fault of a statement the same code, so only its words tell a wrong name from wrong syntax.
var aboutNames = regexp.MustCompile(`no such (table|column|index|view|trigger)|unknown database|has no column|already exists|duplicate column|columns but`)

// Parse compiles each statement, which also looks for its tables and columns.
func (s *session) Parse(ctx context.Context, batch string, args []any, _ bool) (columns []string, err error) {
	if strings.ContainsRune(batch, 0) {
		return nil, errors.New("the SQL holds a NUL character")
	}
	var faults []error
	err = s.watched(ctx, func() error {
		for _, statement := range s.divide(batch) {
			names, err := s.compile(ctx, statement, args)
			if err != nil && aboutNames.MatchString(err.Error()) {
				err = source.Unresolved{Err: err}
			}
			if faults = append(faults, err); columns == nil {
				columns = names
			}
		}
		return errors.Join(faults...)
	})
	return columns, err
}

// divide gives a batch's statements, but for each PRAGMA, which may take effect as it is compiled.
func (s *session) divide(batch string) (statements []string) {
	start, isPragma := 0, false
	cut := func(end int) {
		if !isPragma {
			statements = append(statements, batch[start:end])
		}
		start, isPragma = end, false
	}
	for at, token := range (Source{}).Traits().Tokens(batch) {
		isPragma = isPragma || strings.EqualFold(token, "PRAGMA")
		if token == ";" && s.isComplete(batch[start:at+1]) { // a trigger has semicolons inside it
			cut(at + 1)
		}
	}
	cut(len(batch))
	return statements
}

func (s *session) isComplete(statement string) bool {
	text, err := libc.CString(statement)
	if err != nil {
		return false
	}
	defer libc.Xfree(s.tls, text)
	return sqlite3.Xsqlite3_complete(s.tls, text) != 0
}

func (s *session) compile(ctx context.Context, statement string, args []any) (columns []string, err error) {
	stmt, err := s.prepareText(ctx, statement)
	if err != nil || stmt == 0 {
		return nil, err
	}
	defer sqlite3.Xsqlite3_finalize(s.tls, stmt)
	for i := range sqlite3.Xsqlite3_column_count(s.tls, stmt) {
		columns = append(columns, libc.GoString(sqlite3.Xsqlite3_column_name(s.tls, stmt, i)))
	}
	return columns, s.bindAll(stmt, args)
}
