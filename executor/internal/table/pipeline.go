package table

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"hash"
	"io"
	"runtime"
	"strings"
	"sync"

	"github.com/workpile/workpile/executor/files"
	"github.com/workpile/workpile/executor/internal/crash"
	"github.com/workpile/workpile/executor/internal/record"
)

const (
	pieceFields = 16 << 10
	pieceBytes  = 256 << 10
	// maxConverters is more than one writer can keep up with.
	maxConverters = 4
)

// A Piece is some consecutive records of a large file: first as read, then converted.
type Piece struct {
	// Offset is how far into the file the reader had got.
	Offset int64
	// Content is set if a commit is to follow the piece. It is the hash of the file if that IsLast, else of the records so far.
	Content []byte
	IsLast  bool
	// Err follows the piece's records.
	Err error

	block Block
	notes notes
	// rows is shared by the pieces under one header.
	rows      *conversion
	text      []byte
	fields    []record.Field
	records   []record.Record
	bad       map[int]*Error
	converted chan struct{}
}

var pieces = sync.Pool{New: func() any { return &Piece{converted: make(chan struct{}, 1)} }}

// Span gives the piece's rows and rejects.
func (p *Piece) Span() Span {
	return Span{block: &p.block, plan: p.rows.plan, place: p.rows.place, to: p.block.end(), notes: p.notes}
}

func (p *Piece) release() {
	if cap(p.text) > 4*pieceBytes {
		return
	}
	p.block.Reset()
	*p = Piece{block: p.block, text: p.text[:0], fields: p.fields[:0], records: p.records[:0], converted: p.converted}
	pieces.Put(p)
}

// keep copies text out of the reader's buffer. Earlier copies stay valid if the piece's own has to grow.
func (p *Piece) keep(text []byte) []byte {
	start := len(p.text)
	p.text = append(p.text, text...)
	return p.text[start:]
}

func (p *Piece) hold(rec *record.Record, bad *Error) {
	raw, first := p.keep(rec.Raw), len(p.fields)
	if bad != nil {
		if p.bad == nil {
			p.bad = map[int]*Error{}
		}
		p.bad[len(p.records)] = bad
	} else if rec.Raw == nil {
		p.fields = append(p.fields, rec.Fields...) // a blob, after which the reader leaves its buffer alone
	} else {
		for _, field := range rec.Fields {
			// Most fields are a part of the raw record, and two slices of one array differ in capacity by their distance.
			if at := cap(rec.Raw) - cap(field.Text); len(field.Text) > 0 && at >= 0 && at+len(field.Text) <= len(raw) && &rec.Raw[at] == &field.Text[0] {
				field.Text = raw[at : at+len(field.Text)]
			} else {
				field.Text = p.keep(field.Text)
			}
			p.fields = append(p.fields, field)
		}
	}
	p.records = append(p.records, record.Record{Line: rec.Line, Fields: p.fields[first:], Raw: raw})
}

func (p *Piece) convert(rows *conversion) {
	p.Err = cmp.Or(crash.Guarded(func() (err error) {
		for i := 0; err == nil && i < len(p.records); i++ {
			err = rows.add(&p.block, &p.records[i], p.bad[i])
		}
		return err
	})(), p.Err)
	p.notes, rows.notes = rows.notes, notes{}
	p.converted <- struct{}{}
}

// A Pipeline reads one file on one goroutine and converts it on several, a few pieces ahead of its writer.
type Pipeline struct {
	mapper *Mapper
	file   *files.File
	in     *files.Input
	reader *record.Reader
	// firstHeader is kept, since the reader runs ahead.
	firstHeader record.Header
	// commitRows is how many records come between commits, or 0. prefix hashes those read so far.
	commitRows int
	prefix     hash.Hash

	refused map[int64]*Error
	// rows converts the records under the header last read. waiting is the first of them, until a piece holds it.
	rows    *conversion
	waiting struct {
		record *record.Record
		bad    *Error
	}

	current *Piece
	ordered chan *Piece
	// taken tells the reader that the writer has moved on from a piece.
	taken   chan struct{}
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// ErrPrefixChanged means that a file does not start with the Committed records.
var ErrPrefixChanged = errors.New("the file has changed within the rows that commit_rows has already committed")

// Committed is the part of a file that commit_rows has loaded, with the Content of its last piece.
type Committed struct {
	Records int64
	Content []byte
}

// StartPipeline reads the header, and passes over what is committed. The refused lines become rejects.
func (m *Mapper) StartPipeline(ctx context.Context, f *files.File, refused map[int64]*Error, committed Committed) (*Pipeline, error) {
	reader := m.reader()
	in, err := StartReading(ctx, f, reader)
	if err != nil {
		return nil, err
	}
	p := &Pipeline{mapper: m, file: f, in: in, reader: reader, firstHeader: *reader.Header(), refused: refused, commitRows: m.keys.CommitRows, prefix: sha256.New()}
	ctx, p.cancel = context.WithCancel(ctx)
	io.WriteString(p.prefix, strings.Join(reader.Names(), "\n")) //nolint:errcheck // A hash never fails.
	if err = p.skip(committed); err == nil {
		err = p.takeHeader(ctx)
	}
	if err != nil {
		p.Stop()
		return nil, err
	}
	converters := min(max(runtime.GOMAXPROCS(0)-1, 1), maxConverters)
	unconverted := make(chan *Piece, converters)
	p.ordered, p.taken = make(chan *Piece, converters+1), make(chan struct{}, 1)
	p.running.Go(func() { p.read(ctx, unconverted) })
	for range converters {
		p.running.Go(func() {
			var shared, rows *conversion
			for next := range unconverted {
				if next.rows != shared {
					shared, rows = next.rows, next.rows.fork()
				}
				next.convert(rows)
			}
		})
	}
	return p, nil
}

func (p *Pipeline) takeHeader(ctx context.Context) (err error) {
	p.rows, err = p.mapper.newConversion(ctx, p.file, p.reader, p.refused)
	return err
}

// Stop ends the reading, and closes the file.
func (p *Pipeline) Stop() {
	p.cancel()
	p.running.Wait()
	p.in.Close()
	p.mapper.readers.Put(p.reader)
}

func (p *Pipeline) hashRecord(rec *record.Record) {
	var length [binary.MaxVarintLen64]byte
	p.prefix.Write(binary.AppendUvarint(length[:0], uint64(len(rec.Raw))))
	p.prefix.Write(rec.Raw)
	if rec.NewHeader != nil {
		p.prefix.Write([]byte(strings.Join(rec.NewHeader.Names, "\n")))
	}
}

// skip checks only the committed records, so a bad one further on may have been mended.
func (p *Pipeline) skip(committed Committed) error {
	for range committed.Records {
		rec, _, err := nextRecord(p.reader)
		if errors.Is(err, io.EOF) {
			return ErrPrefixChanged
		} else if err != nil {
			return err
		}
		p.hashRecord(rec)
	}
	if committed.Records > 0 && !bytes.Equal(p.prefix.Sum(nil), committed.Content) {
		return ErrPrefixChanged
	}
	return nil
}

func (p *Pipeline) read(ctx context.Context, unconverted chan<- *Piece) {
	defer close(unconverted)
	defer close(p.ordered)
	for uncommitted, more := 0, true; more; {
		next := pieces.Get().(*Piece)
		next.Err = crash.Guarded(func() error { return p.fill(ctx, next, &uncommitted) })()
		next.Offset, more = p.in.Offset(), !next.IsLast && next.Err == nil
		huge := len(next.text) > 4*pieceBytes
		select {
		case p.ordered <- next:
			unconverted <- next
		case <-ctx.Done():
			return
		}
		// Records of many megabytes do not queue up.
		for huge && more && len(p.ordered) > 0 {
			select {
			case <-p.taken:
			case <-ctx.Done():
				return
			}
		}
	}
}

func (p *Pipeline) fill(ctx context.Context, next *Piece, uncommitted *int) error {
	for next.rows = p.rows; len(next.fields)+len(next.bad) < pieceFields && len(next.text) < pieceBytes; {
		rec, bad, err := p.waiting.record, p.waiting.bad, error(nil)
		if p.waiting.record = nil; rec == nil {
			if rec, bad, err = nextRecord(p.reader); err == nil && rec.NewHeader != nil {
				p.waiting.record, p.waiting.bad = rec, bad
				return p.takeHeader(ctx)
			}
		}
		if err != nil {
			if errors.Is(err, io.EOF) {
				next.Content, err = p.in.Finish()
				next.IsLast = true
			}
			return err
		}
		if next.hold(rec, bad); p.commitRows == 0 {
			continue
		}
		p.hashRecord(rec)
		if *uncommitted++; *uncommitted == p.commitRows {
			*uncommitted, next.Content = 0, p.prefix.Sum(nil)
			return p.file.Verify(ctx)
		}
	}
	return nil
}

// Next returns the next piece, converted. It is valid until the next call.
func (p *Pipeline) Next() (*Piece, error) {
	if p.current != nil {
		p.current.release()
		p.current = nil
	}
	next, open := <-p.ordered
	if !open {
		return nil, context.Canceled
	}
	select {
	case p.taken <- struct{}{}:
	default:
	}
	<-next.converted
	p.current = next
	return next, nil
}
