package projection_test

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/store/projection"
	"github.com/windhover-sim/windhover/projector"
)

func digestOfDays(count int) *projection.Digest {
	digest := &projection.Digest{Status: projector.Certified, Days: count}
	for i := range count {
		day := projection.DayScore{Date: fmt.Sprintf("2024-01-%02d", i+1), R: projector.Ratio(fmt.Sprint("-0.", i)), Tape: canon.Hash{byte(i)}}
		if i%7 == 3 {
			day.Merged = 2
		}
		digest.Score.Days = append(digest.Score.Days, day)
	}
	return digest
}

func FuzzParseDigest(f *testing.F) {
	for _, days := range []int{1, 30} {
		stored, err := digestOfDays(days).Stored()
		if again, parseErr := projection.ParseDigest(stored); err != nil || parseErr != nil || !reflect.DeepEqual(again, digestOfDays(days)) {
			f.Fatalf("%s is read as %+v: %v, %v", stored, again, err, parseErr)
		}
		f.Add([]byte(stored))
	}
	f.Add([]byte(`{"day_columns":{"dates":"a b","r":"1","tapes":"","merged":[1,2,3]}}`))
	f.Fuzz(func(t *testing.T, stored []byte) {
		if digest, _ := projection.ParseDigest(stored); digest == nil {
			t.Error("there is no digest")
		}
	})
}
