package agent

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MaxReplyBytes bounds the JSON of one reply. It leaves room for a full turn with its text escaped.
const MaxReplyBytes = 1 << 20

// Reply is a decoded answer: the turn, and what came with it that is never graded.
type Reply struct {
	Turn Turn
	// Key is the wake that the agent says it is answering, if it says so.
	Key string
	// Usage and CostUSD are the agent's own account of its spending, as it wrote them.
	Usage, CostUSD jsontext.Value
	// DeclinesHistory is set by "history": false, with which a program asks never to be sent its earlier turns.
	DeclinesHistory bool
}

// IndexedAction is an action with its place in the list that the agent wrote.
type IndexedAction struct {
	Index  int
	Action Action
}

// ActionError rejects a whole turn because of one action.
type ActionError struct {
	// Index is that of the bad action.
	Index int
	Err   error
	// Valid holds the sound actions that were dropped with it.
	Valid []IndexedAction
}

func (e *ActionError) Error() string { return fmt.Sprintf("action[%d] %v", e.Index, e.Err) }
func (e *ActionError) Unwrap() error { return e.Err }

// Faults is all that is wrong with a reply that has several faults. Its text is that of the first.
type Faults []error

func (f Faults) Error() string   { return f[0].Error() }
func (f Faults) Unwrap() []error { return f }

// FaultsOf spells each fault that an error of DecodeTurn stands for.
func FaultsOf(err error) (texts []string) {
	faults, several := errors.AsType[Faults](err)
	if !several {
		faults = Faults{err}
	}
	for _, fault := range faults {
		texts = append(texts, fault.Error())
	}
	return texts
}

func (f Faults) err() error {
	switch len(f) {
	case 0:
		return nil
	case 1:
		return f[0]
	}
	return f
}

// ErrNoActions rejects a reply whose "actions" is no list, or that holds nothing but remarks.
// The Reply still holds the journal, which is all that the close needs.
var ErrNoActions = errors.New(`the reply needs "actions", a list; to pass, send {"actions":[]}`)

// kindPass is an action that does nothing. It is dropped in decoding.
const kindPass = "pass"

// Only the driver keeps tape time. An agent that could set these would choose its own latency.
var driverOwnedFields = []string{
	"measuredMs", "measured_ms", "bufferMs", "buffer_ms", "costMs", "cost_ms",
	"returnTs", "return_ts", "wakeSeq", "wake_seq", "deliberation",
}

// Fields that echo the request or comment on the turn cannot be meant as orders, so they are let
// pass. Any other unknown field may be a misspelling.
var ignoredFields = []string{
	"op", "session", "version", "configId",
	"analysis", "comment", "confidence", "debug", "note", "notes", "rationale", "reason", "reasoning", "thinking", "thought", "thoughts",
}

// DecodeTurn reads one JSON object as a turn, and repairs nothing. The error holds an *ActionError
// for each action that is at fault, in Faults if there are several; each check may refuse an otherwise valid action. Errors are graded,
// so they depend only on the data. Even with an error, the Reply holds the spending that was read.
func DecodeTurn(data []byte, checks ...func(Action) error) (Reply, error) {
	if len(data) > MaxReplyBytes {
		return Reply{}, fmt.Errorf("the reply is longer than %d MiB", MaxReplyBytes>>20)
	}
	turn, err := readObject(bytes.TrimSpace(data), "the reply")
	if err != nil {
		return Reply{}, err
	}
	reply := Reply{Usage: turn.take("usage"), CostUSD: turn.take("costUsd")}
	turn.text("key", &reply.Key)
	if reply.DeclinesHistory = turn.members["history"].Kind() == 'f'; reply.DeclinesHistory {
		turn.take("history")
	}
	for _, name := range driverOwnedFields {
		if _, set := turn.members[name]; set {
			return reply, fmt.Errorf("the reply sets %q, but only the driver keeps time", name)
		}
	}
	// A line that a program logs, such as {"debug":"..."}, must not pass for its turn.
	onlyRemarks := false
	for _, name := range ignoredFields {
		onlyRemarks = turn.take(name) != nil || onlyRemarks
	}
	var journal, kind string
	onlyRemarks = !turn.text("journal", &journal) && onlyRemarks
	turn.text("kind", &kind)
	raw := turn.take("actions")
	if kind != "" && (kind != kindPass || raw != nil) {
		return reply, errors.New(`the reply is an action, not a turn; wrap it as {"actions":[...]}`)
	}
	var faults Faults
	if err := turn.finish(`"actions" and "journal"`); err != nil {
		faults = append(faults, err)
	}
	var list []jsontext.Value
	switch {
	case raw == nil && onlyRemarks && kind == "", raw != nil && json.Unmarshal(raw, &list) != nil:
		if len(faults) == 0 {
			reply.Turn.Journal = journal
			return reply, ErrNoActions
		}
		return reply, faults.err()
	case len(list) > MaxActions:
		return reply, fmt.Errorf("the turn has %d actions; the limit is %d", len(list), MaxActions)
	}
	actions, rejected := decodeActions(list, checks)
	if err := append(faults, rejected...).err(); err != nil {
		return reply, err
	}
	decoded := Turn{Actions: actions, Journal: journal}
	if err := decoded.Validate(); err != nil {
		return reply, err
	}
	reply.Turn = decoded
	return reply, nil
}

func decodeActions(list []jsontext.Value, checks []func(Action) error) (actions []Action, rejected Faults) {
	var valid []IndexedAction
	var bad []*ActionError
	actions = make([]Action, 0, len(list))
	for i, raw := range list {
		if action, err := decodeAction(raw, checks); err != nil {
			bad = append(bad, &ActionError{Index: i, Err: err})
		} else if action.Kind != kindPass {
			actions, valid = append(actions, action), append(valid, IndexedAction{i, action})
		}
	}
	for _, fault := range bad {
		fault.Valid, rejected = valid, append(rejected, fault)
	}
	return actions, rejected
}

func decodeAction(raw jsontext.Value, checks []func(Action) error) (Action, error) {
	var a Action
	o, err := readObject(raw, "it")
	if err != nil {
		return a, errors.New(`must be an object with a "kind"`)
	}
	if o.text("kind", (*string)(&a.Kind)); a.Kind == "" {
		return a, errors.New(`needs a "kind", such as "placeOrder"`)
	}
	// Any action may explain itself: words change nothing that the engine does.
	o.text("note", &a.Note)
	o.text("reason", &a.Reason)
	var fields string
	switch a.Kind {
	case KindSupersede:
		fields = `"document" and "note"`
		o.text("document", &a.Document)
	case KindScheduleWake:
		fields = `"at", "reason" and "view"`
		o.text("view", &a.View)
		a.At = o.wakeAt()
	case KindPlaceOrder:
		fields = `"order" and "note"`
		a.Order = o.order()
	case KindTarget:
		fields = `"weights" and "note"`
		a.Weights = o.weights()
	case KindCancelOrder:
		fields = `"ref" and "note"`
		o.textOrNumber("ref", &a.Ref)
	case KindFlatten:
		fields = `"instrument" and "note"`
		o.text("instrument", &a.Instrument)
	case KindStandDown, kindPass:
		fields = `"reason"`
	default:
		return a, a.Validate()
	}
	if err := o.finish(fields); err != nil {
		return a, fmt.Errorf("%s: %w", a.Kind, err)
	}
	if a.Kind == kindPass {
		return a, nil
	}
	if err := a.Validate(); err != nil {
		return a, err
	}
	for _, check := range checks {
		if err := check(a); err != nil {
			return a, fmt.Errorf("%s: %w", a.Kind, err)
		}
	}
	return a, nil
}

// wakeAt checks only the types. A time that cannot be resolved refuses that action alone, later.
func (o *object) wakeAt() *WakeAt {
	var at WakeAt
	inner := o.child("at")
	if inner == nil {
		return nil
	}
	inner.text("kind", &at.Kind)
	inner.text("clockET", &at.ClockET)
	inner.number("minutes", "a number", &at.Minutes)
	o.fail(inner.finish(`"kind" and either "minutes" or "clockET"`))
	return &at
}

func (o *object) order() *OrderIntent {
	var order OrderIntent
	inner := o.child("order")
	if inner == nil {
		return nil
	}
	inner.text("side", (*string)(&order.Side))
	inner.text("instrument", &order.Instrument)
	inner.text("right", &order.Right)
	inner.textOrNumber("price", &order.Price)
	inner.number("qty", "a number", (*float64)(&order.Qty))
	var dte int64
	if inner.whole("dte", &dte) {
		order.DTE = new(int(max(-1, min(dte, 1<<30))))
	}
	var strike string
	// A zero strike would read as none, and turn a mistaken option order into one for shares.
	if inner.textOrNumber("strike", &strike) && (order.Strike.UnmarshalText([]byte(strike)) != nil || order.Strike == 0) {
		inner.fail(errors.New(`"strike" must be a positive number`))
	}
	var value string
	if inner.textOrNumber("value", &value) && order.Value.UnmarshalText([]byte(toTheCent(value))) != nil {
		inner.fail(errors.New(`"value" must be a positive number of dollars`))
	}
	o.fail(inner.finish(`"side", "instrument", "qty" or "value", "price", "strike", "right" and "dte"`))
	return &order
}

// toTheCent rounds an amount that a program has worked out, such as a third of its equity.
func toTheCent(amount string) string {
	if dollars, err := strconv.ParseFloat(amount, 64); err == nil {
		return strconv.FormatFloat(dollars, 'f', 2, 64)
	}
	return amount
}

func (o *object) weights() map[string]float64 {
	inner := o.child("weights")
	if inner == nil {
		return nil
	}
	weights := make(map[string]float64, len(inner.members))
	for _, symbol := range slices.Sorted(maps.Keys(inner.members)) { //nolint:forbidigo // sorted
		var weight float64
		// A null may be an unknown that a program worked out, and must not be taken for flat.
		if !inner.number(symbol, "a number", &weight) || len(inner.faults) > 0 {
			o.fail(fmt.Errorf("the weight of %.40q must be a number, such as 0.5 for half of the equity", symbol))
			return nil
		}
		weights[symbol] = weight
	}
	return weights
}
