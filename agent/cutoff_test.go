package agent_test

import (
	"testing"

	"github.com/windhover-sim/windhover/agent"
)

func TestACutoffCoversItsWholeMonth(t *testing.T) {
	for cutoff, want := range map[string]string{"2024-02": "2024-02-29", "2025-12": "2025-12-31", "2025-03-09": "2025-03-09", "none": ""} {
		if got, err := agent.CutoffDay(cutoff); got != want || err != nil {
			t.Errorf("%s ends on %q, %v; want %q", cutoff, got, err, want)
		}
	}
}

func FuzzACutoffIsADateOrNone(f *testing.F) {
	for _, text := range []string{"", "banana", "01/2026", "2026", "2026-1", "2026-13", "2025-02-30", "None", " 2026-01", "2026-01-01T00:00:00Z", "2026-01"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		day, err := agent.CutoffDay(text)
		if err == nil && text != agent.NoCutoff && (len(day) != len("2026-01-31") || text != day && text != day[:len("2026-01")]) {
			t.Errorf("%q is read as %q", text, day)
		}
	})
}
