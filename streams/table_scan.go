package streams

import (
	"context"
	"maps"
	"slices"
	"strings"
)

// List returns the entries that have a value and whose keys start with prefix, in order of key.
func (t *Table) List(ctx context.Context, prefix string) ([]Entry, error) {
	return t.scanner(prefix).current(ctx)
}

// Select is List for the keys that are wanted. Until the table is compacted, it reads no others.
func (t *Table) Select(ctx context.Context, wanted func(key string) bool) ([]Entry, error) {
	if entries, sure := t.latest(ctx, wanted); sure {
		return entries, nil
	}
	entries, err := t.List(ctx, "")
	return slices.DeleteFunc(entries, func(entry Entry) bool { return !wanted(entry.Key) }), err
}

// endsWith adds a message, and reports whether it is a whole value and as far on as the leader counts.
func (h *keyHistory) endsWith(message stored, count uint64) bool {
	whole, _ := h.add(message)
	return whole && h.revision.Messages >= count
}

// latest reads the keys' last messages alone, and reports whether those are sure to be their values.
func (t *Table) latest(ctx context.Context, wanted func(key string) bool) (entries []Entry, sure bool) {
	s := t.logs.stream
	state, err := t.state(ctx, s.prefix+">")
	if err != nil || state.FirstSeq > 1 {
		return nil, false
	}
	subjects := slices.DeleteFunc(slices.Sorted(maps.Keys(state.Subjects)), func(subject string) bool {
		return strings.HasPrefix(s.key(subject), ownKeyPrefix) || !wanted(s.key(subject))
	})
	found := s.lasts(ctx, subjects)
	for _, subject := range subjects {
		var history keyHistory
		if !history.endsWith(found[subject], state.Subjects[subject]) {
			return nil, false
		}
		if len(history.value) > 0 {
			entries = append(entries, Entry{s.key(subject), history.value, history.revision})
		}
	}
	return entries, true
}

// Watch calls visit with what List returns, and then with each change, deletions included, until
// the context ends or visit fails. Changes to one key that come close together may be merged, and a
// compaction may repeat a value.
func (t *Table) Watch(ctx context.Context, prefix string, visit func(Entry) error) error {
	live, err := t.logs.stream.listen(t.logs.stream.prefix + ">")
	if err != nil {
		return err
	}
	defer live.close()
	scanner := t.scanner(prefix)
	entries, err := scanner.current(ctx)
	for err == nil {
		for _, entry := range entries {
			if err := visit(entry); err != nil {
				return err
			}
		}
		var announced stored
		if announced, err = live.await(ctx); err == nil && (announced.seq == 0 || announced.seq > scanner.seq) {
			err = live.look(func() (err error) { entries, err = scanner.changes(ctx); return err })
		} else {
			entries = nil
		}
	}
	return err
}

// scanner reads a table in the order in which it was written.
type scanner struct {
	table  *Table
	prefix string
	seq    uint64
	keys   map[string]*keyHistory
}

func (t *Table) scanner(prefix string) *scanner {
	return &scanner{table: t, prefix: prefix, keys: map[string]*keyHistory{}}
}

func (s *scanner) current(ctx context.Context) ([]Entry, error) {
	entries, err := s.changes(ctx)
	return slices.DeleteFunc(entries, func(entry Entry) bool { return len(entry.Value) == 0 }), err
}

// changes returns the latest entry of each key that was written since the last call.
func (s *scanner) changes(ctx context.Context) ([]Entry, error) {
	changed := map[string]Entry{}
	err := s.table.checked(ctx, func() error {
		// The values that were moved above a floor are in any state that is read after it.
		floor := s.table.knownFloor().seq
		state, err := s.table.state(ctx, "")
		if err != nil {
			return err
		}
		if s.seq+1 < floor {
			// Every key that still has a value has it above the floor, so the rest were deleted.
			for key := range s.keys {
				changed[key] = Entry{Key: key}
			}
			s.seq = floor - 1
			clear(s.keys)
		}
		err = s.table.logs.stream.walk(ctx, s.seq, state.LastSeq, func(message stored) error { return s.take(message, changed) })
		if err == nil && s.seq < state.LastSeq {
			err = s.unreadable()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return slices.SortedFunc(maps.Values(changed), func(a, b Entry) int { return strings.Compare(a.Key, b.Key) }), nil
}

func (s *scanner) unreadable() error {
	return damaged("entry %d of %s is unreadable", s.seq+1, s.table.name())
}

func (s *scanner) take(message stored, changed map[string]Entry) error {
	if message.seq != s.seq+1 {
		return s.unreadable()
	}
	key := s.table.logs.stream.key(message.subject)
	if !strings.HasPrefix(key, s.prefix) || strings.HasPrefix(key, ownKeyPrefix) {
		if _, err := unwrap(message); err != nil {
			return err
		}
		s.seq++
		return nil
	}
	if s.keys[key] == nil {
		s.keys[key] = new(keyHistory)
	}
	history := s.keys[key]
	complete, err := history.add(message)
	if err != nil {
		return err
	}
	if s.seq++; complete {
		changed[key] = Entry{key, history.value, history.revision}
	}
	return nil
}
