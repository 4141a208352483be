package dataflow

import (
	"fmt"
	"slices"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/spec"
	"github.com/workpile/workpile/executor/internal/names"
)

// An unpivoting holds the one row that is being taken apart.
type unpivoting struct {
	in        Rows
	keepEmpty bool
	// kept are the columns of the input that fill the first ones of the output. The key follows them.
	kept  []int
	turns []turn

	row, out []expr.Value
	// left are the turns that the row has yet to be tried for, and gave says that it has become a row.
	left []turn
	gave bool
}

func (f *flowRun) unpivot(rows Rows, step *spec.Step, _ diverter) (Rows, error) {
	u, turned := &unpivoting{in: rows, keepEmpty: step.Unpivot.KeepEmpty}, map[int]bool{}
	for _, value := range step.Unpivot.Values {
		sources, err := rows.sources(value.Columns)
		if err != nil {
			return rows, err
		}
		for _, source := range sources {
			turned[source] = true
		}
		u.turns = append(u.turns, turn{key: value.Key, sources: sources})
	}
	var columns []string
	for i, name := range rows.Columns {
		if !turned[i] {
			u.kept, columns = append(u.kept, i), append(columns, name)
		}
	}
	if names.Find(columns, step.Unpivot.Key) >= 0 {
		return rows, fmt.Errorf("two columns are named %q", step.Unpivot.Key)
	}
	columns = append(columns, step.Unpivot.Key)
	for i, value := range step.Unpivot.Values {
		for _, mapping := range value.Columns {
			target := names.Find(columns, mapping.Target)
			if target < 0 {
				target, columns = len(columns), append(columns, mapping.Target)
			} else if target <= len(u.kept) {
				return rows, fmt.Errorf("two columns are named %q", mapping.Target)
			}
			u.turns[i].targets = append(u.turns[i].targets, target)
		}
	}
	u.out = make([]expr.Value, len(columns))
	return Rows{Columns: columns, origin: origin{spelling: rows.spelling}, next: u.next}, nil
}

func (u *unpivoting) next() (_ []expr.Value, err error) {
	for {
		for len(u.left) > 0 {
			t := &u.left[0]
			if u.left = u.left[1:]; slices.ContainsFunc(t.sources, func(source int) bool { return !u.row[source].IsNull() }) {
				u.start(expr.NewString(t.key))
				t.move(u.out, u.row)
				return u.out, nil
			}
		}
		if u.row != nil && !u.gave && u.keepEmpty {
			u.start(expr.Null(expr.String))
			return u.out, nil
		}
		if u.row, err = u.in.next(); u.row == nil || err != nil {
			return nil, err
		}
		u.left, u.gave = u.turns, false
	}
}

// start fills the output but for its values.
func (u *unpivoting) start(key expr.Value) {
	pick(u.out, u.row, u.kept)
	for i := len(u.kept); i < len(u.out); i++ {
		u.out[i] = expr.Null(expr.Unknown)
	}
	u.out[len(u.kept)], u.gave = key, true
}
