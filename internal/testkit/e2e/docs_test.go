package e2e_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/windhover-sim/windhover/internal/agents/model/provider/providertest"
	"github.com/windhover-sim/windhover/internal/agents/sandbox"
	"github.com/windhover-sim/windhover/internal/testkit/e2e"
	"github.com/windhover-sim/windhover/internal/testkit/vendortest"
)

var fencedBlock = regexp.MustCompile("(?ms)^```(\\S+ [^\n]+)\n(.*?)^```$")

// TestDocs follows each page in a folder of its own, which holds examples and testdata. A block
// marked `file=NAME` is saved. One marked `sh runnable` is run, and any further words name
// programs that it needs or, as `data=PATH`, a file of real data. One marked `text printed` must
// be in what the last block printed. Local servers stand in for the vendors and the providers.
func TestDocs(t *testing.T) {
	e2e.Need(t, "sh")
	pages, err := filepath.Glob(filepath.Join(e2e.Root(), "docs", "*.md"))
	readme, _ := filepath.Glob(filepath.Join(e2e.Root(), "README.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, page := range append(pages, readme...) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		if strings.Contains(string(text), "```sh runnable") {
			t.Run(filepath.Base(page), func(t *testing.T) { followPage(t, string(text)) })
		}
	}
}

func followPage(t *testing.T, page string) {
	t.Parallel()
	w := e2e.New(t)
	w.Env = append(w.Env, vendortest.Start(t).Env()...)
	w.Copy("examples")
	w.Copy("testdata")
	var printed string
	for _, block := range fencedBlock.FindAllStringSubmatch(strings.ReplaceAll(page, "\r\n", "\n"), -1) {
		marks, body := strings.Fields(block[1])[1:], block[2]
		switch name, isFile := strings.CutPrefix(marks[0], "file="); {
		case isFile:
			w.Write(name, body)
		case marks[0] == "runnable":
			for _, need := range marks[1:] {
				provide(t, w, need)
			}
			printed = w.Run("sh", "-ec", "exec 2>&1\n"+body)
		case marks[0] == "printed":
			checkQuotation(t, body, printed)
		}
	}
}

// provide gets a block what it needs, or skips the rest of the page.
func provide(t *testing.T, w *e2e.Workspace, need string) {
	switch path, isData := strings.CutPrefix(need, "data="); {
	case isData:
		data, err := os.ReadFile(filepath.Join(e2e.RealData(t), path))
		if err != nil {
			t.Fatal(err)
		}
		w.Write(filepath.Base(path), string(data))
	case need == "agentworker":
		e2e.Bin(t, need)
		w.Env = append(w.Env, providertest.Start(t, providertest.Replies()).Env()...)
	case need == "bwrap" && sandbox.Available() != nil:
		t.Skip(sandbox.Available())
	default:
		e2e.Need(t, need)
	}
}

// checkQuotation looks for each quoted line, however its columns are spaced. Dots stand for lines left out.
func checkQuotation(t *testing.T, quotation, printed string) {
	unspaced := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	for line := range strings.Lines(quotation) {
		if line = unspaced(line); line != "..." && !strings.Contains(unspaced(printed), line) {
			t.Errorf("the page quotes %q, but the commands printed:\n%s", line, printed)
		}
	}
}
