package executor

import (
	"context"
	"sync"
	"time"

	"github.com/workpile/workpile/catalog"
)

// schedulePoll is how long a worker may go without reading etl.schedules, and so how soon an edit holds.
const schedulePoll = 5 * time.Second

// A scheduler fires schedules. Every standing worker runs one: the catalog lets only one of them act on each tick.
type scheduler struct {
	*session
	// watched holds the id of each schedule that has a goroutine looking at its directories.
	watched sync.Map
	// complaints holds, by id, why the last look at a schedule's directories failed, or "" if it did not.
	complaints sync.Map
}

// pass acts on each schedule, and says how long it is until the next one needs it.
func (s *scheduler) pass(ctx context.Context) (time.Duration, error) {
	schedules, err := s.catalog.Schedules(ctx)
	read, pause := time.Now(), schedulePoll
	for _, schedule := range schedules {
		if schedule.AwaitsFiles() {
			s.watch(ctx, schedule)
		}
		event, failure := s.catalog.TickSchedule(ctx, schedule)
		if failure != nil {
			err = failure
			continue
		}
		s.reportSchedule(schedule, event)
		next := event.NextRunTime
		if next.IsZero() {
			next = schedule.NextRunTime
		}
		switch {
		case next.After(schedule.AsOf):
			// Only the length of the wait comes from this machine's clock.
			pause = min(pause, next.Sub(schedule.AsOf))
		case !next.IsZero():
			pause = min(pause, time.Second) // it waits for its last run, or another worker has just moved it on
		}
	}
	return max(pause-time.Since(read), 20*time.Millisecond), err
}

func (s *scheduler) reportSchedule(schedule catalog.Schedule, event catalog.ScheduleEvent) {
	if event.Message != "" {
		s.log.Warn("schedule", "schedule", schedule.ScheduleName, "message", event.Message)
	}
	if event.ExecutionID != 0 {
		s.log.Info("schedule fired", "schedule", schedule.ScheduleName, "execution", event.ExecutionID)
		s.pollNow.raise()
	}
}
