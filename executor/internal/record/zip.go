package record

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/klauspost/compress/zip"
	"golang.org/x/text/encoding/charmap"
)

const archiveKind = "zip archive"

// A zipFile is an open archive or workbook.
type zipFile struct {
	file randomFile
	// kind is what messages call it.
	kind    string
	entries []*zip.File
}

func (z *zipFile) open(file io.Reader, kind string) error {
	z.kind, z.entries = kind, nil
	if err := z.file.open(file); err != nil {
		return err
	}
	if err := z.file.expect(kind, "PK\x03\x04", "PK\x05\x06", "PK\x07\x08", "PK00"); err != nil {
		return err
	}
	reader, err := zip.NewReader(&z.file, z.file.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // whoever unpacks to disk checks the names
		return z.file.blame(kind, err)
	}
	if len(reader.File) > MaxMembers {
		return errorAt(0, "the %s has more than the limit of %d members", kind, MaxMembers)
	}
	z.entries = reader.File
	return nil
}

// checkExpansion goes by the sizes that entries state, to which the library holds them.
func (z *zipFile) checkExpansion(entries []*zip.File) error {
	room := uint64(max(freeExpansionBytes, z.file.Size()*maxExpansion))
	for _, entry := range entries {
		if entry.UncompressedSize64 > room {
			return errorAt(0, "the %s expands to more than the limit of %d times its size", z.kind, maxExpansion)
		}
		room -= entry.UncompressedSize64
	}
	return nil
}

func (z *zipFile) read(entry *zip.File) (io.Reader, error) {
	const encrypted, deflate64 = 1, 9
	switch {
	case entry.Flags&encrypted != 0:
		return nil, errorAt(0, "the %s is encrypted: unpack it with its password first", z.kind)
	case entry.Method == deflate64:
		return nil, errorAt(0, "the %s is compressed with Deflate64, which Windows uses for large files: unpack it first with another program", z.kind)
	case entry.Method != zip.Store && entry.Method != zip.Deflate:
		return nil, errorAt(0, "the %s is compressed with method %d, and not with Deflate: unpack it first with another program", z.kind, entry.Method)
	}
	content, err := entry.Open() // closing it would only recycle a buffer
	if err != nil {
		return nil, z.file.blame(z.kind, err)
	}
	return &entryReader{content, z}, nil
}

// An entryReader gives io.EOF only once the checksum is right.
type entryReader struct {
	content io.Reader
	zip     *zipFile
}

func (e *entryReader) Read(p []byte) (int, error) {
	n, err := e.content.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = e.zip.file.blame(e.zip.kind, err)
	}
	return n, err
}

// entryName has forward slashes, which .NET has not always written.
func entryName(entry *zip.File) string {
	name := entry.Name
	if strings.ToValidUTF8(name, "") != name {
		name, _ = charmap.CodePage437.NewDecoder().String(name) // every byte is a character
	}
	return strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "./")
}

// An archive reads the members of a zip one after another, each in its own format, and counts their lines on.
type archive struct {
	zip    zipFile
	member *Reader
	left   []*zip.File
	// hasSeveral says that the members key could leave one out.
	hasSeveral bool
	place      Place
	record     Record
	// unannounced is a member's header until a record has carried it.
	unannounced *Header
}

// IsZip reports whether a file of that name is read as an archive.
func IsZip(name string) bool { return extension(name) == ".zip" }

// A Member is a file in a zip.
type Member struct {
	Name string
	Open func() (io.Reader, error)
}

// Members lists those that a pattern chooses.
func Members(file io.Reader, pattern string) (members []Member, err error) {
	a := &archive{member: &Reader{options: Options{Members: cmp.Or(pattern, "*")}}}
	if err = a.zip.open(file, archiveKind); err == nil {
		err = a.choose()
	}
	for _, entry := range a.left {
		members = append(members, Member{entryName(entry), func() (io.Reader, error) { return a.zip.read(entry) }})
	}
	return members, err
}

func checkMembers(pattern string) error {
	if !doublestar.ValidatePattern(pattern) {
		return fmt.Errorf("members is %q, which is no pattern", pattern)
	}
	return nil
}

func (a *archive) Start(file io.Reader) (Header, error) {
	a.place, a.record, a.unannounced = Place{}, Record{}, nil
	if err := a.zip.open(file, archiveKind); err != nil {
		return Header{}, err
	}
	if err := a.choose(); err != nil {
		return Header{}, err
	}
	if err := a.startMember(); err != nil {
		return Header{}, err
	}
	header := *a.unannounced
	a.unannounced = nil
	return header, nil
}

func (a *archive) choose() error {
	options := &a.member.options
	var all, textExtensions []string
	a.left = nil
	for _, entry := range a.zip.entries {
		name := entryName(entry)
		if name == "[Content_Types].xml" {
			return errorAt(0, "the file is a workbook or another Office document, and no archive of files: end a workbook's name in .xlsx")
		} else if strings.HasSuffix(name, "/") || entry.Mode().IsDir() || isLitter(name) {
			continue
		}
		all = append(all, name)
		if !IsMember(options.Members, name) {
			continue
		}
		a.left = append(a.left, entry)
		if inner, _ := packing(name); FormatOf(name) == Delimited && len(textExtensions) < 2 && !slices.Contains(textExtensions, extension(inner)) {
			textExtensions = append(textExtensions, extension(inner))
		}
	}
	a.hasSeveral = len(a.left) > 1 && options.Members == ""
	switch {
	case len(all) == 0:
		return errorAt(0, "the zip archive holds no file")
	case len(a.left) == 0:
		return errorAt(0, "members is %q, which matches none of %s", options.Members, listed(all))
	case a.hasSeveral && len(options.Columns) == 0 && len(textExtensions) > 1: // with no names to go by, a note would pass for rows
		return errorAt(0, "not all of %s may hold rows: set members", listed(all))
	}
	return a.zip.checkExpansion(a.left)
}

// isLitter tells what macOS, Windows and Office put beside a user's files.
func isLitter(name string) bool {
	base := strings.ToLower(path.Base(name))
	return strings.Contains("/"+name, "/__MACOSX/") || strings.HasPrefix(base, "._") || strings.HasPrefix(base, "~$") ||
		base == ".ds_store" || base == "thumbs.db" || base == "desktop.ini"
}

// startMember goes on to the next member that has a header, or returns io.EOF.
func (a *archive) startMember() error {
	for len(a.left) > 0 {
		entry := a.left[0]
		a.left, a.place = a.left[1:], Place{Member: entryName(entry), linesBefore: a.record.Line}
		content, err := a.zip.read(entry)
		if err == nil && IsZip(a.place.Member) {
			err = errorAt(0, "a zip archive inside another is not read: unpack the outer one first")
		}
		if err == nil {
			err = a.member.Reset(content, a.place.Member)
		}
		if err != nil {
			err = a.locate(err)
			if fault, ok := errors.AsType[*Error](err); ok && a.hasSeveral {
				fault.Reason += "; if that member is not wanted, set members to a pattern for those that are"
			}
			return err
		}
		if len(a.member.Names()) > 0 {
			a.announce()
			return nil
		}
	}
	return io.EOF
}

func (a *archive) announce() {
	header := a.member.header
	header.Place.Member, header.Place.linesBefore = a.place.Member, a.place.linesBefore
	if header.Line > 0 {
		header.Line += a.place.linesBefore
	}
	a.unannounced = &header
}

func (a *archive) locate(err error) error {
	if fault, ok := errors.AsType[*Error](err); ok && fault.Line > 0 {
		fault.Line += a.place.linesBefore
	}
	return a.place.locate(err)
}

func (a *archive) Next() (*Record, error) {
	for {
		record, err := a.member.Next()
		if record != nil {
			if record.NewHeader != nil {
				a.announce()
			}
			a.record = Record{Line: a.place.linesBefore + record.Line, Fields: record.Fields, Raw: record.Raw, NewHeader: a.unannounced}
			a.unannounced = nil
			return &a.record, a.locate(err)
		}
		if !errors.Is(err, io.EOF) {
			return nil, a.locate(err)
		}
		if err := a.startMember(); err != nil {
			return nil, err
		}
	}
}
