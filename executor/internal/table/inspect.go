package table

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/workpile/workpile/executor/files"
	"github.com/workpile/workpile/executor/internal/column"
	"github.com/workpile/workpile/executor/internal/record"
)

// How much an Inspection keeps.
const (
	firstRows   = 5
	keptRejects = 100
)

// An Inspection is what converting a file has shown.
type Inspection struct {
	// Readings has one for each header.
	Readings       []*Reading
	Rows, Rejected int64
	// Rejects are the first bad records.
	Rejects []*Error
	Layout  Layout
	// Outgrown are the columns that its load would widen.
	Outgrown Lengths
	// Content is the hash of the file. It is nil unless that was read to its end.
	Content []byte
}

func (in *Inspection) add(span Span) {
	in.Rows += span.Rows()
	in.Rejected += int64(len(span.Rejects()))
	in.Layout.Add(span.Layout())
	for name, length := range span.notes.outgrown {
		in.Outgrown.note(name, length)
	}
}

// A Reading says how the records under one header become rows.
type Reading struct {
	// How gives the format, and for text its encoding, delimiter and header.
	How   string
	Links []Link
	// Filled are the columns of FirstRows, in which text is in quotes.
	Filled    []string
	FirstRows [][]string
}

// A Link is a column with what fills it, or a field that fills none.
type Link struct {
	// Field is empty unless the column takes its value. Other then says what it gets, or what becomes of the field.
	Field, Other string
	Column       column.Column
}

// Inspect converts a file as its load would, but goes on past max_rejects. It stops after about limit records, unless
// that is 0. The error is the one that would fail the file.
func (m *Mapper) Inspect(ctx context.Context, f *files.File, committed Committed, rejectedBefore, limit int64) (in Inspection, fault error) {
	pipeline, err := m.StartPipeline(ctx, f, nil, committed)
	if err != nil {
		return in, err
	}
	defer pipeline.Stop()
	var last *conversion
	for limit == 0 || in.Rows+in.Rejected < limit {
		piece, err := pipeline.Next()
		if err != nil {
			return in, err
		}
		span := piece.Span()
		if span.plan != nil && piece.rows != last {
			last, in.Readings = piece.rows, append(in.Readings, m.newReading(f, pipeline.firstHeader, span))
		}
		if span.Rows() > 0 {
			in.Readings[len(in.Readings)-1].addRows(m, span)
		}
		if fault == nil {
			fault = m.CheckRejects(rejectedBefore+in.Rejected, span.Rejects())
		}
		for _, reject := range span.Rejects() {
			if len(in.Rejects) < keptRejects {
				in.Rejects = append(in.Rejects, Blame(ctx, f, reject.Fault))
			}
		}
		if in.add(span); piece.Err != nil {
			if fault != nil {
				in.Rejects = append(in.Rejects, Blame(ctx, f, piece.Err))
			}
			return in, cmp.Or(fault, piece.Err)
		} else if piece.IsLast {
			in.Content = piece.Content
			break
		}
	}
	return in, fault
}

func (m *Mapper) how(f *files.File, first record.Header, span Span) string {
	name := cmp.Or(m.reading.Format, record.FormatOf(cmp.Or(span.place.Member, f.Name)))
	format, facts := record.Formats[name], []string{name}
	if span.place.Member != "" || record.IsCompressed(f.Name) {
		facts[0] += " in a ." + strings.ToLower(f.Name[strings.LastIndexByte(f.Name, '.')+1:])
	}
	if span.place.Sheet != "" {
		facts = append(facts, fmt.Sprintf("sheet %q", span.place.Sheet))
	}
	if span.plan.delimiter != "" {
		facts = append(facts, fmt.Sprintf("divided by %q", span.plan.delimiter))
	}
	if span.place.Member != first.Place.Member {
		return strings.Join(facts, ", ")
	}
	if format.IsText && first.HasMark {
		facts = append(facts, "encoded as its byte-order mark says")
	} else if format.IsText {
		facts = append(facts, cmp.Or(m.reading.Encoding, "utf-8"))
	}
	if !format.Keyed && !format.WholeFile && first.Line > 0 {
		facts = append(facts, fmt.Sprintf("header on line %d", first.Line))
	} else if !format.Keyed && !format.WholeFile {
		facts = append(facts, "fields by position")
	}
	return strings.Join(facts, ", ")
}

func (m *Mapper) newReading(f *files.File, first record.Header, span Span) *Reading {
	p := span.plan
	r := &Reading{How: m.how(f, first, span), Filled: p.columns}
	for position, c := range m.table.Columns {
		link := Link{Column: c, Field: p.fieldOf(c.Name)}
		switch entry, isDerived := m.derived[position]; {
		case link.Field != "":
		case isDerived:
			link.Other = "= " + string(m.entries[entry].Value)
		case position == m.fileID:
			link.Other = "(the file's id)"
		case c.Generated || c.Identity || c.HasDefault:
			link.Other = "(the server's value)"
		default:
			link.Other = "(NULL)"
		}
		r.Links = append(r.Links, link)
	}
	for field, name := range p.fields {
		switch {
		case slices.ContainsFunc(p.copied, func(out output) bool { return out.field == field }):
		case slices.ContainsFunc(p.operands, func(o operand) bool { return o.field == field }):
			r.Links = append(r.Links, Link{Field: name, Other: "(read by derive)"})
		default:
			r.Links = append(r.Links, Link{Field: name, Other: "(ignored)"})
		}
	}
	return r
}

func (r *Reading) addRows(m *Mapper, span Span) {
	if len(r.FirstRows) == firstRows {
		return
	}
	rows := &spanRows{span: span, columns: span.plan.columns, cells: span.block.cells[span.from.cells:span.to.cells]}
	for len(rows.cells) > 0 && len(r.FirstRows) < firstRows {
		cells, _ := rows.Next() // only the file's id can fail, and that is not shown
		texts := make([]string, len(cells))
		for i := range cells {
			if texts[i] = "(id)"; i != span.plan.fileID {
				texts[i] = cells[i].Show(m.table.Columns[m.table.Find(r.Filled[i])].Type)
			}
		}
		r.FirstRows = append(r.FirstRows, texts)
	}
}
