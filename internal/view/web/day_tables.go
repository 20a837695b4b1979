package web

import (
	"cmp"
	"slices"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/projector"
)

type planRow struct {
	projector.PlanResult
	Address address
}

func (d *runDay) planRows() (rows []planRow) {
	for _, plan := range d.run.blotter.Plans {
		at := d.run.dayAddress(d.number)
		at.Plan = plan.Name
		rows = append(rows, planRow{plan, at})
	}
	return rows
}

type tripRow struct {
	projector.RoundTrip
	// Address zooms to the trip. It is nil if the day has no chart of what was traded.
	Address *address
}

// tripRows lists the round trips that were open at any time of the day.
func (d *runDay) tripRows(market *prices) (trips part[tripRow]) {
	session := d.tape.Header
	first := slices.IndexFunc(d.run.tripEnds, func(end fixed.Time) bool { return end >= session.Open })
	if first < 0 {
		return trips
	}
	for trip := range d.run.blotter.RoundTripRows().Between(first, len(d.run.tripEnds)) {
		if trip.Opened > session.Close {
			break
		}
		if trip.Closed != 0 && trip.Closed < session.Open {
			continue
		}
		if len(trips.Rows) == longestTable {
			trips.More++
			continue
		}
		row := tripRow{RoundTrip: trip}
		if symbol := chartFor(trip, market); symbol != "" {
			row.Address = new(d.run.dayAddress(d.number))
			row.Address.Symbol, row.Address.Zoom = symbol, zoomAround(session, trip.Opened, cmp.Or(trip.Closed, session.Close))
		}
		trips.Rows = append(trips.Rows, row)
	}
	return trips
}

// chartFor names the chart that shows a trip best: its instrument's own or, for several legs, the underlying's.
func chartFor(trip projector.RoundTrip, market *prices) string {
	symbol := trip.Legs[0].Instrument
	if len(trip.Legs) > 1 || !slices.Contains(market.charted, symbol) {
		symbol = underlyingOf(symbol)
	}
	if !slices.Contains(market.charted, symbol) {
		return ""
	}
	return symbol
}

// held returns what was held at the day's close or, if the day is going on, what is held now.
func (d *runDay) held() (positions []projector.Position) {
	if d.settled == nil {
		return d.run.blotter.Positions
	}
	for _, mark := range d.settled.Marks {
		if !mark.Expired {
			positions = append(positions, projector.PositionOf(mark))
		}
	}
	return positions
}

// expiryRow is a holding that was settled in cash. Its Value is what that brought in.
type expiryRow struct {
	projector.Position
	// Level is the underlying's, or zero if the holding was not settled against one.
	Level fixed.Price
}

func (d *runDay) expiryRows(market *prices) (rows []expiryRow) {
	if d.settled == nil {
		return nil
	}
	for _, mark := range d.settled.Marks {
		if mark.Expired {
			rows = append(rows, expiryRow{projector.PositionOf(mark), market.levelOf(mark)})
		}
	}
	return rows
}

// levelOf finds on the tape what an option settled against, since the bus holds only the result.
// It returns zero unless the two agree.
func (p *prices) levelOf(mark bus.Mark) fixed.Price {
	for _, level := range p.levels[mark.Instrument] {
		if option, err := instrument.ParseSymbol(mark.Instrument); err == nil && level.Source == mark.Source && option.IntrinsicAt(level.Price) == mark.Price {
			return level.Price
		}
	}
	return 0
}
