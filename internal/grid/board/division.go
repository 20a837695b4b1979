package board

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/internal/sim/rules"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/internal/store/projection"
	"github.com/windhover-sim/windhover/projector"
)

// group is the scored runs of one division.
type group struct {
	terms      terms
	conditions []string
	title      string
	// runs reached their ends, and abandoned did not.
	runs, abandoned []*Result
}

func (g *group) has(t *terms) bool { return reflect.DeepEqual(&g.terms, t) }

// alwaysNamed is how many of the conditions every title has.
const alwaysNamed = 4

// terms are all that two runs must share in order to be compared.
type terms struct {
	Synthetic, Masked bool
	Channel           projector.Channel
	Fidelity, Engine  string
	LatencyBufferMs   *int64
	Judge             bus.Judge
}

func termsOf(d *projection.Digest) terms {
	return terms{d.Synthetic, d.Masked, d.Channel, d.Score.Fidelity, d.Score.Engine, d.Score.LatencyBufferMs, d.Score.Judge}
}

// sinceEngine2 holds the rules that engine 1 did not have. Their zero does not describe its runs.
var sinceEngine2 = []string{"order-latency", "max-participation", "half-spread-rate", "half-spread-option", "fee-future", "fee-rate"}

// conditions words the terms, for titles. The first alwaysNamed have words of their own, and a rule
// that the engine did not have has none.
func (t *terms) conditions() []string {
	judge, kind, clock := &t.Judge, "real", "latency-blind"
	if t.Synthetic {
		kind = "SYNTHETIC"
	}
	if t.Masked {
		kind = "masked " + kind
	}
	if t.LatencyBufferMs != nil {
		clock = fmt.Sprintf("clock-honest +%d ms", *t.LatencyBufferMs)
	}
	fill := judge.Fill
	if t.Channel == projector.Sampled {
		fill += " with sampled fills"
	}
	words := []string{kind + " tapes (" + t.Fidelity + ")", fill, clock, "1R = " + strings.TrimSuffix(spell.Dollars(judge.RUSD), ".00")}
	for _, rule := range rules.All() {
		switch {
		case rule.Name == "fill" || rule.Name == "r-usd":
		case t.Engine == "1" && slices.Contains(sinceEngine2, string(rule.Name)):
			words = append(words, "")
		default:
			words = append(words, rule.Words(judge))
		}
	}
	return append(words, "engine "+t.Engine)
}

// divide groups the scored runs, real tapes first and otherwise in order of entrant. It compares
// whole terms and not their words, so runs that differ in anything are never pooled.
func divide(runs []Result) []*group {
	var groups []*group
	byWords := map[string][]*group{}
	var last *group
	for i := range runs {
		run := &runs[i]
		if !run.finished() {
			continue
		}
		// Most runs have the terms of the one before, and wording them is slow.
		if own := termsOf(run.Digest); last == nil || !last.has(&own) {
			words := own.conditions()
			key := strings.Join(words, "\n")
			alike := byWords[key]
			if found := slices.IndexFunc(alike, func(g *group) bool { return g.has(&own) }); found >= 0 {
				last = alike[found]
			} else {
				last = &group{terms: own, conditions: words}
				groups, byWords[key] = append(groups, last), append(alike, last)
			}
		}
		last.runs = append(last.runs, run)
	}
	slices.SortStableFunc(groups, func(a, b *group) int {
		return cmp.Or(count(a.runs[0].Digest.Synthetic)-count(b.runs[0].Digest.Synthetic), a.runs[0].Entrant-b.runs[0].Entrant)
	})
	placeAbandoned(groups, runs)
	entitle(groups)
	return groups
}

// placeAbandoned gives each abandoned attempt to the group that has its rules and its first tape. A bus
// describes a tape only as it settles, so the attempt's own terms are not enough.
func placeAbandoned(groups []*group, runs []Result) {
	tapes := make([]map[string]bool, len(groups))
	for i := range runs {
		run := &runs[i]
		if !run.abandoned() || len(run.Tapes) == 0 {
			continue
		}
		for at, g := range groups {
			if tapes[at] == nil {
				tapes[at] = g.tapeNames()
			}
			own := termsOf(run.Digest)
			own.Synthetic, own.Masked, own.Fidelity = g.terms.Synthetic, g.terms.Masked, g.terms.Fidelity
			if tapes[at][run.Tapes[0]] && g.has(&own) {
				g.abandoned = append(g.abandoned, run)
				break
			}
		}
	}
}

func (g *group) tapeNames() map[string]bool {
	names := map[string]bool{}
	for _, run := range g.runs {
		for _, name := range run.Tapes {
			names[name] = true
		}
	}
	return names
}

// entitle names the main conditions, and any other that is not the default or that sets groups apart.
func entitle(groups []*group) {
	if len(groups) == 0 {
		return
	}
	first := slices.Clone(groups[0].conditions)
	differs := make([]bool, len(first))
	for _, g := range groups {
		for i, condition := range g.conditions {
			first[i] = cmp.Or(first[i], condition)
			differs[i] = differs[i] || condition != "" && condition != first[i]
		}
	}
	for _, g := range groups {
		plain := g.terms
		plain.Judge = rules.Effective(bus.DefaultJudge())
		plain.Judge.DayLoss = g.terms.Judge.RUSD
		var named []string
		for i, usual := range plain.conditions() {
			if g.conditions[i] != "" && (i < alwaysNamed || differs[i] || g.conditions[i] != usual) {
				named = append(named, g.conditions[i])
			}
		}
		g.title = strings.Join(named, ", ")
	}
}
