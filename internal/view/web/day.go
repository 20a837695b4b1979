package web

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/projector"
)

// runDay is the part of a run that one chart shows.
type runDay struct {
	run    *foldedRun
	number int
	// tape is the first of the day's tapes.
	tape  *store.Tape
	tapes []*store.Tape
	// settled is nil until the day has ended.
	settled *projector.Day
	// carried is what was held overnight.
	carried []bus.Mark
	fills   []projector.Fill
	turns   []*turn
	// adjustments each come before the day's fills in their instrument.
	adjustments []projector.Adjustment
}

func (r *foldedRun) day(number int) *runDay {
	d := r.dayWithoutFills(number)
	d.fills = fillsOn(r.blotter, number)
	// The blotter lists fills as they became known, which for one at a bar's open is the bar's end.
	if !slices.IsSortedFunc(d.fills, byTime) {
		d.fills = slices.SortedStableFunc(slices.Values(d.fills), byTime)
	}
	return d
}

// dayWithoutFills is quick, since a long run's fills are kept packed.
func (r *foldedRun) dayWithoutFills(number int) *runDay {
	d := &runDay{run: r, number: number, tape: r.days[number-1][0], tapes: r.days[number-1]}
	days := r.blotter.Days
	if before := number - 2; before >= 0 && before < len(days) {
		d.carried = slices.DeleteFunc(slices.Clone(days[before].Marks), func(mark bus.Mark) bool { return mark.Expired })
	}
	if number <= len(days) {
		d.settled = &days[number-1]
	}
	d.adjustments = onDay(d, r.blotter.Adjustments, func(adjustment projector.Adjustment) int64 { return adjustment.Seq })
	d.turns = onDay(d, r.turns, func(t *turn) int64 { return t.seq })
	return d
}

// adjusted returns what a holding that was carried overnight comes to after the day's splits.
func (d *runDay) adjusted(carried bus.Mark) fixed.Qty {
	for _, adjustment := range d.adjustments {
		if adjustment.Plan == carried.Plan && adjustment.Instrument == carried.Instrument && adjustment.Kind != bus.SplitInPrices {
			carried.Qty = adjustment.Qty
		}
	}
	return carried.Qty
}

// fillsOn returns a day's fills. Those after the last settlement belong to the day that follows it.
func fillsOn(blotter *projector.Blotter, number int) []projector.Fill {
	fills, from := blotter.FillRows(), 0
	for i, day := range blotter.Days {
		if i+1 == number {
			return slices.Collect(fills.Between(from, from+day.Fills))
		}
		from += day.Fills
	}
	if number > len(blotter.Days)+1 {
		return nil
	}
	return slices.Collect(fills.Between(from, fills.Len()))
}

func byTime(a, b projector.Fill) int { return cmp.Compare(a.TS, b.TS) }

// onDay returns the day's stretch of a list that is in order of days.
func onDay[T any](d *runDay, items []T, seq func(T) int64) []T {
	from := func(number int) int {
		return sort.Search(len(items), func(i int) bool { return d.run.dayOf(seq(items[i])) >= number })
	}
	return items[from(d.number):from(d.number+1)]
}

// dayActivity is what a page shows of the events of one day that a foldedRun does not keep.
type dayActivity struct {
	// symbols is all that was held or ordered, and latest is the time of the last event.
	symbols []string
	latest  fixed.Time
	// limits holds, by symbol, each limit at which an order stood.
	limits map[string][]restingLimit
	// working finds the latest of an order's limits.
	working map[orderKey]int
	// aftermaths are by the Seq of their wake.
	aftermaths map[int64]*aftermath
}

type orderKey struct{ symbol, ref string }

// restingLimit is one stretch for which an order stood at a price. Until is zero if it still does.
type restingLimit struct {
	from, until fixed.Time
	price       fixed.Price
	// qty is negative for a sale.
	qty fixed.Qty
}

type activityKey struct {
	identity
	day int
	// read tells apart the states of a run that is going on.
	read bus.Chain
}

func (s *site) activityOf(ctx context.Context, d *runDay) (*dayActivity, error) {
	return cached(s.activity, activityKey{d.run.key.identity, d.number, d.run.blotter.Bus}, true, func() (*dayActivity, error) {
		return d.readActivity(ctx, s.store)
	})
}

// readActivity reads on past the day's end up to the next wake, where its last aftermath ends.
func (d *runDay) readActivity(ctx context.Context, s *store.Store) (*dayActivity, error) {
	a := &dayActivity{limits: map[string][]restingLimit{}, working: map[orderKey]int{}, aftermaths: map[int64]*aftermath{}}
	for _, mark := range d.carried {
		a.noteSymbol(mark.Instrument)
	}
	r := d.run
	if d.number > len(r.starts) {
		return a, nil
	}
	start, nextDay := r.starts[d.number-1], r.blotter.Bus.Count
	if d.number < len(r.starts) {
		nextDay = r.starts[d.number].seq
	}
	reader := s.ReadBusFrom(ctx, r.Run, start.place)
	defer reader.Close()
	current := new(aftermath)
	for reader.Chain().Count < r.blotter.Bus.Count {
		batch, err := reader.Next()
		if err != nil {
			return nil, err
		}
		for i := range batch.Events {
			switch event := &batch.Events[i]; {
			case event.Seq < start.seq:
			case event.Seq >= r.blotter.Bus.Count || event.Seq >= nextDay && event.Wake != nil:
				return a, nil
			case event.Seq >= nextDay:
				current.add(event)
			case event.Wake != nil:
				current = new(aftermath)
				a.aftermaths[event.Seq], a.latest = current, event.TS
			default:
				current.add(event)
				a.add(event)
			}
		}
	}
	return a, nil
}

func (a *dayActivity) noteSymbol(symbol string) {
	if !slices.Contains(a.symbols, symbol) {
		a.symbols = append(a.symbols, symbol)
	}
}

func (a *dayActivity) add(event *bus.Event) {
	a.latest = event.TS
	order := event.Order
	if order == nil || order.Status == bus.Refused {
		return
	}
	a.noteSymbol(order.Instrument)
	if order.Ref == "" || order.Status == bus.Filled && order.Left > 0 {
		return
	}
	limits, key := a.limits[order.Instrument], orderKey{order.Instrument, order.Ref}
	if last, found := a.working[key]; found {
		limits[last].until = event.Happened()
		delete(a.working, key)
	}
	if order.Status != bus.Filled && order.Status != bus.Cancelled && order.Price != 0 && order.Legs == nil {
		a.working[key] = len(limits)
		a.limits[order.Instrument] = append(limits, restingLimit{from: event.TS, price: order.Price, qty: signed(order.Side, order.Qty)})
	}
}

// marketOf reads what a day's chart is made from.
func (s *site) marketOf(ctx context.Context, d *runDay) (*dayActivity, *prices, error) {
	activity, err := s.activityOf(ctx, d)
	if err != nil {
		return nil, nil, err
	}
	market, err := s.pricesOf(ctx, d.tapes, activity.symbols)
	return activity, market, err
}
