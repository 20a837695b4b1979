package model

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/model/memory"
	"github.com/windhover-sim/windhover/internal/sim/lang"
)

// The keys of a reply that stay in the worker and never reach the engine.
const (
	keyRequestView = "requestView"
	keyRecall      = "recall"
	keyPin         = "pin"
	keyUnpin       = "unpin"
	keyIntentions  = "intentions"
)

// TurnReject explains a turn that one bad action spoiled.
type TurnReject struct {
	FailedIndex   int       `json:"failedIndex"`
	FailedReason  string    `json:"failedReason"`
	ValidSiblings []Sibling `json:"validSiblings"`
}

// Sibling is a valid action that was dropped with a bad one.
type Sibling struct {
	Index   int    `json:"index"`
	Summary string `json:"summary"`
}

// invalid is a pass, never a stand-down: a model that cannot be read has not chosen to withdraw.
func invalid(reason string) agent.Capture {
	return (&agent.Failure{Outcome: agent.OutcomeInvalid, Reason: reason}).Capture()
}

// ReplyKind classifies a reply.
type ReplyKind string

// The kinds. Only a turn crosses to the engine; after any other the model may be asked again.
const (
	ReplyTurn        ReplyKind = "turn"
	ReplyRequestView ReplyKind = "requestView"
	ReplyRecall      ReplyKind = "recall"
	ReplyEscalate    ReplyKind = "escalate"
	ReplyInvalid     ReplyKind = "invalid"
)

// Moves says what a reply may be, beyond a turn.
type Moves struct {
	AllowRequestView bool `json:"allowRequestView"`
	AllowRecall      bool `json:"allowRecall"`
	AllowEscalation  bool `json:"allowEscalation"`
	// ManageOnly makes supersede an invalid action.
	ManageOnly bool `json:"manageOnly"`
}

// CheckAction refuses an action whose document or price does not parse.
func CheckAction(action agent.Action) error { return Moves{}.check(action) }

// RequestView asks to see the same frame through other panes.
type RequestView struct {
	View   string `json:"view"`
	Reason string `json:"reason"`
}

// AuthoringReply is a classified reply. Its kind says which fields are set.
type AuthoringReply struct {
	Kind    ReplyKind           `json:"kind"`
	Turn    agent.Turn          `json:"turn,omitzero"`
	Request RequestView         `json:"request,omitzero"`
	Recall  memory.FaultRequest `json:"recall,omitzero"`
	// Reason is what is wrong with an invalid reply, or what a watcher said in escalating.
	Reason string      `json:"reason,omitzero"`
	Reject *TurnReject `json:"reject,omitzero"`
	// Faults is all that is wrong with an invalid reply. Reason gives the first.
	Faults []string `json:"faults,omitempty"`

	scanned
	// view is nil in a request for the default panes.
	view *agent.View
	// wellFormed holds the actions that have no fault, of an invalid reply too.
	wellFormed []agent.Action
}

// ParseAuthoringReply reads a reply that may be one of the allowed moves instead of a turn.
func ParseAuthoringReply(reply string, moves Moves) AuthoringReply {
	parsed := AuthoringReply{scanned: scan(strings.ToValidUTF8(reply, "\uFFFD"))}
	err := parsed.err
	switch {
	case moves.AllowEscalation && strings.Contains(parsed.visible, escalationSentinel):
		parsed.Kind, parsed.Reason = ReplyEscalate, parsed.visible
		return parsed
	case err != nil:
	case parsed.answer.has(keyRequestView):
		parsed.Kind, err = ReplyRequestView, parsed.readViewRequest(moves)
	case parsed.answer.has(keyRecall):
		parsed.Kind, err = ReplyRecall, parsed.readRecall(moves)
	default:
		parsed.Kind, err = ReplyTurn, parsed.readTurn(moves)
	}
	if err != nil {
		parsed.reject(err)
	}
	return parsed
}

func (r *AuthoringReply) reject(err error) {
	r.Kind, r.Reason, r.Faults = ReplyInvalid, clip(err.Error(), 2*maxReasonBytes), agent.FaultsOf(err)
}

// has treats null as absent, since models write out the keys that they do not use.
func (m members) has(key string) bool { return m[key] != nil && m[key].Kind() != 'n' }

// alone refuses a request that comes with anything that would have to be applied.
func (m members) alone(key string) error {
	for _, other := range answerKeys {
		if other != key && other != "journal" && m.has(other) {
			return fmt.Errorf("the reply mixes %q with %q; send the request alone, and act once it is answered", key, other)
		}
	}
	return nil
}

func (r *AuthoringReply) readViewRequest(moves Moves) error {
	if !moves.AllowRequestView {
		return errors.New(`"requestView" is not a move here, or no more views can be had at this frame; reply with "actions"`)
	}
	if err := r.answer.alone(keyRequestView); err != nil {
		return err
	}
	var request struct {
		View   string  `json:"view"`
		Reason *string `json:"reason"`
	}
	if json.Unmarshal(r.answer[keyRequestView], &request) != nil || request.View == "" || request.Reason == nil {
		return errors.New(`"requestView" needs two strings: "view", such as "levels, tape 5m", and "reason"`)
	}
	r.Request = RequestView{View: request.View, Reason: *request.Reason}
	var err error
	if r.view, err = ParseView(request.View); err != nil {
		return fmt.Errorf("requestView: %w", err)
	}
	return nil
}

// ParseView reads the view that an agent asks for. It is nil for the word "default".
func ParseView(text string) (*agent.View, error) {
	if text == "default" {
		return nil, nil
	}
	view, err := lang.ParseView(text)
	if err != nil {
		return nil, err
	}
	return new(view.Agent()), nil
}

func (r *AuthoringReply) readRecall(moves Moves) error {
	if !moves.AllowRecall {
		return errors.New(`"recall" is not a move here, or no more can be recalled at this frame; reply with "actions"`)
	}
	if json.Unmarshal(r.answer[keyRecall], &r.Recall) != nil || r.Recall.ObjectID == "" || len(r.Recall.ObjectID) > agent.MaxNameBytes {
		return errors.New(`"recall" needs one "objectId", as in ` + exampleRecall)
	}
	return r.answer.alone(keyRecall)
}

func (r *AuthoringReply) readTurn(moves Moves) error {
	turn := maps.Clone(r.answer)
	for _, key := range []string{keyRequestView, keyRecall, keyPin, keyUnpin, keyIntentions} {
		delete(turn, key)
	}
	var data bytes.Buffer
	if err := json.MarshalWrite(&data, turn, json.Deterministic(true), jsontext.PreserveRawStrings(true)); err != nil {
		return err
	}
	decoded, err := agent.DecodeTurn(data.Bytes(), moves.check)
	r.wellFormed = decoded.Turn.Actions
	if bad, ok := errors.AsType[*agent.ActionError](err); ok {
		r.Reject = &TurnReject{FailedIndex: bad.Index, FailedReason: bad.Error()}
		for _, valid := range bad.Valid {
			r.Reject.ValidSiblings = append(r.Reject.ValidSiblings, Sibling{Index: valid.Index, Summary: describeAction(valid.Action)})
			r.wellFormed = append(r.wellFormed, valid.Action)
		}
	}
	r.Turn = decoded.Turn
	return err
}

// check catches here what the engine would answer with a stand-down or a lone refusal.
func (m Moves) check(action agent.Action) (err error) {
	switch {
	case action.Kind == agent.KindSupersede && m.ManageOnly:
		err = errors.New("a watcher may not replace the document; to have it changed, escalate")
	case action.Kind == agent.KindSupersede:
		_, err = lang.Parse(action.Document)
	case action.Kind == agent.KindPlaceOrder:
		_, err = lang.ParsePrice(action.Order.Price, action.Order.Right != "")
	}
	return err
}
