package fetch

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"cloud.google.com/go/civil"
	"github.com/alpacahq/alpaca-trade-api-go/v3/marketdata"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/internal/ingest/actions"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/internal/store"
)

// fetchActions stores all of each share's actions, whichever days are asked for, since a run may span the gap between two fetches.
func (j *Job) fetchActions(ctx context.Context, into *store.Store) error {
	v := j.source.(*alpaca) // no other offers them
	replaced := 0
	for _, symbol := range j.symbols {
		what := symbol + " actions"
		j.web.begin(what)
		past := companyPast{symbol: symbol}
		if err := past.read(ctx, v); err != nil {
			return fmt.Errorf("%s: %w", what, v.explain(err))
		}
		if past.rows == nil && past.unapplied == nil {
			continue
		}
		set, err := actions.Parse("date,symbol,split,dividend\n"+strings.Join(past.rows, "\n"), what, symbol)
		if err != nil {
			return fmt.Errorf("what %s sent %w: %w", j.Source, errUnreadable, err)
		}
		for _, action := range past.unapplied {
			set.AddUnapplied(symbol, action)
			if action.Date >= j.From.String() && (j.To == 0 || action.Date <= j.To.String()) {
				j.notef("Warning: %s had a %s on %s. A run that holds it into that day stops, unless `ingest actions` has been given its value.", symbol, action.Unapplied, action.Date)
			}
		}
		count, err := set.Store(ctx, into)
		if err != nil {
			return err
		}
		j.report.Actions, replaced = j.report.Actions+len(set[symbol]), replaced+count
	}
	if replaced > 0 {
		j.notef("Replaced %s that had been stored otherwise. Runs keep what they had read.", spell.Plural(replaced, "action"))
	}
	return nil
}

// companyPast is what has happened to the company that now has a ticker. The API gives its prices under
// that ticker for all time, but files each action under the ticker of its day.
type companyPast struct {
	symbol string
	// rows are those of a file of actions.
	rows      []string
	unapplied []bus.CorporateAction
}

// tenure is a ticker, and the days on which no other company is known to have had it: from ≤ date < until.
type tenure struct {
	ticker      string
	from, until civil.Date
}

func (t tenure) covers(ticker string, date civil.Date) bool {
	return ticker == t.ticker && !date.Before(t.from) && date.Before(t.until)
}

func (p *companyPast) read(ctx context.Context, v *alpaca) error {
	since, today := civil.DateOf(alpacaSince.Midnight()), civil.DateOf(time.Now().UTC())
	for held := (tenure{p.symbol, since, today.AddDays(1)}); ; {
		// The dates asked for are those of processing, which for a dividend may be months after its ex-date.
		all, err := v.client(ctx).GetCorporateActions(marketdata.GetCorporateActionsRequest{
			Symbols: []string{held.ticker}, Start: since, End: today.AddDays(180), PageLimit: actionPage,
		})
		if err != nil {
			return err
		}
		slices.SortFunc(all.NameChanges, func(a, b marketdata.NameChange) int { return a.ProcessDate.Compare(b.ProcessDate) })
		var taken marketdata.NameChange
		var givenUp civil.Date
		for _, change := range all.NameChanges {
			switch {
			case change.OldSymbol == change.NewSymbol || !change.ProcessDate.Before(held.until):
			case change.OldSymbol == held.ticker:
				givenUp = change.ProcessDate
			case change.NewSymbol == held.ticker:
				taken, held.from = change, givenUp
			}
		}
		if p.add(&all, held); taken.OldSymbol == "" {
			return nil
		}
		held = tenure{taken.OldSymbol, since, taken.ProcessDate}
	}
}

func (p *companyPast) add(all *marketdata.CorporateActions, held tenure) {
	number := func(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }
	row := func(ticker string, date civil.Date, split, dividend string) {
		if held.covers(ticker, date) {
			p.rows = append(p.rows, strings.Join([]string{date.String(), p.symbol, split, dividend}, ","))
		}
	}
	other := func(ticker string, date civil.Date, kind bus.UnappliedKind) {
		if held.covers(ticker, date) {
			p.unapplied = append(p.unapplied, bus.CorporateAction{Date: date.String(), Unapplied: kind})
		}
	}
	for _, split := range all.ForwardSplits {
		row(split.Symbol, split.ExDate, number(split.NewRate)+":"+number(split.OldRate), "")
	}
	for _, split := range all.ReverseSplits {
		row(split.Symbol, split.ExDate, number(split.NewRate)+":"+number(split.OldRate), "")
	}
	for _, dividend := range all.CashDividends {
		row(dividend.Symbol, dividend.ExDate, "", number(dividend.Rate))
	}
	for _, dividend := range all.StockDividends {
		if dividend.Rate < 1 {
			row(dividend.Symbol, dividend.ExDate, number(1+dividend.Rate)+":1", "")
		} else { // the API does not say whether such a rate counts the old share too
			other(dividend.Symbol, dividend.ExDate, bus.StockDividend)
		}
	}
	for _, event := range all.SpinOffs {
		other(event.SourceSymbol, event.ExDate, bus.SpinOff)
	}
	for _, event := range all.RightsDistributions {
		other(event.SourceSymbol, event.ExDate, bus.RightsIssue)
	}
	for _, event := range all.UnitSplits {
		other(event.OldSymbol, event.EffectiveDate, bus.UnitSplit)
	}
	for _, event := range all.CashMergers {
		other(event.AcquireeSymbol, event.EffectiveDate, bus.Merger)
	}
	for _, event := range all.StockMergers {
		other(event.AcquireeSymbol, event.EffectiveDate, bus.Merger)
	}
	for _, event := range all.StockAndCashMergers {
		other(event.AcquireeSymbol, event.EffectiveDate, bus.Merger)
	}
	for _, event := range all.Redemptions {
		other(event.Symbol, event.ProcessDate, bus.Redemption)
	}
	for _, event := range all.WorthlessRemovals {
		other(event.Symbol, event.ProcessDate, bus.WorthlessRemoval)
	}
}
