//go:build linux

package faults

import (
	"os"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/workpile/workpile/tests/testdb"
)

// Babelfish can take two seconds to compile what a new worker calls before its first commit.
var lives = map[testdb.Engine]time.Duration{testdb.SQLite: time.Second, testdb.SQLServer: 3 * time.Second}

// TestKilledEverySecond loads one pile with a worker that is killed after half its life to one and a half, whatever it is doing.
func TestKilledEverySecond(t *testing.T) {
	if !*full {
		t.Skip("needs a quiet machine: run it with -full")
	}
	const files, lines, lease = 2000, 500, time.Second
	eachEngine(t, func(t *testing.T, engine testdb.Engine) {
		w, r := newWorld(t, engine, programs, lease), random(3)
		defer w.report()
		for range files {
			w.share.deliver(plain, "", content{lines: lines, padding: 40})
		}
		id, began := w.submit(plain.name, "", 1000), time.Now()
		owner := func() int {
			return int(w.number(w.catalog, "SELECT process_id FROM etl.control WHERE execution_id = %d AND status = 2", id))
		}

		// A resumption lasts from the kill of the execution's owner until a later worker has claimed it.
		var resumptions []time.Duration
		var orphaned time.Time
		kills, life := 0, lives[engine]
		for !w.hasEnded(id) {
			if time.Since(began) > 5*patience {
				w.violate(nothingStuck, "after %d kills: %s", kills, w.describeOne(id))
				return
			}
			worker := w.start("only")
			for end := time.Now().Add(between(r, life/2, life*3/2)); time.Now().Before(end) && !w.hasEnded(id); time.Sleep(10 * time.Millisecond) {
				if !orphaned.IsZero() && owner() == worker.pid {
					resumptions, orphaned = append(resumptions, time.Since(orphaned)), time.Time{}
				}
			}
			killed := time.Now()
			if worker.kill(); !w.hasEnded(id) {
				kills++
			}
			if owner() == worker.pid {
				orphaned = killed
			}
		}
		took := time.Since(began)
		w.finish(id)
		checked := w.checkFlow(plain)
		if slices.Sort(resumptions); len(resumptions) == 0 {
			t.Fatal("the load ended before the first kill")
		}
		t.Logf("seed %d: %d files, %d rows, %d lost, %d repeated, in %s with %d kills. Work resumed after %s (median), %s (longest)",
			*seed, checked.files, checked.rows, checked.lost, checked.repeated, took.Round(time.Second), kills,
			resumptions[len(resumptions)/2].Round(time.Millisecond), resumptions[len(resumptions)-1].Round(time.Millisecond))
	})
}

// TestKilledAroundTheArchiveMove kills a worker among the moves of files that it has confirmed together.
// So for some the kill comes just after the move, and for the others just before it.
func TestKilledAroundTheArchiveMove(t *testing.T) {
	t.Parallel()
	eachEngine(t, func(t *testing.T, engine testdb.Engine) {
		w := newWorld(t, engine, programs, 5*time.Second)
		defer w.report()
		for tries, waiting := 0, 0; waiting == 0; tries++ {
			if tries == 20 {
				t.Fatal("every kill came after the last move")
			}
			for range 300 {
				w.share.deliver(merged, "", content{lines: 3})
			}
			moved := w.watch(unix.IN_MOVED_TO, w.share.archive(merged))
			id, worker := w.submit(merged.name, "", 5), w.start("first")
			if !moved(patience) {
				t.Fatal("no file was archived")
			}
			worker.kill()
			left, err := os.ReadDir(w.share.inbox(merged))
			w.must(err)
			waiting = len(left)

			successor := w.start("second")
			w.finish(id)
			w.checkAtRest()
			w.checkFlow(merged)
			successor.shutDown()
		}
	})
}
