package model

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/windhover-sim/windhover/internal/agents/model/memory"
	"github.com/windhover-sim/windhover/internal/sim/fence"
)

const (
	// maxEdits bounds each of a reply's lists of changes to its memory.
	maxEdits = 32
	// maxComplaints bounds the refused changes that a model is told about.
	maxComplaints = 4
)

// editor applies a turn's changes to the agent's pins and intentions. A change that is refused
// costs the turn nothing, since memory never reaches the engine; the model is told at its next wake.
type editor struct {
	*session
	by         string
	nowMs      int64
	events     []memory.Event
	complaints []string
}

type pinEdit struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

type intentionEdit struct {
	ID          string            `json:"id"`
	Description string            `json:"description"`
	Status      memory.TaskStatus `json:"status"`
}

func (e *editor) apply(answer members) {
	each(e, answer, keyUnpin, `["id"]`, e.unpin)
	each(e, answer, keyPin, `[{"id":"...","text":"..."}]`, e.pin)
	each(e, answer, keyIntentions, `[{"id":"...","description":"...","status":"pending"}]`, e.intend)
}

// each applies a list of changes. One change may stand without its list.
func each[T any](e *editor, answer members, key, shape string, apply func(T) error) {
	if !answer.has(key) {
		return
	}
	list := answer[key]
	if list.Kind() != '[' {
		list = jsontext.Value("[" + string(list) + "]")
	}
	var edits []T
	if json.Unmarshal(list, &edits) != nil || len(edits) > maxEdits {
		e.complaints = append(e.complaints, fmt.Sprintf("%q must be a list of at most %d, like %s", key, maxEdits, shape))
		return
	}
	for i, edit := range edits {
		if err := apply(edit); err != nil {
			e.complaints = append(e.complaints, fmt.Sprintf("%s[%d] %v", key, i, err))
		}
	}
}

func (e *editor) unpin(id string) error {
	rest := without(e.state.Pins, id)
	if len(rest) == len(e.state.Pins) {
		return errors.New("names no pin")
	}
	e.state.Pins = rest
	return nil
}

func (e *editor) pin(edit pinEdit) error {
	if err := e.admit(keyPin, edit.ID, edit.Text); err != nil {
		return err
	}
	if strings.TrimSpace(edit.Text) == "" || len(edit.Text) > memory.MaxPinBytes {
		return fmt.Errorf(`needs a "text" of at most %d bytes`, memory.MaxPinBytes)
	}
	pins := append(without(e.state.Pins, edit.ID), memory.Pin{ID: edit.ID, Text: edit.Text, PinnedBy: e.by})
	if size := sumTokens(pinParts(pins)); size > e.pinCap || len(pins) > memory.MaxPins {
		e.events = append(e.events, memory.Event{ObjectID: pinID(edit.ID), Reason: memory.ReasonPinCap})
		return fmt.Errorf("would make %d pins of %d tokens, and the limits are %d and %d; unpin or shorten one", len(pins), size, memory.MaxPins, e.pinCap)
	}
	e.state.Pins = pins
	return nil
}

func (e *editor) intend(edit intentionEdit) error {
	if err := e.admit(keyIntentions, edit.ID, edit.Description); err != nil {
		return err
	}
	if edit.Status == "" {
		edit.Status = memory.Pending
	}
	agenda, err := e.state.With(edit.ID, edit.Description, edit.Status, e.nowMs)
	if err != nil {
		return err
	}
	// Intentions are a required part of every prompt, so without a cap a model could stop its own run.
	if size := agendaPart(agenda).count(); size > e.intentionCap && size > agendaPart(e.state.Agenda).count() {
		return fmt.Errorf("would make your intentions %d tokens, and the limit is %d; finish or shorten one", size, e.intentionCap)
	}
	e.state.Agenda = agenda
	return nil
}

func (e *editor) admit(key, id, text string) error {
	// The event names the key alone, since the id may be where the secret is.
	if event, ok := memory.SecretScan(heldSecret).Admit(key, id+"\n"+text); !ok {
		e.events = append(e.events, event)
		return errors.New("holds something shaped like a credential")
	}
	if id == "" || len(id) > memory.MaxIDBytes || id != oneLine(id) || fence.Leaks(id) {
		return fmt.Errorf(`needs an "id": one line of at most %d bytes, with no date`, memory.MaxIDBytes)
	}
	return nil
}

func (e *editor) notice() string {
	if len(e.complaints) == 0 {
		return ""
	}
	return "Your last turn was applied, but these changes to your memory were not kept:\n" +
		quote(undated(strings.Join(e.complaints[:min(len(e.complaints), maxComplaints)], "\n")))
}

func without(pins []memory.Pin, id string) []memory.Pin {
	return slices.DeleteFunc(slices.Clone(pins), func(pin memory.Pin) bool { return pin.ID == id })
}
