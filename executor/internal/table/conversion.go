package table

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/executor/files"
	"github.com/workpile/workpile/executor/internal/column"
	"github.com/workpile/workpile/executor/internal/record"
)

// A conversion turns the records of one file into rows, on one goroutine.
type conversion struct {
	plan  *plan
	scope []expr.Value
	// refused are the lines that the server would not take.
	refused map[int64]*Error
	// settled gives the plan that knows the file's habits. It is nil once that plan is in use.
	settled func() (*plan, error)

	place    record.Place
	isSparse bool
	watched  []*output
	notes    notes
}

// newConversion is for the records under the header that the reader read last.
func (m *Mapper) newConversion(ctx context.Context, f *files.File, reader *record.Reader, refused map[int64]*Error) (*conversion, error) {
	p, err := m.planFor(reader)
	if err != nil {
		return nil, err
	}
	scope, err := p.scopeFor(f)
	if err != nil {
		return nil, &Error{Reason: err.Error()}
	}
	header := reader.Header()
	member := header.Place.Member // the header is the reader's, which goes on
	c := &conversion{
		plan: p, scope: scope, refused: refused, isSparse: header.IsSparse, place: header.Place,
		settled: sync.OnceValues(func() (*plan, error) { return m.learnHabits(ctx, f, member, p) }),
	}
	c.watch()
	return c, nil
}

// fork gives a copy for another goroutine.
func (c *conversion) fork() *conversion {
	other := *c
	other.scope, other.watched = slices.Clone(c.scope), slices.Clone(c.watched)
	return &other
}

// add converts a record into a block, or sets it aside there if it is bad.
func (c *conversion) add(b *Block, rec *record.Record, bad *Error) error {
	size := len(rec.Raw)
	if size == 0 && len(rec.Fields) > 0 {
		size = len(rec.Fields[0].Text) // a blob
	}
	b.size, b.wide = b.size+size, b.wide || size > wideRecord
	if bad == nil && c.refused != nil {
		bad = c.refused[rec.Line]
	}
	if bad == nil {
		start := len(b.cells)
		cells := slices.Grow(b.cells, len(c.plan.columns))[:start+len(c.plan.columns)]
		bad = c.plan.convert(cells[start:], rec.Fields, rec.Line, c.scope)
		if bad != nil && bad.unclear && c.settled != nil {
			settled, err := c.settled()
			if err != nil {
				return err
			}
			c.plan, c.settled = settled, nil
			c.watch()
			bad = c.plan.convert(cells[start:], rec.Fields, rec.Line, c.scope)
		}
		if bad == nil {
			c.measure(cells[start:])
			b.keepRow(cells, rec.Line)
			if c.note(rec.Fields); c.plan.keepsGaps {
				b.gaps = append(b.gaps, c.plan.gapsOf(rec.Fields))
			}
			return nil
		}
		bad.Reason += rec.TotalAdvice() + c.place.At(rec.Line, c.plan.fieldOf(bad.Column))
	}
	b.rejects = append(b.rejects, Reject{bad, string(rec.Raw)})
	return nil
}

func (m *Mapper) learnHabits(ctx context.Context, f *files.File, member string, p *plan) (*plan, error) {
	reader := m.reader()
	defer m.readers.Put(reader)
	habits, err := LearnHabits(ctx, f, reader, func(habits *column.Habits, fields []record.Field) {
		if reader.Header().Place.Member != member || !slices.Equal(reader.Names(), p.fields) { // another may have been saved in another country
			return
		}
		habits.HasMark = reader.Header().HasMark
		for i := range p.copied {
			habits.Add(p.copied[i].converter, &fields[p.copied[i].field])
		}
	})
	if err != nil {
		return nil, err
	}
	return p.with(habits), nil
}

// LearnHabits reads all of a file once more, since its last value may contradict the others.
// Only a file with an unclear value pays for that. Only the records under the given header count.
func LearnHabits(ctx context.Context, f *files.File, reader *record.Reader, add func(*column.Habits, []record.Field)) (*column.Habits, error) {
	in, err := StartReading(ctx, f, reader)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	for habits := (&column.Habits{HasMark: reader.Header().HasMark}); ; {
		switch rec, bad, err := nextRecord(reader); {
		case errors.Is(err, io.EOF):
			return habits, nil
		case err != nil:
			return nil, err
		case bad == nil:
			add(habits, rec.Fields)
		}
	}
}

func (p *plan) with(habits *column.Habits) *plan {
	settled := *p
	settled.copied = slices.Clone(p.copied)
	for i := range settled.copied {
		settled.copied[i].converter = p.copied[i].converter.With(habits)
	}
	return &settled
}
