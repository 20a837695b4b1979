package projector

import (
	"fmt"
	"slices"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/fixed"
)

// Adjustment is a split or a dividend, as it bore on one holding.
type Adjustment struct {
	bus.Adjustment
	Seq int64      `json:"seq"`
	TS  fixed.Time `json:"ts"`
}

// History counts what a run read beyond its own tapes.
type History struct {
	// Actions and Daily count the symbols whose corporate actions and daily bars were read.
	Actions int `json:"actions"`
	Daily   int `json:"daily"`
	// ID is a hash of all of it, and is part of the cell key.
	ID    canon.Hash `json:"id"`
	Tapes int        `json:"tapes"`
}

// EndedBySplit is the end of a round trip that a split left with no whole share, or whose options it closed.
const EndedBySplit = "split"

// corporate follows what a run has read, and holds its adjustments to that.
type corporate struct {
	read  History
	files map[string]*bus.ActionFile
	daily map[string]bool
	// inPrices holds the shares whose prices were adjusted for dividends.
	inPrices map[string]bool
	// nights holds each holding of shares that was carried from an earlier day and has had no price since.
	nights      map[planKey]*night
	adjustments []Adjustment
	dividends   fixed.Money
	// uncounted holds the shares that were held overnight with no file.
	uncounted []string

	jumps, splitsInPrices, withDividends   doubt
	uncountedShorts, closedOptions, unsure doubt
}

// night is the time from a holding's last priced close.
type night struct {
	since string
	short bool
	// applied holds the actions that have been adjusted for.
	applied []appliedAction
}

type appliedAction struct {
	date  string
	split bool
}

func (p *Projector) readHistory(event *bus.Event) (err error) {
	c, history := &p.corporate, event.History
	if c.files == nil {
		c.files, c.daily = map[string]*bus.ActionFile{}, map[string]bool{}
	}
	for _, file := range history.Actions {
		for i, action := range file.Actions {
			if !action.Split.Valid() || action.Dividend < 0 || i > 0 && action.Date <= file.Actions[i-1].Date {
				return event.Faultf("gives %.40q an action that is impossible or out of order", file.Symbol)
			}
		}
		c.files[file.Symbol] = &file
	}
	for _, daily := range history.Daily {
		c.daily[daily.Symbol] = true
	}
	for _, jump := range history.Jumps {
		c.jumps.note(fmt.Sprintf("%s opened at %v after a close of %v, so its history starts afresh there", jump.Symbol, jump.Open, jump.Close), jump.Date)
	}
	c.read.Actions, c.read.Daily, c.read.Tapes = len(c.files), len(c.daily), c.read.Tapes+len(history.Tapes)
	// Jumps follow from the rest, and when a thing was read makes no other experiment of it.
	c.read.ID, err = c.read.chain(history)
	return err
}

// chain adds each thing that was read to the id in a way that their order does not change.
func (h *History) chain(history *bus.History) (canon.Hash, error) {
	id, things := h.ID, slices.Clone(history.Tapes)
	for _, daily := range history.Daily {
		things = append(things, canon.Sum(append(daily.ID[:], daily.Symbol...)))
	}
	for _, file := range history.Actions {
		thing, err := canon.ID(file)
		if err != nil {
			return id, err
		}
		things = append(things, thing)
	}
	for _, thing := range things {
		for i := range id {
			id[i] += thing[i]
		}
	}
	return id, nil
}

func (p *Projector) adjust(event *bus.Event) error {
	c, given := &p.corporate, *event.Adjustment
	leg := p.book.legs[planKey{given.Plan, given.Instrument}]
	if leg == nil || leg.mark.Qty == 0 || !given.Split.Valid() {
		return event.Faultf("adjusts %.40q for plan %.40q, which holds no such thing", given.Instrument, given.Plan)
	}
	want, err := p.expect(leg, given)
	switch {
	case err != nil:
		return event.Faultf("%v", err)
	case want != given:
		return event.Faultf("disagrees with the actions on file, which leave %v %.40q and pay %v", want.Qty, want.Instrument, want.Amount)
	}
	book := &p.book
	switch given.Kind {
	case bus.DividendsInPrices:
		if c.inPrices == nil {
			c.inPrices = map[string]bool{}
		}
		c.inPrices[given.Instrument] = true
		c.withDividends.note("the prices of "+given.Instrument+" were adjusted for dividends", p.date)
		return nil
	case bus.SplitInPrices:
		c.splitsInPrices.note(fmt.Sprintf("the prices of %s show no split of %v, so they had been adjusted for it", given.Instrument, given.Split), given.Date)
	case bus.DividendPaid:
		if c.dividends = book.sums.add(c.dividends, given.Amount); given.Unsure {
			c.unsure.note(given.Instrument+" paid a dividend before a later split, and nothing shows whether the prices were adjusted for that split", given.Date)
		}
	case bus.OptionClosed:
		over := "a split"
		if given.Split.None() {
			over = "a change of its terms"
		}
		c.closedOptions.note(given.Instrument+" was held over "+over+", and was closed at its last mark", given.Date)
	}
	made := Adjustment{given, event.Seq, event.TS}
	c.adjustments = append(c.adjustments, made)
	if err := book.adjust(made); err != nil {
		return event.Faultf("cannot be counted: %v", err)
	}
	return nil
}

// expect works an adjustment out again. It takes from the given one only what rests on the tape's prices.
func (p *Projector) expect(leg *openLeg, given bus.Adjustment) (bus.Adjustment, error) {
	want, sums, held := bus.Adjustment{Kind: given.Kind, Plan: given.Plan, Instrument: given.Instrument}, &p.book.sums, leg.mark
	carried := p.corporate.nights[planKey{given.Plan, given.Instrument}]
	if given.Kind == bus.OptionClosed {
		return p.expectClosed(leg, want, given.Date)
	} else if carried == nil {
		return want, fmt.Errorf("adjusts %.40q, which is no share that was just held overnight", given.Instrument)
	} else if given.Kind == bus.DividendsInPrices {
		return want, nil
	}
	applied := appliedAction{given.Date, given.Kind != bus.DividendPaid}
	action, found := p.corporate.action(given.Instrument, carried.since, given.Date)
	if !found || slices.Contains(carried.applied, applied) {
		return want, fmt.Errorf("applies an action of %.20q that is not due", given.Date)
	}
	want.Date, carried.applied = action.Date, append(carried.applied, applied)
	switch given.Kind {
	case bus.DividendPaid:
		if !p.corporate.splitsMake(given.Instrument, action.Date, given.Split) {
			return want, fmt.Errorf("scales a dividend by %v, which the later splits on file do not make", given.Split)
		}
		want.Split, want.Unsure, want.Price, want.Qty = given.Split, given.Unsure, given.Split.Price(action.Dividend), held.Qty
		want.Amount = sums.value(want.Price, held.Qty, held.Multiplier)
	case bus.SplitInPrices:
		want.Split = action.Split
	case bus.SplitApplied:
		// The tape gives the smallest quantity, which is at most one.
		want.Split, want.Price, want.Qty = action.Split, held.Price, fixed.Qty(action.Split.Lots(fixed.Lots(held.Qty)))
		if exact := fixed.Qty(fixed.Product(float64(held.Qty), action.Split.Float())).Rounded(); min(want.Qty, exact) <= given.Qty && given.Qty <= max(want.Qty, exact) {
			want.Qty = given.Qty
		}
		kept := fixed.Scale(int64(sums.value(held.Price, want.Qty, held.Multiplier)), max(1, action.Split.Old), max(1, action.Split.New), true)
		want.Amount = sums.subtract(sums.value(held.Price, held.Qty, held.Multiplier), fixed.Money(kept))
	default:
		return want, fmt.Errorf("has the unknown kind %.40q", given.Kind)
	}
	return want, nil
}

func (p *Projector) expectClosed(leg *openLeg, want bus.Adjustment, date string) (bus.Adjustment, error) {
	if root, isOption := optionRoot(want.Instrument); isOption && len(p.days) > 0 {
		last := &p.days[len(p.days)-1]
		i := slices.IndexFunc(last.Marks, func(mark bus.Mark) bool { return mark.Plan == want.Plan && mark.Instrument == want.Instrument })
		// An adjusted root or a mini has a digit after its share's symbol.
		for _, share := range [...]string{root, root[:len(root)-1]} {
			if action, found := p.corporate.action(share, last.Date, date); found && i >= 0 && action.ChangesOptions() {
				want.Date, want.Split, want.Price = date, action.Split, last.Marks[i].Price
				want.Amount = p.book.sums.value(want.Price, leg.mark.Qty, leg.mark.Multiplier)
				return want, nil
			}
		}
	}
	return want, fmt.Errorf("closes %.40q, which is no option that was held over a split", want.Instrument)
}

func (c *corporate) action(symbol, after, date string) (bus.CorporateAction, bool) {
	if file := c.files[symbol]; file != nil {
		if due := file.Between(after, date); len(due) > 0 && due[len(due)-1].Date == date {
			return due[len(due)-1], true
		}
	}
	return bus.CorporateAction{}, false
}

// splitsMake reports whether the first few of a share's splits from a date on come to this one.
func (c *corporate) splitsMake(symbol, from string, split bus.Split) bool {
	var product bus.Split
	for _, action := range c.files[symbol].Actions {
		if action.Date >= from && product != split {
			product = product.Then(action.Split)
		}
	}
	return product == split
}

func (b *book) adjust(adjustment Adjustment) error {
	leg := b.legs[planKey{adjustment.Plan, adjustment.Instrument}]
	if leg == nil {
		return fmt.Errorf("plan %.40q holds no %.40q", adjustment.Plan, adjustment.Instrument)
	}
	switch adjustment.Kind {
	case bus.DividendPaid:
		b.receive(leg, adjustment.Amount)
		leg.mark.Price = max(0, leg.mark.Price-adjustment.Price)
	case bus.SplitApplied:
		b.split(leg, adjustment.Adjustment)
	case bus.OptionClosed:
		b.trade(leg, -leg.mark.Qty, adjustment.Price)
	}
	if leg.trip.held == 0 {
		b.close(leg.trip, adjustment.TS, EndedBySplit)
	}
	b.changed(leg.trip, Carried, adjustment.TS, nil)
	return b.overflow()
}

func (b *book) receive(leg *openLeg, amount fixed.Money) {
	b.cash, leg.trip.cash = b.sums.add(b.cash, amount), b.sums.add(leg.trip.cash, amount)
}

// split puts a leg, and what it has traded so far, into the new shares. The fraction counts as traded.
func (b *book) split(leg *openLeg, adjustment bus.Adjustment) {
	split := adjustment.Split
	inNewShares := func(qty fixed.Qty) fixed.Qty { return fixed.Qty(fixed.Product(float64(qty), split.Float())).Rounded() }
	for _, side := range [...]*turnover{&leg.bought, &leg.sold} {
		side.qty, side.price = inNewShares(side.qty), fixed.Mean{Sum: int64(split.Price(side.price.Price())), Per: 1}
	}
	b.receive(leg, adjustment.Amount)
	leg.mark.Price = split.Price(leg.mark.Price)
	leg.record(&b.sums, adjustment.Qty.Plus(-inNewShares(leg.mark.Qty)), leg.mark.Price)
	if leg.mark.Qty = adjustment.Qty; leg.mark.Qty == 0 {
		leg.trip.held--
	}
}

// endNight is called once a holding has had a price, by when all that was due must have been applied.
func (c *corporate) endNight(key planKey, date string) error {
	carried := c.nights[key]
	if carried == nil {
		return nil
	}
	delete(c.nights, key)
	file := c.files[key.symbol]
	if file == nil {
		if c.inPrices[key.symbol] {
			return nil
		}
		if !slices.Contains(c.uncounted, key.symbol) {
			c.uncounted = append(c.uncounted, key.symbol)
		}
		if carried.short {
			c.uncountedShorts.note(key.symbol+" was held short overnight, and any dividend that it owed was not counted", carried.since)
		}
		return nil
	}
	for _, action := range file.Between(carried.since, date) {
		if !action.Split.None() && !slices.Contains(carried.applied, appliedAction{action.Date, true}) ||
			action.Dividend > 0 && !c.inPrices[key.symbol] && !slices.Contains(carried.applied, appliedAction{action.Date, false}) {
			return fmt.Errorf("comes before the action of %.20q on %.40q has been applied", action.Date, key.symbol)
		}
	}
	return nil
}

// settle ends the nights of the holdings that had a price today, and begins their next.
func (c *corporate) settle(marks []bus.Mark, date string) error {
	nights := map[planKey]*night{}
	for _, mark := range marks {
		key := planKey{mark.Plan, mark.Instrument}
		if !isShare(&mark) {
			continue
		}
		if nights[key] = c.nights[key]; mark.Source == bus.MarkMissing && nights[key] != nil {
			continue
		}
		if err := c.endNight(key, date); err != nil {
			return err
		}
		nights[key] = &night{since: date, short: mark.Qty < 0}
	}
	c.nights = nights
	return nil
}

// reasons adds what makes the run provisional.
func (c *corporate) reasons(reasons []string) []string {
	reasons = c.uncountedShorts.addTo(reasons, "store its dividends with `ingest actions`, or be flat by the close")
	reasons = c.closedOptions.addTo(reasons, "close options before a split")
	return c.unsure.addTo(reasons, "load the sessions on both sides of the split under the tapes' name, or store Lean's factor file")
}

// describe adds what a reader should know, though the result stands.
func (c *corporate) describe(summary *Summary) {
	if len(c.uncounted) > 0 {
		others := ""
		if len(c.uncounted) > 1 {
			others = fmt.Sprintf(" and %d more", len(c.uncounted)-1)
		}
		summary.Notes = append(summary.Notes, fmt.Sprintf("dividends were not counted for %s%s, held overnight with no actions on file; "+
			"store them with `ingest actions`", c.uncounted[0], others))
	}
	summary.Notes = c.splitsInPrices.addTo(summary.Notes, "it was not applied, and earlier dividends were scaled by it")
	summary.Notes = c.withDividends.addTo(summary.Notes, "so none was paid")
	summary.Notes = c.jumps.addTo(summary.Notes, "store the split with `ingest actions`, or a split of 1 if the move was real")
	if c.read != (History{}) {
		summary.History = new(c.read)
	}
	summary.Account.Dividends = c.dividends
}
