package task

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/secret"
	"github.com/workpile/workpile/executor/files"
	"github.com/workpile/workpile/executor/flow"
)

const (
	// longestRequest bounds a task with no timeout, whose server might trickle for ever.
	longestRequest = time.Hour
	maxRedirects   = 10
)

// An exchange is one request and its reply. Messages name only the server, since a webhook's path is its key.
type exchange struct {
	step    *flow.Step
	request *http.Request
	// url is as it was given, which is how scrubbing knows it.
	url string
	// file receives the reply, if it is set.
	file *files.File
	// secrets are the parts of the request that a reply may repeat, and a message must not.
	secrets secret.Set
	// hidesServer says that the server's name, or a part of it, came from a sensitive value.
	hidesServer bool
}

func (r *runner) http(ctx context.Context, step *flow.Step) (err error) {
	e := &exchange{step: step}
	if e.request, e.url, err = newRequest(step, &e.secrets); err != nil {
		return err
	}
	if host := e.request.URL.Hostname(); !strings.Contains(step.Scrub(e.url), host) {
		e.hidesServer = true
		e.secrets.Add(e.request.URL.Host)
		e.secrets.Add(host)
	}
	if task := step.Task.HTTP; task.File != "" {
		if e.file, _, err = storedFile(step, task.Store, task.File); err != nil {
			return err
		}
	}
	if step.Task.Timeout == 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, longestRequest, errors.New("the reply took more than an hour: set timeout to wait longer"))
		defer cancel()
	}
	if err := e.run(ctx); err != nil {
		return fmt.Errorf("%s: %w", e, err)
	}
	return nil
}

func (e *exchange) String() string {
	host := e.request.URL.Host
	if e.hidesServer {
		host = "***"
	}
	return fmt.Sprintf("%s %s://%s", e.request.Method, e.request.URL.Scheme, host)
}

func (e *exchange) mask(err error) error {
	if e.hidesServer {
		e.secrets.AddServer(err)
	}
	return errors.New(e.secrets.Mask(err.Error()))
}

func (e *exchange) run(ctx context.Context) error {
	task := e.step.Task.HTTP
	watch := watchStalls(ctx, task.StallTimeout)
	defer watch.end()
	// A connection that is used once is never stale, so the library repeats no request.
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}
	reply, err := (&http.Client{Transport: transport, CheckRedirect: followRedirect}).Do(e.request.WithContext(watch.ctx))
	if err != nil { // always a *url.Error, which quotes the URL
		return watch.blame(e.mask(errors.Unwrap(err)))
	}
	defer reply.Body.Close()
	watch.body = reply.Body
	if task.Status != "" {
		if err := e.step.Set(task.Status, expr.NewInt(int64(reply.StatusCode))); err != nil {
			return err
		}
	}
	if code := reply.StatusCode; !slices.Contains(task.SuccessCodes, code) && (len(task.SuccessCodes) > 0 || code/100 != 2) {
		return &codedError{code, statusText(code), e.complaint(reply, watch)}
	}
	e.step.Logf(flow.Information, "%s: %s", e, statusText(reply.StatusCode))
	limit := int64(task.MaxReplyMB) << 20
	body := http.MaxBytesReader(nil, io.NopCloser(watch), limit)
	switch {
	case e.file != nil && reply.StatusCode/100 != 2: // such as a 304 or 404 that counts as a success, and is not the file
	case e.file != nil:
		err = e.file.Write(ctx, func(out io.Writer) error {
			_, err := io.Copy(out, body)
			return err
		})
	case len(task.Into) > 0:
		err = keepReply(e.step, reply, body)
	}
	if _, isTooLarge := errors.AsType[*http.MaxBytesError](err); isTooLarge {
		return fmt.Errorf("the reply is larger than max_reply_mb, which is %d", task.MaxReplyMB)
	} else if err != nil && e.hidesServer {
		return e.mask(err)
	}
	return err
}

// followRedirect sends nothing again that could change something, and shows another server nothing of the request.
func followRedirect(next *http.Request, earlier []*http.Request) error {
	first, last := earlier[0], earlier[len(earlier)-1]
	switch {
	case first.Method != http.MethodGet && first.Method != http.MethodHead:
		return http.ErrUseLastResponse
	case len(earlier) > maxRedirects:
		return fmt.Errorf("more than %d redirects", maxRedirects)
	case last.URL.Scheme == "https" && next.URL.Scheme != "https":
		return errors.New("the server redirects to an address that is not encrypted")
	case next.URL.Host != first.URL.Host && next.GetBody != nil:
		return http.ErrUseLastResponse
	case next.URL.Host != first.URL.Host:
		next.Header = http.Header{"User-Agent": first.Header["User-Agent"]}
	}
	next.Header.Del("Referer")
	return nil
}

// complaint is the start of a reply that says what went wrong.
func (e *exchange) complaint(reply *http.Response, body io.Reader) string {
	if _, err := reply.Location(); err == nil && reply.StatusCode/100 == 3 {
		return "only a GET or HEAD with no body follows a redirect, so give the new address as the url"
	}
	// Much more is read than is shown, since a secret that was cut in two would escape scrubbing.
	start, _ := io.ReadAll(io.LimitReader(body, maxOutput))
	text := e.secrets.Mask(e.step.Scrub(strings.ReplaceAll(strings.ToValidUTF8(string(start), "\uFFFD"), `\/`, "/")))
	return strings.Join(strings.Fields(fmt.Sprintf("%.500s", text)), " ")
}

func statusText(code int) string {
	return strings.TrimSpace(fmt.Sprint(code, " ", http.StatusText(code)))
}

// A stallWatch ends a context once the server has been silent for too long.
type stallWatch struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	limit  time.Duration
	timer  *time.Timer
	body   io.Reader
}

func watchStalls(ctx context.Context, limit time.Duration) *stallWatch {
	w := &stallWatch{limit: limit}
	if limit == 0 {
		w.limit = math.MaxInt64
	}
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	w.timer = time.AfterFunc(w.limit, func() { w.cancel(fmt.Errorf("the server was silent for %s: set stall_timeout to wait longer", limit)) })
	return w
}

func (w *stallWatch) end() {
	w.timer.Stop()
	w.cancel(nil)
}

// blame prefers the reason for which the request was ended.
func (w *stallWatch) blame(err error) error {
	if w.ctx.Err() != nil {
		return context.Cause(w.ctx)
	}
	return err
}

// Read reads the body of the reply.
func (w *stallWatch) Read(p []byte) (int, error) {
	w.timer.Reset(w.limit)
	defer w.timer.Stop()
	n, err := w.body.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = w.blame(fmt.Errorf("the reply broke off: %w", err))
	}
	return n, err
}
