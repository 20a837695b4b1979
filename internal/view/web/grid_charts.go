package web

import (
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/internal/view"
)

// curveChart is cumulative R. Each curve has a value, or null, for each of the Days.
type curveChart struct {
	Days []string `json:"days"`
	// Unjudged counts the first days, which are at or before a training cutoff.
	Unjudged int     `json:"unjudged"`
	Curves   []curve `json:"curves"`
}

type curve struct {
	Label    string     `json:"label"`
	Baseline bool       `json:"baseline"`
	R        []*float64 `json:"r"`
	Texts    []string   `json:"texts"`
}

// newCurveChart leads with the walk-forward, if it is given one.
func newCurveChart(t *table, rows []board.Row, walk *board.WalkForward) curveChart {
	chart := curveChart{Days: make([]string, t.Days), Unjudged: t.unjudgedDays()}
	for _, tape := range t.Tapes {
		chart.Days[tape.Day] = tape.Date
	}
	add := func(label string, baseline bool, points []board.Point) {
		c := curve{label, baseline, make([]*float64, t.Days), make([]string, t.Days)}
		for _, point := range points {
			c.R[point.Day], c.Texts[point.Day] = new(tidy(point.R, board.Places(point.R)+1)), board.R(point.R)
		}
		chart.Curves = append(chart.Curves, c)
	}
	if walk != nil {
		add("walk-forward", false, walk.Cumulative)
	}
	for _, row := range rows {
		add(row.Label, row.Baseline, row.Cumulative)
	}
	return chart
}

type costChart struct {
	// Unit is dollars, or tokens if no row has a price.
	Unit   string      `json:"unit"`
	Points []costPoint `json:"points"`
	// Unknown counts the rows that made calls at a cost that nobody reported.
	Unknown int `json:"-"`
}

type costPoint struct {
	Rank  int             `json:"rank"`
	Label string          `json:"label"`
	Cost  float64         `json:"cost"`
	R     float64         `json:"r"`
	CI    *board.Interval `json:"ci"`
	Text  string          `json:"text"`
}

// newCostChart leaves out a row whose cost is unknown, since drawing it at zero would flatter it.
func newCostChart(rows []board.Row) *costChart {
	chart := &costChart{Unit: "dollars"}
	if !slices.ContainsFunc(rows, func(row board.Row) bool { return row.Unpriced < row.Calls }) {
		if chart.Unit = "tokens"; !slices.ContainsFunc(rows, func(row board.Row) bool { return row.Uncounted < row.Calls }) {
			return nil
		}
	}
	for _, row := range rows {
		cost, missing, words := row.CostUSD, row.Unpriced, []string{view.Cost(row.CostUSD)}
		if chart.Unit == "tokens" {
			cost, missing, words = float64(row.Tokens), row.Uncounted, []string{spell.Plural(row.Tokens, "token")}
		}
		if missing > 0 && missing == row.Calls {
			chart.Unknown++
			continue
		} else if missing > 0 {
			words = append(words, "or more")
		}
		mean := row.Judged()
		text := strings.Join(append(words, "for a mean of", board.R(mean.MeanR)+"R"), " ")
		chart.Points = append(chart.Points, costPoint{row.Rank, row.Label, cost, mean.MeanR, mean.CI, text})
	}
	return chart
}
