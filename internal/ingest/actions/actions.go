// Package actions reads files of splits and dividends, and lays them over those in a store.
package actions

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/files"
	"github.com/windhover-sim/windhover/internal/ingest/feed"
	"github.com/windhover-sim/windhover/internal/store"
)

// Limits on what is read.
const (
	maxFileBytes = 256 << 20
	// maxActions, of one share, allows a row for every session of forty years.
	maxActions = 10_000
)

// Set holds actions by symbol, each share's in order of date. A share may have none.
type Set map[string][]bus.CorporateAction

// Read reads files, folders and archives. A symbol, if given, is that of the files that name none,
// and picks one from those that do.
func Read(paths []string, stdin io.Reader, symbol string) (Set, error) {
	sources, err := feed.Find(paths, stdin)
	if err != nil {
		return nil, errkind.BadInput.Mark(err)
	}
	defer sources.Close()
	all := Set{}
	for _, source := range sources.List {
		text, err := readText(source)
		var read Set
		if err == nil {
			read, err = Parse(text, source.Name, symbol)
		}
		if err != nil {
			return nil, errkind.BadInput.Mark(err)
		}
		for share, actions := range read {
			var differing []string
			if all[share], differing = overlay(all[share], actions); len(differing) > 0 {
				return nil, errkind.BadInput.Errorf("%s: its action of %s on %s differs from an earlier file's; store the one that is right", source.Name, share, differing[0])
			}
		}
	}
	if len(all) == 0 {
		return nil, errkind.BadInput.Errorf("there is no row of a share in %s; check the file, and any --symbol", strings.Join(paths, ", "))
	}
	return all, nil
}

func readText(source *feed.Source) (string, error) {
	content, err := source.Open()
	if err != nil {
		return "", fmt.Errorf("%s: %w", source.Name, err)
	}
	defer content.Close()
	return files.DecodeLooseText(content, source.Name, maxFileBytes)
}

// Symbols returns the set's shares in order.
func (s Set) Symbols() []string { return slices.Sorted(maps.Keys(s)) }

// AddUnapplied records an action that runs cannot apply, beside any split or dividend of its date.
func (s Set) AddUnapplied(symbol string, action bus.CorporateAction) {
	s[symbol], _ = overlay(s[symbol], []bus.CorporateAction{action})
}

// Store adds the actions to those on file, and counts the ones that it replaced.
func (s Set) Store(ctx context.Context, into *store.Store) (replaced int, err error) {
	var count atomic.Int64
	err = into.ChangeActions(ctx, s.Symbols(), func(symbol string, file *bus.ActionFile) *bus.ActionFile {
		if file == nil {
			file = &bus.ActionFile{Symbol: symbol}
		}
		var differing []string
		file.Actions, differing = overlay(file.Actions, s[symbol])
		count.Add(int64(len(differing)))
		return file
	})
	return int(count.Load()), err
}

// overlay lays newer actions over older ones, a split over a split and a dividend over a dividend.
// It also returns the dates on which that changed something.
func overlay(older, newer []bus.CorporateAction) (all []bus.CorporateAction, differing []string) {
	byDate := map[string]bus.CorporateAction{}
	for _, action := range older {
		byDate[action.Date] = action
	}
	for _, action := range newer {
		old := byDate[action.Date]
		if action.Unapplied != "" && old.Unapplied != "" && old.TrueMove {
			continue // a later fetch must not replace the value that was given for it
		}
		if action.Split.None() {
			// A gap that was declared real before the action was known says nothing of its value.
			action.Split, action.TrueMove = old.Split, action.TrueMove || old.TrueMove && action.Unapplied == ""
		}
		action.Unapplied = cmp.Or(action.Unapplied, old.Unapplied)
		if action.Dividend == 0 || action.Dividend == old.Dividend && action.Reference == 0 {
			action.Dividend, action.Reference = old.Dividend, old.Reference
		}
		if !old.Split.None() && old.Split != action.Split || old.Dividend != 0 && old.Dividend != action.Dividend {
			differing = append(differing, action.Date)
		}
		byDate[action.Date] = action
	}
	return inOrder(byDate), differing
}

func inOrder(byDate map[string]bus.CorporateAction) []bus.CorporateAction {
	return slices.SortedFunc(maps.Values(byDate), func(a, b bus.CorporateAction) int { return strings.Compare(a.Date, b.Date) })
}
