package render

import (
	"slices"
	"strconv"
	"strings"

	"github.com/windhover-sim/windhover/agent"
)

// drawing turns a lens's panes into sections, and keeps account of what they have no room for.
type drawing struct {
	lens
	frame *agent.Frame
	marks *[]tapeMark

	// gaps holds the times of candles, and news and signals count items.
	gaps          []string
	news, signals int
}

func (d *drawing) pane(pane agent.Pane) (sections []section) {
	frame := d.frame
	switch pane.ID {
	case agent.PaneLevels:
		return []section{levels(frame.Markets)}
	case agent.PaneDaily:
		return []section{daily(frame.Markets)}
	case agent.PaneVolatility:
		return []section{volatility(frame.Markets)}
	case agent.PaneMovers:
		return []section{movers(frame.Movers)}
	case agent.PaneFills:
		return []section{fills("fills", frame.Fills)}
	case agent.PaneNews:
		var s section
		s, d.news = news(frame.News, markOf(d.marks, newsKey))
		return []section{s}
	case agent.PaneSignals:
		d.signals = frame.OtherSignals
		return []section{signals(frame.Signals)}
	}
	for _, m := range frame.Markets {
		switch {
		case pane.ID == agent.PaneTape:
			sections = append(sections, d.tape(m, pane))
		case m.Chain == nil:
		case pane.ID == agent.PaneGreeks:
			sections = append(sections, greeks(m.Chain))
		case d.chosen:
			sections = append(sections, chain(m, agent.MaxChainRows))
		default:
			sections = append(sections, chain(m, defaultStrikes))
		}
	}
	if pane.ID == agent.PaneGreeks {
		sections = append(sections, heldGreeks(frame.Kernel.Positions)...)
	}
	return sections
}

func (d *drawing) tape(m agent.Market, pane agent.Pane) section {
	key := tapeKey{symbol: m.Symbol}
	if d.chosen {
		key.minutes = max(pane.Minutes, 1)
	}
	mark, shape := markOf(d.marks, key), tapeShape{key.minutes, viewCandles}
	if !d.chosen {
		shape = sinceLastLook(d.frame, mark)
	}
	s, gap := tape(m, d.frame, shape, mark)
	if gap != "" {
		if gap = strconv.Itoa(shape.minutes) + "m " + gap; !slices.Contains(d.gaps, gap) {
			d.gaps = append(d.gaps, gap)
		}
	}
	return s
}

func (d *drawing) leftOut() []section {
	s := record("left out")
	if symbols := d.frame.OtherSymbols - len(d.frame.Others); symbols > 0 {
		s.set("symbols", count(symbols))
	}
	if len(d.gaps) > 0 {
		s.set("candles", text(strings.Join(d.gaps, ", ")))
	}
	if d.news > 0 {
		s.set("news", count(d.news))
	}
	if d.signals > 0 {
		s.set("signals", count(d.signals))
	}
	if len(s.columns) == 0 {
		return nil
	}
	return []section{s}
}
