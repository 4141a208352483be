package load

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"

	"github.com/workpile/workpile/executor/files"
	"github.com/workpile/workpile/executor/internal/record"
	"github.com/workpile/workpile/executor/internal/table"
	"github.com/workpile/workpile/executor/ledger"
)

// This file finds the entries that a file has under an earlier path, where its bytes differ and so show no twin.

// underPaths returns each file's entries under the first of its other paths that has any.
func (l *Loader) underPaths(ctx context.Context, from ledger.Querier, target *ledger.Target, named []*files.File, pathsOf func(*files.File) []string) ([]ledger.History, error) {
	var others []*files.File
	var owners []int
	for i, f := range named {
		for _, path := range pathsOf(f) {
			others, owners = append(others, &files.File{Path: path}), append(owners, i)
		}
	}
	histories, err := target.Histories(ctx, from, others)
	if err != nil {
		return nil, err
	}
	found := make([]ledger.History, len(named))
	for i, history := range histories {
		if len(found[owners[i]]) == 0 {
			found[owners[i]] = history.Of(l.Root(), others[i].Path)
		}
	}
	return found, nil
}

// findEarlier looks up the jobs whose own path has no entry.
func (b *batchLoad) findEarlier(ctx context.Context, jobs []*job, histories []ledger.History) error {
	for _, j := range jobs {
		if b.loader.traits.Reloads && j.missing == nil {
			b.yieldToPlain(ctx, j)
		}
	}
	if b.loader.traits.Reloads || b.loader.traits.Merges { // neither keeps a file's rows beside its new ones
		return nil
	}
	var unknown []*job
	var named []*files.File
	for i, j := range jobs {
		if len(histories[i]) == 0 && j.missing == nil {
			unknown, named = append(unknown, j), append(named, j.file)
		}
	}
	direct, err := b.loader.underPaths(ctx, b.loader.db, b.entries, named, b.loader.Root().DirectPaths())
	if err != nil {
		return err
	}
	plain, err := b.loader.underPaths(ctx, b.loader.db, b.entries, named, func(f *files.File) []string {
		if !record.IsCompressed(f.Path) {
			return nil
		}
		return []string{f.Path[:len(f.Path)-len(filepath.Ext(f.Path))]}
	})
	if err != nil {
		return err
	}
	for i, j := range unknown {
		j.direct = direct[i]
		if e := plain[i].Latest(); e != nil && (e.Records() > 0 || e.IsAlias()) && unpacksTo(ctx, j.file, e.Content) {
			j.plain = e
		}
	}
	if err := b.findZipped(ctx, unknown); err != nil {
		return err
	}
	for _, j := range unknown {
		b.yieldToPlain(ctx, j)
	}
	return b.findUnpacked(ctx, unknown, named)
}

// unpacksTo leaves it to the file's load to say why it cannot be read.
func unpacksTo(ctx context.Context, f *files.File, content []byte) bool {
	in, err := f.Open(ctx)
	if err != nil {
		return false
	}
	defer in.Close()
	plain, err := hashPlain(record.Decompress(in, f.Name))
	return err == nil && bytes.Equal(plain.hash, content)
}

// checkMovedParts refuses a file that commit_rows began under another path. Once it is mended it is that entry's twin no more.
func (b *batchLoad) checkMovedParts(ctx context.Context, j *job) error {
	if b.keys.CommitRows == 0 || len(j.own) > 0 || b.loader.traits.Merges {
		return nil
	}
	parts, err := b.entries.Parts(ctx)
	for _, e := range parts {
		// Under its own path, a rival has just begun it, and the key will say so.
		if b.loader.Root().SameFile(j.file.Path, e.Path) || !b.loader.walker.HasMovedFrom(ctx, j.file, e.Path, true) {
			continue
		}
		if pipeline, differs := b.mapper.StartPipeline(ctx, j.file, nil, committedIn(e)); differs == nil {
			pipeline.Stop()
			return table.Blame(ctx, j.file, errMovedPart(e))
		}
	}
	return err
}

func errMovedPart(e *ledger.Entry) error {
	return fmt.Errorf("it starts with the %d rows that commit_rows has loaded from %s: let it finish under that path, or forget that path and delete those rows", e.Loaded, e.Path)
}
