package record

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
)

// A Format reads files of one layout, one after another, on one goroutine.
type Format interface {
	// Start begins a file, whatever became of the last one, and reads its first header. It returns
	// io.EOF if the file is empty. The file is a RandomAccess too, unless it is a stream.
	Start(file io.Reader) (Header, error)
	// Next returns the next record, or io.EOF once the file is known to be whole. A fault in the content
	// must be an *Error, and comes with its record if it is Rejectable. The file's own errors must pass
	// unchanged, since a read that failed is tried again. Next is not called after an error with no record.
	Next() (*Record, error)
}

// RandomAccess is a file that can be read in any order.
type RandomAccess interface {
	io.ReaderAt
	Size() int64
}

// A Definition is all that the rest of the program knows of a format.
type Definition struct {
	// New checks the options that the format uses.
	New func(Options) (Format, error)
	// NewWriter is nil for a format that Writer writes, or nothing does.
	NewWriter func(io.Writer) ValueWriter
	// Extensions choose the format where no key does.
	Extensions []string
	// WholeFile says that a file is one record, with the one field BlobField, and is held in memory.
	WholeFile bool
	// Keyed says that a file names its own fields, so that the keys header and fields do not apply.
	Keyed bool
	// OpenEnded says that a file which is cut inside its last line would still be read.
	OpenEnded         bool
	IsText, HasSheets bool
	// TakesMore says that rows can be appended to a file.
	TakesMore bool
	// NeedsShapes says that its writer must know of all values before it is given the first.
	NeedsShapes bool
}

// Delimited is the format of a file whose name and keys choose no other.
const Delimited = "delimited"

// Formats are the values of the format key.
var Formats = map[string]Definition{
	Delimited: {New: newDelimited, IsText: true, OpenEnded: true, TakesMore: true},
	"fixed":   {New: newFixed, IsText: true, OpenEnded: true},
	"jsonl":   {New: newJSONLines, NewWriter: newJSONLinesWriter, Extensions: []string{".jsonl", ".ndjson"}, IsText: true, Keyed: true, TakesMore: true},
	"json":    {New: newJSON, NewWriter: newJSONWriter, Extensions: []string{".json"}, IsText: true, Keyed: true},
	"xlsx":    {New: newXLSX, NewWriter: newXLSXWriter, Extensions: []string{".xlsx", ".xlsm"}, NeedsShapes: true, HasSheets: true},
	"parquet": {New: newParquet, NewWriter: newParquetWriter, Extensions: []string{".parquet"}, Keyed: true, NeedsShapes: true},
	"blob":    {New: newBlob, WholeFile: true},
}

func extension(name string) string { return strings.ToLower(path.Ext(name)) }

// packing splits the extension of a compressed file or a zip from its name.
func packing(name string) (inner, packed string) {
	if packed = extension(name); packed != ".gz" && packed != ".zst" && packed != ".zip" {
		return name, ""
	}
	return name[:len(name)-len(packed)], packed
}

// FormatOf is the format that a file's name promises, or else Delimited.
func FormatOf(name string) string {
	name, _ = packing(name)
	for format, definition := range Formats {
		if slices.Contains(definition.Extensions, extension(name)) {
			return format
		}
	}
	return Delimited
}

// IsOpenEnded reports whether a file that is cut inside its last line would still be read. format may be empty.
func IsOpenEnded(format, name string) bool {
	_, packed := packing(name)
	return packed == "" && Formats[cmp.Or(format, FormatOf(name))].OpenEnded
}

// Reader reads one file after another and keeps its buffers between them.
type Reader struct {
	options Options
	// formats holds those that files have needed so far, and format is that of this file.
	formats  map[string]Format
	format   Format
	archive  *archive
	unpacker unpacker
	header   Header
	// err ends the file, and is io.EOF if all went well.
	err error
}

// NewReader checks the options.
func NewReader(options Options) (*Reader, error) {
	r := &Reader{options: options, formats: map[string]Format{}, err: io.EOF}
	_, err := r.formatNamed(cmp.Or(options.Format, Delimited))
	if err == nil && options.JSONPath != "" {
		_, err = parseJSONPath(options.JSONPath)
	}
	if err == nil && options.Members != "" {
		err = checkMembers(options.Members)
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

func (r *Reader) formatNamed(name string) (Format, error) {
	if format, isMade := r.formats[name]; isMade {
		return format, nil
	}
	definition, known := Formats[name]
	if !known {
		return nil, fmt.Errorf("format is %q: use one of %s", name, strings.Join(slices.Sorted(maps.Keys(Formats)), ", "))
	}
	options := r.options
	if options.SkipHeader && definition.IsText && !definition.Keyed {
		options.SkipLines++
	}
	format, err := definition.New(options)
	if err == nil {
		r.formats[name] = format
	}
	return format, err
}

// Reset starts on a file and reads its header. The name says whether it is compressed or a zip, and its format if the options do not.
func (r *Reader) Reset(file io.Reader, name string) error {
	r.header, r.err = r.start(file, name)
	if errors.Is(r.err, io.EOF) {
		return nil
	}
	return r.err
}

func (r *Reader) start(file io.Reader, name string) (_ Header, err error) {
	if IsZip(name) && !Formats[r.options.Format].WholeFile {
		if r.archive == nil {
			r.archive = &archive{member: &Reader{options: r.options, formats: r.formats}}
		}
		r.format = r.archive
	} else if r.format, err = r.formatNamed(cmp.Or(r.options.Format, FormatOf(name))); err == nil {
		file, err = r.unpacker.decompress(file, name)
	}
	if err != nil {
		return Header{}, err
	}
	return r.format.Start(file)
}

// Header is the one last read.
func (r *Reader) Header() *Header { return &r.header }

// MayChangeHeader reports whether a record of this file may have a NewHeader.
func (r *Reader) MayChangeHeader() bool { return r.header.IsSparse || r.header.Place.Member != "" }

// Names are those of the header last read. An empty file has none.
func (r *Reader) Names() []string { return r.header.Names }

// Delimiter is what divides the file's fields, if anything does.
func (r *Reader) Delimiter() string { return r.header.Delimiter }

// Next returns the next record, an *Error, the source's error, or io.EOF once
// the source has been read to its end and any trailer has been checked.
func (r *Reader) Next() (*Record, error) {
	if r.err != nil {
		return nil, r.err
	}
	record, err := r.format.Next()
	for record != nil && r.isLeftOut(record) { // to the end, where a file is checked as a whole
		record, err = r.format.Next()
	}
	if record == nil {
		r.err = err
	} else if record.NewHeader != nil {
		r.header = *record.NewHeader
	}
	return record, err
}

// isLeftOut is false for a zip, whose lines count on through its members: the reader of each has left them out.
func (r *Reader) isLeftOut(record *Record) bool {
	return r.options.LastLine > 0 && record.Line > int64(r.options.LastLine) && r.format != Format(r.archive)
}
