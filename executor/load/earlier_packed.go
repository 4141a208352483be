package load

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/workpile/workpile/executor/files"
	"github.com/workpile/workpile/executor/internal/record"
	"github.com/workpile/workpile/executor/ledger"
)

// packedPaths are those from which the usual tools unpack a file to a path.
func packedPaths(plain string) []string {
	paths := []string{plain + ".gz", plain + ".zst", plain + ".zip"}
	directory := strings.LastIndexAny(plain, `/\`)
	if extension := path.Ext(plain[directory+1:]); extension != "" {
		paths = append(paths, strings.TrimSuffix(plain, extension)+".zip")
	}
	if directory > 0 {
		paths = append(paths, plain[:directory]+".zip")
	}
	return paths
}

// covered keeps the paths that the load's patterns match.
func (b *batchLoad) covered(paths ...string) []string {
	return slices.DeleteFunc(paths, func(path string) bool {
		f, err := b.loader.Root().File(path)
		return err != nil || !b.loader.walker.Covers(f)
	})
}

// findUnpacked finds the new files that someone has unpacked from a loaded one.
func (b *batchLoad) findUnpacked(ctx context.Context, unknown []*job, named []*files.File) error {
	if !b.mayReadPacked() {
		return nil
	}
	histories, err := b.loader.underPaths(ctx, b.loader.db, b.entries, named, func(f *files.File) []string {
		if record.IsPacked(f.Path) {
			return nil
		}
		return b.covered(packedPaths(f.Path)...)
	})
	for i, history := range histories {
		if e := history.Latest(); e != nil && (e.Records() > 0 || e.IsAlias()) {
			b.compareUnpacked(ctx, unknown[i], e)
		}
	}
	return err
}

func (b *batchLoad) compareUnpacked(ctx context.Context, j *job, e *ledger.Entry) {
	packed, err := b.loader.Root().File(e.Path)
	if err == nil {
		err = packed.Look(ctx)
	}
	switch {
	case err == nil && packed.Stamp == e.Stamp:
		if b.packs(ctx, packed, j.file) {
			j.plain = e
		}
	// gunzip removes the file that could prove it, and gives its time to the new one.
	case !files.Vanished(err) || !record.IsCompressed(e.Path) || e.Stamp.ModifiedNS != j.file.ModifiedNS:
	case b.keys.OnDuplicate == "skip":
		j.plain = e
	case b.keys.OnDuplicate != "load":
		j.overlap = fmt.Errorf("it has the name and time of %s, which is loaded: if it was unpacked from that, remove it or set on_duplicate to skip; "+
			"if its rows are new, rename it", e.Path)
	}
}

// packs reports whether the load reads a plain file's content from a packed one.
func (b *batchLoad) packs(ctx context.Context, packed, plain *files.File) (found bool) {
	content, err := plain.Hash(ctx)
	if err != nil {
		return false
	} else if !record.IsZip(packed.Path) {
		return unpacksTo(ctx, packed, content)
	}
	b.withMembers(ctx, packed, func(members []record.Member) {
		found = slices.ContainsFunc(members, func(m record.Member) bool { return path.Base(m.Name) == files.Base(plain.Name) && holds(m, content) })
	})
	return found
}

// yieldToPlain holds back a new packed file if what it holds lies beside it and is new too, since neither would find the other's entry.
func (b *batchLoad) yieldToPlain(ctx context.Context, j *job) {
	if !record.IsPacked(j.file.Path) || j.plain != nil || j.overlap != nil || b.keys.OnDuplicate == "load" || b.mapper.HoldsWhole() {
		return
	}
	stem := strings.TrimSuffix(j.file.Path, path.Ext(j.file.Path))
	paths := []string{stem}
	if record.IsZip(j.file.Path) {
		paths = nil
		b.withMembers(ctx, j.file, func(members []record.Member) {
			for _, member := range members {
				paths = append(paths, stem[:strings.LastIndexAny(stem, `/\`)+1]+path.Base(member.Name))
			}
		})
	}
	for _, beside := range b.covered(paths...) {
		if plain, err := b.loader.Root().File(beside); err == nil && plain.Look(ctx) == nil && plain.Size > 0 && b.packs(ctx, j.file, plain) {
			advice := "run again once that is loaded"
			if b.loader.traits.Reloads {
				advice = "exclude it"
			}
			j.overlap = fmt.Errorf("it holds %s, which lies beside it: remove one of them, or %s", plain.Path, advice)
			return
		}
	}
}
