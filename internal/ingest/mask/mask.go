// Package mask disguises real tapes, so that an agent cannot recall a day by its tickers, its prices or its place in the calendar.
package mask

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/ingest/feed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/tape"
)

// Options say how to mask.
type Options struct {
	// Seed alone chooses the aliases and the factor, so days that are masked with one seed still follow each other.
	Seed uint64
	// KeepSignals are copied as they are, and ScaleSignals as prices. Any other could be either, or a date, and is left out.
	KeepSignals, ScaleSignals []string
}

// Mask disguises the days of one series of tapes.
type Mask struct {
	options Options
	symbols *tape.Symbols
	// fiftieths is the factor, from 1.3 to 2.9 and never 2. Above one, it keeps different prices
	// different; in fiftieths, it leaves strikes of half a dollar on whole cents.
	fiftieths int64
	// twentieths shrinks a future's multiplier, which beside its tick would give the factor away.
	// A contract is then worth from half to all of what it was, so its fees never weigh less.
	twentieths int64

	// bySymbol holds what each instrument became, and originals what each alias was.
	bySymbol  map[string]masked
	originals map[string]string
	// Signals has the names of those that were met, and whether each was copied.
	Signals map[string]bool
}

// masked is what an instrument became.
type masked struct {
	instrument.Instrument
	id tape.SymbolID
	scale
}

// New returns a mask whose events are numbered by symbols.
func New(options Options, symbols *tape.Symbols) *Mask {
	m := &Mask{options: options, symbols: symbols, bySymbol: map[string]masked{}, originals: map[string]string{}, Signals: map[string]bool{}}
	if m.fiftieths = 65 + int64(m.draw("")%80); m.fiftieths >= 100 {
		m.fiftieths++
	}
	least, most := (500+m.fiftieths-1)/m.fiftieths, 1000/m.fiftieths
	m.twentieths = least + int64(m.draw(" ")%uint64(most-least+1))
	return m
}

func (m *Mask) draw(text string) uint64 {
	sum := sha256.Sum256(append(binary.LittleEndian.AppendUint64(nil, m.options.Seed), text...))
	return binary.LittleEndian.Uint64(sum[:])
}

// alias returns five consonants, which spell no word and next to no real ticker.
func (m *Mask) alias(ticker string) string {
	const letters = "BCDFGHJKLMNPQRSTVWXZ"
	alias, draw := make([]byte, 5), m.draw(ticker)
	for i := range alias {
		alias[i], draw = letters[draw%uint64(len(letters))], draw/uint64(len(letters))
	}
	return string(alias)
}

// Day masks one tape, block by block.
type Day struct {
	mask     *Mask
	expiries Expiries
	notes    *feed.DayNotes
	// listed is by number on the original tape, and nil for what is left out.
	listed []*masked
	events []tape.Event
}

// Day starts a tape that Admit has passed. Its terms and closes go into notes, which also count what is left out.
func (m *Mask) Day(expiries Expiries, notes *feed.DayNotes) *Day {
	return &Day{mask: m, expiries: expiries, notes: notes}
}

// prices counts those at the start of an event's values.
var prices = [...]int{tape.QuoteEvent: 2, tape.TradeEvent: 1, tape.BarEvent: 4}

// Events returns the masked events of the tape's next block, which are valid until the next call.
func (d *Day) Events(block *tape.Block) ([]tape.Event, error) {
	for _, original := range block.Listed {
		if original.Kind == instrument.Option && !d.expiries.keeps(&original) {
			d.listed = append(d.listed, nil)
			continue
		}
		as, err := d.mask.list(original)
		if err != nil {
			return nil, err
		}
		d.listed = append(d.listed, &as)
		d.notes.State(feed.Facts{Instruments: []instrument.Instrument{as.Instrument}})
	}
	all := block.AppendEvents(d.events[:0])
	d.events = all[:0]
	for _, event := range all {
		if int(event.Symbol) >= len(d.listed) {
			return nil, tape.ErrDamaged
		}
		as := d.listed[event.Symbol]
		if as == nil {
			d.notes.Dropped.Unselected++
			continue
		}
		event.Symbol = as.id
		for place, value := range event.Values[:prices[event.Kind]] {
			if value == tape.Absent {
				continue
			}
			price := as.price(fixed.Price(value))
			if event.Values[place] = int64(price); max(price, -price) > fixed.MaxPrice {
				return nil, errkind.BadInput.Errorf("once rescaled, the price %s is above the limit of %s: try another --seed", price, fixed.MaxPrice)
			}
		}
		d.events = append(d.events, event)
	}
	for _, record := range block.Side {
		if !d.mask.signal(&record) {
			d.notes.Dropped.Unselected++
			continue
		}
		event, err := d.mask.symbols.AddRecord(record)
		if err != nil {
			return nil, errkind.BadInput.Mark(err)
		}
		d.events = append(d.events, event)
	}
	slices.SortStableFunc(d.events, func(a, b tape.Event) int { return cmp.Compare(a.TS, b.TS) })
	return d.events, nil
}

// End notes the tape's closes, once Events has had every block.
func (d *Day) End(header tape.Header, seal tape.Seal) {
	mask := func(levels []tape.Level) (all []tape.Level) {
		for _, level := range levels {
			as := d.mask.ticker(level.Symbol)
			all = append(all, tape.Level{Symbol: as.Symbol, Price: as.price(level.Price)})
		}
		return all
	}
	d.notes.State(feed.Facts{Synthetic: header.Synthetic, Masked: true, PriorCloses: mask(header.PriorCloses), OfficialCloses: mask(seal.OfficialCloses)})
}

// ticker returns what a symbol became. One that has had no event is taken for a US share.
func (m *Mask) ticker(symbol string) masked {
	if as, found := m.bySymbol[symbol]; found {
		return as
	}
	return masked{Instrument: instrument.NewShare(m.alias(symbol)), scale: m.onGrid(fixed.Cent)}
}

// signal masks a record of side data, and reports whether it is kept. News never is, since no alias can be put into a text.
func (m *Mask) signal(record *tape.Record) bool {
	if record.Name == "" {
		return false
	}
	isNamed := func(name string) bool { return strings.EqualFold(name, record.Name) }
	isPrice := slices.ContainsFunc(m.options.ScaleSignals, isNamed)
	if isPrice {
		// As a price is, it is kept to millionths, which an export spells exactly.
		record.Value, _ = strconv.ParseFloat(strconv.FormatFloat(record.Value*float64(m.fiftieths)/50, 'f', fixed.Places, 64), 64)
	}
	if record.Symbol != "" {
		record.Symbol = m.alias(record.Symbol)
	}
	m.Signals[record.Name] = isPrice || slices.ContainsFunc(m.options.KeepSignals, isNamed)
	return m.Signals[record.Name]
}

// Underlyings returns the original symbols of all but the options that have been masked. They may have history or actions.
func (m *Mask) Underlyings() (symbols []string) {
	for symbol, as := range m.bySymbol {
		if as.Kind != instrument.Option {
			symbols = append(symbols, symbol)
		}
	}
	slices.Sort(symbols)
	return symbols
}

// Daily masks the daily bars of one of the Underlyings.
func (m *Mask) Daily(symbol string, bars []tape.DailyBar) (all []feed.DailyBar) {
	as := m.bySymbol[symbol]
	for _, bar := range bars {
		all = append(all, feed.DailyBar{
			Symbol: as.id, Date: bar.Date, Volume: bar.Volume, Adjusted: bar.Adjusted,
			Open: as.price(bar.Open), High: as.price(bar.High), Low: as.price(bar.Low), Close: as.price(bar.Close),
		})
	}
	return all
}

// Actions masks a share's splits and dividends.
func (m *Mask) Actions(original *bus.ActionFile) *bus.ActionFile {
	as, exact := m.ticker(original.Symbol), m.onGrid(1)
	file := &bus.ActionFile{Symbol: as.Symbol, Actions: slices.Clone(original.Actions)}
	for i := range file.Actions {
		action := &file.Actions[i]
		action.Dividend, action.Reference = exact.price(action.Dividend), as.price(action.Reference)
	}
	return file
}
