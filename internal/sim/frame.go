package sim

import (
	"slices"
	"time"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/sim/fence"
	"github.com/windhover-sim/windhover/internal/sim/market"
)

// Frame builds what the agent may know at the vantage. Building it changes nothing.
func (s *Session) Frame() agent.Frame {
	v, day, wakes := &s.vantage, s.day, &s.wakes
	clock, sinceOpen := day.ClockText(v.TS), v.TS.Sub(day.Open)
	frame := agent.Frame{
		Key: v.Key, WakeOrdinal: wakes.total - 1, WakeIndex: wakes.today,
		WakeSource: v.Source, WakeSourceOrdinal: v.sourceOrdinal, WakeReason: v.reason,
		ClockET: clock, SinceOpenMs: sinceOpen.Milliseconds(), ElapsedMs: (s.elapsed + sinceOpen).Milliseconds(),
		Severity: v.severity, Deadline: agent.Deadline{MinutesToClose: s.minutesTo(day.Close)},
		DataHealth:  agent.DataHealth{AsOfClockET: clock},
		Attention:   agent.Attention{WakesRemaining: new(wakes.budget - wakes.spent), Coalesced: v.coalesced},
		Fills:       s.engine.Fills(),
		SinceLastMs: v.TS.Sub(v.previous).Milliseconds(), Asked: slices.Clone(v.asked), Account: s.account(),
	}
	switch v.Source {
	case agent.SourceOpen:
		frame.WakeOrdinal = -1
	case agent.SourceClose:
		frame.WakeOrdinal, frame.WakeIndex = wakes.total, wakes.today+1
	}
	if hours := day.OtherHours; hours.Name != "" {
		frame.Session = &agent.Session{Name: hours.Name, Clock: hours.City(), Hours: hours.Span()}
	}
	if s.meta.Days > 1 {
		frame.SessionOrdinal = new(s.days - 1)
	}
	if next := wakes.next(); next < day.Close && v.Source != agent.SourceClose {
		frame.Deadline.MinutesToNextWake = s.minutesTo(next)
	}
	if v.view != nil {
		frame.View = &agent.View{Name: v.view.Name, Budget: v.view.Budget, Panes: slices.Clone(v.view.Panes)}
	}
	var shares []*market.Book
	symbols := s.symbols()
	frame.News = s.news(symbols)
	for _, symbol := range symbols {
		pane := s.market(symbol, &frame.DataHealth)
		if book := day.Underlying(symbol, v.TS-1); book != nil && pane.Tradable {
			shares = append(shares, book)
		}
		frame.Markets = append(frame.Markets, pane)
	}
	s.addOthers(&frame, symbols)
	s.addSignals(&frame, symbols)
	frame.Kernel = s.engine.Kernel(shares)
	withholdDates(&frame)
	return frame
}

func (s *Session) account() *agent.Account {
	j := &s.meta.Judge
	account := &agent.Account{
		Margin: j.Account == bus.MarginAccount, DayLoss: j.DayLoss,
		FeeShare: j.FeeShare, FeeContract: j.FeeContract, FeeFuture: j.FeeFuture, FeeRate: j.FeeRate, FeeMin: j.FeeMin,
		Fill: j.Fill, OrderLatencyMs: j.OrderLatencyMs, MaxParticipation: j.MaxParticipation, ClockHonest: s.meta.Config.ClockHonest,
	}
	if account.Margin {
		account.ShareLeverage, account.CryptoLeverage, account.OvernightLeverage = j.ShareLeverage(), j.CryptoLeverage(), j.OvernightLeverage
	}
	return account
}

func (s *Session) minutesTo(t fixed.Time) *int { return new(int(t.Sub(s.vantage.TS) / time.Minute)) }

// symbols picks a frame's underlyings: what the agent is involved in, what it may trade, then the rest.
func (s *Session) symbols() []string {
	symbols, listed := s.engine.Held(), s.engine.Listed()
	for _, name := range s.meta.Judge.Mandate {
		if chain := s.day.Chain(name, listed); chain != nil {
			name = chain.Underlying
		} else if s.day.Underlying(name, listed) == nil {
			continue
		}
		symbols = append(symbols, name)
	}
	symbols = append(symbols, s.day.Underlyings(listed, agent.MaxMarkets)...)
	for _, root := range symbols {
		if s.day.Underlying(root+"+1", listed) != nil {
			symbols = append(symbols, root+"+1")
		}
	}
	var chosen []string
	for _, symbol := range symbols {
		if len(chosen) < agent.MaxMarkets && !slices.Contains(chosen, symbol) {
			chosen = append(chosen, symbol)
		}
	}
	return chosen
}

// withholdDates fences each text that can echo the agent's own. A wake's reason was fenced when it was raised.
func withholdDates(frame *agent.Frame) {
	withhold := func(texts ...*string) {
		for _, text := range texts {
			*text = fence.Withhold(*text)
		}
	}
	kernel := &frame.Kernel
	if frame.View != nil {
		withhold(&frame.View.Name)
	}
	for _, fills := range [...][]agent.Fill{frame.Fills, kernel.Fills} {
		for i := range fills {
			withhold(&fills[i].Plan)
		}
	}
	for i := range kernel.Positions {
		withhold(&kernel.Positions[i].Plan)
	}
	for i := range kernel.Resting {
		withhold(&kernel.Resting[i].Plan)
	}
	for i := range kernel.Waiting {
		withhold(&kernel.Waiting[i].Instrument)
	}
	for i := range kernel.Plans {
		withhold(&kernel.Plans[i].Name, &kernel.Plans[i].Reason)
		for j := range kernel.Plans[i].Trigger {
			withhold(&kernel.Plans[i].Trigger[j].Series)
		}
	}
	for i := range kernel.Notices {
		withhold(&kernel.Notices[i].Plan, &kernel.Notices[i].Detail)
	}
}
