package review

import (
	"context"
	"fmt"
	"slices"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/run/loop"
	"github.com/windhover-sim/windhover/internal/sim/market"
	"github.com/windhover-sim/windhover/internal/spell"
)

// basket is a benchmark: equal money in each symbol, bought at its first price and held without
// costs. Dividends are reinvested, and a future is rolled to the front contract.
type basket struct {
	library  loop.Library
	holdings []*holding
	// worth holds the mean of the holdings' worths at each close.
	worth []float64
}

// holding is one dollar's investment in a share, an index, a coin or a futures root.
type holding struct {
	symbol string
	worth  float64
	// closes holds the last close of the symbol, or of each of a root's contracts.
	closes map[string]market.Dated
	// missing counts the days without a price, and longestBreak the most of them in a row.
	missing, inARow, longestBreak int
	// problem says why the worth cannot be told, and caution why it may be somewhat off.
	problem, caution string
}

// session is one day's prices of an instrument.
type session struct {
	*instrument.Instrument
	date        instrument.Date
	open, close fixed.Price
	// adjusted says that the prices were adjusted for dividends.
	adjusted bool
}

func newBasket(library loop.Library, symbols []string) *basket {
	b := &basket{library: library}
	for _, symbol := range symbols {
		b.holdings = append(b.holdings, &holding{symbol: symbol, worth: 1, closes: map[string]market.Dated{}})
	}
	return b
}

func (*basket) begin(*market.Day) error { return nil }
func (*basket) window(*market.Day)      {}

func (b *basket) end(ctx context.Context, day *market.Day) error {
	for _, h := range b.holdings {
		book := priced(day, h.symbol)
		if book == nil {
			h.skip()
			continue
		}
		today := session{Instrument: &book.Instrument, date: day.Date, open: book.Opening().Price, close: book.Close(), adjusted: book.Adjusted()}
		if err := h.hold(ctx, b.library, today); err != nil {
			return err
		}
		// Tomorrow's front contract may be another.
		for _, other := range day.Opened() {
			if book.Kind == instrument.Future && other.Kind == instrument.Future && other.Root == book.Root {
				h.closes[other.Symbol] = market.Dated{Date: day.Date, Price: other.Close()}
			}
		}
	}
	b.settle()
	return nil
}

// priced returns the book of a symbol, or of a root's front contract, if it had a price.
func priced(day *market.Day, symbol string) *market.Book {
	book := day.Book(symbol, day.Close)
	if book == nil {
		book = day.Underlying(symbol, day.Close)
	}
	if book == nil || book.Opening().TS == 0 {
		return nil
	}
	return book
}

func (b *basket) settle() {
	var total float64
	for _, h := range b.holdings {
		total += h.worth
	}
	b.worth = append(b.worth, total)
}

func (h *holding) skip() {
	h.missing, h.inARow = h.missing+1, h.inARow+1
	h.longestBreak = max(h.longestBreak, h.inARow)
}

// hold takes the holding from its last close, or else from today's open, to today's close.
func (h *holding) hold(ctx context.Context, library loop.Library, today session) error {
	h.inARow = 0
	last, held := h.closes[today.Symbol]
	h.closes[today.Symbol] = market.Dated{Date: today.date, Price: today.close}
	if !held {
		last.Price = today.open
	}
	if h.problem == "" && min(last.Price, today.close) <= 0 {
		h.problem = fmt.Sprintf("%s had no price above zero on %s", today.Symbol, today.date)
	}
	if h.problem != "" {
		return nil
	}
	shares, cash := 1.0, 0.0
	switch {
	case held && today.Kind == instrument.Share:
		file, err := library.Actions(ctx, today.Symbol)
		if err != nil {
			return err
		}
		shares, cash = h.crossNight(file, last, today)
	case held && today.Terms.Continuous > 0:
		h.caution = "is a continuous series, which may jump where it rolls"
	}
	h.worth *= (shares*float64(today.close) + cash) / float64(last.Price)
	return nil
}

// crossNight returns the shares and the cash that one share has become since its last close, by the engine's rules.
func (h *holding) crossNight(file *bus.ActionFile, last market.Dated, today session) (shares, cash float64) {
	crossing := market.Cross(file, last, market.Dated{Date: today.date, Price: today.open})
	if crossing.Unexplained {
		h.problem = fmt.Sprintf("%s opened at %v on %s after a close of %v; store the split with `ingest actions`, or a split of 1 if the move was real",
			h.symbol, today.open, today.date, last.Price)
	}
	if i := slices.IndexFunc(crossing.Actions, bus.CorporateAction.Unvalued); i >= 0 {
		h.problem = fmt.Sprintf("%s had a %s on %s; store its value with `ingest actions`", h.symbol, crossing.Actions[i].Unapplied, crossing.Actions[i].Date)
	}
	if file == nil && !today.adjusted {
		h.caution = "has no actions on file, so any dividends are left out"
	}
	shares = 1
	for _, action := range crossing.Actions {
		if action.Dividend > 0 && !today.adjusted {
			inPrices, unsure := crossing.SplitsInPrices(file, action, last.Price)
			cash += shares * float64(inPrices.Price(action.Dividend))
			if unsure {
				h.caution = "was paid its dividends whole, which is too much if its prices were adjusted for a later split"
			}
		}
		if !crossing.Split.None() {
			shares *= action.Split.Float()
		}
	}
	return shares, cash
}

// result returns no growth if any holding's is unknown, and then a note says why.
func (b *basket) result() (symbols []string, growth []float64, notes []string) {
	var cautions, gaps []*holding
	for _, h := range b.holdings {
		if h.missing == len(b.worth) {
			h.problem = "the tapes have no price of " + h.symbol
		}
		if h.problem != "" {
			return nil, nil, []string{"there is no benchmark: " + h.problem}
		}
		symbols = append(symbols, h.symbol)
		if h.caution != "" {
			cautions = append(cautions, h)
		}
		if h.missing > 0 {
			gaps = append(gaps, h)
		}
	}
	if len(symbols) == 0 {
		return nil, nil, []string{"there is no benchmark: the first day's tapes have nothing to hold"}
	}
	others := func(list []*holding) string {
		if len(list) == 1 {
			return ""
		}
		return fmt.Sprintf(" (and %d more)", len(list)-1)
	}
	if len(cautions) > 0 {
		notes = append(notes, fmt.Sprintf("in the benchmark, %s%s %s", cautions[0].symbol, others(cautions), cautions[0].caution))
	}
	if len(gaps) > 0 {
		notes = append(notes, fmt.Sprintf("in the benchmark, %s%s stands still on %s without a price", gaps[0].symbol, others(gaps), spell.Plural(gaps[0].missing, "day")))
	}
	growth = slices.Clone(b.worth)
	for i := range growth {
		growth[i] /= float64(len(symbols))
	}
	return symbols, growth, notes
}
