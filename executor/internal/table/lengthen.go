package table

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/files"
	"github.com/workpile/workpile/executor/internal/column"
	"github.com/workpile/workpile/executor/internal/names"
	"github.com/workpile/workpile/executor/internal/record"
)

// ErrOutgrown means that a good row has more text than create_table left room for. After Lengthen, a new Mapper takes it.
var ErrOutgrown = errors.New("a text is longer than its column, which has yet to be widened")

// Lengths are the UTF-16 units of the longest text, by name.
type Lengths map[string]int

func (l *Lengths) note(name string, length int) {
	if *l == nil {
		*l = Lengths{}
	}
	(*l)[name] = max((*l)[name], length)
}

// Changes widens the columns of create_table that are shorter than the texts.
func (l Lengths) Changes(table *database.Table) (changes []Change) {
	for _, c := range table.Columns {
		if was := c.Type; c.IsRoomy() && l[c.Name] > was.Length {
			c.Type = column.RoomyText(l[c.Name])
			changes = append(changes, Change{Column: c, Was: &was})
		}
	}
	return changes
}

// A roomyCell is converted without a limit, and then measured. So no space is cut, and a bad row widens nothing.
type roomyCell struct{ cell, length int }

func (c *conversion) measure(row []column.Cell) {
	for _, roomy := range c.plan.roomy {
		if length := column.Longer(roomy.length, row[roomy.cell].Bytes()); length > roomy.length {
			c.notes.outgrown.note(c.plan.columns[roomy.cell], length)
		}
	}
}

// IsOutgrown reports whether writing the span would give ErrOutgrown.
func (s Span) IsOutgrown() bool { return s.notes.outgrown != nil }

// MayLengthen reports whether any column may have to grow, or may have grown since the table was described.
func (m *Mapper) MayLengthen() bool { return slices.ContainsFunc(m.table.Columns, m.grows) }

func (m *Mapper) grows(c column.Column) bool {
	return c.IsRoomy() && !m.table.IsLooselyTyped && !m.table.IsView && (m.keys.CreateTable || names.Find(m.Guessed, c.Name) >= 0)
}

// MeasureFields reads a whole file for the lengths of its fields.
func MeasureFields(ctx context.Context, f *files.File, reader *record.Reader) (Lengths, error) {
	in, err := StartReading(ctx, f, reader)
	if err != nil {
		return nil, Blame(ctx, f, err)
	}
	defer in.Close()
	lengths := Lengths{}
	for longest := make([]int, len(reader.Names())); ; {
		rec, bad, err := nextRecord(reader)
		if errors.Is(err, io.EOF) {
			return lengths, nil
		} else if err != nil {
			return nil, Blame(ctx, f, err)
		} else if rec.NewHeader != nil {
			longest = make([]int, len(reader.Names()))
		}
		for i := 0; bad == nil && i < len(longest); i++ {
			if length := column.Longer(longest[i], rec.Fields[i].Text); length > longest[i] {
				longest[i] = length
				lengths.note(reader.Names()[i], length)
			}
		}
	}
}

// Lengthen makes the Changes that some texts need, and gives the work table the table's lengths.
func (w Writer) Lengthen(ctx context.Context, tx database.Tx, needed Lengths) (changes []Change, err error) {
	if len(needed) > 0 { // or a rival that needs less could narrow a column again
		if err := tx.LockForMerge(ctx, w.Table); err != nil {
			return nil, err
		}
	}
	table, err := tx.Describe(ctx, w.Table.Name)
	if err != nil {
		return nil, err
	}
	if changes = needed.Changes(table); changes != nil {
		if table, err = Alter(ctx, tx, table, changes); err != nil {
			return nil, fmt.Errorf("%w\nA text needs that room: have the column altered, or give the login ALTER on the table", err)
		}
	}
	if w.Work == nil {
		return changes, nil
	}
	work, err := tx.Describe(ctx, w.Work.Name)
	for i := 0; err == nil && i < len(work.Columns); i++ {
		c := work.Columns[i]
		if at := table.Find(c.Name); at >= 0 && c.IsRoomy() && table.Columns[at].Type.Kind == column.NVarChar && !c.Type.Holds(table.Columns[at].Type) {
			err = tx.Widen(ctx, work, c.Name, table.Columns[at].Type)
		}
	}
	return changes, err
}
