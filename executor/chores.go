package executor

import (
	"context"
	"time"

	"github.com/workpile/workpile/catalog/retry"
)

// A chore is background work that every worker shares.
type chore struct {
	// action completes "cannot ...".
	action string
	// pass does a bounded amount, and says how long to wait before the next.
	pass func(ctx context.Context) (time.Duration, error)
	// wake, if set, cuts that wait short.
	wake signal
}

func (s *session) chores() []chore {
	chores := []chore{s.piles.chore()}
	// A worker that ends by itself might leave behind what a schedule queued.
	if !s.config.UntilIdle && s.config.Scope == 0 {
		chores = append(chores, chore{action: "run schedules", pass: (&scheduler{session: s}).pass})
	}
	// A worker for one execution does only what that needs.
	if s.config.Scope == 0 {
		chores = append(chores, chore{action: "purge old history", pass: s.purge})
	}
	return chores
}

func (s *session) repeat(ctx context.Context, chore chore) {
	complaints := complaints{worker: s.Worker, action: chore.action}
	for {
		wait, err := chore.pass(ctx)
		complaints.note(ctx, err)
		if !sleep(ctx, retry.Jitter(wait), chore.wake) {
			return
		}
	}
}

// purge rests between batches for several times as long as one took, so that it yields to real work.
func (s *session) purge(ctx context.Context) (time.Duration, error) {
	began := time.Now()
	more, err := s.catalog.Purge(ctx)
	if more {
		return 4 * time.Since(began), err
	}
	return time.Minute, err
}
