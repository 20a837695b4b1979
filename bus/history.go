package bus

import (
	"bytes"
	"fmt"
	"math/big"
	"slices"
	"strconv"

	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/fixed"
)

// History names what a run has just read beyond its own tapes. Each thing is named once, before it
// has any effect, so the bus says all that is needed to make the run again.
type History struct {
	// Actions replaces what earlier events said of the same symbols.
	Actions []ActionFile `json:"actions,omitempty"`
	Daily   []DailyBars  `json:"daily,omitempty"`
	Jumps   []Jump       `json:"jumps,omitempty"`
	// Tapes are the ids of earlier sessions.
	Tapes []canon.Hash `json:"tapes,omitempty"`
}

// Empty reports whether it names nothing.
func (h *History) Empty() bool { return len(h.Actions)+len(h.Daily)+len(h.Jumps)+len(h.Tapes) == 0 }

// DailyBars names one symbol's daily bars.
type DailyBars struct {
	ID     canon.Hash `json:"id"`
	Symbol string     `json:"symbol"`
}

// Jump is an open so far from the close before it that the share's history starts afresh there.
type Jump struct {
	Close  fixed.Price `json:"close"`
	Date   string      `json:"date"`
	Open   fixed.Price `json:"open"`
	Symbol string      `json:"symbol"`
}

// ActionFile holds the splits and dividends that are on file for a share, in order of date. With
// none, it says that the share has a file in which nothing concerns the run.
type ActionFile struct {
	Actions []CorporateAction `json:"actions,omitempty"`
	Symbol  string            `json:"symbol"`
}

// Between returns the actions after one date, through another.
func (f *ActionFile) Between(after, through string) []CorporateAction {
	past := func(date string) int {
		i, _ := slices.BinarySearchFunc(f.Actions, date, func(action CorporateAction, date string) int {
			if action.Date <= date {
				return -1
			}
			return 1
		})
		return i
	}
	return f.Actions[past(after):max(past(after), past(through))]
}

// CorporateAction is what happens to a share at the open of one ex-date.
type CorporateAction struct {
	// Date is YYYY-MM-DD.
	Date string `json:"date"`
	// Dividend is paid on each share held at the close before, as shares then were.
	Dividend fixed.Price `json:"dividend,omitzero"`
	// Prices says how the run's tapes show the split, where that is known beforehand.
	Prices PriceBasis `json:"prices,omitzero"`
	// Reference is the unadjusted close before the ex-date, if the file gave it.
	Reference fixed.Price `json:"reference,omitzero"`
	Split     Split       `json:"split,omitzero"`
	// TrueMove declares that the day's gap is real, however wide.
	TrueMove bool `json:"true_move,omitzero"`
	// Unapplied is an action that runs cannot apply. With TrueMove, the split and the dividend stand for it.
	Unapplied UnappliedKind `json:"unapplied,omitzero"`
}

// Unvalued reports whether nothing says what the action gave a share's holder.
func (a CorporateAction) Unvalued() bool { return a.Unapplied != "" && !a.TrueMove }

// ChangesOptions reports whether the exchange gives the share's options new terms.
func (a CorporateAction) ChangesOptions() bool { return !a.Split.None() || a.Unapplied != "" }

// UnappliedKind names an action that is neither a split nor a dividend in cash.
type UnappliedKind string

// The kinds.
const (
	SpinOff          UnappliedKind = "spin-off"
	RightsIssue      UnappliedKind = "rights-issue"
	StockDividend    UnappliedKind = "stock-dividend"
	UnitSplit        UnappliedKind = "unit-split"
	Merger           UnappliedKind = "merger"
	Redemption       UnappliedKind = "redemption"
	WorthlessRemoval UnappliedKind = "worthless-removal"
)

// PriceBasis says whether prices before a split are as they traded.
type PriceBasis string

// The bases.
const (
	RawPrices      PriceBasis = "raw"
	AdjustedPrices PriceBasis = "adjusted"
)

// Split gives New shares for Old ones. The zero value is no split.
type Split struct {
	New int64 `json:"new"`
	Old int64 `json:"old"`
}

// MaxSplitTerm bounds both terms of a Split.
const MaxSplitTerm = 1 << 40

// Valid reports whether the split is none, or has both terms in range.
func (s Split) Valid() bool {
	return s == Split{} || min(s.New, s.Old) > 0 && max(s.New, s.Old) <= MaxSplitTerm
}

// None reports whether the split changes nothing.
func (s Split) None() bool { return s.New == s.Old }

// Inverse returns the split that undoes this one.
func (s Split) Inverse() Split { return Split{s.Old, s.New} }

// Then returns both splits as one, in lowest terms. Terms that outgrow the limit are rounded.
func (s Split) Then(next Split) Split {
	product := big.NewRat(max(1, s.New), max(1, s.Old))
	product.Mul(product, big.NewRat(max(1, next.New), max(1, next.Old)))
	excess := uint(max(0, max(product.Num().BitLen(), product.Denom().BitLen())-40))
	term := func(n *big.Int) int64 { return max(1, new(big.Int).Rsh(n, excess).Int64()) }
	if both := (Split{term(product.Num()), term(product.Denom())}); !both.None() {
		return both
	}
	return Split{}
}

// Float returns the number of new shares for one old.
func (s Split) Float() float64 { return float64(max(1, s.New)) / float64(max(1, s.Old)) }

// Price returns an old share's price as a new one's, to the nearest millionth.
func (s Split) Price(old fixed.Price) fixed.Price {
	if s.None() {
		return old
	}
	twice := fixed.Scale(int64(old), 2*s.Old, s.New, false)
	return fixed.Price(twice>>1 + twice&1)
}

// Lots returns the whole lots that so many old ones become. A fraction is dropped.
func (s Split) Lots(old fixed.Lots) fixed.Lots {
	if s.None() {
		return old
	}
	return fixed.Lots(fixed.Scale(int64(old), s.New, s.Old, old < 0))
}

// String spells the split as 7:1.
func (s Split) String() string {
	return strconv.FormatInt(max(1, s.New), 10) + ":" + strconv.FormatInt(max(1, s.Old), 10)
}

// Adjustment records what a corporate action did to one plan's holding. Its Amount counts in gross.
type Adjustment struct {
	// Amount is the cash received; a short's is negative.
	Amount fixed.Money `json:"amount,omitzero"`
	// Date is the action's.
	Date       string         `json:"date,omitzero"`
	Instrument string         `json:"instrument"`
	Kind       AdjustmentKind `json:"kind"`
	Plan       string         `json:"plan"`
	// Price is the dividend on each share, or else the last mark in the old shares.
	Price fixed.Price `json:"price,omitzero"`
	// Qty is what is held afterwards.
	Qty fixed.Qty `json:"qty,omitzero"`
	// Split, for a dividend, is the later splits that are in the prices already.
	Split Split `json:"split,omitzero"`
	// Unsure marks a dividend before a split of which nothing shows whether it is in the prices.
	Unsure bool `json:"unsure,omitzero"`
}

// AdjustmentKind says what an Adjustment did.
type AdjustmentKind string

// The kinds of adjustment. The last two change nothing: they say that the prices had been adjusted
// for a split, or for all dividends.
const (
	SplitApplied      AdjustmentKind = "split"
	DividendPaid      AdjustmentKind = "dividend"
	OptionClosed      AdjustmentKind = "option-closed"
	SplitInPrices     AdjustmentKind = "split-in-prices"
	DividendsInPrices AdjustmentKind = "dividends-in-prices"
)

// Explanation says in words what the adjustment did.
func (a *Adjustment) Explanation() string {
	switch a.Kind {
	case SplitApplied:
		return fmt.Sprintf("split %v, leaving %v shares", a.Split, a.Qty)
	case DividendPaid:
		text := fmt.Sprintf("dividend of %v on each of %v shares", a.Price, a.Qty)
		if !a.Split.None() {
			text += fmt.Sprintf(", scaled since the prices were adjusted for splits of %v", a.Split)
		}
		return text
	case OptionClosed:
		if a.Split.None() {
			return fmt.Sprintf("closed at its last mark of %v, since an action of its share changed its terms", a.Price)
		}
		return fmt.Sprintf("closed at its last mark of %v, since its share was split %v", a.Price, a.Split)
	case SplitInPrices:
		return fmt.Sprintf("split %v not applied, since the prices were adjusted for it", a.Split)
	case DividendsInPrices:
		return "no dividends, since the prices were adjusted for them"
	}
	return string(a.Kind)
}

// MergedID returns the id of a day that is merged from these tapes, and sorts them. One tape keeps its id.
func MergedID(tapes []canon.Hash) canon.Hash {
	if len(tapes) == 1 {
		return tapes[0]
	}
	slices.SortFunc(tapes, func(a, b canon.Hash) int { return bytes.Compare(a[:], b[:]) })
	data := []byte("windhover merged tapes\x01")
	for _, id := range tapes {
		data = append(data, id[:]...)
	}
	return canon.Sum(data)
}

// IDs returns the ids of the tapes that make up the day.
func (t *Tape) IDs() []canon.Hash {
	if len(t.Parts) > 0 {
		return t.Parts
	}
	return []canon.Hash{t.ID}
}
