package e2e_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/windhover-sim/windhover/internal/agents/sandbox"
	"github.com/windhover-sim/windhover/internal/testkit/e2e"
	"github.com/windhover-sim/windhover/internal/testkit/vendortest"
)

var fencedBlock = regexp.MustCompile("(?ms)^```(\\S+ [^\n]+)\n(.*?)^```$")

// TestDocs follows each page in a folder of its own, which holds examples and testdata. A block
// marked `file=NAME` is saved. One marked `sh runnable` is run, and any further words name
// programs that it needs. A local server stands in for the vendors.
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
	for _, block := range fencedBlock.FindAllStringSubmatch(strings.ReplaceAll(page, "\r\n", "\n"), -1) {
		marks, body := strings.Fields(block[1])[1:], block[2]
		if name, isFile := strings.CutPrefix(marks[0], "file="); isFile {
			w.Write(name, body)
		} else if marks[0] == "runnable" {
			if slices.Contains(marks, "agentworker") || strings.Contains(body, "agentworker") {
				e2e.Bin(t, "agentworker")
			}
			if slices.Contains(marks, "bwrap") && sandbox.Available() != nil {
				t.Skip(sandbox.Available())
			}
			e2e.Need(t, slices.DeleteFunc(marks[1:], func(need string) bool { return need == "agentworker" })...)
			w.Run("sh", "-ec", body)
		}
	}
}
