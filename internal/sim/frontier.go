package sim

import (
	"fmt"
	"math"
	"slices"
	"sort"
	"strconv"
	"time"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/sim/engine"
	"github.com/windhover-sim/windhover/internal/sim/fence"
	"github.com/windhover-sim/windhover/internal/sim/market"
)

// maxFolded bounds the keys that one WAKE event lists.
const maxFolded = 8

// raised is a wake that has its identity and awaits delivery.
type raised struct {
	engine.Raise
	ordinal int
}

func (r *raised) key() string {
	return string(r.Source) + "#" + strconv.Itoa(r.ordinal) + "#" + r.Reason
}

// frontier decides when the agent is woken.
type frontier struct {
	every, staleness, spacing time.Duration
	clocks                    []time.Duration
	budget                    int

	// queue is in order of time, and then of raising.
	queue []raised
	// ordinals span the run, and count raises so that folding one wake renames no other.
	ordinals map[agent.WakeSource]int

	close                    fixed.Time
	lastVantage, spacedUntil fixed.Time
	spent, coalesced         int
	// today and total count deliveries, the backstop's too.
	today, total int
}

func wakePolicyOf(meta *bus.Meta) bus.WakePolicy {
	policy := meta.Judge.Wakes
	if policy.Spares(&meta.Config) {
		policy.EveryMs, policy.StalenessMs = 0, math.MaxInt64
	}
	return policy
}

func newFrontier(policy bus.WakePolicy) (frontier, error) {
	const dayMs = 24 * 60 * 60 * 1000
	duration := func(ms int64) time.Duration { return time.Duration(min(ms, dayMs)) * time.Millisecond }
	f := frontier{
		every: duration(policy.EveryMs), staleness: duration(policy.StalenessMs), spacing: duration(policy.MinSpacingMs),
		budget: policy.MaxPerDay, ordinals: map[agent.WakeSource]int{},
	}
	for _, text := range policy.At {
		clock, ok := instrument.ParseClock(text)
		if !ok {
			return f, fmt.Errorf("wake-at: %q is not a time; write HH:MM", text)
		}
		f.clocks = append(f.clocks, clock)
	}
	return f, nil
}

// begin raises the day's cadence and set times. The briefing resets the backstop, but the
// spacing starts with the first wake.
func (f *frontier) begin(day *market.Day) {
	f.queue, f.close, f.lastVantage, f.spacedUntil, f.spent, f.today = nil, day.Close, day.Open, day.Open+1, 0, 0
	if f.every > 0 {
		f.queue = make([]raised, 0, day.Close.Sub(day.Open)/f.every)
	}
	for at := day.Open.Add(f.every); f.every > 0 && at < day.Close; at = at.Add(f.every) {
		f.raise(engine.Raise{At: at, Source: agent.SourceStructural, Reason: "cadence", Severity: agent.Routine})
	}
	for _, clock := range f.clocks {
		if at := day.At(clock); at >= day.Open && at < day.Close {
			f.raise(engine.Raise{At: at, Source: agent.SourceSeed, Reason: day.ClockText(at), Severity: agent.Routine})
		}
	}
}

func (f *frontier) mint(raise engine.Raise) raised {
	raise.Reason = fence.Withhold(raise.Reason)
	f.ordinals[raise.Source]++
	return raised{raise, f.ordinals[raise.Source] - 1}
}

func (f *frontier) raise(raise engine.Raise) {
	wake := f.mint(raise)
	if raise.OverBudget {
		f.coalesced++
		return
	}
	f.queue = slices.Insert(f.queue, f.countThrough(raise.At), wake)
}

func (f *frontier) raiseAll(raises []engine.Raise) {
	for _, raise := range raises {
		f.raise(raise)
	}
}

func (f *frontier) countThrough(t fixed.Time) int {
	return sort.Search(len(f.queue), func(i int) bool { return f.queue[i].At > t })
}

func (f *frontier) take(through fixed.Time) []raised {
	n := f.countThrough(through)
	due := f.queue[:n:n]
	f.queue = f.queue[n:]
	return due
}

func (f *frontier) backstop() fixed.Time { return f.lastVantage.Add(f.staleness) }

// next returns the time of the next delivery, unless something is raised before it.
func (f *frontier) next() fixed.Time {
	if len(f.queue) == 0 || f.spent >= f.budget {
		return f.backstop()
	}
	return min(f.backstop(), max(f.queue[0].At, f.spacedUntil))
}

// deliver makes one vantage of the wakes that are due at t, or else of the backstop.
func (f *frontier) deliver(t fixed.Time) vantage {
	if f.spent >= f.budget {
		f.coalesced += len(f.take(t))
	} else if t >= f.spacedUntil && f.countThrough(t) > 0 {
		due := f.take(t)
		lead := leadOf(due)
		f.spent, f.spacedUntil = f.spent+1, t.Add(max(f.spacing, 1))
		return f.vantage(t, due[lead], append(due[:lead:lead], due[lead+1:]...))
	}
	return f.vantage(t, f.mintBackstop(), nil)
}

func (f *frontier) mintBackstop() raised {
	return f.mint(engine.Raise{Source: agent.SourceStaleness, Reason: "backstop", Severity: agent.Elevated})
}

// leadOf picks the wake that names a delivery: the agent's own before the platform's. A fill
// comes last, so that regrading with sampled fills does not hide a recorded wake behind one.
func leadOf(due []raised) int {
	for _, source := range [...]agent.WakeSource{agent.SourceAgent, agent.SourceSeed, agent.SourceStructural} {
		if i := slices.IndexFunc(due, func(r raised) bool { return r.Source == source }); i >= 0 {
			return i
		}
	}
	return 0
}

// missed removes the wakes that fell inside a deliberation that ends at t. It reports
// whether they earn a catch-up vantage: the backstop always does, the rest within the budget.
func (f *frontier) missed(t fixed.Time) (wakes []raised, catchUp bool) {
	stale := f.backstop() <= t
	if !stale && f.countThrough(t) == f.countThrough(f.lastVantage) {
		return nil, false
	}
	wakes = f.take(t)
	switch {
	case stale:
		wakes = append(wakes, f.mintBackstop())
	case f.spent < f.budget:
		f.spent++
	default:
		f.coalesced += len(wakes)
		return nil, false
	}
	f.spacedUntil = t.Add(max(f.spacing, 1))
	return wakes, true
}

func (f *frontier) catchUp(t fixed.Time, missed []raised) vantage {
	return f.vantage(t, f.mint(engine.Raise{Source: agent.SourceLatencyFold, Reason: "catch-up", Severity: agent.Routine}), missed)
}

func (f *frontier) vantage(t fixed.Time, lead raised, folded []raised) vantage {
	f.coalesced += len(folded)
	v := vantage{
		Vantage: Vantage{Key: lead.key(), Source: lead.Source, TS: t}, reason: lead.Reason, sourceOrdinal: lead.ordinal,
		severity: lead.Severity, view: lead.View, coalesced: f.takeCoalesced(), previous: f.lastVantage,
	}
	v.noteAsked(&lead)
	for i := range folded {
		wake := &folded[i]
		v.noteAsked(wake)
		if wake.Severity == agent.Urgent || v.severity == agent.Routine {
			v.severity = wake.Severity
		}
		if v.view == nil {
			v.view = wake.View
		}
		if i < maxFolded {
			v.folded = append(v.folded, wake.key())
		}
	}
	f.lastVantage, f.today, f.total = t, f.today+1, f.total+1
	return v
}

func (v *vantage) noteAsked(wake *raised) {
	asked := agent.AskedWake{Reason: wake.Reason, Turn: wake.Turn}
	if wake.Source == agent.SourceAgent && len(v.asked) < agent.MaxFrameItems && !slices.Contains(v.asked, asked) {
		v.asked = append(v.asked, asked)
	}
}

func (f *frontier) takeCoalesced() int {
	coalesced := f.coalesced
	f.coalesced = 0
	return coalesced
}

// end counts the wakes that the close overtook.
func (f *frontier) end() { f.coalesced += len(f.take(f.close - 1)) }
