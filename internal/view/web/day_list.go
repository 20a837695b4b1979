package web

import (
	"github.com/windhover-sim/windhover/projector"
)

// dayList is the table of a run's days.
type dayList struct {
	Rows []dayRow
	// Chosen is the number of the day that is shown, or zero.
	Chosen int
	// Of counts all of the run's days, if a report has detail only for those in Rows.
	Of int
	// unsettled is the day that is going on, if one is.
	unsettled *address
}

type dayRow struct {
	projector.Day
	Address address
	// Why says what earned the day its place in a report.
	Why string
}

// dayListOf lists the settled days that can be opened.
func (s *site) dayListOf(r *foldedRun, chosen int) *dayList {
	list, detail := &dayList{Chosen: chosen}, s.detail[r.Name]
	if detail != nil {
		list.Of = len(r.days)
	}
	for i, day := range r.blotter.Days {
		if why, detailed := detail[i+1]; detailed || detail == nil {
			list.Rows = append(list.Rows, dayRow{day, r.dayAddress(i + 1), why})
		}
	}
	if settled := len(r.blotter.Days); settled < len(r.days) {
		list.unsettled = new(r.dayAddress(settled + 1))
	}
	return list
}

// neighbours returns the days on either side of the chosen one, where there are any.
func (l *dayList) neighbours() (earlier, later *address) {
	for i, row := range l.Rows {
		if row.Address.Day > l.Chosen {
			return earlier, &l.Rows[i].Address
		}
		if row.Address.Day < l.Chosen {
			earlier = &l.Rows[i].Address
		}
	}
	if l.unsettled != nil && l.unsettled.Day > l.Chosen {
		later = l.unsettled
	}
	return earlier, later
}
