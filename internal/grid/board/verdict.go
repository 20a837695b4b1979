package board

import (
	"fmt"
	"math"
	"slices"

	"github.com/windhover-sim/windhover/internal/grid/board/stats"
	"github.com/windhover-sim/windhover/internal/spell"
)

func (d *Division) say(format string, args ...any) {
	d.Verdict = append(d.Verdict, fmt.Sprintf(format, args...))
}

// contest is how a division's leader stands against its other rows.
type contest struct {
	*Division
	rows    []Row
	leader  *Row
	against map[string]*Pair
	// rivals cannot be told from the leader, or are ahead of it on the days that both have.
	rivals []*Row
	// tied and beaten are the baselines among the rivals, and the other baselines.
	tied, beaten []string
	// tests is how many comparisons the board has made, and gap is why its results may be a chosen part of the whole.
	tests int
	gap   string
}

// judge words a division's verdict. A winner must beat every other row on their common days, by a
// test that is one of so many.
func (b *Board) judge(index int, in *Input) {
	rows := b.RowsOf(index)
	c := &contest{Division: &b.Divisions[index], rows: rows, leader: &rows[0], against: b.AgainstLeader(index), tests: len(b.Pairs) + in.SupersededVariants}
	c.sortRivals()
	c.gap = b.gap(c, in)
	variants, whole := c.variants(rows)
	whole = whole && len(b.Unranked) == 0
	if in.WalkForward != nil {
		c.sayWalkForward(variants, whole, in)
	}
	if c.sayWinner(in) {
		c.sayBaselines()
	}
	if c.firstJudged > 0 {
		c.say("Ranks and pairs rest on the %s after the latest training cutoff, %s, and leave out the %d before.",
			spell.Plural(c.JudgedDays, "day"), c.Cutoff, c.Days-c.JudgedDays)
	}
	if c.Deflated = c.deflate(rows, b.VariantsTried); c.Deflated != nil && c.unjudged == "" {
		best := slices.IndexFunc(rows, func(row Row) bool { return !row.Baseline })
		c.say("%s", c.Deflated.words(rows[best].name(), !c.leader.Baseline && len(c.tied) == 0))
	}
	c.sayOverfitting(variants, whole)
}

func (c *contest) sortRivals() {
	for i := 1; i < len(c.rows); i++ {
		row := &c.rows[i]
		pair := c.against[row.Label]
		apart := pair != nil && pair.Diff > 0 && pair.PHolm <= stats.Alpha
		if !apart {
			c.rivals = append(c.rivals, row)
		}
		if row.Baseline && apart {
			c.beaten = append(c.beaten, row.Label)
		} else if row.Baseline {
			c.tied = append(c.tied, row.Label)
		}
	}
}

// sayWinner gives the main sentence, and reports whether there is more to say of the leader.
func (c *contest) sayWinner(in *Input) bool {
	leader := c.leader.name()
	passer := slices.IndexFunc(c.rivals, func(row *Row) bool { return c.against[row.Label] != nil && c.against[row.Label].Diff < 0 })
	switch {
	case len(c.rows) == 1:
		c.say("No winner: %s has nothing to be compared with under these conditions.", leader)
		return false
	case c.unjudged != "":
		c.say("No winner: %s leads, but %s.", leader, c.unjudged)
		return false
	case passer >= 0:
		ahead := c.rivals[passer]
		c.say("No winner: %s has the highest mean, but over different tapes. On those that both have, it is behind %s%s.",
			leader, ahead.name(), evidence(c.against[ahead.Label]))
		return false
	case len(c.rivals) > 0:
		c.sayRival(c.rivals[0])
	case c.gap != "":
		c.say("No winner: %s leads, but %s.", leader, c.gap)
	case c.leader.Baseline:
		c.say("No winner: %s is ahead of every other row by more than chance.", leader)
	default:
		c.Winner = c.leader.Label
		runnerUp := &c.rows[1]
		c.say("%s wins%s: it is ahead of every other row by more than chance, the runner-up %s included%s.",
			c.leader.nameAndKind(), c.reservations(in), runnerUp.name(), evidence(c.against[runnerUp.Label]))
	}
	return true
}

func (c *contest) sayRival(rival *Row) {
	name, pair := rival.name(), c.against[rival.Label]
	if rival.Rank == 2 {
		name = "the runner-up, " + name
	}
	abandoned := ""
	if n := c.leader.Counts.Abandoned; n > 0 {
		abandoned = ", and it abandoned " + spell.Plural(n, "attempt")
	}
	c.say("No winner: %s leads, but cannot be told from %s%s%s.", c.leader.name(), name, evidence(pair), abandoned)
	if advice := daysAdvice(pair, c.tests); advice != "" {
		c.say("%s", advice)
	}
}

func (c *contest) sayBaselines() {
	switch {
	case c.leader.Baseline:
		c.say("The leader is a baseline: no agent did better.")
	case len(c.tied) > 0:
		c.say("The leader cannot be told from %s.", series(c.tied, "or"))
	case len(c.beaten) == 0:
		c.say("No baseline ran under these conditions, so the leader may be no better than doing nothing.")
	case c.gap != "":
		c.say("On the days that it has, the leader does beat %s.", series(c.beaten, "and"))
	case c.Winner == "":
		c.say("The leader does beat %s.", series(c.beaten, "and"))
	}
}

// gap says why the leader's lead may rest on a chosen part of the results, if it may.
func (b *Board) gap(c *contest, in *Input) string {
	const couldBeWorst = ", and the days that it lacks could be its worst"
	switch leader, dropped := c.leader, *in.DroppedTapes.Of(c.Synthetic); {
	case leader.Counts.Abandoned > 0:
		return "it abandoned " + spell.Plural(leader.Counts.Abandoned, "attempt") + " after a first turn, which could have been its worst"
	case leader.Counts.Failed > 0:
		return spell.Plural(leader.Counts.Failed, "run") + " of its own failed" + couldBeWorst
	case leader.Counts.Pending > 0:
		return "it has not finished " + spell.Plural(leader.Counts.Pending, "run") + couldBeWorst
	case len(c.judgedCells(leader)) < len(c.Tapes)-c.firstJudged:
		return fmt.Sprintf("it ran on only %d of the %d tapes%s", len(leader.Cells), len(c.Tapes), couldBeWorst)
	case dropped > 0:
		return "the grid's file has dropped " + spell.Plural(dropped, "tape") + " whose results were known" + couldBeWorst
	}
	// Whoever runs a grid can stop a rival on its good days as easily as the leader on its bad ones.
	for i := range c.rows {
		if row := &c.rows[i]; row.Counts.Abandoned > 0 || b.Sealed && (row.Counts.Failed+row.Counts.Pending > 0 || len(row.Cells) < len(c.leader.Cells)) {
			return row.name() + " has not finished all of its runs, which could be its best"
		}
	}
	if b.Sealed && len(b.Unranked) > 0 {
		return b.Unranked[0].Label + " is in the grid and has no result"
	}
	return ""
}

func evidence(pair *Pair) string {
	if pair == nil {
		return ", with which it shares no day"
	}
	return fmt.Sprintf(" (%s R a day over %s, Holm p %s)", R(pair.Diff), spell.Plural(pair.Days, "day"), P(pair.PHolm))
}

func daysAdvice(pair *Pair, tests int) string {
	if pair == nil {
		return ""
	}
	// With fewer days than this, even winning on all of them gives too large a p.
	fewest := math.Ceil(math.Log2(2 * float64(tests) / stats.Alpha))
	switch {
	case pair.SE != nil && *pair.SE == 0 && pair.Diff == 0:
		return "The two had the same result on every day."
	case pair.effect > 0:
		needed := max(stats.DaysNeeded(pair.effect, tests), fewest, float64(pair.Days+1))
		return fmt.Sprintf("If that gap is real, it takes about %s to show it on a board of this size.", spell.Plural(int64(needed), "day"))
	case float64(pair.Days) < fewest:
		return fmt.Sprintf("On a board of this size it takes at least %.0f days to tell two rows apart.", fewest)
	}
	return ""
}
