package store_test

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"slices"
	"testing"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/store"
)

func TestABusCanBeReadAgainFromAnyPlace(t *testing.T) {
	t.Parallel()
	s, ctx := open(t, t.TempDir()), t.Context()
	run := createRun(t, s, "long")
	writer := s.WriteBus(run, nil)
	var whole bus.Batch
	// Some commits share a message of the log, and some span several.
	for i := range 24 {
		batch := batchAfter(whole.End, hex.EncodeToString(noise(byte(i), 1, []int{5, 90_000, 400_000, 100_000}[i%4])[0]))
		check(t, writer.Stage(ctx, batch))
		whole.Lines, whole.End = append(whole.Lines, batch.Lines...), batch.End
	}
	check(t, writer.Settle(ctx, bus.Batch{}, nil))

	rests, rest := map[store.BusPlace][]byte{}, whole.Lines
	reader := s.ReadBus(ctx, run)
	defer reader.Close()
	check(t, reader.Each(func(batch bus.Batch) error {
		rest = rest[len(batch.Lines):]
		rests[reader.Place()] = rest
		return nil
	}))
	if len(rests) < 5 {
		t.Fatalf("there are only %d places", len(rests))
	}
	for place, want := range rests {
		again := s.ReadBusFrom(ctx, run, place)
		got, err := again.All()
		again.Close()
		if err != nil || !bytes.Equal(got.Lines, want) || got.End != whole.End {
			t.Errorf("from %+v came %d bytes and not %d: %v", place, len(got.Lines), len(want), err)
		}
	}
}

func TestARunOfManyTapesKeepsThem(t *testing.T) {
	t.Parallel()
	s := open(t, t.TempDir())
	var tapes []store.TapeRef
	for i := range 40 {
		tapes = append(tapes, store.TapeRef{Name: fmt.Sprint("é \"", i), ID: canon.Hash{byte(i)}})
	}
	check(t, s.WriteBus(createRun(t, s, "long", tapes...), nil).Settle(t.Context(), batchAfter(bus.Chain{}, "x"), []byte("7")))
	if run, err := s.Run(t.Context(), "long"); err != nil || !slices.Equal(run.Tapes, tapes) || string(run.Result) != "7" {
		t.Errorf("got %+v, %v", run, err)
	}
}
