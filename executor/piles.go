package executor

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/workpile/workpile/executor/pile"
)

// piles gives the slots that executions leave free to batches of files.
type piles struct {
	session           *session
	puller            *pile.Puller
	wake, maintainNow signal
	// mayHaveLost is set when an incarnation has been reaped, with whatever batches it held.
	mayHaveLost atomic.Bool
	// running counts batches. waitingSince is set during a wait for a slot, until that has been logged.
	running      atomic.Int32
	waitingSince atomic.Pointer[time.Time]
}

func newPiles(s *session) *piles {
	p := &piles{session: s, wake: newSignal(), maintainNow: newSignal()}
	p.puller = pile.NewPuller(pile.Config{
		Catalog: s.catalog, Incarnation: s.incarnation, Databases: &s.databases, Roots: s.config.Roots, Slots: s.config.Slots,
		Logger: s.log, Wake: p.wake.raise,
	})
	return p
}

// run asks for one more batch each time one is claimed or ends, and rests when there is none.
func (p *piles) run(ctx context.Context) {
	s := p.session
	var batches sync.WaitGroup
	defer batches.Wait()
	complaints := complaints{worker: s.Worker, action: "claim files"}
	for p.wake.wait(ctx) && p.awaitSlot(ctx) {
		batch, err := p.puller.Claim(ctx)
		complaints.note(ctx, err)
		if batch == nil {
			s.slots.release(1)
			continue
		}
		p.wake.raise()
		p.running.Add(1)
		batches.Go(func() {
			defer p.wake.raise()
			defer s.slots.release(1)
			defer p.running.Add(-1)
			batch.Run(ctx)
		})
	}
}

func (p *piles) awaitSlot(ctx context.Context) bool {
	p.waitingSince.Store(new(time.Now()))
	defer p.waitingSince.Store(nil)
	return p.session.slots.line(rankPile).wait(ctx, nil)
}

// found is called when a poll has seen files or tables to claim. It logs, once, that executions keep every slot from them.
func (p *piles) found() {
	p.wake.raise()
	since := p.waitingSince.Load()
	if since != nil && time.Since(*since) > time.Second && p.running.Load() == 0 && p.waitingSince.CompareAndSwap(since, nil) {
		p.session.log.Info("a pile waits for a slot, since executions hold them all", "slots", p.session.config.Slots)
	}
}

func (p *piles) chore() chore {
	var maintained time.Time
	return chore{action: "maintain piles", wake: p.maintainNow, pass: func(ctx context.Context) (time.Duration, error) {
		const busyInterval, idleInterval = time.Second, 10 * time.Second
		if !p.session.isBusy() && !p.mayHaveLost.Swap(false) && time.Since(maintained) < idleInterval {
			return busyInterval, nil
		}
		maintained = time.Now()
		return busyInterval, p.puller.Maintain(ctx)
	}}
}
