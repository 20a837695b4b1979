package tearsheet_test

import (
	"encoding/csv"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/testkit/bustest"
	"github.com/windhover-sim/windhover/projector"
	"github.com/windhover-sim/windhover/tearsheet"
)

// sessions returns a run on $100,000 with these nets, and a market whose sessions last ten hours.
func sessions(dates []string, nets ...string) (*projector.Blotter, tearsheet.Market) {
	blotter := &projector.Blotter{Summary: projector.Summary{Judge: bus.DefaultJudge(), Account: &projector.Account{}, Status: projector.Certified}}
	var market tearsheet.Market
	for i, net := range nets {
		open := time.Date(2024, 1, 29+i, 0, 0, 0, 0, time.UTC)
		if dates != nil {
			open, _ = time.Parse(time.DateOnly, dates[i])
		}
		market.Opens = append(market.Opens, fixed.TimeOf(open))
		blotter.Days = append(blotter.Days, projector.Day{
			Date: open.Format(time.DateOnly), Close: fixed.TimeOf(open.Add(10 * time.Hour)), PnL: projector.PnL{Net: bustest.Dollars(net)},
		})
	}
	return blotter, market
}

func near(t *testing.T, name string, got *float64, want float64) {
	t.Helper()
	if got == nil {
		t.Errorf("%s is undefined, want %v", name, want)
	} else if math.Abs(*got-want) > 1e-9*max(1, math.Abs(want)) {
		t.Errorf("%s is %v, want %v", name, *got, want)
	}
}

// realRun has the daily nets that two plans made on 129 days of QQQ. The second stands for the benchmark.
func realRun(t *testing.T) (*projector.Blotter, tearsheet.Market) {
	file, err := os.Open("testdata/nets.csv")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	var dates, nets []string
	var growth []float64
	other := fixed.Money(100_000 * fixed.Dollar)
	for _, row := range rows[1:] {
		other += bustest.Dollars(row[2])
		dates, nets, growth = append(dates, row[0]), append(nets, row[1]), append(growth, float64(other)/(100_000*fixed.Dollar))
	}
	blotter, market := sessions(dates, nets...)
	market.Growth = growth
	return blotter, market
}

// The values are those of empyrical-reloaded 0.7.1, and for the profit factor of quantstats 0.0.86.
func TestFiguresAreEmpyricalsOnRealReturns(t *testing.T) {
	blotter, market := realRun(t)
	sheet := tearsheet.New(blotter, market)
	near(t, "total return", &sheet.TotalReturn, 0.059015199999999934)
	near(t, "CAGR", sheet.CAGR, 0.11852615940211675)
	near(t, "Sharpe", sheet.Sharpe, 0.6724245701582379)
	near(t, "Sortino", sheet.Sortino, 1.7254866371353788)
	near(t, "volatility", sheet.Volatility, 0.19268751462436606)
	near(t, "drawdown", &sheet.MaxDrawdown, 0.09669854364421047)
	near(t, "alpha", sheet.Benchmark.Alpha, 0.04309407205290472)
	near(t, "beta", sheet.Benchmark.Beta, -0.8659499442511233)
	near(t, "daily profit factor", sheet.DailyProfitFactor, 1.2501366219692855)
	for i, want := range []float64{0, 0.1061044, 0.023729134428901677, -0.015235024678295406, -0.08022169134801305, 0.019996300863251992, 0.012293985836499433} {
		near(t, sheet.Months[i].Month, sheet.Months[i].Return, want)
	}
	// Student's interval, by scipy. These returns are skewed to the right, which must not narrow it.
	near(t, "the interval's low", &sheet.SharpeCI[0], -2.0931092312431714)
	near(t, "the interval's high", &sheet.SharpeCI[1], 3.437958371559647)
	if len(sheet.Notes) > 0 || len(sheet.Months) != 7 {
		t.Errorf("%d months, and the notes %q", len(sheet.Months), sheet.Notes)
	}

	blotter.Hours = "utc UTC 00:00-24:00 daily"
	sheet = tearsheet.New(blotter, market)
	near(t, "crypto's CAGR", sheet.CAGR, 0.17614182686402358)
	near(t, "crypto's Sharpe", sheet.Sharpe, 0.8092630954549417)
	near(t, "crypto's Sortino", sheet.Sortino, 2.0766234892423907)
	near(t, "crypto's alpha", sheet.Benchmark.Alpha, 0.06301638143047517)
}

func TestARareLossWidensSharpesInterval(t *testing.T) {
	width := func(nets ...string) float64 {
		ci := tearsheet.New(sessions(nil, nets...)).SharpeCI
		return ci[1] - ci[0]
	}
	even, rareLoss := width(slices.Repeat([]string{"50", "-30"}, 10)...), width(append(slices.Repeat([]string{"20"}, 19), "-180")...)
	if rareLoss < 1.3*even {
		t.Errorf("the interval is %v wide with a rare loss, and %v without", rareLoss, even)
	}
}

func TestUndefinedFiguresAreNull(t *testing.T) {
	for name, test := range map[string]struct {
		nets []string
		want string
	}{
		"no trades": {[]string{"0", "0"}, `"cagr":0, "volatility":0} "sharpe":null "sharpe_ci":null "sortino":null "profit_factor":null "break_even_cost":null "turnover":0, "exposure":0,`},
		"one day":   {[]string{"-1000"}, `"volatility":null "sharpe":null "sortino":null "max_drawdown":0.01, only`},
		"no loss":   {[]string{"1000", "2000"}, `"sortino":null "daily_profit_factor":null "max_drawdown":0,`},
		"overflow":  {[]string{"9000000000"}, `"cagr":null`},
		// Up to the ruin the mean return is positive, and after it a further loss over a negative equity would be a gain.
		"ruin": {[]string{"300000", "-450000", "-10000", "80000"}, `"ruined":"2024-01-30" "total_return":-0.8, "max_drawdown":1.15, "cagr":null "sharpe":null "turnover":null ` +
			`"equity":-60000,"return":null "month":"2024-02","net":80000,"return":null "net":-160000,"return":-1.6}`},
	} {
		data, err := canon.Marshal(tearsheet.New(sessions(nil, test.nets...)))
		for want := range strings.FieldsSeq(test.want) {
			if !strings.Contains(string(data), want) {
				t.Errorf("%s: %s is not in %s (%v)", name, want, data, err)
			}
		}
	}
}

func TestTradingFigures(t *testing.T) {
	blotter, market := sessions(nil, "25000", "0", "-24700")
	hour := func(day, hours int) fixed.Time { return market.Opens[day].Add(time.Duration(hours) * time.Hour) }
	blotter.RoundTrips = []projector.RoundTrip{
		{Opened: hour(0, 1), Closed: hour(0, 4), Net: 500 * fixed.Dollar},
		{Opened: hour(0, 2), Closed: hour(0, 3)},
		{Opened: hour(0, 9), Closed: hour(1, 2), Net: 100 * fixed.Dollar},
		{Opened: hour(2, 7), Net: -300 * fixed.Dollar},
	}
	blotter.Days[0].Fills, blotter.Days[2].Fills = 1, 1
	blotter.Fills = []projector.Fill{
		{Qty: 100, Price: 500 * fixed.Dollar},
		{Qty: 50, Price: -5 * fixed.Dollar, Multiplier: 1000, Kind: bus.Futures},
		{Qty: 1e6, Price: fixed.Dollar}, // on a day that has not settled
	}
	sheet := tearsheet.New(blotter, market)
	near(t, "exposure", &sheet.Exposure, (3+1+2+3)/30.0)
	near(t, "profit factor, with the open loss", sheet.ProfitFactor, 2)
	near(t, "turnover", sheet.Turnover, (0.5+2)/3*252)
	near(t, "break-even cost", sheet.BreakEvenCost, 2)
	near(t, "break-even rate", sheet.BreakEvenRate, 0.001)
	near(t, "median", sheet.Trades.Median, 50)
	filled := slices.DeleteFunc(sheet.Trades.Spread, func(bin tearsheet.Bin) bool { return bin.Count == 0 })
	if want := []tearsheet.Bin{
		{From: -350, To: -300, Count: 1}, {From: -50, To: 0, Count: 1}, {From: 50, To: 100, Count: 1}, {From: 450, To: 500, Count: 1},
	}; !slices.Equal(filled, want) {
		t.Errorf("the spread is %v", filled)
	}
}

func TestDaysFarApartAreNoted(t *testing.T) {
	sheet := tearsheet.New(sessions([]string{"2023-01-03", "2024-01-03"}, "0", "5000"))
	if !strings.Contains(strings.Join(sheet.Notes, " "), "2 of about 252 sessions") {
		t.Errorf("the notes are %q", sheet.Notes)
	}
}

func TestAMeanReturnFarAboveGrowthIsNoted(t *testing.T) {
	// The equity doubles and halves by turns, so its mean return is 25% a day.
	sheet := tearsheet.New(sessions(nil, "100000", "-100000", "100000", "-100000"))
	if *sheet.Sharpe <= 0 || sheet.TotalReturn != 0 || !strings.Contains(strings.Join(sheet.Notes, " "), "far above the growth") {
		t.Errorf("Sharpe is %v, the return %v, and the notes are %q", *sheet.Sharpe, sheet.TotalReturn, sheet.Notes)
	}
}
