package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/agents/evidence"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/store/projection"
	"github.com/windhover-sim/windhover/internal/view"
	"github.com/windhover-sim/windhover/projector"
)

// headline is what heads a run, alone or beside another.
type headline struct {
	*projector.Blotter
	Name, Grid, Dates string
	// Argument is the name as a shell takes it.
	Argument string
	Caveats  []string
	Spend    *evidence.Spend
	// Label names the agent as a list does. State is the blotter's status, unless the run has a Halt.
	Label, State string
	Halt         *store.Halt
}

func (s *site) headlineOf(ctx context.Context, r *foldedRun) (headline, error) {
	h := headline{
		Blotter: r.blotter, Name: r.Name, Grid: r.Grid, Argument: run.Quote(r.Name),
		Dates: view.Dates(r.blotter.Days), Caveats: view.Caveats(&r.blotter.Summary),
	}
	roster := s.newRoster()
	label, err := roster.boardLabel(ctx, r.Grid, r.blotter.EntrantID)
	if err != nil {
		return h, err
	}
	h.Label, h.State = cmp.Or(label, labelOf(h.Config.Label, h.Set)), string(h.Status)
	if h.Halt, err = roster.halt(ctx, r.Run); err != nil {
		return h, err
	} else if h.Halt != nil {
		h.State = unfinishedStatus(h.Halt)
	}
	if len(r.Result) == 0 {
		// A blotter knows of a tape only once it has settled, and the warning cannot wait for that.
		h.Caveats = view.Caveats(&projector.Summary{Channel: r.blotter.Channel, Synthetic: r.days[0][0].Header.Synthetic, Masked: r.days[0][0].Header.Masked})
		return h, nil
	}
	entry, err := projection.Describe(ctx, s.store, r.Run)
	if err == nil && entry.Spend != nil && (entry.Spend.Uncounted < entry.Spend.Calls || entry.Spend.Unpriced < entry.Spend.Calls) {
		h.Spend = entry.Spend
	}
	return h, err
}

type runPage struct {
	headline
	Figures, Terms []view.Fact
	Day            int
	Tape           *store.Tape
	// Merged holds the day's other tapes.
	Merged  []*store.Tape
	DayRows []dayRow
	// Earlier and Later are the days on either side.
	Earlier, Later *address
	Chart          *marketChart
	// Panel is the chosen wake. It is nil if a plan is chosen, whose explanation the browser asks for.
	Panel     *fragment
	Turns     []*turn
	PlanRows  part[planRow]
	Trips     part[projector.RoundTrip]
	Adjusted  part[projector.Adjustment]
	DayFills  part[projector.Fill]
	Expired   []bus.Mark
	Overruled part[projector.Notice]
	Rivals    []address
}

type dayRow struct {
	projector.Day
	Address address
}

type planRow struct {
	projector.PlanResult
	Address address
}

// Signed is a leg's quantity, negative for a sale.
func (runPage) Signed(side agent.Side, qty fixed.Qty) fixed.Qty { return signed(side, qty) }

// When spells a time, with its date if that is not the chosen day's.
func (p runPage) When(ts fixed.Time) string {
	header, layout := p.Tape.Header, time.TimeOnly
	if ts < header.At(0) || ts > header.Close {
		layout = "Jan 02 15:04:05"
	}
	return header.Hours().Local(ts).Format(layout)
}

func (s *site) runView(ctx context.Context, at address) (*fragment, error) {
	r, err := s.loadRun(ctx, at.Name)
	if errors.Is(err, projector.ErrEmpty) {
		return s.emptyRunView(ctx, at)
	} else if err != nil {
		return nil, err
	}
	number := max(at.Day, 1)
	if at.Day == 0 && at.Wake > 0 && at.Wake <= len(r.turns) {
		number = r.turns[at.Wake-1].Address.Day
	}
	if number > len(r.days) {
		return nil, fmt.Errorf("%w: run %s has %s", errNoView, r.Name, spell.Plural(len(r.days), "day"))
	}
	d := r.day(number)
	page := d.page()
	if page.headline, err = s.headlineOf(ctx, r); err != nil {
		return nil, err
	}
	if page.Chart, err = s.chartOf(ctx, d); err != nil {
		return nil, err
	}
	if len(d.turns) > 0 && at.Plan == "" {
		panel := address{Section: sectionWakes, Name: r.Name, Wake: cmp.Or(at.Wake, d.turns[0].Number)}
		if page.Panel, err = s.drawWake(ctx, r, panel); err != nil {
			return nil, err
		}
	}
	if !s.inReport {
		page.Rivals = s.rivalsOf(d)
	}

	v := fragment{Address: address{Section: sectionRuns, Name: r.Name, Day: number}, Title: r.Name, calendar: r.calendar()}
	if r.State != store.Settled {
		v.Refresh = busy
	}
	for _, turn := range d.turns {
		v.leads = append(v.leads, address{Section: sectionWakes, Name: r.Name, Wake: turn.Number})
	}
	for _, plan := range page.PlanRows.Rows {
		v.leads = append(v.leads, address{Section: sectionPlans, Name: r.Name, Plan: plan.Name})
	}
	if page.Later != nil {
		v.leads = append(v.leads, *page.Later)
	}
	return v.fill("run", page)
}

func (d *runDay) page() runPage {
	r, blotter := d.run, d.run.blotter
	onDay := func(number int) address { return address{Section: sectionRuns, Name: r.Name, Day: number} }
	page := runPage{
		Figures: r.figures, Terms: r.terms, Day: d.number, Tape: d.tape, Merged: d.tapes[1:],
		Turns: d.turns, DayFills: firstOf(d.fills), Adjusted: firstOf(blotter.Adjustments), Overruled: firstOf(blotter.Notices),
	}
	if d.number > 1 {
		page.Earlier = new(onDay(d.number - 1))
	}
	if d.number < len(r.days) && d.settled != nil {
		page.Later = new(onDay(d.number + 1))
	}
	if len(r.days) > 1 {
		for i, day := range blotter.Days {
			page.DayRows = append(page.DayRows, dayRow{day, onDay(i + 1)})
		}
	}
	var plans []planRow
	for _, plan := range blotter.Plans {
		plans = append(plans, planRow{plan, address{Section: sectionRuns, Name: r.Name, Day: d.number, Plan: plan.Name}})
	}
	page.PlanRows = firstOf(plans)
	var trips []projector.RoundTrip
	for trip := range blotter.RoundTripRows().All() {
		if trip.Opened > d.tape.Header.Close {
			break
		}
		if trip.Closed == 0 || trip.Closed >= d.tape.Header.Open {
			trips = append(trips, trip)
		}
	}
	page.Trips = firstOf(trips)
	if d.settled != nil {
		page.Expired = slices.DeleteFunc(slices.Clone(d.settled.Marks), func(mark bus.Mark) bool { return !mark.Expired })
	}
	return page
}

// rivalsOf returns comparisons with the latest other runs on the day's tape, those of its own grid first.
func (s *site) rivalsOf(d *runDay) (comparisons []address) {
	const most = 40
	rivals := s.catalog.find(func(entry *listing) bool {
		return entry.State != store.Removed && entry.Name != d.run.Name && slices.ContainsFunc(entry.Tapes, func(ref store.TapeRef) bool {
			return ref.Name == d.tape.Name || d.tape.Seal != nil && ref.ID == d.tape.Seal.ID
		})
	})
	for _, ownGrid := range []bool{true, false} {
		for _, rival := range slices.Backward(rivals) {
			if (rival.Grid == d.run.Grid) == ownGrid && len(comparisons) < most {
				comparisons = append(comparisons, address{Section: sectionCompare, Name: d.run.Name, With: rival.Name})
			}
		}
	}
	return comparisons
}
