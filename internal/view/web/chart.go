package web

import (
	"cmp"
	"slices"
	"time"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/sim/market"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/internal/tape"
	"github.com/windhover-sim/windhover/projector"
)

// mostMarks bounds each list of marks on a chart.
const mostMarks = 3000

// marketChart is one day as market.js draws it. Times are seconds on the exchange's clock, and
// amounts are dollars. Rows are arrays because names would be most of the bytes.
type marketChart struct {
	Open        float64            `json:"open"`
	Close       float64            `json:"close"`
	Instruments []*instrumentChart `json:"instruments"`
	// Net is time and the day's net. A tape alone has none.
	Net [][2]float64 `json:"net"`
	// Wakes are time, the answer's time, the wake's number and its kind.
	Wakes [][4]float64 `json:"wakes"`
	// Thinned is set if some marks were left out.
	Thinned bool `json:"-"`

	midnight fixed.Time
}

type instrumentChart struct {
	Symbol string `json:"symbol"`
	Name   string `json:"name"`
	// Candles are start, open, high, low and close.
	Candles [][5]float64 `json:"candles"`
	// Fills and OptionFills are time, price and signed quantity. The latter are of options on this instrument.
	Fills       [][3]float64 `json:"fills"`
	OptionFills [][3]float64 `json:"optionFills"`
	// Orders are start, limit, signed quantity and end.
	Orders [][4]float64 `json:"orders"`
	// Position is time and quantity. With Contracts it counts the option contracts held, long or short.
	Position  [][2]float64 `json:"position"`
	Contracts bool         `json:"contracts"`
}

func inDollars[N fixed.Price | fixed.Money](amount N) float64 { return float64(amount) / fixed.Dollar }

func signed(side agent.Side, qty fixed.Qty) fixed.Qty {
	if side == agent.Sell {
		return -qty
	}
	return qty
}

func (c *marketChart) second(ts fixed.Time) float64 { return tidy(ts.Sub(c.midnight).Seconds(), 3) }

// zoomAround spells a stretch of a session, with some room on either side, as zoom.js reads it.
func zoomAround(session tape.Header, from, to fixed.Time) string {
	from, to = max(from, session.Open), min(to, session.Close)
	room := max(to.Sub(from)/5, 3*time.Minute)
	clock := func(ts fixed.Time) string {
		return time.Time{}.Add(session.Hours().OpenClock + ts.Sub(session.Open)).Format(time.TimeOnly)
	}
	return clock(max(from.Add(-room), session.Open)) + "-" + clock(min(to.Add(room), session.Close))
}

// newMarketChart holds the candles that began by a time.
func newMarketChart(p *prices, through fixed.Time) *marketChart {
	c := &marketChart{midnight: p.Open.Add(-p.Hours().OpenClock)}
	c.Open, c.Close = c.second(p.Open), c.second(p.Close)
	for _, symbol := range p.charted {
		instrument := &instrumentChart{Symbol: symbol, Name: spell.Instrument(symbol)}
		for _, candle := range p.candles[symbol] {
			if candle.Start <= through {
				instrument.Candles = append(instrument.Candles,
					[5]float64{c.second(candle.Start), inDollars(candle.Open), inDollars(candle.High), inDollars(candle.Low), inDollars(candle.Close)})
			}
		}
		c.Instruments = append(c.Instruments, instrument)
	}
	return c
}

// chart draws a run's day over its tape.
func (d *runDay) chart(activity *dayActivity, p *prices) (*marketChart, error) {
	end := p.end
	if d.settled == nil && !anyOpen(d.tapes) {
		// The rest of a stored tape has not been played yet.
		end = max(p.Open, activity.latest)
	}
	c := newMarketChart(p, end)
	for _, instrument := range c.Instruments {
		d.markFills(c, instrument, activity.symbols, end)
		instrument.Orders = thin(c, c.restingOrders(activity.limits[instrument.Symbol], end))
	}
	for _, turn := range d.turns {
		c.Wakes = append(c.Wakes, [4]float64{c.second(turn.TS), c.second(max(turn.TS, turn.Returned)), float64(turn.Number), float64(turn.Kind)})
	}
	var err error
	c.Net, err = d.netByMinute(c, p, end)
	return c, err
}

func (d *runDay) markFills(c *marketChart, instrument *instrumentChart, symbols []string, end fixed.Time) {
	symbol, held := instrument.Symbol, map[string]fixed.Qty{}
	instrument.Contracts = !slices.Contains(symbols, symbol) && slices.ContainsFunc(symbols, func(traded string) bool { return underlyingOf(traded) == symbol })
	note := func(ts fixed.Time) {
		total := held[symbol]
		if instrument.Contracts {
			for _, qty := range held {
				total = total.Plus(max(qty, -qty))
			}
		}
		instrument.Position = append(instrument.Position, [2]float64{c.second(ts), float64(total)})
	}
	concerns := func(other string) bool { return other == symbol || underlyingOf(other) == symbol }
	for _, mark := range d.carried {
		if concerns(mark.Instrument) {
			held[mark.Instrument] = held[mark.Instrument].Plus(d.adjusted(mark))
		}
	}
	note(d.tape.Header.Open)
	for _, fill := range d.fills {
		if !concerns(fill.Instrument) {
			continue
		}
		qty := signed(fill.Side, fill.Qty)
		mark := [3]float64{c.second(fill.TS), inDollars(fill.Price), float64(qty)}
		if fill.Instrument == symbol {
			instrument.Fills = append(instrument.Fills, mark)
		} else {
			instrument.OptionFills = append(instrument.OptionFills, mark)
		}
		held[fill.Instrument] = held[fill.Instrument].Plus(qty)
		note(fill.TS)
	}
	note(end)
	instrument.Fills, instrument.OptionFills, instrument.Position = thin(c, instrument.Fills), thin(c, instrument.OptionFills), thin(c, instrument.Position)
}

func (c *marketChart) restingOrders(limits []restingLimit, end fixed.Time) (stretches [][4]float64) {
	for _, limit := range limits {
		if from, until := c.second(limit.from), c.second(cmp.Or(limit.until, end)); until > from {
			stretches = append(stretches, [4]float64{from, inDollars(limit.price), float64(limit.qty), until})
		}
	}
	return stretches
}

// netByMinute values longs at the bid and shorts at the ask, as settlement does. A settled day
// ends at the blotter's own figure.
func (d *runDay) netByMinute(c *marketChart, p *prices, end fixed.Time) ([][2]float64, error) {
	var book projector.Valuation
	for _, mark := range d.carried {
		if err := book.Hold(mark); err != nil {
			return nil, err
		}
	}
	points, fills, adjustments := [][2]float64{{c.Open, 0}}, d.fills, d.adjustments
	for minute, ts := 0, p.Open; ts < end; minute++ {
		whole := ts.Add(time.Minute) <= end
		ts = min(ts.Add(time.Minute), end)
		for ; len(adjustments) > 0 && (adjustments[0].TS < ts || ts == end || len(fills) > 0 && fills[0].TS < ts && adjustments[0].Seq < fills[0].Seq); adjustments = adjustments[1:] {
			if err := book.Adjust(adjustments[0]); err != nil {
				return nil, err
			}
		}
		for ; len(fills) > 0 && (fills[0].TS < ts || ts == end); fills = fills[1:] {
			if err := book.Fill(fills[0]); err != nil {
				return nil, err
			}
		}
		book.Reprice(func(held bus.Mark) fixed.Price {
			if touches := p.touches[held.Instrument]; whole && minute < len(touches) {
				return touches[minute].priceOf(held, market.SpreadsOf(&d.run.blotter.Judge))
			}
			return held.Price
		})
		today, err := book.Net()
		if err != nil {
			return nil, err
		}
		points = append(points, [2]float64{c.second(ts), inDollars(today)})
	}
	if d.settled != nil {
		points[len(points)-1][1] = inDollars(d.settled.PnL.Net)
	}
	return points, nil
}

// priceOf returns the price at which a holding could be closed, or its last one if there is no market.
func (t touch) priceOf(held bus.Mark, spreads market.Spreads) fixed.Price {
	if t.assumed != nil && t.ask != 0 {
		t.bid, t.ask = spreads.Assumed(t.assumed, t.bid, agent.Sell), spreads.Assumed(t.assumed, t.ask, agent.Buy)
	}
	switch {
	case held.Qty > 0 && t.bid|t.ask != 0:
		return t.bid
	case held.Qty < 0 && t.ask != 0:
		return t.ask
	}
	return held.Price
}

// thin cuts rows of time and value down to mostMarks. Each equal stretch of time keeps its lowest,
// its highest and its last.
func thin[Row [2]float64 | [3]float64 | [4]float64](c *marketChart, rows []Row) []Row {
	if len(rows) <= mostMarks {
		return rows
	}
	c.Thinned = true
	stretchOf := func(row Row) int { return int((row[0] - c.Open) / (c.Close - c.Open) * (mostMarks/3 - 1)) }
	kept := []Row{rows[0]}
	for first := 1; first < len(rows); {
		low, high, last := first, first, first
		for ; last+1 < len(rows) && stretchOf(rows[last+1]) == stretchOf(rows[first]); last++ {
			if value := rows[last+1][1]; value < rows[low][1] {
				low = last + 1
			} else if value > rows[high][1] {
				high = last + 1
			}
		}
		for _, i := range slices.Compact([]int{min(low, high), max(low, high), last}) {
			kept = append(kept, rows[i])
		}
		first = last + 1
	}
	return kept
}
