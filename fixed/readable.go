package fixed

import "strings"

// Grouped puts commas into the whole part of a decimal number: -1,204.5.
func Grouped(number string) string {
	whole, _, _ := strings.Cut(number, ".")
	for at := len(whole) - 3; at > 0 && number[at-1] != '-'; at -= 3 {
		number = number[:at] + "," + number[at:]
	}
	return number
}

// Readable spells a price for people, exactly and with at least its cents: 1,182.50, 0.005.
func (p Price) Readable() string {
	whole, fraction, _ := strings.Cut(p.String(), ".")
	return Grouped(whole) + "." + fraction + "00"[min(len(fraction), 2):]
}

// InDollars is Readable with a dollar sign: -$0.005.
func (p Price) InDollars() string {
	digits, negative := strings.CutPrefix(p.Readable(), "-")
	if negative {
		return "-$" + digits
	}
	return "$" + digits
}

// InDollars spells an amount for people, to the nearest cent: -$1,204.50. One under a dollar
// stays exact, since its fraction of a cent may be most of it.
func (m Money) InDollars() string {
	if magnitude(int64(m)) < Dollar {
		return Price(m).InDollars()
	}
	rest := m % Cent
	// Past the largest amount there is no further cent.
	rounded, err := (m - rest).Plus(2 * rest / Cent * Cent)
	if err != nil {
		rounded = m - rest
	}
	return Price(rounded).InDollars()
}
