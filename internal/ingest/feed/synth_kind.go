package feed

import (
	"cmp"
	"time"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/tape"
)

// synthKind is the scale of a synthetic market: its first price, its tick and the unit of its sizes.
type synthKind struct {
	start, tick fixed.Price
	lot         fixed.Lots
}

var synthKinds = map[instrument.Kind]synthKind{
	instrument.Share:  {100 * fixed.Dollar, fixed.Cent, 100},
	instrument.Future: {5000 * fixed.Dollar, 25 * fixed.Cent, 5},
	instrument.Crypto: {50_000 * fixed.Dollar, fixed.Cent, fixed.QtyScale / 8},
}

const (
	synthPair  = SynthSymbol + "USD"
	synthTerms = `
futures: {` + SynthSymbol + `: {tick: 0.25, multiplier: 50, margin: 12000, last_day: third-friday}}
crypto: {` + synthPair + `: {tick: 0.01, step: 0.00000001}}`
)

func (s *Synth) chooseKind() (err error) {
	s.Kind, s.catalog = cmp.Or(s.Kind, instrument.Share), new(instrument.Catalog)
	if s.synthKind = synthKinds[s.Kind]; s.start == 0 {
		return Errorf("--kind is %s: give share, future or crypto, and --chain for options", s.Kind)
	}
	s.value, s.calendar = s.start, s.catalog.CalendarOf(&instrument.Instrument{Kind: s.Kind})
	if s.Session != "" {
		if s.calendar, err = s.catalog.Calendar(s.Session); err != nil {
			return Errorf("--session: %w", err)
		}
	}
	if s.Chain && (s.Kind != instrument.Share || s.calendar != instrument.NYSE) {
		return Errorf("--chain makes options on a share in the regular session: leave out --kind and --session")
	}
	return addTerms(s.catalog, synthTerms)
}

type synthTraded struct {
	id     tape.SymbolID
	symbol string
}

// traded returns the share or the coin, or the two nearest quarterly contracts.
func (s *Synth) traded(date instrument.Date) (traded []synthTraded, err error) {
	add := func(listed instrument.Instrument, err error) error {
		id, full := s.symbols.Add(listed)
		traded = append(traded, synthTraded{id, listed.Symbol})
		return cmp.Or(err, full)
	}
	switch s.Kind {
	case instrument.Crypto:
		err = add(s.catalog.Resolve(synthPair, instrument.Evidence{}))
	case instrument.Future:
		year, month, _ := date.Midnight().Date()
		for quarter := int(month+2) / 3; err == nil && len(traded) < 2; quarter++ {
			contract, unknown := s.catalog.Contract(SynthSymbol, year+(quarter-1)/4, time.Month((quarter-1)%4*3+3))
			if err = unknown; err == nil && contract.TradesOn(date) {
				err = add(contract, nil)
			}
		}
	default:
		err = add(instrument.NewShare(SynthSymbol), nil)
	}
	return traded, err
}
