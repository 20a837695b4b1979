package board

import (
	"strings"

	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/projector"
)

// A sentence of a verdict is quoted alone, so each carries whatever would change a reader's mind about it.

// OnlineWords is said of a program that could reach a server from its sandbox.
const OnlineWords = "had the network"

// GivenWords says which texts an agent was handed, as in "given notes and a brief".
func GivenWords(texts []string) string { return "given " + series(texts, "and") }

// doubts are the clauses that qualify one sentence.
type doubts []string

func (d *doubts) addIf(holds bool, clause string) {
	if holds {
		*d = append(*d, clause)
	}
}

// between joins all of them, however many, and gives nothing if there are none.
func (d doubts) between(before, after string) string {
	if len(d) == 0 {
		return ""
	}
	return before + wholeSeries(d, "and") + after
}

// name is how a verdict calls a row.
func (r *Row) name() string {
	var known doubts
	known.addIf(r.Trust == projector.SelfDeclared, "self-declared")
	known.addIf(r.Online, OnlineWords)
	if len(r.Given) > 0 {
		known = append(known, GivenWords(r.Given))
	}
	if len(known) == 0 {
		return r.Label
	}
	return r.Label + " (" + strings.Join(known, ", ") + ")"
}

// nameAndKind tells a program from the model that its label may bring to mind.
func (r *Row) nameAndKind() string {
	if r.Kind == "" || r.isModel() {
		return r.Label
	}
	return r.Label + ", " + r.Kind + ","
}

// reservations are what must be said of a winner in the same breath.
func (c *contest) reservations(in *Input) string {
	var all doubts
	all.addIf(c.leader.Trust == projector.SelfDeclared, "it is self-declared and could have read the tape")
	all.addIf(c.leader.Online, "it "+OnlineWords+", where prices can be found")
	if len(c.leader.Given) > 0 {
		all = append(all, "it was "+GivenWords(c.leader.Given)+", which may hold hindsight")
	}
	all.addIf(c.leader.Counts.Provisional > 0, "it rests on "+spell.Plural(c.leader.Counts.Provisional, "provisional run"))
	// Whoever runs a grid can cut a rival's connection.
	lost := 0
	for i := range c.rows[1:] {
		lost += c.rows[1+i].LostTurns
	}
	all.addIf(lost > 0, "its rivals lost "+spell.Plural(lost, "turn")+" to failures")
	all.addIf(in.DroppedAttempts > 0, "the board leaves out "+spell.Plural(in.DroppedAttempts, "other attempt")+" on these days")
	all.addIf(in.SupersededVariants > 0, "the grid's file has dropped "+spell.Plural(in.SupersededVariants, "variant")+" whose results were known")
	all.addIf(!in.sealed(), "the board is unsealed, so its days and rows may have been chosen afterwards")
	all.addIf(in.Unproven > 0, unprovenWords(in))
	return all.between(", though ", "")
}

func (w *WalkForward) reservations(in *Input) string {
	var all doubts
	all.addIf(w.Trust == projector.SelfDeclared, "with self-declared picks")
	all.addIf(w.provisional, "with provisional picks")
	all.addIf(w.online, "with picks that "+OnlineWords)
	all.addIf(in.SupersededVariants+in.DroppedTapes.Real+in.DroppedTapes.Synthetic > 0, "without variants or tapes that were dropped after their results were known")
	all.addIf(in.DroppedAttempts > 0, "without "+spell.Plural(in.DroppedAttempts, "other attempt")+" on these days")
	all.addIf(in.Unproven > 0, "where "+unprovenWords(in))
	return all.between(", ", ",")
}

func unprovenWords(in *Input) string {
	return "the fills of " + spell.Plural(in.Unproven, "run") + " were not checked"
}
