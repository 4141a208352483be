package files

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/workpile/workpile/catalog/place"
)

// A name is this machine's path, or a store's address and a path with slashes. Only these functions take one
// apart, since package filepath would bend a store's.

func join(directory, below string) string {
	if !place.IsURL(directory) {
		return filepath.Join(directory, below)
	}
	address, top := place.Split(directory)
	return address + path.Join(top, below)
}

func parent(name string) string {
	if !place.IsURL(name) {
		return filepath.Dir(name)
	}
	return join(name, "..")
}

// Base returns the last part of a name.
func Base(name string) string {
	if !place.IsURL(name) {
		return filepath.Base(name)
	}
	return path.Base(name)
}

// under gives the path, with slashes, from a directory to a name inside it.
func under(directory, name string) (string, bool) {
	separator := string(filepath.Separator)
	if place.IsURL(directory) {
		separator = "/"
	}
	if rest, ok := strings.CutPrefix(name, strings.TrimSuffix(directory, separator)+separator); ok {
		return strings.ReplaceAll(rest, separator, "/"), rest != ""
	}
	return "", false
}
