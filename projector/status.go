package projector

import (
	"fmt"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/bus"
)

func (p *Projector) status() (Status, []string) {
	var reasons []string
	if !p.settled {
		reasons = append(reasons, fmt.Sprintf("the run has settled %d of %d days, and counts holdings at their last fill or mark; "+
			"if it has stopped, carry on with `driver resume`", len(p.days), p.meta.Days))
	}
	if missing := p.meta.Envelope.Missing(); len(missing) > 0 {
		reasons = append(reasons, "the envelope lacks "+strings.Join(missing, ", ")+"; declare what is missing in the agent's config (--config FILE)")
	}
	if reason := staleMarks(p.days); reason != "" {
		reasons = append(reasons, reason)
	}
	reasons = p.corporate.reasons(reasons)
	reasons = markDoubts(p.days, func(mark bus.Mark, _ bool) bool { return mark.Source == bus.MarkFirstSpot },
		" settled on the first level of its underlying").addTo(reasons, "load the special opening value with that day's tape")
	reasons = markDoubts(p.days, func(mark bus.Mark, carried bool) bool {
		return carried && mark.Kind == bus.Futures && strings.HasSuffix(mark.Instrument, "!")
	},
		" was held overnight, and a continuous series may jump where it rolls").addTo(reasons, "be flat by the close, or load the contracts themselves")
	reasons = p.activity.blind.addTo(reasons, "use a finer tape, without gaps")
	reasons = p.activity.oversized.addTo(reasons, "trade less, or close earlier")
	reasons = p.activity.adjusted.addTo(reasons, "load unadjusted prices, or multiply the default --fee-share and --half-spread by that")
	reasons = p.activity.maybeAdjusted.addTo(reasons, "load the sessions on both sides of the split under the tapes' name")
	turns := p.activity.counts.Turns
	if lost := p.activity.outcomes.ProviderError; lost > 0 {
		reasons = append(reasons, fmt.Sprintf("provider errors lost %d of %d turns; `projector wakes` shows each cause, so mend it and make a new run", lost, turns))
	}
	if lost := p.activity.outcomes.Timeout; lost > 0 {
		reasons = append(reasons, fmt.Sprintf("timeouts lost %d of %d turns; make a new run with a longer --turn-timeout", lost, turns))
	}
	switch {
	case !p.settled:
		return Incomplete, reasons
	case len(reasons) > 0:
		return Provisional, reasons
	}
	return Certified, nil
}

// doubt counts the events of one kind that make a result provisional, and keeps the first.
type doubt struct {
	first string
	count int
}

func (d *doubt) note(what, date string) {
	if d.count++; d.count == 1 {
		d.first = "on " + date + " " + what
	}
}

func (d *doubt) addTo(reasons []string, remedy string) []string {
	switch d.count {
	case 0:
		return reasons
	case 1:
		return append(reasons, d.first+"; "+remedy)
	}
	return append(reasons, fmt.Sprintf("%s (the first of %d such); %s", d.first, d.count, remedy))
}

// markDoubts counts the closing marks that match. Carried says that another day followed.
func markDoubts(days []Day, matches func(mark bus.Mark, carried bool) bool, what string) *doubt {
	var found doubt
	for i, day := range days {
		for _, mark := range day.Marks {
			if matches(mark, i < len(days)-1) {
				found.note(mark.Instrument+what, day.Date)
			}
		}
	}
	return &found
}

func staleMarks(days []Day) string {
	count, first := 0, ""
	for _, day := range days {
		for _, mark := range day.Marks {
			if mark.Stale && mark.Source != bus.MarkFirstSpot || mark.Source == bus.MarkMissing {
				if count++; count == 1 {
					first = mark.Instrument + " on " + day.Date
				}
			}
		}
	}
	if count == 0 {
		return ""
	}
	if count > 1 {
		first += fmt.Sprintf(", and for %d more", count-1)
	}
	return "the closing mark was stale or missing for " + first + "; close such holdings earlier, or use a tape that quotes them up to the close"
}

func (s *Summary) describeTapes() {
	var fidelities []string
	for _, tape := range s.Tapes {
		s.Synthetic, s.Masked = s.Synthetic || tape.Synthetic, s.Masked || tape.Masked
		for fidelity := range strings.SplitSeq(tape.Fidelity, "+") {
			if fidelity != "" {
				fidelities = append(fidelities, fidelity)
			}
		}
	}
	// The finest comes first: ticks, samples, assumed-spread.
	slices.SortFunc(fidelities, func(a, b string) int { return strings.Compare(b, a) })
	s.Fidelity = strings.Join(slices.Compact(fidelities), "+")
}
