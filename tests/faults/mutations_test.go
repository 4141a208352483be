//go:build linux

package faults

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/workpile/workpile/tests/testdb"
)

var mutate = flag.Bool("mutations", false, "build workpile without each safeguard, and require the harness to notice")

// A mutation takes one safeguard out of a build of its own. The source tree is not touched.
type mutation struct {
	name  string
	edits []edit
	// faults are those that the safeguard is there for, and shows what the checker must then find.
	faults string
	shows  []invariant
}

type edit struct{ file, old, new string }

var mutations = []mutation{{
	name: "claim fence", faults: "paused", shows: []invariant{oneLiveAttempt, withinLimits},
	// The write that ends a claim presents neither its worker's lease nor its token.
	edits: []edit{
		{"sql/sqlite/scripts/record_progress.sql", "WHERE NOT EXISTS (SELECT 1 FROM workpile_incarnation_writes WHERE incarnation_id = @incarnation_id)", "WHERE 0"},
		{"sql/sqlite/scripts/record_progress.sql", "return_now WHERE changes() = 0", "return_now WHERE 0"},
		{"sql/sqlite/scripts/finish_executions.sql", " AND coalesce(c.claim_token, 0) = value ->> 'token'", ""},
		{"sql/sqlserver/procedures/workpile.record_progress.sql", "IF @@ROWCOUNT = 0", "IF 1 = 0"},
		{"sql/sqlserver/procedures/workpile.finish_executions.sql", " AND COALESCE(claim_token, 0) = j.token", ""},
	},
}, {
	name: "epoch check", faults: "staged again", shows: []invariant{noStrayRow},
	edits: []edit{{"executor/ledger/state.go", `return t.atEpoch(ctx, tx, epoch, "epoch = epoch", state)`, "_ = state; return nil"}},
}, {
	name: "twin check", faults: "renamed|moved|uploaded", shows: []invariant{noRowRepeated},
	edits: []edit{{"executor/load/twin.go", "if err == nil && len(found) > 0 {", "if len(found) < 0 {"}},
}, {
	name: "whole refresh", faults: "refresh broken", shows: []invariant{wholeRefresh},
	edits: []edit{{"executor/load/publish.go", "if l.options.Keys.AllowEmpty {", "if true {"}},
}, {
	name: "shared transaction", faults: "killed as it commits|killed between|bulk copy cut", shows: []invariant{noRowLost},
	edits: []edit{{"executor/load/batch.go", "return b.loader.db.InTx(ctx, func(tx database.Tx) error {", `
		if err := b.loader.db.InTx(ctx, writeEntries); err != nil {
			return err
		}
		writeEntries = func(database.Tx) error { return nil }
		return b.loader.db.InTx(ctx, func(tx database.Tx) error {`}},
}}

// build returns the directory of a workpile that lacks the safeguard.
func (m mutation) build(t *testing.T) string {
	check := func(err error) {
		if err != nil {
			t.Helper()
			t.Fatal(err)
		}
	}
	directory, replacements := t.TempDir(), map[string]string{}
	for _, e := range m.edits {
		original, err := filepath.Abs(filepath.Join("../..", e.file))
		check(err)
		source := original
		if edited, again := replacements[original]; again {
			source = edited
		}
		text, err := os.ReadFile(source)
		check(err)
		if strings.Count(string(text), e.old) != 1 {
			t.Fatalf("%s should have %q once: bring the mutation up to date", e.file, e.old)
		}
		replacements[original] = filepath.Join(directory, filepath.Base(e.file))
		check(os.WriteFile(replacements[original], []byte(strings.Replace(string(text), e.old, e.new, 1)), 0o666))
	}
	if !*mutate {
		t.Skip("the edits still apply; -mutations runs them")
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": replacements})
	check(err)
	check(os.WriteFile(filepath.Join(directory, "overlay.json"), overlay, 0o666))
	check(build(directory, "../../cmd/workpile", "-overlay", filepath.Join(directory, "overlay.json")))
	return directory
}

func TestMutations(t *testing.T) {
	const perRound, most = 10, 150
	for _, m := range mutations {
		t.Run(m.name, func(t *testing.T) {
			mutant := m.build(t)
			eachEngine(t, func(t *testing.T, engine testdb.Engine) {
				s := newStorm(newWorld(t, engine, mutant, stormLease(engine)), m.faults)
				s.atOnce = 1 // or the harm that one does is excused by the next
				for range most / perRound {
					s.forgetViolations() // other harm would end the round
					s.round(perRound, forever)
					for _, v := range s.violations() {
						if slices.Contains(m.shows, v.invariant) {
							t.Logf("seed %d: reported after %d faults: %s: %s", *seed, s.total(), v.invariant, v.detail)
							return
						}
					}
				}
				t.Errorf("seed %d: %d faults did not show %q", *seed, s.total(), m.shows)
				s.report()
			})
		})
	}
}
