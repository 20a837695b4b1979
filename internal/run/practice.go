package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/agents/evidence"
	"github.com/windhover-sim/windhover/internal/agents/remote"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/run/loop"
	"github.com/windhover-sim/windhover/internal/store"
)

// What a Practice keeps in memory. Whatever does not fit is read from the store when it is needed.
const (
	practiceTapeBytes     = 256 << 20
	practiceHistoryEvents = 1 << 20
)

// Practice plays one Spec on any stretch of some days, again and again, and stores a run only when it is asked to.
// One goroutine uses it at a time, and Split gives one for each.
type Practice struct {
	runner  Runner
	meta    bus.Meta
	days    [][]*store.Tape
	library loop.Library
	shelf   *loop.Shelf
	*loaded
}

// loaded holds the sources of each day that has been played.
type loaded struct {
	mu      sync.Mutex
	sources []loop.Day
	// room is what is left for their blocks.
	room int64
}

// Stretch is the days from First up to, and not including, End.
type Stretch struct{ First, End int }

// PracticeDays arranges tapes into days, or says why they cannot be practised on.
func (r Runner) PracticeDays(ctx context.Context, tapes []*store.Tape) ([][]*store.Tape, error) {
	tapes, err := inDateOrder(tapes)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(tapes, func(t *store.Tape) bool { return t.Seal == nil }); i >= 0 {
		return nil, errkind.BadInput.Errorf("the tape %s is still open; leave it out until it is sealed", tapes[i].Name)
	}
	return Days(tapes), CheckMerges(ctx, r.Store, Days(tapes))
}

// Practice takes the days of PracticeDays, of which one run covers at most span.
func (r Runner) Practice(spec Spec, config agent.Config, days [][]*store.Tape, span int) (*Practice, error) {
	tapes := slices.Concat(days...)
	meta, err := spec.meta(remote.Description{Config: config}, span)
	err = cmp.Or(err, checkWakeTimes(spec.judge.Wakes.At, tapes[0].Header.Hours()))
	if err == nil && span > 1 {
		err = checkMaskedNights(&spec.judge, tapes)
	}
	if err == nil {
		_, err = loop.New(meta)
	}
	if err != nil {
		return nil, errkind.BadInput.Mark(err)
	}
	return &Practice{
		runner: r, meta: meta, days: days, library: newLibrary(r.Store, tapes), shelf: &loop.Shelf{Room: practiceHistoryEvents},
		loaded: &loaded{sources: make([]loop.Day, len(days)), room: practiceTapeBytes},
	}, nil
}

// Split returns so many that can be used at once, in place of this one. Together they keep as much in memory.
func (p *Practice) Split(count int) []*Practice {
	parts := make([]*Practice, count)
	for i := range parts {
		part := *p
		part.library, part.shelf = newLibrary(p.runner.Store, slices.Concat(p.days...)), &loop.Shelf{Room: p.shelf.Room / int64(count)}
		parts[i] = &part
	}
	return parts
}

func (p *Practice) metaOf(days Stretch) bus.Meta {
	meta := p.meta
	meta.Days = days.End - days.First
	return meta
}

// Play rehearses some days, and returns their net.
func (p *Practice) Play(ctx context.Context, days Stretch, answer loop.Rehearser) (net fixed.Money, err error) {
	driver, err := loop.Rehearse(p.metaOf(days), answer)
	if err != nil {
		return 0, err
	}
	driver.Archive = loop.NewArchive(p.library)
	driver.Archive.Shelf = p.shelf
	driver.Observe = func(batch bus.Batch) error {
		for i := range batch.Events {
			if settle := batch.Events[i].Settle; settle != nil {
				net = settle.Net
			}
		}
		return nil
	}
	for day := days.First; day < days.End; day++ {
		if err := p.load(ctx, day); err != nil {
			return 0, err
		}
	}
	err = loop.Drive(ctx, slices.Concat(p.sources[days.First:days.End]...), driver)
	return net, err
}

// load reads a day's tapes into memory, if there is room.
func (p *Practice) load(ctx context.Context, day int) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.sources[day] != nil {
		return nil
	}
	sources := SourcesOf(p.runner.Store, p.days[day])
	for i, t := range p.days[day] {
		if t.Bytes > p.room {
			continue
		}
		p.room -= t.Bytes
		var pieces []loop.Piece
		for piece, err := range sources[i].Pieces(ctx) {
			if err != nil {
				return fmt.Errorf("read the tape %s: %w", t.Name, err)
			}
			piece.Block = slices.Clone(piece.Block)
			pieces = append(pieces, piece)
		}
		sources[i].Pieces = func(context.Context) iter.Seq2[loop.Piece, error] {
			return func(yield func(loop.Piece, error) bool) {
				for _, piece := range pieces {
					if !yield(piece, nil) {
						return
					}
				}
			}
		}
	}
	p.sources[day] = sources
	return nil
}

// Script is what a rehearsal that has ended leaves of itself.
type Script struct {
	Days Stretch
	Net  fixed.Money
	// Turn returns each turn by its index, and a pass beyond the last.
	Turn func(index int) agent.Capture
	// Details holds the evidence of each turn. It is nil if there is none.
	Details []evidence.Detail
}

// Keep makes a rehearsal again as a stored run, under a name that is new or, given none, a fresh one. It returns the name.
func (p *Practice) Keep(ctx context.Context, name string, script Script) (string, error) {
	name = cmp.Or(name, freshName(p.meta.Config.Label))
	// Another episode has the same settings and tapes, so it would pass for this one.
	taken := errkind.BadInput.Errorf("%w: %s; choose another name", ErrOtherRun, name)
	if record, err := p.runner.Store.Run(ctx, name); err == nil && record.Name == name && record.State != store.Removed {
		return "", taken
	}
	job, err := p.runner.prepare(slices.Concat(p.days[script.Days.First:script.Days.End]...), func(s *setup) (err error) {
		if s.library = p.library; script.Details == nil {
			s.driver, err = loop.Scripted(p.metaOf(script.Days), script.Turn)
		} else {
			s.driver, err = loop.New(p.metaOf(script.Days))
		}
		if err != nil {
			return err
		}
		if err := s.claim(ctx, name, "", storedSpec{}); err != nil {
			return err
		} else if s.inherited != nil || s.Record.State == store.Settled {
			return taken
		}
		if script.Details != nil {
			s.driver.Agent = &witness{Script: script}
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	if err := errors.Join(Play(ctx, job), job.Close()); err != nil {
		return "", err
	}
	summary, err := job.Result().Summary()
	if err == nil && summary.PnL.Net != script.Net {
		err = fmt.Errorf("run %s has a net of %s, but its episode had %s; do not rely on the episode", name, summary.PnL.Net, script.Net)
	}
	return name, err
}

// witness gives a script's turns with their evidence.
type witness struct {
	Script
	chain evidence.Chain
}

func (w *witness) Ask(_ context.Context, index int, frame agent.Frame) (loop.Answer, error) {
	record := &evidence.Record{Key: frame.Key, Frame: frame, Capture: w.Turn(index)}
	if index < len(w.Details) {
		record.Detail = w.Details[index]
	}
	return loop.Answer{Record: record}, w.chain.Link(record)
}
