package store

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/streams"
)

// BusWriter commits to one run. One goroutine uses it. Of two writers on a run, the first to
// commit carries on and the other gets ErrConflict.
type BusWriter struct {
	store  *Store
	run    *Run
	writer *streams.Writer
	// unlinked holds the lines from packed to chain, which the writer has yet to be given.
	packed, chain bus.Chain
	unlinked      []byte
	// unchecked says that the bus is only presumed empty, and may instead have been lost.
	unchecked bool
	// history holds the short ids that the bus has named and the run's record has yet to.
	history []string
}

// WriteBus starts committing after all that a reader has read, which must have reached the end, or
// with nil at the start of a new run.
func (s *Store) WriteBus(run *Run, after *BusReader) *BusWriter {
	log := s.buses.Log(run.key())
	if after == nil {
		return &BusWriter{store: s, run: run, writer: log.Writer(streams.Position{}), unchecked: !run.fresh}
	}
	return &BusWriter{store: s, run: run, writer: log.Writer(after.lines.log.Position()), packed: after.Chain(), chain: after.Chain(), history: after.history}
}

// Stage queues a batch, to be stored while the caller works on. It is sure to be durable only after
// the next Append or Settle. Of its Events only HISTORY is used.
func (w *BusWriter) Stage(ctx context.Context, batch bus.Batch) error {
	return inRun(w.run, w.add(ctx, batch))
}

func (w *BusWriter) add(ctx context.Context, batch bus.Batch) error {
	if w.unchecked {
		if w.run.State == Removed {
			return removed(w.run)
		}
		if _, err := w.store.buses.Log(w.run.key()).End(ctx); err != nil {
			return err
		}
		w.unchecked = false
	}
	if len(batch.Lines) == 0 {
		return nil
	}
	if lines := int64(bytes.Count(batch.Lines, []byte{'\n'})); w.chain.Count+lines != batch.End.Count {
		return fmt.Errorf("%d lines that end at event %d do not follow the %d that are committed", lines, batch.End.Count, w.chain.Count)
	}
	lines := batch.Lines
	if w.chain.Count == 0 {
		// META is stored as it is, so that any release can read which format the bus has.
		var meta []byte
		meta, w.packed, lines = cutMeta(lines)
		if err := w.writer.Add(ctx, meta); err != nil {
			return err
		}
	}
	if cap(w.unlinked) < packBytes && len(w.unlinked) > packBytes/8 {
		// A bus that has come so far is likely to fill a record.
		w.unlinked = slices.Grow(w.unlinked, packBytes+len(lines))
	}
	w.chain, w.history, w.unlinked = batch.End, withHistory(w.history, batch.Events), bus.AppendUnlinked(w.unlinked, lines)
	if len(w.unlinked) < packBytes {
		return nil
	}
	return w.pack(ctx)
}

func (w *BusWriter) pack(ctx context.Context) error {
	if len(w.unlinked) == 0 {
		return nil
	}
	record := packLines(w.unlinked, w.packed, w.chain)
	w.packed, w.unlinked = w.chain, w.unlinked[:0]
	return w.writer.Add(ctx, record)
}

// addLast adds a batch that is about to be committed.
func (w *BusWriter) addLast(ctx context.Context, batch bus.Batch) error {
	if err := w.add(ctx, batch); err != nil {
		return err
	}
	return w.pack(ctx)
}

// Append commits a batch, all or none, and returns once it and all that was staged are durable.
func (w *BusWriter) Append(ctx context.Context, batch bus.Batch) error {
	err := w.addLast(ctx, batch)
	if err == nil && w.chain.Count > 0 {
		_, err = w.writer.Commit(ctx)
	}
	if err != nil || len(w.history) == 0 {
		return inRun(w.run, err)
	}
	named := w.history
	w.history = nil
	return w.store.changeRun(ctx, new(*w.run), func(r *Run) { r.noteHistory(named) })
}

// Settle commits the last batch, which may be empty, and records the run as settled with a Result,
// which may be nil. The Run that the writer was given is brought up to date.
func (w *BusWriter) Settle(ctx context.Context, batch bus.Batch, result jsontext.Value) error {
	if err := w.addLast(ctx, batch); err != nil {
		return inRun(w.run, err)
	}
	end, err := w.writer.Flush(ctx)
	if err != nil {
		return inRun(w.run, err)
	}
	return w.store.changeRun(ctx, w.run, func(r *Run) {
		r.State, r.Chain, r.End, r.Result = Settled, w.chain, end, result
		r.noteHistory(w.history)
	})
}
