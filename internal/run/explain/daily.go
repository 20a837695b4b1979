package explain

import (
	"slices"

	"github.com/windhover-sim/windhover/bus"
)

// dailyWatcher gives each day a watcher of its own.
type dailyWatcher struct {
	// watcher is today's.
	*watcher
	question Question
	sessions calendar
	reports  []*Report
	// latest holds each plan as it was last reported, since one that only holds may have no event all day.
	latest map[string]*Plan
}

func newDailyWatcher(q Question, sessions calendar) *dailyWatcher {
	return &dailyWatcher{watcher: newWatcher(q, 0, sessions[:1]), question: q, sessions: sessions, latest: map[string]*Plan{}}
}

func (d *dailyWatcher) watchesToday() bool {
	return d.question.OnlyDays == nil || slices.Contains(d.question.OnlyDays, len(d.reports)+1)
}

// read relies on a day's settlement being handed over before the next day is evaluated.
func (d *dailyWatcher) read(events []bus.Event) {
	watching := d.watchesToday()
	for i := range events {
		// A plan's state may be needed on a later day.
		if watching || events[i].Plan != nil {
			d.watcher.read(events[i : i+1])
		}
		if events[i].Settle != nil {
			d.endDay()
			watching = d.watchesToday()
		}
	}
}

func (d *dailyWatcher) endDay() {
	// A copy lets go of the rest of the watcher.
	report := *d.watcher.finish()
	for _, plan := range report.Plans {
		if before := d.latest[plan.Name]; before != nil && plan.State == "" {
			plan.State, plan.Reason = before.State, before.Reason
		}
		d.latest[plan.Name] = plan
	}
	if d.watchesToday() {
		d.reports = append(d.reports, &report)
	} else {
		d.reports = append(d.reports, nil)
	}
	if next := len(d.reports); next < len(d.sessions) {
		d.watcher = newWatcher(d.question, 0, d.sessions[next:next+1])
	}
}

func (d *dailyWatcher) finish() *Report { return &Report{Days: d.reports} }
