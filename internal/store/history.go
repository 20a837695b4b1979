package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/tape"
	"github.com/windhover-sim/windhover/streams"
)

// Actions returns a share's splits and dividends, or nil if it has no file.
func (s *Store) Actions(ctx context.Context, symbol string) (*bus.ActionFile, error) {
	return get[bus.ActionFile](ctx, s.actions, symbol)
}

// AllActions returns every share's file.
func (s *Store) AllActions(ctx context.Context) ([]*bus.ActionFile, error) {
	return list[bus.ActionFile](ctx, s.actions)
}

// ChangeActions replaces each share's file with what change makes of it. Nil stands for no file.
// Runs keep on their buses what they have read, so any may change.
func (s *Store) ChangeActions(ctx context.Context, symbols []string, change func(symbol string, old *bus.ActionFile) *bus.ActionFile) error {
	err := inParallel(ctx, symbols, func(ctx context.Context, symbol string) error {
		return update(ctx, s.actions, symbol, func(old *bus.ActionFile) (*bus.ActionFile, error) { return change(symbol, old), nil })
	})
	if err != nil {
		return err
	}
	return s.actions.Compact(ctx)
}

// DailyEntry is what the index knows of one symbol's daily bars.
type DailyEntry struct {
	Symbol string          `json:"symbol"`
	ID     canon.Hash      `json:"id"`
	Bars   int             `json:"bars"`
	First  instrument.Date `json:"first"`
	Last   instrument.Date `json:"last"`
	// Replaced holds the ids of earlier versions, which are kept while a run names them.
	Replaced []canon.Hash `json:"replaced,omitempty"`
}

// DailyEntries lists the symbols that have daily bars.
func (s *Store) DailyEntries(ctx context.Context) ([]*DailyEntry, error) {
	entries, err := list[DailyEntry](ctx, s.dailyIndex)
	return slices.DeleteFunc(entries, func(entry *DailyEntry) bool { return entry.Bars == 0 }), err
}

// Daily returns a symbol's daily bars, or nil.
func (s *Store) Daily(ctx context.Context, symbol string) (*tape.Daily, error) {
	entry, err := get[DailyEntry](ctx, s.dailyIndex, symbol)
	if err != nil || entry == nil || entry.Bars == 0 {
		return nil, err
	}
	return s.DailyByID(ctx, entry.ID)
}

// DailyByID returns the daily bars that have an id, even if others have since replaced them.
func (s *Store) DailyByID(ctx context.Context, id canon.Hash) (*tape.Daily, error) {
	entry, err := s.dailyBars.Get(ctx, id.String())
	switch {
	case err != nil:
		return nil, err
	case len(entry.Value) == 0:
		return nil, refuse(ErrNotFound, "no daily bars in %s have the id %s; load them with `ingest load`", s.conn.Where(), id.Short())
	case canon.Sum(entry.Value) != id:
		return nil, fmt.Errorf("the daily bars %s: %w: they do not have their id", id.Short(), ErrDamaged)
	}
	return tape.DecodeDaily(entry.Value)
}

// ChangeDaily replaces each symbol's daily bars with what change makes of them, which must be in order of date.
func (s *Store) ChangeDaily(ctx context.Context, symbols []string, change func(symbol string, old []tape.DailyBar) []tape.DailyBar) error {
	err := inParallel(ctx, symbols, func(ctx context.Context, symbol string) error {
		return update(ctx, s.dailyIndex, symbol, func(entry *DailyEntry) (*DailyEntry, error) {
			old := &tape.Daily{}
			if entry == nil {
				entry = &DailyEntry{}
			} else if kept, err := s.DailyByID(ctx, entry.ID); err == nil {
				old = kept
			} else if !errors.Is(err, ErrNotFound) && !errors.Is(err, ErrDamaged) { // loading them again mends those
				return nil, err
			}
			return s.putDaily(ctx, symbol, entry, change(symbol, old.Bars))
		})
	})
	if err != nil {
		return err
	}
	return s.freeDaily(ctx)
}

func (s *Store) putDaily(ctx context.Context, symbol string, old *DailyEntry, bars []tape.DailyBar) (*DailyEntry, error) {
	entry := &DailyEntry{Symbol: symbol, Bars: len(bars), Replaced: old.Replaced}
	if old.Bars > 0 {
		entry.Replaced = append(entry.Replaced, old.ID)
	}
	if len(bars) == 0 {
		return entry, nil
	}
	data := tape.EncodeDaily(bars)
	entry.ID, entry.First, entry.Last = canon.Sum(data), bars[0].Date, bars[len(bars)-1].Date
	entry.Replaced = slices.DeleteFunc(entry.Replaced, func(id canon.Hash) bool { return id == entry.ID })
	return entry, s.setDailyBars(ctx, entry.ID, data)
}

func (s *Store) setDailyBars(ctx context.Context, id canon.Hash, data []byte) error {
	_, err := s.dailyBars.Update(ctx, id.String(), func(entry streams.Entry) ([]byte, error) {
		if slices.Equal(entry.Value, data) {
			return nil, streams.ErrUnchanged
		}
		return data, nil
	})
	return err
}

// freeDaily removes the replaced versions that no run names, and that no symbol has as its own.
func (s *Store) freeDaily(ctx context.Context) error {
	entries, err := list[DailyEntry](ctx, s.dailyIndex)
	if err != nil {
		return err
	}
	wanted, untidy := map[string]bool{}, map[string]bool{}
	for _, entry := range entries {
		if wanted[entry.ID.Short()] = true; len(entry.Replaced) > 0 || entry.Bars == 0 {
			untidy[entry.Symbol] = true
		}
	}
	if len(untidy) == 0 {
		return nil
	}
	runs, err := s.Runs(ctx)
	for _, run := range runs {
		for _, id := range run.History {
			wanted[id] = true
		}
	}
	if err == nil {
		err = inParallel(ctx, slices.Collect(maps.Keys(untidy)), func(ctx context.Context, symbol string) error {
			return update(ctx, s.dailyIndex, symbol, func(entry *DailyEntry) (*DailyEntry, error) { return s.dropReplaced(ctx, entry, wanted) })
		})
	}
	if err != nil {
		return err
	}
	return errors.Join(s.dailyIndex.Compact(ctx), s.dailyBars.Compact(ctx))
}

func (s *Store) dropReplaced(ctx context.Context, entry *DailyEntry, wanted map[string]bool) (_ *DailyEntry, err error) {
	if entry == nil {
		return nil, nil
	}
	entry.Replaced = slices.DeleteFunc(entry.Replaced, func(id canon.Hash) bool {
		if !wanted[id.Short()] {
			err = errors.Join(err, s.setDailyBars(ctx, id, nil))
		}
		return !wanted[id.Short()]
	})
	if entry.Bars+len(entry.Replaced) == 0 {
		return nil, err
	}
	return entry, err
}

// withHistory returns a list of short ids with those added that the events name.
func withHistory(ids []string, events []bus.Event) []string {
	for i := range events {
		if history := events[i].History; history != nil {
			for _, id := range history.Tapes {
				ids = append(ids, id.Short())
			}
			for _, daily := range history.Daily {
				ids = append(ids, daily.ID.Short())
			}
		}
	}
	return ids
}

// noteHistory adds to a run's record the short ids of what it has read.
func (r *Run) noteHistory(ids []string) {
	r.History = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.History, ids))))
}

func get[T any](ctx context.Context, table *streams.Table, name string) (*T, error) {
	entry, err := table.Get(ctx, streams.Token(name))
	if err != nil {
		return nil, err
	}
	return decodeOrNil[T](entry)
}

func decodeOrNil[T any](entry streams.Entry) (*T, error) {
	if len(entry.Value) == 0 {
		return nil, nil
	}
	record := new(T)
	return record, decode(entry, record)
}

func list[T any](ctx context.Context, table *streams.Table) ([]*T, error) {
	entries, err := table.List(ctx, "")
	records := make([]*T, len(entries))
	for i, entry := range entries {
		if records[i], err = decodeOrNil[T](entry); err != nil {
			return nil, err
		}
	}
	return records, err
}

// update writes only what has changed. Nil stands for no record.
func update[T any](ctx context.Context, table *streams.Table, name string, change func(*T) (*T, error)) error {
	_, err := table.Update(ctx, streams.Token(name), func(entry streams.Entry) (value []byte, err error) {
		record, err := decodeOrNil[T](entry)
		if err == nil {
			record, err = change(record)
		}
		if err == nil && record != nil {
			value, err = encode(record)
		}
		if err == nil && slices.Equal(value, entry.Value) {
			err = streams.ErrUnchanged
		}
		return value, err
	})
	return err
}

func inParallel(ctx context.Context, names []string, do func(context.Context, string) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(ParallelWrites)
	for _, name := range names {
		group.Go(func() error { return do(ctx, name) })
	}
	return group.Wait()
}
