// Package ingest makes tapes: it puts the events that feed reads in order, builds and seals their
// blocks, and stores them whole or streams them live.
package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/ingest/feed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/tape"
)

// Entry names a tape in a command's result.
type Entry struct {
	Name string `json:"name"`
	// ID is absent while a live tape is open.
	ID        *canon.Hash     `json:"id,omitzero"`
	Date      instrument.Date `json:"date"`
	Events    int64           `json:"events"`
	Synthetic bool            `json:"synthetic,omitzero"`
	Masked    bool            `json:"masked,omitzero"`
	Live      bool            `json:"live,omitzero"`
	// Session is absent for the regular one, and Currency for dollars.
	Session  string `json:"session,omitzero"`
	Currency string `json:"currency,omitzero"`
	SideOnly bool   `json:"side_only,omitzero"`
	Bytes    int64  `json:"bytes"`
}

// EntryOf describes a stored tape. An open tape's events are not counted.
func EntryOf(t *store.Tape) Entry {
	entry := Entry{Name: t.Name, Date: t.Header.Date, Synthetic: t.Header.Synthetic, Masked: t.Header.Masked, Live: t.Seal == nil, Bytes: t.Bytes}
	entry.Session, entry.Currency, entry.SideOnly = t.Header.OtherHours.Name, t.Header.OtherCurrency, t.Header.SideOnly
	if t.Seal != nil {
		entry.ID, entry.Events = &t.Seal.ID, t.Seal.Events
	}
	return entry
}

// Prepared is whole tapes, read and checked, that are yet to be stored. Close it when done.
type Prepared struct {
	// Tapes are in order of date.
	Tapes []Entry
	// Daily describes the daily bars. DailyReplaced counts, after Store, the stored ones that they changed.
	Daily         []DailyEntry
	DailyReplaced int64
	// Understood says in one line how the files were read. It is empty if there were none.
	Understood string
	Dropped    feed.Dropped
	Warnings   []Warning
	// Unchanged lists, after Store, the names that already held the same content.
	Unchanged []string
	// Outdated lists those of Unchanged whose tapes have the volumes that this load took as unknown.
	Outdated []string
	// Origin, if set before Store, is kept with each tape to say where it was fetched from.
	Origin string

	assembler *assembler
	formats   map[instrument.Date][]string
	// actions are a mask's, by alias.
	actions map[string]*bus.ActionFile
	// files stay open if some volume was judged unknown or some print left out, and literal is then their reading without that, once needed.
	files   *reading
	literal *Prepared
}

// Load reads files into tapes named <name>-<YYYYMMDD>, and stores them. An empty name stands for the symbol.
func Load(ctx context.Context, s *store.Store, files Files, name string) ([]*store.Tape, error) {
	files.TakeDaily = true
	files.Store = func(context.Context) (*store.Store, error) { return s, nil }
	prepared, err := Prepare(ctx, files, name)
	if err != nil {
		return nil, err
	}
	defer prepared.Close()
	return prepared.Store(ctx, s, nil)
}

// Synthesize stores synthetic tapes named <name>-<YYYYMMDD>. An empty name stands for one made from the seed.
func Synthesize(ctx context.Context, s *store.Store, options feed.SynthOptions, name string) ([]*store.Tape, error) {
	prepared, err := PrepareSynthetic(ctx, options, name)
	if err != nil {
		return nil, err
	}
	defer prepared.Close()
	return prepared.Store(ctx, s, nil)
}

// Prepare is the part of Load that needs no store.
func Prepare(ctx context.Context, files Files, name string) (*Prepared, error) {
	if err := checkPrefix(name); err != nil {
		return nil, err
	}
	r, err := files.open(ctx)
	if err != nil {
		return nil, err
	}
	r.ahead = ahead{ctx: ctx, open: files.Store, prefix: name}
	a, err := r.assemble(ctx)
	if err != nil {
		r.sources.Close()
		return nil, err
	}
	p := prepared(a, name)
	p.formats, p.Warnings = r.formats, a.watch.finish()
	p.Understood = r.describe(p.Tapes, p.Dropped)
	if files.Volume == "" && slices.ContainsFunc(r.readings, func(reading feed.Reading) bool { return reading.Revised }) {
		p.files = r
	} else {
		r.sources.Close()
	}
	return p, nil
}

// PrepareSynthetic is the part of Synthesize that needs no store.
func PrepareSynthetic(ctx context.Context, options feed.SynthOptions, name string) (*Prepared, error) {
	if name == "" {
		if name = fmt.Sprint("synth", options.Seed); options.Chain {
			name += "-chain"
		}
		if options.Kind > instrument.Share {
			name += "-" + options.Kind.String()
		}
		if options.Session != "" {
			name += "-" + strings.ToLower(options.Session)
		}
	}
	if err := checkPrefix(name); err != nil {
		return nil, err
	}
	return assembleNew(name, func(a *assembler) error {
		synth, err := feed.NewSynth(options, a.symbols)
		if err != nil {
			return err
		}
		a.calendar = synth.Calendar
		return synth.Run(func(batch *feed.Batch) error { return errors.Join(ctx.Err(), a.addBatch(batch)) })
	})
}

func assembleNew(name string, fill func(*assembler) error) (*Prepared, error) {
	a := &assembler{maker: maker{symbols: new(tape.Symbols), catalog: new(instrument.Catalog)}}
	err := fill(a)
	if err == nil {
		err = a.finish()
	}
	if err == nil && len(a.drafts) == 0 {
		err = feed.Errorf("there are no events to make a tape of")
	}
	if err != nil {
		a.close()
		return nil, err
	}
	return prepared(a, name), nil
}

func prepared(a *assembler, prefix string) *Prepared {
	p := &Prepared{assembler: a, Dropped: a.notes.Dropped(), Daily: a.daily.entries(a.symbols)}
	if prefix == "" {
		prefix = prefixIfWide(a.drafts)
	}
	for _, made := range a.drafts {
		t := store.Tape{Name: tapeName(prefix, made.families, made.header.Date), Header: made.header, Seal: &made.seal}
		for _, block := range made.blocks {
			t.Bytes += int64(len(block.data) + block.size)
		}
		p.Tapes = append(p.Tapes, EntryOf(&t))
	}
	return p
}

// Close frees the tapes' memory and temporary files.
func (p *Prepared) Close() {
	p.assembler.close()
	if p.files != nil {
		p.files.sources.Close()
	}
	if p.literal != nil {
		p.literal.Close()
	}
}
