// Package board ranks agents. Build is a pure function of its runs' digests, whatever their order
// of finishing, and every view of a board shows what it returns.
package board

import (
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/projector"
)

// Format is the version of the board's layout.
const Format = 1

// Board is a ranking, with what may be concluded from it.
type Board struct {
	Format int    `json:"format"`
	Grid   string `json:"grid,omitzero"`
	// Sealed says that the board is that of the design with this id. No grid of release 1.0.0 is, nor a whole store.
	Sealed   bool       `json:"sealed"`
	DesignID canon.Hash `json:"design_id,omitzero"`
	Span     string     `json:"span,omitzero"`
	Axes     []Axis     `json:"axes"`
	// WalkForward is that of the first division to have one.
	WalkForward *WalkForward `json:"walk_forward,omitzero"`
	// Divisions keep apart the results that cannot be compared. Most grids have one.
	Divisions []Division `json:"divisions"`
	// Rows are in order of division, and then of rank.
	Rows []Row `json:"rows"`
	// Pairs holds each pair of a division's rows or, beyond 20 rows, its leader against each.
	Pairs []Pair `json:"pairs"`
	// Unranked lists the entrants that have no settled run.
	Unranked []Unranked `json:"unranked"`
	Counts   Counts     `json:"counts"`
	// VariantsTried counts the entrants other than baselines, superseded ones included.
	VariantsTried int `json:"variants_tried"`
	// Spending is the sum over the rows.
	Spending
	// Notes are sentences on what a reader should allow for.
	Notes []string `json:"notes"`
}

// Division holds runs of one judge, fidelity, clock and kind of tape.
type Division struct {
	// Title names those conditions.
	Title     string `json:"title"`
	Synthetic bool   `json:"synthetic"`
	Masked    bool   `json:"masked"`
	// Tapes are in date order. Days counts real tapes of one date as one.
	Tapes []Column `json:"tapes"`
	Days  int      `json:"days"`
	// Cutoff is the latest training cutoff of its rows. JudgedDays counts the days that follow every
	// row's, on which alone a winner is named. If there are any, ranks and pairs rest on them alone too.
	Cutoff     string `json:"training_cutoff,omitzero"`
	JudgedDays int    `json:"judged_days"`
	// Winner is the label of a leader that was told apart from every other row. It is seldom set.
	Winner string `json:"winner,omitzero"`
	// Verdict is the conclusion in sentences, the main one first.
	Verdict []string `json:"verdict"`
	// Deflated concerns the best row that is not a baseline, if it has three days that differ.
	Deflated *Deflated `json:"deflated,omitzero"`
	// WalkForward is set if the grid asks for one, and all of its variants have run.
	WalkForward *WalkForward `json:"walk_forward,omitzero"`
	// Overfitting is set for ten distinct variants or more, which differ on enough days.
	Overfitting *Overfitting `json:"overfitting,omitzero"`

	// firstJudged is the first of the Tapes that ranks and pairs rest on.
	firstJudged int
	// unjudged says why no day follows every cutoff, if none does.
	unjudged string
}

// Column is one tape of a division.
type Column struct {
	Name string     `json:"name"`
	ID   canon.Hash `json:"id"`
	Date string     `json:"date"`
	// Day numbers the independent observation that the tape belongs to.
	Day int `json:"day"`
}

// Deflated sets a daily Sharpe ratio against the best that luck would give.
type Deflated struct {
	Label  string  `json:"label"`
	Sharpe float64 `json:"sharpe"`
	Days   int     `json:"days"`
	Trials int     `json:"trials"`
	Lucky  float64 `json:"lucky_sharpe"`
	// Probability is the deflated Sharpe ratio. From 0.95, over ten days or more, it is evidence of skill.
	Probability float64 `json:"deflated_sharpe"`
}

// Interval is a 95% interval: its low end, and its high one.
type Interval [2]float64

// Row is an entrant's result in one division.
type Row struct {
	Entrant
	// Division is an index of Board.Divisions. Rank starts at 1 in each.
	Division int `json:"division"`
	Rank     int `json:"rank"`
	// Trust is the weakest of its runs'.
	Trust projector.Trust `json:"trust"`
	// Kind is what its agent is, such as "a program", unless that is a plan or a baseline. Online says that it had the network in its sandbox.
	Kind   string `json:"kind,omitzero"`
	Online bool   `json:"online,omitzero"`
	// Given names the texts that its agent was handed: "notes", "a brief" or both.
	Given []string `json:"given,omitempty"`
	// Runs counts those that are scored: the settled, the removed that had settled, and the abandoned.
	Runs int `json:"runs"`
	// Mean covers all of its days. AfterCutoff is set if the division is judged on only some.
	Mean
	AfterCutoff *Mean `json:"after_cutoff,omitzero"`
	// EndedHolding counts the runs that ended with holdings, which the next did not take over.
	EndedHolding int `json:"runs_ended_holding"`
	// DrawdownR is the deepest fall within a run, or from close to close over the days.
	DrawdownR float64 `json:"drawdown_r"`
	// InvalidRate is the share of turns that were invalid, cut off or refused.
	InvalidRate float64 `json:"invalid_rate"`
	// LostTurns counts those that a crash, a provider's failure or a time-out took.
	LostTurns int `json:"lost_turns,omitzero"`
	// Repairs counts the times that the agent was asked to mend a reply.
	Repairs int `json:"repairs,omitzero"`
	Spending
	// EVPerKToken is the net in dollars for each thousand tokens. It is null unless all were counted.
	EVPerKToken *float64 `json:"ev_per_ktoken"`
	// Counts covers all of the entrant's runs, in whichever division.
	Counts         Counts `json:"counts"`
	TrainingCutoff string `json:"training_cutoff,omitzero"`
	CorpusTier     string `json:"corpus_tier,omitzero"`
	// SeenDays counts the real days at or before the training cutoff.
	SeenDays int `json:"days_before_cutoff"`
	// Cells are in the order of the division's tapes, and leave out those with no result.
	Cells []Cell `json:"cells"`
	// Cumulative is the running sum of R over the row's days.
	Cumulative []Point `json:"cumulative"`

	// fills counts those of its scored runs.
	fills int
	// entrant is its place in the grid's file, which unlike its rank knows nothing of the results.
	entrant int
}

// NeverTraded reports whether an agent has finished runs, and no fill in any. Its zero may be a plan that could not arm.
func (r *Row) NeverTraded() bool { return !r.Baseline && r.fills == 0 && r.Counts.Abandoned == 0 }

// UnprovenGain reports whether the mean is above zero, but its interval is not.
func (m Mean) UnprovenGain() bool { return m.MeanR > 0 && (m.CI == nil || m.CI[0] <= 0) }

// Mean describes the daily R of some days.
type Mean struct {
	Days  int     `json:"days"`
	MeanR float64 `json:"mean_r"`
	// CI is null with one day, and Sharpe, which is daily, unless the days differ.
	CI     *Interval `json:"ci"`
	Sharpe *float64  `json:"sharpe"`
}

// Judged returns the mean that the row is ranked by.
func (r *Row) Judged() *Mean {
	if r.AfterCutoff != nil {
		return r.AfterCutoff
	}
	return &r.Mean
}

// Spending is what scored runs paid for their calls.
type Spending struct {
	Calls   int     `json:"calls"`
	Tokens  int64   `json:"tokens"`
	CostUSD float64 `json:"cost_usd"`
	// Uncounted and Unpriced calls make Tokens and CostUSD lower bounds.
	Uncounted int `json:"uncounted_calls"`
	Unpriced  int `json:"unpriced_calls"`
}

// Cell is a row's result on one tape: the mean of its repeats.
type Cell struct {
	// Tape is an index of Division.Tapes.
	Tape int      `json:"tape"`
	R    float64  `json:"r"`
	Runs []string `json:"runs"`
	// Seen marks a real day at or before the training cutoff.
	Seen bool `json:"before_cutoff,omitzero"`

	// leave and join are what it costs to drop and to take up the holdings that were carried into the day.
	leave, join float64
}

// Point is a running sum at the end of a Tape.Day.
type Point struct {
	Day int     `json:"day"`
	R   float64 `json:"r"`
}

// Pair compares two rows on the tapes that both have. A is the higher in rank.
type Pair struct {
	Division int    `json:"division"`
	A        string `json:"a"`
	B        string `json:"b"`
	Days     int    `json:"days"`
	// Diff is the mean of A less B. CI and SE are null with one day.
	Diff float64   `json:"diff"`
	CI   *Interval `json:"ci"`
	SE   *float64  `json:"se"`
	// P is the sign-flip test's, and PHolm is adjusted for all of the board's pairs.
	P     float64 `json:"p"`
	PHolm float64 `json:"p_holm"`
	// DaysNeeded would show a difference of this size in this one test, four times in five.
	// It is null if there is no difference, or no spread to judge it by.
	DaysNeeded *float64 `json:"days_needed"`

	// effect is Diff in standard deviations.
	effect float64
}

// Unranked is an entrant with no result.
type Unranked struct {
	Entrant
	Counts Counts `json:"counts"`
	// Problem is that of its first failed run.
	Problem string `json:"problem,omitzero"`
}

// RowsOf returns a division's rows, the leader first.
func (b *Board) RowsOf(division int) []Row {
	return span(b.Rows, func(row *Row) bool { return row.Division == division })
}

// AgainstLeader returns the pair of a division's leader with each other row, by that row's label.
func (b *Board) AgainstLeader(division int) map[string]*Pair {
	leader, pairs, against := b.RowsOf(division)[0].Label, b.PairsOf(division), map[string]*Pair{}
	for i := 0; i < len(pairs) && pairs[i].A == leader; i++ {
		against[pairs[i].B] = &pairs[i]
	}
	return against
}

// PairsOf returns a division's pairs, the leader's first.
func (b *Board) PairsOf(division int) []Pair {
	return span(b.Pairs, func(pair *Pair) bool { return pair.Division == division })
}

func span[T any](items []T, within func(*T) bool) []T {
	start := 0
	for start < len(items) && !within(&items[start]) {
		start++
	}
	end := start
	for end < len(items) && within(&items[end]) {
		end++
	}
	return items[start:end]
}
