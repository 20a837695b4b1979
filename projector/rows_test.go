package projector

import (
	"reflect"
	"slices"
	"testing"

	"github.com/windhover-sim/windhover/fixed"
)

func TestPackedRowsReadAsAPlainListWould(t *testing.T) {
	var rows Rows[RoundTrip]
	var plain []RoundTrip
	grow := func(count int) {
		for range count {
			trip := RoundTrip{Opened: fixed.Time(len(plain)), Net: -7, Plan: "p", Legs: []Leg{{Qty: 0.1}}}
			rows.add(trip)
			plain = append(plain, trip)
		}
	}
	grow(2*tailRows + 5)
	for _, index := range []int{0, tailRows, 2*tailRows + 4} {
		plain[index] = RoundTrip{EndedBy: "late"}
		rows.set(index, plain[index])
	}
	earlier, want := rows.snapshot(), slices.Clone(plain)
	grow(tailRows)
	rows.set(1, RoundTrip{})
	if !reflect.DeepEqual(earlier.unpacked(), want) {
		t.Error("a snapshot differs from the list as it was")
	}
	for _, span := range [][2]int{{3, 3}, {tailRows - 1, tailRows + 1}, {tailRows, 2 * tailRows}, {2, len(plain)}} {
		if got := slices.AppendSeq([]RoundTrip{}, rows.Between(span[0], span[1])); !reflect.DeepEqual(got, plain[span[0]:span[1]]) {
			t.Errorf("rows %v differ", span)
		}
	}
}
