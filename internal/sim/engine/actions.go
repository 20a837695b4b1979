package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/sim/market"
	"github.com/windhover-sim/windhover/internal/sim/venue"
)

// The notices of corporate actions. A split also cancels orders under its code.
const (
	codeSplit    = "split"
	codeDividend = "dividend"
	codeJump     = "jump"
)

// carried is what the run remembers of the shares that it holds overnight, itself or through options.
type carried struct {
	// closes holds each one's last close, until it opens again. It is zero for one that has had none.
	closes map[string]market.Dated
	// settled is the date of the run's previous day.
	settled instrument.Date
	// adjusted holds the shares of which the bus says that their prices include dividends.
	adjusted []string
}

// shareOf returns the share whose actions concern a holding, or "".
func (e *Engine) shareOf(h *holding) string {
	switch {
	case h.Qty == 0:
	case h.Kind == instrument.Share:
		return h.Symbol
	case h.Kind == instrument.Option:
		if underlying, err := instrument.ParseSymbol(h.Underlying); err == nil && underlying.Kind == instrument.Share {
			return h.Underlying
		}
	}
	return ""
}

func (e *Engine) eachHolding(yield func(*plan, *holding) bool) {
	for _, p := range e.plans {
		for _, h := range p.holdings {
			if h.Qty != 0 && !yield(p, h) {
				return
			}
		}
	}
}

// rememberCloses follows a settlement.
func (e *Engine) rememberCloses() {
	day, earlier := e.at.Day, e.past.closes
	e.past.closes, e.past.settled = nil, day.Date
	for _, h := range e.eachHolding {
		symbol := e.shareOf(h)
		last, book := earlier[symbol], day.Underlying(symbol, day.Close)
		switch {
		case symbol == "" || book != nil && book.Kind != instrument.Share:
			continue
		case book != nil && book.Opening().TS != 0:
			last = market.Dated{Date: day.Date, Price: book.Close()}
		case last.Price == 0:
			last.Date = day.Date
		}
		if e.past.closes == nil {
			e.past.closes = map[string]market.Dated{}
		}
		e.past.closes[symbol] = last
	}
}

// actionsOf reads a share's file, which nameReads must then put on the bus.
func (e *Engine) actionsOf(symbol string, at fixed.Time) {
	if p := &e.past; p.archive != nil {
		file, err := p.archive.Actions(symbol, at)
		p.err = cmp.Or(p.err, err)
		p.noteFile(file)
	}
}

// closeSplitOptions does not wait for the shares' first price, since a tape may have only their options.
func (e *Engine) closeSplitOptions() {
	var symbols []string
	for _, h := range e.eachHolding {
		if _, held := e.past.closes[h.Underlying]; held && h.Kind == instrument.Option && !slices.Contains(symbols, h.Underlying) {
			symbols = append(symbols, h.Underlying)
			e.actionsOf(h.Underlying, e.at.Day.Open)
		}
	}
	e.nameReads()
	for _, symbol := range symbols {
		e.closeOptionsOn(symbol)
	}
}

// closeOptionsOn closes, at their last marks, the options that were carried over a split or a spin-off of a
// share. The exchange gives them new terms and symbols, which no tape ties to the old ones.
func (e *Engine) closeOptionsOn(symbol string) {
	file := e.past.files[symbol]
	if file == nil {
		return
	}
	due := file.Between(e.past.settled.String(), e.at.Day.Date.String())
	i := slices.IndexFunc(due, bus.CorporateAction.ChangesOptions)
	if i < 0 {
		return
	}
	what := fmt.Sprint("was split ", due[i].Split)
	if due[i].Split.None() {
		what = fmt.Sprint("had a ", due[i].Unapplied)
	}
	for p, h := range e.eachHolding {
		if h.Kind == instrument.Option && h.Underlying == symbol && h.EnteredAt < e.at.Day.Open {
			e.withdrawOrders(symbol)
			e.adjust(p, e.ledger.CloseOption(h.Position, due[i]))
			e.inform(codeSplit, fmt.Sprintf("%s %s, so %s was closed at its last mark", symbol, what, e.describe(h.Book)))
		}
	}
}

// crossNight applies to a held share what has happened to it since its last close, once it has opened.
func (e *Engine) crossNight(book *market.Book) {
	closed, held := e.past.closes[book.Symbol]
	if !held || book.Kind != instrument.Share || e.past.err != nil {
		return
	}
	file, opened := e.past.files[book.Symbol], market.Dated{Date: e.at.Day.Date, Price: book.Opening().Price}
	crossing := market.Cross(file, closed, opened)
	if len(crossing.Actions) == 0 && !crossing.Unexplained && !book.Adjusted() {
		return
	}
	e.closeOptionsOn(book.Symbol)
	unvalued := slices.IndexFunc(crossing.Actions, bus.CorporateAction.Unvalued)
	for _, h := range e.eachHolding {
		switch {
		case e.shareOf(h) != book.Symbol:
		case unvalued >= 0:
			e.past.err = unvaluedAction(book.Symbol, crossing.Actions[unvalued])
			return
		case crossing.Unexplained:
			e.past.err = undeclaredSplit(book.Symbol, closed, opened, crossing)
			return
		}
	}
	var resent []order
	if !crossing.Split.None() {
		resent = e.withdrawOrders(book.Symbol)
	}
	for p, h := range e.eachHolding {
		if h.Book != book {
			continue
		}
		if book.Adjusted() && !slices.Contains(e.past.adjusted, book.Symbol) {
			e.past.adjusted = append(e.past.adjusted, book.Symbol)
			e.adjust(p, bus.Adjustment{Kind: bus.DividendsInPrices, Instrument: book.Symbol})
		}
		for _, action := range crossing.Actions {
			if action.Dividend > 0 && !book.Adjusted() && h.Qty != 0 {
				inPrices, unsure := crossing.SplitsInPrices(file, action, closed.Price)
				e.payDividend(p, h, action, inPrices, unsure)
			}
			if !action.Split.None() && h.Qty != 0 {
				e.applySplit(p, h, action, !crossing.Split.None())
			}
		}
	}
	for _, old := range resent {
		o := old.plan.newOrder(old.role, old.Book, old.Side, crossing.Split.Lots(old.Qty), old.rule)
		if o.Pricing, o.seq, o.short, o.manual = old.Pricing, old.seq, old.short, true; o.Qty > 0 {
			e.submit(o, codeSplit)
		}
	}
}

func undeclaredSplit(symbol string, closed, opened market.Dated, crossing market.Crossing) error {
	cause := "and no split is on file for that day"
	if slices.ContainsFunc(crossing.Actions, func(action bus.CorporateAction) bool { return !action.Split.None() }) {
		cause = "which the split on file does not explain"
	}
	return errkind.BadInput.Errorf("%[1]s is held, and opened at %[2]v on %[3]s after a close of %[4]v, %[5]s; "+
		"store its splits with `ingest actions FILE`, and the run can go on. The file may be just these two lines:\n"+
		"  date,symbol,split,dividend\n  %[3]s,%[1]s,N,\nN is the number of new shares for one old (the prices suggest %.3[6]g), or 1 if the move was real. "+
		"The file is taken as all of the share's actions, so add any dividends",
		symbol, opened.Price, opened.Date, closed.Price, cause, float64(closed.Price)/float64(opened.Price))
}

func unvaluedAction(symbol string, action bus.CorporateAction) error {
	return errkind.BadInput.Errorf("%[1]s is held over a %[2]s on %[3]s, which runs cannot apply; "+
		"store its value with `ingest actions FILE`, and the run can go on. The file may be just these two lines:\n"+
		"  date,symbol,split,dividend\n  %[3]s,%[1]s,1,V\nV is the worth of all that one share received that day, cash included. "+
		"If it received more shares of %[1]s, give that split in a second row",
		symbol, action.Unapplied, action.Date)
}

func (e *Engine) payDividend(p *plan, h *holding, action bus.CorporateAction, inPrices bus.Split, unsure bool) {
	paid := e.ledger.PayDividend(h.Position, action, inPrices)
	paid.Unsure = unsure
	e.adjust(p, paid)
	e.inform(codeDividend, fmt.Sprintf("%s went ex-dividend by %v a share, which a long receives and a short pays", h.Symbol, paid.Price))
}

func (e *Engine) applySplit(p *plan, h *holding, action bus.CorporateAction, shown bool) {
	split := action.Split
	if !shown {
		e.adjust(p, bus.Adjustment{Kind: bus.SplitInPrices, Date: action.Date, Instrument: h.Symbol, Split: split})
		return
	}
	e.adjust(p, e.ledger.Split(h.Position, action))
	h.trail.best, h.barTrail.best, h.entry.spot = split.Price(h.trail.best), split.Price(h.barTrail.best), split.Price(h.entry.spot)
	h.replaced.level = split.Price(h.replaced.level)
	p.splitLevels(h.Symbol, split.Price)
	for tier, sold := range h.tierSold {
		h.tierSold[tier] = split.Lots(sold)
	}
	e.inform(codeSplit, fmt.Sprintf("%s was split %v; holdings, stops and targets are in the new shares, and orders with a price were cancelled", h.Symbol, split))
}

// withdrawOrders ends at once the orders for a share and its options, which were written in the old
// shares. A plan places its exits again. It returns copies of a turn's orders for the share that name no price.
func (e *Engine) withdrawOrders(symbol string) (unpriced []order) {
	for _, o := range e.orders {
		if !o.Live() || o.Book.Symbol != symbol && o.Book.Underlying != symbol {
			continue
		}
		if o.manual && o.Wanted() && o.Book.Symbol == symbol && (o.Type == venue.Market || o.Type == venue.OnClose) {
			unpriced = append(unpriced, *o)
		}
		e.venue.End(&o.Order, codeSplit)
	}
	return unpriced
}

func (e *Engine) adjust(p *plan, adjustment bus.Adjustment) {
	adjustment.Plan = p.name
	p.touch()
	e.emit(bus.Event{Type: bus.TypeAdjustment, Adjustment: &adjustment})
}

// inform puts a sentence in the agent's next frame.
func (e *Engine) inform(code, sentence string) {
	e.notice(noticeKey{status: "info", code: code, instrument: sentence}, func() string { return sentence })
}
