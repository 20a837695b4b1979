package web

import (
	"fmt"
	"math"
	"slices"

	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/grid/board"
)

// mostCells bounds a day map, but for its fewestRows and its baselines.
const (
	mostCells  = 8000
	fewestRows = 10
)

// heat is one cell of a heat map. One with no Text has no result.
type heat struct{ Text, Shade string }

// shade returns the class for a value among others, of which the largest in size is given.
func shade(value, largest float64) string {
	if value == 0 {
		return "flat"
	}
	return fmt.Sprintf("%s%.0f", tone(value), math.Ceil(4*math.Abs(value)/largest))
}

// dayMap is each agent's R on each tape.
type dayMap struct {
	Tapes []board.Column
	Rows  []dayMapRow
	// Between counts the agents that are left out, between the best and the worst.
	Between int
	// Named is set if dates alone do not tell the tapes apart.
	Named bool
	// Unjudged counts the first days, which no rank rests on.
	Unjudged int
	// Marks holds those that some cell has.
	Marks dayMarks
}

type dayMapRow struct {
	Agent agentLink
	Cells []dayCell
}

type dayCell struct {
	heat
	Marks dayMarks
	// Runs open each repeat at this day.
	Runs []address
}

// dayMarks are what a reader must know of a day's figure.
type dayMarks struct{ Seen, Abandoned, Removed bool }

func (m *dayMarks) add(more dayMarks) {
	m.Seen, m.Abandoned, m.Removed = m.Seen || more.Seen, m.Abandoned || more.Abandoned, m.Removed || more.Removed
}

func newDayMap(t *table) dayMap {
	rows := t.ends(min(pageSize, max(fewestRows, mostCells/len(t.Tapes))-worstRows), worstRows)
	days := dayMap{Tapes: t.Tapes, Between: len(t.rows) - len(rows), Unjudged: t.unjudgedDays()}
	days.Named = len(slices.CompactFunc(slices.Clone(t.Tapes), func(a, b board.Column) bool { return a.Date == b.Date })) < len(t.Tapes)
	paint := painterOf(rows)
	for _, row := range rows {
		cells, played := make([]dayCell, len(t.Tapes)), daysPlayedIn(t.ranking.runs[row.Label])
		for _, cell := range row.Cells {
			own := played.cell(cell, t.Tapes[cell.Tape].ID)
			own.heat = paint(cell.R)
			cells[cell.Tape] = own
			days.Marks.add(own.Marks)
		}
		days.Rows = append(days.Rows, dayMapRow{t.linkTo(row.Label), cells})
	}
	return days
}

// painterOf shades a day by its place among the rows' others, so that one wild day does not bleach
// the rest. Decimals give a middling day two digits, and the smallest one.
func painterOf(rows []board.Row) func(r float64) heat {
	var sizes []float64
	for _, row := range rows {
		for _, cell := range row.Cells {
			if cell.R != 0 {
				sizes = append(sizes, math.Abs(cell.R))
			}
		}
	}
	slices.Sort(sizes)
	return func(r float64) heat {
		if r == 0 {
			return heat{"0", shade(0, 1)}
		}
		place, _ := slices.BinarySearch(sizes, math.Abs(r))
		text := fmt.Sprintf("%+.*f", max(0, board.Places(sizes[len(sizes)/2])-1, board.Places(r)-2), r)
		return heat{text, shade(math.Copysign(float64(place+1), r), float64(len(sizes)))}
	}
}

// daysPlayed finds the days of one agent's runs.
type daysPlayed struct {
	// numbers holds each settled day's number in its run. It is zero for a run's only day.
	numbers map[playedDay]int
	// open holds the number of the day that an abandoned run stopped in.
	open    map[string]int
	removed map[canon.Hash]bool
}

type playedDay struct {
	run  string
	tape canon.Hash
}

func daysPlayedIn(runs []*board.Result) daysPlayed {
	played := daysPlayed{map[playedDay]int{}, map[string]int{}, map[canon.Hash]bool{}}
	for _, run := range runs {
		if !run.Counts() {
			continue
		}
		score := &run.Digest.Score
		for i, day := range score.Days {
			switch {
			case run.State == board.Removed:
				played.removed[day.Tape] = true
			case len(score.Days) == 1 && !score.Abandoned:
				played.numbers[playedDay{run.Name, day.Tape}] = 0
			default:
				played.numbers[playedDay{run.Name, day.Tape}] = i + 1
			}
		}
		if score.Abandoned && run.State != board.Removed {
			played.open[run.Name] = len(score.Days) + 1
		}
	}
	return played
}

func (p daysPlayed) cell(cell board.Cell, tape canon.Hash) dayCell {
	own := dayCell{Marks: dayMarks{Seen: cell.Seen, Removed: p.removed[tape] || len(cell.Runs) == 0}}
	for _, name := range cell.Runs {
		number, settled := p.numbers[playedDay{name, tape}]
		if !settled {
			number, own.Marks.Abandoned = p.open[name], true
		}
		own.Runs = append(own.Runs, address{Section: sectionRuns, Name: name, Day: number})
	}
	return own
}
