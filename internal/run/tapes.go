package run

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/run/loop"
	"github.com/windhover-sim/windhover/internal/store"
)

// ErrNoTape refuses a run of no days.
var ErrNoTape = errkind.Errorf("a run needs a tape; give --tape with a file, or a name from `ingest ls`")

// FindTapes returns the tape with a name or an id, or all whose names match a glob.
func FindTapes(ctx context.Context, s *store.Store, pattern string) ([]*store.Tape, error) {
	if !strings.ContainsAny(pattern, "*?[") {
		tape, err := s.Tape(ctx, pattern)
		if err != nil {
			return nil, err
		}
		return []*store.Tape{tape}, nil
	}
	if err := store.CheckName("tape", pattern); err != nil {
		return nil, err
	}
	if tape, err := s.TapeNamed(ctx, pattern); err != nil {
		return nil, err
	} else if tape != nil {
		return []*store.Tape{tape}, nil
	}
	if _, err := path.Match(pattern, ""); err != nil {
		return nil, errkind.BadInput.Errorf("%q is not a glob; use *, ? and [a-z]", pattern)
	}
	tapes, err := s.TapesNamed(ctx, func(name string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
	if err == nil && len(tapes) == 0 {
		err = errkind.BadInput.Errorf("no tape's name matches %q; `ingest ls` lists them", pattern)
	}
	return tapes, err
}

// listingPays is the number of tapes from which the index is listed, sooner than each entry read.
const listingPays = 32

// TapesOf returns a run's tapes.
func TapesOf(ctx context.Context, s *store.Store, run *store.Run) ([]*store.Tape, error) {
	tapes, named := make([]*store.Tape, len(run.Tapes)), map[string]*store.Tape{}
	if len(tapes) >= listingPays {
		for _, ref := range run.Tapes {
			named[ref.Name] = nil
		}
		all, err := s.TapesNamed(ctx, func(name string) bool { _, own := named[name]; return own })
		if err != nil {
			return nil, err
		}
		for _, tape := range all {
			named[tape.Name] = tape
		}
	}
	for i, ref := range run.Tapes {
		tape, err := named[ref.Name], error(nil)
		if tape == nil {
			tape, err = s.Tape(ctx, ref.Name)
		}
		if ref.ID != (canon.Hash{}) && (errors.Is(err, store.ErrNotFound) || err == nil && !refersTo(ref, tape)) {
			tape, err = s.TapeByID(ctx, ref.ID)
		}
		if err != nil {
			return nil, err
		}
		tapes[i] = tape
	}
	return tapes, nil
}

// SourcesOf returns stored tapes as the loop reads them.
func SourcesOf(s *store.Store, tapes []*store.Tape) []loop.Source {
	sources := loop.StoredSoFar(s, tapes...)
	for i, tape := range tapes {
		if tape.Seal == nil {
			sources[i] = loop.Stored(s, tape)
		}
	}
	return sources
}

func refsOf(tapes []*store.Tape) []store.TapeRef {
	refs := make([]store.TapeRef, len(tapes))
	for i, tape := range tapes {
		refs[i] = tape.Ref()
	}
	return refs
}

// refersTo goes by id, or by name for a tape that was still open.
func refersTo(ref store.TapeRef, tape *store.Tape) bool {
	if ref.ID == (canon.Hash{}) {
		return ref.Name == tape.Name
	}
	return ref.ID == tape.Ref().ID
}

// names lists tapes, and of many only the two ends.
func names(refs []store.TapeRef) string {
	list := make([]string, len(refs))
	for i, ref := range refs {
		list[i] = ref.Name
	}
	if len(list) > 4 {
		list = slices.Replace(list, 2, len(list)-1, "...")
	}
	return strings.Join(list, ", ")
}
