package table

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/ingest/feed"
	"github.com/windhover-sim/windhover/internal/ingest/feed/notation"
	"github.com/windhover-sim/windhover/internal/instrument"
)

// settleCloses gives a length to rows whose prices are from a column such as Close or bid_close. Taken as ticks at the
// time of their bar's open, they would be seen a whole bar early.
func (t *Table) settleCloses() error {
	isClose := func(field feed.Field) bool {
		column := slices.Index(t.Fields, field)
		return column >= 0 && column < len(t.keys) && strings.Contains(t.keys[column], "close")
	}
	t.Sampled = t.Sampled || isClose(feed.Bid) || isClose(feed.Ask)
	stamp, isTimed := cmp.Or(t.in.Stamp, t.Stamp), (t.Has(feed.Price) || t.Has(feed.Bid)) && t.isByTheMinute()
	isLone := isTimed && t.Has(feed.Price) && !t.Has(feed.Size) && !t.Has(feed.Close)
	isBare := isLone && !t.Has(feed.Bid) && !t.Has(feed.Ask)
	isGeneric := t.Signatures == nil && t.VolumeUnit != feed.TapeUnit
	areTicks := t.Has(feed.Bid) && !t.Has(feed.Close) && t.in.Interval == 0 && !t.Has(feed.Interval)
	areResampled := isTimed && isGeneric && areTicks && t.in.Stamp == feed.StampOpen
	t.Sampled = t.Sampled || areResampled
	t.ClosingPrices = (isClose(feed.Price) || isLone && (t.Has(feed.Volume) || areResampled) || isBare && t.in.Stamp == feed.StampOpen) && stamp != feed.StampClose
	isDaily := isTimed && notation.KindOf(t.Cells(feed.Time)[0]) == notation.DateOnly
	if !isTimed || isDaily || t.ClosingPrices || t.Sampled || stamp != "" || !isGeneric || !t.isSeries() {
		return nil
	}
	// An index is published, and a quote polled, at such times, so theirs are believed until a run has finer data beside them. No share trades so.
	switch {
	case isBare && !t.isOfIndexes():
		return errkind.Errorf("each price has a whole minute to itself, as a resampled series has, and nothing shows when it was known: " +
			"give --stamp open if each is the last of the interval that starts at its time, or --stamp close if it stood at that time")
	case isBare:
		t.believe("level")
	case areTicks:
		t.believe("quote")
	}
	return nil
}

// believe leaves each row of a grid at its own time, and keeps the grid's step.
func (t *Table) believe(row string) {
	t.Remark = strings.TrimPrefix(t.Remark+", each "+row+" at its own time: give --stamp open if it is an interval's last", ", ")
	stamps := t.Stamps()
	for _, ts := range stamps {
		for gap := ts.Sub(stamps[0]).Abs(); gap != 0; {
			t.Unlabelled, gap = gap, t.Unlabelled%gap
		}
	}
}

// isSeries reports whether the first rows are more than someone would type.
func (t *Table) isSeries() bool {
	const manyRows, longSpan = 100, 4 * time.Hour
	stamps := t.Stamps()
	return len(stamps) >= manyRows || slices.Max(stamps).Sub(slices.Min(stamps)) >= longSpan
}

func (t *Table) isOfIndexes() bool {
	symbols := t.Cells(feed.Symbol)
	if symbols == nil {
		symbols = []string{cmp.Or(t.Symbol, t.in.Symbol)}
	}
	return All(symbols, func(symbol string) bool {
		named, err := t.in.Catalog.Resolve(symbol, instrument.Evidence{Kind: t.in.Kind})
		return err == nil && named.Kind == instrument.Index
	})
}

// isByTheMinute reports whether the first rows each have a whole minute to themselves, as bars do and ticks do not.
func (t *Table) isByTheMinute() bool {
	const leastRows = 10
	if stamps := t.Stamps(); len(stamps) < leastRows || t.in.Source.Live || !All(stamps, func(ts fixed.Time) bool { return int64(ts)%int64(time.Minute) == 0 }) {
		return false
	}
	times, days, symbols := t.Cells(feed.Time), t.Cells(feed.Day), t.Cells(feed.Symbol)
	seen := map[string]bool{}
	for i, key := range times {
		for _, cells := range [][]string{days, symbols} {
			if i < len(cells) {
				key += " " + cells[i]
			}
		}
		seen[key] = true
	}
	return len(seen) == len(times)
}
