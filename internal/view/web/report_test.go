package web_test

import (
	"html"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/windhover-sim/windhover/internal/testkit/e2e"
	"github.com/windhover-sim/windhover/internal/view/web"
)

// A report watches the engine on only the days that it keeps, and gathers their orders in one pass. The server does neither.
func TestAnAbridgedReportHasTheServersPanels(t *testing.T) {
	t.Parallel()
	w := e2e.New(t)
	w.Run("ingest", "synth", "--seed=6", "--days=70", "--events=100", "--name=long")
	w.Run("driver", "run", "--tape=long-*", "--name=long", "--wake-every=0", "--staleness=8h", "--plan="+w.Write("hold.kestrel",
		"PLAN hold\n  WHEN spot < open - 0.2%\n  DO buy 5 shares @ bid\n  TP +1%\n  STOP -1%\n"))
	w.Run("projector", "report", "long", "-o", "long.html")
	report, err := os.ReadFile(filepath.Join(w.Dir, "long.html"))
	if err != nil {
		t.Fatal(err)
	}
	site, counts := serve(w), map[string]int{}
	for _, panel := range regexp.MustCompile(`(?s)<template data-holds="(/(plans|wakes)/[^"]+)">(.*?)</template>`).FindAllStringSubmatch(string(report), -1) {
		counts[panel[2]]++
		if live := strings.TrimSpace(fragment(t, site+html.UnescapeString(panel[1]))); live != panel[3] {
			t.Fatalf("the report has\n%s\nand the server\n%s", panel[3], live)
		}
	}
	if counts["plans"] != 64 || counts["wakes"] < 64 {
		t.Errorf("the report holds %v", counts)
	}
}

func TestAGridsReportReadsOnlySoManyDays(t *testing.T) {
	t.Parallel()
	w := e2e.New(t)
	w.Run("ingest", "synth", "--days=130", "--events=20", "--name=long")
	w.Run("driver", "grid", w.Write("g.yaml", "tapes: long-*\nagents: [baseline:hold]\n"))
	for megabytes, want := range map[string]web.Written{"1": {Runs: 2, Partial: true}, "9": {Runs: 3}} {
		if got := e2e.JSON[web.Written](w, "projector", "report", "g", "--max-mb", megabytes, "-o", "g.html"); got.Runs != want.Runs || got.Partial != want.Partial {
			t.Errorf("in %s MB the report holds %+v", megabytes, got)
		}
	}
}
