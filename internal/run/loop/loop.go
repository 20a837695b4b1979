// Package loop is the one loop around a session. A backtest, an agent's run, a live run, a
// resume, a replay and a deep audit differ only in the Sources, the Thinker and the Log that it is given.
package loop

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/sim/market"
	"github.com/windhover-sim/windhover/internal/store"
)

// Drive takes the runs through the tapes, which are in order of date, in lockstep, so that each
// block is decoded once and each series computed once for all of them.
// A run that fails drops out and the others go on.
// Drive returns their errors joined, and each run's own is its Err.
//
// While one run waits for its agent, so do all: drive slow agents apart.
func Drive(ctx context.Context, tapes []Source, drivers ...*Driver) error {
	return ReadAhead(ctx, tapes).Drive(ctx, drivers...)
}

// Drive is the function of that name, on tapes whose reading has begun. It closes the feed.
func (f *Feed) Drive(ctx context.Context, drivers ...*Driver) error {
	defer f.Close()
	live := slices.ContainsFunc(f.days, Day.Live)
	active := slices.DeleteFunc(slices.Clone(drivers), func(driver *Driver) bool {
		driver.err = driver.Admit(len(f.days), live)
		return driver.err != nil
	})
	l := &lockstep{active: active, feed: f, archives: archivesOf(active), focus: focusOf(active)}
	for _, archive := range l.archives {
		archive.open(ctx, f.days)
	}
	l.advance(ctx)
	for _, day := range f.days {
		if err := l.playDay(ctx, day); err != nil {
			l.each(ctx, func(*Driver) error { return err })
		}
	}
	settleAll(ctx, drivers)
	errs := make([]error, len(drivers))
	for i, driver := range drivers {
		errs[i] = driver.err
	}
	return errors.Join(errs...)
}

// settleAll stores the ends of the runs that have come to theirs. Each waits for the disk, so they do that together.
func settleAll(ctx context.Context, drivers []*Driver) {
	var settling errgroup.Group
	settling.SetLimit(store.ParallelWrites)
	for _, driver := range drivers {
		settle := func() error {
			if err := driver.settle(ctx); err != nil {
				driver.fail(ctx, err)
			}
			return nil
		}
		switch {
		case !driver.over:
		case driver.Log == nil || len(drivers) == 1:
			_ = settle()
		default:
			settling.Go(settle)
		}
	}
	_ = settling.Wait() // each keeps its own error
}

type lockstep struct {
	active   []*Driver
	feed     *Feed
	archives []*Archive
	// focus is nil unless the runs read only these shares and coins.
	focus     map[string]bool
	yesterday *market.Day
}

func focusOf(drivers []*Driver) map[string]bool {
	focus := map[string]bool{}
	for _, driver := range drivers {
		symbols := driver.session.OnlySymbols()
		if symbols == nil {
			return nil
		}
		maps.Copy(focus, symbols)
	}
	return focus
}

// each applies a step to the active runs, and retires those that fail or come to their end.
func (l *lockstep) each(ctx context.Context, step func(*Driver) error) {
	l.active = slices.DeleteFunc(l.active, func(driver *Driver) bool {
		if err := step(driver); err != nil {
			driver.fail(ctx, err)
		}
		return driver.err != nil || driver.over
	})
}

func (l *lockstep) advance(ctx context.Context) {
	l.each(ctx, func(driver *Driver) error { return driver.advance(ctx) })
}

// playDay returns only the errors of the tape, which stop every run.
func (l *lockstep) playDay(ctx context.Context, tapes Day) error {
	day, live := tapes.Begin(), tapes.Live()
	if day.Focus(l.focus); l.yesterday != nil {
		day.Recycle(l.yesterday)
	}
	l.yesterday = day
	listings := sync.OnceValue(func() []instrument.Instrument { return tapes.listings(ctx, day) })
	for _, driver := range l.active {
		driver.listings = listings
		driver.session.Begin(day)
	}
	l.advance(ctx)
	for sealed := false; !sealed && len(l.active) > 0; {
		if live && !l.feed.ready() {
			// Having caught up, show the world what has happened before waiting for more.
			l.each(ctx, func(driver *Driver) error { return driver.commit(ctx) })
		}
		var err error
		if sealed, err = l.feed.extend(ctx, day); err != nil {
			return err
		}
		l.advance(ctx)
	}
	for _, archive := range l.archives {
		archive.endDay(tapes, day)
	}
	return nil
}
