package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/streams"
)

// RunState says how far a run has got.
type RunState string

// The states of a run.
const (
	// Unfinished covers a run that is going on and one that stopped and can be resumed.
	Unfinished RunState = "unfinished"
	Settled    RunState = "settled"
	// Removed marks a tombstone: the record stays, and the bus and evidence are gone.
	Removed RunState = "removed"
)

// TapeRef names one tape of a run. ID is zero if the tape was open when the run began.
type TapeRef struct {
	Name string     `json:"name"`
	ID   canon.Hash `json:"id,omitzero"`
}

// Halt says that nothing is making an unfinished run. A driver that was killed leaves none.
type Halt struct {
	// Problem is why the run failed. It is empty if the run was only interrupted.
	Problem string `json:"problem,omitzero"`
}

// Run is what the index knows of a run. None of it is graded.
type Run struct {
	Name  string    `json:"name"`
	Tapes []TapeRef `json:"tapes"`
	// History holds the short ids of the earlier tapes and daily bars that the bus names, so that they are kept.
	History []string `json:"history,omitempty"`
	// Grid names the grid that the run belongs to, if any.
	Grid string `json:"grid,omitzero"`
	// Spec is the driver's own: what it needs to resume.
	Spec jsontext.Value `json:"launch,omitzero"`

	Created time.Time `json:"created"`
	State   RunState  `json:"state"`
	Halt    *Halt     `json:"halt,omitzero"`
	// Chain is the end of a settled bus. Its head is the run id.
	Chain bus.Chain `json:"chain,omitzero"`
	// Result is a small digest for lists, given by whoever settled or removed the run.
	Result          jsontext.Value `json:"result,omitzero"`
	EvidenceRemoved bool           `json:"evidence_removed,omitzero"`
	// Lost marks the tombstone of a run that a repair could not save.
	Lost bool `json:"lost,omitzero"`

	// Generation tells the run from earlier ones of its name that were removed.
	Generation uint64 `json:"generation,omitzero"`
	// End is where a settled bus ends in its log.
	End streams.Position `json:"end,omitzero"`

	revision streams.Position
	// fresh says that this process created the run.
	fresh bool
}

// key names the run's bus, evidence and projection, and its tombstone once the name is reused.
func (r *Run) key() string { return fmt.Sprintf("%s.%d", streams.Token(r.Name), r.Generation) }

func (s *Store) putRun(ctx context.Context, key string, run *Run, revision streams.Position) (streams.Position, error) {
	value, err := encodeRun(run)
	if err != nil {
		return revision, err
	}
	return s.runIndex.Put(ctx, key, value, revision)
}

// lookUp returns a name's record, whose State is empty if there is none.
func (s *Store) lookUp(ctx context.Context, name string) (*Run, error) {
	if err := CheckName("run", name); err != nil {
		return nil, err
	}
	entry, err := s.runIndex.Get(ctx, streams.Token(name))
	if err != nil {
		return nil, err
	}
	return decodeRun(entry)
}

// CreateRun records a run with the draft's Name, Tapes, Grid and Spec. If a run has the name
// already, it returns that one and created is false. A removed run's name can be used again.
func (s *Store) CreateRun(ctx context.Context, draft Run) (run *Run, created bool, err error) {
	for {
		old, err := s.lookUp(ctx, draft.Name)
		if err != nil || old.State == Unfinished || old.State == Settled {
			return old, false, err
		}
		run = &Run{
			Name: draft.Name, Tapes: draft.Tapes, Grid: draft.Grid, Spec: draft.Spec,
			Created: time.Now().UTC(), State: Unfinished, fresh: true,
		}
		if old.State == Removed {
			run.Generation = old.Generation + 1
			if err := s.moveTombstone(ctx, old); err != nil {
				return nil, false, err
			}
		}
		if run.revision, err = s.putRun(ctx, streams.Token(run.Name), run, old.revision); !errors.Is(err, ErrConflict) {
			return run, err == nil, err
		}
	}
}

// moveTombstone copies a tombstone to a key of its own, before its name is used again.
func (s *Store) moveTombstone(ctx context.Context, old *Run) error {
	if _, err := s.putRun(ctx, old.key(), old, streams.Position{}); !errors.Is(err, ErrConflict) {
		return err
	}
	return nil
}

// Run looks a run up by its name or, failing that, by its run id or at least 8 digits of it. For
// a removed run it returns the tombstone and ErrRemoved.
func (s *Store) Run(ctx context.Context, name string) (*Run, error) {
	run, err := s.lookUp(ctx, name)
	switch {
	case err != nil:
		return nil, err
	case run.State == Removed:
		return run, removed(run)
	case run.State != "":
		return run, nil
	}
	runs, err := s.Runs(ctx)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, run := range runs {
		if len(name) >= 8 && run.State == Settled && strings.HasPrefix(run.Chain.Head.String(), name) {
			return run, nil
		}
		names = append(names, run.Name)
	}
	return nil, s.notFound("run", name, "projector ls", names)
}

func removed(run *Run) error {
	if run.Lost {
		return refuse(ErrRemoved, "run %q was lost when the store was damaged, and only its tombstone is left", run.Name)
	}
	return refuse(ErrRemoved, "run %q was removed, and only its tombstone is left", run.Name)
}

// Runs lists every run, tombstones included, oldest first.
func (s *Store) Runs(ctx context.Context) ([]*Run, error) {
	entries, err := s.runIndex.List(ctx, "")
	runs, seen := make([]*Run, 0, len(entries)), make(map[string]bool, len(entries))
	for _, entry := range entries {
		run, err := decodeRun(entry)
		if err != nil {
			return nil, err
		}
		// A tombstone is under two keys from when it is moved until its name is taken again.
		if key := run.key(); !seen[key] {
			runs, seen[key] = append(runs, run), true
		}
	}
	slices.SortStableFunc(runs, func(a, b *Run) int { return a.Created.Compare(b.Created) })
	return runs, err
}

// WatchRuns calls visit with every run, and then with each one that is created, settled or
// removed, until the context ends or visit fails. FollowBus gives a run's commits.
func (s *Store) WatchRuns(ctx context.Context, visit func(*Run) error) error {
	return s.runIndex.Watch(ctx, "", func(entry streams.Entry) error {
		run, err := decodeRun(entry)
		if err != nil {
			return err
		}
		return visit(run)
	})
}

// changeRun applies a change to the latest record of a run, and leaves the result in run.
func (s *Store) changeRun(ctx context.Context, run *Run, change func(*Run)) error {
	for latest := *run; ; {
		if latest.State == Removed || latest.Generation != run.Generation {
			return removed(run)
		}
		change(&latest)
		revision, err := s.putRun(ctx, streams.Token(run.Name), &latest, latest.revision)
		if err == nil {
			*run = latest
			run.revision = revision
		}
		if !errors.Is(err, ErrConflict) {
			return inRun(run, err)
		}
		current, err := s.lookUp(ctx, run.Name)
		if err != nil {
			return err
		}
		latest = *current
	}
}

// SetSpec replaces a run's Spec. The rest of run stays as the caller last saw it, even if
// another process has settled it since.
func (s *Store) SetSpec(ctx context.Context, run *Run, spec jsontext.Value) error {
	run.Spec = spec
	return s.changeRun(ctx, new(*run), func(r *Run) { r.Spec = spec })
}

// SetHalt replaces the Halt of a run that is still unfinished. Nil says that it is going on again.
func (s *Store) SetHalt(ctx context.Context, run *Run, halt *Halt) error {
	run.Halt = halt
	return s.changeRun(ctx, new(*run), func(r *Run) {
		if r.State == Unfinished {
			r.Halt = halt
		}
	})
}

// RemoveRun frees a run's bus, evidence and projection, and leaves its record as a tombstone, with
// result as its Result unless that is nil. Removing a tombstone finishes a removal that was cut short.
func (s *Store) RemoveRun(ctx context.Context, run *Run, result jsontext.Value) error {
	return s.RemoveRuns(ctx, []*Run{run}, func(*Run) (jsontext.Value, error) { return result, nil })
}

// ParallelWrites keeps the server busy while each write waits for the disk.
const ParallelWrites = 16

// RemoveRuns is RemoveRun of many. It calls result for each, on any goroutine, just before its removal.
func (s *Store) RemoveRuns(ctx context.Context, runs []*Run, result func(*Run) (jsontext.Value, error)) error {
	group, burying := errgroup.WithContext(ctx)
	group.SetLimit(ParallelWrites)
	keys := make([]string, len(runs))
	for i, run := range runs {
		keys[i] = run.key()
		group.Go(func() error {
			if err := burying.Err(); err != nil {
				return err
			}
			value, err := result(run)
			if err != nil {
				return err
			}
			return s.bury(burying, run, value)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, logs := range []*streams.Logs{s.buses, s.evidence, s.projections} {
		if err := logs.RemoveAll(ctx, keys); err != nil {
			return err
		}
	}
	return nil
}

// bury makes a run's record a tombstone, unless it is one.
func (s *Store) bury(ctx context.Context, run *Run, result jsontext.Value) error {
	err := s.changeRun(ctx, run, func(r *Run) {
		r.State, r.EvidenceRemoved, r.End, r.History = Removed, true, streams.Position{}, nil
		if result != nil {
			r.Result = result
		}
		// With a result, nothing more is needed of how the run was started.
		if r.Result != nil {
			r.Spec = nil
		}
	})
	if errors.Is(err, ErrRemoved) {
		return nil
	}
	return err
}

// inRun says which run an error from the log concerns.
func inRun(run *Run, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("run %s: %w", run.Name, err)
}
