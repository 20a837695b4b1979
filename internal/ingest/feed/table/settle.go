package table

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/internal/ingest/feed"
	"github.com/windhover-sim/windhover/internal/ingest/feed/notation"
	"github.com/windhover-sim/windhover/internal/instrument"
)

// settleDecimal goes by the first number that shows its mark.
func (t *Table) settleDecimal() {
	t.Decimal = t.in.Decimal
	for _, row := range t.sample {
		for column, field := range t.Fields {
			if t.Decimal != "" {
				return
			}
			if (field.IsNumber() || field == feed.SignalValue) && column < len(row) {
				t.Decimal = notation.MarkShownBy([]byte(strings.Trim(row[column], "$USD \u00a0")))
			}
		}
	}
}

// orderEvidence gathers what speaks against each order, month first and then day first.
type orderEvidence struct {
	matters                 bool
	impossible, shut, asked [2]bool
	last                    []byte
	lastTraded              bool
	// calendar says which days are shut, and date is the one that was asked for.
	calendar *instrument.Calendar
	date     instrument.Date
}

// add weighs a cell, and reports whether the order is still open.
func (e *orderEvidence) add(cell []byte, traded bool) bool {
	cell, _, _ = bytes.Cut(bytes.Trim(cell, "\" \r"), []byte(" "))
	if bytes.Equal(cell, e.last) && (e.lastTraded || !traded) || !notation.StartsWithDayOrMonth(cell) {
		return true
	}
	e.last, e.lastTraded, e.matters = append(e.last[:0], cell...), traded, true
	var readable [2]bool
	for i, order := range []notation.DateOrder{notation.MonthFirst, notation.DayFirst} {
		nanos, _, err := notation.ParseTime(cell, 0, order)
		if readable[i] = err == nil; readable[i] && traded {
			date := instrument.Date(nanos / notation.NanosPerDay)
			_, open := e.calendar.Session(date)
			e.shut[i], e.asked[i] = e.shut[i] || !open, e.asked[i] || date == e.date
		}
	}
	if readable[0] != readable[1] && e.impossible == [2]bool{} {
		e.impossible = [2]bool{readable[1], readable[0]}
	}
	return e.impossible == [2]bool{}
}

// settleDateOrder goes by a day above 12 anywhere in the source, else by the layout, else by the
// reading that alone has --date in it or falls on trading days. Failing those, a date in doubt is refused.
func (t *Table) settleDateOrder() error {
	if t.in.DateOrder != "" {
		t.DateOrder = t.in.DateOrder
		return nil
	}
	evidence := orderEvidence{calendar: t.in.Calendar(), date: t.in.Date}
	if t.Kind == instrument.Future || t.Kind == instrument.Crypto || evidence.calendar == instrument.CME {
		evidence.calendar = instrument.UTCDay // they have rows on Sundays
	}
	dated := feed.Time
	if t.Has(feed.Day) {
		dated = feed.Day
	}
	column, isPriced := slices.Index(t.Fields, dated), t.pricedTest()
	addRow := func(row rowCells) bool { return evidence.add(row(column), isPriced(row)) }
	for _, row := range t.sample {
		addRow(sampleCells(row))
	}
	for _, cell := range t.Cells(feed.Expiry) {
		evidence.add([]byte(cell), false)
	}
	if evidence.matters && evidence.impossible == [2]bool{} && t.scan != nil {
		if err := t.scan(addRow); err != nil {
			return err
		}
	}
	favoured := func(month, day bool) notation.DateOrder {
		return map[[2]bool]notation.DateOrder{{true, false}: notation.MonthFirst, {false, true}: notation.DayFirst}[[2]bool{month, day}]
	}
	t.DateOrder = cmp.Or(favoured(!evidence.impossible[0], !evidence.impossible[1]), t.DateOrder,
		favoured(evidence.asked[0], evidence.asked[1]), favoured(!evidence.shut[0], !evidence.shut[1]))
	if evidence.matters && t.DateOrder != "" {
		t.Remark = map[notation.DateOrder]string{notation.MonthFirst: "dates month first", notation.DayFirst: "dates day first"}[t.DateOrder]
	}
	return nil
}

// settleDayCounts tells a spreadsheet's counts of days from seconds since midnight, which are of the same size.
// A clock's times are mostly endless fractions of a day, so some count has many decimals.
func (t *Table) settleDayCounts() {
	cells := slices.DeleteFunc(t.Cells(feed.Time), func(cell string) bool { return notation.IsFooter([]byte(cell)) })
	t.CountsDays = t.in.ClosesOnly || t.ClockPlaces == 0 && !t.Has(feed.Day) &&
		slices.ContainsFunc(cells, func(cell string) bool { return len(cell) >= len("45446.39583333") && cell[len(cell)-1] != '0' }) &&
		All(cells, func(cell string) bool {
			_, kind := notation.ParseDayCount([]byte(cell))
			return kind != notation.NoTime
		})
}

// settleClockDigits knows a time of day that is a plain number beside a date, as 930 or 93000 is.
func (t *Table) settleClockDigits() {
	cells := t.Cells(feed.Time)
	if t.ClockPlaces != 0 || !t.Has(feed.Day) || !All(cells, func(cell string) bool { return len(cell) <= 6 && strings.Trim(cell, "0123456789") == "" }) {
		return
	}
	style := notation.TimeStyle{ClockDigits: 4}
	if slices.ContainsFunc(cells, func(cell string) bool { return len(cell) > 4 }) {
		style.ClockDigits = 6
	}
	// Seconds since midnight are of the same size, and are all valid as a clock's digits only by luck or if they are very few.
	isWhole := All(cells, func(cell string) bool { return len(cell) == style.ClockDigits }) || len(cells) >= 10 || style.ClockDigits == 4
	if isWhole && All(cells, func(cell string) bool { _, _, err := style.Parse([]byte(cell)); return err == nil }) {
		t.ClockDigits = style.ClockDigits
	}
}
