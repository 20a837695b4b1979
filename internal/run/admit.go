package run

import (
	"context"
	"fmt"
	"slices"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/sim/lang"
	"github.com/windhover-sim/windhover/internal/sim/market"
	"github.com/windhover-sim/windhover/internal/store"
)

// admitPlan refuses a fixed plan that could not work on some tapes, which are the run's own or its grid's.
// A live tape is still to come, so there the engine disarms it instead. A grid's run may lack the history that later ones have.
func (s *setup) admitPlan(ctx context.Context, name string, survey *Survey, alone bool) error {
	if !isFixedPlan(s.Meta().Config) {
		return nil
	}
	document, err := lang.Parse(s.Meta().Plan)
	if err != nil {
		return err
	}
	if alone {
		survey.focus = document.OnlySymbols()
	}
	tapes := lang.Tapes{Hours: s.Hours(), Earlier: document.History, OnTapes: document.History, Contents: survey}
	if alone && !survey.day(0).Live() && document.History >= len(survey.days) {
		if tapes.Earlier, tapes.OnTapes, err = s.earlierSessions(ctx, survey.opening(), document.History); err != nil {
			return err
		}
	}
	if err := document.Admit(tapes); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if err := refuseUnbound(name, document, survey); err != nil {
		return err
	}
	// Only a tape of a later format can hold a future, and the others are not worth opening for this.
	if s.Meta().Judge.Account != bus.MarginAccount && s.tapes[0].Header.Format() > 1 {
		return refuseFutures(name, document, survey.opening())
	}
	return nil
}

// refuseUnbound refuses a plan that leaves its symbol to tapes which have several. The engine would
// disarm it, or give it whichever had the day's first price.
func refuseUnbound(name string, document *lang.Document, survey *Survey) error {
	for _, plan := range document.Plans {
		traded := plan.Symbols()
		if plan.Using != nil || len(traded) == 1 && traded[0] != "" || !lang.NeedsSymbol(traded, plan.Triggers()) {
			continue
		}
		if several := survey.underlyings(); len(several) > 1 {
			return errkind.BadInput.Errorf("%s: plan %s does not say what it is about, and the tapes have several symbols, among them %s and %s; "+
				"give it a line such as `USING exec %[3]s`, or a UNIVERSE and `USING each`", name, plan.Name, several[0], several[1])
		}
	}
	return nil
}

// refuseFutures refuses, for a cash account, a plan that would trade one.
func refuseFutures(name string, document *lang.Document, day *market.Day) error {
	for _, plan := range document.Plans {
		for _, symbol := range plan.Symbols() {
			if symbol == "" && plan.Using != nil {
				symbol = plan.Using.Exec
			}
			if book := signalNamed(day, symbol); book != nil && book.Kind == instrument.Future {
				return errkind.BadInput.Errorf("%s: plan %s trades the future %s, which a cash account cannot; give --account margin", name, plan.Name, book.Root)
			}
		}
	}
	return nil
}

// earlierSessions bounds how many sessions come before the run's last day, up to so many, and counts those that are on tapes.
// Daily bars may make the first any number.
func (s *setup) earlierSessions(ctx context.Context, first *market.Day, most int) (all, onTapes int, err error) {
	own := Days(s.tapes)
	later := own[len(own)-1][0].Header.Date
	for date := later - 1; onTapes < most && first.SessionsUntil(later-1)-first.SessionsUntil(date) <= market.LongestBreak; date-- {
		stored, err := s.library.Tapes(ctx, date)
		if err != nil {
			return 0, 0, err
		}
		if stored != nil || slices.ContainsFunc(s.tapes, func(t *store.Tape) bool { return t.Header.Date == date }) {
			onTapes, later = onTapes+1, date
		}
	}
	for _, book := range first.Opened() {
		if daily, err := s.library.Daily(ctx, book.Symbol); daily != nil || err != nil {
			return most, onTapes, err
		}
	}
	return onTapes, onTapes, nil
}

// signalNamed returns the underlying that a symbol or an option root stands for, or nil. An empty symbol is the tape's only one.
func signalNamed(day *market.Day, symbol string) *market.Book {
	if only := day.Underlyings(day.Last(), 2); symbol == "" && len(only) == 1 {
		symbol = only[0]
	}
	if chain := day.Chain(lang.Ticker(symbol), day.Last()); chain != nil {
		symbol = chain.Underlying
	}
	return day.Underlying(lang.Ticker(symbol), day.Last())
}
