package main

import (
	"maps"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestAPeerIsHeldToTheSameWork(t *testing.T) {
	ours := outcomes{"a": {200, 5}, "b": {200, 7}}
	for name, c := range map[string]struct {
		theirs outcomes
		want   string
	}{
		"the same":         {ours, "2 of 2"},
		"another net":      {outcomes{"a": {200, 5}, "b": {200, 8}}, "1 of 2"},
		"a split fill":     {outcomes{"a": {199, 5}, "b": {200, 7}}, "1 of 2"},
		"gaps that offset": {outcomes{"a": {210, 5}, "b": {190, 7}}, "other work"},
		"another variant":  {outcomes{"a": {200, 5}, "c": {200, 7}}, "other work"},
		"one more":         {outcomes{"a": {200, 5}, "b": {200, 7}, "c": {1, 1}}, "other work"},
	} {
		var p peer
		err := p.record(ours, []timing{{Outcomes: c.theirs}, {Outcomes: ours}})
		got := p.Check
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestTheReportJudgesEachTarget(t *testing.T) {
	s := &section{FullSize: true}
	wall := s.add(row{Name: "grid", Unit: units, Target: 2.4, TargetMiB: 300})
	timed := &peer{Package: vectorbt, Release: "vectorbt 1", contests: []contest{{"grid", wall, wallClock, 2}}}
	s.Peers = []*peer{timed, {Package: hftbacktest}}
	for _, took := range []time.Duration{time.Second, 9 * time.Second, time.Second / 2} {
		wall.addTime(took, baseline{Load: 0.4, Run: 0.1}, 301)
		if err := timed.record(nil, []timing{{Way: "slow", Wall: 3, CPU: 1}, {Way: "quick", Wall: 1.5, CPU: 1}}); err != nil {
			t.Fatal(err)
		}
	}
	text := func() string {
		return regexp.MustCompile(" +").ReplaceAllString(report{Sections: []*section{s}}.String(), " ")
	}
	for _, want := range []string{
		"grid 1.0000 2.000 1.000 units 2.4 met 301 300 missed",
		"grid 1.0000 slow 3.0000 3.00 2 met",
		"grid 1.0000 quick 1.5000 1.50 2 missed",
		"hftbacktest was NOT TIMED",
	} {
		if !strings.Contains(text(), want) {
			t.Errorf("the report lacks %q:\n%s", want, text())
		}
	}
	if s.FullSize = false; strings.Contains(text(), " met") || strings.Contains(text(), "missed") {
		t.Errorf("a smaller workload was judged:\n%s", text())
	}
}

func TestATableOfDaysIsSummedByVariant(t *testing.T) {
	sums, days, err := sumVariants(strings.NewReader("run,fast,slow,fills,net\na,5,60,2,1.5\na,5,60,4,-0.5\nb,5,70,0,0\nhold,,,1,9\n"))
	want := outcomes{"fast=5 slow=60": {6, 1_000_000}, "fast=5 slow=70": {}}
	if err != nil || days != 3 || !maps.Equal(sums, want) {
		t.Errorf("got %v in %d days (%v), want %v in 3", sums, days, err, want)
	}
}

func TestANamedPythonMustHaveItsPeer(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if found, err := findPythons(t.Context(), map[string]string{vectorbt: ""}); err != nil || len(found) != 0 {
		t.Errorf("with no Python: got %v, %v", found, err)
	}
	if _, err := findPythons(t.Context(), map[string]string{vectorbt: "python9"}); err == nil || !strings.Contains(err.Error(), "--vectorbt: python9") {
		t.Errorf("with a missing Python: got %v", err)
	}
}
