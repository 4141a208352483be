package load

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/workpile/workpile/executor/files"
	"github.com/workpile/workpile/executor/ledger"
)

// A scan compares files with the ledger.
type scan struct {
	loader      *Loader
	destination *destination
	standing    ledger.Standing
	summary     Summary
}

// newScan returns nil if no file had a row to make the table from.
func (l *Loader) newScan(ctx context.Context) (*scan, error) {
	standing, err := l.Standing(ctx)
	if d := l.known.Load(); d != nil && err == nil {
		return &scan{loader: l, destination: d, standing: standing}, nil
	}
	return nil, err
}

// Scan emits the files that have yet to be loaded, some at a time, and finishes interrupted archive moves.
// Fewer than min_files is an error, which comes after the last emit.
func (l *Loader) Scan(ctx context.Context, emit func([]*files.File) error) (Summary, error) {
	if err := l.createFromPatterns(ctx); err != nil {
		return Summary{}, err
	}
	s, err := l.newScan(ctx)
	if s == nil {
		return Summary{}, err // with no error, create_table has found the files that it needs, but none with a row
	}
	l.scanned.Store(&s.standing)
	// Only the files that are to be loaded wait.
	settler := files.Settler{Settling: l.options.Settling(), Visit: func(pending []*files.File) error {
		s.summary.Pending += int64(len(pending))
		return emit(pending)
	}}
	unmatched := l.walker.Names()
	err = l.walker.Chunks(ctx, func(found []*files.File) error {
		pending, err := s.compare(ctx, found)
		if err != nil {
			return err
		}
		unmatched = unmatched.Unmatched(pending...)
		return settler.Add(ctx, pending)
	})
	if err == nil {
		err = settler.Finish(ctx)
	}
	if err == nil && l.traits.Reloads {
		if len(settler.Restless) > 0 {
			return s.summary, fmt.Errorf("%s is still being written, and %s needs every file", settler.Restless[0].Path, l.options.Keys.Mode)
		}
		err = s.endArchiving(ctx)
	}
	if err != nil {
		return s.summary, err
	}
	s.summary.Unsettled = int64(len(settler.Restless))
	s.summary.Matched = s.summary.Pending + s.summary.Loaded + s.summary.Skipped + s.summary.Unsettled
	return s.summary, l.requireFiles(s.summary.Matched, unmatched)
}

// requireFiles refuses a scan that has found too few files, or would replace a table without those of some pattern.
func (l *Loader) requireFiles(matched int64, unmatched *files.Walker) error {
	if l.needsRows() && unmatched != nil && len(l.options.Patterns) > 0 {
		return errEmpty("no file matches %s", unmatched)
	}
	return l.walker.Require(matched, l.options.Keys.MinFiles)
}

// latest finds each file's latest entry among those that the next Begin will keep. A mode that reloads keeps
// none, but for files on their way to the archive: after that, the same file is a new delivery.
func (s *scan) latest(ctx context.Context, found []*files.File) ([]*ledger.Entry, error) {
	l, latest := s.loader, make([]*ledger.Entry, len(found))
	if l.traits.Reloads && (s.standing.State != ledger.Archiving || !l.walker.HasArchive()) {
		return latest, nil
	}
	return latest, patiently.Do(ctx, func() error {
		histories, err := s.destination.target.Histories(ctx, l.db, found)
		for i, history := range histories {
			latest[i] = history.Of(l.Root(), found[i].Path).Where(func(e *ledger.Entry) bool { return e.Confirmed || !l.traits.Empties }).Latest()
		}
		return err
	})
}

// compare returns the files that are to be loaded.
func (s *scan) compare(ctx context.Context, found []*files.File) (pending []*files.File, err error) {
	l := s.loader
	latest, err := s.latest(ctx, found)
	if err != nil {
		return nil, err
	}
	var restamped []*ledger.Entry
	for i, f := range found {
		verdict, err := l.judge(ctx, f, latest[i])
		switch {
		case files.Vanished(err):
		case err != nil: // its load will say what is wrong
			pending = append(pending, f)
		case verdict == isLoaded && l.archives(f, latest[i]):
			// Otherwise one file that will not move would keep all others from loading. Archive reports it.
			if err := s.archive(ctx, f, latest[i]); err != nil && l.traits.Reloads {
				return nil, err
			} else if err != nil {
				s.summary.Loaded++
			}
		case l.traits.Reloads:
			pending = append(pending, f)
		case verdict == isLoaded:
			s.summary.Loaded++
			if latest[i].Stamp != f.Stamp || f.Version.Contradicts(latest[i].Version) {
				latest[i].Stamp, latest[i].Version = f.Stamp, f.Version
				restamped = append(restamped, latest[i])
			}
		case verdict == isChanged && l.options.Keys.OnChange == "skip":
			s.summary.Skipped++
		default:
			pending = append(pending, f)
		}
	}
	return pending, patiently.Do(ctx, func() error { return s.destination.target.Restamp(ctx, restamped) })
}

// Archive moves the confirmed files that the patterns match, and others that lie elsewhere, and counts them.
func (l *Loader) Archive(ctx context.Context, others ...*files.File) (int64, error) {
	if !l.walker.HasArchive() {
		return 0, nil
	}
	s, err := l.newScan(ctx)
	if s == nil {
		return 0, err
	}
	move := func(found []*files.File) error {
		latest, err := s.latest(ctx, found)
		for i := 0; err == nil && i < len(found); i++ {
			if e := latest[i]; e != nil && e.Complete && e.Stamp.Size == found[i].Size && l.archives(found[i], e) {
				err = s.archive(ctx, found[i], e)
			}
		}
		return err
	}
	for chunk := range slices.Chunk(l.walker.Existing(ctx, others), files.Chunk) {
		if err := move(chunk); err != nil {
			return s.summary.Archived, err
		}
	}
	if err := l.walker.Chunks(ctx, move); err != nil {
		return s.summary.Archived, err
	}
	return s.summary.Archived, s.endArchiving(ctx)
}

func (s *scan) archive(ctx context.Context, f *files.File, e *ledger.Entry) error {
	moved, err := s.loader.walker.MoveToArchive(ctx, f, e.Content)
	if moved {
		s.summary.Archived++
	}
	return err
}

// endArchiving records that every confirmed file has been moved.
func (s *scan) endArchiving(ctx context.Context) error {
	if s.standing.State != ledger.Archiving || !s.loader.walker.HasArchive() {
		return nil
	}
	err := patiently.Do(ctx, func() error {
		return s.loader.change(ctx, s.destination, s.standing, s.standing.In(ledger.Confirmed), nil)
	})
	if errors.Is(err, ledger.ErrStaleEpoch) {
		return nil
	}
	return err
}
