package pile

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/workpile/workpile/catalog"
	"github.com/workpile/workpile/executor/ledger"
	"github.com/workpile/workpile/executor/load"
)

// A shareKey names a run under one claim. The token keeps apart runs that a restored catalog gives the same id.
type shareKey struct{ run, token int64 }

// A share is what one worker keeps of one run between its batches.
type share struct {
	puller *Puller
	key    shareKey
	pace   pace
	// feedsColumnstore is as the job says.
	feedsColumnstore atomic.Bool
	// isOwn says that the run's task is on this worker, which then hears at once of its batches.
	isOwn    bool
	finished chan struct{}
	broken   chan error
	// hasLoaded says that this worker has been able to read a file of the run.
	hasLoaded           atomic.Bool
	usedAt, outrankedAt time.Time // under Puller.mu

	job    atomic.Pointer[catalog.PileJob]
	readAt atomic.Int64

	// opened is a load's, and syncing a sync's.
	opening sync.Mutex
	opened  *load.Loader
	syncing *syncWork
}

func newShare(p *Puller, key shareKey) *share {
	return &share{puller: p, key: key, pace: pace{weight: firstWeight}, finished: make(chan struct{}, 1), broken: make(chan error, 1)}
}

func (p *Puller) share(key shareKey) *share {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.shares[key]
	if s == nil {
		s = newShare(p, key)
		p.shares[key] = s
	}
	s.usedAt = time.Now()
	return s
}

// patience is how long a run's files wait for a more urgent pile to be scanned. Loads that start together then load in order,
// and a slow scan leaves no slot idle for long.
const patience = 5 * time.Second

// givesWay reports whether the run is still to wait for such a scan.
func (s *share) givesWay() bool {
	s.puller.mu.Lock()
	defer s.puller.mu.Unlock()
	if s.outrankedAt.IsZero() {
		s.outrankedAt = time.Now()
	}
	return time.Since(s.outrankedAt) < patience
}

// own lends a task's loader, or its sync, to this worker's batches, until release is called.
func (p *Puller) own(key shareKey, destination *load.Loader, syncing *syncWork) (s *share, release func()) {
	s = newShare(p, key)
	s.isOwn, s.opened, s.syncing = true, destination, syncing
	p.mu.Lock()
	defer p.mu.Unlock()
	p.shares[key] = s
	return s, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.shares, key)
	}
}

// read returns the run's job. It reads it again now and then, since workers come and go.
func (s *share) read(ctx context.Context) (*catalog.PileJob, error) {
	if job := s.job.Load(); job != nil && time.Since(time.Unix(s.readAt.Load(), 0)) < 5*time.Second {
		return job, nil
	}
	job, err := s.puller.catalog.PileJob(ctx, s.key.run)
	if err != nil {
		return nil, err
	}
	if decoded, err := decodeJob(job); err == nil { // a sync's is another kind, and a batch reports a damaged one
		s.feedsColumnstore.Store(decoded.Options.FeedsColumnstore)
	}
	s.job.Store(&job)
	s.readAt.Store(time.Now().Unix())
	return &job, nil
}

func (s *share) destination(ctx context.Context) (_ *load.Loader, _ ledger.Epoch, err error) {
	job := s.job.Load()
	s.opening.Lock()
	defer s.opening.Unlock()
	if s.opened == nil {
		s.opened, err = s.puller.opener().open(ctx, *job)
	}
	return s.opened, ledger.Epoch(job.Epoch), err
}

func (s *share) syncWork(ctx context.Context) (_ *syncWork, err error) {
	s.opening.Lock()
	defer s.opening.Unlock()
	if s.syncing == nil {
		s.syncing, err = s.puller.opener().openSync(ctx, *s.job.Load())
	}
	return s.syncing, err
}

func (p *Puller) opener() opener {
	return opener{catalog: p.catalog, databases: p.config.Databases, roots: p.config.Roots}
}

func signal[T any](to chan T, value T) {
	select {
	case to <- value:
	default:
	}
}
