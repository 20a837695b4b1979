package table

import (
	"fmt"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/ingest/feed"
	"github.com/windhover-sim/windhover/internal/ingest/feed/notation"
)

// checkWidth refuses a header that is shorter than every row, since nothing says which column it leaves out.
func (t *Table) checkWidth() error {
	isWider := func(row []string) bool { return len(row) > len(t.names) && row[len(t.names)] != "" }
	if len(t.names) == 0 || len(t.sample) < 2 || !All(t.sample, isWider) {
		return nil
	}
	return fmt.Errorf("the header names %d columns, and the rows have %d: add the name that is missing, or put in quotes any value that holds a separator", len(t.names), len(t.sample[0]))
}

func (t *Table) checkRepeats() error {
	firsts := map[string]int{}
	for column, name := range t.names {
		first, seen := firsts[notation.Key(name)]
		if !seen {
			firsts[notation.Key(name)] = column
			continue
		}
		field := t.Fields[first]
		if field != feed.Ignored && t.Fields[column] == feed.Ignored && t.keys[column] != "" && !t.FirstWins && !t.maps(field) {
			return errkind.Errorf("the columns %q and %q both give %s: remove one, or choose by number, as in --map %[3]s=%d", t.names[first], name, field, first+1)
		}
	}
	return nil
}

// checkBars refuses a header with only some of a bar's prices.
func (t *Table) checkBars() error {
	prices := []feed.Field{feed.Open, feed.High, feed.Low, feed.Close}
	lacking := slices.IndexFunc(prices, func(field feed.Field) bool { return !t.Has(field) })
	if lacking < 0 || !slices.ContainsFunc(prices, t.Has) || t.in.ClosesOnly || t.symbol != "" {
		return nil
	}
	return errkind.Errorf("none of the columns %.200q is known to hold a bar's %s: say which does, as in --map %[2]s=3, "+
		"or, if a row has only one price, read that with --map price=COLUMN",
		strings.Join(t.names, ","), prices[lacking])
}

// checkVolume refuses bars whose volume seems to be under a name that is not known. Without one, no fill would be limited.
func (t *Table) checkVolume() error {
	if !t.Has(feed.Open) || t.Has(feed.Volume) || t.VolumeUnit != 0 || t.in.Volume != "" {
		return nil
	}
	for column, key := range t.keys {
		isLike := strings.Contains(key, "volume") && !strings.HasPrefix(key, "volumema") || slices.Contains(strings.Fields("v shares size qty quantity amount tradevol totalvol"), key)
		isOfBars := t.Fields[column] == feed.Ignored || t.Fields[column] == feed.Size && !t.Has(feed.Price)
		if isLike && isOfBars && slices.ContainsFunc(t.Column(column), notation.IsNumber) {
			return errkind.Errorf("the column %q may hold the bars' volume, which limits fills: give --map volume=%d if it counts shares, contracts or coins, or else --volume unknown", t.names[column], column+1)
		}
	}
	return nil
}

// checkDaysFigures refuses prices that have the day's open, high, low and close beside them, which would be taken for bars.
func (t *Table) checkDaysFigures() error {
	const leastPrices = 10
	distinct := func(cells []string) int { return len(slices.Compact(slices.Sorted(slices.Values(cells)))) }
	column := slices.IndexFunc(t.keys, func(key string) bool { return key == "price" || key == "last" || key == "lastprice" })
	if column < 0 || t.Fields[column] != feed.Price && t.Fields[column] != feed.Ignored || t.maps(feed.Close) {
		return nil
	}
	prices, closes := t.Column(column), t.Cells(feed.Close)
	if len(prices) == t.pricedRows() && len(closes) == len(prices) && distinct(prices) >= max(leastPrices, 5*distinct(closes)) {
		return errkind.Errorf("the column %q moves while the close stands still, so the open, high, low and close seem to be a whole day's and not a bar's: "+
			"read each row as a trade, with --map price=%d --stamp close", t.names[column], column+1)
	}
	return nil
}
