package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/run/loop"
	"github.com/windhover-sim/windhover/internal/run/settings"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/tape"
)

// Within returns the tapes whose dates are in a period.
func Within(tapes []*store.Tape, period settings.Period) ([]*store.Tape, error) {
	kept := slices.DeleteFunc(slices.Clone(tapes), func(t *store.Tape) bool { return !period.Holds(t.Header.Date) })
	if len(kept) > 0 || len(tapes) == 0 {
		return kept, nil
	}
	return nil, errkind.BadInput.Errorf("no tape is %s; they run from %s to %s", period,
		slices.MinFunc(tapes, byDate).Header.Date, slices.MaxFunc(tapes, byDate).Header.Date)
}

func byDate(a, b *store.Tape) int { return cmp.Compare(a.Header.Date, b.Header.Date) }

// inDateOrder returns the tapes as a run keeps them, or says why they cannot make a run.
func inDateOrder(tapes []*store.Tape) ([]*store.Tape, error) {
	ordered, err := Arrange(tapes)
	for i := 1; i < len(ordered) && err == nil; i++ {
		err = checkAlike(headed(ordered[0]), headed(ordered[i]))
	}
	return ordered, err
}

// Arrange puts tapes in order of date, each once. Side data follows its date's other tapes, and is left out if there are none.
func Arrange(tapes []*store.Tape) ([]*store.Tape, error) {
	if len(tapes) == 0 {
		return nil, errkind.BadInput.Mark(ErrNoTape)
	}
	var ordered []*store.Tape
	for _, day := range Days(slices.SortedFunc(slices.Values(tapes), func(a, b *store.Tape) int { return cmp.Or(byDate(a, b), cmp.Compare(a.Name, b.Name)) })) {
		first := len(ordered)
		for _, side := range [...]bool{false, true} {
			for _, t := range day {
				repeat := slices.ContainsFunc(ordered[first:], func(kept *store.Tape) bool { return refersTo(kept.Ref(), t) })
				if t.Header.SideOnly == side && !repeat && (!side || len(ordered) > first) {
					ordered = append(ordered, t)
				}
			}
		}
	}
	if len(ordered) == 0 {
		return nil, errkind.BadInput.Errorf("the tape %s holds side data alone; give tapes of prices for the same dates with it", tapes[0].Name)
	}
	return ordered, nil
}

// Days groups tapes that are in order of date.
func Days(tapes []*store.Tape) [][]*store.Tape {
	return loop.ByDate(tapes, func(t *store.Tape) *tape.Header { return &t.Header })
}

// headed returns a source that has a tape's name and header, and cannot be read.
func headed(t *store.Tape) loop.Source { return loop.Source{Name: t.Name, Header: t.Header} }

// Alike reports whether one run can hold two tapes of prices.
func Alike(a, b *store.Tape) bool { return checkAlike(headed(a), headed(b)) == nil }

// checkAlike refuses two tapes that one result cannot hold. Only the second may be side data.
func checkAlike(a, b loop.Source) error {
	switch {
	case a.Header.Synthetic != b.Header.Synthetic && !b.Header.SideOnly || a.Header.Masked != b.Header.Masked:
		return errkind.BadInput.Errorf("the tapes %s and %s are of different kinds, and one result cannot pool real, synthetic and masked days; run them apart",
			a.Name, b.Name)
	case a.Header.Currency() != b.Header.Currency() && !b.Header.SideOnly:
		return errkind.BadInput.Errorf("the tape %s is in %s and %s is in %s, and a run has one currency; run them apart",
			a.Name, a.Header.Currency(), b.Name, b.Header.Currency())
	case a.Header.Hours() != b.Header.Hours():
		return errkind.BadInput.Errorf("the tape %s has the session %s and %s has %s, and a run has one kind; run them apart, or load them with the same --session",
			a.Name, a.Header.Hours().Name, b.Name, b.Header.Hours().Name)
	}
	return nil
}

// checkMaskedNights refuses an agent the masked days across which it could borrow for a weekend or a holiday. Its equity would count their nights.
func checkMaskedNights(judge *bus.Judge, tapes []*store.Tape) error {
	for i := 1; i < len(tapes); i++ {
		if tapes[i].Header.Masked && tapes[i].Header.Date-tapes[i-1].Header.Date > 1 && (judge.BorrowRate > 0 || judge.MarginRate > 0) {
			return errkind.BadInput.Errorf("the cost of borrowing from %s to %s would show an agent the weekends and holidays of masked tapes; "+
				"use a cash account, run each week apart, or give --borrow-rate 0 --margin-rate 0", tapes[i-1].Name, tapes[i].Name)
		}
	}
	return nil
}

// checkedWindows is how many blocks of a merged day are read beforehand, which for bars is all of it.
const checkedWindows = 4

// CheckMerges reads the start of each kind of merged day, so that tapes which hold the same
// instrument are refused before a run is made of them. One that they list late stops the run there.
// It also refuses a grid of prices that may be early beside the day's others.
func CheckMerges(ctx context.Context, s *store.Store, days [][]*store.Tape) error {
	checked, enough := map[string]bool{}, errors.New("enough was read")
	for _, tapes := range days {
		if len(tapes) == 1 && tapes[0].UnlabelledMs == 0 {
			continue
		}
		var names []string
		for _, t := range tapes {
			if err := checkAlike(headed(tapes[0]), headed(t)); err != nil {
				return err
			}
			series, _ := SeriesOf(t.Name, t.Header.Date)
			names = append(names, fmt.Sprint(series, " ", t.UnlabelledMs))
		}
		day, kind := loop.Day(SourcesOf(s, tapes)), strings.Join(names, "\n")
		if err := day.Check(); err != nil {
			return err
		} else if checked[kind] || day.Live() {
			continue
		}
		checked[kind] = true
		if err := checkLabels(ctx, s, tapes); err != nil {
			return err
		}
		windows := 0
		stop := func() error {
			if windows++; windows == checkedWindows {
				return enough
			}
			return nil
		}
		if err := day.Read(ctx, day.Begin(), stop); err != nil && !errors.Is(err, enough) {
			return err
		}
	}
	return nil
}
