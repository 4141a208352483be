// Package pile spreads the files of a load, or the tables of a sync, over every free slot of every eligible worker.
//
// A task opens a pile, fills it from a scan and waits. Each worker's Puller claims batches of files from
// any open pile, its own like any other. The pile is only a work list: the ledger in the destination
// decides what is loaded, so a row that is stale, repeated or typed by hand does no harm.
package pile

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/workpile/workpile/catalog"
	"github.com/workpile/workpile/catalog/retry"
	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/files"
	"github.com/workpile/workpile/executor/load"
)

// Config is what a worker lends its Puller.
type Config struct {
	Catalog     *catalog.Catalog
	Incarnation catalog.Incarnation
	Databases   *database.Pool
	// Roots maps the name of a root to its directory on this worker.
	Roots files.Roots
	// Slots is how many the worker has.
	Slots  int
	Logger *slog.Logger
	// Wake asks the worker to call Claim as soon as it has a free slot. It must not block.
	Wake func()
}

// A Puller is one worker process's part in all piles. It is safe for concurrent use.
type Puller struct {
	config      Config
	catalog     *catalog.Catalog
	incarnation int64

	mu     sync.Mutex
	shares map[shareKey]*share
	// batches holds every token that is being claimed or worked on. The catalog's others are orphans.
	batches map[int64]*Batch

	upkeep upkeep
}

// NewPuller returns the Puller of one incarnation.
func NewPuller(config Config) *Puller {
	return &Puller{
		config: config, catalog: config.Catalog, incarnation: config.Incarnation.ID,
		shares: map[shareKey]*share{}, batches: map[int64]*Batch{},
	}
}

// Claim takes a batch of the most urgent files of all piles, for a slot that the caller holds.
// It returns nil if no pile has one for this worker.
func (p *Puller) Claim(ctx context.Context) (*Batch, error) {
	piles, err := p.catalog.ClaimablePiles(ctx, p.incarnation)
	if err != nil {
		return nil, err
	}
	for i, pile := range piles {
		s := p.share(shareKey{pile.RunID, pile.ClaimToken})
		if pile.IsOutranked && s.givesWay() {
			continue
		}
		job, err := s.read(ctx)
		if err != nil {
			return nil, err
		}
		request := s.pace.request(pile, max(job.Slots, p.config.Slots))
		if next := i + 1; next < len(piles) && piles[next].ExecutionPriority == pile.ExecutionPriority {
			request.MaxPriority = &piles[next].FilePriority
		}
		if job.IsSync() {
			request.MaxFiles = 1
		} else if s.feedsColumnstore.Load() { // full rowgroups, however long they take
			request.MaxFiles, request.MaxWeight = load.ColumnstoreFiles, mostWeight
		}
		if batch, err := p.claim(ctx, request, s); batch != nil || err != nil {
			return batch, err
		}
	}
	return nil, nil
}

// claim leaves a batch whose reply was lost for Maintain to hand back.
func (p *Puller) claim(ctx context.Context, request catalog.BatchRequest, s *share) (*Batch, error) {
	batch := &Batch{puller: p, share: s, token: catalog.NewToken()}
	batch.unwanted, batch.stop = context.WithCancel(context.Background())
	p.mu.Lock()
	p.batches[batch.token] = batch
	p.mu.Unlock()

	request.IncarnationID, request.Token = p.incarnation, batch.token
	files, err := p.catalog.ClaimBatch(ctx, request)
	if err != nil || len(files) == 0 {
		batch.forget()
		return nil, err
	}
	batch.files = files
	batch.claimed.Store(true)
	return batch, nil
}

// hasBatch reports whether this worker is at work on a run, which is then not over.
func (p *Puller) hasBatch(s *share) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, batch := range p.batches {
		if batch.share == s && batch.claimed.Load() {
			return true
		}
	}
	return false
}

// whileAway waits for the catalog. The worker ends the context when its lease does.
var whileAway = retry.Policy{If: catalog.IsUnreachable, First: 50 * time.Millisecond, Longest: 2 * time.Second}

// persist repeats a call that is safe to repeat while the catalog is away.
var persist = whileAway.Do

func fetch[T any](ctx context.Context, call func() (T, error)) (T, error) {
	return retry.Get(ctx, whileAway, call)
}

// parting is how long a write is tried after its work was told to stop. A lease makes up for one that is lost.
const parting = 3 * time.Second

// lingering returns a context that ends a little later than ctx.
func lingering(ctx context.Context) (context.Context, context.CancelFunc) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(parting, cancel) })
	return later, func() { stop(); cancel() }
}
