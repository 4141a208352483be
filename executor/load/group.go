package load

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"slices"
	"sync"

	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/files"
	"github.com/workpile/workpile/executor/internal/crash"
	"github.com/workpile/workpile/executor/internal/table"
	"github.com/workpile/workpile/executor/ledger"
)

// Small files are converted whole before their transaction begins. Their entries are then written once,
// with hash and counts; a bad one never reaches the server; and SQLite's one writer never waits for a file.
const smallFile = 512 << 10

// For a columnstore, files share a transaction until they fill a rowgroup. With more files, their entries would make SQL Server lock the whole ledger.
const (
	smallForColumnstore = 32 << 20
	ColumnstoreFiles    = 4000
)

// A group is small files that share a transaction, or else one job that goes alone.
type group struct {
	block table.Block
	jobs  []*job
}

var groups = sync.Pool{New: func() any { return new(group) }}

func (g *group) release() {
	g.block.Reset()
	g.jobs = nil
	groups.Put(g)
}

// loadAll converts the next group while it writes one.
func (b *batchLoad) loadAll(ctx context.Context, jobs []*job) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ready := make(chan *group)
	go func() {
		defer close(ready)
		b.gather(ctx, jobs, ready)
	}()
	for g := range ready {
		switch {
		case err != nil:
		case g.jobs[0].alone:
			err = b.loadAlone(ctx, g.jobs[0])
		default:
			err = b.loadTogether(ctx, g.jobs)
		}
		g.release()
		if err = cmp.Or(err, ctx.Err()); err != nil {
			cancel()
		}
	}
	return cmp.Or(err, ctx.Err())
}

func (b *batchLoad) gather(ctx context.Context, jobs []*job, ready chan<- *group) {
	// Of the files' bytes, taken are in the group and left follow it.
	var taken, left int64
	newGroup := func() *group {
		g := groups.Get().(*group)
		g.block.Pack(b.writer.FeedsColumnstore())
		return g
	}
	g := newGroup()
	send := func() {
		if len(g.jobs) > 0 {
			ready <- g
			g, taken = newGroup(), 0
		}
	}
	for _, j := range jobs {
		left += j.file.Size
	}
	for _, j := range jobs {
		size := j.file.Size
		left -= size
		if ctx.Err() != nil {
			break
		}
		if !j.alone {
			err := crash.Guarded(func() error { return b.readWhole(ctx, j, &g.block) })()
			if errors.Is(err, table.ErrNotSmall) || files.Vanished(err) {
				j.alone = true // if a rival has archived it, the ledger will now say so
			} else if err != nil {
				j.fail(ctx, err)
				continue
			}
		}
		if j.alone {
			send()
		}
		// Too few files for another rowgroup join this one.
		if g.jobs, taken = append(g.jobs, j), taken+size; j.alone || g.block.IsFull() || g.block.HasRowgroup() && left >= taken {
			send()
		}
	}
	send()
	g.release()
}

// readWhole converts a small file into a block, and completes its entry.
func (b *batchLoad) readWhole(ctx context.Context, j *job, into *table.Block) (err error) {
	switch {
	case j.file.Size > smallFile && (!b.writer.FeedsColumnstore() || j.file.Size > smallForColumnstore):
		return table.ErrNotSmall
	case j.file.Size == 0 && b.keys.Trailer == nil:
		j.entry.Content = sha256.New().Sum(nil) // in no format has it a row, so it can be filled later
	default:
		if j.span, j.entry.Content, err = b.mapper.ReadWhole(ctx, j.file, j.refused, into); err != nil {
			return err
		} else if j.span.IsOutgrown() {
			return table.ErrNotSmall
		}
	}
	j.entry.Complete, j.entry.Loaded, j.entry.Rejected = true, j.span.Rows(), int64(len(j.span.Rejects()))
	if j.layout = j.span.Layout(); j.entry.Records() > 0 {
		if j.setContent(j.entry.Content); b.knowsByPlain(j) {
			b.unpack(ctx, j)
		}
	}
	b.progress(j.entry.Records(), j.file.Size)
	_, err = b.fit(new(*b.destination.layout.Load()), j)
	return err
}

// loadTogether commits small files, and halves them until one that the server refuses, or that contradicts another, is alone.
func (b *batchLoad) loadTogether(ctx context.Context, jobs []*job) error {
	var again []*job
	tried := false
	err := patiently.Do(ctx, func() (err error) {
		if tried {
			if jobs, again, err = b.sortOut(ctx, jobs, again); err != nil || len(jobs) == 0 {
				return err
			}
		}
		tried = true
		needIDs := b.keys.FileIDColumn != "" || slices.ContainsFunc(jobs, func(j *job) bool { return j.entry.Rejected > 0 })
		return b.commit(ctx, jobs,
			func(tx database.Tx) error { return b.writeEntries(ctx, tx, jobs, needIDs) },
			func(tx database.Tx) error { return b.writeSpans(ctx, tx, jobs) })
	})
	_, isUnfit := errors.AsType[*FileError](err)
	refused := len(jobs)
	if database.IsRefused(err) { // a twin's rows are refused for their keys before the twin can be seen
		if err := patiently.Do(ctx, func() (err error) {
			jobs, again, err = b.sortOut(ctx, jobs, again)
			return err
		}); err != nil {
			return err
		}
	}
	switch {
	case err == nil:
		for _, j := range jobs {
			b.succeed(ctx, j, &j.entry)
		}
	case !isUnfit && !database.IsRefused(err):
		return err
	case len(jobs) == 0:
	case refused == 1 && isUnfit:
		jobs[0].fail(ctx, err)
	case refused == 1:
		if b.setRefusedAside(ctx, jobs[0], err) {
			again = append(again, jobs[0])
		}
	default:
		for half := range slices.Chunk(jobs, (refused+1)/2) {
			if err := b.loadTogether(ctx, half); err != nil {
				return err
			}
		}
	}
	for _, j := range again {
		if err := b.loadAlone(ctx, j); err != nil {
			return err
		}
	}
	return nil
}

// sortOut asks the ledger which jobs are left, after a rival got there first or a commit got no answer.
// Those whose path has a rival's entry, or whose content another job has, are added to again.
func (b *batchLoad) sortOut(ctx context.Context, jobs, again []*job) (left, _ []*job, err error) {
	histories, err := b.histories(ctx, jobs...)
	if err != nil {
		return jobs, again, err
	}
	for i, j := range jobs {
		switch latest := histories[i].Latest(); {
		case latest == nil || latest.Revision < j.entry.Revision:
			left = append(left, j)
		case latest.BatchID == b.id && latest.Path == j.file.Path:
			b.succeed(ctx, j, latest)
		default:
			again = append(again, j)
		}
	}
	if left, err = b.passOverTwins(ctx, left); err == nil {
		left, again = withoutCopies(left, again)
	}
	return left, again, err
}

func (b *batchLoad) writeSpans(ctx context.Context, tx database.Tx, jobs []*job) error {
	var rejects []ledger.Reject
	spans := make([]table.Span, len(jobs))
	for i, j := range jobs {
		spans[i], rejects = j.marked(j.span), j.appendRejects(rejects, j.span.Rejects())
	}
	if b.loader.traits.Merges {
		slices.SortFunc(spans, func(a, b table.Span) int { return a.Origin.Compare(b.Origin) })
	}
	if err := b.writer.WriteAll(ctx, tx, spans...); err != nil {
		return err
	}
	return b.entries.InsertRejects(ctx, tx, rejects)
}
