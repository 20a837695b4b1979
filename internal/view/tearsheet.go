package view

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/internal/view/terminal"
	"github.com/windhover-sim/windhover/projector"
	"github.com/windhover-sim/windhover/tearsheet"
)

// undefined stands for a figure that the data does not give.
const undefined = "-"

func orUndefined(value *float64, words func(float64) string) string {
	if value == nil {
		return undefined
	}
	return words(*value)
}

// decimal has two places, unless the figure is too large to read that way.
func decimal(value float64) string {
	if math.Abs(value) >= 1e7 {
		return strconv.FormatFloat(value, 'e', 1, 64)
	}
	if math.Abs(value) < 0.005 {
		value = 0 // not -0.00
	}
	return strconv.FormatFloat(value, 'f', 2, 64)
}

func share(fraction float64) string { return decimal(100*fraction) + "%" }

func signedShare(fraction float64) string { return when(100*fraction >= 0.005, "+") + share(fraction) }

// Percent spells a return for a table that is in percent.
func Percent(fraction *float64) string {
	return strings.TrimSuffix(orUndefined(fraction, signedShare), "%")
}

// gain spells dollars to the cent.
func gain(dollars float64) string {
	return spell.Gain(fixed.Money(math.Round(dollars*100)) * fixed.Cent)
}

// BenchmarkName says what a benchmark holds.
func BenchmarkName(benchmark *tearsheet.Benchmark) string {
	if symbols := benchmark.Symbols; len(symbols) > 3 {
		return "Holding " + spell.Plural(len(symbols), "symbol")
	}
	return "Holding " + strings.Join(benchmark.Symbols, ", ")
}

// Comparison is one figure of a run, and of its benchmark if it has one.
type Comparison struct{ Name, Run, Benchmark string }

// ReturnFigures spells what is known of both a run and its benchmark.
func ReturnFigures(sheet *tearsheet.Sheet) []Comparison {
	var rows []Comparison
	add := func(name string, words func(*tearsheet.Performance) string) {
		row := Comparison{Name: name, Run: words(&sheet.Performance)}
		if sheet.Benchmark != nil {
			row.Benchmark = words(&sheet.Benchmark.Performance)
		}
		rows = append(rows, row)
	}
	add("Total return", func(p *tearsheet.Performance) string { return signedShare(p.TotalReturn) })
	add("CAGR", func(p *tearsheet.Performance) string { return orUndefined(p.CAGR, signedShare) })
	add("Volatility", func(p *tearsheet.Performance) string { return orUndefined(p.Volatility, share) })
	add("Sharpe", func(p *tearsheet.Performance) string { return orUndefined(p.Sharpe, decimal) })
	add("Its 95% interval", func(p *tearsheet.Performance) string {
		if p.SharpeCI == nil {
			return undefined
		}
		return decimal(p.SharpeCI[0]) + " to " + decimal(p.SharpeCI[1])
	})
	add("Sortino", func(p *tearsheet.Performance) string { return orUndefined(p.Sortino, decimal) })
	add("Max drawdown", func(p *tearsheet.Performance) string { return share(p.MaxDrawdown) })
	return rows
}

// TradingFigures spells the rest of a tearsheet's figures.
func TradingFigures(sheet *tearsheet.Sheet) []Fact {
	var list facts
	if b := sheet.Benchmark; b != nil {
		list.add("Alpha, beta", orUndefined(b.Alpha, func(alpha float64) string { return signedShare(alpha) + " a year" })+", "+orUndefined(b.Beta, decimal))
	}
	list.add("Drawdown", strings.TrimPrefix(gain(sheet.IntradayDrawdown), "+")+" over every instant")
	list.add("Exposure", share(sheet.Exposure)+" of the sessions' time")
	list.add("Turnover", orUndefined(sheet.Turnover, func(times float64) string { return decimal(times) + " times the equity a year" }))
	list.add("Break-even cost", breakEven(sheet))
	t := &sheet.Trades
	if t.Count == 0 {
		return append(list, Fact{"Round trips", "none"})
	}
	list.add("Profit factor", orUndefined(sheet.ProfitFactor, decimal)+" by round trip, "+orUndefined(sheet.DailyProfitFactor, decimal)+" by day")
	list.add("Round trips", fmt.Sprintf("%s: %s gained, %s lost%s", spell.Count(t.Count), spell.Count(t.Wins), spell.Count(t.Losses),
		when(t.Open > 0, ", counting "+spell.Count(t.Open)+" still open")))
	list.add("Per trip", fmt.Sprintf("mean %s, median %s, best %s, worst %s", gain(*t.Mean), gain(*t.Median), gain(*t.Best), gain(*t.Worst)))
	if t.WorstExcursion != nil {
		list.add("Excursions", fmt.Sprintf("mean best %s, mean worst %s, worst %s", gain(*t.MeanBestExcursion), gain(*t.MeanWorstExcursion), gain(*t.WorstExcursion)))
	}
	return list
}

func breakEven(sheet *tearsheet.Sheet) string {
	if sheet.BreakEvenCost == nil {
		return undefined
	}
	cost := strings.TrimPrefix(Cost(*sheet.BreakEvenCost), "-")
	rate := ifKnown(sheet.BreakEvenRate, func(rate float64) string { return ", or " + decimal(math.Abs(rate)*10_000) + " bp" })
	return cost + when(sheet.Net >= 0, " more") + when(sheet.Net < 0, " less") + " on each unit traded" + rate
}

// Year is one row of a table of months. A month that the run has no day of is nil.
type Year struct {
	Year   string
	Months [12]*tearsheet.Month
	// Return is nil if that of any of its months is.
	Return *float64
}

// Years lays out a tearsheet's months.
func Years(sheet *tearsheet.Sheet) (years []*Year) {
	for i := range sheet.Months {
		month := &sheet.Months[i]
		start, _ := time.Parse("2006-01", month.Month) // the tearsheet wrote it
		if name := start.Format("2006"); len(years) == 0 || years[len(years)-1].Year != name {
			years = append(years, &Year{Year: name, Return: new(0.0)})
		}
		year := years[len(years)-1]
		year.Months[start.Month()-1] = month
		if month.Return == nil {
			year.Return = nil
		} else if year.Return != nil {
			*year.Return = (1+*year.Return)*(1+*month.Return) - 1
		}
	}
	return years
}

// PrintTearsheet writes a run's tearsheet for a terminal, under the headline of its blotter.
func PrintTearsheet(w io.Writer, name string, blotter *projector.Blotter, sheet *tearsheet.Sheet) error {
	v := &blotterPage{Blotter: blotter, BlotterOptions: BlotterOptions{Run: name}}
	v.headline()
	for _, note := range sheet.Notes {
		v.linef("  Note: %s", note)
	}
	v.out.WriteString("\n")
	v.linef("%s, %s, on a capital of %s", spell.Plural(len(sheet.Days), "day"), Dates(blotter.Days), spell.Dollars(blotter.Judge.StartingEquity()))
	headings := []string{"", ">RUN", ">"}
	if sheet.Benchmark != nil {
		headings[2] += strings.ToUpper(BenchmarkName(sheet.Benchmark))
	}
	returns := indentedTable(headings...)
	for _, row := range ReturnFigures(sheet) {
		returns.Row(row.Name, row.Run, row.Benchmark)
	}
	v.out.WriteString(returns.String() + "\n" + factTable(TradingFigures(sheet)) + "\nMonths, in percent\n" + monthTable(sheet).String())
	_, err := io.WriteString(w, v.out.String())
	return err
}

func monthTable(sheet *tearsheet.Sheet) *terminal.Table {
	table := indentedTable(strings.Fields("YEAR >JAN >FEB >MAR >APR >MAY >JUN >JUL >AUG >SEP >OCT >NOV >DEC >ALL")...)
	for _, year := range Years(sheet) {
		cells := []string{year.Year}
		for _, month := range year.Months {
			cells = append(cells, ifKnown(month, func(month tearsheet.Month) string { return Percent(month.Return) }))
		}
		table.Row(append(cells, Percent(year.Return))...)
	}
	return table
}
