package dataflow

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/spec"
	"github.com/workpile/workpile/executor/internal/names"
)

// A turn moves the values that belong to one key, from some columns to others.
type turn struct {
	key              string
	sources, targets []int
}

func (t *turn) move(to, from []expr.Value) {
	for i, source := range t.sources {
		to[t.targets[i]] = from[source]
	}
}

// A pivoting holds the one row that is being filled.
type pivoting struct {
	spec   *spec.Pivot
	in     Rows
	divert diverter
	// by and kept are columns of the input. kept starts with by, and fills the first columns of the output.
	by, kept []int
	key      int
	turns    []turn

	// filling is nil between groups.
	filling, spare []expr.Value
	group, scratch []byte
	filled         []bool // by turn
	ended          bool
}

func (f *flowRun) pivot(rows Rows, step *spec.Step, divert diverter) (Rows, error) {
	columns := slices.Concat(step.Pivot.By, step.Pivot.Keep)
	positions, err := rows.Positions(append(slices.Clip(columns), step.Pivot.Key)...)
	if err != nil {
		return rows, err
	}
	if by := step.Pivot.By; len(by) > 0 && !step.Pivot.Adjacent {
		if rows, err = f.sort(rows, &spec.Step{Sort: &spec.Sort{By: by}}, nil); err != nil {
			return rows, err
		}
	}
	p := &pivoting{spec: step.Pivot, in: rows, divert: divert, by: positions[:len(step.Pivot.By)], kept: positions[:len(columns)], key: positions[len(columns)]}
	for _, value := range step.Pivot.Values {
		t := turn{key: value.Key}
		if t.sources, err = rows.sources(value.Columns); err != nil {
			return rows, err
		}
		for _, mapping := range value.Columns {
			if names.Find(columns, mapping.Target) >= 0 {
				return rows, fmt.Errorf("two columns are named %q", mapping.Target)
			}
			t.targets, columns = append(t.targets, len(columns)), append(columns, mapping.Target)
		}
		p.turns = append(p.turns, t)
	}
	p.filled = make([]bool, len(p.turns))
	return Rows{Columns: columns, origin: origin{spelling: rows.spelling}, next: func() ([]expr.Value, error) { return p.next(len(columns)) }}, nil
}

func (p *pivoting) next(width int) (done []expr.Value, err error) {
	for done == nil && !p.ended {
		row, err := p.in.next()
		if err != nil {
			return nil, err
		} else if p.ended = row == nil; p.ended {
			return p.filling, nil
		}
		at := slices.IndexFunc(p.turns, func(t turn) bool { return isKey(row[p.key], t.key) })
		if at < 0 && p.spec.OtherKeys != "ignore" {
			if err := p.refuse(row, "is none of the keys under values: list it, or set other_keys to ignore"); err != nil {
				return nil, err
			}
			continue
		}
		if p.scratch = appendKey(p.scratch[:0], row, p.by); p.filling == nil || !bytes.Equal(p.scratch, p.group) {
			done = p.start(row, width)
		}
		if at < 0 { // its group still has a row
			continue
		} else if p.filled[at] {
			if err := p.refuse(row, "has come before in the same group: aggregate the rows first"); err != nil {
				return nil, err
			}
			continue
		}
		p.filled[at] = true
		p.turns[at].move(p.filling, row)
	}
	return done, nil
}

// start begins a row's group, and returns the row of the one before it, if there is one.
func (p *pivoting) start(row []expr.Value, width int) []expr.Value {
	p.filling, p.spare = slices.Grow(p.spare[:0], width)[:width], p.filling
	p.group, p.scratch = p.scratch, p.group
	clear(p.filled)
	pick(p.filling, row, p.kept)
	for _, t := range p.turns {
		for i, source := range t.sources {
			p.filling[t.targets[i]] = expr.Null(row[source].Type())
		}
	}
	return p.spare
}

func (p *pivoting) refuse(row []expr.Value, reason string) error {
	key := "NULL"
	if row[p.key].Sensitive() {
		key = "a sensitive value"
	} else if !row[p.key].IsNull() {
		key = fmt.Sprintf("%.100q", row[p.key].Text())
	}
	_, err := p.divert(row, p.spec.Key, fmt.Errorf("pivot: %s in %s %s", key, p.spec.Key, reason))
	return err
}

// isKey reads a key as the value's type, so that 1 is 1.00 in a column of numbers.
func isKey(value expr.Value, key string) bool {
	if value.IsNull() || value.Type() == expr.String {
		return !value.IsNull() && value.Text() == key
	}
	parsed, err := expr.Parse(value.Type(), key)
	return err == nil && expr.Compare(value, parsed) == 0
}
