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

// familiesIfWide returns the symbols of all days, if any day has too many to spell out. Such days
// would otherwise change their name with each listing or halt, and history and grids go by name.
func familiesIfWide(drafts []*draft) map[string]bool {
	if !slices.ContainsFunc(drafts, func(made *draft) bool { return len(made.families) > mostNamed }) {
		return nil
	}
	all := map[string]bool{}
	for _, made := range drafts {
		maps.Copy(all, made.families)
	}
	return all
}

func checkPrefix(name string) error {
	if name == "" {
		return nil
	}
	return store.CheckName("tape", name+"-YYYYMMDD")
}

func tapeName(prefix string, families map[string]bool, date instrument.Date) string {
	if prefix == "" {
		tickers := slices.Sorted(maps.Keys(families))
		if prefix = strings.Join(tickers, "-"); len(tickers) > mostNamed {
			prefix = fmt.Sprintf("%s-and-%d", tickers[0], len(tickers)-1)
		}
		prefix = cmp.Or(strings.ToLower(prefix), "side")
	}
	return prefix + date.Midnight().Format("-20060102")
}
