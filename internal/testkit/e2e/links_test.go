package e2e_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/windhover-sim/windhover/internal/testkit/e2e"
)

var (
	localLink   = regexp.MustCompile(`\]\(([^):#\s]*)(?:#([^)\s]+))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*?)\r?$`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob(filepath.Join(e2e.Root(), "docs", "*.md"))
	for _, page := range append(pages, filepath.Join(e2e.Root(), "README.md"), filepath.Join(e2e.Root(), "CHANGELOG.md")) {
		for _, link := range localLink.FindAllStringSubmatch(readPage(t, page), -1) {
			target, anchor := page, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !slices.Contains(anchorsOf(readPage(t, target)), anchor) {
				t.Errorf("%s: %s leads nowhere", filepath.Base(page), link[0][1:])
			}
		}
	}
}

func readPage(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// anchorsOf spells a page's headings as GitHub does in links.
func anchorsOf(page string) (anchors []string) {
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		anchors = append(anchors, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return anchors
}
