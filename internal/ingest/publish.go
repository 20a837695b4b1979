package ingest

import (
	"context"
	"errors"
	"reflect"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/ingest/feed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/tape"
)

const (
	// commitEvery is the least time between writes. A row that follows a pause is written at once;
	// a busy feed's rows share a block, which spares the store and every follower.
	commitEvery = 3 * time.Millisecond
	// beatEvery is how far the clock may run ahead of the last block before followers are told, and
	// how long a paced stream goes without telling them.
	beatEvery = 100 * time.Millisecond
)

// errSettled ends a stream whose session has nothing more to give.
var errSettled = errors.New("the session is over")

// publisher writes one live tape.
type publisher struct {
	StreamOptions
	store *store.Store
	maker
	reader  *feed.Reader
	notes   feed.Notes
	formats atomic.Pointer[[]string]

	// These are set once the first row has said which day it is.
	live   *store.LiveTape
	header tape.Header
	day    *day
	survey survey

	// clock is the time before which a row is late, and told the time up to which followers know all.
	clock, told fixed.Time
	latest      fixed.Time // of the events taken
	resumed     fixed.Time // the clock when this call reattached
	accepted    []tape.Event
	events      int64
	encoder     tape.Encoder
	encoded     []byte
	beaten      bool // a heartbeat has moved the clock since the last commit
	committed   time.Time

	// A paced stream shows the time pacedFrom at the wall time pacedAt.
	pacedFrom fixed.Time
	pacedAt   time.Time
}

// publish takes batches until there are no more.
func (p *publisher) publish(ctx context.Context, batches <-chan feed.Batch) error {
	var due <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-due:
			due = nil
		case batch, more := <-batches:
			if !more {
				return nil
			}
			if err := p.take(ctx, &batch); err != nil {
				return err
			}
		}
		if wait := commitEvery - time.Since(p.committed); wait <= 0 {
			if err := p.commit(ctx); err != nil {
				return err
			}
		} else if due == nil {
			due = time.After(wait)
		}
	}
}

func (p *publisher) take(ctx context.Context, batch *feed.Batch) error {
	p.notes.Merge(batch.Notes)
	for _, event := range batch.Events {
		if event.Kind == tape.RecordEvent {
			p.release(&event, p.notes)
		}
		if p.live == nil {
			header, ok := p.headerFor(ctx, &event)
			if !ok {
				continue
			}
			if err := p.attach(ctx, header); err != nil {
				return err
			}
		}
		if err := p.takeEvent(ctx, event); err != nil {
			return err
		}
	}
	return p.build()
}

// headerFor returns the session and currency that a feed's first event shows, if it shows them.
func (p *publisher) headerFor(ctx context.Context, event *tape.Event) (header tape.Header, ok bool) {
	if event.Kind == feed.Heartbeat {
		if open, isOpen := p.openHeader(ctx); isOpen && open.Date == p.catalog.CalendarFor(open.Session).DateOf(event.TS) {
			return open, true
		}
		if p.reader.Calendar().ZoneName != instrument.NYSE.ZoneName { // where the currency need not be dollars
			return header, false
		}
		// One from an earlier day's evening does not say which session is meant.
		calendar := p.reader.Calendar()
		if session, ok := calendar.Session(calendar.DateOf(event.TS)); !ok || event.TS >= session.Close {
			return header, false
		}
	} else if event.Kind != tape.RecordEvent {
		header.SetCurrency(p.symbols.All()[event.Symbol].Terms.Currency)
	}
	header.Session, ok = p.sessionOf(event.TS, p.notes)
	return header, ok
}

func (p *publisher) takeEvent(ctx context.Context, event tape.Event) error {
	if event.Kind == feed.Heartbeat {
		if p.UntilClose && event.TS > feed.Settled(p.header.Session) {
			p.clock = p.header.Close
			return errSettled
		}
		if ts := min(event.TS, p.header.Close); ts > p.clock {
			err := p.pace(ctx, ts)
			p.clock, p.beaten = ts, true
			return err
		}
		return nil
	}
	// News that comes late is still news, and is known from now. What an earlier call published is not.
	if event.Kind == tape.RecordEvent && event.TS < p.clock && event.TS >= max(p.header.Open, p.resumed) {
		record := p.symbols.Record(&event)
		record.TS, record.Age = p.clock, 0
		var err error
		if event, err = p.symbols.AddRecord(record); err != nil {
			return err
		}
	}
	switch {
	case event.TS < p.header.Open || event.TS >= p.header.Close:
		p.notes.Day(p.header.Date).Dropped.Unselected++
	case event.TS < p.clock:
		p.notes.Day(p.header.Date).Dropped.Late++
	default:
		if err := p.pace(ctx, event.TS); err != nil {
			return err
		}
		p.clock, p.latest, p.accepted = event.TS, event.TS, append(p.accepted, event)
	}
	return nil
}

func (p *publisher) build() error {
	if len(p.accepted) == 0 {
		return nil
	}
	events := p.accepted
	p.accepted = events[:0]
	return p.day.add(events)
}

// pace waits until a time is due, moving the tape's clock on meanwhile.
func (p *publisher) pace(ctx context.Context, ts fixed.Time) error {
	if p.Speed == 0 || ts <= p.clock || ts <= p.header.Open {
		return nil
	}
	if p.pacedAt.IsZero() {
		p.pacedFrom, p.pacedAt = max(p.latest, p.header.Open), time.Now()
		if p.latest == 0 {
			p.pacedFrom = ts
		}
	}
	for {
		elapsed := time.Since(p.pacedAt)
		wait := time.Duration(float64(ts-p.pacedFrom)/p.Speed) - elapsed
		if wait <= 0 {
			return nil
		}
		// Nothing comes before ts, so the latest instant is whole.
		p.clock, p.beaten = min(ts, max(p.clock, p.latest+1, p.pacedFrom+fixed.Time(float64(elapsed)*p.Speed))), p.beaten || wait > beatEvery
		if err := p.commit(ctx); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(max(wait, commitEvery), beatEvery)):
		}
	}
}

// commit publishes every instant that is whole: all before the clock.
func (p *publisher) commit(ctx context.Context) error {
	if p.live == nil {
		return nil
	}
	before, err := p.told, p.build()
	if err == nil {
		err = p.day.flushBefore(p.clock)
	}
	if err == nil && p.clock > p.told && p.clock >= p.header.Open && (p.beaten || p.clock.Sub(p.told) >= beatEvery) {
		p.told, err = p.clock, p.live.Heartbeat(ctx, p.clock)
	}
	if p.beaten = false; p.told != before {
		p.committed = time.Now()
	}
	return err
}

// openHeader returns the session and currency of the tape, if an earlier call left it open.
func (p *publisher) openHeader(ctx context.Context) (tape.Header, bool) {
	t, err := p.store.Tape(ctx, p.Name)
	if err != nil || t.Seal != nil {
		return tape.Header{}, false
	}
	return tape.Header{Session: t.Header.Session, OtherCurrency: t.Header.OtherCurrency}, true
}

// attach opens the tape, or reattaches to it and rebuilds the day from what it holds.
func (p *publisher) attach(ctx context.Context, bare tape.Header) (err error) {
	if err := p.reader.Hold(bare.Session); err != nil {
		return err
	}
	notes := p.notes.Day(bare.Date)
	p.header = notes.Header(bare)
	if t, err := p.store.Tape(ctx, p.Name); err == nil && t.Seal == nil && t.Header.Session == bare.Session && reflect.DeepEqual(p.header, bare) {
		p.header = t.Header // what the first call said of the day need not be said again
	}
	if p.encoder.Format2 = p.header.NeedsFormat2(); p.encoder.Format2 {
		p.header.LaterFormat = 2
	}
	p.survey = survey{session: bare.Session}
	p.day = p.newDay(bare.Session, notes, func(block *tape.Block) error {
		defer block.Recycle()
		p.day.digest.Add(block)
		p.survey.add(block)
		_, last := block.Span()
		if p.told, p.events = max(p.told, last+1), p.events+int64(block.Len()); p.live == nil {
			return nil
		}
		p.encoded = p.encoder.Append(p.encoded[:0], block)
		return p.live.Append(ctx, p.encoded)
	})
	p.day.priced, p.day.currency = "the tape", p.header.Currency()
	var stored replay
	live, err := p.store.StreamTape(ctx, p.Name, p.header, func(record store.TapeRecord) error {
		if record.Block == nil {
			p.told = max(p.told, record.Heartbeat)
			return nil
		}
		events, err := stored.events(record.Block, p.symbols, notes)
		if err == nil {
			p.latest = events[len(events)-1].TS
			err = errors.Join(p.day.builder.Add(events...), p.day.builder.Flush())
		}
		return err
	})
	if err != nil {
		return err
	}
	if p.live, p.clock, p.resumed = live, p.told, p.told; p.told == 0 {
		p.Notice("Tape %s is open for %s.", p.Name, bare.Date)
	} else {
		p.Notice("Reattached to tape %s, which has %s. Rows before %s are late.", p.Name, spell.Plural(p.events, "event"), p.clock)
	}
	return nil
}

// replay turns stored blocks back into events.
type replay struct {
	decoder tape.Decoder
	block   tape.Block
	tape.Replay
}

// events notes the terms that the tape has, which stand whatever this call's table says.
func (r *replay) events(data []byte, symbols *tape.Symbols, notes *feed.DayNotes) ([]tape.Event, error) {
	if err := r.decoder.Decode(data, &r.block); err != nil {
		return nil, err
	}
	notes.State(feed.Facts{Instruments: r.block.Listed})
	return r.Events(&r.block, symbols)
}

// end follows the end of the input.
func (p *publisher) end(ctx context.Context) (*Streamed, error) {
	if p.live == nil {
		// Input with nothing in it still ends a tape that an earlier call left open.
		header, isOpen := p.openHeader(ctx)
		if !isOpen {
			return nil, feed.Errorf("the input had no row within %s (%s), so no tape was made: check the feed and its times",
				describeHours(p.reader.Calendar().Hours), DescribeDropped(p.notes.Dropped()))
		}
		if err := p.attach(ctx, header); err != nil {
			return nil, err
		}
	}
	if err := errors.Join(p.build(), p.day.flushBefore(fixed.Never), p.commit(ctx)); err != nil {
		return nil, err
	}
	notes := p.notes.Day(p.header.Date)
	if p.events == 0 && !p.UntilClose {
		return nil, errors.Join(feed.Errorf("the input had heartbeats and no events, so no tape was kept: check the feed's symbols"), p.store.RemoveTape(ctx, p.Name))
	}
	seal := p.day.seal(p.header)
	result := &Streamed{Entry: EntryOf(&store.Tape{Name: p.Name, Header: p.header}), Dropped: p.notes.Dropped()}
	if p.UntilClose && !notes.PastClose && p.clock < p.header.Close-1 {
		result.Events = p.events
		return result, nil
	}
	if err := new(closeGaps).check(&p.survey, notes); err != nil {
		return nil, p.leaveOpen(ctx, err)
	}
	note := summary{Version: summaryVersion, Dropped: result.Dropped}
	if formats := p.formats.Load(); formats != nil {
		note.Formats = *formats
	}
	data, err := json.Marshal(note)
	if err != nil {
		return nil, err
	}
	t, err := p.live.Seal(ctx, seal, data)
	if err != nil {
		return nil, err
	}
	result.Entry = EntryOf(t)
	return result, nil
}

// leaveOpen keeps what is whole after a failure. The latest instant may not be, so a later call sends it again.
func (p *publisher) leaveOpen(ctx context.Context, cause error) error {
	if p.live == nil || errors.Is(cause, store.ErrConflict) {
		return cause
	}
	if _, ofInput := errors.AsType[*feed.Error](cause); ofInput {
		cause = errors.Join(cause, p.commit(ctx))
	}
	return errkind.Errorf("%w\nTape %s is left open. Stream to the same --name to carry on, or remove it with `ingest rm`", cause, p.Name)
}
