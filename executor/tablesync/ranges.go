package tablesync

import (
	"context"
	"fmt"

	"github.com/workpile/workpile/catalog/connect"
	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/executor/database"
)

const maxRanges = 100

// bounds divides the values of the key's first column: evenly if they are close integers, and else by reading them in order.
func (h *shape) bounds(ctx context.Context) (bounds []expr.Value, err error) {
	first, ranges := h.key[0], min((h.table.Rows+h.table.RangeRows-1)/h.table.RangeRows, maxRanges)
	name, isStored := h.quoteSource(first), h.from.Engine() == connect.SQLite
	if h.columns[first].Type.ValueType() == expr.Int64 {
		var ends [2]expr.Value
		for i, end := range []string{"MIN(", "MAX("} {
			if ends[i], err = h.selectOne(ctx, end+name+")", ""); err != nil {
				return nil, err
			}
		}
		low, span := ends[0].Int(), ends[1].Int()-ends[0].Int()
		if ends[0].Type().IsInteger() && ends[1].Type().IsInteger() && span >= ranges && span/4 <= h.table.Rows {
			for i := range ranges - 1 {
				bounds = append(bounds, expr.NewInt(low+(span+1)*(i+1)/ranges))
			}
			return bounds, nil
		}
	}
	err = h.stream(ctx, h.selectSource(h.key[:1], "", name+" IS NOT NULL")+" ORDER BY "+name, nil, func(c *database.Cursor) error {
		for row, step := int64(0), (h.table.Rows+ranges-1)/ranges; c.Next(); row++ {
			if row == 0 || row%step != 0 || len(bounds) == maxRanges-1 {
				continue
			}
			bound, err := currentValue(c, isStored)
			if err != nil {
				return err
			}
			if len(bounds) == 0 || bound.Text() != bounds[len(bounds)-1].Text() {
				bounds = append(bounds, bound)
			}
		}
		return nil
	})
	return bounds, err
}

// rangeReading chooses the rows of a range, whose numbers start at 1.
func (h *shape) rangeReading(bounds []expr.Value, number int) (r reading) {
	if len(bounds) == 0 {
		return reading{}
	}
	name := h.quoteSource(h.key[0])
	if number == 1 {
		return reading{test: fmt.Sprintf("%[1]s < @p1 OR %[1]s IS NULL", name), values: bounds[:1]}
	}
	var tests []string
	add := func(operator string, bound expr.Value) {
		r.values = append(r.values, bound)
		tests = append(tests, fmt.Sprintf("%s %s @p%d", name, operator, len(r.values)))
	}
	if add(">=", bounds[number-2]); number <= len(bounds) {
		add("<", bounds[number-1])
	}
	// SQL Server may compare a varchar with a parameter in another order than it sorts it, and MySQL an ENUM. No row is in two ranges even so.
	if t := h.columns[h.key[0]].Type; h.from.Engine() == connect.SQLServer && t.CodePage != 0 || h.from.Engine() == connect.MySQL && t.IsText() {
		for _, bound := range bounds[:number-2] {
			add(">=", bound)
		}
	}
	r.test = database.And(tests...)
	return r
}
