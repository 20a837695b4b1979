package instrument

import (
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/fixed"
)

var (
	// stablecoins count as dollars. Where one name ends in another, the longer is first.
	stablecoins = strings.Fields("FDUSD USDT USDC USDP BUSD TUSD DAI")
	currencies  = strings.Fields("USD EUR GBP JPY AUD CAD CHF BRL TRY KRW NZD CNH CNY HKD SGD SEK NOK MXN ZAR INR XAU XAG")
	// dearCoins trade in hundred-millionths. A day's volume of a cheap coin would not fit in 64 bits of those.
	dearCoins  = strings.Fields("BTC ETH AAVE AVAX BCH BNB DASH ETC LINK LTC MKR PAXG SOL WBTC XMR YFI ZEC")
	cheapCoins = strings.Fields("ADA ALGO APT ARB ATOM DOGE DOT EOS FIL HBAR MATIC NEAR PEPE SHIB SUI TON TRX UNI XLM XRP XTZ USDT USDC")
	// cryptoTicks is about as fine as the large venues' ticks, which differ.
	cryptoTicks = mustTicks("0.000001, 0.00001 from 0.1, 0.0001 from 1, 0.001 from 10, 0.01 from 100")
)

const cheapCoinStep = fixed.QtyScale / 10_000

// parsePair reads BTCUSD, BTC-USD, BTC/USD or BTC_USD. It is certain if nothing but a crypto pair could look so.
func parsePair(symbol string) (pair Instrument, certain, ok bool) {
	symbol, marked := strings.CutPrefix(symbol, "X:")
	for _, quote := range slices.Concat(stablecoins, currencies, []string{"BTC", "ETH", "BNB"}) {
		rest, found := strings.CutSuffix(symbol, quote)
		base := strings.TrimRight(rest, "-/_")
		if !found || !isWord(base, "") || len(base+quote) > MaxTickerLength || slices.Contains(currencies, base) && !slices.Contains(stablecoins, quote) {
			continue
		}
		isKnown := slices.Contains(dearCoins, base) || slices.Contains(cheapCoins, base)
		if ok && !isKnown { // ARBUSD is ARB in dollars, and not AR in BUSD
			continue
		}
		terms := Terms{Ticks: cryptoTicks, Multiplier: fixed.QtyScale, Step: cheapCoinStep, Currency: quote}
		if slices.Contains(dearCoins, base) {
			terms.Step = 1
		}
		if slices.Contains(stablecoins, quote) {
			terms.Currency = USD
		}
		// No US ticker has more than five letters.
		certain = marked || isKnown || base != rest || terms.Currency != quote && len(symbol) > 5
		if pair, ok = (Instrument{Symbol: base + quote, Kind: Crypto, Terms: terms}), true; isKnown {
			break
		}
	}
	return pair, certain, ok
}

// isCurrencyPair reports whether a symbol is one such as EURUSD, EUR/USD or Yahoo's JPY=X.
func isCurrencyPair(symbol string) bool {
	return strings.HasSuffix(symbol, "=X") || len(symbol) >= 6 && slices.Contains(currencies, symbol[:3]) && slices.Contains(currencies, strings.TrimLeft(symbol[3:], "-/_."))
}
