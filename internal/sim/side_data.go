package sim

import (
	"slices"
	"strconv"
	"strings"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/sim/fence"
)

// news picks a frame's news: the latest, and then earlier items about the frame's own markets or about none.
func (s *Session) news(symbols []string) (shown []agent.News) {
	asOf := s.vantage.TS - 1
	about := s.subjects(symbols)
	for number, record := range slices.Backward(s.day.News(asOf)) {
		if len(shown) == agent.MaxNews {
			break
		}
		if len(shown) < agent.MaxNews/2 || slices.Contains(about, record.Symbol) {
			shown = append(shown, agent.News{
				Number: number + 1, ClockET: s.day.ClockText(record.TS), BeforeOpen: record.TS.Add(-record.Age) < s.day.Open,
				Symbol: fence.Withhold(record.Symbol), Text: excerpt(record.Text),
			})
		}
	}
	slices.Reverse(shown)
	return shown
}

// subjects returns the symbols under which side data is about some underlyings, or about none.
func (s *Session) subjects(symbols []string) []string {
	about := []string{""}
	for _, symbol := range symbols {
		if book := s.day.Underlying(symbol, s.vantage.TS-1); book != nil {
			symbol = book.Family()
		}
		about = append(about, symbol)
	}
	return about
}

// addSignals adds the numbers about the frame's own markets before those about its movers.
func (s *Session) addSignals(frame *agent.Frame, symbols []string) {
	values := s.day.Signals(s.vantage.TS - 1)
	for _, mover := range frame.Movers {
		if !slices.Contains(symbols, mover.Symbol) {
			symbols = append(slices.Clip(symbols), mover.Symbol)
		}
	}
	about := s.subjects(symbols)
	for i, symbol := range about {
		if slices.Contains(about[:i], symbol) {
			continue
		}
		for _, value := range values {
			if value.Symbol != symbol || len(frame.Signals) == agent.MaxFrameItems {
				continue
			}
			signal := agent.Signal{Name: fence.Withhold(value.Name), Symbol: fence.Withhold(symbol), ClockET: s.day.ClockText(value.TS)}
			if !fence.Leaks(strconv.FormatFloat(value.Float(), 'f', -1, 64)) {
				signal.Value = new(value.Float())
			}
			frame.Signals = append(frame.Signals, signal)
		}
	}
	frame.OtherSignals = len(values) - len(frame.Signals)
}

// excerpt blanks more than it keeps, so that no date is cut in two and then missed.
func excerpt(text string) string {
	const more = "..."
	isCut := len(text) > 2*agent.MaxNewsBytes
	if text = fence.Blank(text[:min(len(text), 2*agent.MaxNewsBytes)]); !isCut && len(text) <= agent.MaxNewsBytes {
		return text
	}
	text = text[:min(len(text), agent.MaxNewsBytes-len(more))]
	if space := strings.LastIndexByte(text, ' '); space > 0 {
		text = text[:space]
	}
	return fence.Withhold(strings.ToValidUTF8(text, "") + more)
}
