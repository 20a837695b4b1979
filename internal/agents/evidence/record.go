// Package evidence is the ungraded record of a run: what the agent saw and said at each wake,
// and what that cost.
package evidence

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/agents/model/llm"
	"github.com/windhover-sim/windhover/internal/agents/model/memory"
	"github.com/windhover-sim/windhover/internal/files/stamp"
	"github.com/windhover-sim/windhover/streams"
)

// Version is the layout of a Record. A reader refuses a newer one.
const Version = 1

// Record is one wake. Its size does not depend on how many came before it.
type Record struct {
	Version int `json:"version"`
	// Index counts the run's turns from zero, briefings and the close included.
	Index   int           `json:"index"`
	Key     string        `json:"key"`
	Frame   agent.Frame   `json:"frame"`
	Capture agent.Capture `json:"capture"`
	Detail
	// Abandoned holds the calls of earlier attempts at this wake, which a fault ended. They were paid for.
	Abandoned []Call `json:"abandoned,omitempty"`
	// Prev and Hash place the record on the run's Chain.
	Prev canon.Hash `json:"prev"`
	Hash canon.Hash `json:"hash"`
}

// Detail is the part of a Record that an adapter supplies.
type Detail struct {
	// Text is the frame as it was rendered.
	Text string `json:"text,omitzero"`
	// Calls holds each exchange with a model, in order, or the one with a program.
	Calls  []Call `json:"calls,omitempty"`
	Stderr string `json:"stderr,omitzero"`
	// Stray is a program's output other than its turn.
	Stray string `json:"stray,omitzero"`
	// Error is the whole cause of a lost turn. Unlike the graded reason it may name hosts and time limits.
	Error string `json:"error,omitzero"`
}

// Why an agent was asked again at one wake.
const (
	PurposeRepair     = "repair"
	PurposeView       = "view"
	PurposeRecall     = "recall"
	PurposeEscalation = "escalation"
)

// Call is one exchange with a model or a program.
type Call struct {
	// Seat is strategist or watcher, on a run with both.
	Seat string `json:"seat,omitzero"`
	// Purpose is empty for a wake's first call.
	Purpose string `json:"purpose,omitzero"`
	// Model is the one that really answered.
	Model string `json:"model,omitzero"`
	// Prompt is nil for a program, which is sent the Record's frame and text.
	Prompt *Prompt `json:"prompt,omitzero"`
	// Context accounts for what the prompt held. With no Prompt, it did not fit and was never sent.
	Context *memory.Receipt `json:"context,omitzero"`
	// Reply is the answer as it was written.
	Reply     string `json:"reply,omitzero"`
	Reasoning string `json:"reasoning,omitzero"`
	// Stop is the provider's reason for ending the reply.
	Stop string `json:"stop,omitzero"`
	// Wire is the provider's own answer, scrubbed, when the reply is empty or not whole.
	Wire string `json:"wire,omitzero"`
	// Usage is nil if none was reported. RawUsage is the report in its author's own shape.
	Usage    *llm.Usage     `json:"usage,omitzero"`
	RawUsage jsontext.Value `json:"rawUsage,omitzero"`
	// Cost is nil if it is unknown, which is not the same as free.
	Cost      *llm.Cost `json:"costUsd,omitzero"`
	LatencyMs int64     `json:"latencyMs,omitzero"`
	// Retries counts the attempts that the provider failed. LatencyMs includes the waits between them.
	Retries int    `json:"retries,omitzero"`
	Error   string `json:"error,omitzero"`
}

// Prompt is what a model was sent, less what the same seat's previous call already holds.
type Prompt struct {
	// Hash is that of the whole prompt.
	Hash canon.Hash `json:"hash"`
	// System is empty if it is unchanged.
	System string `json:"system,omitzero"`
	// Kept counts the leading messages that are shared with the previous call. Messages follow them.
	Kept     int       `json:"kept"`
	Messages []Message `json:"messages"`
}

// Message is one entry of a conversation.
type Message struct {
	// Role is user or assistant.
	Role    string `json:"role"`
	Content string `json:"content"`
}

// Marshal returns the record as one line of JSON, without the newline.
func (r *Record) Marshal() ([]byte, error) { return json.Marshal(r, jsontext.AllowInvalidUTF8(true)) }

// Unmarshal reads a stored record.
func Unmarshal(data []byte) (*Record, error) {
	var record Record
	err := stamp.Unmarshal(data, &record, &record.Version, Version)
	switch {
	case errors.Is(err, streams.ErrNewerFormat):
		return nil, fmt.Errorf("the evidence cannot be read: %w", err)
	case err != nil:
		return nil, fmt.Errorf("the evidence is damaged: %w", err)
	case record.Version < 1:
		return nil, errors.New("the evidence is damaged: it has no version")
	}
	return &record, nil
}
