// Package ingest makes tapes: it puts the events that feed reads in order, builds and seals their
// blocks, and stores them whole or streams them live.
package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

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
	wide := familiesIfWide(a.drafts)
	for _, made := range a.drafts {
		families := made.families
		if wide != nil {
			families = wide
		}
		t := store.Tape{Name: tapeName(prefix, families, made.header.Date), Header: made.header, Seal: &made.seal}
		for _, block := range made.blocks {
			t.Bytes += int64(len(block.data) + block.size)
		}
		p.Tapes = append(p.Tapes, EntryOf(&t))
	}
	return p
}

// mostNamed is the most symbols that a tape's name spells out.
const mostNamed = 3

// familiesIfWide returns the symbols of all days, if any day has too many to spell out. Such days
// would otherwise change their name with each listing or halt, and history and grids go by name.
func familiesIfWide(drafts []*draft) map[string]bool {
	if !slices.ContainsFunc(drafts, func(made *draft) bool { return len(made.families) > mostNamed }) {
		return nil
	}
	all := map[string]bool{}
	for _, made := range drafts {
		maps.Copy(all, made.families)
	}
	return all
}

func checkPrefix(name string) error {
	if name == "" {
		return nil
	}
	return store.CheckName("tape", name+"-YYYYMMDD")
}

func tapeName(prefix string, families map[string]bool, date instrument.Date) string {
	if prefix == "" {
		tickers := slices.Sorted(maps.Keys(families))
		if prefix = strings.Join(tickers, "-"); len(tickers) > mostNamed {
			prefix = fmt.Sprintf("%s-and-%d", tickers[0], len(tickers)-1)
		}
		prefix = cmp.Or(strings.ToLower(prefix), "side")
	}
	return prefix + date.Midnight().Format("-20060102")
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

// summary is stored beside a tape: what cannot be worked out from its events.
type summary struct {
	Version int          `json:"version"`
	Formats []string     `json:"formats,omitempty"`
	Dropped feed.Dropped `json:"dropped"`
	Origin  string       `json:"origin,omitzero"`
	// Families could be, and are kept so that a search need not read every tape.
	Families []string `json:"families,omitempty"`
}

const summaryVersion = 1

// parallelTapes is how many tapes are stored at once: a small one is mostly waiting for the disk.
const parallelTapes = 8

// Store stores the tapes, each whole or not at all, and none if a name holds other content.
// It calls stored, if that is given, after each and on any goroutine.
func (p *Prepared) Store(ctx context.Context, s *store.Store, stored func()) ([]*store.Tape, error) {
	if err := p.checkNames(ctx, s); err != nil {
		return nil, err
	}
	if err := p.storeActions(ctx, s); err != nil {
		return nil, err
	}
	tapes, fresh := make([]*store.Tape, len(p.Tapes)), make([]bool, len(p.Tapes))
	group, storing := errgroup.WithContext(ctx)
	group.SetLimit(parallelTapes)
	for i := range tapes {
		from, made := p, p.assembler.drafts[i]
		if slices.Contains(p.Outdated, p.Tapes[i].Name) { // storing it again mends it if it is damaged
			day, _ := p.literal.placeOf(made.header.Date)
			from, made = p.literal, p.literal.assembler.drafts[day]
		}
		group.Go(func() (err error) {
			if tapes[i], fresh[i], err = from.storeTape(storing, s, p.Tapes[i].Name, made); err == nil && stored != nil {
				stored()
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i, t := range tapes {
		if !fresh[i] {
			p.Unchanged = append(p.Unchanged, t.Name)
		}
	}
	return tapes, p.storeDaily(ctx, s)
}

func (p *Prepared) storeTape(ctx context.Context, s *store.Store, name string, made *draft) (*store.Tape, bool, error) {
	note, err := json.Marshal(summary{
		Version: summaryVersion, Formats: p.formats[made.header.Date], Dropped: p.assembler.notes[made.header.Date].Dropped,
		Origin: p.Origin, Families: slices.Sorted(maps.Keys(made.families)),
	})
	if err != nil {
		return nil, false, err
	}
	commit := func(load *store.TapeLoad) (*store.Tape, bool, error) {
		load.SetUnlabelled(p.assembler.notes[made.header.Date].Unlabelled)
		return load.Commit(ctx, made.header, made.seal, note)
	}
	if load := p.assembler.ahead.take(made, name); load != nil {
		return commit(load)
	}
	load, err := s.LoadTape(ctx, name)
	if err != nil {
		return nil, false, err
	}
	defer load.Abort(ctx)
	var buffer []byte
	for _, spooled := range made.blocks {
		block, err := p.assembler.spool.read(spooled, &buffer)
		if err == nil {
			err = load.Append(ctx, block)
		}
		if err != nil {
			return nil, false, err
		}
	}
	return commit(load)
}
