package projector

import (
	"bytes"
	"testing"

	"github.com/windhover-sim/windhover/canon"
)

func TestABlotterIsWrittenInPiecesAsItWouldBeWhole(t *testing.T) {
	const decoy = `"fills":[],"round_trips":[]`
	for _, rows := range []int{0, 1, tailRows + 1} {
		b := &Blotter{Debrief: decoy, Plan: decoy, Plans: []PlanResult{{Name: decoy}}}
		b.Config.Label, b.Days = decoy, []Day{{}}
		for i := range rows {
			b.Fills = append(b.Fills, Fill{Seq: int64(i), Plan: "\xff" + decoy, Qty: 0.5})
			b.RoundTrips = append(b.RoundTrips, RoundTrip{Legs: []Leg{{Qty: 1}}})
		}
		want, err := canon.Marshal(b)
		if got, other := b.JSON(); err != nil || other != nil || !bytes.Equal(got, want) {
			t.Errorf("%d rows: %v, %v\n%.2000s", rows, err, other, got)
		}
	}
}
