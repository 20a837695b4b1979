package grid

import (
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/internal/run"
)

// Layout is what a grid's agents are played on, and how their results are read.
type Layout struct {
	// Engine is the only version of the engine that may make the runs.
	Engine string `json:"engine"`
	// Span is all, day or a number of sessions. Release 1.0.0 gave none, and had a run a day.
	Span string `json:"span,omitzero"`
	// Spans are in order of their first dates.
	Spans []Span `json:"tapes"`
	// Histories has one entry, unless some spans were played before the stored history changed.
	Histories   []*run.Pinned  `json:"histories,omitempty"`
	Repeats     int            `json:"repeats"`
	Axes        []board.Axis   `json:"axes,omitempty"`
	WalkForward *board.Windows `json:"walk_forward,omitzero"`
}

// Days counts the days of all spans.
func (l *Layout) Days() (days int) {
	for i := range l.Spans {
		days += len(l.Spans[i].DayIDs())
	}
	return days
}

// seedOf is the base plus the repeat. A single run with no base has none, like the same run made alone.
func (l *Layout) seedOf(base *int64, repeat int) *int64 {
	switch {
	case base != nil:
		return new(*base + int64(repeat))
	case l.Repeats > 1:
		return new(int64(repeat))
	}
	return nil
}

// Design is all that decides a grid's board. It has no path, host or name of the grid, so the
// same file on the same data has the same id on any machine.
type Design struct {
	Layout `json:",inline"`
	// Agents include the baselines. An entrant's id covers its config, its plan and its rules.
	Agents []Contender `json:"agents"`
}

// Contender is a Variant without the settings that only say how to reach it.
type Contender struct {
	board.Entrant `json:",inline"`
	// FillSeed is that of the first repeat, if the file gave one.
	FillSeed *int64 `json:"fill_seed,string,omitzero"`
}

// Design returns the grid's design, or nil if release 1.0.0 made it.
func (g *Grid) Design() *Design {
	if len(g.Histories) == 0 {
		return nil
	}
	design := &Design{Layout: g.Layout}
	for _, v := range g.Variants {
		design.Agents = append(design.Agents, Contender{v.Entrant, v.Options.FillSeed})
	}
	return design
}

// ID is the design id.
func (d *Design) ID() (canon.Hash, error) { return canon.ID(d) }

// Seed returns the fill seed that a run of the design has.
func (d *Design) Seed(result *board.Result) *int64 {
	return d.seedOf(d.Agents[result.Entrant].FillSeed, result.Repeat)
}

// Terms returns what the layout decides of a board, apart from its entrants and their runs.
func (l *Layout) Terms(designID canon.Hash) board.Terms {
	return board.Terms{DesignID: designID, Span: l.Span, Axes: l.Axes, WalkForward: l.WalkForward}
}
