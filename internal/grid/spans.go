package grid

import (
	"context"
	"slices"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/grid/gridfile"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/run/settings"
	"github.com/windhover-sim/windhover/internal/sim/market"
	"github.com/windhover-sim/windhover/internal/store"
)

// Span is what one run of a grid is played on: the tapes of one day or more. If it has several
// tapes, it has the first one's name and their merged id.
type Span struct {
	store.TapeRef `json:",inline"`
	Parts         []store.TapeRef `json:"parts,omitempty"`
	// Days holds the id of each day, if there are several.
	Days []canon.Hash `json:"days,omitempty"`
	// History is an index of the grid's Histories, and Past is a hash of the part of it that these days can read.
	History int        `json:"history,omitzero"`
	Past    canon.Hash `json:"past,omitzero"`
}

// day is the tapes of one date that a run reads as one. Those of prices come first.
type day = []*store.Tape

func mergedID(tapes []*store.Tape) canon.Hash {
	ids := make([]canon.Hash, len(tapes))
	for i, t := range tapes {
		ids[i] = t.Seal.ID
	}
	return bus.MergedID(ids)
}

func spanOf(days []day) Span {
	tapes := slices.Concat(days...)
	span := Span{TapeRef: store.TapeRef{Name: tapes[0].Name, ID: mergedID(tapes)}}
	if len(tapes) > 1 {
		for _, t := range tapes {
			span.Parts = append(span.Parts, t.Ref())
		}
	}
	if len(days) > 1 {
		for _, tapes := range days {
			span.Days = append(span.Days, mergedID(tapes))
		}
	}
	return span
}

// Tapes returns the span's tapes, in the order in which a run keeps them.
func (s *Span) Tapes() []store.TapeRef {
	if len(s.Parts) > 0 {
		return s.Parts
	}
	return []store.TapeRef{s.TapeRef}
}

// Names returns the names of its Tapes.
func (s *Span) Names() (names []string) {
	for _, ref := range s.Tapes() {
		names = append(names, ref.Name)
	}
	return names
}

// DayIDs returns the id that each of its days settles on.
func (s *Span) DayIDs() []canon.Hash {
	if len(s.Days) > 0 {
		return s.Days
	}
	return []canon.Hash{s.ID}
}

// daysOf gives each tape a day of its own, with its date's side data, unless all of one date go together.
func daysOf(ctx context.Context, s *store.Store, tapes []*store.Tape, together bool) (days []day, err error) {
	if tapes, err = run.Arrange(tapes); err != nil {
		return nil, err
	}
	for _, ofDate := range run.Days(tapes) {
		if together {
			days = append(days, ofDate)
			continue
		}
		side := slices.DeleteFunc(slices.Clone(ofDate), func(t *store.Tape) bool { return !t.Header.SideOnly })
		for _, t := range ofDate[:len(ofDate)-len(side)] {
			days = append(days, append(day{t}, side...))
		}
	}
	return days, run.CheckMerges(ctx, s, days)
}

// cut deals days, which are in order of date, into the spans that a file asks for. Each span has
// the days of one name, unless the tapes of a date go together.
func cut(days []day, file *gridfile.File) (spans [][]day) {
	// open holds, for each name, the indexes of the spans that a later day may join.
	open := map[string][]int{}
	for _, next := range days {
		var series string
		if !file.Together {
			series, _ = run.SeriesOf(next[0].Name, next[0].Header.Date)
		}
		open[series] = slices.DeleteFunc(open[series], func(i int) bool { return hasEnded(spans[i], next, file.Span) })
		if at := slices.IndexFunc(open[series], func(i int) bool { return canFollow(spans[i], next) }); at >= 0 {
			joined := open[series][at]
			spans[joined] = append(spans[joined], next)
			continue
		}
		open[series], spans = append(open[series], len(spans)), append(spans, []day{next})
	}
	return spans
}

// hasEnded reports whether a span is full, or a break lies between it and the next day. Nobody
// would hold a position blind through such a break.
func hasEnded(span []day, next day, longest settings.Span) bool {
	last := &span[len(span)-1][0].Header
	return len(span) == int(longest) || last.SessionsUntil(next[0].Header.Date-1) > market.LongestBreak
}

func canFollow(span []day, next day) bool {
	last := span[len(span)-1][0]
	return last.Header.Date < next[0].Header.Date && run.Alike(last, next[0])
}
