package market

import (
	"maps"
	"math"
	"slices"
	"sort"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/tape"
)

// side is the day's side data, as far as it has been read.
type side struct {
	// instants holds the window's.
	instants   []fixed.Time
	held, news []tape.Record
	// signals holds, by name and then symbol, the values that were given for just that symbol.
	signals map[string]map[string]*Track
	// joined holds a symbol's values after those that came for no symbol, as they were last asked for.
	joined map[[2]string]Track
}

// release returns the records that a block brings. Those from before the day's first price are held back until it, so that
// the first instant is still the one that lists instruments, and an agent that news wakes has a market to act in.
func (s *side) release(block *tape.Block, beforeAnyPrice bool) []tape.Record {
	if !beforeAnyPrice {
		return block.Side
	}
	s.held = append(s.held, block.Side...)
	prices := *block
	prices.Side = nil
	first, _ := prices.Span()
	for i := 0; first != fixed.Never && i < len(s.held) && s.held[i].TS < first; i++ {
		s.held[i].TS, s.held[i].Age = first, s.held[i].Age+first.Sub(s.held[i].TS)
	}
	return s.held
}

func (s *side) read(records []tape.Record) {
	s.instants = s.instants[:0]
	for _, record := range records {
		s.instants = append(s.instants, record.TS)
		if record.Name == "" {
			s.news = append(s.news, record)
			continue
		}
		if s.signals == nil {
			s.signals, s.joined = map[string]map[string]*Track{}, map[[2]string]Track{}
		}
		if s.signals[record.Name] == nil {
			s.signals[record.Name] = map[string]*Track{}
		}
		track := s.signals[record.Name][record.Symbol]
		if track == nil {
			track = new(unknownTrack())
			s.signals[record.Name][record.Symbol] = track
		}
		if last := len(*track) - 1; (*track)[last].TS == record.TS {
			*track = (*track)[:last]
		}
		track.set(record.TS, decimal(record.Value))
	}
}

// decimal returns a value as it was written, to 15 digits and at most 12 decimals, so that 0.6 in a file equals 0.6 in a plan.
func decimal(value float64) Ratio {
	den := int64(1)
	for den < 1e12 && fixed.Product(math.Abs(value), float64(den)) < 1e14 {
		den *= 10
	}
	num := int64(math.Round(fixed.Product(value, float64(den))))
	for den > 1 && num%10 == 0 {
		num, den = num/10, den/10
	}
	return Ratio{Num: num, Den: den}
}

// Signal returns the latest value of a number through the day so far: the symbol's own once it has one,
// and until then the one that came for no symbol. A future's symbol is its root.
func (d *Day) Signal(name, symbol string) Track {
	own, general := d.side.signals[name][symbol], d.side.signals[name][""]
	switch {
	case own == nil && general == nil:
		return unknownTrack()
	case own == nil:
		return *general
	case general == nil || symbol == "":
		return *own
	}
	before := sort.Search(len(*general), func(i int) bool { return (*general)[i].TS >= (*own)[1].TS })
	key := [2]string{name, symbol}
	joined := d.side.joined[key]
	if joined == nil {
		joined = slices.Clone((*general)[:before])
	}
	joined = append(joined, (*own)[len(joined)-before+1:]...)
	d.side.joined[key] = joined
	return joined
}

// SignalValue is the value that a number has had, for one symbol or for none, since a time.
type SignalValue struct {
	Name, Symbol string
	Point
}

// Signals returns the latest value of each number that has had one by t, in order of name and symbol.
func (d *Day) Signals(t fixed.Time) (values []SignalValue) {
	for _, name := range slices.Sorted(maps.Keys(d.side.signals)) { //nolint:forbidigo // sorted
		tracks := d.side.signals[name]
		for _, symbol := range slices.Sorted(maps.Keys(tracks)) { //nolint:forbidigo // sorted
			if latest := tracks[symbol].From(t)[0]; latest.Known() {
				values = append(values, SignalValue{name, symbol, latest})
			}
		}
	}
	return values
}

// HasSignal reports whether a number of this name has been read, for any symbol.
func (d *Day) HasSignal(name string) bool { return d.side.signals[name] != nil }

// News returns all the news that has been released by t, oldest first. The caller must not change it.
func (d *Day) News(t fixed.Time) []tape.Record {
	return d.side.news[:sort.Search(len(d.side.news), func(i int) bool { return d.side.news[i].TS > t })]
}

// NewsFrom returns the time of the first news at or after t that has been read, or fixed.Never.
// Given a symbol, it passes over news that is about another.
func (d *Day) NewsFrom(t fixed.Time, symbol string) fixed.Time {
	for _, record := range d.side.news[len(d.News(t-1)):] {
		if symbol == "" || record.Symbol == "" || record.Symbol == symbol {
			return record.TS
		}
	}
	return fixed.Never
}
