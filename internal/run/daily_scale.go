package run

import (
	"cmp"
	"context"
	"slices"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/run/loop"
	"github.com/windhover-sim/windhover/internal/sim/market"
	"github.com/windhover-sim/windhover/internal/tape"
)

// Most free daily bars are adjusted for every later dividend, and most tapes are not. Where the two
// meet, a plan would see a gap that never was, so such bars are refused.
const (
	// agreement is how near a daily bar must be to its tape to show that an adjustment has changed nothing.
	agreement = 1.002
	// disagreement is how far it must be, when nothing marks either as adjusted, to be more than another feed's prices.
	disagreement = 1.03
	// reachDays covers the longest break that history crosses.
	reachDays = 2 * nearDays
)

// checkScale refuses a share's daily bars if they are on another scale than the run's first session.
func (l *library) checkScale(ctx context.Context, symbol string, bars []tape.DailyBar) error {
	date := l.own[0].Header.Date
	i, overlaps := slices.BinarySearchFunc(bars, date, func(bar tape.DailyBar, date instrument.Date) int { return cmp.Compare(bar.Date, date) })
	if !overlaps {
		if i--; i < 0 || bars[i].Date < date-reachDays {
			return nil
		}
	}
	book, err := l.firstSession(ctx, symbol)
	if book == nil || book.Kind != instrument.Share {
		return err
	}
	bar, session := bars[i], book.Whole()
	unlike, limit := bar.Adjusted != book.Adjusted(), disagreement
	if unlike {
		limit = agreement
	}
	const remedy = "Load daily bars that are adjusted as the tapes are (yfinance gives unadjusted ones with auto_adjust=False), or remove these with `ingest rm --daily %s`"
	// History starts afresh by itself at a gap that is wide enough for a split.
	splitApart := market.Cross(nil, market.Dated{Price: bar.Close}, market.Dated{Price: session.Close}).Unexplained
	switch {
	case overlaps && !splitApart && leastFactor(bar, session) > limit:
		return errkind.BadInput.Errorf("%s closed at %v on %s by its tape, but at %v by its daily bars, so history would have a gap that never was. "+remedy,
			symbol, session.Close, date, bar.Close, symbol)
	case !overlaps && unlike:
		return errkind.BadInput.Errorf("of the daily bars and the tapes of %s, only one is adjusted for dividends, and there is no bar of %s to show that they agree. "+remedy,
			symbol, date, symbol)
	}
	return nil
}

// leastFactor returns the factor by which all four of a bar's prices lie to one side of a session's, or 1.
// Another scale moves them all, where other hours or a stray print do not.
func leastFactor(bar tape.DailyBar, session market.Candle) float64 {
	ratio := func(a, b fixed.Price) float64 { return float64(a) / float64(b) }
	ratios := []float64{ratio(bar.Open, session.Open), ratio(bar.High, session.High), ratio(bar.Low, session.Low), ratio(bar.Close, session.Close)}
	return max(slices.Min(ratios), 1/slices.Max(ratios), 1)
}

// firstSession returns a symbol's book on the run's first day, or nil if it had no price or that day is live.
func (l *library) firstSession(ctx context.Context, symbol string) (*market.Book, error) {
	tapes := l.ownOn(l.own[0].Header.Date)
	if tapes.Live() {
		return nil, nil
	}
	if l.first == nil || l.first.Partial() {
		day := tapes.Begin()
		// Most runs ask for one symbol. One that asks for a second has them all read.
		if l.first == nil {
			day.Focus(map[string]bool{symbol: true})
		}
		if err := tapes.Read(ctx, day, func() error { return nil }); err != nil {
			return nil, err
		}
		day.Finish()
		l.first = day
	}
	if book := l.first.Underlying(symbol, l.first.Close); book != nil && book.Opening().TS != 0 {
		return book, nil
	}
	return nil, nil
}

func (l *library) ownOn(date instrument.Date) loop.Day {
	return slices.DeleteFunc(slices.Clone(l.own), func(t loop.Source) bool { return t.Header.Date != date })
}
