package main

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/windhover-sim/windhover/internal/view/terminal"
)

type report struct {
	Seed     uint32     `json:"seed"`
	Rounds   int        `json:"rounds"`
	Sections []*section `json:"workloads"`
}

// section gathers the rounds of one workload.
type section struct {
	Workload string `json:"workload"`
	Title    string `json:"title"`
	// FullSize says that it has the size for which its targets are set.
	FullSize bool `json:"full_size"`
	// Check says what Windhover's result was held to.
	Check       string    `json:"check"`
	UnitSeconds []float64 `json:"unit_seconds"`
	Rows        []*row    `json:"rows"`
	Peers       []*peer   `json:"peers,omitempty"`
}

func (s *section) add(r row) *row {
	s.Rows = append(s.Rows, &r)
	return &r
}

const units = "units"

// row is one figure, with a value for each round. A target of zero is none.
type row struct {
	Name      string    `json:"name"`
	Unit      string    `json:"unit"`
	Target    float64   `json:"target,omitzero"`
	TargetMiB float64   `json:"target_mib,omitzero"`
	Values    []float64 `json:"values"`
	Seconds   []float64 `json:"seconds,omitempty"`
	PeakMiB   float64   `json:"peak_mib,omitzero"`
}

func (r *row) addTime(took time.Duration, base baseline, peakMiB float64) {
	r.Values, r.Seconds = append(r.Values, took.Seconds()/base.unitSeconds()), append(r.Seconds, took.Seconds())
	r.PeakMiB = max(r.PeakMiB, peakMiB)
}

func (r report) String() string {
	var out strings.Builder
	fmt.Fprintf(&out, "Seed %d on %s/%s with %d cores. Figures are medians of %d rounds, and memory is the highest.\n",
		r.Seed, runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), r.Rounds)
	out.WriteString("Windhover's times are of whole processes: starting, opening the store, running and recording every run, and printing.\n" +
		"A grid's include its three baselines and its board. Only `ingest load` reads CSV.\n" +
		"A peer's are taken inside a warm process, without Python's start, imports, compiling or reading CSV, and it stores nothing.\n")
	for _, s := range r.Sections {
		fmt.Fprintf(&out, "\n== %s: %s\n%s One unit is %.3f s.\n", s.Workload, s.Title, s.Check, median(s.UnitSeconds))
		if !s.FullSize {
			out.WriteString("The targets are for the default sizes, so none is judged.\n")
		}
		fmt.Fprintf(&out, "\n%s", s.rowTable())
		for _, p := range s.Peers {
			if p.Release == "" {
				fmt.Fprintf(&out, "\n%s was NOT TIMED: python3 does not have it. Name a Python that does with --%[1]s.\n", p.Package)
				continue
			}
			fmt.Fprintf(&out, "\nAgainst %s. Its time includes %s.\n%s\n\n%s", p.Release, p.Includes, p.Check, s.ratioTable(p))
		}
	}
	return out.String()
}

func (s *section) rowTable() *terminal.Table {
	t := terminal.NewTable("", ">SECONDS", ">MEDIAN", ">BEST", "", ">TARGET", "", ">PEAK MiB", ">TARGET", "")
	for _, r := range s.Rows {
		memoryVerdict := ""
		if r.PeakMiB > 0 {
			memoryVerdict = s.verdict(r.TargetMiB, r.PeakMiB <= r.TargetMiB)
		}
		t.Row(r.Name, cell("%.4f", median(r.Seconds)), cell("%.3f", median(r.Values)), cell("%.3f", slices.Min(r.Values)), r.Unit,
			cell("%g", r.Target), s.verdict(r.Target, median(r.Values) <= r.Target), cell("%.0f", r.PeakMiB), cell("%g", r.TargetMiB), memoryVerdict)
	}
	return t
}

func (s *section) ratioTable(p *peer) *terminal.Table {
	t := terminal.NewTable("WINDHOVER", ">SECONDS", strings.ToUpper(p.Package), ">SECONDS", ">TIMES AS FAST", ">TARGET", "")
	for _, r := range p.Ratios {
		times := median(r.TimesAsFast)
		t.Row(r.Name, cell("%.4f", median(r.Seconds)), r.Way, cell("%.4f", median(r.PeerSeconds)),
			cell("%.2f", times), cell("%g", r.Target), s.verdict(r.Target, times >= r.Target))
	}
	return t
}

func (s *section) verdict(target float64, met bool) string {
	switch {
	case target == 0 || !s.FullSize:
		return ""
	case met:
		return "met"
	default:
		return "missed"
	}
}

// cell shows zero, which is no figure, as a dash.
func cell(format string, value float64) string {
	if value == 0 {
		return "-"
	}
	return fmt.Sprintf(format, value)
}

func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
