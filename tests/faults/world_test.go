//go:build linux

package faults

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/workpile/workpile/tests/testdb"
)

// patience bounds every wait for something that must happen, with room for a loaded machine.
const patience = 2 * time.Minute

// A world is one catalog, one destination, one file share and the workers that use them.
type world struct {
	t        *testing.T
	engine   testdb.Engine
	programs string
	lease    time.Duration

	catalog, warehouse *testdb.Database
	// The workers reach a T-SQL server only through these. With SQLite they are nil.
	catalogProxy, warehouseProxy *proxy
	catalogURL, warehouseURL     string

	share   *share
	witness *witness

	// exclusive keeps the harness's own writes out of a backup or a restore.
	exclusive sync.RWMutex

	mu        sync.Mutex
	processes []*process
	broken    []violation
	journal   []string
}

// An invariant names a promise that the checker tests.
type invariant string

const (
	noRowLost       invariant = "row lost"
	noRowRepeated   invariant = "row repeated"
	noStrayRow      invariant = "row that is in no file"
	laterWins       invariant = "earlier file won an upsert"
	booksAgree      invariant = "ledger, pile and table disagree"
	archivedLast    invariant = "file archived too early, or not at all"
	wholeFiles      invariant = "reader saw part of a file"
	wholeRefresh    invariant = "reader saw part of a refresh"
	oneLiveAttempt  invariant = "two live attempts"
	withinLimits    invariant = "max_parallel or max_instances passed"
	nothingStuck    invariant = "execution stuck"
	nothingLeftOver invariant = "process, goroutine or connection left over"
	noCrash         invariant = "worker crashed"
	harness         invariant = "harness failed"
)

type violation struct {
	invariant invariant
	detail    string
}

func newWorld(t *testing.T, engine testdb.Engine, programs string, lease time.Duration) *world {
	w := &world{t: t, engine: engine, programs: programs, lease: lease, catalog: testdb.New(t, engine), warehouse: testdb.New(t, engine)}
	w.catalogURL, w.warehouseURL = w.catalog.URL, w.warehouse.URL
	if engine == testdb.SQLServer {
		w.catalogProxy, w.catalogURL = newProxy(t, w.catalog.URL)
		w.warehouseProxy, w.warehouseURL = newProxy(t, w.warehouse.URL)
	}
	w.share, w.witness = newShare(w), newWitness(w)
	t.Cleanup(w.killAll)

	for _, f := range flows {
		for _, table := range slices.Concat(f.tables(), f.stages()) {
			w.warehouse.Exec(t, "CREATE TABLE "+table+" (content int NOT NULL, line int NOT NULL, note varchar(400) NOT NULL, file_id bigint NULL)")
		}
	}
	w.warehouse.Exec(t, "CREATE UNIQUE INDEX upserted_line ON upserted (line)")
	w.warehouse.Exec(t, "CREATE TABLE summaries (epoch bigint NOT NULL, content int NULL, row_count int NOT NULL, line_count int NOT NULL)")
	for _, args := range [][]string{{"init"}, {"deploy", "testdata/project"}} {
		command := exec.Command(filepath.Join(programs, "workpile"), append(args, "--catalog", w.catalog.URL)...)
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("workpile %s: %v\n%s", args[0], err, output)
		}
	}
	return w
}

// random returns a generator that depends only on the seed and the stream.
func random(stream uint64) *rand.Rand { return rand.New(rand.NewPCG(*seed, stream)) }

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func between(r *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(r.Int64N(int64(most-least)))
}

// await polls until the condition holds, and reports whether it did in time.
func await(limit time.Duration, condition func() bool) bool {
	for deadline, wait := time.Now().Add(limit), 2*time.Millisecond; !condition(); wait = min(2*wait, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(wait)
	}
	return true
}

// note adds a line to the journal, which holds the faults and the workers' logs in order.
func (w *world) note(format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.journal = append(w.journal, time.Now().Format("15:04:05.000 ")+fmt.Sprintf(format, args...))
}

func (w *world) violate(broken invariant, format string, args ...any) {
	v := violation{broken, fmt.Sprintf(format, args...)}
	w.note("VIOLATION %s: %s", v.invariant, v.detail)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.broken = append(w.broken, v)
}

// must reports an error of the harness itself, from any goroutine.
func (w *world) must(err error) bool {
	if err != nil {
		w.violate(harness, "%v", err)
	}
	return err == nil
}

func (w *world) forgetViolations() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.broken = nil
}

func (w *world) violations() []violation {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.broken)
}

// report fails the test if an invariant was broken.
func (w *world) report() {
	w.t.Helper()
	broken := w.violations()
	if len(broken) == 0 {
		return
	}
	for _, v := range broken[:min(len(broken), 20)] {
		w.t.Errorf("%s: %s", v.invariant, v.detail)
	}
	w.each(w.catalog, "SELECT operation_id, message_time, COALESCE(message, '') FROM workpile.messages ORDER BY message_id", func(rows *sql.Rows) error {
		var id, at, text string
		err := rows.Scan(&id, &at, &text)
		w.note("log of execution %s at %s: %s", id, at, text)
		return err
	})
	w.mu.Lock()
	defer w.mu.Unlock()
	file, err := os.CreateTemp(*keep, "workpile-faults-*.log")
	if err != nil {
		w.t.Fatal(err)
	}
	defer file.Close()
	fmt.Fprintln(file, strings.Join(w.journal, "\n"))
	w.t.Errorf("%d violations. Repeat with -seed %d. The journal is %s", len(broken), *seed, file.Name())
}

var schemaPrefix = regexp.MustCompile(`\b(etl|workpile)\.`)

// sql gives a statement the engine's table names.
func (w *world) sql(statement string) string {
	if w.engine == testdb.SQLite {
		return schemaPrefix.ReplaceAllString(statement, "${1}_")
	}
	return statement
}

// insist repeats a statement of the harness that met a deadlock or a lock of its own making.
func (w *world) insist(statement string, try func() error) {
	var err error
	for range 5 {
		if err = try(); err == nil {
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
	w.violate(harness, "%s: %v", statement, err)
}

// edit changes the catalog as a DBA would, and returns the number of rows changed.
func (w *world) edit(format string, args ...any) (changed int64) {
	statement := w.sql(fmt.Sprintf(format, args...))
	w.exclusive.RLock()
	defer w.exclusive.RUnlock()
	w.insist(statement, func() error {
		result, err := w.catalog.DB.Exec(statement)
		if err == nil {
			changed, err = result.RowsAffected()
		}
		return err
	})
	return changed
}

func (w *world) each(db *testdb.Database, query string, visit func(*sql.Rows) error) {
	var rows *sql.Rows
	w.insist(query, func() (err error) {
		rows, err = db.DB.Query(w.sql(query)) //nolint:rowserrcheck // checked below
		return err
	})
	if rows == nil {
		return
	}
	defer rows.Close()
	for rows.Next() && w.must(visit(rows)) {
	}
	w.must(rows.Err())
}

// column returns the first column of a query.
func column[T any](w *world, db *testdb.Database, format string, args ...any) (values []T) {
	w.each(db, fmt.Sprintf(format, args...), func(rows *sql.Rows) error {
		var value T
		err := rows.Scan(&value)
		values = append(values, value)
		return err
	})
	return values
}

// number returns a query's one value, or 0 if it has no row.
func (w *world) number(db *testdb.Database, format string, args ...any) int64 {
	return append(column[int64](w, db, format, args...), 0)[0]
}

// The statuses of etl.control that the harness names.
const (
	succeeded  = 7
	unfinished = "(status IN (1, 2, 5, 8) OR incarnation_id IS NOT NULL)"
)

// submit inserts a control row. An empty group is any.
func (w *world) submit(name, group string, retries int) (id int64) {
	statement := fmt.Sprintf("INSERT INTO etl.control (package_name, worker_group, retry_count) VALUES ('%s', NULLIF('%s', ''), %d)", name, group, retries)
	if w.engine == testdb.SQLite {
		statement += " RETURNING execution_id"
	} else {
		statement += "; SELECT CONVERT(bigint, SCOPE_IDENTITY())"
	}
	w.exclusive.RLock()
	defer w.exclusive.RUnlock()
	w.insist(statement, func() error { return w.catalog.DB.QueryRow(w.sql(statement)).Scan(&id) })
	return id
}

func (w *world) hasEnded(id int64) bool {
	return w.number(w.catalog, "SELECT COUNT(*) FROM etl.control WHERE execution_id = %d AND %s", id, unfinished) == 0
}

// finish waits for an execution, and reports one that does not succeed. A loaded machine takes leases away
// when no fault is at work, so an execution that failed after that happened is resumed.
func (w *world) finish(id int64) {
	const lost = "SELECT COUNT(*) FROM workpile.messages WHERE message LIKE '%% renew its lease.' AND operation_id >= %d"
	var excused int64
	await(patience, func() bool {
		if !w.hasEnded(id) {
			return false
		}
		before := excused
		excused = w.number(w.catalog, lost, id)
		return excused == before || w.edit("UPDATE etl.control SET status = 5 WHERE execution_id = %d AND status IN (4, 6)", id) == 0
	})
	if w.number(w.catalog, "SELECT status FROM etl.control WHERE execution_id = %d", id) != succeeded {
		w.violate(nothingStuck, "with no fault at work, this did not succeed: %s", w.describeOne(id))
	}
}

func (w *world) describeOne(id int64) string {
	return strings.Join(w.describe(fmt.Sprint("execution_id = ", id)), "")
}

func (w *world) describe(condition string) (executions []string) {
	w.each(w.catalog, "SELECT execution_id, package_name, status, attempt, COALESCE(message, '') FROM etl.control WHERE "+condition, func(rows *sql.Rows) error {
		var id, name, status, attempt, message string
		err := rows.Scan(&id, &name, &status, &attempt, &message)
		executions = append(executions, fmt.Sprintf("execution %s of %s, status %s, attempt %s. %s", id, name, status, attempt, message))
		return err
	})
	return executions
}
