package audit

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/run/loop"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/tape"
)

// holder keeps tapes and daily bars, and finds them by the ids that they claim.
type holder interface {
	day(ctx context.Context, id canon.Hash) (day, error)
	DailyByID(ctx context.Context, id canon.Hash) (*tape.Daily, error)
}

// identifier is the loop.Finder of a deep audit. It gives only tapes whose ids it has recomputed.
type identifier struct {
	*Auditor
	holder
	tapes int
}

func (i *identifier) Tape(ctx context.Context, id canon.Hash) (loop.Source, error) {
	found, err := i.day(ctx, id)
	if err == nil {
		err = i.check(ctx, found)
	}
	return found.Source, err
}

func (i *identifier) check(ctx context.Context, d day) error {
	if d.ID == (canon.Hash{}) {
		return nil
	}
	check, _ := i.identified.LoadOrStore(d.key, sync.OnceValue(func() error { return d.identify(ctx) }))
	if err := check.(func() error)(); err != nil {
		return fmt.Errorf("the tape of %s: %w", d.Header.Date, err)
	}
	i.tapes++
	return nil
}

// storeHolder is a store as a holder.
type storeHolder struct{ *run.Finder }

func (h storeHolder) day(ctx context.Context, id canon.Hash) (day, error) {
	t, err := h.TapeByID(ctx, id)
	if err != nil {
		return day{}, err
	}
	return storedDay(h.Store, t), nil
}

func (e *Export) day(ctx context.Context, id canon.Hash) (day, error) {
	switch held := e.tapes[id]; {
	case id == canon.Hash{}:
		return day{}, errors.New("the file names a tape without an id")
	case held != nil:
		return day{Source: loop.Source{Header: held.Header, Name: id.Short(), ID: id, Pieces: e.pieces(held)}, key: tapeEntry(id)}, nil
	}
	return ownCopy(e, "tape "+id.Short(), func(own storeHolder) (day, error) { return own.day(ctx, id) })
}

// DailyByID returns daily bars from the file, or for a public one from the Store.
func (e *Export) DailyByID(ctx context.Context, id canon.Hash) (*tape.Daily, error) {
	name := dailyEntry(id)
	if e.entries[name] == nil {
		return ownCopy(e, "the daily bars "+id.Short(), func(own storeHolder) (*tape.Daily, error) { return own.DailyByID(ctx, id) })
	}
	data, err := e.readWhole(name, maxDailyBytes)
	if err != nil {
		return nil, err
	} else if canon.Sum(data) != id {
		return nil, fmt.Errorf("%s was changed: it does not have its id", name)
	}
	daily, err := tape.DecodeDaily(data)
	return daily, inEntry(name, err)
}

// ownCopy looks in the Store for what a public export leaves out.
func ownCopy[T any](e *Export, what string, find func(storeHolder) (T, error)) (found T, err error) {
	if !e.Manifest.Public {
		return found, fmt.Errorf("the file lacks %s", what)
	}
	if e.Store != nil {
		e.findOnce.Do(func() { e.finder.Store = e.Store })
		if found, err = find(storeHolder{&e.finder}); !errors.Is(err, store.ErrNotFound) {
			return found, err
		}
	}
	return found, fmt.Errorf("%w; load your own copy of %s with `ingest load`, and verify again", errWithheld, what)
}

// addHistory writes the earlier tapes and the daily bars that a bus names.
func (e *Exporter) addHistory(ctx context.Context, recorded *loop.Recording) error {
	if e.Manifest.Public {
		return nil
	}
	for _, event := range recorded.Histories {
		for _, id := range event.History.Tapes {
			if err := e.addTapeByID(ctx, id); err != nil {
				return err
			}
		}
		for _, named := range event.History.Daily {
			if err := e.addDaily(ctx, named.ID); err != nil {
				return err
			}
		}
	}
	return nil
}

// addPinned writes what a grid's runs may have looked at and not used, which no bus names. What has
// left the store was needed by none of them, or else the export will not verify.
func (e *Exporter) addPinned(ctx context.Context) error {
	if e.Manifest.Public || e.Manifest.Design == nil {
		return nil
	}
	for _, pinned := range e.Manifest.Design.Histories {
		for _, t := range pinned.Tapes {
			if !t.NearSplit {
				continue
			}
			if err := e.addTapeByID(ctx, t.ID); err != nil && !errors.Is(err, store.ErrNotFound) {
				return err
			}
		}
		for _, bars := range pinned.Daily {
			if err := e.addDaily(ctx, bars.ID); err != nil && !errors.Is(err, store.ErrNotFound) {
				return err
			}
		}
	}
	return nil
}

func (e *Exporter) addTapeByID(ctx context.Context, id canon.Hash) error {
	t, err := e.finder.TapeByID(ctx, id)
	if err != nil {
		return err
	}
	return e.addTape(ctx, t)
}

func (e *Exporter) addDaily(ctx context.Context, id canon.Hash) error {
	if e.written[id] {
		return nil
	}
	daily, err := e.store.DailyByID(ctx, id)
	if err != nil {
		return err
	}
	e.written[id] = true
	return e.addEntry(dailyEntry(id), tape.EncodeDaily(daily.Bars))
}
