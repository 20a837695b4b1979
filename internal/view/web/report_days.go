package web

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sort"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/projector"
)

// How much of a long run a report shows in detail.
const (
	// wholeRunDays is the length of a run that is never abridged.
	wholeRunDays = 20
	// mostDetailedDays and mostDetailBytes bound the days of a longer one, but for its landmarks.
	mostDetailedDays = 64
	mostDetailBytes  = 3_800_000
	// mostCachedEvents bounds a run whose days stay in memory between being measured and being drawn.
	mostCachedEvents = 1_000_000
)

// Abridged says which days of a long run a report has charts, wakes and fills for.
type Abridged struct {
	Run   string   `json:"run"`
	Dates []string `json:"detailed_days"`
	Of    int      `json:"days"`
}

// keptDays holds, by a day's number, why a report keeps it.
type keptDays map[int]string

type notableDay struct {
	number int
	why    string
}

// landmarks are the days that every report of a long run keeps. A day may be named twice.
func (r *foldedRun) landmarks() []notableDay {
	days := r.blotter.Days
	net := func(day projector.Day) fixed.Money { return day.PnL.Net }
	list := []notableDay{
		{dayWithMost(days, func(day projector.Day) fixed.Money { return -net(day) }), "worst day"},
		{dayWithMost(days, net), "best day"},
	}
	if low := r.blotter.Drawdown.TS; low != 0 {
		list = append(list, notableDay{1 + sort.Search(len(days)-1, func(i int) bool { return days[i].Close >= low }), "low of the drawdown"})
	}
	return append(list, notableDay{1, "first day"}, notableDay{len(days), "last day"})
}

// otherDays returns every day, those that matter most first: the first of each kind of refusal or
// limit, the busiest, and then the worst and the best in turn. By size alone, a plan that loses a little
// on most days would show nothing but its gains.
func (r *foldedRun) otherDays() (list []notableDay) {
	days := r.blotter.Days
	noted := map[string]bool{}
	for _, notice := range r.blotter.Notices {
		why := "first " + string(notice.Kind) + " (" + cmp.Or(notice.Code, notice.Subject) + ")"
		if number := r.dayOf(notice.Seq); !noted[why] && number <= len(days) {
			noted[why], list = true, append(list, notableDay{number, why})
		}
	}
	list = append(list, notableDay{dayWithMost(days, func(day projector.Day) int { return day.Fills }), "most fills"})
	byNet := make([]int, len(days))
	for i := range byNet {
		byNet[i] = i
	}
	slices.SortStableFunc(byNet, func(a, b int) int { return cmp.Compare(days[a].PnL.Net, days[b].PnL.Net) })
	for rank, worse := range byNet {
		list = append(list, notableDay{worse + 1, "among the worst"}, notableDay{byNet[len(days)-1-rank] + 1, "among the best"})
	}
	return list
}

// notableDays returns the days that a report may keep, in the order in which it takes them.
func (r *foldedRun) notableDays() []notableDay {
	days := distinct(append(r.landmarks(), r.otherDays()...))
	return days[:min(len(days), mostDetailedDays)]
}

// dayWithMost returns the number of the first day that has the most of something.
func dayWithMost[N cmp.Ordered](days []projector.Day, measure func(projector.Day) N) int {
	most := 0
	for i, day := range days {
		if measure(day) > measure(days[most]) {
			most = i
		}
	}
	return most + 1
}

// draw is the site's, but a run's first view leads to the days that the report keeps of it.
func (b *binder) draw(ctx context.Context, at address) (*fragment, error) {
	if v := b.measured[at]; v != nil {
		delete(b.measured, at)
		return v, nil
	}
	if at.Section == sectionPlans {
		b.explaining.Wait()
	}
	if at != runAddress(at.Name) {
		return b.site.draw(ctx, at)
	}
	r, err := b.loadRun(ctx, at.Name)
	if err != nil || len(r.days) == 1 {
		return b.site.draw(ctx, at)
	}
	if _, chosen := b.detail[r.Name]; !chosen && len(r.blotter.Days) > wholeRunDays {
		b.abridge(ctx, r)
	}
	v, err := b.site.draw(ctx, at)
	if err != nil {
		return nil, err
	}
	list := b.dayListOf(r, 0)
	for _, row := range list.Rows {
		v.leads = append(v.leads, row.Address)
	}
	if list.unsettled != nil {
		v.leads = append(v.leads, *list.unsettled)
	}
	return v, nil
}

// explainAhead replays the first run, if it is long, on another core while its pages are drawn.
func (b *binder) explainAhead(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	if r := b.firstRun; r != nil && r.State == store.Settled && len(r.days) > wholeRunDays {
		b.explaining.Go(func() { _, _ = b.explanationOf(ctx, r) }) // a plan's panel shows the error
	}
	return func() {
		cancel()
		b.explaining.Wait()
	}
}

// abridge chooses the days to keep. A run that is only part of a grid keeps just its landmarks.
func (b *binder) abridge(ctx context.Context, r *foldedRun) {
	kept, days := keptDays{}, distinct(r.landmarks())
	b.detail[r.Name] = kept
	named := slices.Contains(b.Tabs, tab{r.Name, runAddress(r.Name)})
	if named {
		days = b.fitting(ctx, r, r.notableDays(), len(days))
	}
	for _, day := range days {
		kept[day.number] = day.why
	}
	if len(kept) == len(r.blotter.Days) {
		b.detail[r.Name] = nil
	} else if named {
		abridged := Abridged{Run: r.Name, Of: len(r.days)}
		for _, number := range slices.Sorted(maps.Keys(kept)) {
			abridged.Dates = append(abridged.Dates, r.dateOf(number))
		}
		b.Abridged = append(b.Abridged, abridged)
	}
}

// distinct keeps the first mention of each day.
func distinct(days []notableDay) []notableDay {
	seen := map[int]bool{}
	return slices.DeleteFunc(days, func(day notableDay) bool {
		again := seen[day.number]
		seen[day.number] = true
		return again
	})
}

// fitting returns as many of the days as there is room for, and no fewer than least.
func (b *binder) fitting(ctx context.Context, r *foldedRun, days []notableDay, least int) []notableDay {
	if r.blotter.Bus.Count < mostCachedEvents {
		b.activity.Resize(2 * mostDetailedDays)
		b.readAlong(ctx, r, days)
	}
	sizes, plans := make([]int, len(days)), make([][]address, len(days))
	cut := func(measure func(i int) int) {
		for i, total := 0, 0; i < len(days); i++ {
			sizes[i] += measure(i)
			if total += sizes[i]; total > min(mostDetailBytes, b.mostBytes) && i >= least {
				days = days[:i]
			}
		}
	}
	cut(func(i int) (bytes int) {
		bytes, plans[i] = b.measureDay(ctx, r.dayAddress(days[i].number))
		return bytes
	})
	// Plans come last, since they wait for the replay.
	cut(func(i int) int { return b.measurePanels(ctx, plans[i]) })
	return days
}

// readAlong makes the run's tearsheet, which reads the whole bus, and gathers some days' activity on the way.
func (b *binder) readAlong(ctx context.Context, r *foldedRun, days []notableDay) {
	var readers []*activityReader
	for _, day := range days {
		readers = append(readers, r.dayWithoutFills(day.number).activityReader())
	}
	// The run's first view tries again, and shows the error.
	_, _ = b.tearsheetOf(ctx, r, func(batch bus.Batch) {
		readers = slices.DeleteFunc(readers, func(reader *activityReader) bool {
			done := reader.read(batch)
			if done {
				b.activity.Add(reader.key, reader.dayActivity)
			}
			return done
		})
	})
}

// measureDay returns about how many bytes a day's page and its wakes take, and the plans that it leads to.
// The page is not kept, since it lists the other days, which are yet to be chosen.
func (b *binder) measureDay(ctx context.Context, day address) (bytes int, plans []address) {
	const listBytes = 220 * mostDetailedDays / 2
	page, err := b.draw(ctx, day)
	if err != nil {
		return 0, nil
	}
	var wakes []address
	for _, at := range page.leads {
		if at.Section == sectionPlans {
			plans = append(plans, at)
		} else {
			wakes = append(wakes, at)
		}
	}
	return len(page.Body) + listBytes + b.measurePanels(ctx, wakes), plans
}

// measurePanels keeps the panels for the report. One that cannot be drawn counts for nothing, and the report says why in its place.
func (b *binder) measurePanels(ctx context.Context, panels []address) (bytes int) {
	const wrapperBytes = 200
	for _, at := range panels {
		if panel, err := b.draw(ctx, at); err == nil {
			b.measured[at] = panel
			bytes += len(panel.Body) + wrapperBytes
		}
	}
	return bytes
}
