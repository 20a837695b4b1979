package run

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/run/loop"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/tape"
)

// Pinned lists all that some runs may read beyond their own tapes. A run that is given it has the
// same bytes whatever is stored later, and an audit can show that nothing was added or left out.
type Pinned struct {
	// Each list is in order of name or symbol.
	Tapes   []PinnedTape      `json:"tapes,omitempty"`
	Actions []*bus.ActionFile `json:"actions,omitempty"`
	Daily   []bus.DailyBars   `json:"daily,omitempty"`
}

// PinnedTape is another session of a name that the runs are on.
type PinnedTape struct {
	store.TapeRef `json:",inline"`
	// NearSplit marks one that may be read to tell whether prices show a split. No bus names it for that.
	NearSplit bool `json:"near_split,omitzero"`
}

// Pin lists what a store now holds for runs on some tapes, which are in order of date. It leaves out
// what cannot concern them, so that other data in the store changes nothing.
func Pin(ctx context.Context, s *store.Store, own []*store.Tape) (*Pinned, error) {
	pinned := new(Pinned)
	if err := pinned.addSymbols(ctx, s, own); err != nil {
		return nil, err
	}
	stored, err := s.Tapes(ctx)
	if err != nil {
		return nil, err
	}
	ownSeries := map[string]bool{}
	for _, t := range own {
		series, _ := SeriesOf(t.Name, t.Header.Date)
		ownSeries[series] = true
	}
	nearSplit, err := pinned.datesNearSplits(own[0].Header.Date)
	if err != nil {
		return nil, err
	}
	last := own[len(own)-1].Header.Date
	for _, t := range stored {
		date := t.Header.Date
		if series, dated := SeriesOf(t.Name, date); dated && ownSeries[series] && t.Seal != nil && (date <= last || nearSplit[date]) {
			pinned.Tapes = append(pinned.Tapes, PinnedTape{t.Ref(), nearSplit[date]})
		}
	}
	return pinned, nil
}

// addSymbols adds the actions and daily bars of the symbols that the tapes list.
func (p *Pinned) addSymbols(ctx context.Context, s *store.Store, own []*store.Tape) error {
	actions, err := s.AllActions(ctx)
	if err != nil {
		return err
	}
	daily, err := s.DailyEntries(ctx)
	if err != nil {
		return err
	}
	absent := map[string]bool{}
	for _, file := range actions {
		absent[file.Symbol] = true
	}
	for _, entry := range daily {
		absent[entry.Symbol] = true
	}
	for _, t := range own {
		if err := strikeListed(ctx, loop.Stored(s, t), absent); err != nil {
			return fmt.Errorf("read the tape %s: %w", t.Name, err)
		}
	}
	p.Actions = slices.DeleteFunc(actions, func(file *bus.ActionFile) bool { return absent[file.Symbol] })
	for _, entry := range daily {
		if !absent[entry.Symbol] {
			p.Daily = append(p.Daily, bus.DailyBars{Symbol: entry.Symbol, ID: entry.ID})
		}
	}
	slices.SortFunc(p.Actions, func(a, b *bus.ActionFile) int { return strings.Compare(a.Symbol, b.Symbol) })
	slices.SortFunc(p.Daily, func(a, b bus.DailyBars) int { return strings.Compare(a.Symbol, b.Symbol) })
	return nil
}

// strikeListed deletes from a set the symbols that a tape lists, and the underlyings of its options.
// It reads only until the set is empty.
func strikeListed(ctx context.Context, source loop.Source, symbols map[string]bool) error {
	if len(symbols) == 0 {
		return nil
	}
	var decoder tape.Decoder
	var block tape.Block
	for piece, err := range source.Pieces(ctx) {
		if err == nil && piece.Block != nil {
			err = decoder.Decode(piece.Block, &block)
		}
		if err != nil {
			return err
		}
		for _, listed := range block.Listed {
			delete(symbols, listed.Symbol)
			delete(symbols, listed.Underlying)
		}
		if len(symbols) == 0 {
			break
		}
	}
	return nil
}

// datesNearSplits returns the dates that a library may read for the splits that follow a first day.
func (p *Pinned) datesNearSplits(first instrument.Date) (map[instrument.Date]bool, error) {
	near := map[instrument.Date]bool{}
	for _, file := range p.Actions {
		for _, action := range file.Actions {
			if action.Split.None() || action.Date <= first.String() {
				continue
			}
			var split instrument.Date
			if err := split.UnmarshalText([]byte(action.Date)); err != nil {
				return nil, err
			}
			for date := split - nearDays; date < split+nearDays; date++ {
				near[date] = true
			}
		}
	}
	return near, nil
}

// Library returns the history of runs on some tapes. The finder supplies what is listed by id.
func (p *Pinned) Library(own []loop.Source, finder loop.Finder) loop.Library {
	return &library{files: pinnedFiles{p, finder}, own: own}
}

type pinnedFiles struct {
	*Pinned
	finder loop.Finder
}

func (f pinnedFiles) sealedTape(ctx context.Context, name string) (*loop.Source, error) {
	i, found := slices.BinarySearchFunc(f.Tapes, name, func(t PinnedTape, name string) int { return strings.Compare(t.Name, name) })
	if !found {
		return nil, nil
	}
	source, err := f.finder.Tape(ctx, f.Tapes[i].ID)
	if err != nil {
		return nil, fmt.Errorf("the grid's history has the tape %.80q: %w", name, err)
	}
	return &source, nil
}

func (f pinnedFiles) actionFile(_ context.Context, symbol string) (*bus.ActionFile, error) {
	i, found := slices.BinarySearchFunc(f.Actions, symbol, func(file *bus.ActionFile, symbol string) int { return strings.Compare(file.Symbol, symbol) })
	if !found {
		return nil, nil
	}
	return f.Actions[i], nil
}

func (f pinnedFiles) dailyBars(ctx context.Context, symbol string) (*tape.Daily, error) {
	i, found := slices.BinarySearchFunc(f.Daily, symbol, func(bars bus.DailyBars, symbol string) int { return strings.Compare(bars.Symbol, symbol) })
	if !found {
		return nil, nil
	}
	daily, err := f.finder.DailyByID(ctx, f.Daily[i].ID)
	if err != nil {
		return nil, fmt.Errorf("the grid's history has daily bars of %.40q: %w", symbol, err)
	}
	return daily, nil
}

// Pasts returns a function that hashes the part of the list which a run can read, given its tapes.
// Sessions that are loaded later leave the hash of an earlier run as it is.
func (p *Pinned) Pasts() (func(own []*store.Tape) canon.Hash, error) {
	common := Pinned{Actions: p.Actions, Daily: p.Daily}
	// A series' names are in order of date, so each tape's hash can cover all before it.
	through, latest := map[string]canon.Hash{}, map[string]canon.Hash{}
	for _, t := range p.Tapes {
		if t.NearSplit {
			common.Tapes = append(common.Tapes, t)
		}
		series, _ := SeriesOf(t.Name, 0)
		latest[series] = bus.MergedID([]canon.Hash{latest[series], t.ID})
		through[t.Name] = latest[series]
	}
	shared, err := canon.ID(common)
	return func(own []*store.Tape) canon.Hash {
		past, last := []canon.Hash{shared}, own[len(own)-1].Header.Date
		seen := map[string]bool{}
		for _, t := range own {
			series, _ := SeriesOf(t.Name, t.Header.Date)
			if seen[series] {
				continue
			}
			seen[series] = true
			if hash, found := through[series+dateSuffix(last)]; found {
				past = append(past, hash)
			} else {
				past = append(past, latest[series])
			}
		}
		return bus.MergedID(past)
	}, err
}
