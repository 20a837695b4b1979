package market

import (
	"cmp"
	"slices"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
)

// Chain holds the options of one root. It includes contracts that the window lists later,
// so every question about it names a time.
type Chain struct {
	Root, Underlying string
	books            []*Book
	expiries         []*Expiry
}

// Expiry holds a chain's contracts that settle on one day.
type Expiry struct {
	DTE   int
	day   *Day
	chain *Chain
	date  instrument.Date
	first *Book
	// strikes is sorted by price.
	strikes []Strike
}

// Strike is the call and the put at one price. Either may be nil.
type Strike struct {
	Price     fixed.Price
	Call, Put *Book
}

// Listed returns the contract with this right, if it is listed by t.
func (s Strike) Listed(right instrument.Right, t fixed.Time) *Book {
	book := s.Put
	if right == instrument.Call {
		book = s.Call
	}
	if book == nil || book.listedAt > t {
		return nil
	}
	return book
}

func (c *Chain) listedAt() fixed.Time { return c.books[0].listedAt }

func (d *Day) addToChain(book *Book) {
	i := slices.IndexFunc(d.chains, func(c *Chain) bool { return c.Root == book.Root })
	if i < 0 {
		i, d.chains = len(d.chains), append(d.chains, &Chain{Root: book.Root, Underlying: book.Underlying})
	}
	chain := d.chains[i]
	chain.books = append(chain.books, book)

	i, found := slices.BinarySearchFunc(chain.expiries, book.Terms.Settles, func(e *Expiry, date instrument.Date) int { return cmp.Compare(e.date, date) })
	if !found {
		expiry := &Expiry{DTE: book.DTE, day: d, chain: chain, date: book.Terms.Settles, first: book}
		chain.expiries = slices.Insert(chain.expiries, i, expiry)
	}
	expiry := chain.expiries[i]
	book.expiry = expiry

	if i, found = expiry.find(book.Strike); !found {
		expiry.strikes = slices.Insert(expiry.strikes, i, Strike{Price: book.Strike})
	}
	if book.Right == instrument.Call {
		expiry.strikes[i].Call = book
	} else {
		expiry.strikes[i].Put = book
	}
}

func (e *Expiry) find(strike fixed.Price) (int, bool) {
	return slices.BinarySearchFunc(e.strikes, strike, func(s Strike, price fixed.Price) int { return cmp.Compare(s.Price, price) })
}

// miniSuffix ends the root of options on ten shares, which are traded only by that name.
const miniSuffix = "7"

// Chain returns the chain with this root, else the first one listed on this underlying, else nil.
func (d *Day) Chain(name string, t fixed.Time) *Chain {
	var onUnderlying *Chain
	for _, chain := range d.chains {
		switch {
		case chain.listedAt() > t:
		case chain.Root == name:
			return chain
		case chain.Underlying == name && onUnderlying == nil && chain.Root != name+miniSuffix:
			onUnderlying = chain
		}
	}
	return onUnderlying
}

// ChainsOn returns the chains on an underlying that are listed by t.
func (d *Day) ChainsOn(underlying string, t fixed.Time) []*Chain {
	return slices.DeleteFunc(slices.Clone(d.chains), func(c *Chain) bool { return c.Underlying != underlying || c.listedAt() > t })
}

// First returns the contract that was listed first. Its root's others have the same terms.
func (c *Chain) First() *Book { return c.books[0] }

// Expiries returns the expiries that are listed by t and still trade, nearest first.
func (c *Chain) Expiries(t fixed.Time) []*Expiry {
	return slices.DeleteFunc(slices.Clone(c.expiries), func(e *Expiry) bool { return e.first.listedAt > t || !e.first.TradesOn(e.day.Date) })
}

// Expiry returns the expiry that is dte trading days away, or the nearest for a nil dte, or nil.
func (c *Chain) Expiry(dte *int, t fixed.Time) *Expiry {
	for _, expiry := range c.Expiries(t) {
		if dte == nil || expiry.DTE == *dte {
			return expiry
		}
	}
	return nil
}

// Contract returns the contract at this strike, or nil.
func (e *Expiry) Contract(strike fixed.Price, right instrument.Right, t fixed.Time) *Book {
	if i, found := e.find(strike); found {
		return e.strikes[i].Listed(right, t)
	}
	return nil
}

// Strikes returns the strikes at which one of the rights is listed by t, and the place among
// them of the one nearest to spot, the lower on a tie.
func (e *Expiry) Strikes(spot fixed.Price, t fixed.Time, rights ...instrument.Right) (strikes []Strike, nearest int) {
	for _, strike := range e.strikes {
		if !slices.ContainsFunc(rights, func(right instrument.Right) bool { return strike.Listed(right, t) != nil }) {
			continue
		}
		if len(strikes) > 0 && strike.Price-spot < spot-strikes[nearest].Price {
			nearest = len(strikes)
		}
		strikes = append(strikes, strike)
	}
	return strikes, nearest
}
