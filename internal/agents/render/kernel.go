package render

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/fixed"
)

var kernelOrder = []string{"wake", "data", "positions", "resting", "budget", "plans", "waiting", "new fills", "notices", "omitted"}

// listedFills is the most new fills that are listed one by one. More are summed.
const listedFills = 2

func kernel(frame *agent.Frame) []section {
	k := &frame.Kernel
	sections := append(make([]section, 0, len(kernelOrder)), wake(frame))
	for _, s := range [...]section{health(frame.DataHealth), positions(k.Positions), resting(k.Resting), budget(k.Budget), plans(k.Plans)} {
		s.standing = true
		sections = append(sections, s)
	}
	sections = append(sections, waiting(k.Waiting)...)
	if len(k.Fills) > listedFills {
		sections = append(sections, summedFills(k.Fills))
	} else if len(k.Fills) > 0 {
		sections = append(sections, fills("new fills", k.Fills))
	}
	if len(k.Notices) > 0 {
		sections = append(sections, notices(k.Notices))
	}
	if k.Omitted > 0 {
		sections = append(sections, record("omitted", field{"entries", count(k.Omitted)}))
	}
	return sections
}

func wake(frame *agent.Frame) section {
	s := record("wake", field{"time", text(frame.ClockET)}, field{"source", text(string(frame.WakeSource))})
	if frame.WakeReason != "" {
		s.set("reason", text(frame.WakeReason))
	}
	var alsoAsked []string
	for _, asked := range frame.Asked {
		if asked.Reason != "" && (asked.Reason != frame.WakeReason || frame.WakeSource != agent.SourceAgent) {
			alsoAsked = append(alsoAsked, asked.Reason)
		}
	}
	if len(alsoAsked) > 0 {
		s.set("alsoAsked", text(strings.Join(alsoAsked, "; ")))
	}
	if frame.SessionOrdinal != nil {
		s.set("sessionOrdinal", count(*frame.SessionOrdinal))
	}
	s.set("severity", text(string(cmp.Or(frame.Severity, agent.Routine))))
	s.set("minutesToClose", known(frame.Deadline.MinutesToClose, count))
	s.set("minutesToNextWake", known(frame.Deadline.MinutesToNextWake, count))
	s.set("wakesRemaining", known(frame.Attention.WakesRemaining, count))
	if frame.Attention.Coalesced > 0 {
		s.set("coalesced", count(frame.Attention.Coalesced))
	}
	return s
}

func health(h agent.DataHealth) section {
	if len(h.Stale)+len(h.Unavailable) == 0 {
		return section{title: "data", note: "ok"}
	}
	s := record("data")
	if len(h.Stale) > 0 {
		s.set("stale", text(strings.Join(h.Stale, ", ")))
	}
	if len(h.Unavailable) > 0 {
		s.set("unavailable", text(strings.Join(h.Unavailable, ", ")))
	}
	return s
}

func contract(c agent.Contract) cell {
	name := c.Instrument
	if c.Right != "" {
		name += " " + c.Strike.String() + " " + c.Right
	}
	if c.DTE != nil {
		name += " " + strconv.Itoa(*c.DTE) + "dte"
	}
	return text(name)
}

func positions(held []agent.Position) section {
	s := table("positions", "plan", "instrument", "qty", "basis", "mark", "pnl")
	for _, p := range held {
		s.add(text(p.Plan), contract(p.Contract), quantity(p.Qty), average(p.Basis), known(p.Mark, price), known(p.PnL, money))
	}
	return s
}

func resting(orders []agent.RestingOrder) section {
	s := table("resting", "ref", "plan", "role", "side", "qty", "instrument", "price")
	for _, o := range orders {
		limit := restingPrice(o)
		s.add(text(o.Ref), text(o.Plan), text(o.Role), text(string(o.Side)), quantity(o.Qty), contract(o.Contract), limit)
	}
	return s
}

func waiting(unsent []agent.Waiting) []section {
	s := table("waiting", "instrument", "order")
	for _, w := range unsent {
		order := string(w.Side) + " $" + money(w.Value).text
		if w.Weight != nil {
			order = "target " + decimal(*w.Weight).text
		}
		s.add(text(w.Instrument), text(order))
	}
	return ifAny(s)
}

func restingPrice(o agent.RestingOrder) cell {
	words := []string{o.Type}
	if o.Combo {
		words = append(words, "combo")
	}
	switch {
	case o.Price != nil && o.Type == "" && !o.Combo && !o.Cancelling:
		return price(*o.Price)
	case o.Price != nil:
		words = append(words, price(*o.Price).text)
	case o.Type == "":
		words = append(words, "market")
	}
	if o.Cancelling {
		words = append(words, "(cancelling)")
	}
	return text(strings.TrimSpace(strings.Join(words, " ")))
}

func budget(b agent.Budget) section {
	s := record("budget", field{"R", money(b.R)}, field{"left", money(b.Left)}, field{"dayNet", money(b.DayNet)})
	if b.Leverage != 0 {
		s.set("equity", money(b.Equity))
		s.set("margin", text(fmt.Sprintf("%gx", b.Leverage)))
	}
	if len(b.Buys) > 0 {
		sizes := make([]string, len(b.Buys))
		for i, size := range b.Buys {
			sizes[i] = volume(size.Qty).text + " " + size.Instrument
		}
		s.set("buys", text(strings.Join(sizes, " or ")))
	}
	if b.Halted {
		s.set("halted", text(cmp.Or(b.HaltedBy, "day-loss")))
	}
	return s
}

func plans(statuses []agent.PlanStatus) section {
	s := table("plans", "name", "state")
	priced := slices.ContainsFunc(statuses, func(p agent.PlanStatus) bool { return len(p.Prices) > 0 })
	explained := slices.ContainsFunc(statuses, func(p agent.PlanStatus) bool { return p.Reason != "" })
	triggered := slices.ContainsFunc(statuses, func(p agent.PlanStatus) bool { return len(p.Trigger) > 0 })
	if triggered {
		s.columns = append(s.columns, "trigger")
	}
	if priced {
		s.columns = append(s.columns, "prices")
	}
	if explained {
		s.columns = append(s.columns, "reason")
	}
	for _, p := range statuses {
		row := []cell{text(p.Name), text(p.State)}
		if triggered {
			row = append(row, trigger(p.Trigger))
		}
		if priced {
			var prices []string
			for _, resolved := range p.Prices {
				prices = append(prices, resolved.Clause+" "+cmp.Or(known(resolved.Price, price).text, "-"))
			}
			row = append(row, text(strings.Join(prices, " ")))
		}
		if explained {
			row = append(row, text(p.Reason))
		}
		s.add(row...)
	}
	return s
}

// trigger reads as in "spot (182.51) < 181.96".
func trigger(conditions []agent.Condition) cell {
	parts := make([]string, len(conditions))
	for i, c := range conditions {
		show := func(value *float64) string {
			if value == nil {
				return "unknown"
			}
			// Three decimals are a tenth of a cent. A smaller value keeps all that it has.
			shown := decimal(*value).text
			if math.Abs(*value) >= 0.1 {
				shown = decimal(math.Round(*value*1000) / 1000).text
			}
			if c.Percent {
				shown += "%"
			}
			return shown
		}
		parts[i] = fmt.Sprintf("%.40s (%s) %s %s", c.Series, show(c.Value), c.Relation, show(c.Level))
	}
	return text(strings.Join(parts, "; "))
}

func fills(title string, list []agent.Fill) section {
	s := table(title, "time", "plan", "side", "qty", "instrument", "price")
	for _, f := range list {
		s.add(text(f.ClockET), text(f.Plan), text(string(f.Side)), quantity(f.Qty), contract(f.Contract), price(f.Price))
	}
	return s
}

// summedFills has one row for each plan, side and instrument, so that a busy plan cannot flood a frame.
func summedFills(list []agent.Fill) section {
	type key struct{ plan, side, instrument cell }
	type sum struct {
		key
		fills int
		qty   fixed.Qty
		price fixed.Mean
	}
	var sums []*sum
	for _, f := range list {
		k := key{text(f.Plan), text(string(f.Side)), contract(f.Contract)}
		index := slices.IndexFunc(sums, func(s *sum) bool { return s.key == k })
		if index < 0 {
			index, sums = len(sums), append(sums, &sum{key: k})
		}
		s := sums[index]
		if s.fills++; f.Qty > 0 {
			s.qty, s.price = s.qty.Plus(f.Qty), s.price.With(s.qty, f.Qty, f.Price)
		}
	}
	s := table("new fills", "count", "plan", "side", "qty", "instrument", "average")
	for _, sum := range sums {
		var mean cell
		if sum.qty != 0 {
			mean = average(sum.price.Price())
		}
		s.add(count(sum.fills), sum.plan, sum.side, quantity(sum.qty), sum.instrument, mean)
	}
	return s
}

func notices(list []agent.Notice) section {
	s := table("notices", "time", "kind", "code", "plan", "count", "detail")
	for _, n := range list {
		s.add(text(n.ClockET), text(n.Kind), text(n.Code), text(n.Plan), count(n.Count), text(n.Detail))
	}
	return s
}
