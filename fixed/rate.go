package fixed

import (
	"fmt"
	"strings"
)

// Rate is a fraction in millionths. Its text is a percentage, and may be read from basis points.
type Rate int64

// Percent and BasisPoint are rates.
const (
	Percent    Rate = 10_000
	BasisPoint Rate = 100
)

// OfPrice returns this part of a price, rounded up.
func (r Rate) OfPrice(price Price) Price {
	if r == 0 {
		return 0
	}
	return Price(Scale(int64(price), int64(r), int64(100*Percent), true))
}

// OfMoney returns this part of an amount, rounded up.
func (r Rate) OfMoney(amount Money) Money { return Money(r.OfPrice(Price(amount))) }

// OfLots returns this part of a size, rounded down.
func (r Rate) OfLots(size Lots) Lots {
	return Lots(Scale(int64(size), int64(r), int64(100*Percent), false))
}

// ForDays returns what this rate a year costs on an amount for some days, of which a year has 360. It rounds up.
func (r Rate) ForDays(amount Money, days int) Money {
	return Money(Scale(int64(amount), int64(r)*int64(days), 360*int64(100*Percent), true))
}

func (r Rate) String() string { return Money(r*100).String() + "%" }

// MarshalText returns the rate as in 2.5%.
func (r Rate) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads 2.5% or 250bp, up to 100%. Only zero needs no unit.
func (r *Rate) UnmarshalText(text []byte) error {
	if string(text) == "0" {
		*r = 0
		return nil
	}
	for _, unit := range [...]struct {
		suffix string
		places int
	}{{"%", 4}, {"bp", 2}, {"bps", 2}} {
		if number, found := strings.CutSuffix(strings.ToLower(string(text)), unit.suffix); found {
			if millionths, err := ParseDecimal(strings.TrimSpace(number), unit.places); err == nil && millionths >= 0 && Rate(millionths) <= 100*Percent {
				*r = Rate(millionths)
				return nil
			}
		}
	}
	return fmt.Errorf("%q is not a rate from 0%% to 100%%; give it a unit, as in 3%% or 2bp", text)
}
