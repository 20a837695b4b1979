package instrument

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/windhover-sim/windhover/fixed"
)

// MaxTickerLength bounds a ticker or a root.
const MaxTickerLength = 16

// An OCC symbol ends in YYMMDD, the right, and eight digits of the strike in thousandths.
const (
	occTail       = 15
	occStrikeUnit = fixed.Dollar / 1000
	occMaxStrike  = 99_999_999 * occStrikeUnit
)

// ParseSymbol reads a ticker, an index (a well-known one, or any after ^ or I:) or an OCC option
// symbol, which may be padded with spaces or follow O:. Letter case does not matter. It is how a tape reads
// a symbol that comes with no terms, and so it never changes. Catalog.Resolve knows futures and crypto too.
func ParseSymbol(text string) (Instrument, error) {
	symbol := strings.ToUpper(strings.TrimSpace(text))
	if name, marked := cutAnyPrefix(symbol, "^", "I:", "$"); marked || isWellKnownIndex(symbol) {
		if name == "GSPC" { // Yahoo's name for it
			name = "SPX"
		}
		return NewIndex(name), checkTicker(name, text)
	}
	symbol, marked := strings.CutPrefix(symbol, "O:")
	split := len(symbol) - occTail
	if split < 1 || !isDigits(symbol[split:split+6]) || !isDigits(symbol[split+7:]) {
		if marked {
			return Instrument{}, fmt.Errorf("%q is not an OCC option symbol: write one like SPY240621C00500000", text)
		}
		return NewShare(symbol), checkTicker(symbol, text)
	}
	expiry, err := time.Parse("060102", symbol[split:split+6])
	if err != nil {
		return Instrument{}, fmt.Errorf("option %q has no such expiry date: write it as YYMMDD", text)
	}
	if expiry.Year() < FirstYear {
		expiry = expiry.AddDate(100, 0, 0)
	}
	strike, _ := strconv.Atoi(symbol[split+7:])
	return NewOption(symbol[:split], NewDate(expiry.Date()), Right(symbol[split+6]), fixed.Price(strike)*occStrikeUnit)
}

// NewOption returns the contract with these terms.
func NewOption(root string, expiry Date, right Right, strike fixed.Price) (Instrument, error) {
	root = strings.ToUpper(strings.TrimSpace(root))
	if err := checkTicker(root, root); err != nil {
		return Instrument{}, err
	}
	switch year := expiry.Midnight().Year(); {
	case right != Call && right != Put:
		return Instrument{}, fmt.Errorf("an option on %s has the right %q: use C or P", root, rune(right))
	case strike <= 0 || strike > occMaxStrike || strike%occStrikeUnit != 0:
		return Instrument{}, fmt.Errorf("an option on %s has the strike %s: use 0.001 to 99999.999, in thousandths", root, strike)
	case year < FirstYear || year >= FirstYear+100:
		return Instrument{}, fmt.Errorf("an option on %s expires on %s: use a year from %d to %d", root, expiry, FirstYear, FirstYear+99)
	}
	symbol := expiry.Midnight().AppendFormat(append(make([]byte, 0, 32), root...), "060102")
	digits := strconv.Itoa(1e8 + int(strike/occStrikeUnit))[1:]
	return Instrument{
		Symbol: string(append(append(symbol, byte(right)), digits...)), Kind: Option,
		Root: root, Underlying: UnderlyingOf(root), Expiry: expiry, Right: right, Strike: strike, Terms: optionTerms(root, expiry),
	}, nil
}

// Spelling returns the symbol, marked as an index where that is not plain.
func (i *Instrument) Spelling() string {
	if i.Kind == Index && !isWellKnownIndex(i.Symbol) {
		return "^" + i.Symbol
	}
	return i.Symbol
}

// IsSymbol reports whether text could be the Symbol of some instrument.
func IsSymbol(text string) bool {
	plain, err := ParseSymbol(strings.TrimSuffix(text, "!"))
	return err == nil && plain.Symbol == strings.TrimSuffix(text, "!")
}

func checkTicker(ticker, written string) error {
	valid := ticker != "" && len(ticker) <= MaxTickerLength
	for at, c := range []byte(ticker) {
		valid = valid && ('A' <= c && c <= 'Z' || '0' <= c && c <= '9' || at > 0 && strings.IndexByte("./-_+=", c) >= 0)
	}
	if !valid {
		return fmt.Errorf("%.40q is not a symbol: use a ticker of up to %d letters, digits and . / - _ + =, or an OCC option symbol like SPY240621C00500000",
			written, MaxTickerLength)
	}
	return nil
}

func cutAnyPrefix(text string, prefixes ...string) (string, bool) {
	for _, prefix := range prefixes {
		if rest, found := strings.CutPrefix(text, prefix); found {
			return rest, true
		}
	}
	return text, false
}

func isDigits(text string) bool {
	return !strings.ContainsFunc(text, func(c rune) bool { return c < '0' || c > '9' })
}
