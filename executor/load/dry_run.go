package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/files"
	"github.com/workpile/workpile/executor/internal/table"
	"github.com/workpile/workpile/executor/ledger"
)

// A dryRun takes a load's own steps, with a ledger that is only read and a walker that moves nothing.
type dryRun struct {
	loader  *Loader
	sample  Sample
	preview *Preview
	// destination is nil until there is a table, or the plan of one.
	destination *destination
	// read counts the files that have been.
	read int
}

// DryRun reads and converts what a load would, and writes nothing. An error means that the load could not start.
func DryRun(ctx context.Context, db *database.DB, options *Options, roots files.Roots, sample Sample) (*Preview, error) {
	l, err := newLoader(ctx, db, new(*options), roots, true)
	if err != nil {
		return nil, err
	}
	r := &dryRun{loader: l, sample: sample, preview: &Preview{Table: string(options.Keys.Table), readings: map[string]*Reading{}}}
	if err := r.describe(ctx); err != nil {
		return nil, err
	}
	found, err := r.scan(ctx)
	if err != nil {
		return nil, err
	}
	if r.destination == nil {
		if r.preview.Fault = cmp.Or(r.preview.Fault, r.planTable(ctx, found)); r.destination == nil {
			r.preview.Files = append(r.preview.Files, previews(found)...)
			return r.preview, ctx.Err()
		}
	}
	for chunk := range slices.Chunk(r.inOrder(found), files.Chunk) {
		if err := r.tryAll(ctx, chunk); err != nil {
			return nil, err
		}
	}
	if l.traits.Publishes && sample == (Sample{}) && len(r.preview.Faults()) == 0 {
		r.preview.Fault = l.checkRows(ctx, r.destination)
	}
	return r.preview, ctx.Err()
}

// scan returns the files that are not known to be loaded, once they have settled.
func (r *dryRun) scan(ctx context.Context) (found []*files.File, err error) {
	l, p := r.loader, r.preview
	settler := files.Settler{Settling: l.options.Settling(), Visit: func(settled []*files.File) error {
		found = append(found, settled...)
		return nil
	}}
	var matched int64
	unmatched := l.walker.Names()
	err = l.walker.Chunks(ctx, func(chunk []*files.File) error {
		pending, archived, err := r.compare(ctx, chunk)
		if err != nil {
			return err
		}
		matched, unmatched = matched+int64(len(chunk)-archived), unmatched.Unmatched(pending...)
		return settler.Add(ctx, pending)
	})
	if err == nil {
		err = settler.Finish(ctx)
	}
	for _, f := range settler.Restless {
		p.Files = append(p.Files, &FilePreview{Path: f.Path, Result: Result{Warning: files.ErrBusy.Error()}})
		if l.traits.Reloads {
			p.Fault = fmt.Errorf("%s is still being written, and %s needs every file", f.Path, l.options.Keys.Mode)
		}
	}
	p.NoFiles = l.requireFiles(matched, unmatched)
	return found, err
}

func (r *dryRun) compare(ctx context.Context, found []*files.File) (pending []*files.File, archived int, err error) {
	if r.destination == nil {
		return found, 0, nil
	}
	l, s := r.loader, &scan{loader: r.loader, destination: r.destination}
	if s.standing, err = r.destination.target.Standing(ctx, l.db); err != nil {
		return nil, 0, err
	}
	latest, err := s.latest(ctx, found)
	for i := 0; err == nil && i < len(found); i++ {
		f, e := found[i], latest[i]
		if verdict, _ := l.judge(ctx, f, e); verdict != isLoaded || l.traits.Reloads && !l.archives(f, e) {
			pending = append(pending, f) // its load says what is wrong with one that cannot be read
			continue
		} else if l.archives(f, e) {
			archived++
		}
		r.preview.Files = append(r.preview.Files, &FilePreview{Path: f.Path, Result: Result{Outcome: AlreadyLoaded, RowsLoaded: e.Loaded, RowsRejected: e.Rejected}})
	}
	return pending, archived, err
}

// inOrder sorts files as a pile gives them out.
func (r *dryRun) inOrder(found []*files.File) []*files.File {
	return slices.SortedFunc(slices.Values(found), func(a, b *files.File) int {
		byKey := 0
		switch r.loader.options.Keys.Order {
		case "size":
			byKey = cmp.Compare(b.Size, a.Size)
		case "time":
			byKey = cmp.Compare(a.ModifiedNS, b.ModifiedNS)
		}
		return cmp.Or(cmp.Compare(a.Priority, b.Priority), byKey, cmp.Compare(a.Path, b.Path))
	})
}

func previews(found []*files.File) []*FilePreview {
	all := make([]*FilePreview, len(found))
	for i, f := range found {
		all[i] = &FilePreview{Path: f.Path}
	}
	return all
}

func (r *dryRun) batch() *batchLoad {
	d := r.destination
	return &batchLoad{loader: r.loader, keys: &r.loader.options.Keys, destination: d, mapper: d.mapper, entries: d.entries, id: -1}
}

func (r *dryRun) tryAll(ctx context.Context, found []*files.File) error {
	shown := previews(found)
	r.preview.Files = append(r.preview.Files, shown...)
	if r.sample.Files > 0 {
		found = found[:min(len(found), r.sample.Files-r.read)]
	}
	if r.read += len(found); len(found) == 0 {
		return nil
	}
	results := make([]Result, len(found))
	jobs, err := r.batch().prepare(ctx, found, results)
	if err == nil && r.loader.options.Keys.ExtraColumns == "add" {
		jobs, err = r.planColumns(ctx, jobs)
	}
	for i := 0; err == nil && i < len(results); i++ {
		if len(jobs) > 0 && jobs[0].result == &results[i] {
			err, jobs = r.try(ctx, jobs[0], shown[i]), jobs[1:]
		}
		shown[i].Result = results[i]
	}
	return err
}

// try gives a job the result that loading it would.
func (r *dryRun) try(ctx context.Context, j *job, shown *FilePreview) error {
	b := r.batch()
	var outgrown table.Lengths
	var fault error
	if j.file.Size > 0 || b.keys.Trailer != nil {
		outgrown, fault = r.inspect(ctx, b, j, shown)
	}
	if j.result.Outcome != NotTried {
		return nil
	}
	if fault == nil && !b.loader.traits.Empties {
		fault = b.checkMovedParts(ctx, j)
	}
	layout := *b.destination.layout.Load()
	if fault == nil {
		_, fault = b.fit(&layout, j)
	}
	twins, err := b.findTwins(ctx, b.loader.db, []*job{j})
	if err != nil {
		return err
	}
	t, isTwin := twins[j]
	if fault == nil && isTwin {
		fault = b.twinFault(t)
	}
	switch {
	case fault != nil:
		j.fail(ctx, fault)
		j.result.RowsRejected = j.entry.Rejected
	case isTwin:
		passed := j.asTwin(t)
		b.entries.Pretend(passed.entry, passed.packings())
		b.succeed(ctx, passed, &passed.entry)
		shown.Rejects = nil
	default:
		j.entry.Complete, j.written = true, true
		b.destination.layout.Store(&layout)
		b.entries.Pretend(j.entry, j.packings())
		b.succeed(ctx, j, &j.entry)
		return r.planLengths(ctx, outgrown)
	}
	return nil
}

// inspect fills in the job's entry, and returns the columns that the file outgrows, and its fault.
func (r *dryRun) inspect(ctx context.Context, b *batchLoad, j *job, shown *FilePreview) (table.Lengths, error) {
	before := cmp.Or(j.partial, &ledger.Entry{})
	in, fault := b.mapper.Inspect(ctx, j.file, committedIn(j.partial), before.Rejected, r.sample.Rows)
	if errors.Is(fault, table.ErrPrefixChanged) {
		if j.partial = nil; !b.onChange(j, fault.Error()) {
			return nil, nil
		}
		return r.inspect(ctx, b, j, shown)
	}
	for _, reading := range in.Readings {
		r.addReading(shown, reading)
	}
	j.entry.Loaded, j.entry.Rejected, j.entry.Content = before.Loaded+in.Rows, before.Rejected+in.Rejected, in.Content
	j.layout, shown.Rejects = in.Layout, in.Rejects
	if in.Content != nil && j.partial == nil && j.entry.Records() > 0 {
		if j.setContent(in.Content); b.knowsByPlain(j) {
			b.unpack(ctx, j)
		}
	}
	return in.Outgrown, fault
}
