package dataflow

import (
	"fmt"
	"slices"
	"strings"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/spec"
	"github.com/workpile/workpile/executor/internal/column"
	"github.com/workpile/workpile/executor/internal/table"
)

func (f *flowRun) derive(rows Rows, step *spec.Step, divert diverter) (_ Rows, err error) {
	casts, err := castsOf(step)
	if err != nil {
		return rows, err
	}
	var derive table.Derive
	var read []int
	for _, entry := range step.Derive {
		scope := f.scope(rows.Columns)
		compiled, err := casts.Compile(string(entry.Value), func(ref expr.Ref) (expr.Binding, bool) {
			binding, known := scope(ref)
			if known && binding.Constant == nil && step == &f.ownDerive {
				read = append(read, binding.Index)
			}
			return binding, known
		})
		if err != nil {
			return rows, fmt.Errorf("%s: %w", entry.Name, err)
		}
		columns, targets := rows.place([]spec.Mapping{{Target: entry.Name}})
		rows.Columns, derive = columns, append(derive, table.DeriveEntry{Name: entry.Name, Compiled: compiled, Target: targets[0]})
	}
	read = slices.DeleteFunc(read, func(i int) bool { return rows.fields[rows.Columns[i]] == nil })
	out, number := make([]expr.Value, len(rows.Columns)), 0
	return rows.through(rows.Columns, func(row []expr.Value) (_ []expr.Value, err error) {
		copy(out, row)
		for _, i := range read {
			out[i] = rows.fields[rows.Columns[i]].operand(row[i])
		}
		number++
		if !derive.Run(out, func(name string, cause error) (goOn bool) {
			goOn, err = divert(row, name, fmt.Errorf("%s: %w", rows.file.position(number), cause))
			return goOn
		}) {
			return nil, err
		}
		for _, i := range read {
			out[i] = row[i]
		}
		return out, nil
	}), nil
}

// castsOf returns the casts of a derive step, which read and write text as the step says that it is spelled.
func castsOf(step *spec.Step) (expr.Casts, error) {
	casts, comma := expr.Casts{Whole: step.Truncation == "error"}, step.Decimal == ","
	if step.DateFormat == "" && !comma {
		return casts, nil
	}
	var cell column.Cell
	moment, err := column.NewConverter(column.Column{Name: "date_format", Type: column.SQLiteType("datetime2")}, column.Format{DateFormat: step.DateFormat})
	casts.Respell = func(v expr.Value, to expr.Type) (expr.Value, error) {
		switch {
		case isText(v) && step.DateFormat != "" && (to == expr.Date || to == expr.DateTime):
			// What does not have the format may still be a date that every cast reads.
			if moment.Text(&cell, []byte(v.Text()), true) == nil {
				return cell.Value(), nil
			}
		case isText(v) && comma && to.IsNumber():
			return expr.NewString(strings.Replace(v.Text(), ",", ".", 1)), nil
		case v.Type().IsNumber() && !v.IsNull() && comma && to == expr.String:
			return inComma(v), nil
		}
		return v, nil
	}
	return casts, err
}

// inComma leaves a whole number a number, which a cast never cuts short.
func inComma(number expr.Value) expr.Value {
	if text := number.Text(); strings.Contains(text, ".") {
		return expr.NewString(strings.Replace(text, ".", ",", 1))
	}
	return number
}
