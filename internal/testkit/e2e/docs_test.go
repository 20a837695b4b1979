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
	for name, page := range manual(t) {
		if strings.Contains(page, "```sh runnable") {
			t.Run(name, func(t *testing.T) { followPage(t, page) })
		}
	}
}

// manual returns the text of the README and of each page, by its file's name.
func manual(t *testing.T) map[string]string {
	paths, err := filepath.Glob(filepath.Join(e2e.Root(), "docs", "*.md"))
	if err != nil {
		t.Fatal(err)
	}
	pages := map[string]string{}
	for _, path := range append(paths, filepath.Join(e2e.Root(), "README.md")) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[filepath.Base(path)] = strings.ReplaceAll(string(text), "\r\n", "\n")
	}
	return pages
}

func followPage(t *testing.T, page string) {
	t.Parallel()
	w := e2e.New(t)
	w.Env = append(w.Env, vendortest.Start(t).Env()...)
	w.Copy("examples")
	w.Copy("testdata")
	var printed string
	for _, block := range fencedBlock.FindAllStringSubmatch(page, -1) {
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

// A reader sees no block's marks, and follows page after page in one store.
func TestDocsNameTheirFilesAndShareNoRunsName(t *testing.T) {
	namedRun, pageOf := regexp.MustCompile(`(?m)^driver (?:run|replay) .*--name (\S+)`), map[string]string{}
	for name, page := range manual(t) {
		for _, block := range fencedBlock.FindAllStringSubmatchIndex(page, -1) {
			_, file, saved := strings.Cut(page[block[2]:block[3]], " file=")
			if saved && !strings.Contains(page[:block[0]], "`"+file+"`") {
				t.Errorf("%s does not say to save a block as %s", name, file)
			}
		}
		for _, run := range namedRun.FindAllStringSubmatch(page, -1) {
			if other := pageOf[run[1]]; other != "" && other != name {
				t.Errorf("%s and %s both name a run %s", name, other, run[1])
			}
			pageOf[run[1]] = name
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
