package web

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/ingest"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/internal/store"
)

type tapePage struct {
	*ingest.Report
	Chart    *marketChart
	Expiries []*expiry
	Listed   list[*ingest.InstrumentReport]
	Runs     address
}

// expiry sums up the options of one root that end on one date.
type expiry struct {
	// Contracts lists them.
	Contracts   address
	Calls, Puts int
	Quotes      int64
	Volume      fixed.Qty
	// Strikes are distinct, and in order.
	Strikes []fixed.Price

	root string
	date instrument.Date
}

func (e *expiry) Name() string         { return e.root + " " + e.date.String() }
func (e *expiry) Lowest() fixed.Price  { return e.Strikes[0] }
func (e *expiry) Highest() fixed.Price { return e.Strikes[len(e.Strikes)-1] }

func (s *site) tapeView(ctx context.Context, at address) (*fragment, error) {
	t, err := s.store.Tape(ctx, at.Name)
	if err != nil {
		return nil, err
	}
	report, err := cached(s.tapeReports, t.Log, t.Seal != nil, func() (*ingest.Report, error) { return ingest.Show(ctx, s.store, t) })
	if err != nil {
		return nil, err
	}
	market, err := s.pricesOf(ctx, []*store.Tape{t}, nil)
	if err != nil {
		return nil, err
	}
	page := tapePage{
		Report: report, Chart: newMarketChart(market, t.Header.Close),
		Expiries: expiriesOf(report), Runs: address{Section: sectionRuns, Tape: t.Name},
	}
	found, err := search(at.Search, report.Instruments, func(listed *ingest.InstrumentReport) ([]string, error) {
		return lower(listed.Symbol, spell.Instrument(listed.Symbol), listed.Kind), nil
	})
	if err != nil {
		return nil, err
	}
	page.Listed = pageOf(at, found)
	v := fragment{Address: at, Title: t.Name, calendar: t.Header.Hours()}
	if t.Seal == nil {
		v.Refresh = busy
	}
	return v.fill("tape", page)
}

// expiriesOf returns the tape's expiries, the nearest first.
func expiriesOf(report *ingest.Report) []*expiry {
	byName := map[string]*expiry{}
	for _, listed := range report.Instruments {
		option, err := instrument.ParseSymbol(listed.Symbol)
		if err != nil || option.Kind != instrument.Option {
			continue
		}
		e := &expiry{root: option.Root, date: option.Expiry}
		e = cmp.Or(byName[e.Name()], e)
		byName[e.Name()] = e
		if option.Right == instrument.Call {
			e.Calls++
		} else {
			e.Puts++
		}
		e.Quotes += listed.Quotes
		e.Volume += listed.Volume
		e.Strikes = append(e.Strikes, option.Strike)
	}
	for name, e := range byName {
		e.Contracts = address{Section: sectionTapes, Name: report.Name, Search: name}
		slices.Sort(e.Strikes)
		e.Strikes = slices.Compact(e.Strikes)
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b *expiry) int {
		return cmp.Or(cmp.Compare(a.date, b.date), cmp.Compare(a.root, b.root))
	})
}
