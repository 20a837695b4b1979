package instrument

import (
	"slices"
	"time"

	"github.com/windhover-sim/windhover/fixed"
)

// lastDayRule returns the last trading day of a contract month.
type lastDayRule func(year int, month time.Month) Date

// The exchanges' business days are those of the share markets.
const business = USExchangeDays

func indexLastDay(year int, month time.Month) Date {
	return business.onOrBefore(thirdFriday(year, month))
}

// crudeLastDay is some business days before the last one up to the 25th of the month before.
func crudeLastDay(days int) lastDayRule {
	return func(year int, month time.Month) Date {
		return business.before(business.onOrBefore(NewDate(year, month-1, 25)), days)
	}
}

// fromMonthEnd is the nth last business day of the contract month.
func fromMonthEnd(n int) lastDayRule {
	return func(year int, month time.Month) Date { return business.before(NewDate(year, month+1, 1), n) }
}

func currencyLastDay(year int, month time.Month) Date {
	return business.before(nthWeekday(year, month, time.Wednesday, 3), 2)
}

// volatilityLastDay is 30 days before the next month's index options settle.
func volatilityLastDay(year int, month time.Month) Date {
	return business.onOrBefore(indexLastDay(year, month+1) - 30)
}

// margins gives the initial margin in dollars from the start of each year that it names, and the first for all before.
// The exchanges change margins many times a year, so these are round figures.
type margins [][2]int

func future(tick string, multiplier int64, lastDay lastDayRule, byYear margins) *product {
	p := &product{calendar: CME, lastDay: lastDay}
	for _, margin := range byYear {
		p.margins = append(p.margins, change[fixed.Money]{NewDate(margin[0], time.January, 1), fixed.Money(margin[1]) * fixed.Dollar})
	}
	p.terms = Terms{Ticks: mustTicks(tick), Multiplier: multiplier * fixed.QtyScale, Step: fixed.QtyScale, Currency: USD, Margin: p.margins[0].value}
	return p
}

// part returns a smaller contract on the same thing.
func (p product) part(parts int64, tick string, lastDay lastDayRule) *product {
	p.terms.Ticks, p.tickChanges, p.lastDay = mustTicks(tick), nil, lastDay
	p.terms.Multiplier /= parts
	p.terms.Margin /= fixed.Money(parts)
	p.margins = slices.Clone(p.margins)
	for i := range p.margins {
		p.margins[i].value /= fixed.Money(parts)
	}
	return &p
}

// builtInFutures follows the contract specifications of CME Group and Cboe.
func builtInFutures() map[string]*product {
	metalLastDay, bondLastDay := fromMonthEnd(3), fromMonthEnd(8)
	f := map[string]*product{
		"ES":  future("0.25", 50, indexLastDay, margins{{2012, 4500}, {2015, 5000}, {2018, 6500}, {2020, 12_500}, {2024, 15_000}, {2025, 23_000}}),
		"NQ":  future("0.25", 20, indexLastDay, margins{{2012, 3000}, {2015, 4500}, {2018, 8000}, {2020, 17_000}, {2024, 23_000}, {2025, 34_000}}),
		"RTY": future("0.1", 50, indexLastDay, margins{{2017, 3700}, {2020, 7000}, {2025, 10_000}}),
		"YM":  future("1", 5, indexLastDay, margins{{2012, 3500}, {2015, 4200}, {2018, 6000}, {2020, 11_000}, {2025, 15_000}}),
		"CL":  future("0.01", 1000, crudeLastDay(3), margins{{2009, 6000}, {2013, 4500}, {2016, 3500}, {2019, 4200}, {2020, 7000}}),
		"GC":  future("0.1", 100, metalLastDay, margins{{2009, 5000}, {2011, 8000}, {2014, 5500}, {2018, 4200}, {2020, 10_000}, {2025, 20_000}}),
		"SI":  future("0.005", 5000, metalLastDay, margins{{2009, 6500}, {2011, 16_000}, {2013, 11_000}, {2015, 6500}, {2020, 12_000}, {2025, 22_000}}),
		"ZN":  future("0.015625", 1000, bondLastDay, margins{{2004, 1500}, {2020, 2200}}),
		"ZB":  future("0.03125", 1000, bondLastDay, margins{{2004, 2000}, {2009, 3300}, {2020, 5000}}),
		"6E":  future("0.0001", 125_000, currencyLastDay, margins{{2000, 2700}, {2009, 3500}, {2018, 2700}}),
		"VX":  future("0.05", 1000, volatilityLastDay, margins{{2004, 12_000}}),
	}
	f["6E"].tickChanges = []change[TickTable]{{NewDate(2016, time.January, 11), mustTicks("0.00005")}}
	f["MES"] = f["ES"].part(10, "0.25", indexLastDay)
	f["MNQ"] = f["NQ"].part(10, "0.25", indexLastDay)
	f["M2K"] = f["RTY"].part(10, "0.1", indexLastDay)
	f["MYM"] = f["YM"].part(10, "1", indexLastDay)
	f["MCL"] = f["CL"].part(10, "0.01", crudeLastDay(4))
	f["MGC"] = f["GC"].part(10, "0.1", metalLastDay)
	f["SIL"] = f["SI"].part(5, "0.005", metalLastDay)
	f["M6E"] = f["6E"].part(10, "0.0001", currencyLastDay)
	f["VXM"] = f["VX"].part(10, "0.05", volatilityLastDay)
	f["VXM"].tickChanges = []change[TickTable]{{NewDate(2022, time.November, 29), centTicks}}
	return f
}
