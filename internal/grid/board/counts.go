package board

import (
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/projector"
)

// Counts tallies runs. Provisional runs are among the Settled, and Superseded ones outside the Total.
// Abandoned ones are Pending, Failed or Removed, and had been given a turn by an agent that thinks.
type Counts struct {
	Total       int `json:"total"`
	Settled     int `json:"settled"`
	Provisional int `json:"provisional"`
	Pending     int `json:"pending"`
	Failed      int `json:"failed"`
	Removed     int `json:"removed"`
	Superseded  int `json:"superseded"`
	Abandoned   int `json:"abandoned"`

	// troubles counts each run under at most one of troubleWords.
	troubles [len(troubleWords)]int
}

// trouble is what is amiss with a run, as a headline says it.
type trouble int

const (
	isFailed trouble = iota
	isPending
	isCancelled
	isProvisional
	isRemoved
	isAbandoned
	isAbandonedAndFailed
	isAbandonedAndRemoved
)

var troubleWords = [...]string{"failed", "pending", "cancelled", "provisional", "removed", "abandoned", "abandoned and failed", "abandoned and removed"}

// Counts tallies the runs.
func (in *Input) Counts() Counts {
	counts := Counts{Superseded: in.SupersededRuns}
	for i := range in.Runs {
		counts.add(&in.Runs[i], in.Cancelled)
	}
	return counts
}

func (c *Counts) add(run *Result, cancelled bool) {
	c.Total++
	c.Abandoned += count(run.abandoned())
	note := func(plain, ifAbandoned trouble) {
		if run.abandoned() {
			plain = ifAbandoned
		}
		c.troubles[plain]++
	}
	switch {
	case run.State == Settled:
		if c.Settled++; run.finished() && run.Digest.Status == projector.Provisional {
			c.Provisional++
			c.troubles[isProvisional]++
		}
	case run.State == Failed:
		c.Failed++
		note(isFailed, isAbandonedAndFailed)
	case run.State == Removed:
		c.Removed++
		note(isRemoved, isAbandonedAndRemoved)
	case cancelled:
		c.Pending++
		note(isCancelled, isAbandoned)
	default:
		c.Pending++
		note(isPending, isAbandoned)
	}
}

// Troubles words what is amiss with the runs, as in "2 failed", and counts no run twice.
func (c Counts) Troubles() (words []string) {
	for kind, n := range c.troubles {
		if n > 0 {
			words = append(words, spell.Count(n)+" "+troubleWords[kind])
		}
	}
	return words
}
