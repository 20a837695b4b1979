package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/windhover-sim/windhover/agent"
)

// briefing tells the first frame of a day what can be traded and under which rules, whatever the view.
func briefing(frame *agent.Frame) (sections []section) {
	if frame.WakeSource != agent.SourceOpen {
		return nil
	}
	if session := frame.Session; session != nil {
		sections = append(sections, record("session", field{"name", text(session.Name)}, field{"clock", text(session.Clock)}, field{"hours", text(session.Hours)}))
	}
	if frame.Account != nil {
		sections = append(sections, account(frame))
	}
	return slices.Concat(sections, []section{instruments(frame.Markets)}, optionRoots(frame.Markets), others(frame))
}

func account(frame *agent.Frame) section {
	a := frame.Account
	has := func(kind string) bool {
		return slices.ContainsFunc(frame.Markets, func(m agent.Market) bool { return m.Kind == kind })
	}
	s := record("account", field{"type", text("cash")}, field{"equity", money(frame.Kernel.Budget.Equity)}, field{"dayLossLimit", money(a.DayLoss)})
	if a.Margin {
		s.rows[0][0] = text("margin")
		s.set("overnightLeverage", decimal(a.OvernightLeverage))
	}
	s.set("feeAShare", price(a.FeeShare))
	s.set("feeAnOption", price(a.FeeContract))
	if has("future") {
		s.set("feeAFuture", price(a.FeeFuture))
	}
	if has("crypto") {
		s.set("feeOnCrypto", text(a.FeeRate.String()))
	}
	if a.FeeMin > 0 {
		s.set("leastFee", money(a.FeeMin))
	}
	s.set("orderLatencyMs", count(a.OrderLatencyMs))
	return s
}

func instruments(markets []agent.Market) section {
	s := table("instruments", "symbol", "kind", "tradable", "shortable", "data", "prior_close")
	for _, m := range markets {
		s.add(text(m.Symbol), text(m.Kind), yesOrNo(m.Tradable), yesOrNo(m.Shortable), text(resolution(m.BarMs)), known(m.Levels.PriorClose, price))
	}
	return s
}

func resolution(barMs int64) string {
	if barMs == 0 {
		return "ticks"
	}
	return BarLength(barMs) + "-bars"
}

// BarLength spells a length as the plan language does.
func BarLength(ms int64) string {
	if bar := time.Duration(ms) * time.Millisecond; bar%time.Minute != 0 {
		return fmt.Sprintf("%gs", bar.Seconds())
	}
	return fmt.Sprintf("%dm", ms/60_000)
}

func optionRoots(markets []agent.Market) []section {
	s := table("options", "root", "on", "tradable", "multiplier", "expiries")
	for _, m := range markets {
		for _, root := range m.Options {
			var expiries []string
			for _, dte := range root.Expiries {
				expiries = append(expiries, fmt.Sprintf("%ddte", dte))
			}
			if root.LaterExpiries > 0 {
				expiries = append(expiries, fmt.Sprintf("and %d later", root.LaterExpiries))
			}
			s.add(text(root.Root), text(m.Symbol), yesOrNo(root.Tradable), quantity(root.Multiplier), text(strings.Join(expiries, " ")))
		}
	}
	return ifAny(s)
}

func others(frame *agent.Frame) []section {
	listed, awaited := table("other symbols", "symbol", "prior_close"), table("yet to appear", "symbol")
	for _, other := range frame.Others {
		listed.add(text(other.Symbol), known(other.PriorClose, price))
	}
	for _, symbol := range frame.Awaited {
		awaited.add(text(symbol))
	}
	return append(ifAny(listed), ifAny(awaited)...)
}

// terms is shown in the briefing, and again whenever a future's last day is near.
func terms(frame *agent.Frame) []section {
	s := table("terms", "symbol", "tick", "multiplier", "smallestQty", "margin", "sessionsToLastDay")
	wanted := false
	for _, m := range frame.Markets {
		if t := m.Terms; t != nil {
			wanted = wanted || frame.WakeSource == agent.SourceOpen || t.DTE != nil
			s.add(text(m.Symbol), price(t.Tick), quantity(t.Multiplier), quantity(t.Step), money(t.Margin), known(t.DTE, count))
		}
	}
	if !wanted {
		return nil
	}
	return []section{s}
}
