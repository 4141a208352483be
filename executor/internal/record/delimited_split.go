package record

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// scan splits the record at pos and moves past it, unless it returns errShort.
func (d *delimited) scan() error {
	record := &d.record
	record.Line, record.Fields = d.line, record.Fields[:0]
	end := d.lineEnd(d.pos)
	if !d.whole(end) {
		return errShort
	}
	if d.escape != 0 && (bytes.IndexByte(d.data[d.pos:end], d.escape) >= 0 || bytes.IndexByte(d.data[d.pos:end], d.quote) >= 0) {
		return d.scanEscaped()
	}
	if len(d.delimiter) > 1 || end-d.pos >= maxFields || !d.splitSimple(end) {
		return d.scanAny()
	}
	record.Raw = d.data[d.pos:end]
	d.pass(end)
	return nil
}

const (
	everyByte = 0x0101010101010101
	lowBits   = 0x7F * everyByte
)

// matches has a bit for each of the first 64 bytes that is the byte repeated in pattern.
// It tests eight at a time, with no branch that depends on the text.
func matches(text []byte, pattern uint64) (found uint64) {
	text = text[:min(len(text), 64)]
	if len(text) < 8 {
		for i, b := range text {
			if b == byte(pattern) {
				found |= 1 << i
			}
		}
		return found
	}
	last := len(text) - 8
	for at := 0; at < last; at += 8 {
		found |= zeroBytes(binary.LittleEndian.Uint64(text[at:])^pattern) << (at & 63)
	}
	return found | zeroBytes(binary.LittleEndian.Uint64(text[last:])^pattern)<<(last&63)
}

// zeroBytes has a bit for each byte that is zero. The product gathers the bytes' high bits.
func zeroBytes(word uint64) uint64 {
	return ^((word&lowBits + lowBits) | word | lowBits) * 0x0002040810204081 >> 56
}

// splitSimple is the fast path, for a one-byte delimiter and a line with no quote.
func (d *delimited) splitSimple(end int) bool {
	if d.nextQuote < d.pos {
		d.nextQuote = d.find(d.pos, d.quote)
	}
	if d.nextQuote < end {
		return false
	}
	line := d.data[d.pos:end]
	fields, pattern := d.record.Fields, uint64(d.delimiter[0])*everyByte
	start := 0
	for base := 0; base < len(line); base += 64 {
		for found := matches(line[base:], pattern); found != 0; found &= found - 1 {
			stop := base + bits.TrailingZeros64(found)
			fields, start = appendField(fields, line[start:stop], false), stop+1
		}
	}
	d.record.Fields = appendField(fields, line[start:], false)
	return true
}

// scanAny takes any record. A quote counts only at the start of a field.
func (d *delimited) scanAny() error {
	record, data := &d.record, d.data
	d.scratch = d.scratch[:0]
	at, end := d.pos, d.lineEnd(d.pos)
	var lines int64
	var fault error
	for {
		cell := len(record.Fields)
		if cell == maxFields {
			return d.tooManyFields()
		}
		opening := at
		for d.trim && opening < end && data[opening] == ' ' && d.delimiter[0] != ' ' {
			opening++
		}
		if opening == end || data[opening] != d.quote || d.quote == noQuote {
			stop := d.fieldEnd(at, end)
			record.Fields, at = appendField(record.Fields, data[at:stop], false), stop
		} else {
			text, closing := d.unquote(opening + 1)
			record.Fields = appendField(record.Fields, text, true)
			if closing == len(data) && d.eof {
				return &Error{Line: d.line + lines, Column: d.nameAt(cell), Reason: "quote never closed" + d.quoteAdvice()}
			}
			openedOn, spansLines := d.line+lines, closing > end
			if spansLines {
				lines, end = lines+d.countLines(data[end:closing]), d.lineEnd(closing)
			}
			if !d.whole(end) {
				d.seek(d.pos, d.line)
				return errShort
			}
			if at = d.fieldEnd(closing+1, end); !isBlank(data[closing+1 : at]) {
				if spansLines { // nothing tells where this record was meant to end
					return &Error{Line: openedOn, Column: d.nameAt(cell), Reason: "quote never closed, or text follows the closing quote" + d.quoteAdvice()}
				}
				fault = record.rejected(d.nameAt(cell), "text follows the closing quote, and a quote inside quotes must be doubled%s", d.quoteAdvice())
			}
		}
		if at == end {
			break
		}
		at += len(d.delimiter)
	}
	record.Raw = data[d.pos:end]
	d.line += lines
	d.pass(end)
	return fault
}

func (d *delimited) tooManyFields() error {
	return errorAt(d.line, "the record has more than the limit of %d fields", maxFields)
}

func (d *delimited) fieldEnd(from, end int) int {
	var i int
	switch rest := d.data[from:end]; {
	case len(d.delimiter) > 1:
		i = bytes.Index(rest, d.delimiter)
	case len(rest) > 0 && rest[0] == d.delimiter[0]:
	default:
		i = bytes.IndexByte(rest, d.delimiter[0])
	}
	if i < 0 {
		return end
	}
	return from + i
}

// unquote reads up to the closing quote. With none, it gives nil and the end of the data.
func (d *delimited) unquote(from int) (text []byte, closing int) {
	copied := len(d.scratch)
	for {
		if closing = d.find(from, d.quote); closing == len(d.data) {
			return nil, closing
		}
		if closing+1 < len(d.data) && d.data[closing+1] == d.quote {
			d.scratch, from = append(d.scratch, d.data[from:closing+1]...), closing+2
			continue
		}
		if len(d.scratch) == copied {
			return d.data[from:closing], closing
		}
		d.scratch = append(d.scratch, d.data[from:closing]...)
		return d.scratch[copied:], closing
	}
}

// appendField fills the field in place. A literal of five members is built aside and copied, which slows reading by a fifth.
func appendField(fields []Field, text []byte, quoted bool) []Field {
	fields = append(fields, Field{})
	last := &fields[len(fields)-1]
	last.Text, last.Quoted = text, quoted
	return fields
}
