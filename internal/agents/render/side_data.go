package render

import "github.com/windhover-sim/windhover/agent"

// newsKey is that of the mark whose until is the number of the last news that was shown.
var newsKey tapeKey

// news shows the items after the mark, and moves it. It also counts those that the frame had no room for.
func news(items []agent.News, mark *tapeMark) (s section, leftOut int) {
	s = table("news", "time", "symbol", "untrusted_text")
	if mark.until > 0 {
		s.title += " continued"
	}
	for _, item := range items {
		if item.Number <= mark.until {
			continue
		}
		when := text(item.ClockET)
		if item.BeforeOpen {
			when = text("pre-open")
		}
		s.add(when, subject(item.Symbol), quoted(item.Text))
		leftOut += item.Number - mark.until - 1
		mark.until = item.Number
	}
	return s, leftOut
}

func signals(values []agent.Signal) section {
	s := table("signals", "name", "symbol", "value", "since")
	for _, v := range values {
		s.add(text(v.Name), subject(v.Symbol), known(v.Value, decimal), text(v.ClockET))
	}
	return s
}

// subject is a dash for side data that names no symbol.
func subject(symbol string) cell {
	if symbol == "" {
		return cell{}
	}
	return text(symbol)
}
