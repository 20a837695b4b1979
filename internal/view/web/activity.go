package web

import (
	"context"
	"slices"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
)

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
	a := d.activityReader()
	return cached(s.activity, a.key, true, func() (*dayActivity, error) {
		if d.number > len(d.run.starts) {
			return a.dayActivity, nil
		}
		reader := s.store.ReadBusFrom(ctx, d.run.Run, d.run.starts[d.number-1].place)
		defer reader.Close()
		for {
			if batch, err := reader.Next(); err != nil || a.read(batch) {
				return a.dayActivity, err
			}
		}
	})
}

// activityReader gathers a day's activity from the bus.
type activityReader struct {
	*dayActivity
	key activityKey
	// The day's events are numbered from start up to nextDay, and those that the run has folded up to end.
	start, nextDay, end int64
	current             *aftermath
}

func (d *runDay) activityReader() *activityReader {
	r, end := d.run, d.run.blotter.Bus.Count
	startOf := func(number int) int64 {
		if number > len(r.starts) {
			return end
		}
		return r.starts[number-1].seq
	}
	a := &dayActivity{limits: map[string][]restingLimit{}, working: map[orderKey]int{}, aftermaths: map[int64]*aftermath{}}
	for _, mark := range d.carried {
		a.noteSymbol(mark.Instrument)
	}
	return &activityReader{a, activityKey{r.key.identity, d.number, r.blotter.Bus}, startOf(d.number), startOf(d.number + 1), end, new(aftermath)}
}

// read takes the next batch, and reports whether it has had enough. It reads on past the day's end
// up to the next wake, where its last aftermath ends.
func (a *activityReader) read(batch bus.Batch) (done bool) {
	if batch.End.Count <= a.start {
		return false
	}
	for i := range batch.Events {
		switch event := &batch.Events[i]; {
		case event.Seq < a.start:
		case event.Seq >= a.end || event.Seq >= a.nextDay && event.Wake != nil:
			return true
		case event.Seq >= a.nextDay:
			a.current.add(event)
		case event.Wake != nil:
			a.current = new(aftermath)
			a.aftermaths[event.Seq], a.latest = a.current, event.TS
		default:
			a.current.add(event)
			a.add(event)
		}
	}
	return batch.End.Count >= a.end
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
