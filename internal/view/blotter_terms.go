package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/projector"
)

func (v *blotterPage) terms() {
	v.out.WriteString("\nTerms (all times are " + v.hours.City() + "'s)\n" + factTable(Terms(v.Blotter)))
}

// Terms lists all that was stamped into the run, since a result means nothing without it.
func Terms(blotter *projector.Blotter) []Fact {
	v, judge := &blotterPage{Blotter: blotter}, blotter.Judge
	var list facts
	list.add("Agent", v.agent())
	list.add("Trust", trustTerms(&v.Summary))
	var events int64
	for _, tape := range v.Tapes {
		events += tape.Events
	}
	switch len(v.Tapes) {
	case 0:
	case 1:
		list.add("Tape", fmt.Sprintf("%s, %s, fidelity %s, id %s", Dates(v.Days), spell.Plural(events, "event"), v.Fidelity, v.Tapes[0].ID.Short()))
	default:
		list.add("Tapes", fmt.Sprintf("%d days, %s, %s, fidelity %s", len(v.Days), Dates(v.Days), spell.Plural(events, "event"), v.Fidelity))
	}
	if hours := instrument.HoursOf(v.Hours); v.Hours != "" {
		list.add("Session", fmt.Sprintf("%s, %s %s", hours.Name, hours.Span(), hours.City()))
	}
	if v.History != nil {
		list.add("History", historyTerms(v.History))
	}
	fills := judge.Fill
	if v.Config.FillSeed != nil {
		fills += fmt.Sprintf(", seed %d", *v.Config.FillSeed)
	}
	if judge.Hazard != nil {
		fills += fmt.Sprintf(", assumed hazard %g a second, steepness %g", judge.Hazard.PerSecond, judge.Hazard.Steepness)
	}
	if v.Engine == run.FirstEngine {
		list.add("Engine", "1, of "+run.ReleaseOf(v.Engine)+"; `driver replay` regrades the run under today's rules")
	}
	list.add("Fills", fills+fmt.Sprintf("; orders take %d ms", judge.OrderLatencyMs))
	market := marketOf(blotter)
	list.add("Bars", barTerms(&v.Summary, market))
	list.add("Fees", feeTerms(&judge, market))
	if v.Account != nil {
		list.add("Account", accountTerms(&judge, v.Account, market))
	}
	list.add("Limits", fmt.Sprintf("1R is %s, day loss %s, may trade %s", spell.Dollars(judge.RUSD), spell.Dollars(judge.DayLoss), cmp.Or(strings.Join(judge.Mandate, ", "), "anything")))
	list.add("Wakes", wakePolicy(judge.Wakes, v.Engine != run.FirstEngine && judge.Wakes.Spares(&v.Config)))
	if v.Status != projector.Incomplete {
		list.add("Run id", v.RunID.String())
	}
	return list
}

func (v *blotterPage) agent() string {
	config := v.Config
	parts := []string{spell.Excerpt(cmp.Or(config.Label, config.Model), 60)}
	if config.Label != "" && config.Model != config.Label {
		parts = append(parts, "model "+spell.Excerpt(config.Model, 60))
	}
	for _, param := range v.Set {
		parts = append(parts, param.Name+"="+param.Value)
	}
	if config.ClockHonest && config.LatencyBufferMs != nil {
		parts = append(parts, fmt.Sprintf("clock-honest with a %d ms buffer", *config.LatencyBufferMs))
	} else if !config.Mechanical() {
		parts = append(parts, "thinking time not charged")
	}
	for _, hashed := range [][2]string{{"prompt", config.PromptHash}, {"brief", config.BriefHash}, {"notes", config.NotesHash}, {"watcher", config.Watcher}} {
		if hashed[1] != "" && hashed[1] != "none" {
			parts = append(parts, fmt.Sprintf("%s %.12s", hashed[0], strings.TrimPrefix(hashed[1], "sha256:")))
		}
	}
	if config.ContextWindow > 0 {
		parts = append(parts, "window "+spell.Count(config.ContextWindow))
	}
	return strings.Join(append(parts, "config "+v.ConfigID.Short()), ", ")
}

func wakePolicy(policy bus.WakePolicy, spared bool) string {
	var parts []string
	if spared {
		parts = append(parts, "no cadence")
	} else if policy.EveryMs > 0 {
		parts = append(parts, "every "+setting(policy.EveryMs))
	}
	if len(policy.At) > 0 {
		parts = append(parts, "at "+spell.Excerpt(strings.Join(policy.At, " "), 60))
	}
	if !spared {
		parts = append(parts, "after "+setting(policy.StalenessMs)+" without one")
	}
	return strings.Join(append(parts, "at most "+spell.Count(policy.MaxPerDay)+" a day", setting(policy.MinSpacingMs)+" apart"), ", ")
}

// setting spells a wake policy's duration as its flag would take it.
func setting(ms int64) string {
	if ms%60_000 == 0 {
		return fmt.Sprintf("%dm", ms/60_000)
	}
	return (time.Duration(ms) * time.Millisecond).String()
}

// markets says which rules had a part in a run, so that the others need not be listed.
type markets struct{ shares, futures, crypto bool }

func marketOf(blotter *projector.Blotter) markets {
	filled := map[bus.Market]bool{}
	for fill := range blotter.FillRows().All() {
		filled[fill.Kind] = true
	}
	return markets{shares: filled[""] || len(filled) == 0, futures: filled[bus.Futures], crypto: filled[bus.Crypto]}
}

// each joins the words for the markets that were traded.
func (m markets) each(shares, futures, crypto string) string {
	words := []string{when(m.shares, shares), when(m.futures, futures), when(m.crypto, crypto)}
	return strings.Join(slices.DeleteFunc(words, func(text string) bool { return text == "" }), ", ")
}

func perUnit(price fixed.Price) string { return price.InDollars() }

func feeTerms(judge *bus.Judge, traded markets) string {
	return traded.each(perUnit(judge.FeeShare)+" a share, "+perUnit(judge.FeeContract)+" a contract",
		perUnit(judge.FeeFuture)+" a future", judge.FeeRate.String()+" of a coin's value") +
		when(judge.FeeMin > 0, ", at least "+spell.Dollars(judge.FeeMin)+" an order")
}

func accountTerms(judge *bus.Judge, account *projector.Account, traded markets) string {
	money := fmt.Sprintf("capital %s, equity %s", spell.Dollars(account.Capital), spell.Dollars(account.Equity))
	if judge.Account != bus.MarginAccount {
		return "cash, " + money
	}
	leverage := traded.each(fmt.Sprintf("leverage %g, overnight %g", judge.ShareLeverage(), judge.OvernightLeverage),
		"futures tie up their margin", fmt.Sprintf("leverage %g for crypto", judge.CryptoLeverage()))
	return fmt.Sprintf("margin, %s; %s", money, leverage) + when(traded.shares || traded.crypto,
		fmt.Sprintf("; shorts cost %s a year and borrowed cash %s, %s in all", judge.BorrowRate, judge.MarginRate, spell.Dollars(account.Borrowing)))
}

// barTerms words what is assumed where there are no quotes.
func barTerms(summary *projector.Summary, traded markets) string {
	judge := &summary.Judge
	spread := perUnit(judge.HalfSpread)
	switch {
	case judge.HalfSpreadRate != 0 && judge.HalfSpread == 0:
		spread = judge.HalfSpreadRate.String()
	case judge.HalfSpreadRate != 0:
		spread += " + " + judge.HalfSpreadRate.String()
	}
	if summary.Engine == run.FirstEngine {
		return "half-spread " + spread + "; at most a bar's volume fills"
	}
	spreads := traded.each(fmt.Sprintf("%s, for options %s", spread, judge.HalfSpreadOption), "one tick for futures", "1bp for crypto")
	return "half-spread " + spreads + "; " + participationTerms(judge.MaxParticipation, summary.Counts)
}

func participationTerms(most fixed.Rate, counts projector.Counts) string {
	capped := fmt.Sprintf("at most %s of a bar's volume fills", most)
	switch uncapped := counts.UncappedFills; {
	case most == 0:
		return "any size fills"
	case uncapped == 0:
		return capped
	case uncapped == counts.Fills:
		return "the volume is unknown, so any size fills"
	default:
		return fmt.Sprintf("%s, but it was unknown for %s, which nothing limited", capped, spell.Plural(uncapped, "fill"))
	}
}
