package ingest

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/ingest/feed"
	"github.com/windhover-sim/windhover/internal/ingest/mask"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/tape"
)

func masked(t *testing.T, s *store.Store, original *store.Tape, options mask.Options, name string) *store.Tape {
	t.Helper()
	prepared, _, err := PrepareMasked(t.Context(), s, Masking{Options: options, Tapes: []*store.Tape{original}, Name: name})
	if err != nil {
		t.Fatal(err)
	}
	defer prepared.Close()
	return must(prepared.Store(t.Context(), s, nil))(t)[0]
}

func TestAMaskHidesNamesAndLevelsAndKeepsTheirRelations(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	original := must(Synthesize(t.Context(), s, feed.SynthOptions{Events: 2000, Chain: true}, ""))(t)[0]
	listed, events := contents(t, s, original)
	events = slices.DeleteFunc(events, func(event tape.Event) bool { return listed[event.Symbol].Expiry > original.Header.Date })
	for seed := range uint64(4) {
		copied := masked(t, s, original, mask.Options{Seed: seed}, fmt.Sprint("m", seed))
		aliases, scaled := contents(t, s, copied)
		factor := math.Round(50*float64(copied.Header.PriorCloses[0].Price)/float64(original.Header.PriorCloses[0].Price)) / 50
		if !copied.Header.Masked || !copied.Header.Synthetic || factor < 1.3 || len(scaled) != len(events) || strings.Contains(exported(t, s, copied), feed.SynthSymbol) {
			t.Fatalf("seed %d gives %+v", seed, copied)
		}
		for i, event := range scaled {
			was, is, source, alias := events[i].Values, event.Values, listed[events[i].Symbol], aliases[event.Symbol]
			isOff := func(is, was fixed.Price, slack float64) bool {
				return math.Abs(float64(is)-factor*float64(was)) > slack+1
			}
			price, slack := fixed.Price(is[0]), fixed.Cent/2.0
			if alias.Kind == instrument.Option {
				slack = 0
				if alias.Underlying != copied.Seal.OfficialCloses[0].Symbol || alias.Right != source.Right ||
					isOff(alias.Strike, source.Strike, 0) || isOff(alias.Tick(price), source.Tick(fixed.Price(was[0])), 0) {
					t.Fatalf("%+v became %+v", source, alias)
				}
			}
			if fixed.Price(was[0])%source.Tick(fixed.Price(was[0])) == 0 && price%alias.Tick(price) != 0 || isOff(price, fixed.Price(was[0]), slack) || is[2] != was[2] ||
				event.Kind == tape.QuoteEvent && cmp.Compare(is[0], is[1]) != cmp.Compare(was[0], was[1]) {
				t.Fatalf("%v became %v under a factor of %v", was, is, factor)
			}
		}
	}
}

// A sixty-fourth has no exact multiple in millionths.
func TestAMaskedFutureStaysOnItsTick(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	original := must(Load(t.Context(), s, files(t, "a.csv", "ts,symbol,bid,ask\n2024-06-03T14:00:00Z,ZNU24,109.015625,109.03125\n"), ""))(t)[0]
	for seed := range uint64(8) {
		listed, events := contents(t, s, masked(t, s, original, mask.Options{Seed: seed}, fmt.Sprint("m", seed)))
		quote, tick := events[0].Quote(), listed[0].Tick(0)
		worth := float64(tick) * float64(listed[0].Terms.Multiplier) / (15625 * 1000 * fixed.QtyScale)
		if quote.Bid != 6977*tick || quote.Ask != 6978*tick || worth < 0.4999 || worth > 1.0001 {
			t.Errorf("seed %d gives %+v of %+v", seed, quote, listed[0])
		}
	}
}
