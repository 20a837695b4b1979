package bus

import (
	"reflect"
	"slices"
	"strconv"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/fixed"
)

// encoder writes events as canonical JSON. A sweep writes millions, so the payloads that come every day
// name their members here, in canonical order, where reflection would cost more than making them did.
type encoder struct {
	text []byte
	err  error
	// lastTurn is the latest turn, and lastTurnText its JSON. A fixed plan gives the same one each morning.
	lastTurn     agent.Turn
	lastTurnText []byte
	// Most events share their time with the one before.
	lastTime     fixed.Time
	lastTimeText []byte
}

// appendEvent appends the event's line without a newline.
func (w *encoder) appendEvent(lines []byte, e *Event) ([]byte, error) {
	w.text, w.err = lines, nil
	w.open("")
	anyValue(w, `"adjustment":`, e.Adjustment)
	w.optionalNumber(`"cause":`, float64(e.Cause))
	w.control(e.Control)
	anyValue(w, `"deliberation":`, e.Deliberation)
	anyValue(w, `"history":`, e.History)
	anyValue(w, `"journal":`, e.Journal)
	anyValue(w, `"meta":`, e.Meta)
	anyValue(w, `"open":`, e.Open)
	w.order(e.Order)
	w.plan(e.Plan)
	anyValue(w, `"posting":`, e.Posting)
	w.text = appendLink(w.text, Chain{e.Seq, e.Prev})
	w.settle(e.Settle)
	w.time(`"ts":`, e.TS)
	w.turn(e.Turn)
	w.string(`"type":`, string(e.Type))
	w.wake(e.Wake)
	w.close()
	lines, w.text = w.text[:len(w.text)-1], nil
	return lines, w.err
}

// linkStart begins the two members that follow from an event's place on its bus.
const linkStart = `"prev":"`

func appendLink(text []byte, at Chain) []byte {
	text, _ = at.Head.AppendText(append(text, linkStart...)) // it never fails
	return append(strconv.AppendInt(append(text, `","seq":`...), at.Count, 10), ',')
}

func (w *encoder) control(c *Control) {
	if c == nil {
		return
	}
	w.open(`"control":`)
	w.string(`"action":`, c.Action)
	w.optionalString(`"code":`, c.Code)
	w.optionalString(`"detail":`, c.Detail)
	anyValue(w, `"why":`, c.Why)
	w.close()
}

func (w *encoder) order(o *Order) {
	if o == nil {
		return
	}
	w.open(`"order":`)
	w.flag(`"assumed":`, o.Assumed)
	w.optionalTime(`"at":`, o.At)
	w.optionalString(`"code":`, o.Code)
	w.optionalString(`"detail":`, o.Detail)
	w.optionalAmount(`"fee":`, o.Fee)
	w.string(`"instrument":`, o.Instrument)
	w.optionalString(`"kind":`, string(o.Kind))
	w.optionalNumber(`"left":`, float64(o.Left))
	anyList(w, `"legs":`, o.Legs)
	w.optionalString(`"liquidity":`, string(o.Liquidity))
	w.flag(`"market":`, o.Market)
	w.optionalNumber(`"multiplier":`, float64(o.Multiplier))
	w.flag(`"oversized":`, o.Oversized)
	w.string(`"plan":`, o.Plan)
	w.optionalAmount(`"price":`, fixed.Money(o.Price))
	w.number(`"qty":`, float64(o.Qty))
	w.optionalString(`"ref":`, o.Ref)
	w.string(`"role":`, string(o.Role))
	w.string(`"side":`, string(o.Side))
	w.string(`"status":`, string(o.Status))
	w.optionalString(`"type":`, string(o.Type))
	w.flag(`"uncapped":`, o.Uncapped)
	anyValue(w, `"why":`, o.Why)
	w.close()
}

func (w *encoder) plan(p *Plan) {
	if p == nil {
		return
	}
	w.open(`"plan":`)
	w.string(`"name":`, p.Name)
	w.optionalString(`"reason":`, p.Reason)
	w.string(`"state":`, string(p.State))
	anyValue(w, `"why":`, p.Why)
	w.close()
}

func (w *encoder) settle(s *Settle) {
	if s == nil {
		return
	}
	w.open(`"settle":`)
	w.open(`"drawdown":`)
	w.amount(`"amount":`, s.Drawdown.Amount)
	w.optionalTime(`"ts":`, s.Drawdown.TS)
	w.close()
	anyValue(w, `"expected":`, s.Expected)
	w.amount(`"fees":`, s.Fees)
	w.flag(`"final":`, s.Final)
	w.amount(`"gross":`, s.Gross)
	if anyList(w, `"marks":`, s.Marks); len(s.Marks) == 0 {
		w.raw(`"marks":`, []byte("[]"))
	}
	w.amount(`"net":`, s.Net)
	w.open(`"tape":`)
	w.number(`"events":`, float64(s.Tape.Events))
	w.string(`"fidelity":`, s.Tape.Fidelity)
	w.hash(`"id":`, &s.Tape.ID)
	w.flag(`"masked":`, s.Tape.Masked)
	anyList(w, `"parts":`, s.Tape.Parts)
	w.flag(`"synthetic":`, s.Tape.Synthetic)
	w.close()
	w.close()
}

func (w *encoder) turn(t *Turn) {
	if t == nil {
		return
	}
	w.open(`"turn":`)
	w.string(`"key":`, t.Key)
	anyValue(w, `"measuredMs":`, t.MeasuredMs)
	w.string(`"outcome":`, string(t.Outcome))
	w.optionalString(`"reason":`, t.Reason)
	if w.lastTurnText == nil || !reflect.DeepEqual(&t.Turn, &w.lastTurn) {
		w.lastTurn = agent.Turn{Actions: slices.Clone(t.Turn.Actions), Journal: t.Turn.Journal}
		w.lastTurnText = w.marshal(t.Turn)
	}
	w.raw(`"turn":`, w.lastTurnText)
	anyValue(w, `"why":`, t.Why)
	w.close()
}

func (w *encoder) wake(k *Wake) {
	if k == nil {
		return
	}
	w.open(`"wake":`)
	w.optionalNumber(`"coalesced":`, float64(k.Coalesced))
	w.optionalAmount(`"day_net":`, k.DayNet)
	anyList(w, `"folded":`, k.Folded)
	w.string(`"key":`, k.Key)
	w.optionalString(`"reason":`, k.Reason)
	w.string(`"severity":`, string(k.Severity))
	w.string(`"source":`, string(k.Source))
	w.close()
}
