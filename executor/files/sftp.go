package files

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/pkg/sftp"

	"github.com/workpile/workpile/catalog/place"
)

// sftpService keeps one connection for all of a process's work, since servers allow a login few.
type sftpService struct {
	url place.URL
	// turn is held while connecting.
	turn    chan struct{}
	session atomic.Pointer[sftpSession]
	// failed is the last failure to connect, which those who waited for their turn share.
	failed atomic.Pointer[error]
}

type sftpSession struct {
	*sftp.Client
	network io.Closer
}

func openSFTP(u *place.URL) (service, error) {
	return &sftpService{url: *u, turn: make(chan struct{}, 1)}, nil
}

func (s *sftpService) connect(ctx context.Context) (*sftpSession, error) {
	if session := s.session.Load(); session != nil {
		return session, nil
	}
	before := s.failed.Load()
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if session := s.session.Load(); session != nil {
		return session, nil
	} else if failure := s.failed.Load(); failure != before {
		return nil, *failure
	}
	session, err := signIn(ctx, s.url)
	if err != nil {
		if ctx.Err() == nil {
			s.failed.Store(&err)
		}
		return nil, err
	}
	s.session.Store(session)
	go func() {
		_ = session.Wait() // whoever was using it hears why
		s.drop(session)
	}()
	return session, nil
}

func (s *sftpService) drop(session *sftpSession) {
	s.session.CompareAndSwap(session, nil)
	session.network.Close()
}

// with takes any error that is not the server's own answer for a lost connection.
func (s *sftpService) with(ctx context.Context, work func(*sftpSession) error) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	session, err := s.connect(ctx)
	if err != nil {
		return err
	}
	err = work(session)
	if err == nil || ctx.Err() != nil || isSFTPAnswer(err) {
		return err
	}
	s.drop(session)
	return passing{err}
}

func isSFTPAnswer(err error) bool {
	return errors.As(err, new(*sftp.StatusError)) || Vanished(err) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR)
}

// onServer spells a path below the home directory as a relative one.
func onServer(name string) string {
	if rest, ok := strings.CutPrefix(name+"/", place.Home+"/"); ok {
		return path.Clean(rest)
	}
	return name
}

func sftpInfo(info fs.FileInfo) remoteInfo {
	return remoteInfo{name: info.Name(), size: info.Size(), mode: info.Mode(), modified: info.ModTime()}
}

// list has one page, since the library gives a directory whole.
func (s *sftpService) list(ctx context.Context, directory, _ string) ([]remoteInfo, string, error) {
	page, err := unlessStopped(ctx, func() (page []remoteInfo, err error) {
		err = s.with(ctx, func(c *sftpSession) error {
			entries, err := c.ReadDirContext(ctx, onServer(directory))
			for _, entry := range entries {
				page = append(page, sftpInfo(entry))
			}
			return err
		})
		return page, err
	})
	return page, "", err
}

func (s *sftpService) stat(ctx context.Context, name string) (remoteInfo, error) {
	return unlessStopped(ctx, func() (found remoteInfo, err error) {
		err = s.with(ctx, func(c *sftpSession) error {
			info, err := c.Stat(onServer(name))
			if err == nil {
				found = sftpInfo(info)
			}
			return err
		})
		return found, err
	})
}

func (s *sftpService) read(ctx context.Context, name string, offset int64) (body io.ReadCloser, found remoteInfo, err error) {
	err = s.with(ctx, func(c *sftpSession) error {
		// By name, since some servers cannot describe an open file. Whoever reads it looks again at the end.
		info, err := c.Stat(onServer(name))
		if err != nil {
			return err
		}
		if body, found = http.NoBody, sftpInfo(info); !info.Mode().IsRegular() {
			return nil
		}
		file, err := c.Open(onServer(name))
		// It asks for much at a time, which the library splits into requests that travel together.
		rest := io.NewSectionReader(sftpFile{file}, offset, max(info.Size()-offset, 0))
		body = readCloser{bufio.NewReaderSize(stoppable{ctx, rest}, int(min(rest.Size(), 2<<20))), file}
		return err
	})
	return body, found, err
}

type readCloser struct {
	io.Reader
	io.Closer
}

// An sftpFile reads on where a server has sent less than it was asked for, which the library takes for the end.
type sftpFile struct{ *sftp.File }

func (f sftpFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.File.ReadAt(p, offset)
	if n > 0 {
		return n, nil
	}
	return 0, err
}

func (s *sftpService) put(ctx context.Context, name string, content *os.File, size int64) error {
	return s.with(ctx, func(c *sftpSession) error {
		if err := c.MkdirAll(onServer(path.Dir(name))); err != nil {
			return err
		}
		// Not Create, which also asks to read: servers in front of a bucket refuse that.
		file, err := c.OpenFile(onServer(name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
		if err != nil {
			return err
		}
		written, err := file.ReadFromWithConcurrency(stoppable{ctx, io.NewSectionReader(content, 0, size)}, 0)
		if err == nil && written != size {
			err = io.ErrShortWrite
		}
		if _, canSync := c.HasExtension("fsync@openssh.com"); err == nil && canSync {
			err = file.Sync()
		}
		return cmp.Or(err, file.Close())
	})
}

type stoppable struct {
	ctx context.Context
	io.Reader
}

func (s stoppable) Read(p []byte) (int, error) {
	if err := context.Cause(s.ctx); err != nil {
		return 0, err
	}
	return s.Reader.Read(p)
}

func (s *sftpService) move(ctx context.Context, from, _, to string) error {
	from, to = onServer(from), onServer(to)
	return s.with(ctx, func(c *sftpSession) error {
		if err := c.MkdirAll(path.Dir(to)); err != nil {
			return err
		}
		if _, canReplace := c.HasExtension("posix-rename@openssh.com"); canReplace {
			return c.PosixRename(from, to)
		}
		return renameOver(c.Client, from, to)
	})
}

// renameOver is for plain SFTP, which renames only to a free name. The old file steps aside until the new one is there.
func renameOver(c *sftp.Client, from, to string) error {
	if _, err := c.Lstat(from); err != nil {
		return err
	}
	if _, err := c.Lstat(to); Vanished(err) {
		return c.Rename(from, to)
	}
	aside := path.Join(path.Dir(to), partialName(to))
	if err := c.Rename(to, aside); err != nil {
		return err
	}
	if err := c.Rename(from, to); err != nil {
		return errors.Join(err, c.Rename(aside, to))
	}
	_ = c.Remove(aside) // the move is done, and no pattern matches this name
	return nil
}

func (s *sftpService) remove(ctx context.Context, name, _ string) error {
	return s.with(ctx, func(c *sftpSession) error { return c.Remove(onServer(name)) })
}

func (s *sftpService) makeDirectory(ctx context.Context, name string) error {
	return s.with(ctx, func(c *sftpSession) error { return c.MkdirAll(onServer(name)) })
}

func (s *sftpService) removeDirectory(ctx context.Context, name string) error {
	return s.with(ctx, func(c *sftpSession) error { return c.RemoveDirectory(onServer(name)) })
}
