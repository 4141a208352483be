package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/workpile/workpile/catalog/place"
	"github.com/workpile/workpile/catalog/retry"
	"github.com/workpile/workpile/executor/internal/spill"
)

// A service is a protocol for files on another machine. Its paths start with a slash. It marks the errors that
// may pass as passing, and wraps fs.ErrNotExist for what is missing.
type service interface {
	// list returns one page of a directory, and the token of the next if there is one.
	list(ctx context.Context, directory, token string) (page []remoteInfo, next string, err error)
	stat(ctx context.Context, path string) (remoteInfo, error)
	// read describes the whole file too, as it is for this read.
	read(ctx context.Context, path string, offset int64) (io.ReadCloser, remoteInfo, error)
	// put makes the directory too.
	put(ctx context.Context, path string, content *os.File, size int64) error
	// move replaces `to`. It and remove return ErrChanged if they are given a tag, and the file has another.
	move(ctx context.Context, from, tag, to string) error
	remove(ctx context.Context, path, tag string) error
	makeDirectory(ctx context.Context, path string) error
	// removeDirectory is given an empty one.
	removeDirectory(ctx context.Context, path string) error
}

// protocols open a service without reaching it. They may complete the URL from the environment.
var protocols = map[string]func(*place.URL) (service, error){place.SFTP: openSFTP, place.S3: openS3, place.Azure: openAzure}

// A passing error is worth another attempt: a broken connection, throttling, or a server's own fault.
type passing struct{ error }

// A refusal is a failed sign-in. It is not repeated soon, since servers lock an account that keeps failing.
type refusal struct{ error }

// ErrUnavailable means that a store cannot be reached or signed in to, which says nothing of any one file.
var ErrUnavailable = errors.New("the store is not available")

const (
	// outagePatience is how long a fault is waited out. Until a store has answered, a wrong address is likelier.
	outagePatience, firstPatience = time.Minute, 3 * time.Second
	// outageRest is how long calls then fail at once, so that a thousand files do not each wait in turn.
	outageRest = 15 * time.Second
)

// remote is the Store of a service. It repeats what was cut off.
type remote struct {
	service service
	// hasObjects says that put is all or nothing, and that a directory is only the start of its files' names.
	hasObjects bool
	// url has no path.
	url         place.URL
	hasAnswered atomic.Bool
	outage      atomic.Pointer[outage]
}

type outage struct {
	cause error
	until time.Time
}

// remotes share connections and credentials among a process's tasks.
var remotes sync.Map // by private URL

func openRemote(u place.URL) (*remote, error) {
	u.Path = ""
	key := u.Private()
	known, ok := remotes.Load(key)
	if !ok {
		opened, err := protocols[u.Scheme](&u)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", u.Address(), err)
		}
		known, _ = remotes.LoadOrStore(key, &remote{service: opened, hasObjects: u.Scheme != place.SFTP, url: u})
	}
	return known.(*remote), nil
}

// do repeats work on the path of a name while it fails in a way that may pass.
func (r *remote) do(ctx context.Context, verb, name string, work func(path string) error) error {
	if last := r.outage.Load(); last != nil && time.Now().Before(last.until) {
		return &fs.PathError{Op: verb, Path: name, Err: last.cause}
	}
	patience := firstPatience
	if r.hasAnswered.Load() {
		patience = outagePatience
	}
	var failedAt time.Time
	mayPass := func(err error) bool {
		if failedAt.IsZero() {
			failedAt = time.Now()
		}
		return errors.As(err, new(passing)) && time.Since(failedAt) < patience
	}
	_, path := place.Split(name)
	err := retry.Policy{If: mayPass, First: 20 * time.Millisecond, Longest: 5 * time.Second}.Do(ctx, func() error { return work(path) })
	switch {
	case err == nil:
		r.hasAnswered.Store(true)
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.As(err, new(passing)), errors.As(err, new(refusal)):
		err = unavailable(err)
		r.outage.Store(&outage{err, time.Now().Add(outageRest)})
	case errors.Is(err, ErrChanged):
		return ErrChanged
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return &fs.PathError{Op: verb, Path: name, Err: err}
}

// unlessStopped gives up on a call that only reads, since not every library heeds a context.
func unlessStopped[T any](ctx context.Context, call func() (T, error)) (T, error) {
	var answer, none T
	done := make(chan error, 1)
	go func() {
		var err error
		answer, err = call()
		done <- err
	}()
	select {
	case err := <-done:
		return answer, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

// List implements Store. Among objects no directory is missing: it is empty.
func (r *remote) List(ctx context.Context, directory string, visit func(fs.DirEntry) error) error {
	for token, more := "", true; more; more = token != "" {
		var page []remoteInfo
		err := r.do(ctx, "list", directory, func(path string) error {
			entries, next, err := r.service.list(ctx, path, token)
			if err == nil {
				page, token = entries, next
			}
			return err
		})
		for i := 0; err == nil && i < len(page); i++ {
			entry := fs.FileInfoToDirEntry(page[i])
			if name := entry.Name(); name == "" || name == "." || name == ".." {
				entry = unnamed{entry, directory}
			}
			err = visit(entry)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// unnamed is a part of an object's name that no path can spell, as in a//b. It fails only who needs what is in it.
type unnamed struct {
	fs.DirEntry
	directory string
}

func (unnamed) Name() string { return "\uFFFD" }

func (u unnamed) Info() (fs.FileInfo, error) {
	return nil, fmt.Errorf("%s has objects with the part %q in their names, which no path can spell: rename them", u.directory, "/"+u.DirEntry.Name()+"/")
}

// Stat implements Store.
func (r *remote) Stat(ctx context.Context, name string) (info fs.FileInfo, err error) {
	err = r.do(ctx, "find", name, func(path string) (err error) {
		info, err = r.service.stat(ctx, path)
		return err
	})
	return info, err
}

// Write implements Store. The content waits in a temporary file, so that an upload which is cut off can start again.
func (r *remote) Write(ctx context.Context, name string, fill func(io.Writer) error) error {
	content, err := newSpool()
	if err != nil {
		return err
	}
	defer content.Close()
	if err := fill(content); err != nil {
		return err
	}
	size, err := content.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	put := func(path string) error { return r.service.put(ctx, path, content, size) }
	if r.hasObjects {
		return r.do(ctx, "write", name, put)
	}
	partial := join(parent(name), partialName(name))
	_, path := place.Split(partial)
	if err = r.do(ctx, "write", name, func(string) error { return put(path) }); err == nil {
		err = r.move(ctx, &File{Name: partial}, name)
	}
	if err != nil && !errors.Is(err, ErrUnavailable) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), firstPatience)
		defer cancel()
		_ = r.service.remove(ctx, path, "") // no pattern matches one that stays
	}
	return err
}

// Move implements Store.
func (r *remote) Move(ctx context.Context, from, to string) error {
	f := &File{Name: from, store: r}
	info, err := r.Stat(ctx, from)
	if err != nil {
		return err
	}
	f.note(info)
	return r.move(ctx, f, to)
}

// move and remove act on a file as it was last seen. When their answer is lost, they leave one that has taken its place.
func (r *remote) move(ctx context.Context, f *File, to string) error {
	_, target := place.Split(to)
	isRepeat := false
	return r.do(ctx, "move", f.Name, func(path string) error {
		if isRepeat {
			if isThere, err := r.stillHas(ctx, f, path); err != nil {
				return err
			} else if !isThere {
				_, err = r.service.stat(ctx, target)
				return err
			}
		}
		isRepeat = true
		return r.service.move(ctx, path, f.tag, target)
	})
}

func (r *remote) remove(ctx context.Context, f *File) error {
	isRepeat := false
	return r.do(ctx, "remove", f.Name, func(path string) error {
		if isRepeat {
			if isThere, err := r.stillHas(ctx, f, path); !isThere {
				return err
			}
		}
		isRepeat = true
		return unlessVanished(r.service.remove(ctx, path, f.tag))
	})
}

// stillHas leaves it to the service to tell an object by its tag.
func (r *remote) stillHas(ctx context.Context, f *File, path string) (bool, error) {
	info, err := r.service.stat(ctx, path)
	return err == nil && (f.tag != "" || f.Stamp == Stamp{} || f.Stamp == stampOf(info)), unlessVanished(err)
}

// Remove implements Store.
func (r *remote) Remove(ctx context.Context, name string) error {
	return r.remove(ctx, &File{Name: name})
}

func unlessVanished(err error) error {
	if Vanished(err) {
		return nil
	}
	return err
}

// remoteInfo is what a service says of a file.
type remoteInfo struct {
	name     string
	size     int64
	mode     fs.FileMode
	modified time.Time
	// tag is an object's ETag, which changes with its content.
	tag string
	// isWhole says that it had all of its content when it appeared.
	isWhole bool
}

func (i remoteInfo) Name() string      { return i.name }
func (i remoteInfo) Size() int64       { return i.size }
func (i remoteInfo) Mode() fs.FileMode { return i.mode }
func (i remoteInfo) IsDir() bool       { return i.mode.IsDir() }
func (i remoteInfo) Sys() any          { return nil }

// ModTime is in whole seconds, since S3 gives milliseconds only in a listing.
func (i remoteInfo) ModTime() time.Time { return i.modified.Truncate(time.Second) }

// newSpool makes a temporary file that goes when it is closed.
func newSpool() (*os.File, error) {
	file, err := spill.CreateFile()
	if err != nil { // a missing directory here must not pass for a missing file there
		return nil, errors.New("cannot make a temporary file: " + err.Error())
	}
	return file, nil
}
