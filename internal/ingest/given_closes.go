package ingest

import (
	"math"
	"slices"
	"time"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/ingest/feed"
	"github.com/windhover-sim/windhover/internal/instrument"
)

// Orders on the close fill at the official one. A file of closes that were adjusted for later dividends
// would hand every short a gain, so they are held against each day's last price.
const (
	// closingStretch is how late a last price must be to say anything of the close.
	closingStretch = 15 * time.Minute
	// widestAuction is the most that a closing auction is taken to move a price.
	widestAuction = 0.05
	// An auction goes either way, where an adjustment is the same for weeks.
	steadyDays, steadyBand = 5, 1.5
	// A gap within both of these may be no more than the spread.
	leastGap, leastGapInCents = 0.002, 3 * fixed.Cent
)

// closeGaps holds, for each share, how far its given closes have been from its last prices on the latest days in a row.
type closeGaps map[string][]float64

// check refuses a day's given closes if they are on another scale than its prices.
func (c *closeGaps) check(day *survey, notes *feed.DayNotes) error {
	for _, o := range day.outlines {
		if o == nil || o.kind != instrument.Share || o.last.price <= 0 || day.session.Close.Sub(o.last.ts) > closingStretch {
			continue
		}
		if given, found := notes.GivenClose(o.symbol); found && c.add(o, given) {
			return feed.Errorf("--daily has %s close at %v on %s, where its last price is %v, so the two seem to be adjusted differently: "+
				"give closes that are adjusted as the prices are, or leave out that row", o.symbol, given, day.session.Date, o.last.price)
		}
	}
	return nil
}

// add reports whether the gap is too wide, or has been too steady.
func (c *closeGaps) add(o *outline, given fixed.Price) bool {
	gap := float64(given)/float64(o.last.price) - 1
	// Without trades the last price is a bid, which a close is rightly above.
	if math.Abs(gap) <= leastGap || max(given-o.last.price, o.last.price-given) <= leastGapInCents || gap > 0 && gap <= widestAuction && !o.last.isTraded {
		delete(*c, o.symbol)
		return false
	}
	if *c == nil {
		*c = closeGaps{}
	}
	gaps := append((*c)[o.symbol], gap)
	gaps = gaps[max(0, len(gaps)-steadyDays):]
	(*c)[o.symbol] = gaps
	ratio := slices.Max(gaps) / slices.Min(gaps)
	return math.Abs(gap) > widestAuction || len(gaps) == steadyDays && ratio < steadyBand && ratio > 1/steadyBand
}
