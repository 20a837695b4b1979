package grid_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/internal/testkit/e2e"
)

const (
	overnight = "PARAM size = 10\nPLAN night\n  WHEN time >= 15:00\n  DO buy $size shares @ market\n  EXIT time < 10:00\n"
	lookBack  = "HISTORY 2d\nPARAM size = 10\nPLAN p\n  WHEN time >= 10:00 AND sma(candle(1d).close, 2, 1d) > 0 AND prior_close > 0\n  DO buy $size shares @ market\n  EXIT time >= 11:00\n"
)

func runsOf(r board.Row) (runs []string) {
	for _, cell := range r.Cells {
		for _, run := range cell.Runs {
			if !slices.Contains(runs, run) {
				runs = append(runs, run)
			}
		}
	}
	return runs
}

func TestEachVariantOfASweepIsItsOwnRun(t *testing.T) {
	t.Parallel()
	d := newDesk(t, 5)
	d.Write("overnight.kestrel", overnight)
	d.Write("back.kestrel", lookBack)
	// The days before `from` are history.
	d.Run("driver", "grid", d.Write("g.yaml", "tapes: t-*\nfrom: 2024-03-07\nagents: [plan:overnight.kestrel, plan:back.kestrel]\nmatrix: {size: [10, 30]}\n"))
	b := d.board()
	for label, flags := range map[string]string{
		"overnight size=10": "--plan=overnight.kestrel --set=size=10", "overnight size=30": "--plan=overnight.kestrel --set=size=30",
		"back size=10": "--plan=back.kestrel --set=size=10", "back size=30": "--plan=back.kestrel --set=size=30",
		"baseline:hold": "--agent=baseline:hold",
	} {
		own := row(t, b, label)
		single := d.Run(append([]string{"driver", "run", "--tape=t-*", "--from=2024-03-07", "--json"}, strings.Fields(flags)...)...)
		if runs := runsOf(own); len(runs) != 1 || own.Days != 3 || d.Run("projector", "blotter", runs[0], "--json") != single || !strings.Contains(single, `"side":"buy"`) {
			t.Errorf("%s has the runs %q on %d days, which differ from its run alone, or did not trade", label, runs, own.Days)
		}
	}
	if b.Span != "all" || strings.Contains(strings.Join(b.Notes, " "), "ended with holdings") {
		t.Errorf("the span is %s, and the notes are %q", b.Span, b.Notes)
	}
	d.Run("projector", "export", "g", "-o", "g.zip")
	d.Run("projector", "verify", "g.zip")
}

func TestSpansFollowNamesAndEndAtBreaks(t *testing.T) {
	t.Parallel()
	d := newDesk(t, 17)
	d.Run("ingest", "synth", "--seed=2", "--name=u", "--events=500", "--days=2")
	// Five sessions are missing after the 6th, and six after the 15th.
	const head = "tapes: [t-20240305, t-20240306, t-20240314, t-20240315, t-20240326, u-*]\nagents: [baseline:hold]\n"
	for i, c := range []struct{ keys, want string }{
		{"", "t-20240305 t-20240326 u-20240305"},
		{"span: 3d", "t-20240305 t-20240315 t-20240326 u-20240305"},
		{"span: Day", "t-20240305 t-20240306 t-20240314 t-20240315 t-20240326 u-20240305 u-20240306"},
	} {
		b := e2e.JSON[board.Board](d.Workspace, "driver", "grid", d.Write(fmt.Sprint(i, ".yaml"), head+c.keys))
		var firsts []string
		hold := row(t, &b, "baseline:hold")
		for _, run := range runsOf(hold) {
			firsts = append(firsts, strings.Split(run, ".")[2])
		}
		if slices.Sort(firsts); strings.Join(firsts, " ") != c.want || hold.Days != 7 {
			t.Errorf("%q: runs begin at %s, and cover %d days", c.keys, firsts, hold.Days)
		}
	}
	if text := d.Run("projector", "board", "2"); !strings.Contains(text, "7 runs ended holding") || !strings.Contains(text, "`span: all` carries them") {
		t.Errorf("a run a day gives\n%s", text)
	}
}

func TestWalkForwardLeadsTheBoard(t *testing.T) {
	t.Parallel()
	d := newDesk(t, 8)
	file := strings.Replace(sweep(10), "span: day", "walk-forward: {train: 3d, test: 2d}", 1)
	text := d.Run("driver", "grid", d.Write("g.yaml", file))
	for _, want := range []string{"Walk-forward makes", "The best in hindsight", "TESTED FROM", "probability of backtest overfitting"} {
		if !strings.Contains(text, want) {
			t.Errorf("the board lacks %q:\n%s", want, text)
		}
	}
	b := d.board()
	if walk := b.WalkForward; walk.Days != 5 || len(walk.Picks) != 3 || walk.Picks[0].From != "2024-03-08" || walk.Picks[2].From != walk.Picks[2].To ||
		!strings.HasPrefix(b.Divisions[0].Verdict[0], "Walk-forward") {
		t.Errorf("got %+v", walk)
	}
	d.Refuses(2, "leaves none to test on", "driver", "grid", d.Write("g.yaml", strings.Replace(file, "3d", "8d", 1)))
}

func TestAWalkForwardPaysToChangeItsHoldings(t *testing.T) {
	t.Parallel()
	d := desk{e2e.New(t), t}
	// The price rises by a dollar a day for nine days and then falls, with a spread of ten cents.
	csv, date := "ts,symbol,bid,ask\n", time.Date(2024, 3, 4, 0, 0, 0, 0, time.UTC)
	for day := 0; day < 18; date = date.AddDate(0, 0, 1) {
		if date.Weekday() == time.Saturday || date.Weekday() == time.Sunday {
			continue
		}
		day++
		for _, clock := range []string{"15:00:01", "15:00:02", "19:59:59"} {
			csv += fmt.Sprintf("%sT%sZ,XYZ,%d,%[3]d.10\n", date.Format(time.DateOnly), clock, 100+min(day, 18-day))
		}
	}
	d.Run("ingest", "load", d.Write("xyz.csv", csv))
	d.Write("long.kestrel", "PLAN p\n  DO buy 100 shares @ market\n")
	d.Write("short.kestrel", "PLAN p\n  DO short 100 shares @ market\n")
	d.Run("driver", "grid", d.Write("g.yaml", "tapes: [xyz-*]\naccount: margin\nborrow-rate: 0\nr-usd: 100000\n"+
		"agents: [plan:long.kestrel, plan:short.kestrel]\nwalk-forward: {train: 3d, test: 3d}\n"))
	walk := d.board().WalkForward
	var got []string
	for _, pick := range walk.Picks {
		got = append(got, fmt.Sprintf("%s %.2f", pick.Label, pick.SwitchR*100_000))
	}
	// Opening pays $10 of spread and a fee of 50 cents. Closing pays only the fee, since the mark is the bid.
	if want := "[long 10.50 long 0.00 long 0.00 short 11.00 short 0.00]"; fmt.Sprint(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
	// The picks gain $100 on twelve days, and lose that on three.
	if total := fmt.Sprintf("%.2f", walk.MeanR*100_000*float64(walk.Days)); total != "878.50" {
		t.Errorf("the walk-forward made $%s", total)
	}
}
