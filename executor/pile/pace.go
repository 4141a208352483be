package pile

import (
	"sync"
	"time"

	"github.com/workpile/workpile/catalog"
)

// A batch is sized by weight: its bytes, plus fileWeight for the work that each file costs however small it is.
const (
	fileWeight    = 2 << 10
	filesPerBatch = 1000
	firstWeight   = 512 << 10
	leastWeight   = 64 << 10
	mostWeight    = 64 << 20
	// worthwhile is the least work that pays for the commits of a batch.
	worthwhile = 50 * time.Millisecond
)

// A pace sizes one worker's batches of one run. They start small and may take longer as the worker stays up,
// so one that is killed every second still commits, and one that is not makes few commits.
type pace struct {
	mu      sync.Mutex
	started time.Time
	weight  int64
	// rate is the most weight that a batch has loaded in a second.
	rate float64
}

// request sizes the next batch. Near the end each gets its part of what is left, so that all slots finish together.
func (p *pace) request(pile catalog.ClaimablePile, slots int) catalog.BatchRequest {
	if pile.MaxParallel > 0 {
		slots = pile.MaxParallel
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.started.IsZero() {
		p.started = time.Now()
	}
	part := (pile.BytesLeft + pile.FilesLeft*fileWeight) / int64(max(slots, 1))
	weight := min(p.weight, max(part, int64(p.rate*worthwhile.Seconds()), 1))
	return catalog.BatchRequest{
		RunID: pile.RunID, ClaimToken: pile.ClaimToken,
		MaxFiles: int(min(weight/fileWeight+1, filesPerBatch)), MaxWeight: weight, FileWeight: fileWeight,
	}
}

// learn takes note of a batch that is done.
func (p *pace) learn(weight int64, took time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	target := min(max(time.Since(p.started)/4, 250*time.Millisecond), 10*time.Second)
	rate := float64(weight) / max(took, time.Millisecond).Seconds()
	p.rate = max(p.rate, rate)
	switch fitting := int64(rate * target.Seconds()); {
	case fitting > p.weight:
		p.weight = min(fitting, 4*p.weight, mostWeight)
	case took > 4*target && weight <= p.weight:
		p.weight = max(p.weight/2, leastWeight)
	}
}
