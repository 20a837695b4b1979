package ingest

import (
	"errors"
	"reflect"
	"sort"

	"golang.org/x/sync/errgroup"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/ingest/feed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/tape"
)

// errUnordered reports that a source cannot be assembled as it comes.
var errUnordered = errors.New("the rows are not in time order")

// draft is a whole tape that is not yet stored.
type draft struct {
	header            tape.Header
	seal              tape.Seal
	families, closing map[string]bool
	blocks            []piece
}

// assembler turns events of any number of days into drafts, as long as they come in time order.
type assembler struct {
	maker
	notes  feed.Notes
	spool  spool
	drafts []*draft
	daily  dailyBars
	ahead  ahead
	watch  watch
	gaps   closeGaps
	survey *survey // of the day, and the encoding goroutine's until that ends

	day    *day
	latest fixed.Time
	// Blocks are hashed and encoded on another goroutine while the next are built.
	blocks   chan *tape.Block
	encoding errgroup.Group
	encoder  tape.Encoder
	encoded  []byte
}

func (a *assembler) addBatch(batch *feed.Batch) error {
	// A day's last notes may share a batch with the next day's first events.
	a.notes.Merge(batch.Notes)
	a.daily.add(batch.Daily)
	return a.add(batch.Events)
}

func (a *assembler) add(events []tape.Event) error {
	latest := a.latest
	for i := range events {
		if events[i].Kind == tape.RecordEvent {
			a.release(&events[i], a.notes)
		}
		if events[i].TS < latest {
			return errUnordered
		}
		latest = events[i].TS
	}
	a.latest = latest
	for len(events) > 0 {
		if a.day == nil || events[0].TS >= a.day.session.Close {
			if err := a.endDay(); err != nil {
				return err
			}
			session, ok := a.sessionOf(events[0].TS, a.notes)
			if !ok || events[0].TS < session.Open || events[0].TS >= session.Close {
				return feed.Errorf("an event at %s is in no %s session", events[0].TS, a.calendar().Name)
			}
			a.beginDay(session)
		}
		today := sort.Search(len(events), func(i int) bool { return events[i].TS >= a.day.session.Close })
		if err := a.day.add(events[:today]); err != nil {
			return &feed.Error{Err: err}
		}
		events = events[today:]
	}
	return nil
}

func (a *assembler) beginDay(session instrument.Session) {
	blocks, made := make(chan *tape.Block, 4), &draft{header: tape.Header{Session: session}}
	a.blocks, a.drafts = blocks, append(a.drafts, made)
	a.day = a.newDay(session, a.notes.Day(session.Date), func(block *tape.Block) error {
		blocks <- block
		return nil
	})
	digest, known := &a.day.digest, a.day.notes.Header(made.header)
	a.encoder.Format2 = known.NeedsFormat2()
	a.survey, a.watch.calendar = &survey{session: session}, a.calendar()
	a.encoding.Go(func() (err error) {
		for block := range blocks {
			if err == nil {
				var spooled piece
				digest.Add(block)
				a.survey.add(block)
				a.encoded = a.encoder.Append(a.encoded[:0], block)
				if spooled, err = a.spool.add(a.encoded); err == nil {
					made.blocks = append(made.blocks, spooled)
					a.ahead.add(made, block, &a.spool, spooled)
				}
			}
			block.Recycle()
		}
		return err
	})
}

func (a *assembler) stopEncoding() error {
	if a.blocks != nil {
		close(a.blocks)
		a.blocks = nil
	}
	return a.encoding.Wait()
}

func (a *assembler) endDay() error {
	if a.day == nil {
		return nil
	}
	if err := a.day.flushBefore(fixed.Never); err != nil {
		return &feed.Error{Err: err}
	}
	if err := a.stopEncoding(); err != nil {
		return err
	}
	made := a.drafts[len(a.drafts)-1]
	made.header, made.families, made.closing = a.day.header(), a.day.families, a.day.closing
	made.seal, a.day = a.day.seal(made.header), nil
	a.watch.add(a.survey, made.header.PriorCloses)
	return a.gaps.check(a.survey, a.notes.Day(made.header.Date))
}

// finish ends the last day. A close that came after its day was sealed is a row out of order too.
func (a *assembler) finish() error {
	if err := a.endDay(); err != nil {
		return err
	}
	a.ahead.wait()
	if err := a.daily.settle(a.symbols); err != nil {
		return err
	}
	for _, made := range a.drafts {
		notes := a.notes.Day(made.header.Date)
		if !reflect.DeepEqual(made.header, notes.Header(made.header)) || !reflect.DeepEqual(made.seal.OfficialCloses, notes.OfficialCloses(made.closing)) {
			return errUnordered
		}
	}
	return nil
}

func (a *assembler) close() {
	_ = a.stopEncoding() // the drafts are being thrown away
	a.ahead.wait()
	a.ahead.abort()
	a.spool.close()
}
