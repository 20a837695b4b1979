package feed

import (
	"cmp"
	"maps"
	"slices"

	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/ingest/feed/evidence"
	"github.com/windhover-sim/windhover/internal/instrument"
)

// listingHours counts an instrument's rows: all of them, those when no US share trades, those when no future does,
// and daily bars of days when its market is shut.
type listingHours struct{ rows, night, pause, shut int64 }

// isFiller reports a flat bar without volume, with which some vendors fill the times when a market is shut.
func (r *Record) isFiller() bool {
	return r.isBar() && r.Or(Volume) == 0 && r.Values[High] == r.Values[Low]
}

// countOddHour counts a row of the night or of the pause.
func (h *listingHours) countOddHour(q *evidence.Quarter, row *Record) {
	switch {
	case row.isFiller():
	case q.Night:
		h.night++
	default:
		h.pause++
	}
}

func (h listingHours) tradesAtNight() bool { return 50*h.night > h.rows }

func (r *Rows) couldBeFuture(listed *listing) bool {
	return !r.layout.MarksFutures && r.in.Catalog.IsFuturesRoot(listed.asset.Symbol)
}

func errShareOrFuture(symbol string) error {
	return errkind.Errorf("%s is the root of a future and may be a share too, and nothing here shows which: give --kind future or --kind share", symbol)
}

// hoursEvidence is what all of a source's rows have shown by their hours.
type hoursEvidence struct {
	wall, zoned evidence.Hours
	// tickers are those that are only assumed to be US shares, and roots those of them that could be futures.
	tickers map[string]listingHours
	roots   []string
	// hasOthers says that some ticker, wanted or not, can be no future.
	hasOthers bool
}

func (in *Input) gatherHours() *hoursEvidence {
	e := &hoursEvidence{tickers: map[string]listingHours{}}
	var first *listing
	for _, rows := range in.allRows {
		e.wall.Merge(&rows.wallHours)
		e.zoned.Merge(&rows.zonedHours)
		for _, listed := range rows.names.listings {
			isRoot := listed.assumed && rows.couldBeFuture(listed)
			e.hasOthers = e.hasOthers || !isRoot && listed.asset.Kind != instrument.Future
			if listed.hours.rows > 0 && (first == nil || listed.asset.Symbol < first.asset.Symbol) {
				first = listed
			}
			if !listed.assumed || !listed.wanted {
				continue
			}
			sum, seen := e.tickers[listed.asset.Symbol]
			own := listed.hours
			e.tickers[listed.asset.Symbol] = listingHours{sum.rows + own.rows, sum.night + own.night, sum.pause + own.pause, sum.shut + own.shut}
			if isRoot && !seen {
				e.roots = append(e.roots, listed.asset.Symbol)
			}
		}
	}
	if first != nil {
		for _, hours := range []*evidence.Hours{&e.wall, &e.zoned} {
			hours.Expect(first.home, in.surveying, in.reading.Interval, cmp.Or(in.Stamp, in.layout.Stamp))
		}
	}
	slices.Sort(e.roots)
	return e
}

// checkHours settles the source's zone and market by the hours of its rows. It returns ErrReadAgain if they overturn what was assumed.
func (in *Input) checkHours() error {
	if in.Source.Live || in.layout == nil || in.ClosesOnly || in.statesTerms {
		return nil
	}
	e := in.gatherHours()
	if in.reading.Interval == Daily {
		return cmp.Or(in.checkRoots(e), e.checkTickers())
	}
	hasWall := !e.wall.IsEmpty()
	if in.findFutures(e, hasWall && in.Zone == "" && in.layout.Zone == "") {
		return ErrReadAgain
	}
	var err error
	hours, zone := &e.zoned, "UTC"
	if hasWall {
		hours, zone = &e.wall, in.reading.Zone
		err = in.checkZone(&e.wall)
	} else if in.layout.VolumeUnit != TapeUnit && !in.layout.TrueEpochs && in.Zone != "UTC" {
		if err = e.zoned.CheckZoned(); err != nil && in.Zone != "" && e.zoned.BearsOutSession(in.Zone) {
			in.Source.wallEpochs, in.Source.survey, in.Source.Interval = true, nil, 0
			return ErrReadAgain
		}
	}
	if err == nil && in.Source.survey != nil && !hours.IsEmpty() {
		err = hours.CheckLabel(zone)
	}
	return cmp.Or(err, in.checkRoots(e), e.checkTickers())
}

// checkTickers refuses one that trades when US shares do not. Another country's holidays differ on about one day in fifty.
func (e *hoursEvidence) checkTickers() error {
	for _, ticker := range slices.Sorted(maps.Keys(e.tickers)) {
		when := "at night in New York"
		switch hours := e.tickers[ticker]; {
		case hours.shut >= 3 && 100*hours.shut > hours.rows:
			when = "on days when New York is shut"
		case !hours.tradesAtNight():
			continue
		}
		return errkind.Errorf("%s trades %s, so it seems to be no US share: give its market with --terms, "+
			"name a coin by its pair, as in BTCUSD, or give --kind share if it is one after all", ticker, when)
	}
	return nil
}

// findFutures takes for futures the roots that trade through the night and pause as CME does.
func (in *Input) findFutures(e *hoursEvidence, zoneIsGuess bool) (found bool) {
	for _, root := range e.roots {
		hours := e.tickers[root]
		if hours.tradesAtNight() && (zoneIsGuess && e.wall.IsRoundTheClock() || !zoneIsGuess && 100*hours.pause <= hours.rows) {
			if in.Source.kinds == nil {
				in.Source.kinds = map[string]instrument.Kind{}
			}
			in.Source.kinds[root], found = instrument.Future, true
			in.Source.survey, in.Source.Interval = nil, 0
		}
	}
	return found
}

// checkRoots refuses a ticker that could as well be a future, unless it is in the company of other shares.
func (in *Input) checkRoots(e *hoursEvidence) error {
	for _, root := range e.roots {
		if !e.hasOthers || e.tickers[root].tradesAtNight() {
			return errShareOrFuture(root)
		}
	}
	return nil
}
