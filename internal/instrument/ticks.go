package instrument

import (
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/windhover-sim/windhover/fixed"
)

// TickTable gives the step between prices, which may grow with the price. Its text is as in "0.01, 0.05 from 3".
type TickTable struct {
	// bands holds each band's lowest price and its tick, in eight bytes each. It is a string so that tables compare with ==.
	bands string
}

const (
	bandBytes = 16
	maxBands  = 32
)

// At returns the tick at a price. A negative price has the tick of its magnitude.
func (t TickTable) At(price fixed.Price) fixed.Price {
	price = max(price, -price)
	at := len(t.bands) - bandBytes
	for at > 0 && price < t.price(at) {
		at -= bandBytes
	}
	return t.price(at + 8)
}

func (t TickTable) price(at int) fixed.Price {
	return fixed.Price(binary.LittleEndian.Uint64([]byte(t.bands[at : at+8])))
}

// ParseTicks reads a tick table.
func ParseTicks(text string) (TickTable, error) {
	var bands []byte
	var lastFrom, lastTick fixed.Price
	for band := range strings.SplitSeq(text, ",") {
		tickText, fromText, hasFrom := strings.Cut(band, " from ")
		tick, tickOK := exactDecimal(tickText, fixed.Places)
		from, fromOK := exactDecimal(fromText, fixed.Places)
		switch isFirst := len(bands) == 0; {
		case !tickOK || tick <= 0 || tick > int64(fixed.MaxPrice) || hasFrom == isFirst || hasFrom && !fromOK || len(bands) == maxBands*bandBytes:
			return TickTable{}, fmt.Errorf("%.60q is not a tick: write one of up to six decimals, as in 0.25, or up to %d as in \"0.01, 0.05 from 3\"", text, maxBands)
		case !isFirst && (fixed.Price(from) <= lastFrom || from%tick != 0 || fixed.Price(from)%lastTick != 0):
			return TickTable{}, fmt.Errorf("in the ticks %.60q, each band must start higher than the last, at a price that is on the ticks of both", text)
		}
		lastFrom, lastTick = fixed.Price(from), fixed.Price(tick)
		bands = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(bands, uint64(from)), uint64(tick))
	}
	return TickTable{string(bands)}, nil
}

// exactDecimal reads a number that needs no rounding to be held in units of 10^-places.
func exactDecimal(text string, places int) (int64, bool) {
	text = strings.TrimSpace(text)
	units, err := fixed.ParseDecimal(text, places)
	finer, _ := fixed.ParseDecimal(text, places+3)
	return units, err == nil && finer%1000 == 0
}

func mustTicks(text string) TickTable {
	table, err := ParseTicks(text)
	if err != nil {
		panic(err)
	}
	return table
}

// Scaled returns the table with each tick, and each price at which the tick changes, put through a function.
func (t TickTable) Scaled(scale func(fixed.Price) fixed.Price) (TickTable, error) {
	var bands []byte
	for at := 0; at < len(t.bands); at += 8 {
		bands = binary.LittleEndian.AppendUint64(bands, uint64(scale(t.price(at))))
	}
	return ParseTicks(TickTable{string(bands)}.String())
}

func (t TickTable) String() string {
	var text strings.Builder
	for at := 0; at < len(t.bands); at += bandBytes {
		if at == 0 {
			text.WriteString(t.price(8).String())
		} else {
			fmt.Fprintf(&text, ", %s from %s", t.price(at+8), t.price(at))
		}
	}
	return text.String()
}

// MarshalText returns the table's text.
func (t TickTable) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText is ParseTicks.
func (t *TickTable) UnmarshalText(text []byte) (err error) {
	*t, err = ParseTicks(string(text))
	return err
}

// Tick returns the step between prices at this price.
func (i *Instrument) Tick(price fixed.Price) fixed.Price { return i.Terms.Ticks.At(price) }

// RoundDown returns the highest price on the tick that is not above this one.
func (i *Instrument) RoundDown(price fixed.Price) fixed.Price {
	price = max(-fixed.MaxPrice, min(price, fixed.MaxPrice))
	tick := i.Tick(price)
	rest := price % tick
	if rest < 0 {
		rest += tick
	}
	return price - rest
}

// RoundUp returns the lowest price on the tick that is not below this one.
func (i *Instrument) RoundUp(price fixed.Price) fixed.Price {
	return -i.RoundDown(-max(price, -fixed.MaxPrice))
}
