package load

import (
	"bytes"
	"context"
	"crypto/sha256"
	"io"
	"slices"

	"github.com/workpile/workpile/executor/files"
	"github.com/workpile/workpile/executor/internal/record"
	"github.com/workpile/workpile/executor/ledger"
)

// Packing the same files again gives other bytes, since names and times are among them. So a packed file
// is known by what it unpacks to as well.

// A plainContent is what a packed file unpacks to, or a part of that.
type plainContent struct {
	// member is its name, if it is one of several in a zip.
	member string
	// hash is the SHA-256 of one file, or else of several members' hashes in their own order.
	hash []byte
	size int64
}

func hashPlain(content io.Reader, err error) (p plainContent, _ error) {
	digest := sha256.New()
	if err == nil {
		p.size, err = io.Copy(digest, content)
	}
	p.hash = digest.Sum(nil)
	return p, err
}

// hashMembers gives the whole, and then each member if there are several. Those without rows are alike in any zip, and do not count.
func (b *batchLoad) hashMembers(zip io.Reader) ([]plainContent, error) {
	members, err := record.Members(zip, string(b.keys.Members))
	var parts []plainContent
	for i := 0; err == nil && i < len(members); i++ {
		var p plainContent
		if p, err = hashPlain(members[i].Open()); len(members) == 1 || p.size > smallFile || !b.mapper.IsBlank(members[i]) {
			p.member = members[i].Name
			parts = append(parts, p)
		}
	}
	if len(parts) == 1 {
		return []plainContent{{hash: parts[0].hash, size: parts[0].size}}, err
	}
	slices.SortFunc(parts, func(a, b plainContent) int { return bytes.Compare(a.hash, b.hash) })
	digest := sha256.New()
	for _, p := range parts {
		digest.Write(p.hash)
	}
	return slices.Insert(parts, 0, plainContent{hash: digest.Sum(nil)}), err
}

func (b *batchLoad) knowsByPlain(j *job) bool {
	return record.IsPacked(j.file.Path) && !b.loadsDuplicates() && !b.mapper.HoldsWhole()
}

// unpack hashes a packed file and what it holds. It leaves it to the file's load to say why it cannot be read.
func (b *batchLoad) unpack(ctx context.Context, j *job) {
	in, err := j.file.Open(ctx)
	if err != nil {
		return
	}
	defer in.Close()
	plain := make([]plainContent, 1)
	if record.IsZip(j.file.Path) {
		plain, err = b.hashMembers(in)
	} else {
		plain[0], err = hashPlain(record.Decompress(in, j.file.Name))
	}
	if err != nil {
		return
	}
	content, err := in.Finish()
	if err != nil || j.content != nil && !bytes.Equal(content, j.content) {
		return
	}
	j.setContent(content)
	j.unpacked = plain
}

// contents are what other files may have in common with this one, however they are packed.
func (j *job) contents() []plainContent {
	if j.unpacked != nil {
		return j.unpacked
	}
	return []plainContent{{hash: j.content}}
}

func (j *job) packings() (packings []ledger.Packing) {
	for _, p := range j.unpacked {
		packings = append(packings, ledger.Packing{PlainKey: ledger.ContentKey(p.hash), Size: j.file.Size, Key: j.entry.Key})
	}
	return packings
}

// findRepacked gives, for each job, the entries that have its rows, or those of a member, in other bytes.
func (b *batchLoad) findRepacked(ctx context.Context, from ledger.Querier, jobs []*job) (map[*job][]twin, error) {
	type seeker struct {
		job    *job
		member string
	}
	var keys []int64
	var forms []ledger.Packing
	seekers, plainSeeks := map[int64][]seeker{}, b.mayReadPacked() && !b.loadsDuplicates()
	for _, j := range jobs {
		if j.content == nil || j.unpacked == nil && (!plainSeeks || record.IsPacked(j.file.Path)) {
			continue
		}
		for _, p := range j.contents() {
			if p.member != "" && b.loader.traits.Merges { // an upsert repeats no row
				break
			}
			key := ledger.ContentKey(p.hash)
			keys, seekers[key] = append(keys, key), append(seekers[key], seeker{j, p.member})
			if p.size > 0 {
				forms = append(forms, ledger.Packing{PlainKey: key, Size: p.size, Key: key}) // the plain file itself
			}
		}
	}
	packings, err := b.entries.Packings(ctx, from, keys)
	if err != nil {
		return nil, err
	}
	found := map[*job][]twin{}
	for chunk := range slices.Chunk(append(forms, packings...), files.Chunk) {
		var wanted []*ledger.Entry
		for _, p := range chunk {
			wanted = append(wanted, &ledger.Entry{Stamp: files.Stamp{Size: p.Size}, Key: p.Key})
		}
		twins, err := b.entries.Twins(ctx, from, wanted, false)
		if err != nil {
			return nil, err
		}
		for _, p := range chunk {
			for _, s := range seekers[p.PlainKey] {
				for _, e := range twins[p.Key].Where(func(e *ledger.Entry) bool { return e.Key != s.job.entry.Key }) {
					found[s.job] = append(found[s.job], twin{entry: e, member: s.member})
				}
			}
		}
	}
	return found, nil
}

// mayReadPacked spares a load of *.csv the look for packed files.
func (b *batchLoad) mayReadPacked() bool {
	return b.loader.walker.MayMatch(".gz", ".zst", ".zip") && !b.mapper.HoldsWhole()
}
