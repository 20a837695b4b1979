package e2e_test

import (
	"archive/zip"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/windhover-sim/windhover/internal/agents/model/provider/providertest"
	"github.com/windhover-sim/windhover/internal/testkit/e2e"
)

// keptRuns are the runs that a release keeps, by name, with the flags that make them.
var keptRuns = map[string][]string{
	// It has enough days for its entry in the index to be compressed.
	"plan":    {"--tape", "day-*", "--plan", "dip.kestrel"},
	"options": {"--tape", "chain-*", "--plan", "spread.kestrel"},
	"future":  {"--tape", "future-*", "--plan", "short.kestrel", "--account", "margin"},
	"swing":   {"--tape", "xyz-*", "--tape", "side-*", "--plan", "swing.kestrel"},
	"agent":   {"--tape", "day-20240305", "--agent", "exec:python3 examples/agents/python/agent.py", "--wake-every", "1h"},
	"model":   {"--tape", "day-20240305", "--agent", "anthropic:claude-sonnet-5-5", "--corpus-tier", "private", "--max-cost", "5", "--wake-every", "1h"},
}

// keptGridRuns counts the two variants and three baselines of sweep.yaml.
const keptGridRuns = 5

var keptInputs = map[string]string{
	"dip.kestrel":    "PARAM drop = 0.2%\nPLAN dip\n  WHEN spot < open - $drop\n  DO buy 100 shares @ market\n  STOP -0.5%\n  EXIT @ close\n",
	"spread.kestrel": "PLAN spread\n  WHEN time >= 10:00\n  DO sell 1 combo @ market\n  LEG sell ATM P\n  LEG buy 2 wide P\n",
	"short.kestrel":  "PLAN short\n  WHEN time >= 10:00\n  DO short 1 contracts @ market\n  EXIT @ close\n",
	"swing.kestrel":  "HISTORY 2d\nPLAN swing\n  WHEN signal(forecast) > 0.6 AND spot > candle(1d).low\n  DO buy 100 shares @ market\n",
	"sweep.yaml":     "tapes: [day-*]\nto: 2024-03-07\nagents: [\"plan:dip.kestrel\"]\nmatrix:\n  drop: [0.1%, 0.3%]\n",
	"xyz.csv": "ts,symbol,bid,ask\n2024-06-03T19:58:00Z,XYZ,80.00,80.02\n2024-06-03T19:59:00Z,XYZ,80.10,80.12\n" +
		"2024-06-04T13:30:00Z,XYZ,40.20,40.22\n2024-06-04T19:59:00Z,XYZ,40.50,40.52\n",
	"daily.csv":   "date,symbol,open,high,low,close,volume\n2024-05-30,XYZ,78,79,77,78.5,90000\n2024-05-31,XYZ,78.5,80,78,79.5,80000\n",
	"actions.csv": "date,symbol,split,dividend\n2024-06-04,XYZ,2,0.25\n",
	"side.csv":    "ts,symbol,text,name,value\n2024-06-03T14:00:00Z,XYZ,XYZ raises its outlook,,\n2024-06-03T15:00:00Z,XYZ,,forecast,0.7\n",
}

// TestKeepARelease writes the folder of testdata that WINDHOVER_KEEP_RELEASE names. It never
// writes over one, since what a release stored is worth keeping only as that release wrote it.
func TestKeepARelease(t *testing.T) {
	kept := release{folder: os.Getenv("WINDHOVER_KEEP_RELEASE")}
	if kept.folder == "" {
		t.Skip("set WINDHOVER_KEEP_RELEASE to the version that is about to be released")
	}
	if _, err := os.Stat(kept.path("")); err == nil {
		t.Fatalf("%s exists already. Remove it first, and only if %s has not been released", kept.path(""), kept.folder)
	}
	w := e2e.New(t, "ingest", "driver", "projector", "agentworker")
	storeKeptRuns(t, w)

	runs := slices.Sorted(maps.Keys(keptRuns))
	for _, name := range append([]string{"tapes", "actions", "runs", "board"}, runs...) {
		w.Write("kept/"+name+".json", w.Run(printing(name)...))
	}
	w.Run(append([]string{"projector", "export", "-o", "kept/runs-export.zip"}, runs...)...)
	w.Run("projector", "export", "sweep", "-o", "kept/grid-export.zip")
	w.Run("driver", "store", "backup", "kept/store.backup")
	if err := zipStore(filepath.Join(w.Dir, ".windhover"), filepath.Join(w.Dir, "kept", "store.zip")); err != nil {
		t.Fatal(err)
	}
	if err := os.CopyFS(kept.path(""), os.DirFS(filepath.Join(w.Dir, "kept"))); err != nil {
		t.Fatal(err)
	}
}

func storeKeptRuns(t *testing.T, w *e2e.Workspace) {
	buy := providertest.Reply{Text: `{"journal":"In for the day.","actions":[{"kind":"target","weights":{"SYN":0.5}}]}`}
	w.Env = append(w.Env, providertest.Start(t, providertest.Replies(buy)).Env()...)
	w.Copy("examples")
	for name, content := range keptInputs {
		w.Write(name, content)
	}
	for _, command := range []string{
		"ingest synth --days 16 --events 400 --name day",
		"ingest synth --chain --events 3000 --name chain",
		"ingest synth --kind future --events 2000 --name future",
		"ingest load xyz.csv", "ingest load daily.csv", "ingest load side.csv", "ingest actions actions.csv",
		"driver grid sweep.yaml",
	} {
		w.Run(strings.Fields(command)...)
	}
	for _, name := range slices.Sorted(maps.Keys(keptRuns)) {
		if blotter := run(w, append([]string{"--name", name}, keptRuns[name]...)...); len(blotter.Fills) == 0 {
			t.Fatalf("the run %s has no fills, and so would prove little", name)
		}
	}
}

// zipStore leaves out the last host's address, which holds its password.
func zipStore(folder, path string) error {
	if err := os.Remove(filepath.Join(folder, "address")); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	archive := zip.NewWriter(file)
	return errors.Join(archive.AddFS(os.DirFS(folder)), archive.Close(), file.Close())
}
