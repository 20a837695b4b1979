package web

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/go-json-experiment/json"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/review"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/view"
	"github.com/windhover-sim/windhover/tearsheet"
)

// tearsheetPage is the first view of a run of several days.
type tearsheetPage struct {
	headline
	Sheet          *tearsheet.Sheet
	Returns        []view.Comparison
	Trading, Terms []view.Fact
	Equity         equityChart
	Years          []yearRow
	DayList        *dayList
	// Unsettled is the day after the last that the figures cover, if the run has one.
	Unsettled *address
	Rivals    []address
}

// equityChart has an entry for each close. Returns are since the start, and in percent.
type equityChart struct {
	// Days count from 1970, which is shorter than a date.
	Days     []int64   `json:"days"`
	Run      []float64 `json:"run"`
	Drawdown []float64 `json:"drawdown"`
	// Held names the benchmark, and is empty if there is none.
	Held      string    `json:"held"`
	Benchmark []float64 `json:"benchmark"`
}

type yearRow struct {
	Year string
	// Cells are the twelve months and then the whole year.
	Cells []returnCell
}

// returnCell has no text for a month outside the run.
type returnCell struct{ Name, Text, Shade string }

// opensOnTearsheet reports whether an address chooses nothing within a run that has settled several days.
func (r *foldedRun) opensOnTearsheet(at address) bool {
	return len(r.blotter.Days) > 1 && at == runAddress(at.Name)
}

func (s *site) tearsheetView(ctx context.Context, r *foldedRun) (*fragment, error) {
	head, err := s.headlineOf(ctx, r)
	if err != nil {
		return nil, err
	}
	sheet, err := s.tearsheetOf(ctx, r, nil)
	if err != nil {
		return nil, err
	}
	page := tearsheetPage{
		headline: head, Sheet: sheet, Returns: view.ReturnFigures(sheet), Trading: view.TradingFigures(sheet), Terms: r.terms,
		Equity: equityChartOf(sheet), Years: yearRows(sheet), DayList: s.dayListOf(r, 0),
	}
	if !s.inReport {
		page.Rivals = s.rivalsOf(r.day(1))
	}
	page.Unsettled = page.DayList.unsettled
	v := r.fragment(runAddress(r.Name))
	// Its figures change only when a day settles.
	v.Refresh = idle
	return v.fill("tearsheet", page)
}

// tearsheetKey holds a hash of the splits and dividends on file, since a benchmark follows those.
type tearsheetKey struct {
	runKey
	actions uint64
}

// tearsheetOf keeps what it makes: that reads every tape, and a reader comes back after each day.
// If it has to read the bus, it shows the batches to onBus, which may be nil.
func (s *site) tearsheetOf(ctx context.Context, r *foldedRun, onBus func(bus.Batch)) (*tearsheet.Sheet, error) {
	load := func() (*tearsheet.Sheet, error) {
		return review.Tearsheet(ctx, s.store, review.Subject{Run: r.Run, Blotter: r.blotter, Tapes: slices.Concat(r.days...), OnBus: onBus}, "")
	}
	if s.inReport {
		return cached(s.tearsheets, tearsheetKey{runKey: r.key}, r.State == store.Settled, load)
	}
	actions, err := s.store.AllActions(ctx)
	if err != nil {
		return nil, err
	}
	hash := xxhash.New()
	if err := json.MarshalWrite(hash, actions); err != nil {
		return nil, err
	}
	return cached(s.tearsheets, tearsheetKey{r.key, hash.Sum64()}, r.State == store.Settled, load)
}

func equityChartOf(sheet *tearsheet.Sheet) (chart equityChart) {
	percent := func(fraction float64) float64 { return tidy(100*fraction, 4) }
	if sheet.Benchmark != nil {
		chart.Held = view.BenchmarkName(sheet.Benchmark)
	}
	growth := 1.0
	for _, day := range sheet.Days {
		date, _ := time.Parse(time.DateOnly, day.Date) // the projector checked it
		chart.Days = append(chart.Days, int64(instrument.NewDate(date.Date())))
		chart.Run, chart.Drawdown = append(chart.Run, percent(day.Equity/sheet.Capital-1)), append(chart.Drawdown, percent(day.Drawdown))
		if day.Benchmark != nil {
			growth *= 1 + *day.Benchmark
			chart.Benchmark = append(chart.Benchmark, percent(growth-1))
		}
	}
	return chart
}

// yearRows shades each month against the largest. A year is not shaded, being on another scale.
func yearRows(sheet *tearsheet.Sheet) (rows []yearRow) {
	var largest float64
	for _, month := range sheet.Months {
		if month.Return != nil {
			largest = max(largest, math.Abs(*month.Return))
		}
	}
	for _, year := range view.Years(sheet) {
		row := yearRow{Year: year.Year, Cells: make([]returnCell, len(year.Months))}
		for i, month := range year.Months {
			if month == nil {
				continue
			}
			row.Cells[i] = returnCell{Name: time.Month(i + 1).String()[:3], Text: view.Percent(month.Return)}
			if month.Return != nil {
				row.Cells[i].Shade = shade(*month.Return, largest)
			}
		}
		row.Cells = append(row.Cells, returnCell{"Year", view.Percent(year.Return), "strong"})
		rows = append(rows, row)
	}
	return rows
}
