package ingest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/store"
)

// mostNamed is the most symbols that a tape's name spells out.
const mostNamed = 3

// prefixIfWide returns one from the symbols of all days, if any day has too many to spell out. Such days
// would otherwise change their name with each listing or halt, and history and grids go by name.
func prefixIfWide(drafts []*draft) string {
	if !slices.ContainsFunc(drafts, func(made *draft) bool { return len(made.families) > mostNamed }) {
		return ""
	}
	all := map[string]bool{}
	for _, made := range drafts {
		maps.Copy(all, made.families)
	}
	return prefixOf(all)
}

func checkPrefix(name string) error {
	if name == "" {
		return nil
	}
	return store.CheckName("tape", name+"-YYYYMMDD")
}

func prefixOf(families map[string]bool) string {
	tickers := slices.Sorted(maps.Keys(families))
	prefix := strings.Join(tickers, "-")
	if len(tickers) > mostNamed {
		prefix = fmt.Sprintf("%s-and-%d", tickers[0], len(tickers)-1)
	}
	return cmp.Or(strings.ToLower(prefix), "side")
}

func tapeName(prefix string, families map[string]bool, date instrument.Date) string {
	if prefix == "" {
		prefix = prefixOf(families)
	}
	return prefix + date.Midnight().Format("-20060102")
}
