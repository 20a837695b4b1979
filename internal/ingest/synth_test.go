package ingest

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/windhover-sim/windhover/internal/ingest/feed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/tape"
	"github.com/windhover-sim/windhover/internal/testkit/e2e"
)

// The files were made on one machine, so this also shows that synth gives the same on all.
func TestTheSampleTapesAreWhatSynthMakes(t *testing.T) {
	for file, options := range map[string]feed.SynthOptions{
		"shares.jsonl":    {Seed: 1, Events: 2000},
		"chain.jsonl.zst": {Seed: 1, Events: 27_000, Chain: true, Date: instrument.NewDate(2024, 3, 6)},
	} {
		made := must(PrepareSynthetic(t.Context(), options, ""))(t)
		defer made.Close()
		kept := prepare(t, Files{Paths: []string{filepath.Join(e2e.Root(), "testdata", "tapes", file)}})
		if idsOf(made) != idsOf(kept) || made.Tapes[0].Events != int64(options.Events) || !kept.Tapes[0].Synthetic {
			t.Errorf("%s is %+v, and synth makes %+v", file, kept.Tapes, made.Tapes)
		}
	}
}

func contents(t *testing.T, s *store.Store, stored *store.Tape) (listed []instrument.Instrument, events []tape.Event) {
	if err := EachBlock(t.Context(), s, stored, func(block *tape.Block) error {
		listed, events = append(listed, block.Listed...), block.AppendEvents(events)
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	return listed, events
}

func TestSyntheticPriceChangesThinOut(t *testing.T) {
	s := newStore(t)
	changes := func(count int) (changed int) {
		_, events := contents(t, s, must(Synthesize(t.Context(), s, feed.SynthOptions{Events: count}, strings.Repeat("n", count/50_000)))(t)[0])
		var last tape.Quote
		for _, event := range events {
			if quote := event.Quote(); event.Kind == tape.QuoteEvent && quote.Bid != last.Bid {
				changed, last = changed+1, quote
			}
		}
		return changed
	}
	if few, many := changes(50_000), changes(200_000); many < few*3/2 || many > few*5/2 {
		t.Errorf("four times the events take the changes from %d to %d, want about double", few, many)
	}
}

func TestSyntheticDaysFollowEachOther(t *testing.T) {
	days := must(Synthesize(t.Context(), newStore(t), feed.SynthOptions{Days: 2, Events: 100, Chain: true, Date: instrument.NewDate(2024, 3, 28)}, "n"))(t)
	if days[1].Name != "n-20240401" || days[1].Header.PriorCloses[0] != days[0].Seal.OfficialCloses[0] {
		t.Errorf("%+v follows %+v", days[1], days[0].Seal)
	}
}
