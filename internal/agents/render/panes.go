package render

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/fixed"
)

func levels(markets []agent.Market) section {
	s := table("levels", "symbol", "spot", "bid", "ask", "open", "hod", "lod", "vwap", "prior_close", "volume")
	for _, m := range markets {
		l := m.Levels
		s.add(text(m.Symbol), known(l.Spot, price), known(l.Bid, price), known(l.Ask, price), known(l.Open, price),
			known(l.HOD, price), known(l.LOD, price), known(l.VWAP, average), known(l.PriorClose, price), known(l.Volume, volume))
	}
	return s
}

func volatility(markets []agent.Market) section {
	percent := func(v float64) cell {
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return cell{}
		}
		return cell{numberCell, strconv.FormatFloat(v, 'f', 1, 64)}
	}
	s := table("volatility", "symbol", "realized%", "implied%", "expectedMove")
	for _, m := range markets {
		var v agent.Volatility
		if m.Volatility != nil {
			v = *m.Volatility
		}
		s.add(text(m.Symbol), known(v.Realized, percent), known(v.Implied, percent), known(v.ExpectedMove, average))
	}
	return s
}

// chain shows the strikes nearest to spot.
func chain(m agent.Market, strikes int) section {
	c := m.Chain
	title := "chain " + expiryName(c)
	if len(c.Expiries) > 1 {
		title += fmt.Sprintf(" of %d", c.Expiries)
	}
	rows := c.Rows
	for len(rows) > strikes {
		dropLowest := len(rows)%2 == 0
		if spot := m.Levels.Spot; spot != nil {
			dropLowest = *spot-rows[0].Strike > rows[len(rows)-1].Strike-*spot
		}
		if dropLowest {
			rows = rows[1:]
		} else {
			rows = rows[:len(rows)-1]
		}
	}
	s := table(title, "strike", "call_bid", "call_ask", "call_fair", "put_bid", "put_ask", "put_fair")
	for _, row := range rows {
		s.add(slices.Concat([]cell{price(row.Strike)}, optionQuote(row.Call), optionQuote(row.Put))...)
	}
	return s
}

func expiryName(c *agent.Chain) string {
	return fmt.Sprintf("%s %ddte", text(c.Root).plain(ASCII), c.DTE)
}

// greeks has one row for a strike, since its call and its put differ only in delta.
func greeks(c *agent.Chain) section {
	s := table("greeks "+expiryName(c), "strike", "iv%", "call_delta", "put_delta", "gamma", "theta", "vega")
	of := func(q *agent.OptionQuote) *agent.Greeks {
		if q == nil {
			return nil
		}
		return q.Greeks
	}
	delta := func(g agent.Greeks) cell { return decimal(g.Delta) }
	for _, row := range c.Rows {
		call, put := of(row.Call), of(row.Put)
		if g := cmp.Or(call, put); g != nil {
			s.add(price(row.Strike), decimal(g.IV), known(call, delta), known(put, delta), decimal(g.Gamma), decimal(g.Theta), decimal(g.Vega))
		} else {
			s.add(append([]cell{price(row.Strike)}, make([]cell, 6)...)...)
		}
	}
	return s
}

// heldGreeks gives those of one long contract of each option that is held, at any expiry.
func heldGreeks(held []agent.Position) []section {
	s := table("greeks held", "plan", "instrument", "qty", "iv%", "delta", "gamma", "theta", "vega")
	for _, p := range held {
		row := []cell{text(p.Plan), contract(p.Contract), quantity(p.Qty)}
		if g := p.Greeks; g != nil {
			s.add(append(row, decimal(g.IV), decimal(g.Delta), decimal(g.Gamma), decimal(g.Theta), decimal(g.Vega))...)
		} else if p.Right != "" {
			s.add(append(row, make([]cell, 5)...)...)
		}
	}
	return ifAny(s)
}

func daily(markets []agent.Market) section {
	s := table("daily", "symbol", "sessionsAgo", "open", "high", "low", "close", "volume")
	for _, m := range markets {
		for _, c := range m.Daily {
			s.add(text(m.Symbol), count(c.SessionsAgo), price(c.Open), price(c.High), price(c.Low), price(c.Close), known(c.Volume, volume))
		}
	}
	return s
}

func movers(list []agent.Mover) section {
	s := table("movers", "symbol", "spot", "sinceClose%", "sinceOpen%", "volume")
	for _, m := range list {
		since := func(then fixed.Price) cell {
			if then <= 0 {
				return cell{}
			}
			return decimal(math.Round(1e4*float64(m.Spot-then)/float64(then)) / 100)
		}
		s.add(text(m.Symbol), price(m.Spot), known(m.PriorClose, since), since(m.Open), known(m.Volume, volume))
	}
	return s
}

func optionQuote(q *agent.OptionQuote) []cell {
	if q == nil {
		return make([]cell, 3)
	}
	cents := func(p fixed.Price) cell { return money(fixed.Money(p)) }
	return []cell{known(q.Bid, price), known(q.Ask, price), known(q.Fair, cents)}
}
