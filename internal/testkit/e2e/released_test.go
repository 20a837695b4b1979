package e2e_test

import (
	"archive/zip"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/windhover-sim/windhover/internal/testkit/e2e"
)

// release is a folder of testdata that holds what one release stored, and what it printed of that.
type release struct {
	folder string
	// added matches what later releases have added to its output.
	added *regexp.Regexp
}

var (
	v1   = release{"v1", regexp.MustCompile(`,"(trust|judged_days|runs_ended_holding|sealed)":[^,}]+|"abandoned":0,|"This grid is unsealed[^"]+",?`)}
	v1_1 = release{folder: "v1.1.0"}
)

func (r release) path(file string) string {
	return filepath.Join(e2e.Root(), "internal", "testkit", "e2e", "testdata", r.folder, file)
}

// withStore returns a workspace whose store is the folder that the release wrote.
func (r release) withStore(t *testing.T) *e2e.Workspace {
	t.Parallel()
	archive, err := zip.OpenReader(r.path("store.zip"))
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	w := e2e.New(t)
	if err := os.CopyFS(filepath.Join(w.Dir, ".windhover"), archive); err != nil {
		t.Fatal(err)
	}
	return w
}

// printing returns the command whose output is kept in NAME.json. Most are the blotters of runs of that name.
func printing(name string) []string {
	command, listed := map[string]string{
		"tapes": "ingest ls", "actions": "ingest actions", "runs": "projector ls", "board": "projector board sweep",
	}[name]
	if !listed {
		command = "projector blotter " + name
	}
	return append(strings.Fields(command), "--json")
}

// wantOutput requires the commands to print the bytes that the release did, and besides those only what was added.
func (r release) wantOutput(t *testing.T, w *e2e.Workspace, store string) {
	t.Helper()
	files, err := filepath.Glob(r.path("*.json"))
	if err != nil || len(files) == 0 {
		t.Fatalf("%s keeps no output: %v", r.folder, err)
	}
	for _, file := range files {
		want, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		command := append(printing(strings.TrimSuffix(filepath.Base(file), ".json")), "--store", store)
		got := w.Run(command...)
		if r.added != nil {
			got = r.added.ReplaceAllString(got, "")
		}
		if got != string(want) {
			t.Errorf("%s:\n%s\nwant\n%s", command, got, want)
		}
	}
}

func TestWhatEachReleaseStoredStillOpens(t *testing.T) {
	t.Parallel()
	for _, r := range []release{v1, v1_1} {
		t.Run(r.folder, func(t *testing.T) {
			w := r.withStore(t)
			w.Run("driver", "store", "restore", r.path("store.backup"), "--store", "restored")
			for _, store := range []string{".windhover", "restored"} {
				r.wantOutput(t, w, store)
				w.Run("projector", "audit", "--store", store)
			}
			wantWords(t, w.Run("projector", "wakes", "agent"), "is below VWAP")
		})
	}
}

func TestTheRunsOfRelease1_1AreProvedAgain(t *testing.T) {
	w := v1_1.withStore(t)
	type audited struct {
		Runs []struct {
			Verdict    string `json:"verdict"`
			Reexecuted bool   `json:"reexecuted"`
		} `json:"runs"`
		Sealed bool `json:"sealed"`
	}
	design := e2e.JSON[struct {
		ID string `json:"design_id"`
	}](w, "projector", "board", "sweep").ID
	for _, proof := range []struct {
		command []string
		runs    int
		sealed  bool
	}{
		{[]string{"audit", "--deep"}, len(keptRuns) + keptGridRuns, false},
		{[]string{"verify", v1_1.path("runs-export.zip"), "--store", "nowhere"}, len(keptRuns), true},
		{[]string{"verify", v1_1.path("grid-export.zip"), "--store", "nowhere", "--design", design}, keptGridRuns, true},
	} {
		got := e2e.JSON[audited](w, append([]string{"projector"}, proof.command...)...)
		if len(got.Runs) != proof.runs || got.Sealed != proof.sealed {
			t.Errorf("%s proves %d runs, and sealed is %v", proof.command, len(got.Runs), got.Sealed)
		}
		for _, run := range got.Runs {
			if run.Verdict != "passed" || !run.Reexecuted {
				t.Errorf("%s: %+v", proof.command, run)
			}
		}
	}
}
