package board

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// series joins the first few items as a sentence would.
func series(items []string, conjunction string) string {
	const most = 4
	if len(items) > most {
		items = append(items[:most-1:most-1], fmt.Sprintf("%d more", len(items)-most+1))
	}
	return wholeSeries(items, conjunction)
}

func wholeSeries(items []string, conjunction string) string {
	last := len(items) - 1
	if last == 0 {
		return items[0]
	}
	return strings.Join(items[:last], ", ") + " " + conjunction + " " + items[last]
}

// R spells a multiple of R with its sign, to three digits.
func R(value float64) string {
	if value == 0 {
		return "0"
	}
	return fmt.Sprintf("%+.*f", Places(value), value)
}

// Places is the number of decimals that show three digits of a value.
func Places(value float64) int {
	if value == 0 {
		return 0
	}
	return min(max(2-int(math.Floor(math.Log10(math.Abs(value)))), 0), 12)
}

// P spells a p-value, rounded up so that it never looks smaller than it is.
func P(p float64) string {
	if p < 0.001 {
		return "<0.001"
	}
	return strconv.FormatFloat(math.Ceil(tidy(p*1000))/1000, 'f', 3, 64)
}
