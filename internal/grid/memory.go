package grid

import (
	"context"
	"math"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"golang.org/x/sync/semaphore"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/run/loop"
	"github.com/windhover-sim/windhover/internal/sim/lang"
	"github.com/windhover-sim/windhover/internal/store"
)

// About the most that a day in memory takes for each event and each symbol, with the collector's slack. Bars take the most.
const eventBytes, symbolBytes = 256, 24 << 10

// memoryShare admits jobs while what they may need fits in a share of the memory. One that needs more than all of it goes alone.
type memoryShare struct {
	bytes int64
	free  *semaphore.Weighted
}

// newMemoryShare takes half of the container's or else the machine's memory, unless it is given a size.
func newMemoryShare(mebibytes uint32) memoryShare {
	bytes := int64(mebibytes) << 20
	if bytes == 0 {
		bytes = math.MaxInt64
		if all, err := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)(); err == nil {
			bytes = int64(all / 2)
		}
	}
	return memoryShare{bytes, semaphore.NewWeighted(bytes)}
}

func (m memoryShare) reserve(ctx context.Context, bytes int64) (release func(), err error) {
	bytes = min(bytes, m.bytes)
	return func() { m.free.Release(bytes) }, m.free.Acquire(ctx, bytes)
}

// memoryOf bounds what a job needs: its largest day, and as many like it as its runs keep as history.
func (g *Grid) memoryOf(ctx context.Context, s *store.Store, j job, tapes []*store.Tape) int64 {
	var largest []*store.Tape
	var most int64
	for _, day := range run.Days(tapes) {
		var events int64
		for _, t := range day {
			events += t.Seal.Events
		}
		if events >= most {
			largest, most = day, events
		}
	}
	// With a focus on nothing, the symbols are listed and their rows passed over.
	opening, _ := loop.Day(run.SourcesOf(s, largest)).Opening(ctx, map[string]bool{})
	symbols := int64(len(opening.Opened()))
	// Any run may read the day before, for its close.
	earlier, parsed := 1, map[string]bool{}
	for _, index := range j.Variants {
		switch v := &g.Variants[index]; {
		case v.thinks():
			earlier = max(earlier, agent.MaxDaily)
		case !parsed[v.Agent.Value]:
			parsed[v.Agent.Value] = true
			if document, err := lang.Parse(g.Plans[v.Agent.Value]); err == nil {
				earlier = max(earlier, document.History)
			}
		}
	}
	return (most*eventBytes + symbols*symbolBytes) * int64(1+earlier)
}
