package web

import (
	"context"

	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/internal/view"
)

// How many agents a division's parts show, beside its baselines.
const (
	worstRows  = 5
	mostCurves = 5
)

type gridPage struct {
	*ranking
	Parts     []division
	NotRanked part[board.Unranked]
}

type division struct {
	*board.Division
	Standings standings
	Picks     []pick
	Curves    curveChart
	Days      dayMap
	Sweeps    sweeps
	// Costs is nil unless some row's cost or tokens are known.
	Costs *costChart
	Pairs view.Sheet
	// Hindsight is the row that a walk-forward is set beside.
	Hindsight agentLink
}

// agentLink names an agent, and leads to its own view.
type agentLink struct {
	*board.Row
	Address address
}

func (t *table) linkTo(label string) agentLink {
	return agentLink{&t.rows[t.ranks[label]-1], t.ranking.AgentAt(label)}
}

type pick struct {
	board.Pick
	Agent agentLink
}

// gridView shows a grid's board or, with no name, that of the whole store.
func (s *site) gridView(ctx context.Context, at address) (*fragment, error) {
	r, err := s.rankingOf(ctx, at)
	switch {
	case err != nil:
		return nil, err
	case at.Agent != "":
		return r.agentView(at)
	case at.Page > 1:
		return r.laterStandings(at)
	}
	page, v := gridPage{ranking: r, NotRanked: firstOf(r.Unranked)}, r.fragment(at, r.Name())
	for _, t := range r.tables {
		page.Parts = append(page.Parts, t.overview(at))
	}
	if s.inReport {
		v.leads = r.leads()
	}
	return v.fill("grid", page)
}

func (t *table) overview(at address) division {
	d := division{
		Division: t.Division, Standings: t.page(at), Days: newDayMap(t), Sweeps: newSweeps(t),
		Costs: newCostChart(t.ends(pageSize, worstRows)), Pairs: view.PairSheet(firstOf(t.ranking.PairsOf(t.index)).Rows),
	}
	walk := t.WalkForward
	if walk == nil {
		d.Curves = newCurveChart(t, t.ends(mostCurves, 0), nil)
		return d
	}
	d.Curves, d.Hindsight = newCurveChart(t, t.ends(1, 0), walk), t.linkTo(walk.Hindsight.Label)
	for _, own := range walk.Picks {
		d.Picks = append(d.Picks, pick{own, t.linkTo(own.Label)})
	}
	return d
}

// laterStandings shows a page past the first, of each division that has so many rows.
func (r *ranking) laterStandings(at address) (*fragment, error) {
	page := gridPage{ranking: r}
	for _, t := range r.tables {
		if at.Page <= pagesOf(len(t.rows)) {
			page.Parts = append(page.Parts, division{Standings: t.page(at)})
		}
	}
	if len(page.Parts) == 0 {
		return nil, errNoView
	}
	return r.fragment(at, r.Name()).fill("later standings", page)
}
