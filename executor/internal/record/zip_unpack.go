package record

import (
	"io"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/klauspost/compress/zip"
)

// IsMember reports whether a pattern of the members key chooses a path in a zip. An empty one chooses all.
func IsMember(pattern, name string) bool {
	pattern, name = strings.ToLower(strings.ReplaceAll(pattern, `\`, "/")), strings.ToLower(name)
	if !strings.Contains(pattern, "/") {
		name = path.Base(name)
	}
	return pattern == "" || doublestar.MatchUnvalidated(pattern, name)
}

// An Entry is anything in a zip. Its Name is as the zip has it, and so may lead anywhere.
type Entry struct {
	Member
	Type     fs.FileMode
	Modified time.Time
}

// Entries lists what a pattern chooses of a zip, which is held to the limits of one that is loaded.
func Entries(file io.Reader, pattern string) (entries []Entry, err error) {
	z := new(zipFile)
	if err := checkMembers(pattern); err != nil {
		return nil, err
	} else if err := z.open(file, archiveKind); err != nil {
		return nil, err
	}
	var chosen []*zip.File
	for _, entry := range z.entries {
		name, isDirectory := strings.CutSuffix(entryName(entry), "/")
		e := Entry{Member{name, func() (io.Reader, error) { return z.read(entry) }}, entry.Mode().Type(), entry.Modified}
		if isDirectory || name == "" {
			e.Type = fs.ModeDir
		}
		if t := e.Modified; t.Location() == time.UTC { // how the library gives the wall clock of a zip that has no zone
			e.Modified = time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, time.Local)
		}
		if name != "" && (pattern == "" || !e.Type.IsDir() && !isLitter(name) && IsMember(pattern, name)) {
			entries, chosen = append(entries, e), append(chosen, entry)
		}
	}
	return entries, z.checkExpansion(chosen)
}
