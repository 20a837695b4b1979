package ledger

import (
	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/sim/market"
)

// Settle marks what is held at the close, in the order given, and pays out what has expired. The
// caller lists every open position.
func (l *Ledger) Settle(positions []*Position) *bus.Settle {
	settle := &bus.Settle{Marks: []bus.Mark{}, Fees: l.fees}
	var marked fixed.Money
	l.carried = nil
	for _, p := range positions {
		mark := l.closingMark(p)
		mark.Spread = l.spreadAt(p, &mark)
		settle.Marks = append(settle.Marks, mark)
		if mark.Expired {
			l.postExpiry(p, mark.Price)
			continue
		}
		l.carried = append(l.carried, p)
		p.fallback, marked = mark.Price, l.Plus(marked, l.Times(mark.Price, p.Units()))
	}
	l.Disturb()
	settle.Gross = l.Plus(l.cash, marked)
	settle.Net = l.Plus(settle.Gross, -l.fees)
	l.drawdown.sample(settle.Net, l.at.Now)
	settle.Drawdown = l.drawdown.deepest
	return settle
}

// spreadAt returns how far from its closing mark a position would be opened.
func (l *Ledger) spreadAt(p *Position, mark *bus.Mark) fixed.Price {
	side, direction := agent.Buy, fixed.Price(1)
	if p.Qty < 0 {
		side, direction = agent.Sell, -1
	}
	opening := l.at.Facing(p.Book, side).Price
	if mark.Expired || mark.Source == bus.MarkMissing || opening == 0 {
		return 0
	}
	return max(0, direction*(opening-mark.Price))
}

// Level is an underlying's price at the close.
type Level struct {
	Price  fixed.Price
	Source bus.MarkSource
	Stale  bool
}

// ClosingLevel returns what an underlying's options settle against.
func (l *Ledger) ClosingLevel(symbol string) Level {
	if price, official := l.at.Day.OfficialClose(symbol); official {
		return Level{Price: price, Source: bus.MarkOfficialClose}
	}
	if book := l.at.Day.Underlying(symbol, l.at.AsOf); book != nil {
		if price, freshUntil := book.LastSpot(l.at.AsOf); price != 0 {
			return Level{Price: price, Source: bus.MarkLastSpot, Stale: freshUntil < l.at.AsOf}
		}
	}
	return Level{Source: bus.MarkMissing, Stale: true}
}

func (l *Ledger) firstLevel(symbol string) (fixed.Price, bool) {
	if book := l.at.Day.Underlying(symbol, l.at.AsOf); book != nil {
		return book.FirstLevel(l.at.AsOf)
	}
	return 0, false
}

// OpeningLevel returns what AM-settled options settle against. The first level only stands in for
// the special opening value, which is made of every member's opening price and may be far from it.
func (l *Ledger) OpeningLevel(option *instrument.Instrument) Level {
	if price, loaded := l.at.Day.OpeningValue(option); loaded {
		return Level{Price: price, Source: bus.MarkOpeningValue}
	}
	if price, known := l.firstLevel(option.Underlying); known {
		return Level{Price: price, Source: bus.MarkFirstSpot, Stale: true}
	}
	return Level{Source: bus.MarkMissing, Stale: true}
}

// ClosingPrice returns what an order on a side fills at when the session ends, and whether that is
// fresh: the official close if there is one, else the last bid or ask. It is zero where nobody bids.
func (l *Ledger) ClosingPrice(book *market.Book, side agent.Side) (price fixed.Price, fresh bool) {
	if price, official := l.at.Day.OfficialClose(book.Symbol); official {
		return price, true
	}
	facing := l.at.FacingAtClose(book, side)
	switch {
	case facing.FreshUntil < l.at.AsOf || facing.Price == 0:
		return 0, false
	case side == agent.Buy && book.FollowsSpot():
		if level := l.ClosingLevel(book.Underlying); level.Source != bus.MarkMissing {
			return max(facing.Price, book.RoundUp(book.IntrinsicAt(level.Price))), true
		}
	case book.FollowsSpot() && book.Terms.Settles == l.at.Day.Date && l.at.Overtaken(book):
		// It is about to expire, and spot has moved since its bid was seen.
		if level := l.ClosingLevel(book.Underlying); !level.Stale {
			price = min(facing.Price, book.RoundDown(book.IntrinsicAt(level.Price)))
			return price, price > 0
		}
	}
	return facing.Price, true
}

// WouldMark returns the closing mark of a position that was not taken, had it been entered at a price.
func (l *Ledger) WouldMark(book *market.Book, qty fixed.Lots, entered fixed.Price) fixed.Price {
	imagined := Position{Instrument: book.Instrument, Account: &Account{}, Book: book, Qty: qty, EnteredAt: l.at.Now, fallback: entered}
	return l.closingMark(&imagined).Price
}

func (l *Ledger) closingMark(p *Position) bus.Mark {
	last := l.markAt(p, l.at.FacingAtClose(p.Book, p.ClosingSide()))
	mark := bus.Mark{
		Instrument: p.Symbol, Kind: p.Market(), Plan: p.Account.Name, Qty: p.Quantity(), Multiplier: p.Multiplier(),
		Price: last.Price, Source: bus.MarkBid, Stale: last.FreshUntil < l.at.AsOf,
	}
	switch {
	case last.Missing:
		mark.Source = bus.MarkMissing
	case p.Qty < 0:
		mark.Source = bus.MarkAsk
	}
	today := l.at.Day.Date
	mark.Expired = p.Terms.Settles != 0 && p.Terms.Settles <= today
	if p.Kind != instrument.Option {
		// A future is still held only if the tapes gave no price on its last day.
		mark.Stale = mark.Stale || mark.Expired
		return mark
	}
	level := l.ClosingLevel(p.Underlying)
	if p.settlesAtOpen(l.at.Day) {
		level = l.OpeningLevel(&p.Instrument)
	}
	intrinsic := p.IntrinsicAt(level.Price)
	switch {
	case level.Source == bus.MarkMissing || p.Terms.Settles < today:
		// Without the level at its expiry, the option's own last price has to stand in.
		mark.Stale = mark.Stale || mark.Expired
	case mark.Expired:
		mark.Price, mark.Source, mark.Stale = intrinsic, level.Source, level.Stale
	case p.Qty < 0 && intrinsic > mark.Price && p.FollowsSpot():
		mark.Price, mark.Source = intrinsic, bus.MarkIntrinsic
	}
	return mark
}
