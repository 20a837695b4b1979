package feed

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/tape"
)

// Dropped counts the rows that were left out, by reason.
type Dropped struct {
	OutsideSession int64 `json:"outside_session"`
	// Flagged rows are those that the vendor marks as bad or cancelled.
	Flagged    int64 `json:"flagged"`
	Duplicate  int64 `json:"duplicate"`
	Empty      int64 `json:"empty"`
	Malformed  int64 `json:"malformed"`
	Unselected int64 `json:"unselected"`
	Late       int64 `json:"late"`
}

// Add adds other counts to these.
func (d *Dropped) Add(other Dropped) {
	d.OutsideSession += other.OutsideSession
	d.Flagged += other.Flagged
	d.Duplicate += other.Duplicate
	d.Empty += other.Empty
	d.Malformed += other.Malformed
	d.Unselected += other.Unselected
	d.Late += other.Late
}

// The claims to be a day's official close, weakest first.
const (
	venueClose = iota + 1
	auctionClose
	indexClose
	statedClose
	dailyClose
)

// claim is a candidate for a close. Claims are totally ordered, so the order of files cannot matter.
type claim struct {
	grade  int
	weight int64 // a print's size, or an index level's time
	price  fixed.Price
}

type claims map[string]claim

func (c *claims) add(symbol string, next claim) {
	if *c == nil {
		*c = claims{}
	}
	best := (*c)[symbol]
	if cmp.Or(cmp.Compare(next.grade, best.grade), cmp.Compare(next.weight, best.weight), cmp.Compare(best.price, next.price)) > 0 {
		(*c)[symbol] = next
	}
}

func (c claims) levels(keep func(symbol string, grade int) bool) []tape.Level {
	var levels []tape.Level
	for _, symbol := range slices.Sorted(maps.Keys(c)) {
		if keep(symbol, c[symbol].grade) {
			levels = append(levels, tape.Level{Symbol: symbol, Price: c[symbol].price})
		}
	}
	return levels
}

// DayNotes are what sources said of one day, besides its events.
type DayNotes struct {
	Dropped Dropped
	// PastClose says that a source went on beyond the session's end.
	PastClose bool
	// Unlabelled is the longest of the sources' layouts.
	Unlabelled time.Duration
	stated
	prior, official claims
}

// State records facts about the day.
func (d *DayNotes) State(facts Facts) {
	d.add(facts)
	for _, level := range facts.PriorCloses {
		d.prior.add(level.Symbol, claim{grade: statedClose, price: level.Price})
	}
	for _, level := range facts.OfficialCloses {
		d.official.add(level.Symbol, claim{grade: statedClose, price: level.Price})
	}
}

// Header completes a session's header.
func (d *DayNotes) Header(session tape.Header) tape.Header {
	session.Synthetic, session.Masked, session.Adjusted = d.synthetic, d.masked, d.adjusted
	session.PriorCloses = d.prior.levels(func(string, int) bool { return true })
	return session
}

// GivenClose returns a symbol's close from the file of daily closes.
func (d *DayNotes) GivenClose(symbol string) (fixed.Price, bool) {
	best := d.official[symbol]
	return best.price, best.grade == dailyClose
}

// OfficialCloses returns the closes that matter to a tape with these tickers and underlyings.
func (d *DayNotes) OfficialCloses(underlyings map[string]bool) []tape.Level {
	return d.official.levels(func(symbol string, grade int) bool { return underlyings[symbol] || grade == statedClose })
}

// Notes holds DayNotes by date. Rows with no date count under zero.
type Notes map[instrument.Date]*DayNotes

// Day returns the notes of a date, adding them if need be.
func (n *Notes) Day(date instrument.Date) *DayNotes {
	if *n == nil {
		*n = Notes{}
	}
	if (*n)[date] == nil {
		(*n)[date] = new(DayNotes)
	}
	return (*n)[date]
}

// Merge adds other notes to these.
func (n *Notes) Merge(other Notes) {
	for date, from := range other {
		day := n.Day(date)
		day.Dropped.Add(from.Dropped)
		day.PastClose = day.PastClose || from.PastClose
		day.Unlabelled = max(day.Unlabelled, from.Unlabelled)
		day.merge(&from.stated)
		for symbol, claim := range from.prior {
			day.prior.add(symbol, claim)
		}
		for symbol, claim := range from.official {
			day.official.add(symbol, claim)
		}
	}
}

// Dropped sums the counts of every day.
func (n Notes) Dropped() (total Dropped) {
	for _, day := range n {
		total.Add(day.Dropped)
	}
	return total
}
