package web

import (
	"cmp"
	"fmt"

	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/store/projection"
	"github.com/windhover-sim/windhover/internal/view"
)

// agentPage is one row of a board, with the runs behind it.
type agentPage struct {
	*ranking
	Label string
	// Parts has each division that ranks the agent.
	Parts []division
	Runs  list[agentRun]
}

type agentRun struct {
	*board.Result
	Line    view.RunLine
	R       float64
	HasPage bool
}

// Number is that of its repeat, from one.
func (r agentRun) Number() int { return r.Repeat + 1 }

// hasPage reports whether a run was begun, and is still in the store.
func hasPage(run *board.Result) bool {
	return run.State != board.Removed && (run.Digest != nil || run.ID != canon.Hash{})
}

// scoreOf is the R that a run adds to its row, with the day that it was abandoned in at its last mark.
func scoreOf(run *board.Result) (r float64) {
	if !run.Counts() {
		return 0
	}
	for _, day := range run.Digest.Score.Days {
		r += day.R.Float()
	}
	if open := run.Digest.Score.OpenDay; open != nil {
		r += open.R.Float()
	}
	return tidy(r, 12)
}

func (r *ranking) agentView(at address) (*fragment, error) {
	runs := r.runs[at.Agent]
	if len(runs) == 0 {
		return nil, fmt.Errorf("%w: the board has no agent %q", errNoView, at.Agent)
	}
	page := agentPage{ranking: r, Label: at.Agent}
	for _, t := range r.tables {
		if rank, ranked := t.ranks[at.Agent]; ranked {
			own := t.rows[rank-1 : rank]
			page.Parts = append(page.Parts, division{Standings: t.standings(t.withBaselines(own...)), Curves: newCurveChart(t, own, nil)})
		}
	}
	chosen := pageOf(at, runs)
	page.Runs.paging = chosen.paging
	for _, run := range chosen.Rows {
		page.Runs.Rows = append(page.Runs.Rows, agentRun{run, r.lineOf(run), scoreOf(run), hasPage(run)})
	}
	v := r.fragment(at, at.Agent)
	if chosen.Next != nil {
		v.leads = []address{*chosen.Next}
	}
	return v.fill("agent", page)
}

func (r *ranking) lineOf(run *board.Result) view.RunLine {
	line := view.RunLineOf(projection.Entry{Name: run.Name, Tapes: run.Tapes, Digest: run.Digest})
	switch {
	case run.State == board.Settled:
		return line
	case run.State == board.Removed:
		line.Status = string(store.Removed)
	case run.State == board.Failed:
		line.Status, line.Note = "failed", run.Problem
	case r.Status == nil:
		line.Status = "unfinished" // only its own page knows whether it is going on
	case !hasPage(run):
		line.Status = "not begun"
	case !r.Working():
		line.Status = "stopped"
	}
	if run.Digest != nil && run.Digest.Score.Abandoned {
		// Its net leaves out what it holds, which its score does not.
		line.Net, line.Note = "-", cmp.Or(run.Problem, "scored at its last mark")
	}
	return line
}
