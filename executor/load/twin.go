package load

import (
	"context"
	"fmt"
	"slices"

	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/internal/table"
	"github.com/workpile/workpile/executor/ledger"
)

// A twin is an entry with a file's content under another path.
type twin struct {
	entry *ledger.Entry
	// isSame says that it is plainly the same file: moved, renamed, or reached by another way.
	isSame bool
	// member is set if the entry has the content of only that member of a zip.
	member string
}

// loadsDuplicates reports whether any twin but the same file is to be loaded.
func (b *batchLoad) loadsDuplicates() bool {
	return b.keys.OnDuplicate == "load" || b.mapper.ReadsPath()
}

// findTwins gives the twin, if there is one, that keeps each job from loading. Within their transaction, jobs find each other.
func (b *batchLoad) findTwins(ctx context.Context, from ledger.Querier, jobs []*job) (map[*job]twin, error) {
	var entries []*ledger.Entry
	for _, j := range jobs {
		if j.content != nil {
			entries = append(entries, &j.entry)
		}
	}
	find := b.entries.Twins
	if _, areInserted := from.(database.Tx); areInserted && len(jobs) > 1 {
		find = b.entries.TwinsOfInserted
	}
	twins, err := find(ctx, from, entries, b.loadsDuplicates())
	if err != nil {
		return nil, err
	}
	repacked, err := b.findRepacked(ctx, from, jobs)
	found := map[*job]twin{}
	for _, j := range jobs {
		if j.content == nil {
			continue
		} else if j.plain != nil {
			found[j] = twin{entry: j.plain, isSame: true}
			continue
		}
		for _, t := range repacked[j] {
			if e := t.entry; !b.loader.Root().SameFile(j.file.Path, e.Path) {
				if t.member == "" || found[j].entry == nil {
					found[j] = t
				}
			} else if t.member == "" && b.appendsChanges() && e.Complete && len(j.own) > 0 && e.Revision == j.own.Latest().Revision {
				found[j] = twin{entry: e, isSame: true}
				break
			}
		}
		for _, e := range twins.Of(j.content) {
			if b.loader.Root().SameFile(j.file.Path, e.Path) {
				if b.isOldDelivery(j, e) {
					found[j] = twin{entry: e, isSame: true}
					break
				}
				continue // an earlier revision, for which on_change has spoken
			}
			mayLoad := b.keys.OnDuplicate == "load" || b.mapper.TellsApart(j.file.Path, e.Path)
			if e.Stamp == j.file.Stamp && b.loader.walker.HasMovedFrom(ctx, j.file, e.Path, !mayLoad) {
				found[j] = twin{entry: e, isSame: true}
				break
			} else if !mayLoad {
				found[j] = twin{entry: e}
			}
		}
	}
	return found, err
}

// isOldDelivery reports whether a file has been put back, with its time, after later ones of its name were appended.
func (b *batchLoad) isOldDelivery(j *job, e *ledger.Entry) bool {
	return b.appendsChanges() && e.Complete && e.Revision < j.entry.Revision && e.Stamp == j.file.Stamp
}

func (b *batchLoad) appendsChanges() bool {
	return b.keys.OnChange == "append" && !b.loader.traits.Merges
}

// checkTwins follows the fence, after which no twin can commit unseen.
func (b *batchLoad) checkTwins(ctx context.Context, tx database.Tx, jobs []*job) error {
	found, err := b.findTwins(ctx, tx, jobs)
	if err == nil && len(found) > 0 {
		return ledger.ErrRival
	}
	return err
}

// passOverTwins settles the jobs whose content the ledger has, and returns the others.
func (b *batchLoad) passOverTwins(ctx context.Context, jobs []*job) (left []*job, err error) {
	found, err := b.findTwins(ctx, b.loader.db, jobs)
	if err != nil || len(found) == 0 {
		return jobs, err
	}
	var passed []*job
	for _, j := range jobs {
		switch t, isTwin := found[j]; {
		case !isTwin:
			left = append(left, j)
		case b.twinFault(t) != nil:
			j.fail(ctx, b.twinFault(t))
		default:
			passed = append(passed, j.asTwin(t))
		}
	}
	if len(passed) == 0 {
		return left, nil
	}
	err = b.commit(ctx, nil, func(tx database.Tx) error { return b.writeEntries(ctx, tx, passed, false) }, func(database.Tx) error { return nil })
	if err != nil {
		return jobs, err
	}
	for _, j := range passed {
		b.succeed(ctx, j, &j.entry)
	}
	return left, nil
}

// twinFault is nil if a file with the twin may be passed over.
func (b *batchLoad) twinFault(t twin) error {
	switch {
	case t.member != "": // to pass the zip over would lose its other members
		return fmt.Errorf("its member %s has the same content as %s, or a member of that, which was read first: if it is a copy, take it out of the zip; "+
			"if its rows belong in the table again, set on_duplicate to load", t.member, t.entry.Path)
	case !t.entry.Complete:
		return errMovedPart(t.entry)
	case !t.isSame && b.keys.OnDuplicate != "skip":
		return fmt.Errorf("it has the same content as %s, which was read first: if it is a copy, remove it or set on_duplicate to skip; "+
			"if its rows belong in the table again, set on_duplicate to load", t.entry.Path)
	}
	return nil
}

// asTwin returns a job whose entry has no rows. It keeps later scans from reading the file.
func (j *job) asTwin(t twin) *job {
	passed := *j
	e := &passed.entry
	e.Content, e.Complete, e.Confirmed, e.Loaded, e.Rejected = j.content, true, t.entry.Confirmed, 0, 0
	if passed.twin = t.entry.Path; t.isSame {
		e.SameAs = t.entry.RowsID()
	}
	return &passed
}

// hashFirst reads a large file before it is loaded if that may spare the load, or if part of it will be committed.
func (b *batchLoad) hashFirst(ctx context.Context, j *job) error {
	if j.content != nil || j.partial != nil || j.file.Size == 0 {
		return nil
	}
	if b.knowsByPlain(j) {
		if b.unpack(ctx, j); j.content != nil {
			return nil
		}
	}
	if b.keys.CommitRows == 0 && j.plain == nil && !j.written { // an earlier try may have met a packed twin, which has another size
		if mayHaveTwin, err := b.entries.HasSize(ctx, j.file.Size); !mayHaveTwin {
			return err
		}
	}
	content, err := j.file.Hash(ctx)
	if err != nil {
		return table.Blame(ctx, j.file, err)
	}
	j.setContent(content)
	return nil
}

// withoutCopies moves to again all but the first of the jobs that share a content.
func withoutCopies(jobs, again []*job) (left, _ []*job) {
	seen := map[string]bool{}
	for _, j := range jobs {
		if j.content != nil && slices.ContainsFunc(j.contents(), func(p plainContent) bool { return seen[string(p.hash)] }) {
			again = append(again, j)
			continue
		}
		left = append(left, j)
		for _, p := range j.contents() {
			seen[string(p.hash)] = true
		}
	}
	return left, again
}
