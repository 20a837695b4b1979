package web

import (
	"math"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/projector"
)

// How many maps are in sight at first, and how many cells between them. One map always is.
const (
	mostOpenSweeps = 12
	mostOpenCells  = 300
)

// sweeps are the maps of a matrix, in order of their best cells.
type sweeps struct{ Open, Folded []*sweep }

// sweep is one agent's mean R over two keys of a matrix, at one value of any others.
type sweep struct {
	Title string
	// Trust is the weakest of its cells'.
	Trust projector.Trust
	// Down has no key if only one was swept.
	Across, Down board.Axis
	Rows         []sweepRow
}

type sweepRow struct {
	Value string
	Cells []sweepCell
}

type sweepCell struct {
	heat
	Agent address
	Best  bool
}

func newSweeps(t *table) sweeps {
	var largest float64
	for _, row := range t.rows {
		if len(row.Settings) > 0 {
			largest = max(largest, math.Abs(row.Judged().MeanR))
		}
	}
	var all []*sweep
	byTitle := map[string]*sweep{}
	for _, row := range t.rows {
		blank, down, across := placeInSweep(t.ranking.Axes, row)
		if blank == nil {
			continue
		}
		own, begun := byTitle[blank.Title]
		if !begun {
			own = blank
			for _, value := range own.Down.Values {
				own.Rows = append(own.Rows, sweepRow{value, make([]sweepCell, len(own.Across.Values))})
			}
			byTitle[own.Title], all = own, append(all, own)
		}
		own.Trust = own.Trust.Weaker(row.Trust)
		own.Rows[down].Cells[across] = sweepCell{heat{t.meanOf(row), shade(row.Judged().MeanR, largest)}, t.ranking.AgentAt(row.Label), !begun}
	}
	if len(all) == 0 {
		return sweeps{}
	}
	cells := len(all[0].Down.Values) * len(all[0].Across.Values)
	open := min(len(all), mostOpenSweeps, max(1, mostOpenCells/cells))
	return sweeps{all[:open], all[open:]}
}

// placeInSweep returns the map that a row belongs in, with no rows yet, and its place there.
// The map is nil if none of the row's settings was swept.
func placeInSweep(axes []board.Axis, row board.Row) (_ *sweep, down, across int) {
	var swept []board.Axis
	var places []int
	title := []string{row.Agent}
	for _, axis := range axes {
		i := slices.IndexFunc(row.Settings, func(setting board.Setting) bool { return setting.Key == axis.Key })
		if i < 0 {
			continue
		}
		if place := slices.Index(axis.Values, row.Settings[i].Value); place >= 0 && len(axis.Values) > 1 && len(swept) < 2 {
			swept, places = append(swept, axis), append(places, place)
		} else {
			title = append(title, axis.Key+"="+row.Settings[i].Value)
		}
	}
	switch len(swept) {
	case 0:
		return nil, 0, 0
	case 1:
		return &sweep{Title: strings.Join(title, " "), Down: board.Axis{Values: []string{""}}, Across: swept[0]}, 0, places[0]
	}
	return &sweep{Title: strings.Join(title, " "), Down: swept[0], Across: swept[1]}, places[0], places[1]
}
