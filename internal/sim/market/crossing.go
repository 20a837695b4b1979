package market

import (
	"slices"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
)

// A share that opens at these multiples of its close, or beyond, may have been split.
const (
	widestGapUp   = 1.45
	widestGapDown = 0.7
)

// Crossing is what happened to a share between a close and its next open.
type Crossing struct {
	// Actions are those on file for the dates between.
	Actions []bus.CorporateAction
	// Split is all their splits as one. It is none if the prices show no such jump, and so were adjusted already.
	Split bus.Split
	// Unexplained means that the gap is still too wide, and was not declared a true move, or that an action has no value.
	Unexplained bool
}

// Dated is a price on a date.
type Dated struct {
	Date  instrument.Date
	Price fixed.Price
}

// Cross compares a share's open with its last close. The file may be nil.
func Cross(file *bus.ActionFile, closed, opened Dated) Crossing {
	var c Crossing
	if file != nil {
		c.Actions = file.Between(closed.Date.String(), opened.Date.String())
	}
	if closed.Price <= 0 || opened.Price <= 0 {
		return c
	}
	var dividends fixed.Price
	declared := false
	for _, action := range c.Actions {
		c.Split, dividends, declared = c.Split.Then(action.Split), dividends+action.Dividend, declared || action.TrueMove
	}
	gap := float64(opened.Price) / float64(closed.Price)
	if undone := fixed.Product(gap, c.Split.Float()); FactorFromOne(undone) <= FactorFromOne(gap) {
		gap = undone
	} else {
		c.Split = bus.Split{}
	}
	c.Unexplained = !declared && (gap >= widestGapUp || gap+float64(dividends)/float64(closed.Price) <= widestGapDown) ||
		slices.ContainsFunc(c.Actions, bus.CorporateAction.Unvalued)
	return c
}

// SplitsInPrices returns the splits, from a dividend's date on, for which the prices had been
// adjusted, so that the shares which are held are smaller than those on which it was declared.
func (c Crossing) SplitsInPrices(file *bus.ActionFile, dividend bus.CorporateAction, closed fixed.Price) (inPrices bus.Split, unsure bool) {
	// Prices are adjusted for the splits up to the day on which they were fetched.
	var all, likeliest bus.Split
	shown := float64(dividend.Reference) / float64(closed)
	for _, later := range file.Actions {
		if later.Date < dividend.Date || later.Split.None() {
			continue
		}
		if all = all.Then(later.Split); FactorFromOne(shown/all.Float()) < FactorFromOne(shown/likeliest.Float()) {
			likeliest = all
		}
		if slices.Contains(c.Actions, later) {
			if later.Prices = bus.RawPrices; c.Split.None() {
				later.Prices = bus.AdjustedPrices
			}
		}
		if later.Prices == bus.RawPrices {
			break
		} else if unsure = later.Prices == ""; !unsure {
			inPrices = all
		}
	}
	if unsure && dividend.Reference > 0 {
		return likeliest, false
	}
	return inPrices, unsure
}

// LaterReverseSplit returns the splits after a date, as one, if that day's prices are or may be
// adjusted for them and they leave fewer shares. Of several readings it takes the one that leaves fewest.
func LaterReverseSplit(file *bus.ActionFile, date instrument.Date) (split bus.Split, sure bool) {
	// Prices are adjusted for the splits up to the day on which they were fetched.
	var all bus.Split
	for _, later := range file.Between(date.String(), "9999") {
		if later.Split.None() {
			continue
		} else if later.Prices == bus.RawPrices {
			break
		}
		if all = all.Then(later.Split); later.Prices == bus.AdjustedPrices || all.Float() < split.Float() {
			split, sure = all, later.Prices == bus.AdjustedPrices
		}
	}
	if split.Float() >= 1 {
		return bus.Split{}, false
	}
	return split, sure
}

// FactorFromOne says how far a positive ratio is from one, alike for a half and for two.
func FactorFromOne(ratio float64) float64 { return max(ratio, 1/ratio) }
