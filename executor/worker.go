// Package executor is the worker: it polls a catalog, claims executions and file batches, and runs them.
package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"github.com/workpile/workpile/catalog"
	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/internal/machine"
	"github.com/workpile/workpile/executor/internal/spill"
)

// Defaults and limits of a Config.
const (
	DefaultLease         = 30 * time.Second
	DefaultMinFreeMemory = 100 << 20
	DefaultShutdownGrace = 30 * time.Second
	// SignOffTime is the longest that Run takes to return once the shutdown grace is over.
	SignOffTime = taskGrace + farewell

	minLease  = 500 * time.Millisecond
	maxLease  = 24 * time.Hour
	maxSlots  = 4096
	minMemory = 16 << 20
)

// Config sets up a Worker. Only Catalog is required.
type Config struct {
	Catalog *catalog.Catalog
	// Name defaults to the host's name.
	Name    string
	Version string
	Groups  []string
	// Roots maps the name of a root to its directory on this machine, or to the URL of a store.
	Roots map[string]string
	// Slots defaults to the number of logical cores.
	Slots int
	// Memory is the bytes that the flows of copies and exports may use together. 0 is a default that suits the machine.
	Memory int64
	Lease  time.Duration
	// ShutdownGrace is how long a task that is not safe to repeat may go on once Run is told to end; -1 is not at all.
	ShutdownGrace time.Duration
	// Exclusive takes only work that is addressed to the worker or to one of its groups.
	Exclusive bool
	// MinFreeMemory is the number of available bytes below which nothing new is claimed; -1 turns that off.
	MinFreeMemory int64
	// UntilIdle ends Run when nothing is running anywhere, and nothing is due that this worker could take.
	UntilIdle bool
	// Scope limits the worker to one execution and the children of what it runs, and ends Run with that execution.
	// Such a worker changes no setting of a registered worker of its name, and leaves outcomes out of its log.
	Scope int64
	// Host returns the command, made by exec.CommandContext, that runs an out_of_process child: a Worker like this
	// one, with the child as its Scope. Its output is the worker's to set. It must shut down when shutdown ends.
	Host   func(ctx, shutdown context.Context, executionID int64) (*exec.Cmd, error)
	Logger *slog.Logger
}

// A Worker runs executions from a catalog.
type Worker struct {
	config    Config
	catalog   *catalog.Catalog
	log       *slog.Logger
	cores     int
	slots     *slots
	memory    *spill.Budget
	databases database.Pool

	mu    sync.Mutex
	stats Stats
}

// Stats are a worker's figures, for metrics.
type Stats struct {
	BusySlots int
	// HasLease is false before the first renewal, and after a lapse.
	HasLease   bool
	LeasesLost int64
	// Ended counts the attempts that ran here by their outcome. Pending means handed back.
	Ended map[catalog.Status]int64
}

// NewWorker checks config and fills in its defaults.
func NewWorker(config Config) (*Worker, error) {
	cores := machine.Cores()
	if config.Name == "" {
		config.Name, _ = os.Hostname()
	}
	config.Slots = cmp.Or(config.Slots, cores)
	config.Memory = cmp.Or(config.Memory, defaultMemory(config.Slots, totalMemory()))
	config.Lease = cmp.Or(config.Lease, DefaultLease)
	config.ShutdownGrace = cmp.Or(config.ShutdownGrace, DefaultShutdownGrace)
	config.MinFreeMemory = cmp.Or(config.MinFreeMemory, DefaultMinFreeMemory)
	switch {
	case config.Name == "":
		return nil, errors.New("the worker needs a name")
	case config.Slots < 1 || config.Slots > maxSlots:
		return nil, fmt.Errorf("slots must be from 1 to %d", maxSlots)
	case config.Memory < minMemory:
		return nil, fmt.Errorf("memory must be at least %d MiB", minMemory>>20)
	case config.Lease < minLease || config.Lease > maxLease:
		return nil, fmt.Errorf("the lease must be from %s to %s", minLease, maxLease)
	}
	return &Worker{
		config: config, catalog: config.Catalog, log: cmp.Or(config.Logger, slog.Default()), cores: cores, slots: newSlots(config.Slots),
		memory: spill.NewBudget(config.Memory), stats: Stats{Ended: map[catalog.Status]int64{}},
	}, nil
}

// Stats returns the worker's figures so far.
func (w *Worker) Stats() Stats {
	w.mu.Lock()
	defer w.mu.Unlock()
	stats := w.stats
	stats.BusySlots, stats.Ended = w.slots.busy(), maps.Clone(stats.Ended)
	return stats
}

func (w *Worker) count(change func(*Stats)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change(&w.stats)
}

// Run works until ctx ends, and then hands back what is running. While the catalog is unreachable it waits.
// After a lost lease it registers again, as a new incarnation.
func (w *Worker) Run(ctx context.Context) error {
	w.databases.Catalog = w.catalog.Target()
	defer w.databases.Close()
	var previous catalog.Incarnation
	w.catalog.LimitCalls(max(w.config.Lease, 10*time.Second))
	for {
		incarnation, sent, err := w.register(ctx, previous)
		if err != nil && ctx.Err() != nil {
			return nil
		} else if err != nil {
			return err
		}
		w.log.Info("worker started", "name", w.config.Name, "id", incarnation.WorkerAgentID, "slots", w.config.Slots,
			"catalog", w.catalog.Target().String(), "memory_mib", w.config.Memory>>20)
		reason := newSession(w, incarnation).run(ctx, sent, previous)
		if !errors.Is(reason, errLeaseLost) || ctx.Err() != nil {
			w.log.Info("worker stopped", "reason", reason.Error())
			return nil
		}
		w.count(func(stats *Stats) { stats.LeasesLost++ })
		previous = incarnation
	}
}

// register also returns when the request was sent, since the lease cannot have started earlier.
func (w *Worker) register(ctx context.Context, previous catalog.Incarnation) (incarnation catalog.Incarnation, sent time.Time, err error) {
	// A catalog that is being restored or upgraded refuses in many ways, and all of them pass.
	err = w.whileAway(ctx, "register", func(error) bool { return previous.ID != 0 }).Do(ctx, func() error {
		sent = time.Now()
		incarnation, err = w.catalog.Register(ctx, catalog.Registration{
			Name: w.config.Name, Version: w.config.Version, Lease: w.config.Lease, Slots: w.config.Slots, Cores: w.cores,
			TotalMemoryKB: totalMemory() >> 10, Groups: w.config.Groups, Roots: slices.Sorted(maps.Keys(w.config.Roots)),
			Exclusive: w.config.Exclusive, Scope: w.config.Scope,
		})
		return err
	})
	// A slow sign-in can use up the lease. Work begun on it would stop at once and drop its connections,
	// which makes the next sign-in as slow. If this renewal fails too, the session finds that out.
	if renewed := time.Now(); err == nil && renewed.Sub(sent) > w.config.Lease/4 {
		if w.catalog.Heartbeat(ctx, incarnation, w.vitals()) == nil {
			sent = renewed
		}
	}
	return incarnation, sent, err
}
