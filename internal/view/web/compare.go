package web

import (
	"cmp"
	"context"
	"fmt"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/view"
	"github.com/windhover-sim/windhover/projector"
)

type comparePage struct {
	Sides [2]side
	parting
	// Tape is the first of the day that is shown, and Shared counts the days that both runs have.
	Tape   *store.Tape
	Shared int
	// Dated is set if either run has several days, so that a time needs its date and a net its span.
	Dated          bool
	Earlier, Later *address
	// TradesFirst leads with the trades, since fixed plans make all their decisions before the open.
	TradesFirst bool
	// Changes set the documents of the first differing decision against each other, if both wrote one.
	Changes []change
	// Differences are the terms that the runs do not share.
	Differences []difference
	Chart       compareChart
}

type side struct {
	headline
	Letter string
	// Address is of the day that is shown, and Today is nil until that has ended.
	Address address
	Today   *projector.Day
	// SharedNet sums the days that both runs have settled.
	SharedNet fixed.Money
	Chart     *marketChart
	// Wake is nil if the run was not woken at the first differing decision.
	Wake *wakePanel
}

type difference struct{ Name, A, B string }

// compareChart is as market.js draws it. Decision and Trade are the times of the first that differ, if they are on this day.
type compareChart struct {
	Open     float64         `json:"open"`
	Close    float64         `json:"close"`
	Decision *float64        `json:"decision,omitzero"`
	Trade    *float64        `json:"trade,omitzero"`
	Nets     [2][][2]float64 `json:"nets"`
}

// compareView shows one of the days that two runs share, which the address counts among those.
func (s *site) compareView(ctx context.Context, at address) (*fragment, error) {
	at.Symbol, at.Zoom = "", ""
	var runs [2]*foldedRun
	for i, name := range [2]string{at.Name, at.With} {
		var err error
		if runs[i], err = s.loadRun(ctx, name); err != nil {
			return nil, err
		}
	}
	v := fragment{
		Address: at, Title: at.Name + " and " + at.With, calendar: runs[0].calendar(),
		Refresh: refreshOf(runs[0].Run, runs[1].Run), Edition: editionOf(runs[0].Run, runs[1].Run),
	}
	shared := sharedDays(runs[0], runs[1])
	if len(shared) == 0 {
		return nil, fmt.Errorf("%w: %s and %s share no tape, so their decisions cannot be compared", errNoView, runs[0].Name, runs[1].Name)
	} else if at.Day > len(shared) {
		return nil, fmt.Errorf("%w: %s and %s share %s", errNoView, runs[0].Name, runs[1].Name, spell.Plural(len(shared), "day"))
	}
	page := &comparePage{
		parting: partingOf(shared), Shared: len(shared), Dated: len(runs[0].days)+len(runs[1].days) > 2,
		Differences: differences(runs[0].blotter, runs[1].blotter),
	}
	page.TradesFirst = page.Trade != nil && (page.Decision == nil || runs[0].blotter.Config.Mechanical() && runs[1].blotter.Config.Mechanical())
	number := cmp.Or(at.Day, page.openingDay())
	if err := s.compareDay(ctx, page, shared, number); err != nil {
		return nil, err
	}
	if err := s.compareDecision(ctx, page, runs); err != nil {
		return nil, err
	}
	page.link(at, number)
	for _, place := range page.places() {
		v.leads = append(v.leads, address{Section: at.Section, Name: at.Name, With: at.With, Day: place.Address.Day})
	}
	return v.fill("compare", page)
}

func (p *comparePage) openingDay() int {
	switch {
	case p.TradesFirst:
		return p.Trade.day
	case p.Decision != nil:
		return p.Decision.day
	}
	return 1
}

// link gives the page its addresses. That of the day on which it opens names no day.
func (p *comparePage) link(at address, shown int) {
	onDay := func(number int) *address {
		if at.Day = number; number == p.openingDay() {
			at.Day = 0
		}
		return new(at)
	}
	if shown > 1 {
		p.Earlier = onDay(shown - 1)
	}
	if shown < p.Shared {
		p.Later = onDay(shown + 1)
	}
	for _, place := range p.places() {
		place.Address = onDay(place.day)
		place.Address.Symbol, place.Address.Zoom = place.symbol, zoomAround(place.Session, place.TS, place.until)
	}
}

// compareDay fills in both sides' figures and charts for one of the shared days.
func (s *site) compareDay(ctx context.Context, page *comparePage, shared []sharedDay, number int) error {
	days := shared[number-1].load()
	for i, d := range days {
		own := &page.Sides[i]
		own.Letter, own.Address, own.Today, own.SharedNet = "AB"[i:i+1], d.run.dayAddress(d.number), d.settled, sharedNet(shared, i)
		activity, market, err := s.marketOf(ctx, d)
		if err != nil {
			return err
		}
		if own.Chart, err = d.chart(activity, market); err != nil {
			return err
		}
		if own.headline, err = s.headlineOf(ctx, d.run); err != nil {
			return err
		}
		// Both nets go on one chart of their own.
		page.Chart.Nets[i], own.Chart.Net = own.Chart.Net, nil
	}
	chart := page.Sides[0].Chart
	page.Tape, page.Chart.Open, page.Chart.Close = days[0].tape, chart.Open, chart.Close
	if page.Decision != nil && page.Decision.day == number {
		page.Chart.Decision = new(chart.second(page.Decision.TS))
	}
	if page.Trade != nil && page.Trade.day == number {
		page.Chart.Trade = new(chart.second(page.Trade.TS))
	}
	return nil
}

// compareDecision fills in both sides' wakes at the first differing decision.
func (s *site) compareDecision(ctx context.Context, page *comparePage, runs [2]*foldedRun) (err error) {
	if page.Decision == nil {
		return nil
	}
	turns := page.Decision.Moments.Rows[0].Turns
	for i, t := range turns {
		if t == nil {
			continue
		}
		if page.Sides[i].Wake, err = s.describeWake(ctx, runs[i], t); err != nil {
			return err
		}
	}
	if a, b := turns[0].document(), turns[1].document(); a != "" && b != "" && a != b {
		page.Changes = changes(a, b)
	}
	return nil
}

func differences(a, b *projector.Blotter) (list []difference) {
	others := view.Terms(b)
	for _, term := range view.Terms(a) {
		for _, other := range others {
			if other.Name == term.Name && other.Text != term.Text {
				list = append(list, difference{term.Name, term.Text, other.Text})
			}
		}
	}
	return list
}
