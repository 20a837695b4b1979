package projector

import (
	"cmp"
	"time"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
)

// bills holds what each of the day's orders has cost, by ref. It is needed only under a minimum fee.
type bills map[string]bill

type bill struct{ byRate, charged fixed.Money }

// add returns the fee for a fill: what brings its order's fees up to the rate's, or to the minimum.
func (b *bills) add(fill *bus.Order, judge *bus.Judge) (fixed.Money, error) {
	byRate, err := feeByRate(fill, judge)
	minimum := judge.FeeMin
	if err != nil || minimum <= 0 {
		return byRate, err
	}
	if *b == nil {
		*b = bills{}
	}
	before := (*b)[fill.Ref]
	if byRate, err = byRate.Plus(before.byRate); err != nil {
		return 0, err
	}
	after := bill{byRate, max(byRate, minimum)}
	(*b)[fill.Ref] = after
	return after.charged - before.charged, nil
}

// feeByRate rounds up, as the value of the opposite quantity rounds down.
func feeByRate(fill *bus.Order, judge *bus.Judge) (fixed.Money, error) {
	each := judge.FeeShare
	switch {
	case fill.Kind == bus.Crypto:
		value, err := fill.Price.Times(-fill.Qty * cmp.Or(fill.Multiplier, 1))
		return judge.FeeRate.OfMoney(-value), err
	case fill.Kind == bus.Futures:
		each = judge.FeeFuture
	case isOption(fill.Instrument):
		each = judge.FeeContract
	}
	fee, err := each.Times(-fill.Qty)
	return -fee, err
}

// Handover returns, in R, what it would cost to leave a day's last holdings at their marks, and what
// it would cost to take them over from nothing. Both are empty if nothing was held.
func (s *Summary) Handover(day *Day) (leave, join Ratio) {
	var sums checked
	var fees, spreads fixed.Money
	for _, mark := range day.Marks {
		if mark.Expired {
			continue
		}
		size := max(mark.Qty, -mark.Qty)
		fee, _ := feeByRate(&bus.Order{Instrument: mark.Instrument, Kind: mark.Kind, Multiplier: mark.Multiplier, Price: mark.Price, Qty: size}, &s.Judge) // its fills' fees did not overflow
		fees, spreads = sums.add(fees, max(fee, s.Judge.FeeMin)), sums.add(spreads, sums.value(mark.Spread, size, mark.Multiplier))
	}
	if fees == 0 && spreads == 0 {
		return "", ""
	}
	return ratio(fees, s.Judge.RUSD), ratio(sums.add(fees, spreads), s.Judge.RUSD)
}

func isOption(symbol string) bool {
	_, is := optionRoot(symbol)
	return is
}

func isShare(mark *bus.Mark) bool { return mark.Kind == "" && !isOption(mark.Instrument) }

// needsMargin reports whether a plan holds what a cash account cannot.
func (b *book) needsMargin(plan, symbol string) bool {
	leg := b.legs[planKey{plan, symbol}]
	return leg != nil && (leg.mark.Qty < 0 && !isOption(symbol) || leg.mark.Kind == bus.Futures)
}

// overnightCosts works out, from the last close's marks, the postings that a day of this date owes.
func (p *Projector) overnightCosts(date string) (owed []bus.Posting) {
	judge, last := &p.meta.Judge, &p.days[len(p.days)-1]
	if judge.Account != bus.MarginAccount {
		return nil
	}
	today, _ := time.Parse(time.DateOnly, date) // both were checked when their days opened
	before, _ := time.Parse(time.DateOnly, last.Date)
	nights, sums := int(today.Sub(before)/(24*time.Hour)), &p.book.sums
	var financed []bus.Mark
	var longs fixed.Money
	ownCash := sums.subtract(sums.add(judge.StartingEquity(), p.book.cash), p.book.fees)
	for _, mark := range last.Marks {
		switch value := sums.value(mark.Price, mark.Qty, mark.Multiplier); {
		case mark.Expired || isOption(mark.Instrument):
		case mark.Kind == bus.Futures:
			ownCash = sums.add(ownCash, value)
		case mark.Qty < 0:
			ownCash, financed = sums.add(ownCash, value), append(financed, mark)
		default:
			longs, financed = sums.add(longs, value), append(financed, mark)
		}
	}
	for _, mark := range financed {
		posting := bus.Posting{Plan: mark.Plan, Instrument: mark.Instrument, Nights: nights}
		if value := sums.value(mark.Price, mark.Qty, mark.Multiplier); mark.Qty < 0 {
			posting.Kind, posting.Amount = bus.BorrowFee, judge.BorrowRate.ForDays(-value, nights)
		} else if ownCash < 0 && longs > 0 {
			borrowed := fixed.Money(fixed.Scale(int64(-ownCash), int64(value), int64(longs), true))
			posting.Kind, posting.Amount = bus.Interest, judge.MarginRate.ForDays(borrowed, nights)
		}
		if posting.Amount > 0 {
			owed = append(owed, posting)
		}
	}
	return owed
}

func (p *Projector) post(event *bus.Event) error {
	posting, book := event.Posting, &p.book
	if len(p.owed) == 0 {
		return event.Faultf("charges %v that nothing calls for", posting.Amount)
	}
	if want := p.owed[0]; *posting != want {
		return event.Faultf("disagrees with the last close, which calls for %s of %v on %.40q for %d nights", want.Kind, want.Amount, want.Instrument, want.Nights)
	}
	p.owed = p.owed[1:]
	trip := book.legs[planKey{posting.Plan, posting.Instrument}].trip
	book.fees, trip.fees = book.sums.add(book.fees, posting.Amount), book.sums.add(trip.fees, posting.Amount)
	book.borrowing = book.sums.add(book.borrowing, posting.Amount)
	book.changed(trip, Carried, event.TS, nil)
	if err := book.overflow(); err != nil {
		return event.Faultf("cannot be counted: %v", err)
	}
	return nil
}

// account returns nil for a bus of format 1, which had no equity.
func (p *Projector) account(sums *checked) *Account {
	if p.meta.Format == 1 {
		return nil
	}
	capital := p.meta.Judge.StartingEquity()
	net := sums.subtract(p.book.gross(sums), p.book.fees)
	return &Account{Capital: capital, Equity: sums.add(capital, net), Borrowing: p.book.borrowing}
}
