package instrument

import (
	"strings"
	"time"

	"github.com/windhover-sim/windhover/fixed"
)

// A tape states no terms for a US share, index or option whose terms are those that its symbol implies here.
// So this file is part of the tape format, and never changes. A correction belongs in Catalog, which puts it on new tapes.

var (
	shareTicks  = mustTicks("0.0001, 0.01 from 1")
	centTicks   = mustTicks("0.01")
	pennyTicks  = mustTicks("0.01, 0.05 from 3")
	nickelTicks = mustTicks("0.05, 0.1 from 3")
)

var shareTerms = Terms{Ticks: shareTicks, Multiplier: fixed.QtyScale, Step: fixed.QtyScale, Currency: USD}

// NewShare returns a US share.
func NewShare(ticker string) Instrument {
	return Instrument{Symbol: ticker, Kind: Share, Terms: shareTerms}
}

// NewIndex returns a US index.
func NewIndex(ticker string) Instrument {
	return Instrument{Symbol: ticker, Kind: Index, Terms: shareTerms}
}

func optionTerms(root string, expiry Date) Terms {
	terms := Terms{Ticks: optionTicks(root, expiry), Multiplier: 100 * fixed.QtyScale, Step: fixed.QtyScale, Currency: USD, OnFuture: UnderlyingOf(root) == "VIX"}
	// Until February 2015 a monthly's symbol gave the Saturday after its last session.
	terms.Settles = USExchangeDays.onOrBefore(expiry)
	terms.LastDay = terms.Settles
	if terms.AM = settlesAtOpen(root, terms.Settles); terms.AM {
		terms.LastDay, terms.Opening = USExchangeDays.before(terms.Settles, 1), openingSymbols[root]
	}
	if isMini(root) {
		terms.Multiplier = 10 * fixed.QtyScale
	} else {
		terms.Unknown = isAdjusted(root)
	}
	return terms
}

// openingSymbols name the special opening values that AM-settled roots settle on.
var openingSymbols = map[string]string{"SPX": "SET", "NDX": "XQO", "RUT": "RLS", "DJX": "DJS", "VIX": "VRO", "VIXW": "VRO"}

func settlesAtOpen(root string, settles Date) bool {
	switch root {
	case "VIX", "VIXW":
		return true
	case "SPX", "NDX", "RUT", "DJX":
		// Some vendors file the weeklies, which settle at the close, under the monthlies' root.
		year, month, _ := settles.Midnight().Date()
		return settles == USExchangeDays.onOrBefore(thirdFriday(year, month))
	}
	return false
}

// isAdjusted reports whether a root is a ticker and one digit, as that of an option is after a merger or an odd split.
func isAdjusted(root string) bool {
	return len(root) > 1 && strings.IndexAny(root, "0123456789") == len(root)-1
}

func isMini(root string) bool { return isAdjusted(root) && strings.HasSuffix(root, "7") }

// lastNickelVIXExpiry is the last to trade before Cboe made VIX options' ticks finer, in November 2022.
var lastNickelVIXExpiry = NewDate(2022, time.November, 16)

// optionTicks follows the exchanges' contract specifications. Every other share's options are taken
// to be in the penny programme, as the busy ones are.
func optionTicks(root string, expiry Date) TickTable {
	switch root {
	case "SPY", "SPY7", "QQQ", "IWM", "XSP", "VIXW":
		return centTicks
	case "SPX", "SPXW", "SPXPM", "SPXQ", "NDX", "NDXP", "RUT", "RUTW", "RUTQ", "OEX", "XEO":
		return nickelTicks
	case "VIX":
		if expiry <= lastNickelVIXExpiry {
			return nickelTicks
		}
	}
	return pennyTicks
}

// UnderlyingOf returns the ticker that an option root settles against. An adjusted root such as
// AAPL1 delivers something other than 100 shares, so it is left as an underlying of its own.
func UnderlyingOf(root string) string {
	switch root {
	case "SPXW", "SPXPM", "SPXQ":
		return "SPX"
	case "NDXP":
		return "NDX"
	case "RUTW", "RUTQ":
		return "RUT"
	case "VIXW":
		return "VIX"
	case "BRKB":
		return "BRK.B"
	}
	if isMini(root) {
		return root[:len(root)-1]
	}
	return root
}

func isWellKnownIndex(ticker string) bool {
	return ticker == "SPX" || ticker == "XSP" || ticker == "NDX" || ticker == "RUT" || ticker == "VIX"
}
