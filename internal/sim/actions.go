package sim

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/sim/engine"
	"github.com/windhover-sim/windhover/internal/sim/lang"
)

// Why the session refused an action, or a whole turn.
const (
	codeAfterClose  = "after-close"
	codeBadTime     = "bad-time"
	codeBadView     = "bad-view"
	codeInvalidTurn = "invalid-turn"
)

// apply carries out the pending turn's actions in order, at time t.
func (s *Session) apply(t fixed.Time) {
	e, turn := s.engine, &s.pending
	if turn.fault != "" {
		e.Tell(codeInvalidTurn, "the turn became a stand-down: "+turn.fault)
	}
	for i, action := range turn.actions {
		switch action.Kind {
		case agent.KindSupersede:
			e.Supersede(turn.documents[i], e.Accept(action.Kind, "", turn.seq))
		case agent.KindStandDown:
			e.DropUnsent("")
			e.Supersede(&lang.Document{}, e.Accept(action.Kind, action.Reason, turn.seq))
		case agent.KindScheduleWake:
			s.schedule(action, t)
		case agent.KindPlaceOrder:
			e.PlaceOrder(action.Order, turn.seq)
		case agent.KindTarget:
			e.Target(action.Weights, turn.seq)
		case agent.KindCancelOrder:
			e.CancelOrder(action.Ref, turn.seq)
		case agent.KindFlatten:
			e.Flatten(action.Instrument, turn.seq)
		}
	}
	s.wakes.raiseAll(e.Raised())
}

func (s *Session) schedule(action agent.Action, now fixed.Time) {
	cause := s.pending.seq
	at, why := s.wakeTime(action.At, now)
	if why != nil {
		s.engine.Refuse(action.Kind, codeBadTime, why, cause)
		return
	}
	view, found := s.view(action, cause)
	if !found {
		return
	}
	s.engine.Accept(action.Kind, s.day.ClockText(at), cause)
	s.wakes.raise(engine.Raise{At: at, Source: agent.SourceAgent, Reason: action.Reason, Severity: agent.Routine, View: view, Turn: s.vantage.Key})
}

func (s *Session) wakeTime(at *agent.WakeAt, now fixed.Time) (t fixed.Time, why *bus.Why) {
	switch at.Kind {
	case agent.KindInMinutes:
		milliseconds := fixed.Product(max(0, min(at.Minutes, 24*60)), 60_000) + 0.5
		t = now.Add(time.Duration(milliseconds) * time.Millisecond)
	case agent.KindAtClockET:
		clock, ok := instrument.ParseClock(at.ClockET)
		if !ok {
			return 0, &bus.Why{Code: bus.WhyBadClock, Names: []string{at.ClockET}}
		}
		t = s.day.At(clock)
	default:
		return 0, &bus.Why{Code: bus.WhyBadTimeKind, Names: []string{at.Kind}}
	}
	switch {
	case t <= now:
		return 0, &bus.Why{Code: bus.WhyTimePast, Names: []string{s.day.ClockText(now)}}
	case t >= s.day.Close:
		return 0, &bus.Why{Code: bus.WhyTimeLate, Names: []string{s.day.ClockText(s.day.Close)}}
	}
	return t, nil
}

// view finds a standing VIEW by name, or parses one, or else refuses the action. The view is fixed
// now, whatever the document later becomes.
func (s *Session) view(action agent.Action, cause int64) (view *agent.View, found bool) {
	words := strings.Fields(action.View)
	switch {
	case len(words) == 0:
		return nil, true
	case len(words) > 1:
	case s.engine.View(words[0]) != nil:
		return s.engine.View(words[0]), true
	case !slices.Contains(agent.PaneIDs(), agent.PaneID(words[0])) && !strings.Contains(words[0], ","):
		s.engine.Refuse(action.Kind, codeBadView, &bus.Why{Code: bus.WhyNoView, Names: []string{fmt.Sprintf("%.40s", words[0])}}, cause)
		return nil, false
	}
	parsed, err := lang.ParseView(action.View)
	if err != nil {
		s.engine.RefuseText(action.Kind, codeBadView, bus.WhyBadView, err, cause)
		return nil, false
	}
	return new(parsed.Agent()), true
}
