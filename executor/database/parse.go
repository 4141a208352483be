package database

import (
	"context"

	"github.com/workpile/workpile/executor/database/source"
)

// Parse has the server check a batch, and runs none of it. Its error may join several, one for each statement.
func (db *DB) Parse(ctx context.Context, batch string, args ...any) error {
	return db.with(ctx, source.Use{Users: true}, func(s source.Session) error {
		_, err := s.Parse(ctx, batch, args, false)
		return err
	})
}

// ParseQuery is Parse, and gives the names of the first result's columns, or nil if the server cannot tell them.
func (db *DB) ParseQuery(ctx context.Context, query string, args ...any) (columns []string, err error) {
	err = db.with(ctx, source.Use{Users: true}, func(s source.Session) error {
		columns, err = s.Parse(ctx, query, args, true)
		return err
	})
	return columns, err
}
