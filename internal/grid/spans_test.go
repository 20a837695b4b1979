package grid_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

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
