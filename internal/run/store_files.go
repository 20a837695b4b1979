package run

import (
	"context"
	"sync"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/run/loop"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/tape"
)

// fewSymbols is how many are looked up one by one. For a wider tape it is quicker to list what is on file.
const fewSymbols = 64

// storeFiles is what a store has on file now.
type storeFiles struct {
	store                    *store.Store
	actionsAsked, dailyAsked int
	// allActions and hasDaily are those lists, or nil.
	allActions map[string]*bus.ActionFile
	hasDaily   map[string]bool
}

func (f *storeFiles) sealedTape(ctx context.Context, name string) (*loop.Source, error) {
	t, err := f.store.TapeNamed(ctx, name)
	if err != nil || t == nil || t.Seal == nil {
		return nil, err
	}
	return new(loop.Stored(f.store, t)), nil
}

func (f *storeFiles) dailyBars(ctx context.Context, symbol string) (*tape.Daily, error) {
	if f.dailyAsked++; f.hasDaily == nil && f.dailyAsked > fewSymbols {
		entries, err := f.store.DailyEntries(ctx)
		if err != nil {
			return nil, err
		}
		f.hasDaily = map[string]bool{}
		for _, entry := range entries {
			f.hasDaily[entry.Symbol] = true
		}
	}
	if f.hasDaily != nil && !f.hasDaily[symbol] {
		return nil, nil
	}
	return f.store.Daily(ctx, symbol)
}

func (f *storeFiles) actionFile(ctx context.Context, symbol string) (*bus.ActionFile, error) {
	if f.actionsAsked++; f.actionsAsked <= fewSymbols {
		return f.store.Actions(ctx, symbol)
	}
	if f.allActions == nil {
		all, err := f.store.AllActions(ctx)
		if err != nil {
			return nil, err
		}
		f.allActions = map[string]*bus.ActionFile{}
		for _, file := range all {
			f.allActions[file.Symbol] = file
		}
	}
	return f.allActions[symbol], nil
}

// Finder finds in a store what buses name. It lists the tapes once. Any goroutine may use it.
type Finder struct {
	*store.Store
	mu   sync.Mutex
	byID map[canon.Hash]*store.Tape
}

// TapeByID returns a sealed tape.
func (f *Finder) TapeByID(ctx context.Context, id canon.Hash) (*store.Tape, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.byID == nil {
		tapes, err := f.Tapes(ctx)
		if err != nil {
			return nil, err
		}
		f.byID = map[canon.Hash]*store.Tape{}
		for _, t := range tapes {
			f.byID[t.Ref().ID] = t
		}
	}
	if t := f.byID[id]; t != nil && t.Seal != nil {
		return t, nil
	}
	return f.Store.TapeByID(ctx, id)
}

// Tape is part of loop.Finder.
func (f *Finder) Tape(ctx context.Context, id canon.Hash) (loop.Source, error) {
	t, err := f.TapeByID(ctx, id)
	if err != nil {
		return loop.Source{}, err
	}
	return loop.Stored(f.Store, t), nil
}
