package tablesync

import (
	"encoding/binary"
	"slices"

	"github.com/workpile/workpile/executor/internal/spill"
)

// A spool keeps up to chunkBytes of each bucket in memory.
const (
	buckets    = 256
	chunkBytes = 32 << 10
)

// A spool holds an entry for each row of one side, in buckets by the hash of its key. Only one bucket is ever compared at a time.
type spool struct {
	tails  [buckets][]byte
	chunks [buckets][]chunk
	file   spill.Spool
	rows   int64
}

// A chunk is where some entries of one bucket lie in the file.
type chunk struct{ at, size int64 }

// An entry is a row's packed key, and a hash of the columns that are compared.
type entry struct {
	key  string
	hash uint64
	// isRecent says that a source row is not below the floor.
	isRecent bool
}

func (s *spool) add(bucket uint64, key []byte, hash uint64, isRecent bool) error {
	bucket %= buckets
	head := uint64(len(key)) << 1
	if isRecent {
		head |= 1
	}
	tail := binary.LittleEndian.AppendUint64(append(binary.AppendUvarint(s.tails[bucket], head), key...), hash)
	if s.rows++; len(tail) < chunkBytes {
		s.tails[bucket] = tail
		return nil
	}
	s.chunks[bucket], s.tails[bucket] = append(s.chunks[bucket], chunk{s.file.Size(), int64(len(tail))}), tail[:0]
	_, err := s.file.Write(tail)
	return err
}

// read appends a bucket's entries.
func (s *spool) read(bucket int, entries []entry) ([]entry, error) {
	var data []byte
	for _, c := range s.chunks[bucket] {
		data = slices.Grow(data[:0], int(c.size))[:c.size]
		if _, err := s.file.ReadAt(data, c.at); err != nil {
			return nil, err
		}
		entries = appendEntries(entries, data)
	}
	return appendEntries(entries, s.tails[bucket]), nil
}

func appendEntries(entries []entry, data []byte) []entry {
	text := string(data)
	for at := 0; at < len(data); {
		head, size := binary.Uvarint(data[at:])
		start, end := at+size, at+size+int(head>>1)
		entries = append(entries, entry{key: text[start:end], hash: binary.LittleEndian.Uint64(data[end:]), isRecent: head&1 == 1})
		at = end + 8
	}
	return entries
}

func (s *spool) close() { s.file.Close() }

// A sieve is a set of hashes in a fixed space. It may also pass a hash that is not in it.
type sieve []uint64

const sieveWords = 1 << 20

func (s *sieve) add(hash uint64) {
	if *s == nil {
		*s = make(sieve, sieveWords)
	}
	(*s)[hash>>32%sieveWords] |= 1 << (hash >> 8 % 64)
}

func (s *sieve) passes(hash uint64) bool {
	return *s != nil && (*s)[hash>>32%sieveWords]&(1<<(hash>>8%64)) != 0
}
