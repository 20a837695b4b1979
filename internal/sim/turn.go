package sim

import (
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/sim/engine"
	"github.com/windhover-sim/windhover/internal/sim/lang"
)

// Vantage is a moment at which the agent is asked for a turn.
type Vantage struct {
	Key    string
	Source agent.WakeSource
	TS     fixed.Time
}

type vantage struct {
	Vantage
	seq           int64
	reason        string
	sourceOrdinal int
	severity      agent.Severity
	view          *agent.View
	coalesced     int
	folded        []string
	asked         []agent.AskedWake
	// previous is the time of today's vantage before this one.
	previous fixed.Time
}

// pendingTurn is a turn that has been recorded and not yet applied.
type pendingTurn struct {
	seq      int64
	actions  []agent.Action
	returnAt fixed.Time
	// documents holds each supersede's parsed document, by the action's place.
	documents []*lang.Document
	// fault is why the turn was replaced by a stand-down, if it was. why is what the bus says of
	// a fault that the session itself found.
	fault string
	why   *bus.Why
}

// Vantage says which turn is needed.
func (s *Session) Vantage() Vantage { return s.vantage.Vantage }

func (s *Session) ask(v vantage) {
	s.engine.MoveTo(v.TS)
	wake := &bus.Wake{Key: v.Key, Source: v.Source, Reason: v.reason, Severity: v.severity, Coalesced: v.coalesced, Folded: v.folded}
	if !s.meta.Config.Mechanical() {
		wake.DayNet = s.DayNet()
	}
	v.seq = s.log(bus.Event{Type: bus.TypeWake, TS: v.TS, Wake: wake})
	s.vantage, s.phase = v, asking
}

// Answer records the turn for the vantage. Its actions are applied at once or, if it was
// measured, when the tape has run on for as long as the agent thought.
func (s *Session) Answer(capture agent.Capture) {
	if s.phase != asking {
		s.fail(errors.New("a turn was given that nobody had asked for"))
		return
	}
	v, journalKind := &s.vantage, bus.JournalAuthor
	if v.Source == agent.SourceClose {
		capture.Turn.Actions, capture.MeasuredMs, journalKind = nil, nil, bus.JournalDebrief
	}
	if !s.meta.Config.ClockHonest {
		capture.MeasuredMs = nil
	}
	s.engine.Seen()
	capture, s.pending = s.prepare(capture)
	s.pending.seq = s.log(bus.Event{Type: bus.TypeTurn, TS: v.TS, Cause: v.seq, Turn: &bus.Turn{Key: v.Key, Capture: capture, Why: s.pending.why}})
	if text := capture.Turn.Journal; text != "" {
		s.log(bus.Event{Type: bus.TypeJournal, TS: v.TS, Cause: s.pending.seq, Journal: &bus.Journal{Kind: journalKind, Text: text}})
	}
	switch {
	case v.Source == agent.SourceClose:
		s.phase = closing
	case capture.MeasuredMs != nil:
		s.deliberate(*capture.MeasuredMs)
	default:
		s.phase = trading
		s.apply(v.TS)
	}
}

// prepare gives the capture as the bus will hold it, so that a replay starts from the same
// value, and parses its documents. A turn with any fault becomes a stand-down.
func (s *Session) prepare(given agent.Capture) (agent.Capture, pendingTurn) {
	capture, err := s.asRecorded(given)
	if err != nil {
		capture = agent.Undecodable(err.Error())
		capture.MeasuredMs = given.MeasuredMs
	}
	turn := pendingTurn{actions: capture.Turn.Actions, documents: make([]*lang.Document, len(capture.Turn.Actions))}
	for i, action := range turn.actions {
		if action.Kind != agent.KindSupersede {
			continue
		}
		if turn.documents[i], err = s.parse(action.Document); err != nil {
			capture.Outcome, capture.Reason = agent.OutcomeInvalid, ""
			turn.actions, turn.fault = []agent.Action{agent.StandDown("")}, documentFault(i, err)
			turn.why = engine.FaultAt(bus.WhyBadDocument, err)
			turn.why.Count = int64(i)
			return capture, turn
		}
	}
	if capture.Outcome == agent.OutcomeInvalid && len(turn.actions) > 0 {
		turn.fault = capture.Reason
	}
	return capture, turn
}

// parse keeps the latest document, since a fixed plan is the same every day.
func (s *Session) parse(text string) (*lang.Document, error) {
	if s.parsed == nil || text != s.parsedText {
		document, err := lang.Parse(text)
		if err != nil {
			return nil, err
		}
		s.parsed, s.parsedText = document, text
	}
	return s.parsed, nil
}

// documentFault words the parser's error for the document of a turn's action.
func documentFault(action int, err error) string {
	return fmt.Sprintf("action[%d] supersede: %v", action, err)
}

// Explained returns a turn's capture with the cause of its outcome in words. For a fault in a
// document, which the bus gives only by its place, they are the parser's own.
func Explained(turn *bus.Turn) *agent.Capture {
	capture := turn.Capture
	capture.Reason = turn.Explanation()
	if why := turn.Why; why != nil && why.Code == bus.WhyBadDocument && why.Count >= 0 && why.Count < int64(len(turn.Turn.Actions)) {
		if _, err := lang.Parse(turn.Turn.Actions[why.Count].Document); err != nil {
			capture.Reason = documentFault(int(why.Count), err)
		}
	}
	return &capture
}

func (s *Session) asRecorded(given agent.Capture) (recorded agent.Capture, err error) {
	if err = given.Turn.Validate(); err != nil {
		return recorded, err
	}
	// Only text that is not UTF-8, and numbers, can come back from JSON otherwise.
	if len(given.Turn.Actions) == 0 || s.meta.Config.Mechanical() && utf8.ValidString(s.meta.Plan) {
		return given, nil
	}
	// Weights come back as they are, and no text of a rehearsal's target is recorded.
	if s.rehearsal && len(given.Turn.Actions) == 1 && given.Turn.Actions[0].Kind == agent.KindTarget {
		return given, nil
	}
	return throughJSON(given)
}

// throughJSON is apart because its result goes on the heap.
func throughJSON(given agent.Capture) (recorded agent.Capture, err error) {
	data, err := canon.Marshal(given)
	if err != nil {
		return recorded, errors.New("the turn holds a number that is not finite")
	}
	if err = json.Unmarshal(data, &recorded); err != nil {
		return recorded, errors.New("the turn holds a number that is out of range")
	}
	return recorded, recorded.Turn.Validate()
}

func (s *Session) deliberate(measuredMs int64) {
	const longestMs = 365 * 24 * 60 * 60 * 1000
	if measuredMs < 0 || measuredMs > longestMs {
		s.fail(fmt.Errorf("turn %s has a thinking time of %d ms, which no clock measured", s.vantage.Key, measuredMs))
		return
	}
	v, bufferMs := &s.vantage, *s.meta.Config.LatencyBufferMs
	s.phase, s.pending.returnAt = deliberating, v.TS.Add(time.Duration(measuredMs+bufferMs)*time.Millisecond)
	s.log(bus.Event{Type: bus.TypeDeliberation, TS: v.TS, Cause: s.pending.seq, Deliberation: &bus.Deliberation{
		MeasuredMs: measuredMs, BufferMs: bufferMs, ReturnTS: s.pending.returnAt, WakeSeq: v.seq,
	}})
}

// endDeliberation applies the turn at its return time, and then catches the agent up on the
// wakes that it missed while it thought.
func (s *Session) endDeliberation(t fixed.Time) {
	s.phase = trading
	s.engine.MoveTo(t)
	if t == s.day.Close {
		for _, action := range s.pending.actions {
			s.engine.Refuse(action.Kind, codeAfterClose, &bus.Why{Code: bus.WhyAfterClose}, s.pending.seq)
		}
		return
	}
	missed, catchUp := s.wakes.missed(t)
	s.apply(t)
	if catchUp {
		s.ask(s.wakes.catchUp(t, missed))
	}
}
