package model

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/sim/lang"
)

// Foresee lists what a frame shows that the engine would refuse in some well-formed actions. Unwarned,
// an agent would learn of it only at its next wake. It names nothing that depends on prices.
func Foresee(frame *agent.Frame, actions []agent.Action) (faults []string) {
	o := outlook{frame}
	for i, action := range actions {
		found := o.faultsOf(action)
		// Only where orders take no time can an earlier action have changed what is held.
		if action.Kind == agent.KindPlaceOrder && (i == 0 || o.Account != nil && o.Account.OrderLatencyMs > 0) {
			found = append(found, o.saleFault(action.Order))
		}
		for _, fault := range found {
			if fault != "" {
				faults = append(faults, describeAction(action)+": "+fault)
			}
		}
	}
	return faults
}

// outlook is what a frame tells of the run. It is a lang.Contents.
type outlook struct{ *agent.Frame }

func (o outlook) faultsOf(action agent.Action) (faults []string) {
	switch action.Kind {
	case agent.KindSupersede:
		return o.documentFaults(action.Document)
	case agent.KindScheduleWake:
		return []string{o.wakeFault(action.At)}
	case agent.KindPlaceOrder:
		if order := action.Order; order.Right == "" {
			return []string{o.tradeFault(order.Instrument, order.Side == agent.Short), o.absence(order.Instrument)}
		}
	case agent.KindFlatten:
		return []string{o.flattenFault(action.Instrument)}
	case agent.KindTarget:
		for _, symbol := range slices.Sorted(maps.Keys(action.Weights)) {
			if weight := action.Weights[symbol]; weight != 0 {
				faults = append(faults, o.tradeFault(symbol, weight < 0), o.absence(symbol))
			}
		}
	}
	return faults
}

func (o outlook) documentFaults(text string) (faults []string) {
	document, err := lang.Parse(text)
	if err != nil {
		return nil
	}
	// An agent's statement is disarmed only if its own HISTORY is too short, whatever is on file.
	if err := document.Admit(lang.Tapes{Hours: o.hours(), Earlier: document.History, OnTapes: document.History, Contents: o}); err != nil {
		faults = append(faults, err.Error())
	}
	for _, plan := range document.Plans {
		for _, ticket := range plan.Tickets() {
			symbol := ticket.Symbol
			if symbol == "" && plan.Using != nil {
				symbol = plan.Using.Exec
			}
			switch {
			case symbol == "" && plan.Using == nil && len(o.Markets) > 1:
				faults = append(faults, fmt.Sprintf("line %d: the tape has several symbols, so the plan needs a line such as `USING exec %s`", ticket.Line, o.Markets[0].Symbol))
			case !ticket.Option():
				if fault := o.tradeFault(symbol, ticket.Short); fault != "" {
					faults = append(faults, fmt.Sprintf("line %d: %s", ticket.Line, fault))
				}
			}
		}
	}
	return faults
}

func (o outlook) wakeFault(at *agent.WakeAt) string {
	clock, readable := instrument.ParseClock(at.ClockET)
	switch {
	case at.Kind == agent.KindInMinutes && at.Minutes > 0:
	case at.Kind != agent.KindAtClockET || !readable:
		return `"at" must be like {"kind":"inMinutes","minutes":15} or {"kind":"atClockET","clockET":"15:30"}`
	case o.hours().SinceOpen(clock).Milliseconds() <= o.SinceOpenMs:
		return "that time is not after the frame's, " + o.ClockET
	}
	return ""
}

func (o outlook) flattenFault(symbol string) string {
	switch {
	case len(strings.Fields(symbol)) > 1:
		return "flatten takes a bare symbol, and closes all that is held of it and of its options; for one option, use placeOrder"
	case o.Kernel.Omitted > 0 || slices.ContainsFunc(o.Kernel.Positions, func(p agent.Position) bool { return o.market(p.Instrument) == nil }):
		return "" // what was carried over may be missing from today's tape
	}
	return o.absence(symbol)
}

// saleFault finds a sale for which nothing is held: neither what it would close nor, for an option, any free cover.
func (o outlook) saleFault(order *agent.OrderIntent) string {
	const notYet = "the other orders of this turn will not have filled yet"
	market, option := o.market(order.Instrument), order.Right != ""
	if order.Side == agent.Buy || order.Side == agent.Short && !option || market == nil || o.Kernel.Omitted > 0 {
		return ""
	}
	var free fixed.Qty
	for _, held := range o.Kernel.Positions {
		switch {
		case o.market(held.Instrument) != market:
		case held.Right == "" && held.Qty > 0 && order.Right != "P":
			return ""
		case option && held.Right == order.Right && (order.DTE == nil || held.DTE == nil || *held.DTE == *order.DTE):
			free += held.Qty
		}
	}
	switch {
	case !option:
		return "a sell only closes, none is held, and " + notYet + "; to enter with a stop or a target, write a PLAN"
	case free <= 0:
		return "no long is free to be sold or to cover it, and " + notYet + "; open a spread as a plan's combo, and close it with that plan's EXIT"
	}
	return ""
}

// tradeFault is for an underlying itself, and not for the options on it.
func (o outlook) tradeFault(symbol string, short bool) string {
	market := o.market(symbol)
	switch {
	case short && o.Account != nil && !o.Account.Margin:
		return "a cash account cannot sell short"
	case market != nil && market.Kind == "index":
		return market.Symbol + " is an index: only its options can be traded"
	case market != nil && market.Kind == "future" && o.Account != nil && !o.Account.Margin:
		return "a cash account cannot trade a future"
	}
	return ""
}

// absence needs a frame that names every symbol. Before the first price more may come, and a future has several names.
func (o outlook) absence(symbol string) string {
	var names []string
	for _, market := range o.Markets {
		if market.Kind == "future" {
			return ""
		}
		names = append(names, market.Symbol)
	}
	if o.market(symbol) != nil || o.OtherSymbols > 0 || !slices.ContainsFunc(o.Markets, func(m agent.Market) bool { return len(m.Tape) > 0 }) {
		return ""
	}
	return fmt.Sprintf("the tape has no %.40s, only %s", symbol, strings.Join(names, ", "))
}

// market returns the underlying that a symbol or an option root stands for, or nil. An empty symbol is the tape's only one.
func (o outlook) market(symbol string) *agent.Market {
	name := lang.Ticker(symbol)
	for i, market := range o.Markets {
		if market.Symbol == name || name == "" && len(o.Markets) == 1 ||
			slices.ContainsFunc(market.Options, func(options agent.OptionRoot) bool { return options.Root == name }) {
			return &o.Markets[i]
		}
	}
	return nil
}

func (o outlook) hours() instrument.Hours {
	hours := instrument.HoursOf("")
	if o.Session != nil {
		// Only the clock times matter here, and the session wrote them.
		hours, _ = instrument.NewHours(o.Session.Name, hours.ZoneName, o.Session.Hours, hours.Week)
	}
	return hours
}

func (o outlook) Interval(symbol string) time.Duration {
	if market := o.market(symbol); market != nil {
		return time.Duration(market.BarMs) * time.Millisecond
	}
	return 0
}

func (o outlook) IsIndex(symbol string) bool {
	market := o.market(symbol)
	return market != nil && market.Kind == "index"
}

// A symbol or a signal may still appear later in the day.
func (outlook) LacksSymbol(string) bool { return false }
func (outlook) LacksSignal(string) bool { return false }
