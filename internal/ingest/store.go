package ingest

import (
	"context"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"github.com/windhover-sim/windhover/internal/ingest/feed"
	"github.com/windhover-sim/windhover/internal/store"
)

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
