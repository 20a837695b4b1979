package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/tape"
	"github.com/windhover-sim/windhover/streams"
)

// abandonedAfter is how long a load may store nothing before its remains are cleaned away.
const abandonedAfter = time.Hour

// Tape is what the index knows of a tape.
type Tape struct {
	Name   string      `json:"name"`
	Header tape.Header `json:"header"`
	// Seal is nil while a live tape is open.
	Seal *tape.Seal `json:"seal,omitzero"`
	// Bytes is the size of a sealed tape's blocks.
	Bytes   int64     `json:"bytes,omitzero"`
	Created time.Time `json:"created"`
	// UnlabelledMs is the step of any levels or quotes on a grid whose load was not told whether they stood at their times.
	UnlabelledMs int64 `json:"unlabelled_ms,omitzero"`

	// Log is the key of the tape's records. End and SummaryEnd are set by the seal.
	Log        string           `json:"log"`
	End        streams.Position `json:"end,omitzero"`
	SummaryKey string           `json:"summary,omitzero"`
	SummaryEnd streams.Position `json:"summary_end,omitzero"`
}

// Ref returns how a run refers to the tape.
func (t *Tape) Ref() TapeRef {
	if t.Seal == nil {
		return TapeRef{Name: t.Name}
	}
	return TapeRef{Name: t.Name, ID: t.Seal.ID}
}

// tapeSlot is a name's entry in the index. Loads are listed beside the tape so that finishing one
// and giving it up for dead are compare-and-swaps of one key, and cannot both happen.
type tapeSlot struct {
	Tape  *Tape  `json:"tape,omitzero"`
	Loads []load `json:"loads,omitempty"`
}

type load struct {
	Log   string    `json:"log"`
	Began time.Time `json:"began"`
}

func (s *tapeSlot) decode(entry streams.Entry) error {
	if err := decode(entry, s); err != nil || s.Tape == nil {
		return err
	}
	return inTape(s.Tape.Name, s.Tape.Header.CheckFormat())
}

func (s *tapeSlot) dropLoad(log string) (found bool) {
	before := len(s.Loads)
	s.Loads = slices.DeleteFunc(s.Loads, func(l load) bool { return l.Log == log })
	return len(s.Loads) < before
}

func (s *Store) changeSlot(ctx context.Context, key string, change func(*tapeSlot) error) error {
	_, err := s.tapeIndex.Update(ctx, key, func(entry streams.Entry) ([]byte, error) {
		var slot tapeSlot
		if err := slot.decode(entry); err != nil {
			return nil, err
		}
		// An empty slot is deleted, so that a compaction can forget its name.
		if err := change(&slot); err != nil || slot.Tape == nil && len(slot.Loads) == 0 {
			return nil, err
		}
		return encode(&slot)
	})
	return err
}

// Tape looks a tape up by its name or, failing that, by its id or at least 8 digits of it.
func (s *Store) Tape(ctx context.Context, name string) (*Tape, error) {
	if err := CheckName("tape", name); err != nil {
		return nil, err
	}
	if t, err := s.TapeNamed(ctx, name); err != nil || t != nil {
		return t, err
	}
	tapes, err := s.Tapes(ctx)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, t := range tapes {
		if len(name) >= 8 && t.Seal != nil && strings.HasPrefix(t.Seal.ID.String(), name) {
			return t, nil
		}
		names = append(names, t.Name)
	}
	return nil, s.notFound("tape", name, "ingest ls", names)
}

// TapeNamed returns the tape of a name, or nil.
func (s *Store) TapeNamed(ctx context.Context, name string) (*Tape, error) {
	entry, err := s.tapeIndex.Get(ctx, streams.Token(name))
	var slot tapeSlot
	if err == nil {
		err = slot.decode(entry)
	}
	return slot.Tape, err
}

// TapeByID returns a sealed tape with that id, whatever its name.
func (s *Store) TapeByID(ctx context.Context, id canon.Hash) (*Tape, error) {
	tapes, err := s.Tapes(ctx)
	if err != nil {
		return nil, err
	}
	for _, t := range tapes {
		if t.Seal != nil && t.Seal.ID == id {
			return t, nil
		}
	}
	return nil, refuse(ErrNotFound, "no tape in %s has the id %s; load it with `ingest load`", s.conn.Where(), id.Short())
}

// slots returns the index, by name.
func (s *Store) slots(ctx context.Context) (map[string]*tapeSlot, error) {
	return slotsOf(s.tapeIndex.List(ctx, ""))
}

func slotsOf(entries []streams.Entry, err error) (map[string]*tapeSlot, error) {
	slots := make(map[string]*tapeSlot, len(entries))
	for _, entry := range entries {
		slot := new(tapeSlot)
		if err := slot.decode(entry); err != nil {
			return nil, err
		}
		slots[streams.TokenText(entry.Key)] = slot
	}
	return slots, err
}

// Tapes lists the sealed and the live tapes, in order of name.
func (s *Store) Tapes(ctx context.Context) ([]*Tape, error) { return tapesIn(s.slots(ctx)) }

// TapesNamed is Tapes for the names that are wanted.
func (s *Store) TapesNamed(ctx context.Context, wanted func(name string) bool) ([]*Tape, error) {
	return tapesIn(slotsOf(s.tapeIndex.Select(ctx, func(key string) bool { return wanted(streams.TokenText(key)) })))
}

func tapesIn(slots map[string]*tapeSlot, err error) ([]*Tape, error) {
	var tapes []*Tape
	for _, slot := range slots {
		if slot.Tape != nil {
			tapes = append(tapes, slot.Tape)
		}
	}
	slices.SortFunc(tapes, func(a, b *Tape) int { return strings.Compare(a.Name, b.Name) })
	return tapes, err
}

// TapeSummary returns the bytes that were stored with the seal, or nil for an open tape.
func (s *Store) TapeSummary(ctx context.Context, t *Tape) ([]byte, error) {
	if t.Seal == nil {
		return nil, nil
	}
	reader := s.tapes.Log(t.SummaryKey).ReadTo(t.SummaryEnd)
	defer reader.Close()
	summary, err := reader.Next(ctx)
	return summary, inTape(t.Name, err)
}

// RemoveTape frees tapes' names and space. If a run refers to any of them, it removes none.
func (s *Store) RemoveTape(ctx context.Context, names ...string) error {
	tapes, err := s.unusedTapes(ctx, names)
	if err != nil {
		return err
	}
	for _, t := range tapes {
		err = s.changeSlot(ctx, streams.Token(t.Name), func(slot *tapeSlot) error {
			if slot.Tape == nil || slot.Tape.Log != t.Log {
				return streams.ErrUnchanged
			}
			slot.Tape = nil
			return nil
		})
		if err != nil {
			return err
		}
	}
	if err := s.sweep(ctx); err != nil {
		return err
	}
	return s.tapeIndex.Compact(ctx)
}

// unusedTapes looks tapes up, and refuses if a run refers to one.
func (s *Store) unusedTapes(ctx context.Context, names []string) ([]*Tape, error) {
	runs, err := s.Runs(ctx)
	if err != nil {
		return nil, err
	}
	users, readers := map[string][]string{}, map[string][]string{}
	for _, run := range runs {
		for _, id := range run.History {
			readers[id] = append(readers[id], run.Name)
		}
		for _, ref := range run.Tapes {
			if run.State != Removed {
				users[ref.Name] = append(users[ref.Name], run.Name)
			}
		}
	}
	tapes := make([]*Tape, len(names))
	for i, name := range names {
		if tapes[i], err = s.Tape(ctx, name); err != nil {
			return nil, err
		}
		if by := slices.Concat(users[tapes[i].Name], readers[tapes[i].Ref().ID.Short()]); len(by) > 0 {
			others := ""
			if len(by) > 1 {
				others = fmt.Sprintf(" and %d more", len(by)-1)
			}
			return nil, refuse(ErrInUse, "tape %q is needed to audit run %q%s, so no tape was removed; first remove the runs with `projector rm`",
				tapes[i].Name, by[0], others)
		}
	}
	return tapes, nil
}

// freeTapes removes tapes' logs, each with its summary.
func (s *Store) freeTapes(ctx context.Context, logs ...string) error {
	for _, log := range logs {
		if err := errors.Join(s.tapes.Log(log).Remove(ctx), s.tapes.RemoveUnder(ctx, log)); err != nil {
			return err
		}
	}
	return nil
}

// sweep gives up on loads that went quiet, and frees every log that the index does not mention.
func (s *Store) sweep(ctx context.Context) error {
	// A log is in the index before it is written, so the logs are listed first.
	keys, err := s.tapes.Keys(ctx)
	if err != nil || len(keys) == 0 {
		return err
	}
	slots, err := s.slots(ctx)
	if err != nil {
		return err
	}
	wanted := map[string]bool{}
	for name, slot := range slots {
		if slot.Tape != nil {
			wanted[slot.Tape.Log] = true
		}
		for _, l := range slot.Loads {
			abandoned, err := s.abandon(ctx, streams.Token(name), l)
			if err != nil {
				return err
			}
			wanted[l.Log] = !abandoned
		}
	}
	for _, key := range keys {
		if owner, _, _ := strings.Cut(key, "."); !wanted[owner] {
			if err := s.tapes.Log(key).Remove(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// abandon takes a load out of the index if it has long stored nothing.
func (s *Store) abandon(ctx context.Context, key string, l load) (abandoned bool, err error) {
	if time.Since(l.Began) < abandonedAfter {
		return false, nil
	}
	written, err := s.tapes.Log(l.Log).Written(ctx)
	if err != nil || time.Since(written) < abandonedAfter {
		return false, err
	}
	err = s.changeSlot(ctx, key, func(slot *tapeSlot) error {
		if abandoned = slot.dropLoad(l.Log); !abandoned {
			return streams.ErrUnchanged
		}
		return nil
	})
	return abandoned, err
}

// inTape says which tape an error from the log concerns.
func inTape(name string, err error) error {
	if _, worded := errors.AsType[refusal](err); err == nil || worded {
		return err
	}
	return fmt.Errorf("tape %s: %w", name, err)
}
