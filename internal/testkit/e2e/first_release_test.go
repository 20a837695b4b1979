package e2e_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/internal/store/projection"
	"github.com/windhover-sim/windhover/internal/testkit/e2e"
	"github.com/windhover-sim/windhover/projector"
)

const firstRelease = "release 1.0.0 (commit 9e501f4)"

func TestTheFirstReleasesRunsNameTheirEngine(t *testing.T) {
	w := v1.withStore(t)
	wantWords(t, w.Run("projector", "ls"), "made by engine 1")
	wantWords(t, w.Run("projector", "board", "sweep"), "This grid is unsealed")
	wantWords(t, w.Run("driver", "resume", "agent"), "net +$41.00", "made by engine 1", firstRelease)

	w.Run("projector", "report", "plan", "sweep", "-o", "old.html")
	page, err := os.ReadFile(filepath.Join(w.Dir, "old.html"))
	if err != nil {
		t.Fatal(err)
	}
	wantWords(t, string(page), "-$75.00", "explain it with "+firstRelease)
}

func TestOnlyTheFirstReleaseProvesItsOwnFills(t *testing.T) {
	w := v1.withStore(t)
	w.Run("projector", "export", "plan", "-o", "again.zip")
	for _, command := range [][]string{
		{"audit", "--deep"}, {"verify", "again.zip"}, {"verify", v1.path("agent-export.zip")}, {"verify", v1.path("grid-export.zip")},
	} {
		result := w.Try(slices.Concat([]string{"projector", "--json"}, command)...)
		var audited struct {
			Runs []struct {
				Verdict string   `json:"verdict"`
				Problem string   `json:"problem"`
				Checked []string `json:"checked"`
			} `json:"runs"`
		}
		if err := json.Unmarshal([]byte(result.Stdout), &audited); err != nil || result.Code != 1 || len(audited.Runs) == 0 {
			t.Fatalf("%s: %+v, %v", command, result, err)
		}
		for _, report := range audited.Runs {
			if report.Verdict != "other-engine" || !strings.Contains(report.Problem, firstRelease) || len(report.Checked) == 0 {
				t.Errorf("%s: %+v", command, report)
			}
		}
	}
	wantWords(t, w.Try("projector", "verify", v1.path("grid-export.zip")).Stdout, "Unsealed: release 1.0.0")
	wantWords(t, w.Run("projector", "export", "sweep", "-o", "sweep.zip"), "The grid is unsealed")
	// That release refuses a later version.
	wantWords(t, w.Run("projector", "export", "plan", "-o", "again.zip", "--json"), `"version":1`)
	w.Refuses(2, "explain it with "+firstRelease, "driver", "explain", "plan")
}

func TestAReplayRegradesTheFirstReleasesRuns(t *testing.T) {
	w := v1.withStore(t)
	usual := bus.DefaultJudge()
	for _, name := range []string{"plan", "options", "agent"} {
		got := e2e.JSON[projector.Blotter](w, "driver", "replay", name, "--name", name+"-2")
		if judge := got.Judge; got.Engine != "2" || len(got.Fills) == 0 || judge.OrderLatencyMs != usual.OrderLatencyMs ||
			judge.MaxParticipation != usual.MaxParticipation || judge.HalfSpreadOption != usual.HalfSpreadOption {
			t.Errorf("the replay of %s has engine %s, %d fills and the rules %+v", name, got.Engine, len(got.Fills), judge)
		}
		w.Run("projector", "audit", "--deep", name+"-2")
	}
	w.Run("driver", "explain", "plan-2")

	// Shares on ticks fill as they did if orders take no time.
	old := e2e.JSON[projector.Blotter](w, "projector", "blotter", "plan")
	same := e2e.JSON[projector.Blotter](w, "driver", "replay", "plan", "--name", "instant",
		"--order-latency", "0", "--max-participation", "none", "--half-spread-option", "0")
	if same.PnL != old.PnL || len(same.Fills) != len(old.Fills) {
		t.Errorf("with no latency the replay has %+v, and the old run %+v", same.PnL, old.PnL)
	}
	ranked := e2e.JSON[board.Board](w, "projector", "board")
	var titles []string
	for _, row := range ranked.Rows {
		if row.ID == old.EntrantID || row.ID == same.EntrantID {
			titles = append(titles, ranked.Divisions[row.Division].Title)
		}
	}
	ofEngine1 := func(title string) bool {
		return strings.HasSuffix(title, "engine 1") && !strings.Contains(title, "max-participation")
	}
	if len(titles) != 2 || !slices.ContainsFunc(titles, ofEngine1) {
		t.Errorf("one entrant under two engines stands in the divisions %q", titles)
	}
	v1.wantOutput(t, w, ".windhover")
}

func TestTheFirstReleasesNamesAreNotTakenOver(t *testing.T) {
	w := v1.withStore(t)
	old := e2e.JSON[projector.Blotter](w, "projector", "blotter", "plan")
	w.Write("plan.kestrel", old.Plan)
	w.Refuses(2, "regrade it with `driver replay plan`", "driver", "run", "--tape", "day-*", "--plan", "plan.kestrel", "--name", "plan")
	const grid = "tapes: [day-*]\nagents: [\"plan:plan.kestrel\"]\n"
	w.Refuses(2, "carry it on with "+firstRelease+", or give the file another `name`", "driver", "grid", w.Write("sweep.yaml", grid))
	w.Run("driver", "grid", w.Write("sweep.yaml", grid+"name: sweep-2\n"))
	w.Run("projector", "audit", "--deep", "sweep-2")
	v1.wantOutput(t, w, ".windhover")
}

// The store holds the run stopped, which was interrupted in its second turn, and the grid queued, on which nobody has worked.
func TestWhatTheFirstReleaseLeftUnfinishedIsKept(t *testing.T) {
	t.Parallel()
	w := e2e.New(t)
	w.Run("driver", "store", "restore", v1.path("unfinished.backup"))
	state := func() string {
		return w.Run("projector", "ls", "--json") + w.Run("projector", "log", "stopped") + w.Run("driver", "jobs", "--json")
	}
	before := state()
	for _, command := range []string{"resume stopped", "replay stopped", "explain stopped", "run --tape day-* --agent baseline:flat --name stopped"} {
		w.Refuses(2, "finish it with "+firstRelease, append([]string{"driver"}, strings.Fields(command)...)...)
	}
	w.Refuses(2, firstRelease, "driver", "grid", w.Write("queued.yaml", "tapes: [day-*]\nagents: [baseline:hold]\n"))
	wantWords(t, w.Run("driver", "jobs"), "only "+firstRelease+" can finish it")
	worker := w.Start("driver", "work")
	worker.Await("leaves that grid's jobs to a worker of " + firstRelease)
	if err := worker.Kill(); err != nil {
		t.Fatal(err)
	}
	worker.Wait()
	if after := state(); after != before {
		t.Errorf("the store has changed from\n%s\nto\n%s", before, after)
	}
	w.Run("projector", "audit", "stopped")
}

func TestTheFirstReleasesRunsHaveTheTrustThatTheyProve(t *testing.T) {
	w := v1.withStore(t)
	listed := map[string]projector.Trust{}
	for _, entry := range e2e.JSON[struct {
		Runs []projection.Entry `json:"runs"`
	}](w, "projector", "ls").Runs {
		listed[entry.Name] = entry.Trust
	}
	for name, want := range map[string]projector.Trust{"plan": projector.Derived, "agent": projector.SelfDeclared} {
		if got := e2e.JSON[projector.Blotter](w, "projector", "blotter", name).Trust; got != want || listed[name] != want {
			t.Errorf("%s has the trust %q, and is listed with %q; want %q", name, got, listed[name], want)
		}
	}
	w.Run("projector", "follow", "--rebuild", "--once")
	wantWords(t, w.Run("projector", "audit", "plan", "agent"), "the stored blotter", "derived", "self-declared")
}

func TestTheFirstReleasesRunsHaveTearsheetsAndTables(t *testing.T) {
	w := v1.withStore(t)
	wantWords(t, w.Run("projector", "stats", "plan"), "returns are on 1R", "HOLDING", "mean worst")
	wantWords(t, w.Run("projector", "stats", "plan", "--json"), `"total_return":-0.00075,`)
	for _, sheet := range []string{"orders", "round-trips"} {
		w.Run("projector", "table", "plan", "options", "agent", "--sheet", sheet, "-o", "runs.parquet")
		wantWords(t, w.Run("projector", "table", "sweep", "--sheet", sheet), ",baseline:hold,")
	}
}

func TestTheReportOfTheFirstReleasesGridSaysThatItIsUnsealed(t *testing.T) {
	w := v1.withStore(t)
	w.Run("projector", "report", "sweep", "-o", "sweep.html")
	page, err := os.ReadFile(filepath.Join(w.Dir, "sweep.html"))
	if err != nil {
		t.Fatal(err)
	}
	wantWords(t, string(page), `<span class="tag">unsealed</span>`, "A row of")
}
