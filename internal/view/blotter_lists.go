package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/internal/view/terminal"
	"github.com/windhover-sim/windhover/projector"
)

// The most rows that a list shows unless all are asked for.
const (
	shortList = 10
	longList  = 20
)

// list writes a titled table. One that is too long keeps its two ends.
func list[T any](v *blotterPage, title string, items []T, limit int, table *terminal.Table, row func(T)) {
	listRows(v, title, projector.RowsOf(items), limit, table, row)
}

func listRows[T any](v *blotterPage, title string, items projector.Rows[T], limit int, table *terminal.Table, row func(T)) {
	count, rest := items.Len(), 0
	if count == 0 {
		return
	}
	if !v.All && count > limit+2 {
		for item := range items.Between(0, limit/2) {
			row(item)
		}
		table.Row("...")
		title += fmt.Sprintf(" (%d of %s; `projector blotter %s --all` shows all)", limit, spell.Count(count), v.runArgument())
		rest = count - limit/2
	}
	for item := range items.Between(rest, count) {
		row(item)
	}
	v.out.WriteString("\n" + terminal.Safe(title) + "\n" + table.String())
}

func (v *blotterPage) days() {
	if len(v.Days) < 2 {
		return
	}
	table := indentedTable("DATE", ">FILLS", ">GROSS", ">FEES", ">NET", ">R")
	list(v, "Days", v.Days, longList, table, func(day projector.Day) {
		table.Row(day.Date, spell.Count(day.Fills), spell.Gain(day.PnL.Gross), spell.Dollars(day.PnL.Fees), spell.Gain(day.PnL.Net), R(day.PnL.R))
	})
}

// MarkSource says where a mark's price came from.
func MarkSource(mark bus.Mark) string {
	source := strings.ReplaceAll(string(mark.Source), "-", " ")
	if mark.Stale {
		source += " (stale)"
	}
	return source
}

func (v *blotterPage) holdings() {
	held := indentedTable("PLAN", "INSTRUMENT", ">QTY", ">MARK", ">VALUE", "MARKED AT")
	list(v, "Still held", v.Positions, longList, held, func(position projector.Position) {
		held.Row(position.Plan, spell.Instrument(position.Instrument), spell.Qty(position.Qty), spell.Price(position.Price), spell.Dollars(position.Value), MarkSource(position.Mark))
	})
	var expired []bus.Mark
	for _, day := range v.Days {
		for _, mark := range day.Marks {
			if mark.Expired {
				expired = append(expired, mark)
			}
		}
	}
	settled := indentedTable("PLAN", "INSTRUMENT", ">QTY", ">PRICE", ">CASH", "AGAINST")
	list(v, "Settled in cash at expiry", expired, shortList, settled, func(mark bus.Mark) {
		settled.Row(mark.Plan, spell.Instrument(mark.Instrument), spell.Qty(mark.Qty), spell.Price(mark.Price),
			spell.Gain(projector.PositionOf(mark).Value), MarkSource(mark))
	})
}

func (v *blotterPage) roundTrips() {
	table := indentedTable("OPENED", ">HELD", "PLAN", "INSTRUMENT", ">QTY", ">ENTRY", ">EXIT", ">NET", "ENDED BY")
	listRows(v, "Round trips", v.RoundTripRows(), longList, table, func(trip projector.RoundTrip) {
		opened, held, plan, net, ended := v.clock(trip.Opened), "", trip.Plan, spell.Gain(trip.Net), "still open"
		if trip.Closed != 0 {
			held, ended = spell.Span(trip.Closed.Sub(trip.Opened)), trip.EndedBy
		}
		for i, leg := range trip.Legs {
			if i == shortList && !v.All {
				table.Row("", "", "", "and "+spell.Plural(len(trip.Legs)-i, "more leg"))
				break
			}
			if leg.Side == agent.Sell {
				leg.Qty = -leg.Qty
			}
			table.Row(opened, held, plan, spell.Instrument(leg.Instrument), spell.Qty(leg.Qty), spell.Price(leg.Entry), spell.Price(leg.Exit), net, ended)
			opened, held, plan, net, ended = "", "", "", "", ""
		}
	})
}

func (v *blotterPage) fills() {
	table := indentedTable("TIME", "PLAN", "SIDE", ">QTY", "INSTRUMENT", ">PRICE", ">FEE", "HOW")
	listRows(v, "Fills", v.FillRows(), shortList, table, func(fill projector.Fill) {
		table.Row(v.clock(fill.TS)+v.hours.Local(fill.TS).Format(".000"), fill.Plan, string(fill.Side), spell.Qty(fill.Qty), spell.Instrument(fill.Instrument),
			spell.Price(fill.Price), spell.Dollars(fill.Fee), cmp.Or(fill.Code, string(fill.Role))+", "+string(fill.Liquidity))
	})
}

func (v *blotterPage) plans() {
	if len(v.Plans) == 1 && v.Plans[0].Name == bus.DirectPlan {
		return
	}
	table := indentedTable("PLAN", ">FIRED", ">FILLS", ">NET", "LAST STATE")
	list(v, "Plans", v.Plans, shortList, table, func(plan projector.PlanResult) {
		state := string(plan.State)
		if plan.Reason != "" {
			state += " (" + spell.Excerpt(plan.Reason, 50) + ")"
		}
		table.Row(plan.Name, spell.Count(plan.Fired), spell.Count(plan.Fills), spell.Gain(plan.Net), state)
	})
}

func (v *blotterPage) notices() {
	table := indentedTable("FIRST", "KIND", "OF", "CODE", ">LOGGED", "DETAIL")
	list(v, "Clamps, refusals and limits", v.Notices, shortList, table, func(notice projector.Notice) {
		table.Row(v.clock(notice.TS), string(notice.Kind), notice.Subject, notice.Code, spell.Count(notice.Count), spell.Excerpt(notice.Detail, 120))
	})
}

func (v *blotterPage) wakes() {
	if v.Config.Mechanical() {
		return
	}
	wakes, title := v.Wakes, "Turns"
	if !v.All {
		title = "Turns that acted, wrote or failed"
		wakes = slices.DeleteFunc(slices.Clone(wakes), func(wake projector.Wake) bool {
			return wake.Outcome == agent.OutcomeTurn && len(wake.Actions) == 0 && wake.Journal == ""
		})
	}
	table := indentedTable("TIME", "WAKE", "DID", "SAID")
	list(v, title, wakes, shortList, table, func(wake projector.Wake) {
		table.Row(v.clock(wake.TS), spell.Excerpt(wake.Key, 32), Did(wake), spell.Excerpt(cmp.Or(wake.Error, wake.Journal), 64))
	})
	if v.Debrief != "" {
		v.out.WriteString("\nDebrief\n")
		v.linef("  %s", spell.Excerpt(v.Debrief, 400))
	}
}

// Did says in a few words how a wake was answered.
func Did(wake projector.Wake) string {
	did := cmp.Or(string(wake.Outcome), "(awaited)")
	if wake.Outcome == agent.OutcomeTurn {
		did = cmp.Or(spell.Excerpt(actions(wake), 32), "pass")
	}
	if wake.MeasuredMs != nil {
		did += fmt.Sprintf(" after %s ms", spell.Count(*wake.MeasuredMs))
	}
	return did
}

func actions(wake projector.Wake) string {
	kinds := make([]string, len(wake.Actions))
	for i, kind := range wake.Actions {
		kinds[i] = string(kind)
	}
	return strings.Join(kinds, " ")
}
