package web

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"
)

// The first parts of paths. Wakes and plans are panels of a run, not pages.
const (
	sectionRuns    = "runs"
	sectionGrids   = "grids"
	sectionTapes   = "tapes"
	sectionBoard   = "board"
	sectionCompare = "compare"
	sectionWakes   = "wakes"
	sectionPlans   = "plans"
)

// address names a view. Its numbers count from one, and zero leaves the choice to the view.
type address struct {
	Section, Name string
	// Symbol and Zoom are choices within a chart, which the browser applies.
	Symbol, Zoom    string
	Day, Wake, Page int
	// Plan is the chosen plan, With the other run of a comparison, and Search the words that narrow a list.
	Plan, With, Search string
	// Tape keeps a list to the runs on that tape, and Agent a board to the row with that label.
	Tape, Agent string
}

func runAddress(name string) address  { return address{Section: sectionRuns, Name: name} }
func gridAddress(name string) address { return address{Section: sectionGrids, Name: name} }
func tapeAddress(name string) address { return address{Section: sectionTapes, Name: name} }

func parseAddress(location *url.URL) address {
	section, name, _ := strings.Cut(strings.TrimPrefix(location.Path, "/"), "/")
	query := location.Query()
	number := func(key string) int {
		n, _ := strconv.Atoi(query.Get(key))
		return max(n, 0)
	}
	return address{
		Section: cmp.Or(section, sectionRuns), Name: strings.TrimSpace(name),
		Symbol: query.Get("symbol"), Zoom: query.Get("zoom"),
		Day: number("day"), Wake: number("wake"), Page: number("page"),
		Plan: query.Get("plan"), With: query.Get("with"), Search: query.Get("q"),
		Tape: query.Get("tape"), Agent: query.Get("agent"),
	}
}

func (a address) String() string {
	path := "/" + url.PathEscape(a.Section)
	if a.Name != "" {
		path += "/" + url.PathEscape(a.Name)
	}
	if a.Name == "." || a.Name == ".." {
		path += "%20" // a browser would resolve the dots, and no name ends in a space
	}
	query := url.Values{}
	for key, text := range map[string]string{"symbol": a.Symbol, "zoom": a.Zoom, "plan": a.Plan, "with": a.With, "q": a.Search, "tape": a.Tape, "agent": a.Agent} {
		if text != "" {
			query.Set(key, text)
		}
	}
	for key, n := range map[string]int{"day": a.Day, "page": a.Page, "wake": a.Wake} {
		if n > 1 || n == 1 && key != "page" {
			query.Set(key, strconv.Itoa(n))
		}
	}
	if len(query) == 0 {
		return path
	}
	return path + "?" + strings.ReplaceAll(query.Encode(), "%3A", ":")
}

// Panel reports whether the address is of a part of a run's page.
func (a address) Panel() bool { return a.Section == sectionWakes || a.Section == sectionPlans }
