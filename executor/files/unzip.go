package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/workpile/workpile/executor/internal/record"
)

// An unpacking holds a zip's members in a directory of this machine until all of them have proved whole.
type unpacking struct {
	Packing
	entries []record.Entry
	staging string
	// undo takes back what has been put in place.
	undo []func(context.Context) error
}

// Unzip puts the members of an archive into a directory, and counts the files. After an error none of them is there,
// except in place of a file that a store had.
func (p Packing) Unzip(ctx context.Context) (count int, err error) {
	if err := p.From.Look(ctx); err != nil {
		return 0, err
	}
	in, err := p.From.Open(ctx)
	if err != nil {
		return 0, err
	}
	defer in.Close()
	u := &unpacking{Packing: p}
	if u.entries, err = record.Entries(in, p.Members); err != nil {
		return 0, err
	}
	for _, entry := range u.entries {
		if err := u.check(ctx, entry); err != nil {
			return 0, err
		} else if !entry.Type.IsDir() {
			count++
		}
	}
	if count == 0 {
		return 0, errNoMember(p.Members)
	}
	isNew, err := u.makeStaging()
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(u.staging)
	for _, entry := range u.entries {
		if err := u.extract(ctx, entry); err != nil {
			return 0, fmt.Errorf("member %s: %w", entry.Name, err)
		}
	}
	if err := p.From.Verify(ctx); err != nil {
		return 0, err
	} else if isNew {
		return count, rename(ctx, u.staged(""), p.To.Name)
	}
	return count, u.publish(ctx)
}

// leadsElsewhere finds a drive, and a name that Windows would read as . or .. once it has trimmed it.
var leadsElsewhere = regexp.MustCompile(`^[A-Za-z]:|(?:^|/)[. ]+(?:/|$)`)

func (u *unpacking) check(ctx context.Context, entry record.Entry) error {
	switch {
	case !fs.ValidPath(entry.Name) || !filepath.IsLocal(entry.Name) || leadsElsewhere.MatchString(entry.Name):
		return fmt.Errorf("the member %q would not lie inside %s", entry.Name, u.To.Name)
	case entry.Type&^fs.ModeDir != 0:
		return fmt.Errorf("the member %q is a link or a device: leave it out with members", entry.Name)
	}
	for name := entry.Name; u.To.store == (Local{}) && name != "."; name = path.Dir(name) {
		if _, err := os.Readlink(u.target(name).Name); err == nil {
			return fmt.Errorf("the member %q would be written through the link %s", entry.Name, u.target(name).Name)
		}
	}
	if entry.Type.IsDir() {
		return nil
	} else if u.target(entry.Name).Name == u.From.Name {
		return fmt.Errorf("the member %q would replace the archive", entry.Name)
	}
	return u.target(entry.Name).MakeWay(ctx, u.Overwrite)
}

func (u *unpacking) target(name string) *File {
	return &File{Name: join(u.To.Name, name), store: u.To.store}
}

func (u *unpacking) staged(name string) string { return filepath.Join(u.staging, "new", name) }

// makeStaging keeps to the target's disk and permissions. A directory that isNew can then appear in one step.
func (u *unpacking) makeStaging() (isNew bool, err error) {
	if u.To.store != (Local{}) {
		u.staging, err = os.MkdirTemp("", "workpile-")
		return false, err
	}
	directory := u.To.Name
	if _, err := os.Lstat(directory); Vanished(err) {
		isNew, directory = true, filepath.Dir(directory)
	}
	u.staging = filepath.Join(directory, partialName(directory))
	return isNew, os.MkdirAll(u.staging, 0o777)
}

func (u *unpacking) extract(ctx context.Context, entry record.Entry) error {
	name := u.staged(entry.Name)
	if entry.Type.IsDir() {
		return os.MkdirAll(name, 0o777)
	}
	content, err := entry.Open()
	if err == nil {
		err = os.MkdirAll(filepath.Dir(name), 0o777)
	}
	if err != nil {
		return err
	}
	err = create(name, 0o666, func(out *os.File) error {
		_, err := io.Copy(out, stoppable{ctx, content})
		return err
	})
	if errors.Is(err, fs.ErrExist) {
		return errors.New("another member has the same name")
	}
	_ = os.Chtimes(name, entry.Modified, entry.Modified) // some shares keep no times, and the content is what matters
	return err
}

func (u *unpacking) publish(ctx context.Context) (err error) {
	for i := 0; err == nil && i < len(u.entries); i++ {
		switch entry := u.entries[i]; {
		case ctx.Err() != nil:
			err = ctx.Err()
		case entry.Type.IsDir():
			err = u.target(entry.Name).MakeDirectory(ctx)
		case u.To.store == (Local{}):
			err = u.moveIn(ctx, entry.Name, filepath.Join(u.staging, strconv.Itoa(i)))
		default:
			err = u.upload(ctx, entry.Name)
		}
	}
	if err == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), firstPatience)
	defer cancel()
	for _, undo := range slices.Backward(u.undo) {
		err = errors.Join(err, undo(ctx))
	}
	return err
}

// moveIn sets a file that it replaces aside.
func (u *unpacking) moveIn(ctx context.Context, name, aside string) error {
	to := u.target(name).Name
	if info, err := os.Lstat(to); err == nil && !info.IsDir() {
		if err := rename(ctx, to, aside); err != nil {
			return err
		}
		u.undo = append(u.undo, func(ctx context.Context) error { return rename(ctx, aside, to) })
	}
	err := Local{}.Move(ctx, u.staged(name), to)
	if err == nil {
		u.undo = append(u.undo, func(ctx context.Context) error { return Local{}.Remove(ctx, to) })
	}
	return err
}

func (u *unpacking) upload(ctx context.Context, name string) error {
	to := u.target(name)
	_, missing := to.store.Stat(ctx, to.Name)
	err := Transfer{From: &File{Name: u.staged(name), store: Local{}}, To: to, Overwrite: true}.Run(ctx)
	if err == nil && Vanished(missing) {
		u.undo = append(u.undo, func(ctx context.Context) error { return to.store.Remove(ctx, to.Name) })
	}
	return err
}
