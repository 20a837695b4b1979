package view

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/internal/view/terminal"
	"github.com/windhover-sim/windhover/projector"
)

// BlotterOptions say what a blotter cannot: its run's name, and how much of it to show.
type BlotterOptions struct {
	Run string
	// All shows every row of each list.
	All bool
}

// ShowBlotter prints a blotter as every command does: as JSON under --json, else for people.
func ShowBlotter(console *terminal.Console, blotter *projector.Blotter, options BlotterOptions) error {
	if console.JSON {
		return console.StreamJSON(blotter.WriteJSON)
	}
	return PrintBlotter(console.Stdout, blotter, options)
}

// PrintBlotter writes the blotter for a terminal, the headline first.
func PrintBlotter(w io.Writer, blotter *projector.Blotter, options BlotterOptions) error {
	v := &blotterPage{Blotter: blotter, BlotterOptions: options, hours: instrument.HoursOf(blotter.Hours)}
	v.headline()
	v.figures()
	v.days()
	v.holdings()
	v.adjustments()
	v.roundTrips()
	v.fills()
	v.plans()
	v.notices()
	v.wakes()
	v.terms()
	_, err := io.WriteString(w, v.out.String())
	return err
}

type blotterPage struct {
	*projector.Blotter
	BlotterOptions
	hours instrument.Hours
	out   strings.Builder
}

func (v *blotterPage) linef(format string, args ...any) {
	v.out.WriteString(terminal.Safe(fmt.Sprintf(format, args...)) + "\n")
}

// clock spells a time on the exchange's clock, with its date unless the run is known to lie within one.
func (v *blotterPage) clock(ts fixed.Time) string {
	if len(v.Days) == 1 && v.Status != projector.Incomplete && !v.hours.Overnight() {
		return v.hours.Local(ts).Format(time.TimeOnly)
	}
	return v.hours.Local(ts).Format("Jan 02 15:04:05")
}

// Dates spells the days that a run covers.
func Dates(days []projector.Day) string {
	switch len(days) {
	case 0:
		return "no settled day"
	case 1:
		return days[0].Date
	}
	return fmt.Sprintf("%s to %s", days[0].Date, days[len(days)-1].Date)
}

// Caveats names what keeps a net from being a real tape's floor result.
func Caveats(summary *projector.Summary) []string {
	caveats := given(summary.Config.Given())
	if summary.Channel == projector.Sampled {
		caveats = append(caveats, "sampled fills")
	}
	if assumed := summary.Counts.AssumedFills; assumed > 0 {
		caveats = append(caveats, spell.Plural(assumed, "fill")+" at an assumed spread")
	}
	if uncapped := summary.Counts.UncappedFills; uncapped > 0 {
		caveats = append(caveats, spell.Plural(uncapped, "fill")+" on unknown volume")
	}
	if summary.Currency != "" {
		caveats = append(caveats, "$ stands for "+summary.Currency)
	}
	if summary.Synthetic {
		caveats = append(caveats, "synthetic tape")
	}
	if summary.Masked {
		caveats = append(caveats, "masked tape")
	}
	if summary.Engine == run.FirstEngine {
		caveats = append(caveats, "made by engine 1")
	}
	return caveats
}

// given is the caveat of an agent that was handed texts, or nothing.
func given(texts []string) []string {
	if len(texts) == 0 {
		return nil
	}
	return []string{board.GivenWords(texts)}
}

func (v *blotterPage) headline() {
	v.linef("%s: net %s (%s), %s", cmp.Or(v.Run, "run"), spell.Gain(v.PnL.Net), R(v.PnL.R),
		strings.Join(append([]string{string(v.Status), string(v.Trust)}, Caveats(&v.Summary)...), ", "))
	for _, reason := range v.Reasons {
		v.linef("  ! %s", reason)
	}
	if flags := declaringFlags(v.Envelope.Missing()); flags != "" {
		v.linef("    Or give the next run %s.", flags)
	}
	for _, note := range v.Notes {
		v.linef("  Note: %s", note)
	}
}

// declaringFlags spells the flags for those missing fields of an envelope that a harness seldom knows.
func declaringFlags(missing []string) string {
	var flags []string
	for _, field := range missing {
		switch field {
		case "trainingCutoff":
			flags = append(flags, "--training-cutoff (YYYY-MM, or none if nothing was trained)")
		case "corpusTier":
			flags = append(flags, "--corpus-tier (public, semi-private or private: who has had these days)")
		}
	}
	return strings.Join(flags, " and ")
}

// Fact is one named line about a run.
type Fact struct{ Name, Text string }

type facts []Fact

func (f *facts) add(name, text string) { *f = append(*f, Fact{name, text}) }

func factTable(list []Fact) string {
	table := indentedTable("", "")
	for _, fact := range list {
		table.Row(fact.Name, fact.Text)
	}
	return table.String()
}

// Figures sums up a run's result in words.
func Figures(blotter *projector.Blotter) []Fact {
	v, counts := &blotterPage{Blotter: blotter}, blotter.Counts
	var list facts
	list.add("P&L", fmt.Sprintf("gross %s, fees %s, net %s", spell.Gain(v.PnL.Gross), spell.Dollars(v.PnL.Fees), spell.Gain(v.PnL.Net)))
	if v.Account != nil && v.Account.Dividends != 0 {
		list.add("Dividends", spell.Gain(v.Account.Dividends)+", which is part of the gross")
	}
	if v.Expected != nil {
		list.add("Expected", fmt.Sprintf("%s (%s), a model's estimate that counts unfilled orders by their chance", spell.Gain(v.Expected.Net), R(v.Expected.R)))
	}
	list.add("Round trips", v.tripTally())
	if counts.RoundTrips > 1 {
		list.add("Per trip", v.tripSizes())
	}
	if counts.Fills > 0 && len(v.Days) > 0 {
		list.add("Drawdown", spell.Dollars(v.Drawdown.Amount)+" at the marks, from the best instant before it")
	}
	orders := fmt.Sprintf("%s placed, %s", spell.Count(counts.Orders), spell.Plural(counts.Fills, "fill"))
	if counts.Clamps+counts.Refusals > 0 {
		orders += fmt.Sprintf(", %s, %s", spell.Plural(counts.Clamps, "clamp"), spell.Plural(counts.Refusals, "refusal"))
	}
	list.add("Orders", orders)
	if !v.Config.Mechanical() {
		list.add("Turns", v.turnTally())
	}
	return list
}

func (v *blotterPage) figures() {
	v.out.WriteString("\n" + factTable(Figures(v.Blotter)))
	if v.Counts.Fills == 0 && v.Status != projector.Incomplete && len(v.Plans) > 0 && v.Engine != run.FirstEngine {
		v.linef("  Nothing filled. `driver explain %s` shows how close each plan came.", v.runArgument())
	}
}

// WinRate spells the share of closed round trips that gained. There must be one.
func WinRate(counts projector.Counts) string {
	return spell.Share(float64(counts.Wins) / float64(counts.RoundTrips))
}

func (v *blotterPage) tripTally() string {
	counts, tally := v.Counts, "none closed"
	if v.WinRate != nil {
		tally = fmt.Sprintf("%s closed: %s won, %s lost, win rate %s", spell.Count(counts.RoundTrips), spell.Count(counts.Wins), spell.Count(counts.Losses), WinRate(counts))
	}
	if counts.OpenTrips == 0 {
		return tally
	}
	var open fixed.Money
	for trip := range v.RoundTripRows().All() {
		if trip.Closed == 0 {
			open += trip.Net
		}
	}
	return fmt.Sprintf("%s; %s still open at %s", tally, spell.Count(counts.OpenTrips), spell.Gain(open))
}

func (v *blotterPage) tripSizes() string {
	var won, lost, best, worst fixed.Money
	for trip := range v.RoundTripRows().All() {
		if trip.Closed != 0 {
			won, lost = won+max(trip.Net, 0), lost+min(trip.Net, 0)
			best, worst = max(best, trip.Net), min(worst, trip.Net)
		}
	}
	average := func(total fixed.Money, count int) string {
		mean := total / fixed.Money(count)
		// Rounding down to the cent flatters neither a win nor a loss.
		return spell.Gain(mean - (mean%fixed.Cent+fixed.Cent)%fixed.Cent)
	}
	var parts []string
	if v.Counts.Wins > 0 {
		parts = append(parts, fmt.Sprintf("average win %s, best %s", average(won, v.Counts.Wins), spell.Gain(best)))
	}
	if v.Counts.Losses > 0 {
		parts = append(parts, fmt.Sprintf("average loss %s, worst %s", average(lost, v.Counts.Losses), spell.Gain(worst)))
	}
	return cmp.Or(strings.Join(parts, "; "), "all broke even")
}

func (v *blotterPage) turnTally() string {
	var parts []string
	for _, outcome := range []struct {
		count int
		words string
	}{
		{v.Outcomes.Turn, "answered"}, {v.Outcomes.StandDown, "stood down"}, {v.Outcomes.Invalid, "invalid"},
		{v.Outcomes.Truncated, "truncated"}, {v.Outcomes.Refused, "refused"},
		{v.Outcomes.ProviderError, "lost to provider errors"}, {v.Outcomes.Timeout, "timed out"},
	} {
		if outcome.count > 0 {
			parts = append(parts, spell.Count(outcome.count)+" "+outcome.words)
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "none yet")
}

func (v *blotterPage) runArgument() string { return cmp.Or(v.Run, "RUN") }

// R spells a multiple of R to six digits, with its sign.
func R(r projector.Ratio) string {
	short, _ := strconv.ParseFloat(strconv.FormatFloat(r.Float(), 'e', 5, 64), 64) // it was just formatted
	return when(short > 0, "+") + strconv.FormatFloat(short, 'f', -1, 64) + "R"
}
