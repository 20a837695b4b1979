package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/windhover-sim/windhover/internal/tape"
	"github.com/windhover-sim/windhover/streams"
)

// tapeWriter is what loading and streaming have in common.
type tapeWriter struct {
	store  *Store
	tape   Tape
	writer *streams.Writer
}

func newKey() string { return rand.Text()[:16] }

func (w *tapeWriter) addBlock(ctx context.Context, block []byte) error {
	w.tape.Bytes += int64(len(block))
	return inTape(w.tape.Name, w.writer.Add(ctx, []byte{recordBlock}, block))
}

// addSeal ends the log. The summary is a log of its own, so that showing a tape reads none of it.
func (w *tapeWriter) addSeal(ctx context.Context, seal tape.Seal, summary []byte) (err error) {
	record := sealRecord{Seal: seal, Bytes: w.tape.Bytes, SummaryKey: w.tape.Log + "." + newKey()}
	if w.tape.Header.Format() > 1 {
		record.Header = &w.tape.Header
	}
	summaryWriter := w.store.tapes.Log(record.SummaryKey).Writer(streams.Position{})
	if err := summaryWriter.Add(ctx, summary); err != nil {
		return err
	}
	if record.SummaryEnd, err = summaryWriter.Flush(ctx); err != nil {
		return err
	}
	data, err := json.Marshal(&record)
	if err != nil {
		return err
	}
	if err := w.writer.Add(ctx, []byte{recordSeal}, data); err != nil {
		return err
	}
	end, err := w.writer.Flush(ctx)
	w.tape.sealWith(&record, end)
	return err
}

func (t *Tape) sealWith(record *sealRecord, end streams.Position) {
	t.Seal, t.Bytes, t.End = &record.Seal, record.Bytes, end
	t.SummaryKey, t.SummaryEnd = record.SummaryKey, record.SummaryEnd
}

// TapeLoad is a tape being written, which nobody sees until Commit. One goroutine uses it.
type TapeLoad struct {
	tapeWriter
	over bool
}

// LoadTape starts a tape. Follow it with a deferred Abort.
func (s *Store) LoadTape(ctx context.Context, name string) (*TapeLoad, error) {
	if err := CheckName("tape", name); err != nil {
		return nil, err
	}
	var err error
	if s.swept.Do(func() { err = s.sweep(ctx) }); err != nil {
		return nil, err
	}
	t := Tape{Name: name, Log: newKey(), Created: time.Now().UTC()}
	err = s.changeSlot(ctx, streams.Token(name), func(slot *tapeSlot) error {
		slot.Loads = append(slot.Loads, load{t.Log, t.Created})
		return nil
	})
	if err != nil {
		return nil, inTape(name, err)
	}
	return &TapeLoad{tapeWriter: tapeWriter{s, t, s.tapes.Log(t.Log).Writer(streams.Position{})}}, nil
}

// Append adds a copy of an encoded block, which is stored while the caller makes the next.
func (l *TapeLoad) Append(ctx context.Context, block []byte) error {
	if l.over {
		return nil
	}
	return l.unlessOvertaken(ctx, l.addBlock(ctx, block))
}

// Flush stores what was appended and frees the buffers, for a load that will wait for its Commit.
func (l *TapeLoad) Flush(ctx context.Context) error {
	if l.over {
		return nil
	}
	_, err := l.writer.Flush(ctx)
	return l.unlessOvertaken(ctx, inTape(l.tape.Name, err))
}

// unlessOvertaken forgives a write that failed because another load of the name finished and
// cleaned this one away. Commit then only has to compare the two.
func (l *TapeLoad) unlessOvertaken(ctx context.Context, failure error) error {
	if !errors.Is(failure, ErrDamaged) {
		return failure
	}
	err := l.store.changeSlot(ctx, streams.Token(l.tape.Name), func(slot *tapeSlot) error {
		l.over = !slot.dropLoad(l.tape.Log)
		return streams.ErrUnchanged
	})
	if err != nil || l.over {
		return err
	}
	return failure
}

// SetUnlabelled gives the tape its UnlabelledMs, before Commit.
func (l *TapeLoad) SetUnlabelled(step time.Duration) { l.tape.UnlabelledMs = step.Milliseconds() }

// Commit makes the tape visible. If the name already has the same content, that tape is returned
// and fresh is false; if it has other content, the error is ErrTaken.
func (l *TapeLoad) Commit(ctx context.Context, header tape.Header, seal tape.Seal, summary []byte) (t *Tape, fresh bool, err error) {
	l.tape.Header = header
	if !l.over {
		if err := l.unlessOvertaken(ctx, inTape(l.tape.Name, l.addSeal(ctx, seal, summary))); err != nil {
			return nil, false, err
		}
	}
	var litter []string
	err = l.store.changeSlot(ctx, streams.Token(l.tape.Name), func(slot *tapeSlot) error {
		pending := slot.dropLoad(l.tape.Log)
		litter = []string{l.tape.Log}
		if t, fresh = slot.Tape, false; t != nil {
			if t.Log == l.tape.Log { // A repair has listed it.
				litter = nil
			}
			if err := sameContent(t, header, seal); err != nil {
				return err
			}
			// Loading again is also how a damaged tape is mended.
			if err := l.store.checkTape(ctx, t); !errors.Is(err, ErrDamaged) {
				return err
			}
		}
		if !pending {
			return errors.New("the load was given up for dead while it stored nothing; load it again")
		}
		if litter = nil; t != nil {
			litter = append(litter, t.Log)
		}
		// Any other load of the name has died, or will find that this one came first.
		for _, other := range slot.Loads {
			litter = append(litter, other.Log)
		}
		t, fresh, slot.Tape, slot.Loads = &l.tape, true, &l.tape, nil
		return nil
	})
	if err != nil {
		return nil, false, inTape(l.tape.Name, err)
	}
	l.writer, l.over = nil, true
	return t, fresh, l.store.freeTapes(ctx, litter...)
}

// Abort frees what was stored, unless Commit succeeded. It works even if the context has ended.
// Whatever it cannot free, a later load does.
func (l *TapeLoad) Abort(ctx context.Context) {
	if l.writer == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	_, _ = l.writer.Flush(ctx) // So that no write is still on its way.
	l.writer, l.over = nil, true
	// A Commit that returned an error may still have reached the index.
	committed := false
	err := l.store.changeSlot(ctx, streams.Token(l.tape.Name), func(slot *tapeSlot) error {
		if committed = slot.Tape != nil && slot.Tape.Log == l.tape.Log; !slot.dropLoad(l.tape.Log) {
			return streams.ErrUnchanged
		}
		return nil
	})
	if err == nil && !committed {
		_ = l.store.freeTapes(ctx, l.tape.Log)
	}
}

func sameContent(t *Tape, header tape.Header, seal tape.Seal) error {
	switch {
	case t.Seal == nil:
		return refuse(ErrTaken, "tape %q is a live tape that is still open; choose another --name, or `ingest rm` it", t.Name)
	case t.Seal.ID != seal.ID || !sameHeader(t.Header, header) || !slices.Equal(t.Seal.OfficialCloses, seal.OfficialCloses):
		return refuse(ErrTaken, "tape %q already holds other content (id %s, not %s); choose another --name, or `ingest rm` it",
			t.Name, t.Seal.ID.Short(), seal.ID.Short())
	}
	return nil
}

// sameHeader leaves out what a load knows and a stream of the same rows does not.
func sameHeader(a, b tape.Header) bool {
	a.LaterFormat, a.SideOnly = b.LaterFormat, b.SideOnly
	first, errFirst := json.Marshal(&a)
	second, errSecond := json.Marshal(&b)
	return errFirst == nil && errSecond == nil && slices.Equal(first, second)
}

// checkTape reads all of a tape that is stored.
func (s *Store) checkTape(ctx context.Context, t *Tape) error {
	reader := s.ReadTapeSoFar(t)
	defer reader.Close()
	if err := reader.each(ctx, func(TapeRecord) error { return nil }); err != nil {
		return err
	}
	if _, err := s.TapeSummary(ctx, t); err != nil {
		return fmt.Errorf("the summary of %w", err)
	}
	return nil
}
