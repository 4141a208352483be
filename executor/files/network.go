package files

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/minio/minio-go/v7"
)

const (
	dialTimeout = 10 * time.Second
	// stallTimeout ends a connection on which nothing moves, whether its server hangs or nobody needs it.
	stallTimeout = 90 * time.Second
	// libraryAttempts lets an SDK repeat one part of a large upload. Longer faults are for remote.do.
	libraryAttempts = 3
)

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return watchedConn{conn}, nil
}

type watchedConn struct{ net.Conn }

func (c watchedConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(stallTimeout)) // a closed connection fails just below
	return c.Conn.Read(p)
}

func (c watchedConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(stallTimeout))
	return c.Conn.Write(p)
}

// objectTransport leaves compression alone, since an object that is marked as gzip must arrive as it is stored.
var objectTransport = sync.OnceValue(func() *http.Transport {
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: dial, TLSHandshakeTimeout: dialTimeout,
		MaxIdleConnsPerHost: 8 * callsAtOnce, IdleConnTimeout: stallTimeout / 3, DisableCompression: true,
	}
})

// objectError explains the error of either SDK, which may be nil.
func objectError(err error) error {
	if answer, ok := errors.AsType[minio.ErrorResponse](err); ok {
		return statusError(answer.StatusCode, answer.Code, answer.Message)
	} else if answer, ok := errors.AsType[*azcore.ResponseError](err); ok {
		return statusError(answer.StatusCode, answer.ErrorCode, "")
	} else if err != nil {
		return transportError(err)
	}
	return nil
}

// statusError explains a service's answer.
func statusError(status int, code, message string) error {
	err := errors.New(strings.TrimSuffix(fmt.Sprintf("%s (HTTP %d): %s", code, status, message), ": "))
	switch {
	case code == "NoSuchBucket", code == "ContainerNotFound":
		return err // no file of it has vanished
	case status == http.StatusNotFound:
		return fs.ErrNotExist
	case status == http.StatusPreconditionFailed, status == http.StatusRequestedRangeNotSatisfiable:
		return ErrChanged
	// S3 may report its own fault in the body of a success.
	case status == http.StatusOK, status == http.StatusRequestTimeout, status == http.StatusTooManyRequests, status >= 500 && status != http.StatusNotImplemented,
		code == "RequestTimeout", code == "OperationAborted", code == "ConditionalRequestConflict":
		return passing{err}
	}
	return err
}

// transportError explains a request that got no whole answer. It leaves out the URL, which may hold a signature.
func transportError(err error) error {
	request, isRequest := errors.AsType[*url.Error](err)
	if isRequest {
		err = request.Err
	}
	_, isNetwork := errors.AsType[*net.OpError](err)
	switch text := err.Error(); {
	case errors.As(err, new(*tls.CertificateVerificationError)), errors.Is(err, http.ErrSchemeMismatch), errors.As(err, new(refusal)):
		return refusal{err}
	// The SDKs keep only the text of some faults in reading an answer.
	case isRequest, isNetwork, errors.Is(err, io.EOF), strings.Contains(text, "unexpected EOF"), strings.Contains(text, "read tcp"):
		return passing{err}
	}
	return err
}

// objectInfo describes an object. A listing and a header quote an ETag in different ways.
func objectInfo(key string, size int64, modified time.Time, tag string) remoteInfo {
	return remoteInfo{name: key[strings.LastIndexByte(key, '/')+1:], size: size, modified: modified, tag: strings.Trim(strings.TrimPrefix(tag, "W/"), `"`)}
}

func prefixInfo(prefix string) remoteInfo {
	prefix = strings.TrimSuffix(prefix, "/")
	return remoteInfo{name: prefix[strings.LastIndexByte(prefix, '/')+1:], mode: fs.ModeDir}
}

// prefixOf gives what the keys in a directory start with.
func prefixOf(directory string) string { return strings.TrimLeft(directory+"/", "/") }

// wholeSize finds an object's size in the answer to a read from an offset.
func wholeSize(offset, length int64, contentRange string) (int64, error) {
	if offset == 0 {
		return length, nil
	}
	if !strings.HasPrefix(contentRange, fmt.Sprintf("bytes %d-", offset)) {
		return 0, errors.New("the server cannot send a part of an object")
	}
	return strconv.ParseInt(contentRange[strings.LastIndexByte(contentRange, '/')+1:], 10, 64)
}

// statPrefix finds the directory of a path that names no object. page reports whether a page has any key.
func statPrefix(directory string, page func(prefix, token string) (hasKey bool, next string, err error)) (remoteInfo, error) {
	for token := ""; ; {
		hasKey, next, err := page(prefixOf(directory), token)
		switch {
		case err != nil:
			return remoteInfo{}, err
		case hasKey || directory == "/":
			return prefixInfo(directory), nil
		case next == "":
			return remoteInfo{}, fs.ErrNotExist
		}
		token = next
	}
}

// unlessGone explains the error of a delete. When an SDK repeats one, its condition fails because the object is gone.
func unlessGone(ctx context.Context, s service, name string, err error) error {
	if !errors.Is(err, ErrChanged) {
		return err
	}
	_, gone := s.stat(ctx, name)
	return cmp.Or(gone, err)
}
