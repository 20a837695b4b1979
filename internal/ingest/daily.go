package ingest

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/ingest/feed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/tape"
)

// DailyEntry names one symbol's daily bars in a command's result.
type DailyEntry struct {
	Symbol string          `json:"symbol"`
	Bars   int             `json:"bars"`
	First  instrument.Date `json:"first"`
	Last   instrument.Date `json:"last"`
	// ID is that of all the symbol's stored bars. A load's result has none.
	ID canon.Hash `json:"id,omitzero"`
}

// ListDaily describes the stored daily bars, in order of symbol.
func ListDaily(ctx context.Context, s *store.Store) (list []DailyEntry, err error) {
	entries, err := s.DailyEntries(ctx)
	for _, entry := range entries {
		list = append(list, DailyEntry{entry.Symbol, entry.Bars, entry.First, entry.Last, entry.ID})
	}
	slices.SortFunc(list, func(a, b DailyEntry) int { return cmp.Compare(a.Symbol, b.Symbol) })
	return list, err
}

// dailyBars holds a load's daily bars by instrument.
type dailyBars map[tape.SymbolID][]tape.DailyBar

func (d *dailyBars) add(bars []feed.DailyBar) {
	for _, bar := range bars {
		if *d == nil {
			*d = dailyBars{}
		}
		(*d)[bar.Symbol] = append((*d)[bar.Symbol], tape.DailyBar{
			Date: bar.Date, Open: bar.Open, High: bar.High, Low: bar.Low, Close: bar.Close, Volume: bar.Volume, Adjusted: bar.Adjusted,
		})
	}
}

// join takes over another's bars.
func (d *dailyBars) join(other dailyBars) {
	for symbol, bars := range other {
		if *d == nil {
			*d = dailyBars{}
		}
		if (*d)[symbol] != nil {
			bars = append((*d)[symbol], bars...)
		}
		(*d)[symbol] = bars
	}
}

func byDate(a, b tape.DailyBar) int { return cmp.Compare(a.Date, b.Date) }

// settle puts each symbol's bars in order and drops repeats. It refuses two that differ on one date.
func (d dailyBars) settle(symbols *tape.Symbols) error {
	for _, symbol := range slices.Sorted(maps.Keys(d)) {
		slices.SortStableFunc(d[symbol], byDate)
		bars := slices.Compact(d[symbol])
		for i := 1; i < len(bars); i++ {
			if bars[i].Date == bars[i-1].Date {
				return feed.Errorf("%s has two different daily bars for %s: load only the one that is right", symbols.All()[symbol].Symbol, bars[i].Date)
			}
		}
		d[symbol] = bars
	}
	return nil
}

func (d dailyBars) entries(symbols *tape.Symbols) (list []DailyEntry) {
	for symbol, bars := range d {
		list = append(list, DailyEntry{Symbol: symbols.All()[symbol].Symbol, Bars: len(bars), First: bars[0].Date, Last: bars[len(bars)-1].Date})
	}
	slices.SortFunc(list, func(a, b DailyEntry) int { return cmp.Compare(a.Symbol, b.Symbol) })
	return list
}

// storeDaily lays the load's daily bars over those that are stored, and counts the ones that it changed.
func (p *Prepared) storeDaily(ctx context.Context, s *store.Store) error {
	if len(p.Daily) == 0 {
		return nil
	}
	loaded, instruments := map[string][]tape.DailyBar{}, p.assembler.symbols.All()
	for symbol, bars := range p.assembler.daily {
		loaded[instruments[symbol].Symbol] = bars
	}
	var replaced atomic.Int64
	err := s.ChangeDaily(ctx, slices.Collect(maps.Keys(loaded)), func(symbol string, old []tape.DailyBar) []tape.DailyBar {
		bars := slices.Clone(loaded[symbol])
		for _, bar := range old {
			if i, found := slices.BinarySearchFunc(loaded[symbol], bar, byDate); !found {
				bars = append(bars, bar)
			} else if bars[i] != bar {
				replaced.Add(1)
			}
		}
		slices.SortFunc(bars, byDate)
		return bars
	})
	p.DailyReplaced = replaced.Load()
	return err
}

// checkAdjusted refuses a load of which only some files were adjusted for dividends, since a tape is or is not.
func (r *reading) checkAdjusted() error {
	var some, others bool
	for _, reading := range r.readings {
		if reading.Rows > 0 && reading.Interval != feed.Daily {
			some, others = some || reading.Adjusted == feed.ForDividends, others || reading.Adjusted != feed.ForDividends
		}
	}
	if some && others && !r.reader.Adjusted && r.reader.Volume != feed.LiteralVolume {
		return feed.Errorf("only some of the files are adjusted for dividends, by their format or name: load those under another --name, or give --adjusted if all are")
	}
	return nil
}
