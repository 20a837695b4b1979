// Package spell words numbers, amounts, times and names for people.
package spell

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
)

// Count spells a whole number with commas.
func Count[N ~int | ~int64](n N) string { return fixed.Grouped(strconv.FormatInt(int64(n), 10)) }

// Qty spells a quantity with commas.
func Qty(qty fixed.Qty) string { return fixed.Grouped(qty.String()) }

// Plural spells a count with its noun: 1 fill, 2 fills.
func Plural[N ~int | ~int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Count(n) + " " + noun + "s"
}

// Price spells a price exactly, with at least its cents: 182.50, 0.005.
func Price(price fixed.Price) string { return price.Readable() }

// Dollars spells an amount to the cent, or exactly if it is under a dollar: $1,204.50, $0.715.
func Dollars(amount fixed.Money) string { return amount.InDollars() }

// Gain is Dollars with a plus sign on a gain.
func Gain(amount fixed.Money) string {
	if amount > 0 {
		return "+" + Dollars(amount)
	}
	return Dollars(amount)
}

// Share spells a part of a whole, from 0 to 1, as a rounded percentage: 66.7%. It takes more
// places where it needs them, so that only all reads as 100% and only none as 0%.
func Share(share float64) string {
	for places := 1; ; places++ {
		scale := math.Pow10(places)
		percent := math.Round(100*scale*share) / scale
		if percent != 0 && percent != 100 || share == 0 || share == 1 {
			return fmt.Sprintf("%.*f%%", places, percent)
		}
	}
}

// Instrument spells an OCC symbol as traders say it, SPXW 2021-01-04 3700C, and a ticker as it is.
func Instrument(symbol string) string {
	option, err := instrument.ParseSymbol(symbol)
	if err != nil || option.Kind != instrument.Option {
		return symbol
	}
	return fmt.Sprintf("%s %s %s%c", option.Root, option.Expiry, option.Strike, option.Right)
}

// Ticket spells an order much as the plan language does: buy 100 IBM @ 182.50.
func Ticket(order *bus.Order) string {
	what := Instrument(order.Instrument)
	if order.Legs != nil {
		legs := make([]string, len(order.Legs))
		for i, leg := range order.Legs {
			legs[i] = fmt.Sprintf("%s %d %s", leg.Side, leg.Ratio, Instrument(leg.Instrument))
		}
		what = "combo (" + strings.Join(legs, ", ") + ")"
	}
	price := Price(order.Price)
	switch {
	case order.Market:
		price = "market"
	case order.Type == bus.OnClose:
		price = "close"
	case order.Type == bus.StopOrder:
		price = "stop " + price
	}
	return fmt.Sprintf("%s %v %s @ %s", order.Side, order.Qty, what, price)
}

// Excerpt returns the start of a text on one line.
func Excerpt(text string, limit int) string {
	short := []rune(strings.Join(strings.Fields(text), " "))
	if len(short) <= limit {
		return string(short)
	}
	return string(short[:limit-3]) + "..."
}

// Span spells a duration in its two largest units.
func Span(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Truncate(time.Second/10).Seconds())
	case d < time.Hour:
		return fmt.Sprintf("%dm%02ds", d/time.Minute, d%time.Minute/time.Second)
	case d < 24*time.Hour:
		return fmt.Sprintf("%dh%02dm", d/time.Hour, d%time.Hour/time.Minute)
	}
	return fmt.Sprintf("%dd%02dh", d/(24*time.Hour), d%(24*time.Hour)/time.Hour)
}

// Millis spells a count of milliseconds: exactly below ten seconds, and to the second from there.
func Millis(ms int64) string {
	length := time.Duration(ms) * time.Millisecond
	if length >= 10*time.Second {
		length = length.Round(time.Second)
	}
	return length.String()
}

// Bytes spells a size for people: 8.6 MB.
func Bytes(size int64) string {
	if size < 1000 {
		return fmt.Sprintf("%d B", size)
	}
	value, units := float64(size)/1000, "kMGTPE"
	for value >= 999.95 {
		value, units = value/1000, units[1:]
	}
	return fmt.Sprintf("%.1f %cB", value, units[0])
}
