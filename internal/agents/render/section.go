package render

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/sim/fence"
)

// section describes one part of a page, for every format: a record, a table, or only a note.
type section struct {
	title   string
	columns []string
	rows    [][]cell
	// record is true if the one row is shown as names and values.
	record bool
	// note is shown when there are no rows.
	note string
	// standing is true of state, which a delta may leave out, and false of news.
	standing bool
}

func (s section) equal(other section) bool {
	return s.title == other.title && s.note == other.note && slices.Equal(s.columns, other.columns) &&
		slices.EqualFunc(s.rows, other.rows, slices.Equal)
}

func table(title string, columns ...string) section {
	return section{title: title, columns: columns, note: "none"}
}

func (s *section) add(row ...cell) { s.rows = append(s.rows, row) }

// ifAny leaves out a table that has no rows.
func ifAny(s section) []section {
	if len(s.rows) == 0 {
		return nil
	}
	return []section{s}
}

type field struct {
	name string
	cell
}

func record(title string, fields ...field) section {
	s := section{title: title, record: true, columns: make([]string, 0, len(fields)), rows: [][]cell{make([]cell, 0, len(fields))}}
	for _, f := range fields {
		s.set(f.name, f.cell)
	}
	return s
}

// set adds a field to a record.
func (s *section) set(name string, value cell) {
	s.columns, s.rows[0] = append(s.columns, name), append(s.rows[0], value)
}

type cellKind uint8

const (
	unknownCell cellKind = iota
	numberCell
	textCell
	// quotedCell is text that is quoted even if it is one word.
	quotedCell
)

// cell is one value. Its zero value is the unknown.
type cell struct {
	kind cellKind
	text string
}

// maxText bounds one echoed text, in bytes.
const maxText = 256

// text holds anything that is not a number. An agent may have written it, so it is fenced here
// and quoted by each format.
func text(value string) cell {
	if value = fence.Withhold(value); len(value) > maxText {
		value = value[:maxText] + "..."
	}
	return cell{textCell, strings.ToValidUTF8(value, "?")}
}

// quoted holds a stranger's prose.
func quoted(value string) cell {
	return cell{quotedCell, strings.ToValidUTF8(fence.Withhold(value[:min(len(value), agent.MaxNewsBytes)]), "?")}
}

func count[T ~int | ~int64](n T) cell { return cell{numberCell, strconv.FormatInt(int64(n), 10)} }

func quantity(q fixed.Qty) cell { return cell{numberCell, q.String()} }

func price(p fixed.Price) cell { return cell{numberCell, p.String()} }

// decimal is in millions from eight digits on, as a volume is.
func decimal(x float64) cell {
	switch {
	case math.IsNaN(x) || math.IsInf(x, 0):
		return cell{}
	case x == 0:
		return count(0)
	case math.Abs(x) >= 10_000_000:
		return cell{textCell, strconv.FormatFloat(x/1e6, 'f', 2, 64) + "M"}
	}
	return cell{numberCell, strconv.FormatFloat(x, 'f', -1, 64)}
}

func yesOrNo(is bool) cell {
	if is {
		return text("yes")
	}
	return text("no")
}

// average shows a computed price to a tenth of the tick.
func average(p fixed.Price) cell {
	if p < fixed.Dollar {
		return price(round(p, 10))
	}
	return price(round(p, fixed.Cent/10))
}

func money(m fixed.Money) cell { return price(round(fixed.Price(m), fixed.Cent)) }

func round(p, step fixed.Price) fixed.Price {
	if p < 0 {
		return (p - step/2) / step * step
	}
	return (p + step/2) / step * step
}

// volume is in millions from eight digits on, where it could be taken for a date.
func volume(q fixed.Qty) cell {
	if q < 10_000_000 {
		return quantity(q)
	}
	return cell{textCell, string(fixed.AppendDecimal(nil, int64(q/10_000), 2)) + "M"}
}

func known[T any](value *T, show func(T) cell) cell {
	if value == nil {
		return cell{}
	}
	return show(*value)
}
