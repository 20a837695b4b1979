package engine

import (
	"fmt"

	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/sim/lang"
	"github.com/windhover-sim/windhover/internal/sim/market"
	"github.com/windhover-sim/windhover/internal/spell"
)

// whyUnknown finds the innermost part that makes an expression unknown, and says what it lacks.
// The symbol is empty for the statement's own.
func (s *scope) whyUnknown(x *lang.Expr, book *market.Book, symbol string) string {
	at := s.e.at
	switch {
	case x.Op == lang.OpOf:
		return s.whyUnknown(x.Args[0], at.Day.Underlying(x.Text, at.AsOf), x.Text)
	case book == nil && x.Reads.Any(lang.ReadsDefault) && x.Apply == nil:
		if symbol == "" {
			symbol = s.signalName()
		}
		return symbol + " has not appeared on the tape"
	case x.Op == lang.OpLet || x.Apply != nil || x.Op == lang.OpIndicator || x.Op == lang.OpPercentile:
		for _, arg := range x.Args {
			if !s.value(arg, subject{book: book}).Known() {
				return s.whyUnknown(arg, book, symbol)
			}
		}
	}
	text := x.String()
	if symbol != "" {
		text = symbol + "." + text
	}
	return text + " " + s.lack(x, book)
}

func (s *scope) lack(x *lang.Expr, book *market.Book) string {
	switch x.Op {
	case lang.OpDivide:
		return "divides by zero"
	case lang.OpIndicator, lang.OpCandle:
		return s.lackOfCandles(x, book)
	case lang.OpTypical:
		return fmt.Sprintf("needs %s with a value at this minute%s", spell.Plural(x.Count.Value, "earlier session"), s.historyHeld(x, book))
	case lang.OpAt:
		return "needs that time to have come, and a value at it"
	case lang.OpHigh, lang.OpLow:
		return "needs its range to have ended, with a price in it"
	case lang.OpVelocity, lang.OpPercentile:
		return "needs a fresh spot, and one from that long ago"
	case lang.OpVWAP, lang.OpVolume:
		return "needs a trade or a bar with a volume"
	case lang.OpPriorClose:
		return "needs the previous session's tape or daily bar"
	case lang.OpSignal:
		return "has had no value in the side data"
	case lang.OpAge:
		return "counts from when the plan fires"
	case lang.OpBasis, lang.OpFillAverage, lang.OpCredit, lang.OpDebit:
		return "needs an entry to have filled, and to have that sign"
	case lang.OpPnL:
		return "needs a fresh price for all that is held"
	case lang.OpDelta, lang.OpIV:
		return "needs an option to be held, and fresh quotes on its chain"
	case lang.OpSpot:
		if spot, freshUntil := book.LastSpot(s.e.at.AsOf); spot != 0 {
			return "has been stale since " + instrument.FormatClock(s.e.at.Day.Clock(freshUntil+1))
		}
	}
	if x.Apply != nil {
		return "is no real number"
	}
	return "has had no price"
}

func (s *scope) lackOfCandles(x *lang.Expr, book *market.Book) string {
	if lang.Field(x.Part) == lang.FieldVolume {
		return "needs a closed candle with a volume" + s.historyHeld(x, book)
	}
	return "is warming up: it needs " + spell.Plural(x.Warmup(), "closed candle") + s.historyHeld(x, book)
}

func (s *scope) historyHeld(x *lang.Expr, book *market.Book) string {
	switch {
	case s.history == nil:
		return ", and there is no HISTORY"
	case book == nil:
		return ""
	}
	earlier, onTapes := s.history.Of(book), 0
	for _, session := range earlier {
		if session.Book != nil {
			onTapes++
		}
	}
	found := ", and HISTORY found " + spell.Plural(len(earlier), "earlier session")
	if onTapes < len(earlier) && (x.Length.Value != lang.Daily || len(x.Args) > 0) {
		found += fmt.Sprintf(", %d of them only as daily bars", len(earlier)-onTapes)
	}
	return found
}
