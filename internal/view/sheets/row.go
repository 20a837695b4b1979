// Package sheets writes the lists of runs as tables, in CSV or Parquet.
package sheets

import (
	"strconv"
	"strings"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
)

// Sheet names a list.
type Sheet string

// The sheets. A blotter has no orders or equity, and a table no positions.
const (
	Fills      Sheet = "fills"
	Orders     Sheet = "orders"
	RoundTrips Sheet = "round-trips"
	Days       Sheet = "days"
	Equity     Sheet = "equity"
	Positions  Sheet = "positions"
	Wakes      Sheet = "wakes"
)

// kind is the type of a column, and says how its cells are spelt.
type kind int

const (
	text kind = iota
	integer
	number
	boolean
	// date is YYYY-MM-DD, instant is RFC 3339 in UTC, and wallClock is in wallClockLayout.
	date
	instant
	wallClock
)

const wallClockLayout = "2006-01-02 15:04:05.000"

type column struct {
	name string
	kind kind
}

// row is one line of a sheet. Each cell is added with its column, so that the two cannot fall out of
// step, and a sheet's columns are those of a row of nothing. An empty cell is unknown.
type row struct {
	columns []column
	cells   []string
	hours   instrument.Hours
	// clock names the columns that are on the exchange's clock.
	clock string
}

func (r *row) clear() { r.columns, r.cells = r.columns[:0], r.cells[:0] }

func (r *row) add(name string, kind kind, cell string) {
	r.columns, r.cells = append(r.columns, column{name, kind}), append(r.cells, cell)
}

func (r *row) text(name, cell string)         { r.add(name, text, cell) }
func (r *row) number(name, cell string)       { r.add(name, number, cell) }
func (r *row) integer(name string, n int64)   { r.add(name, integer, strconv.FormatInt(n, 10)) }
func (r *row) boolean(name string, flag bool) { r.add(name, boolean, strconv.FormatBool(flag)) }

func (r *row) float(name string, value *float64) {
	cell := ""
	if value != nil {
		cell = strconv.FormatFloat(*value, 'f', -1, 64)
	}
	r.number(name, cell)
}

func (r *row) instant(name string, ts fixed.Time) { r.add(name, instant, when(ts != 0, ts.String())) }

func (r *row) wallClock(prefix string, ts fixed.Time) {
	cell := ""
	if ts != 0 {
		cell = r.hours.Local(ts).Format(wallClockLayout)
	}
	r.add(prefix+r.clock, wallClock, cell)
}

// time adds an instant in UTC and on the exchange's clock.
func (r *row) time(ts fixed.Time) {
	r.instant("ts", ts)
	r.wallClock("", ts)
}

func when(condition bool, cell string) string {
	if condition {
		return cell
	}
	return ""
}

func joined[T any](list []T, word func(T) string) string {
	words := make([]string, len(list))
	for i, item := range list {
		words[i] = word(item)
	}
	return strings.Join(words, " ")
}
