package web

import (
	"context"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/internal/grid"
	"github.com/windhover-sim/windhover/internal/ingest"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/store/projection"
	"github.com/windhover-sim/windhover/internal/view"
)

const pageSize = 50

// list is one page of the things that match a search.
type list[Row any] struct {
	paging
	Rows []Row
}

type paging struct {
	Address address
	// First and Last number the page's rows among the Total.
	First, Last, Total int
	Previous, Next     *address
}

func pagesOf(items int) int { return (items + pageSize - 1) / pageSize }

// pageOf returns the page of the items that the address asks for.
func pageOf[Item any](at address, items []Item) list[Item] {
	number := max(1, min(at.Page, pagesOf(len(items))))
	page := list[Item]{paging: paging{Address: at, First: (number-1)*pageSize + 1, Last: min(number*pageSize, len(items)), Total: len(items)}}
	turnTo := func(number int) *address {
		at.Page = number
		return new(at)
	}
	if number > 1 {
		page.Previous = turnTo(number - 1)
	}
	if page.Last < len(items) {
		page.Next = turnTo(number + 1)
	}
	page.Rows = items[page.First-1 : page.Last]
	return page
}

// paginate makes rows only of the items on the page.
func paginate[Item, Row any](at address, items []Item, row func(Item) (Row, error)) (list[Row], error) {
	chosen := pageOf(at, items)
	page := list[Row]{paging: chosen.paging}
	for _, item := range chosen.Rows {
		made, err := row(item)
		if err != nil {
			return page, err
		}
		page.Rows = append(page.Rows, made)
	}
	return page, nil
}

type runRow struct {
	view.RunLine
	Entry projection.Entry
}

func (s *site) runList(ctx context.Context, at address) (*fragment, error) {
	runs, roster := s.catalog.all(), s.newRoster()
	slices.Reverse(runs)
	if at.Tape != "" {
		t, err := s.store.Tape(ctx, at.Tape)
		if err != nil {
			return nil, err
		}
		runs = slices.DeleteFunc(runs, func(entry *listing) bool { return !playedOn(entry.Run, t) })
	}
	runs, err := search(at.Search, runs, func(entry *listing) ([]string, error) { return roster.words(ctx, entry) })
	if err != nil {
		return nil, err
	}
	page, err := paginate(at, runs, func(entry *listing) (runRow, error) { return roster.row(ctx, entry) })
	if err != nil {
		return nil, err
	}
	return fragment{Address: at, Title: "Runs", Refresh: busy}.fill("runs", page)
}

// playedOn goes by id too, since a removed tape's name may since have been given to another.
func playedOn(record *store.Run, t *store.Tape) bool {
	return slices.Contains(record.Tapes, t.Ref()) || slices.Contains(record.Tapes, store.TapeRef{Name: t.Name})
}

type tapeRow struct {
	ingest.Entry
	Symbols string
}

func (s *site) tapeList(ctx context.Context, at address) (*fragment, error) {
	tapes, err := s.store.Tapes(ctx)
	if err != nil {
		return nil, err
	}
	tapes, err = search(at.Search, tapes, func(t *store.Tape) ([]string, error) {
		return lower(t.Name, t.Header.Date.String(), s.symbolsOf(ctx, t)), ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	page, err := paginate(at, tapes, func(t *store.Tape) (tapeRow, error) { return tapeRow{ingest.EntryOf(t), s.symbolsOf(ctx, t)}, nil })
	if err != nil {
		return nil, err
	}
	return fragment{Address: at, Title: "Tapes", Refresh: idle}.fill("tapes", page)
}

// symbolsOf is empty for a tape that cannot be read, whose own page says why.
func (s *site) symbolsOf(ctx context.Context, t *store.Tape) string {
	symbols, _ := cached(s.symbols, t.Log, t.Seal != nil, func() (string, error) {
		families, err := ingest.Families(ctx, s.store, t)
		return strings.Join(families, " "), err
	})
	return symbols
}

type gridRow struct {
	*grid.Grid
	Status *grid.Status
}

func (s *site) gridList(ctx context.Context, at address) (*fragment, error) {
	grids, err := grid.All(ctx, s.store)
	if err != nil {
		return nil, err
	}
	grids, err = search(at.Search, grids, func(g *grid.Grid) ([]string, error) {
		words := []string{g.Name}
		for _, variant := range g.Variants {
			words = append(words, variant.Entrant.Label)
		}
		return lower(words...), nil
	})
	if err != nil {
		return nil, err
	}
	page, err := paginate(at, grids, func(g *grid.Grid) (gridRow, error) {
		status, _, err := s.progressOf(ctx, g)
		return gridRow{g, status}, err
	})
	if err != nil {
		return nil, err
	}
	return fragment{Address: at, Title: "Grids", Refresh: idle}.fill("grids", page)
}

// part is the start of a list that may be too long to show.
type part[T any] struct {
	Rows []T
	More int
}

const longestTable = 300

func firstOf[T any](items []T) part[T] {
	shown := min(len(items), longestTable)
	return part[T]{items[:shown], len(items) - shown}
}
