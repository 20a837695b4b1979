package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/projector"
)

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
