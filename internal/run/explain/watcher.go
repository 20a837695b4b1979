package explain

import (
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/sim/engine"
	"github.com/windhover-sim/windhover/internal/sim/lang"
)

// watcher gathers a report from what the engine shows it.
type watcher struct {
	Report
	// only names the one plan of interest, if there is one.
	only       string
	mostOrders int
	// latest is the last instant seen up to the moment asked about.
	latest      fixed.Time
	clauses     map[treeKey]*watchedClause
	comparisons map[treeKey]*watchedComparison
	// A restated plan has new trees with the old texts, which go on with the old counts.
	clausesByText     map[textKey]*watchedClause
	comparisonsByText map[textKey]*watchedComparison
	orders            map[string]*watchedOrder
}

// treeKey names the plan too, since those of a universe share their trees.
type treeKey struct {
	plan string
	tree *lang.Expr
}

type textKey struct{ plan, clause, comparison string }

type watchedClause struct {
	*Clause
	atTS fixed.Time
}

type watchedComparison struct {
	*Comparison
	closest, at reading
}

type reading struct {
	ts fixed.Time
	engine.Comparison
	whyUnknown string
}

func newWatcher(q Question, at fixed.Time, days calendar) *watcher {
	return &watcher{
		Report: Report{At: at, days: days}, only: q.Plan, mostOrders: q.MostOrders, orders: map[string]*watchedOrder{},
		clauses: map[treeKey]*watchedClause{}, clausesByText: map[textKey]*watchedClause{},
		comparisons: map[treeKey]*watchedComparison{}, comparisonsByText: map[textKey]*watchedComparison{},
	}
}

func (*watcher) watchesToday() bool { return true }

func (w *watcher) plan(name string) *Plan {
	i := slices.IndexFunc(w.Plans, func(p *Plan) bool { return p.Name == name })
	if i < 0 {
		i, w.Plans = len(w.Plans), append(w.Plans, &Plan{Name: name, days: w.days})
	}
	return w.Plans[i]
}

func (w *watcher) clause(c engine.Clause) *watchedClause {
	watched := w.clauses[treeKey{c.Plan, c.Trigger}]
	if watched == nil {
		key := textKey{plan: c.Plan, clause: c.Keyword + " " + c.Trigger.String()}
		if watched = w.clausesByText[key]; watched == nil {
			watched = &watchedClause{Clause: &Clause{Text: key.clause, days: w.days}}
			plan := w.plan(c.Plan)
			plan.Clauses = append(plan.Clauses, watched.Clause)
		}
		w.clauses[treeKey{c.Plan, c.Trigger}], w.clausesByText[key] = watched, watched
	}
	return watched
}

func (w *watcher) comparison(c engine.Clause, def *lang.Expr) *watchedComparison {
	watched := w.comparisons[treeKey{c.Plan, def}]
	if watched == nil {
		clause := w.clause(c)
		key := textKey{c.Plan, clause.Text, def.String()}
		if watched = w.comparisonsByText[key]; watched == nil {
			crossing := def.Op == lang.OpCross
			watched = &watchedComparison{Comparison: &Comparison{Text: key.comparison, Crossing: crossing, days: w.days}}
			clause.Comparisons = append(clause.Comparisons, watched.Comparison)
		}
		w.comparisons[treeKey{c.Plan, def}], w.comparisonsByText[key] = watched, watched
	}
	return watched
}

// Compared implements engine.Observer.
func (w *watcher) Compared(c engine.Clause, comparison engine.Comparison) {
	watched, now := w.comparison(c, comparison.Def), reading{ts: c.TS, Comparison: comparison}
	if comparison.Truth == engine.Unknown {
		now.whyUnknown = comparison.WhyUnknown()
		watched.LastUnknown, watched.WhyUnknown = c.TS, now.whyUnknown
	}
	watched.Tally.count(comparison.Truth)
	if comparison.Truth == engine.False && (watched.closest.ts == 0 || now.gap() < watched.closest.gap()) {
		watched.closest = now
	}
	if c.TS <= w.At {
		watched.at = now
	}
}

// Checked implements engine.Observer.
func (w *watcher) Checked(c engine.Clause, truth engine.Truth) {
	watched := w.clause(c)
	watched.Tally.count(truth)
	if truth == engine.True && watched.FirstTrue == 0 {
		watched.FirstTrue = c.TS
	}
	if c.TS <= w.At {
		watched.At, watched.atTS = truth.String(), c.TS
	}
}

// Stepped implements engine.Observer.
func (w *watcher) Stepped(ts fixed.Time) {
	if ts <= w.At {
		w.latest = ts
	}
}

func (t *Tally) count(truth engine.Truth) {
	switch truth {
	case engine.True:
		t.True++
	case engine.False:
		t.False++
	default:
		t.Unknown++
	}
}

// finish spells what was gathered. A value at the moment asked about must be of its last instant.
func (w *watcher) finish() *Report {
	for _, watched := range w.clausesByText {
		if watched.atTS != w.latest {
			watched.At = ""
		}
	}
	for _, watched := range w.comparisonsByText {
		watched.ClosestMiss = watched.closest.values()
		if watched.at.ts == w.latest {
			watched.At = watched.at.values()
		}
	}
	for _, order := range w.orders {
		order.Why = order.story(w.days)
	}
	for _, plan := range w.Plans {
		plan.Orders = slices.DeleteFunc(plan.Orders, w.endedBeforeTheMoment)
	}
	w.Plans = slices.DeleteFunc(w.Plans, func(p *Plan) bool { return w.only != "" && !isNamed(p.Name, w.only) })
	return &w.Report
}

func (r reading) gap() float64 { return math.Abs(r.Left.Value - r.Right.Value) }

func (r reading) values() *Values {
	if r.ts == 0 {
		return nil
	}
	measure := r.Def.Args[0].Measure
	return &Values{TS: r.ts, Left: spellReading(r.Left, measure), Right: spellReading(r.Right, measure), Truth: r.Truth.String(), WhyUnknown: r.whyUnknown}
}

func spellReading(reading engine.Reading, measure lang.Measure) string {
	number := func(x float64) string { return strconv.FormatFloat(shown(x), 'f', -1, 64) }
	switch {
	case !reading.Known:
		return engine.Unknown.String()
	case measure == lang.MeasureClock:
		return time.Time{}.Add(time.Duration(reading.Value)).Format(clockLayout)
	case measure == lang.MeasureDuration:
		return time.Duration(reading.Value).Truncate(time.Millisecond).String()
	case measure == lang.MeasurePercent:
		return number(reading.Value*100) + "%"
	}
	return number(reading.Value)
}

// shown rounds to six decimals, and a number below one to six digits.
func shown(x float64) float64 {
	format := byte('f')
	if math.Abs(x) < 1 {
		format = 'g'
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, format, 6, 64), 64) // it was just printed
	return rounded
}
