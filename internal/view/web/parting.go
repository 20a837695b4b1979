package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/sim/lang"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/tape"
	"github.com/windhover-sim/windhover/projector"
)

// sharedDay is a day that two runs spent on the same tapes, by its number in each.
type sharedDay struct {
	runs    [2]*foldedRun
	numbers [2]int
}

func sharedDays(a, b *foldedRun) (shared []sharedDay) {
	sameTape := func(own, other *store.Tape) bool {
		return other.Log == own.Log || other.Seal != nil && own.Seal != nil && other.Seal.ID == own.Seal.ID
	}
	for i, own := range a.days {
		j, found := slices.BinarySearchFunc(b.days, own, func(x, y []*store.Tape) int { return cmp.Compare(x[0].Header.Open, y[0].Header.Open) })
		if found && slices.EqualFunc(own, b.days[j], sameTape) {
			shared = append(shared, sharedDay{[2]*foldedRun{a, b}, [2]int{i + 1, j + 1}})
		}
	}
	return shared
}

func (s sharedDay) load() [2]*runDay {
	return [2]*runDay{s.runs[0].day(s.numbers[0]), s.runs[1].day(s.numbers[1])}
}

// sharedNet sums one side's net over the days that both have settled.
func sharedNet(shared []sharedDay, side int) (net fixed.Money) {
	for _, day := range shared {
		if day.numbers[0] <= len(day.runs[0].blotter.Days) && day.numbers[1] <= len(day.runs[1].blotter.Days) {
			net += day.runs[side].blotter.Days[day.numbers[side]-1].PnL.Net
		}
	}
	return net
}

// parting is where two runs first differ. Decision and Trade are nil if none does.
type parting struct {
	Decision *otherDecision
	Trade    *otherTrade
	// Agreed counts the wakes before Decision.
	Agreed int
}

// place is a time on one of the shared days, which day counts from one.
type place struct {
	Session tape.Header
	day     int
	// TS is the time, and a zoom to it goes on until the other, on the symbol's chart.
	TS, until fixed.Time
	symbol    string
	Address   *address
}

type otherDecision struct {
	place
	// Moments are the rest of the day's, from this one.
	Moments part[moment]
}

type otherTrade struct {
	place
	// Fills are the first in which the runs differ. One is nil if that run had no more that day.
	Fills [2]*projector.Fill
	// Agreed counts the fills before them.
	Agreed int
}

func partingOf(shared []sharedDay) (p parting) {
	sameFills := 0
	for i := 0; i < len(shared) && (p.Decision == nil || p.Trade == nil); i++ {
		days := shared[i].load()
		today := place{Session: days[0].tape.Header, day: i + 1}
		if p.Decision == nil {
			merged := moments(days)
			if first := slices.IndexFunc(merged, func(m moment) bool { return m.Differ }); first >= 0 {
				p.Decision = &otherDecision{today, firstOf(merged[first:])}
				p.Decision.TS, p.Decision.until = merged[first].TS, merged[first].TS
				merged = merged[:first]
			}
			p.Agreed += len(merged)
		}
		if p.Trade == nil {
			p.Trade = firstOtherTrade(days, today, sameFills)
			sameFills += len(days[0].fills)
		}
	}
	return p
}

func (p *parting) places() (places []*place) {
	if p.Decision != nil {
		places = append(places, &p.Decision.place)
	}
	if p.Trade != nil {
		places = append(places, &p.Trade.place)
	}
	return places
}

// firstOtherTrade returns nil if the days' fills are the same, or may yet turn out to be.
func firstOtherTrade(days [2]*runDay, today place, sameBefore int) *otherTrade {
	a, b, same := days[0].fills, days[1].fills, 0
	for same < min(len(a), len(b)) && sameTrade(a[same], b[same]) {
		same++
	}
	trade := &otherTrade{place: today, Agreed: sameBefore + same}
	for i, d := range days {
		if same == len(d.fills) {
			if d.settled == nil {
				return nil
			}
			continue
		}
		fill := &d.fills[same]
		if trade.TS == 0 || fill.TS < trade.TS {
			trade.TS, trade.symbol = fill.TS, underlyingOf(fill.Instrument)
		}
		trade.Fills[i], trade.until = fill, max(trade.until, fill.TS)
	}
	if trade.TS == 0 {
		return nil
	}
	return trade
}

func sameTrade(a, b projector.Fill) bool {
	return a.TS == b.TS && a.Instrument == b.Instrument && a.Side == b.Side && a.Qty == b.Qty && a.Price == b.Price
}

// moment is a time at which either run was woken.
type moment struct {
	TS     fixed.Time
	Turns  [2]*turn
	Differ bool
}

// decision is what a turn asked of the engine. A pass, and not being woken, are both empty.
func (t *turn) decision() string {
	if t == nil || t.Capture == nil {
		return ""
	}
	var text strings.Builder
	if t.Kind == failed {
		text.WriteString(string(t.Capture.Outcome))
	}
	for _, action := range t.Capture.Turn.Actions {
		fmt.Fprintf(&text, "%s %s %q\n", action.Kind, actionText(action), meaningOf(action.Document))
	}
	return text.String()
}

// meaningOf is the same for documents that differ only in comments or layout. One that cannot be read stands as written.
func meaningOf(document string) string {
	if parsed, err := lang.Parse(document); err == nil {
		return parsed.Canonical()
	}
	return strings.TrimSpace(document)
}

func (t *turn) document() string {
	if t != nil && t.Capture != nil {
		for _, action := range slices.Backward(t.Capture.Turn.Actions) {
			if action.Kind == agent.KindSupersede {
				return action.Document
			}
		}
	}
	return ""
}

// moments merges two days' turns. It stops where a run that is still going has yet to decide.
func moments(days [2]*runDay) (merged []moment) {
	turns := [2][]*turn{days[0].turns, days[1].turns}
	for len(turns[0])+len(turns[1]) > 0 {
		next := moment{TS: fixed.Never}
		for i, left := range turns {
			if len(left) == 0 && days[i].settled == nil || len(left) > 0 && left[0].Capture == nil {
				return merged
			}
			if len(left) > 0 {
				next.TS = min(next.TS, left[0].TS)
			}
		}
		for i, left := range turns {
			if len(left) > 0 && left[0].TS == next.TS {
				next.Turns[i], turns[i] = left[0], left[1:]
			}
		}
		next.Differ = next.Turns[0].decision() != next.Turns[1].decision()
		merged = append(merged, next)
	}
	return merged
}
