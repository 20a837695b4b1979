package web

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/agents/evidence"
	"github.com/windhover-sim/windhover/internal/run"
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
		h.Caveats = view.Caveats(&projector.Summary{Config: r.blotter.Config, Channel: r.blotter.Channel, Synthetic: r.days[0][0].Header.Synthetic, Masked: r.days[0][0].Header.Masked})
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
	// Address is the day's own, whichever led here.
	Address address
	// Today is nil until the day has ended.
	Today *projector.Day
	Tape  *store.Tape
	// Merged holds the day's other tapes.
	Merged []*store.Tape
	// DayList is nil for a run of one day.
	DayList *dayList
	// Earlier and Later are the days on either side.
	Earlier, Later *address
	Chart          *marketChart
	// Panel is the chosen wake. It is nil if a plan is chosen, whose explanation the browser asks for.
	Panel     *fragment
	Turns     []*turn
	PlanRows  part[planRow]
	Trips     part[tripRow]
	Adjusted  part[projector.Adjustment]
	DayFills  part[projector.Fill]
	Held      []projector.Position
	Expired   []expiryRow
	Overruled part[projector.Notice]
	Rivals    []address
}

// Signed is a leg's quantity, negative for a sale.
func (runPage) Signed(side agent.Side, qty fixed.Qty) fixed.Qty { return signed(side, qty) }

// When spells a time, with its date if that is not the chosen day's.
func (p runPage) When(ts fixed.Time) string {
	header, layout := p.Tape.Header, time.TimeOnly
	if ts < header.At(0) || ts > header.Close {
		layout = time.DateTime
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
	if r.opensOnTearsheet(at) {
		return s.tearsheetView(ctx, r)
	}
	return s.dayView(ctx, r, at)
}

func (s *site) dayView(ctx context.Context, r *foldedRun, at address) (*fragment, error) {
	number, err := r.dayAt(at)
	if err != nil {
		return nil, err
	}
	d := r.day(number)
	page, err := s.dayPage(ctx, d)
	if err != nil {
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

	v := r.fragment(address{Section: sectionRuns, Name: r.Name, Day: at.Day})
	for _, turn := range d.turns {
		v.leads = append(v.leads, address{Section: sectionWakes, Name: r.Name, Wake: turn.Number})
	}
	for _, plan := range page.PlanRows.Rows {
		v.leads = append(v.leads, address{Section: sectionPlans, Name: r.Name, Day: page.Address.Day, Plan: plan.Name})
	}
	return v.fill("run", page)
}

func (s *site) dayPage(ctx context.Context, d *runDay) (page runPage, err error) {
	r := d.run
	page = runPage{
		Figures: r.figures, Terms: r.terms, Day: d.number, Address: r.dayAddress(d.number), Today: d.settled, Tape: d.tape, Merged: d.tapes[1:],
		Turns: d.turns, PlanRows: firstOf(d.planRows()), DayFills: firstOf(d.fills), Held: d.held(),
		Adjusted: firstOf(d.adjustments), Overruled: firstOf(r.blotter.Notices),
	}
	if page.headline, err = s.headlineOf(ctx, r); err != nil {
		return page, err
	}
	if len(r.days) > 1 {
		page.DayList = s.dayListOf(r, d.number)
		page.Earlier, page.Later = page.DayList.neighbours()
	}
	activity, market, err := s.marketOf(ctx, d)
	if err != nil {
		return page, err
	}
	page.Trips, page.Expired = d.tripRows(market), d.expiryRows(market)
	page.Chart, err = d.chart(activity, market)
	return page, err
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
