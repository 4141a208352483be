package load

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/workpile/workpile/catalog/spec"
	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/files"
	"github.com/workpile/workpile/executor/internal/table"
	"github.com/workpile/workpile/executor/ledger"
)

// A batchLoad is one call of Load.
type batchLoad struct {
	loader      *Loader
	keys        *spec.Load
	mapper      *table.Mapper
	writer      table.Writer
	destination *destination
	entries     *ledger.Target
	rows        ledger.Rows
	slot        int
	epoch       ledger.Epoch
	progress    func(rows, bytes int64)
	// id marks the entries that this call writes, which settles a commit that got no answer.
	id int64
}

// A job is one file of a batch, and the entry that it is to get.
type job struct {
	file   *files.File
	result *Result
	// missing is why the file cannot be seen, if it cannot.
	missing error
	entry   ledger.Entry
	// content is the SHA-256 of the whole file, once that is known and if the file may have rows.
	content []byte
	// unpacked is what a packed file holds, once that is known.
	unpacked []plainContent
	layout   table.Layout
	// twin is the path under which the table has the content, if the file is passed over for that.
	twin string
	// own are the file's earlier entries, and replaces those whose rows are to go.
	own, replaces ledger.History
	// direct are its entries from before it was reached through a root or a link, and plain the one from before it was packed or unpacked.
	direct ledger.History
	plain  *ledger.Entry
	// overlap is the fault of a new file that shares rows with another, packed or not, and cannot be passed over.
	overlap error
	// partial is the incomplete entry to go on from, if there is one.
	partial *ledger.Entry
	// alone keeps the job out of any group.
	alone bool
	// written says that the job has tried to write its entry.
	written bool
	// committed counts the rows that commit_rows has left in the table, come what may, and setAside the rejects among them.
	committed, setAside int64
	// isFurther says that this load has committed some of them.
	isFurther bool
	// refused are the lines that are set aside because the server would not take them.
	refused map[int64]*FileError
	// span is where a small file's rows lie in its group's block.
	span table.Span
}

// Load loads a batch of any size, in order, and returns a result for each file. A bad file is a result.
// An error is the destination's, the store's, the context's or ledger.ErrStaleEpoch; the results still hold.
func (l *Loader) Load(ctx context.Context, batch Batch) ([]Result, error) {
	results := make([]Result, len(batch.Files))
	if err := l.createFromNamed(ctx, batch.Files); err != nil {
		return results, err
	}
	b, err := l.newBatchLoad(batch)
	chunk := files.Chunk
	if err == nil && b.writer.FeedsColumnstore() {
		chunk = ColumnstoreFiles
	}
	for start := 0; err == nil && start < len(results); start += chunk {
		end := min(start+chunk, len(results))
		var jobs []*job
		if jobs, err = b.prepare(ctx, batch.Files[start:end], results[start:end]); err == nil && l.options.Keys.ExtraColumns == "add" {
			jobs, err = b.addColumns(ctx, jobs)
		}
		if err == nil && len(jobs) > 0 {
			err = b.loadLengthening(ctx, jobs)
		}
	}
	if err != nil && b != nil && l.traits.Publishes { // the work table goes with its run
		if s, unread := l.Standing(ctx); unread == nil && (s.Epoch != batch.Epoch || s.State != ledger.Filling) {
			err = ledger.ErrStaleEpoch
		}
	}
	return results, err
}

func (l *Loader) newBatchLoad(batch Batch) (*batchLoad, error) {
	d := l.known.Load()
	if d == nil {
		return nil, errors.New("create_table: no file has a row or a header to make the table from")
	}
	if !l.options.HasSlots() {
		batch.Slot = 1
	} else if batch.Slot < 1 || batch.Slot > len(d.tables) {
		return nil, fmt.Errorf("slot %d is not from 1 to max_parallel, %d", batch.Slot, len(d.tables))
	}
	if batch.Progress == nil {
		batch.Progress = func(int64, int64) {}
	}
	b := &batchLoad{loader: l, keys: &l.options.Keys, slot: batch.Slot, epoch: batch.Epoch, progress: batch.Progress, id: rand.Int64()}
	b.use(d)
	return b, nil
}

func (b *batchLoad) use(d *destination) {
	b.destination, b.mapper, b.writer, b.entries, b.rows = d, d.mapper, d.writers[b.slot-1], d.entries, d.rows()
}

// prepare returns the jobs of those files that the ledger does not settle.
func (b *batchLoad) prepare(ctx context.Context, named []*files.File, results []Result) ([]*job, error) {
	var jobs []*job
	var resolved, given, unseen []*files.File
	for i, file := range named {
		f, err := b.loader.walker.File(file.Path)
		switch {
		case err != nil:
		case len(f.Path) > files.MaxPathLength && len(utf16.Encode([]rune(f.Path))) > files.MaxPathLength:
			err = fmt.Errorf("the path has more than %d characters", files.MaxPathLength)
		case strings.ContainsRune(f.Path, '\uFFFD'): // which also finds invalid bytes
			err = errors.New("the file's name is not UTF-8: rename it")
		default:
			f.SourceSystem, f.Markers = file.SourceSystem, file.Markers
			jobs, resolved, given = append(jobs, &job{file: f, result: &results[i]}), append(resolved, f), append(given, file)
			continue
		}
		results[i] = Result{Outcome: Failed, Err: &FileError{Path: file.Path, Reason: err.Error()}}
	}
	for i, err := range b.loader.Root().Fetch(ctx, resolved) {
		if errors.Is(err, files.ErrUnavailable) {
			return nil, err
		}
		f, file := resolved[i], given[i]
		if jobs[i].missing = err; err == nil && (f.Size != file.Size || f.Modified().UnixMilli() != file.Modified().UnixMilli()) {
			unseen = append(unseen, f)
		}
	}
	if err := b.settle(ctx, jobs, unseen); err != nil {
		return nil, err
	}
	// The files were seen first: one that a rival has since archived is then in the ledger.
	var histories []ledger.History
	err := patiently.Do(ctx, func() (err error) {
		if histories, err = b.histories(ctx, jobs...); err != nil {
			return err
		}
		return b.findEarlier(ctx, jobs, histories)
	})
	if err != nil {
		return nil, err
	}
	var undecided []*job
	seen := make(map[int64]bool, len(jobs))
	for i := 0; i < len(jobs) && ctx.Err() == nil; i++ {
		j, hash := jobs[i], ledger.HashPath(jobs[i].file.Path)
		j.alone, seen[hash] = seen[hash], true // two in a group would take the same revision
		if j.entry.PathHash = hash; j.alone || b.decide(ctx, j, histories[i]) {
			undecided = append(undecided, j)
		}
	}
	return undecided, ctx.Err()
}

func filesOf(jobs []*job) []*files.File {
	named := make([]*files.File, len(jobs))
	for i, j := range jobs {
		named[i] = j.file
	}
	return named
}

func (b *batchLoad) histories(ctx context.Context, jobs ...*job) ([]ledger.History, error) {
	return b.entries.Histories(ctx, b.loader.db, filesOf(jobs))
}

// settle waits for the files that were written after their scan, or that had none.
func (b *batchLoad) settle(ctx context.Context, jobs []*job, unseen []*files.File) error {
	restless, err := b.loader.options.Settling().Settle(ctx, unseen...)
	for _, j := range jobs {
		if slices.Contains(restless, j.file) {
			j.missing = files.ErrBusy
		}
	}
	return err
}

// decide reports whether the file is to be loaded, and otherwise gives it its result.
func (b *batchLoad) decide(ctx context.Context, j *job, all ledger.History) bool {
	j.own, j.replaces, j.partial = all.Of(b.loader.Root(), j.file.Path), nil, nil
	j.content, j.unpacked, j.layout = nil, nil, table.Layout{}
	j.entry = ledger.Entry{
		PathHash: j.entry.PathHash, Revision: all.NextRevision(), Path: j.file.Path, Stamp: j.file.Stamp, Version: j.file.Version,
		Confirmed: !b.loader.traits.Confirms, BatchID: b.id,
	}
	latest := j.own.Latest()
	whole := latest != nil && latest.Complete
	switch {
	case whole && (latest.BatchID == b.id && latest.Stamp == j.file.Stamp || files.Vanished(j.missing)):
		b.succeed(ctx, j, latest)
		return false
	case j.missing != nil:
		j.fail(ctx, j.missing)
		return false
	}
	switch verdict, err := b.loader.judge(ctx, j.file, latest); {
	case verdict == isLoaded || whole && files.Vanished(err): // a rival has just archived it
		b.succeed(ctx, j, latest)
		return false
	case err != nil:
		j.fail(ctx, err)
		return false
	case verdict == isChanged:
		return b.onChange(j, "the file has changed since it was loaded")
	case verdict == isPartial:
		j.partial, j.alone = latest, true
	case latest == nil && j.overlap != nil:
		j.fail(ctx, j.overlap)
		return false
	case latest == nil && len(j.direct) > 0:
		if verdict, err := b.loader.judge(ctx, j.file, j.direct.Latest()); verdict == isChanged && err == nil {
			j.own = j.direct
			return b.onChange(j, "the file has changed since it was loaded as "+j.own.Latest().Path)
		}
	}
	return true
}

// onChange reports whether new content at a loaded path is to be loaded, and otherwise gives the result.
func (b *batchLoad) onChange(j *job, what string) bool {
	switch {
	case b.loader.traits.Reloads && j.own.Latest().Complete:
		*j.result = Result{Outcome: Skipped, Warning: what + " in this run; the next run loads it"}
	case b.keys.OnChange == "skip" || b.keys.OnChange == "append" && j.file.Size == 0:
		*j.result = Result{Outcome: Skipped, Warning: what}
	case b.keys.OnChange == "append":
		return true
	case b.keys.OnChange == "replace":
		j.replaces = j.own.Where(func(e *ledger.Entry) bool { return !e.Replaced })
		return true
	default:
		*j.result = Result{Outcome: Failed, Err: &FileError{Path: j.file.Path,
			Reason: what + ": set on_change to append if all of its rows are new, to replace if it takes the place of the earlier one, " +
				"as a file that has grown does, or to skip; or forget the file and delete its rows"}}
	}
	return false
}

// fail blames the file, unless the load is being stopped.
func (j *job) fail(ctx context.Context, err error) {
	if ctx.Err() != nil {
		return
	}
	fault := table.Blame(ctx, j.file, err)
	if j.committed > 0 {
		fault.Reason += fmt.Sprintf(" (commit_rows has left %d of its rows in the table)", j.committed)
	}
	*j.result = Result{Outcome: Failed, Err: fault, RowsLoaded: j.committed, RowsRejected: j.setAside, IsFurther: j.isFurther}
}

// succeed reports a file that has a committed entry, and archives it if that is confirmed.
func (b *batchLoad) succeed(ctx context.Context, j *job, e *ledger.Entry) {
	*j.result = Result{Outcome: AlreadyLoaded, RowsLoaded: e.Loaded, RowsRejected: e.Rejected}
	if j.written && e.BatchID == b.id {
		j.result.Outcome = Loaded
	}
	if j.twin != "" {
		j.result.Outcome, j.result.Warning = Skipped, "passed over, since it is loaded as "+j.twin
	}
	if j.missing == nil && b.loader.archives(j.file, e) {
		if _, err := b.loader.walker.MoveToArchive(ctx, j.file, e.Content); err != nil {
			j.result.Warning = err.Error()
		}
	}
}

// marked gives a span as the job's.
func (j *job) marked(span table.Span) table.Span {
	span.FileID, span.Origin = j.entry.FileID, table.Origin{ModifiedNS: j.file.ModifiedNS, Path: j.file.Path}
	return span
}

func (j *job) setContent(content []byte) {
	j.content, j.entry.Key = content, ledger.ContentKey(content)
}

func (j *job) appendRejects(into []ledger.Reject, rejects []table.Reject) []ledger.Reject {
	for _, r := range rejects {
		into = append(into, ledger.Reject{
			FileID: j.entry.FileID, Path: j.file.Path, Line: r.Fault.Line, Column: r.Fault.Column, Reason: r.Fault.Reason, Record: r.Raw,
		})
	}
	return into
}

// writeEntries inserts the jobs' entries, reads their ids if asked, and withdraws what they replace.
func (b *batchLoad) writeEntries(ctx context.Context, tx database.Tx, jobs []*job, needIDs bool) error {
	var entries, replaced, overruled ledger.History
	var packings []ledger.Packing
	for _, j := range jobs {
		packings = append(packings, j.packings()...)
		entries, replaced, j.written = append(entries, &j.entry), append(replaced, j.replaces...), true
		if b.loader.traits.Merges && j.twin == "" { // a file takes the place of its own earlier content, whatever its time
			overruled = append(overruled, j.own.Where(func(e *ledger.Entry) bool { return e.Stamp.ModifiedNS >= j.file.ModifiedNS })...)
		}
	}
	if err := b.entries.Insert(ctx, tx, entries, needIDs); err != nil {
		return err
	}
	if err := b.entries.InsertPackings(ctx, tx, packings); err != nil {
		return err
	}
	if err := b.destination.release(ctx, tx, overruled); err != nil {
		return err
	}
	return b.entries.Replace(ctx, tx, b.rows, replaced)
}

// commit is the only way in which rows reach a table: in one transaction with their ledger entries.
// What must hold between the files of different workers is checked for the jobs once the fence is held.
func (b *batchLoad) commit(ctx context.Context, jobs []*job, writeEntries, writeRows func(database.Tx) error) error {
	return b.loader.db.InTx(ctx, func(tx database.Tx) error {
		if err := writeEntries(tx); err != nil {
			return err
		}
		if err := writeRows(tx); err != nil {
			return err
		}
		if err := b.destination.target.Fence(ctx, tx, b.epoch, b.loader.traits.Empties); err != nil {
			return err
		}
		if err := b.checkTwins(ctx, tx, jobs); err != nil {
			return err
		}
		return b.keepLayout(ctx, tx, jobs)
	})
}
