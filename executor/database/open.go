package database

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/workpile/workpile/catalog/connect"
	"github.com/workpile/workpile/catalog/retry"
	"github.com/workpile/workpile/executor/database/source"
)

// ErrHidden means that the login may not see other sessions' transactions.
var ErrHidden = errors.New("the source's open transactions cannot be seen")

// openOnPostgreSQL sees a transaction before it has written, since now() is the time at which it began. Any login may run it.
const openOnPostgreSQL = `SELECT CAST(l.virtualxid AS varchar(64)) FROM pg_catalog.pg_locks l JOIN pg_catalog.pg_stat_activity a ON a.pid = l.pid
WHERE l.locktype = 'virtualxid' AND l.mode = 'ExclusiveLock' AND l.pid <> pg_catalog.pg_backend_pid() AND a.datname = pg_catalog.current_database()`

// openTransactions gives each engine's query, and the right that it takes.
var openTransactions = map[connect.Engine]struct{ query, right string }{
	connect.SQLServer: {`IF SERVERPROPERTY('Babelfish') IS NOT NULL EXEC (N'` + strings.ReplaceAll(openOnPostgreSQL, "'", "''") +
		` AND l.pid IN (SELECT session_id FROM sys.dm_exec_sessions WHERE database_id = DB_ID())')
ELSE EXEC (N'SELECT transaction_id FROM sys.dm_tran_session_transactions WHERE session_id <> @@SPID
	UNION SELECT transaction_id FROM sys.dm_tran_database_transactions WHERE database_id = DB_ID() AND database_transaction_type = 1
	UNION SELECT 0 WHERE DATABASEPROPERTYEX(DB_NAME(), ''Updateability'') = ''READ_ONLY''')`, "VIEW SERVER STATE"},
	connect.PostgreSQL: {openOnPostgreSQL + `
UNION ALL SELECT gid FROM pg_catalog.pg_prepared_xacts WHERE database = pg_catalog.current_database()
UNION ALL SELECT 'standby' WHERE pg_catalog.pg_is_in_recovery()`, "SELECT on pg_locks and pg_stat_activity"},
	connect.MySQL: {`SELECT /* # */ CASE WHEN trx_mysql_thread_id = CONNECTION_ID() AND LOCATE('/* # */', trx_query) > 0 THEN '#'
	ELSE CONCAT(trx_mysql_thread_id, ' ', trx_started) END FROM information_schema.innodb_trx
UNION ALL SELECT 'replica' FROM DUAL WHERE @@read_only NOT IN ('0', 'OFF')`, "PROCESS"},
	connect.Oracle: {"SELECT RAWTOHEX(xid) FROM gv$transaction", "SELECT on gv_$transaction"},
}

// OpenTransactions names the transactions that may yet commit a change. A name stays the same until its transaction ends.
// A read-only replica cannot see those of its primary, and so has one that never ends. SQLite has none: while one is open,
// nothing later can commit.
func (db *DB) OpenTransactions(ctx context.Context) (open []string, err error) {
	engine, ok := openTransactions[db.Engine()]
	if !ok {
		return nil, nil
	}
	if db.Engine() == connect.MySQL {
		open, err = db.openOnMySQL(ctx, engine.query)
	} else {
		err = db.Query(ctx, engine.query, All(&open))
	}
	if err != nil && ctx.Err() == nil && !connect.IsTransient(err) {
		return nil, fmt.Errorf("%w, which takes %s (%v)", ErrHidden, engine.right, err) //nolint:errorlint // The refusal is no fault of the caller's work.
	}
	return open, err
}

// InnoDB renews its list of transactions only when nobody has read it for a tenth of a second. So this process's readers take turns.
var (
	errStale   = errors.New("others read information_schema.innodb_trx so often that it is never renewed")
	whileStale = retry.Policy{If: func(err error) bool { return errors.Is(err, errStale) }, Attempts: 8, First: 140 * time.Millisecond, Longest: time.Second}
	innoDBTurn = make(chan struct{}, 1)
)

// openOnMySQL knows a fresh list by finding its own query there, which has a token for each #.
func (db *DB) openOnMySQL(ctx context.Context, query string) ([]string, error) {
	leave, err := enter(ctx, innoDBTurn)
	if err != nil {
		return nil, err
	}
	defer leave()
	return retry.Get(ctx, whileStale, func() (open []string, err error) {
		token := rand.Text()
		err = db.with(ctx, source.Use{Users: true}, func(s source.Session) error {
			if _, err := s.Exec(ctx, "START TRANSACTION WITH CONSISTENT SNAPSHOT", nil, nil); err != nil {
				return err
			}
			if err := s.Query(ctx, strings.ReplaceAll(query, "#", token), nil, All(&open)); err != nil {
				return err
			}
			_, err := s.Exec(ctx, "COMMIT", nil, nil)
			return err
		})
		if own := slices.Index(open, token); err == nil && own >= 0 {
			return slices.Delete(open, own, own+1), nil
		}
		return nil, cmp.Or(err, errStale)
	})
}
