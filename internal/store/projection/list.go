package projection

import (
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/projector"
)

// Entry is one run in a list.
type Entry struct {
	Name    string         `json:"name"`
	State   store.RunState `json:"state"`
	Created time.Time      `json:"created"`
	Grid    string         `json:"grid,omitzero"`
	Tapes   []string       `json:"tapes"`
	RunID   canon.Hash     `json:"run_id,omitzero"`
	// Digest is nil for a run that has no events, or whose bus is unsound; Error then says how.
	*Digest
	Error           string `json:"error,omitzero"`
	EvidenceRemoved bool   `json:"evidence_removed,omitzero"`
}

// List describes every run, oldest first, or only those of a grid if one is named.
func List(ctx context.Context, s *store.Store, grid string) ([]Entry, error) {
	runs, err := s.Runs(ctx)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for _, run := range runs {
		if grid != "" && run.Grid != grid {
			continue
		}
		entry, err := Describe(ctx, s, run)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// Describe returns a run's entry. It reads the bus only if the run has no Result.
func Describe(ctx context.Context, s *store.Store, run *store.Run) (Entry, error) {
	entry := Entry{Name: run.Name, State: run.State, Created: run.Created, Grid: run.Grid, RunID: run.Chain.Head, EvidenceRemoved: run.EvidenceRemoved}
	for _, ref := range run.Tapes {
		entry.Tapes = append(entry.Tapes, ref.Name)
	}
	var err error
	if entry.Digest, err = KeptDigest(run); entry.Digest != nil || err != nil {
		return entry, err
	}
	blotter, err := Blotter(ctx, s, run)
	switch {
	case err == nil:
		entry.Digest = NewDigest(&blotter.Summary)
	case unsound(err):
		entry.Error = err.Error()
	case !errors.Is(err, projector.ErrEmpty) && !errors.Is(err, store.ErrRemoved):
		return entry, err
	}
	return entry, nil
}

// unsound tells a fault of one run's record from a fault of the connection, which no run escapes.
func unsound(err error) bool {
	_, faulty := errors.AsType[*bus.Fault](err)
	return faulty || errors.Is(err, store.ErrDamaged) || errors.Is(err, bus.ErrNewerFormat)
}

// Remove frees runs. Each tombstone keeps its run's digest, so that a bad result cannot be made to
// vanish. If before is not nil, it is called for each run just before its removal, on any goroutine.
func Remove(ctx context.Context, s *store.Store, before func(*store.Run) error, runs ...*store.Run) error {
	return s.RemoveRuns(ctx, runs, func(run *store.Run) (jsontext.Value, error) {
		if before != nil {
			if err := before(run); err != nil {
				return nil, err
			}
		}
		if len(run.Result) > 0 {
			return run.Result, nil
		}
		entry, err := Describe(ctx, s, run)
		if err != nil || entry.Digest == nil {
			return nil, err
		}
		return canon.Marshal(entry.Digest)
	})
}
