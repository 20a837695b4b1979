package store

import (
	"context"
	"errors"
	"io"
	"sort"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/streams"
)

// BusReader reads what a run has committed, a batch at a time, and checks the chain as it goes. A
// settled run's is held to the end that the index keeps. Its errors name the run.
type BusReader struct {
	run    *Run
	lines  *BusLines
	events *bus.Reader
	// offset is where the next batch starts in the bus's bytes.
	offset int64
	// history holds the short ids that the batches so far have named.
	history []string
}

// BusPlace is a point between two batches of a bus, from which it can be read again without reading
// all that comes before. The zero value is the start.
type BusPlace struct {
	chain  bus.Chain
	offset int64
	entry  busEntry
}

// busEntry is a point at which the log can be entered, and its offset in the bus's bytes.
type busEntry struct {
	position streams.Position
	offset   int64
}

// ReadBus starts reading a run's bus, until the context ends. The caller closes the reader.
func (s *Store) ReadBus(ctx context.Context, run *Run) *BusReader {
	return s.ReadBusFrom(ctx, run, BusPlace{})
}

// ReadBusFrom is ReadBus from a Place that an earlier reader of the run gave.
func (s *Store) ReadBusFrom(ctx context.Context, run *Run, from BusPlace) *BusReader {
	lines := s.BusLines(ctx, run)
	lines.log.After(from.entry.position)
	lines.entries, lines.fetched, lines.skip = []busEntry{from.entry}, from.entry.offset, from.offset-from.entry.offset
	return &BusReader{run, lines, bus.NewReader(lines, run.BusEnd()).After(from.chain), from.offset, nil}
}

func (r *BusReader) pass(batch bus.Batch) {
	r.offset, r.history = r.offset+int64(len(batch.Lines)), withHistory(r.history, batch.Events)
}

// Place returns where the next batch starts.
func (r *BusReader) Place() BusPlace {
	return BusPlace{r.Chain(), r.offset, r.lines.entryBefore(r.offset)}
}

// BusEnd returns where the run's bus must end, or nil if it is unfinished.
func (r *Run) BusEnd() *bus.Chain {
	if r.State != Settled {
		return nil
	}
	return new(r.Chain)
}

// Next returns the next batch, which the caller may keep, or io.EOF after the last.
func (r *BusReader) Next() (bus.Batch, error) {
	batch, err := r.events.Next()
	r.pass(batch)
	return batch, r.named(err)
}

// Each calls visit with every batch that is left.
func (r *BusReader) Each(visit func(bus.Batch) error) error {
	return r.named(r.events.Each(func(batch bus.Batch) error {
		r.pass(batch)
		return visit(batch)
	}))
}

// All returns all that is left as one batch, and so needs memory for all of it.
func (r *BusReader) All() (bus.Batch, error) {
	batch, err := r.events.All()
	r.offset += int64(len(batch.Lines))
	return batch, r.named(err)
}

// Chain is how far the bus has been read.
func (r *BusReader) Chain() bus.Chain { return r.events.Chain() }

// Close releases the reader.
func (r *BusReader) Close() { r.lines.log.Close() }

// named adds the run's name to what is wrong with its events. Errors of the log have it already.
func (r *BusReader) named(err error) error {
	if _, isFault := errors.AsType[*bus.Fault](err); isFault || errors.Is(err, bus.ErrNewerFormat) {
		return inRun(r.run, err)
	}
	return err
}

// BusLines is the bytes of a run's bus. The log's own sums show any that are lost or damaged, but
// no event is decoded or checked: it is for comparing with lines that are known to be right.
type BusLines struct {
	log  *streams.Reader
	next func() ([]byte, error)
	// unread is the rest of the latest commit.
	unread []byte
	// fetched is the offset after that commit, and skip counts bytes that are yet to be passed over.
	fetched, skip int64
	// entries are in order. There is about one for each half megabyte.
	entries []busEntry
}

// BusLines starts reading a run's bus as bytes, until the context ends. The caller closes it.
func (s *Store) BusLines(ctx context.Context, run *Run) *BusLines {
	log := s.buses.Log(run.key()).Read()
	if run.State == Settled {
		log = s.buses.Log(run.key()).ReadTo(run.End)
	}
	return &BusLines{log: log, next: func() ([]byte, error) {
		if run.State == Removed {
			return nil, removed(run)
		}
		commit, err := log.Next(ctx)
		if errors.Is(err, io.EOF) {
			return nil, io.EOF
		} else if err != nil {
			return nil, inRun(run, err)
		}
		return linesOf(commit)
	}}
}

func (l *BusLines) Read(buffer []byte) (count int, err error) {
	for len(l.unread) == 0 {
		if l.unread, err = l.next(); err != nil {
			return 0, err
		}
		if l.fetched += int64(len(l.unread)); l.log.Between() {
			l.entries = append(l.entries, busEntry{l.log.Position(), l.fetched})
		}
		skipped := min(l.skip, int64(len(l.unread)))
		l.unread, l.skip = l.unread[skipped:], l.skip-skipped
	}
	count = copy(buffer, l.unread)
	l.unread = l.unread[count:]
	return count, nil
}

func (l *BusLines) entryBefore(offset int64) busEntry {
	after := sort.Search(len(l.entries), func(i int) bool { return l.entries[i].offset > offset })
	return l.entries[after-1]
}

// Close releases the reader, and never fails.
func (l *BusLines) Close() error {
	l.log.Close()
	return nil
}

// BusFollower reads a run's commits as they land. It waits for more even after the last, which the caller knows by its SETTLE.
type BusFollower struct{ *streams.Reader }

// FollowBus starts following a run. The caller closes the follower.
func (s *Store) FollowBus(run *Run) BusFollower { return BusFollower{s.buses.Log(run.key()).Follow()} }

// Next returns some whole lines.
func (f BusFollower) Next(ctx context.Context) ([]byte, error) {
	record, err := f.Reader.Next(ctx)
	if err != nil {
		return nil, err
	}
	return linesOf(record)
}
