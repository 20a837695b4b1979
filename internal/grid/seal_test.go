package grid_test

import (
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/windhover-sim/windhover/internal/agents/model/provider/providertest"
	"github.com/windhover-sim/windhover/internal/audit"
	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/internal/testkit/e2e"
	"github.com/windhover-sim/windhover/internal/testkit/exporttest"
)

type verified struct {
	Board jsontext.Value `json:"board"`
}

// export returns a function that gives a new copy of the grid's export each time.
func (d desk) export() func() exporttest.Entries {
	d.Run("projector", "export", "g", "-o", "g.zip")
	return func() exporttest.Entries { return exporttest.Unpack(filepath.Join(d.Dir, "g.zip")) }
}

func (d desk) refusesExport(message string, forged exporttest.Entries, flags ...string) {
	d.t.Helper()
	d.Refuses(1, message, append([]string{"projector", "verify", d.Write("forged.zip", forged.Pack()), "--store=absent"}, flags...)...)
}

// dropResults takes runs off the board and out of the file.
func dropResults(e exporttest.Entries, drop func(board.Result) bool) {
	dropped := map[string]bool{}
	e.Amend(func(m *audit.Manifest) {
		m.Grid.Runs = slices.DeleteFunc(m.Grid.Runs, func(r board.Result) bool { dropped[r.Name] = drop(r); return dropped[r.Name] })
	})
	e.DropRuns(func(name string) bool { return dropped[name] })
}

func amend(change func(*audit.Manifest)) func(exporttest.Entries) {
	return func(e exporttest.Entries) { e.Amend(change) }
}

func TestVerifyRebuildsTheBoardAndCatchesAForgedOne(t *testing.T) {
	t.Parallel()
	d := newDesk(t, 2)
	want := d.Run("driver", "grid", d.Write("g.yaml", sweep(2)+"repeats: 2\n"), "--json")
	original := d.export()
	d.Run("projector", "export", "g", "-o", "public.zip", "--public")
	for _, file := range []string{"g.zip", "public.zip"} {
		if got := e2e.JSON[verified](d.Workspace, "projector", "verify", file, "--store=absent"); string(got.Board)+"\n" != want {
			t.Errorf("%s gives the board %s", file, got.Board)
		}
	}
	without := func(drop func(board.Result) bool) func(exporttest.Entries) {
		return func(e exporttest.Entries) { dropResults(e, drop) }
	}
	// withheld lists the first run as something that needs no bus.
	withheld := func(change func(*board.Result)) func(exporttest.Entries) {
		return func(e exporttest.Entries) {
			first := e.Manifest().Grid.Runs[0].Name
			e.Amend(func(m *audit.Manifest) { change(&m.Grid.Runs[0]) })
			e.DropRuns(func(name string) bool { return name == first })
		}
	}
	for _, c := range []struct {
		cheat, message string
		forge          func(exporttest.Entries)
	}{
		{"a day deleted", "leaves out a cell", without(func(r board.Result) bool { return r.Span == 1 })},
		{"a repeat deleted", "leaves out a cell", without(func(r board.Result) bool { return r.Repeat == r.Span })},
		{"a baseline deleted", "agents, and its design has", func(e exporttest.Entries) {
			dropResults(e, func(r board.Result) bool { return r.Entrant == 4 })
			e.Amend(func(m *audit.Manifest) { m.Grid.Entrants = m.Grid.Entrants[:4] })
		}},
		{"labels swapped", "where its design has", amend(func(m *audit.Manifest) {
			m.Grid.Entrants[0].Label, m.Grid.Entrants[1].Label = m.Grid.Entrants[1].Label, m.Grid.Entrants[0].Label
		})},
		{"repeats swapped", "does not have the seed of its cell", amend(func(m *audit.Manifest) {
			for i := range m.Grid.Runs {
				m.Grid.Runs[i].Repeat ^= 1
			}
		})},
		{"a walk-forward added", "than its design", amend(func(m *audit.Manifest) { m.Grid.WalkForward = &board.Windows{Train: 2, Test: 1} })},
		{"a run called failed", "has no run for 1 cell", withheld(func(r *board.Result) { r.State, r.Digest = board.Failed, nil })},
		{"a made-up tombstone", "since the exporter removed them", withheld(func(r *board.Result) { r.State, r.Digest.Score.Days[0].R = board.Removed, "9" })},
		{"passed off as 1.0.0's", "lacks its export id or its design", amend(func(m *audit.Manifest) { m.Version, m.Design, m.Grid.Terms = 1, nil, board.Terms{} })},
		{"a result changed", "is not what the bus gives", amend(func(m *audit.Manifest) { m.Grid.Runs[0].Digest.Score.Days[0].R = "1" })},
		{"a run given to another", "is not a run of", amend(func(m *audit.Manifest) { m.Grid.Runs[0].Entrant = 1 })},
		{"a run given to nobody", "belongs to no agent", amend(func(m *audit.Manifest) { m.Grid.Runs[0].Entrant = 99 })},
		{"a bus left out", "does not hold", amend(func(m *audit.Manifest) { m.Runs = m.Runs[:len(m.Runs)-1] })},
		{"another run id", "does not have the id", amend(func(m *audit.Manifest) { m.Grid.Runs[0].ID[0]++ })},
		{"a run counted twice", "twice", amend(func(m *audit.Manifest) { m.Grid.Runs = append(m.Grid.Runs, m.Grid.Runs[0]) })},
	} {
		t.Log(c.cheat)
		forged := original()
		c.forge(forged)
		forged.Reseal()
		d.refusesExport(c.message, forged)
	}
}

func TestOnlyAPublishedIDShowsAnotherDesign(t *testing.T) {
	t.Parallel()
	d := newDesk(t, 2)
	started := d.Try("driver", "grid", d.Write("g.yaml", sweep(1)), "--detach")
	design := d.board().DesignID.String()
	if !strings.Contains(started.Stderr, design) {
		t.Errorf("before any run, the grid says %q", started.Stderr)
	}
	d.Run("driver", "grid", "g.yaml")
	forged := d.export()()
	d.Run("projector", "verify", "g.zip", "--design", design, "--export", forged.Manifest().ID.String())

	dropResults(forged, func(r board.Result) bool { return r.Span == 1 })
	forged.Amend(func(m *audit.Manifest) { m.Design.Spans = m.Design.Spans[:1] })
	d.refusesExport("its design was changed", forged)
	forged.Reseal()
	if result := d.Try("projector", "verify", d.Write("forged.zip", forged.Pack())); result.Code != 0 || strings.Contains(result.Stdout, design) || !strings.Contains(result.Stderr, "--design") {
		t.Errorf("a smaller design verifies as %+v", result)
	}
	d.refusesExport("not the grid that was published", forged, "--design", design)
}

func TestADesignIDFollowsTheDataAndNotTheMachine(t *testing.T) {
	t.Parallel()
	designOf := func(d desk, name string) string {
		return e2e.JSON[board.Board](d.Workspace, "driver", "grid", d.Write(name, sweep(1)+"from: 2024-03-06\n")).DesignID.String()
	}
	here, there := newDesk(t, 2), newDesk(t, 2)
	first := designOf(here, "g.yaml")
	if second := designOf(there, "other.yaml"); second != first {
		t.Errorf("two stores give the ids %s and %s", first, second)
	}
	here.Run("ingest", "actions", here.Write("a.csv", "date,symbol,split,dividend\n2024-03-06,SYN,,0.25\n"))
	there.Run("ingest", "rm", "t-20240305")
	if designOf(here, "g.yaml") == first || designOf(there, "g.yaml") == first {
		t.Error("a dividend, or a day less of history, leaves the id as it was")
	}
}

func TestAnExportCannotClaimOtherHistoryThanItsRunsHad(t *testing.T) {
	t.Parallel()
	d := newDesk(t, 3)
	d.Write("back.kestrel", lookBack)
	d.Run("driver", "grid", d.Write("g.yaml", "tapes: t-20240307\nagents: [plan:back.kestrel]\n"))
	forged := d.export()()
	forged.Amend(func(m *audit.Manifest) { m.Design.Histories[0].Tapes = m.Design.Histories[0].Tapes[1:] })
	forged.Reseal()
	d.refusesExport("re-execution", forged)
}

func TestTheExportIDCoversTheEvidence(t *testing.T) {
	d, _ := modelDesk(t, 1, `["anthropic:a"]`, fullReply)
	d.Run("driver", "grid", "g.yaml")
	forged := d.export()()
	published := forged.Manifest().ID.String()
	forged.RewriteEvidence(func(reply string) string { return reply + " " })
	d.refusesExport("not the evidence that the export id covers", forged)
	forged.Reseal()
	d.refusesExport("not the file that was published", forged, "--export", published)
}

func TestAnAbandonedAttemptCounts(t *testing.T) {
	const buy = `{"actions":[{"kind":"placeOrder","order":{"instrument":"SYN","side":"buy","qty":50,"price":"market"}}]}`
	var mended atomic.Bool
	d, _ := modelDesk(t, 1, `["anthropic:a"]`, func(call providertest.Call) providertest.Reply {
		switch {
		case call.N == 1:
			return providertest.Reply{Text: buy}
		case call.N > 2 && !mended.Load():
			return providertest.Reply{Status: http.StatusBadRequest, Text: "not this afternoon"}
		}
		return fullReply(call)
	})
	d.Write("g.yaml", "tapes: t-*\nmodels: prices.yaml\nwake-every: 2h\nstaleness: 24h\nagents: [anthropic:a]\n")
	d.Refuses(1, "1 run of grid g failed", "driver", "grid", "g.yaml")
	stopped := row(t, d.board(), "anthropic:a")
	if stopped.Counts.Abandoned != 1 || stopped.MeanR == 0 {
		t.Fatalf("the attempt is scored as %+v", stopped)
	}
	d.export()
	if text := d.Run("projector", "verify", "g.zip"); !strings.Contains(text, "1 abandoned") {
		t.Errorf("its export verifies as\n%s", text)
	}

	// The second attempt only passes, so it makes nothing.
	d.Run("projector", "rm", runsOf(stopped)[0])
	mended.Store(true)
	d.Run("driver", "grid", "g.yaml")
	if again := row(t, d.board(), "anthropic:a"); again.Counts.Abandoned != 1 || again.MeanR == 0 {
		t.Errorf("once it is removed and run again, the row is %+v", again)
	}
	d.refusesExport("since the exporter removed them", d.export()())
}

func TestAModelIsNotAskedAgainWhenHistoryChanges(t *testing.T) {
	d, server := modelDesk(t, 1, `["anthropic:a"]`, fullReply)
	d.Run("driver", "grid", "g.yaml")
	design := d.board().DesignID
	d.Run("ingest", "actions", d.Write("a.csv", "date,symbol,split,dividend\n2024-03-05,SYN,,0.25\n"))
	if again := d.Try("driver", "grid", "g.yaml"); !strings.Contains(again.Stderr, "keep the history that they had") || len(server.Calls()) != turns || d.board().DesignID != design {
		t.Errorf("after %d calls it says %q", len(server.Calls()), again.Stderr)
	}
	d.export()
	d.Run("projector", "verify", "g.zip", "--design", design.String())
}
