package load

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/spec"
	"github.com/workpile/workpile/executor/files"
	"github.com/workpile/workpile/executor/internal/table"
	"github.com/workpile/workpile/executor/ledger"
)

// Options are a load's keys with every ${…} filled in. They hold no secret and survive encoding/json.
type Options struct {
	// Keys hold plain text where they held templates. Their Table still shows ${slot}.
	Keys spec.Load `json:"keys"`
	// SlotTables are the tables of slots 1 to max_parallel, if the table's name holds ${slot}.
	SlotTables []string `json:"slot_tables,omitempty"`
	// Patterns are those of `files`. A pile adds its directories.
	Patterns []files.Pattern `json:"sources,omitempty"`
	// Variables are the values that `derive` uses, as they were when the load began.
	Variables map[string]expr.Value `json:"variables,omitempty"`
	// Expected are the columns that every file had filled when the load began. Open sets them if they are nil.
	Expected []string `json:"expected"`
	// FeedsColumnstore says that batches had best be large. Open sets it.
	FeedsColumnstore bool `json:"feeds_columnstore,omitempty"`
}

// NewOptions resolves a load's keys. It refuses a sensitive value. lookup may be nil.
func NewOptions(keys *spec.Load, lookup expr.Lookup) (*Options, error) {
	if lookup == nil {
		lookup = func(expr.Ref) (expr.Value, bool) { return expr.Value{}, false }
	}
	withoutTable := *keys
	withoutTable.Table = ""
	expanded, err := withoutTable.Expand(func(template spec.Template) (string, error) { return expand(template, lookup) })
	if err != nil {
		return nil, err
	}
	o := &Options{Keys: *expanded}
	k := &o.Keys
	k.Table = keys.Table
	for i, pattern := range k.Files {
		if pattern == "" {
			return nil, fmt.Errorf("files: %s is empty", keys.Files[i])
		}
		o.Patterns = append(o.Patterns, files.Pattern{Glob: string(pattern), SourceSystem: string(k.SourceSystem), Priority: defaultPriority})
	}
	if k.OnChange == "replace" && k.FileIDColumn == "" {
		return nil, errors.New("on_change: replace needs file_id_column, to find the file's old rows")
	}
	if k.Mode == spec.ModeUpsert { // a row that comes again does no harm, and may undo a change
		k.OnChange, k.OnDuplicate = strings.Replace(k.OnChange, "error", "append", 1), strings.Replace(k.OnDuplicate, "error", "load", 1)
	}
	if err := o.nameTables(lookup); err != nil {
		return nil, err
	}
	o.Variables, err = table.Variables(k.Derive, lookup, errSensitive)
	return o, err
}

// defaultPriority is that of a row of etl.task_queue_directories.
const defaultPriority = 100

// HasSlots reports whether the table's name holds ${slot}.
func (o *Options) HasSlots() bool { return len(o.SlotTables) > 0 }

func (o *Options) tables() []string {
	if o.HasSlots() {
		return o.SlotTables
	}
	return []string{string(o.Keys.Table)}
}

// OfLedger gives the options for work that opens no file, and so needs no store.
func (o *Options) OfLedger() *Options {
	bare := *o
	bare.Patterns, bare.Keys.Archive = nil, ""
	return &bare
}

// Settling says when the load's files are finished.
func (o *Options) Settling() files.Settling { return table.Settling(&o.Keys) }

// Traits are those of the load's mode.
func (o *Options) Traits() table.Traits { return table.ModeOf(&o.Keys).Traits() }

func expand(source spec.Template, lookup expr.Lookup) (string, error) {
	template, err := expr.CompileTemplate(string(source), nil)
	if err != nil {
		return "", fmt.Errorf("%s: %w", source, err)
	}
	value, err := template.Eval(lookup)
	switch {
	case err != nil:
		return "", fmt.Errorf("%s: %w", source, err)
	case value.IsNull():
		return "", fmt.Errorf("%s is NULL", source)
	case value.Sensitive():
		return "", errSensitive(string(source))
	}
	return value.Text(), nil
}

func errSensitive(what string) error {
	return fmt.Errorf("%s is sensitive, and a load's keys are stored in the catalog for all workers to read", what)
}

func isSlot(ref expr.Ref) bool { return ref.Namespace == "" && strings.EqualFold(ref.Name, "slot") }

// nameTables fills in each slot, and marks the slot's place in the name that they share.
func (o *Options) nameTables(lookup expr.Lookup) error {
	if template, err := expr.CompileTemplate(string(o.Keys.Table), nil); err != nil || !slices.ContainsFunc(template.Refs(), isSlot) {
		name, err := expand(o.Keys.Table, lookup)
		o.Keys.Table = spec.Template(name)
		return err
	}
	if o.Keys.MaxParallel < 1 {
		return errors.New("a table with ${slot} needs max_parallel, the number of such tables")
	}
	var names []string
	for slot := range max(o.Keys.MaxParallel, 2) {
		name, err := expand(o.Keys.Table, func(ref expr.Ref) (expr.Value, bool) {
			if isSlot(ref) {
				return expr.NewInt(int64(slot + 1)), true
			}
			return lookup(ref)
		})
		if err != nil {
			return err
		}
		names = append(names, name)
	}
	// An expression may pad the number. Ledgers know the tables by this name, so its form never changes.
	var shared strings.Builder
	for i, c := range []byte(names[0]) {
		if c == '1' && i < len(names[1]) && names[1][i] == '2' {
			shared.WriteString(ledger.SlotMarker)
		} else {
			shared.WriteByte(c)
		}
	}
	o.Keys.Table, o.SlotTables = spec.Template(shared.String()), names[:o.Keys.MaxParallel]
	return nil
}

// targetName puts ${slot} back into the server's name for the first table. The server may add or drop
// a prefix, so the ones are paired from the end.
func (o *Options) targetName(first string) string {
	typed, tail := string(o.Keys.Table), ""
	for o.HasSlots() && strings.Contains(typed, ledger.SlotMarker) {
		at, one, slot := strings.LastIndexByte(first, '1'), strings.LastIndexByte(typed, '1'), strings.LastIndex(typed, ledger.SlotMarker)
		if at < 0 {
			break
		}
		part := "1"
		if slot > one {
			part = ledger.SlotMarker
		}
		first, typed, tail = first[:at], typed[:max(one, slot)], part+first[at+1:]+tail
	}
	return first + tail
}
