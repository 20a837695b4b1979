package sheets

import (
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/projector"
)

// WriteBlotter writes one of a blotter's lists as CSV. Its columns of local times are named after the exchange's city.
func WriteBlotter(w io.Writer, blotter *projector.Blotter, sheet Sheet) error {
	hours := instrument.HoursOf(blotter.Hours)
	r := &row{hours: hours, clock: strings.ReplaceAll(strings.ToLower(hours.City()), " ", "_")}
	switch sheet {
	case Fills:
		return writeList(w, r, blotter.FillRows().All(), r.fill)
	case RoundTrips:
		return writeList(w, r, blotter.RoundTripRows().All(), r.roundTrip)
	case Days:
		return writeList(w, r, slices.Values(blotter.Days), func(day projector.Day) {
			r.add("date", date, day.Date)
			r.day(day)
		})
	case Positions:
		return writeList(w, r, slices.Values(blotter.Positions), r.position)
	case Wakes:
		return writeList(w, r, slices.Values(blotter.Wakes), r.wake)
	}
	return fmt.Errorf("a blotter has no list called %q", sheet)
}

func writeList[Item any](w io.Writer, r *row, items iter.Seq[Item], describe func(Item)) error {
	var nothing Item
	describe(nothing)
	out := newCSV(w, r.columns)
	for item := range items {
		r.clear()
		describe(item)
		if err := out.write(r.cells); err != nil {
			return err
		}
	}
	return out.close()
}
