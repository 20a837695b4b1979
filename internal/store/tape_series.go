package store

import (
	"context"
	"sync"

	"github.com/windhover-sim/windhover/streams"
)

// A series fetches up to so many small tapes at once, and so many of their bytes.
const seriesTapes, seriesBytes = 32, 512 << 10

// TapeSeries reads tapes that are mostly taken in order. A day of bars costs less to read than to
// ask for, so it asks for several at once. Any goroutine may use it.
type TapeSeries struct {
	store *Store
	tapes []*Tape

	mu sync.Mutex
	// ready holds the readers of the tapes just before next, until each is taken.
	ready []*TapeReader
	next  int
}

// TapeSeries reads nothing yet.
func (s *Store) TapeSeries(tapes []*Tape) *TapeSeries { return &TapeSeries{store: s, tapes: tapes} }

// Read is ReadTapeSoFar of one of the tapes.
func (q *TapeSeries) Read(ctx context.Context, index int) *TapeReader {
	q.mu.Lock()
	defer q.mu.Unlock()
	if index >= q.next {
		q.preload(ctx, index)
	}
	if place := index - (q.next - len(q.ready)); place >= 0 && q.ready[place] != nil {
		reader := q.ready[place]
		q.ready[place] = nil
		return reader
	}
	return q.store.ReadTapeSoFar(q.tapes[index])
}

func (q *TapeSeries) preload(ctx context.Context, from int) {
	var logs []*streams.Reader
	q.ready, q.next = nil, from
	for bytes := int64(0); q.next < min(len(q.tapes), from+seriesTapes) && bytes < seriesBytes; q.next++ {
		t := q.tapes[q.next]
		reader := q.store.ReadTapeSoFar(t)
		q.ready, logs, bytes = append(q.ready, reader), append(logs, reader.reader), bytes+t.Bytes
	}
	streams.Preload(ctx, logs)
}
