// Package kv keeps what an agent's workers share, such as checkpoints and spending.
package kv

import (
	"context"
	"errors"

	"github.com/windhover-sim/windhover/internal/agents/awake"
	"github.com/windhover-sim/windhover/streams"
)

// Map is durable, and has compare-and-swap. Keys are made of letters, digits and "-_.".
// A wait for the store does not count against a turn's time-out.
type Map interface {
	// Get returns the latest value, never a stale one. The revision of an absent key is zero.
	Get(ctx context.Context, key string) (value []byte, revision uint64, err error)
	// Swap stores a value if the key is still at that revision, and reports whether it was.
	Swap(ctx context.Context, key string, value []byte, revision uint64) (swapped bool, err error)
}

// compactEvery is how many writes of a key go by between two looks at whether its table needs compacting.
const compactEvery = 32

// InTable returns a map for keys that are rewritten often. It frees their old values as it goes.
func InTable(table *streams.Table) Map { return tableMap{table} }

type tableMap struct{ table *streams.Table }

func (m tableMap) Get(ctx context.Context, key string) ([]byte, uint64, error) {
	defer awake.Pause(ctx)()
	entry, err := m.table.Get(ctx, key)
	return entry.Value, entry.Revision.Messages, err
}

func (m tableMap) Swap(ctx context.Context, key string, value []byte, revision uint64) (bool, error) {
	defer awake.Pause(ctx)()
	var entry streams.Entry
	var err error
	if revision != 0 {
		if entry, err = m.table.Get(ctx, key); err != nil || entry.Revision.Messages != revision {
			return false, err
		}
	}
	written, err := m.table.Put(ctx, key, value, entry.Revision)
	if errors.Is(err, streams.ErrConflict) {
		return false, nil
	}
	// A key's first write counts, so that many short-lived keys are compacted too.
	if err == nil && written.Messages%compactEvery == 1 {
		_ = m.table.Compact(ctx) // The value is stored, and a later write tries again.
	}
	return err == nil, err
}

// InLogs keeps each key in a log of its own, which can be removed with the logs beside it. A read
// takes in every value that the key has had, so it is for keys that are seldom rewritten.
func InLogs(logs *streams.Logs) Map { return logMap{logs} }

type logMap struct{ logs *streams.Logs }

func (m logMap) Get(ctx context.Context, key string) ([]byte, uint64, error) {
	defer awake.Pause(ctx)()
	values, _, err := m.logs.Log(key).ReadAll(ctx)
	if err != nil || len(values) == 0 {
		return nil, 0, err
	}
	return values[len(values)-1], uint64(len(values)), nil
}

func (m logMap) Swap(ctx context.Context, key string, value []byte, revision uint64) (bool, error) {
	defer awake.Pause(ctx)()
	log := m.logs.Log(key)
	values, end, err := log.ReadAll(ctx)
	if err != nil || uint64(len(values)) != revision {
		return false, err
	}
	if _, err = log.Append(ctx, end, value); errors.Is(err, streams.ErrConflict) {
		return false, nil
	}
	return err == nil, err
}

// InMemory returns a map that is not durable, for a run that nobody could take over. One goroutine uses it at a time.
func InMemory() Map { return memoryMap{} }

type memoryMap map[string]revised

type revised struct {
	value    []byte
	revision uint64
}

func (m memoryMap) Get(_ context.Context, key string) ([]byte, uint64, error) {
	return m[key].value, m[key].revision, nil
}

func (m memoryMap) Swap(_ context.Context, key string, value []byte, revision uint64) (bool, error) {
	if m[key].revision != revision {
		return false, nil
	}
	m[key] = revised{value, revision + 1}
	return true, nil
}
