package explain

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/run/loop"
	"github.com/windhover-sim/windhover/internal/sim/engine"
	"github.com/windhover-sim/windhover/internal/sim/lang"
	"github.com/windhover-sim/windhover/internal/store"
)

// Question narrows a report.
type Question struct {
	// Plan names one plan; empty is all.
	Plan string
	// At is a time of day on the session's clock, on the run's Day-th day, counted from one. Zero asks about no moment.
	At  time.Duration
	Day int
	// MostOrders bounds each plan's list of orders, unless it is zero or a moment is asked about.
	MostOrders int
	// ByDay asks for Report.Days, in place of a report of the whole run.
	ByDay bool
	// OnlyDays numbers the days that ByDay reports on, unless it is nil. The others are played much faster, and their reports are nil.
	OnlyDays []int
}

// reporter is shown a run's evaluations and events, and then reports on them.
type reporter interface {
	engine.Observer
	read(events []bus.Event)
	// watchesToday says whether it needs the evaluations of the day that its events have reached.
	watchesToday() bool
	finish() *Report
}

// Run explains a settled run from its bus and its tapes.
func Run(ctx context.Context, stored *store.BusReader, tapes []loop.Source, finder loop.Finder, q Question) (*Report, error) {
	var recording loop.Recording
	var names []string
	err := stored.Each(func(batch bus.Batch) error {
		names = addPlanNames(names, batch.Events)
		return recording.Add(batch)
	})
	if err != nil {
		return nil, err
	}
	if q.Plan != "" && !slices.ContainsFunc(names, func(name string) bool { return isNamed(name, q.Plan) }) {
		return nil, errkind.BadInput.Errorf("the run has no plan %q; it has [%s]", q.Plan, strings.Join(names, ", "))
	}
	return Recorded(ctx, &recording, tapes, finder, q)
}

// Recorded is Run for a caller that has read the bus already.
func Recorded(ctx context.Context, recording *loop.Recording, tapes []loop.Source, finder loop.Finder, q Question) (*Report, error) {
	var at fixed.Time
	if q.At != 0 {
		days := loop.Days(tapes)
		if q.Day < 1 || q.Day > len(days) {
			return nil, errkind.BadInput.Errorf("--day %d: the run's days are numbered from 1 to %d", q.Day, len(days))
		}
		header := days[q.Day-1].Header()
		if at = header.At(q.At); at < header.Open || at > header.Close {
			return nil, errkind.BadInput.Errorf("--at: give a time from %s to %s in %s", header.ClockText(header.Open), header.ClockText(header.Close), header.Hours().City())
		}
	}
	var sessions calendar
	for _, tape := range tapes {
		sessions = append(sessions, tape.Header.Session)
	}
	sessions = slices.Compact(sessions)
	var w reporter = newWatcher(q, at, sessions)
	if q.ByDay {
		w = newDailyWatcher(q, sessions)
	}
	driver, err := loop.Replay(recording.Meta, recording.Turns)
	if err != nil {
		return nil, err
	}
	named, err := loop.Find(ctx, recording.Histories, finder)
	if err != nil {
		return nil, err
	}
	driver.Recall(recording, named, nil)
	var end bus.Chain
	follow := func() {
		if w.watchesToday() {
			driver.Explain(w)
		} else {
			driver.StopExplaining()
		}
	}
	follow()
	driver.Observe = func(batch bus.Batch) error {
		w.read(batch.Events)
		end = batch.End
		follow()
		return nil
	}
	if err := loop.Drive(ctx, tapes, driver); err != nil {
		return nil, err
	}
	if end != recording.End {
		return nil, errkind.Errorf("this engine does not reproduce the run, so it cannot explain it; `projector audit --deep` says where they part")
	}
	return w.finish(), nil
}

func addPlanNames(names []string, events []bus.Event) []string {
	for i := range events {
		name := ""
		if event := &events[i]; event.Plan != nil {
			name = event.Plan.Name
		} else if event.Order != nil {
			name = event.Order.Plan
		}
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// isNamed reports whether a plan has a name, or was made from the plan of that name for a member of a universe.
func isNamed(plan, name string) bool {
	return plan == name || strings.HasPrefix(plan, lang.MemberName(name, ""))
}
