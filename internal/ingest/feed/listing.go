package feed

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/ingest/feed/notation"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/tape"
)

var errNoSymbol = fileFault{errkind.Errorf("the row names no symbol: give one with --symbol, or in a symbol column")}

// listing is an instrument, as one Rows knows it.
type listing struct {
	id tape.SymbolID
	// asset is nil for a symbol that is left out unread.
	asset *instrument.Instrument
	// home is the instrument's own calendar, and calendar that of its tapes.
	home, calendar *instrument.Calendar
	step           int64
	// wanted is false if --symbol leaves it out, and claimed true once the load has taken its session.
	wanted, claimed bool
	// assumed says that it is a US share only because nothing has said otherwise.
	assumed bool
	hours   listingHours
}

// name is a symbol as the source writes it. What it means may depend on the rest of the row, so it is looked up only then.
type name struct {
	text   string
	listed *listing
	err    error
	// day is the one for which those hold, if the symbol could be of any decade.
	day instrument.Date
}

// names spares the shared table's lock, and the parsing of a symbol at every row.
type names struct {
	all      []name
	numbers  map[string]int64
	lastText string
	last     int64
	listings []*listing

	// Contracts are listed as they were met. A chain mostly gives one again, or the next.
	contracts    []listedContract
	contractAt   map[contract]int
	lastContract int
}

type contract struct {
	root   int32
	expiry instrument.Date
	right  int64
	strike fixed.Price
}

type listedContract struct {
	contract
	*listing
}

// Name returns the value that stands for a symbol in a row.
func (r *Rows) Name(text []byte) int64 {
	n := &r.names
	number, known := n.numbers[string(text)]
	if !known {
		if n.numbers == nil {
			n.numbers = map[string]int64{}
		}
		number, n.all = int64(len(n.all)), append(n.all, name{text: string(text)})
		n.numbers[n.all[number].text] = number
	}
	n.lastText, n.last = n.all[number].text, number
	return number
}

// rowListing returns the instrument that the row being read is about.
func (r *Rows) rowListing(ts fixed.Time) (*listing, error) {
	row, number := &r.Row, r.Unnamed
	switch {
	case row.Has(Symbol):
		if number = row.Values[Symbol]; row.Has(Class) {
			number = r.Name([]byte(r.names.all[number].text + "." + r.names.all[row.Values[Class]].text))
		}
	case r.Part.Symbol != "":
		number = r.Name([]byte(r.Part.Symbol))
	case row.Has(Root) && row.filled&(1<<Strike|1<<Expiry) == 0: // a chain's underlying
		number = row.Values[Root]
	case row.Has(Root):
		return r.rowOption(row.Values[Root])
	case number == tape.Absent && (row.IsEmpty(Symbol) || row.IsEmpty(Root)):
		return nil, errNoSymbol.error
	case number == tape.Absent:
		return nil, errNoSymbol
	case row.Has(Strike) || row.IsEmpty(Strike):
		return r.rowOption(number)
	}
	n := &r.names.all[number]
	if n.listed == nil && n.err == nil || n.day != 0 && n.day != utcDate(ts) {
		if n.listed, n.err = r.lookUp(n.text, 0); errors.Is(n.err, instrument.ErrNeedsDate) {
			n.day = utcDate(ts)
			n.listed, n.err = r.lookUp(n.text, n.day)
		}
	}
	return n.listed, n.err
}

func utcDate(ts fixed.Time) instrument.Date { return instrument.Date(int64(ts) / notation.NanosPerDay) }

// resolve returns the instrument that a symbol names, by all that the user, the format and the source's hours have said.
func (r *Rows) resolve(text string, day instrument.Date) (instrument.Instrument, error) {
	text = withoutCountry(text)
	known := instrument.Evidence{Kind: cmp.Or(r.in.Kind, r.layout.Kind, r.in.Source.kinds[text]), Date: day}
	if known.Kind == 0 && r.in.amongFutures && !r.layout.MarksFutures && r.in.Catalog.IsFuturesRoot(text) {
		known.Kind = instrument.Future
	}
	return r.in.Catalog.Resolve(text, known)
}

// withoutCountry takes off the .US that Stooq and EODHD add to a ticker.
func withoutCountry(symbol string) string {
	return strings.TrimSuffix(strings.ToUpper(strings.TrimSpace(symbol)), ".US")
}

func (r *Rows) lookUp(text string, day instrument.Date) (*listing, error) {
	if r.layout.Respell != nil {
		if text = r.layout.Respell(text); text == "" {
			return r.leftOut(), nil
		}
	}
	asset, err := r.resolve(text, day)
	if err == nil && r.layout.Abroad != "" && r.in.Kind == 0 && r.in.Catalog.CalendarOf(&asset) == instrument.NYSE {
		err = errkind.Errorf("%s is from %s, and %w, or give --kind share if it is a US share", asset.Symbol, r.layout.Abroad, instrument.ErrNoTerms)
	}
	switch {
	case errors.Is(err, instrument.ErrNoTerms) && !strings.Contains(withoutCountry(text), withoutCountry(r.in.Symbol)):
		return r.leftOut(), nil
	case errors.Is(err, instrument.ErrNoTerms):
		return nil, fileFault{err}
	case err != nil:
		return nil, err
	}
	listed, err := r.list(asset, day)
	if err != nil {
		return nil, err
	}
	listed.assumed = asset.Kind == instrument.Share && listed.home == instrument.NYSE && r.in.Kind == 0 && r.layout.Kind == 0 && !strings.HasSuffix(strings.ToUpper(text), ".US")
	if listed.assumed && listed.wanted && r.in.Source.Live && r.couldBeFuture(listed) {
		return nil, fileFault{errShareOrFuture(asset.Symbol)}
	}
	return listed, nil
}

func (r *Rows) leftOut() *listing {
	return &listing{home: r.in.Calendar(), calendar: r.in.Calendar(), step: fixed.QtyScale}
}

func (r *Rows) list(asset instrument.Instrument, day instrument.Date) (*listing, error) {
	listed := &listing{asset: &asset, home: r.in.Catalog.CalendarOf(&asset), calendar: r.in.CalendarOf(&asset), step: asset.Terms.Step, wanted: r.in.Symbol == ""}
	if !listed.wanted {
		chosen, _ := r.resolve(r.in.Symbol, cmp.Or(day, asset.Expiry)) // if that fails, its text may still be a root
		for _, symbol := range []string{withoutCountry(r.in.Symbol), chosen.Symbol} {
			listed.wanted = listed.wanted || symbol != "" && (symbol == asset.Symbol || symbol == asset.Underlying || symbol == asset.Root)
		}
		listed.wanted = listed.wanted || r.in.ClosesOnly && slices.Contains(r.in.Catalog.OpeningSymbols(instrument.UnderlyingOf(chosen.Family())), asset.Symbol)
	}
	var err error
	listed.id, err = r.in.Symbols.Add(asset)
	r.names.listings = append(r.names.listings, listed)
	return listed, err
}

// rowOption returns the option whose terms are in the row's columns.
func (r *Rows) rowOption(root int64) (*listing, error) {
	row, n := &r.Row, &r.names
	if !row.Has(Strike) || !row.Has(Expiry) {
		return nil, errors.New("the option lacks a strike or an expiry: give both, or its OCC symbol alone")
	}
	terms := contract{root: int32(root), expiry: instrument.Date(row.Values[Expiry]), right: int64(r.Part.Right), strike: fixed.Price(row.Values[Strike])}
	if row.Has(Right) {
		terms.right = row.Values[Right]
	}
	at := n.lastContract
	if at < len(n.contracts) && n.contracts[at].contract != terms {
		at++
	}
	if at >= len(n.contracts) || n.contracts[at].contract != terms {
		var known bool
		if at, known = n.contractAt[terms]; !known {
			return r.listOption(terms)
		}
	}
	n.lastContract = at
	return n.contracts[at].listing, nil
}

func (r *Rows) listOption(terms contract) (*listing, error) {
	n := &r.names
	asset, err := r.resolve(n.all[terms.root].text, terms.expiry)
	if err == nil && (asset.Kind == instrument.Future || asset.Kind == instrument.Crypto) {
		err = fileFault{fmt.Errorf("these are options on %s, and only those on shares and indexes can be traded: load the %s itself", asset.Family(), asset.Kind)}
	}
	if err == nil {
		asset, err = instrument.NewOption(cmp.Or(asset.Root, asset.Symbol), terms.expiry, instrument.Right(terms.right), terms.strike)
	}
	if err != nil {
		return nil, err
	}
	listed, err := r.list(r.in.Catalog.Option(asset), 0)
	if err == nil {
		if n.contractAt == nil {
			n.contractAt = map[contract]int{}
		}
		n.contractAt[terms], n.contracts = len(n.contracts), append(n.contracts, listedContract{terms, listed})
	}
	return listed, err
}
