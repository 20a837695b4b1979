package model

import (
	"crypto/sha256"
	"fmt"
	"io"

	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/agents/model/llm"
	"github.com/windhover-sim/windhover/internal/agents/model/memory"
	"github.com/windhover-sim/windhover/internal/agents/tokens"
)

// messageTokens is what a provider adds round a message, and covers the line between two parts of one.
const messageTokens = 4

// part is a context object with its text. It is not changed once a prompt has held it.
type part struct {
	memory.Object
	messages []llm.Message
	// counted is true if EstimatedTokens is a real count.
	counted bool
}

// deferredPart makes a part that is not counted until a prompt needs it.
func deferredPart(id string, kind memory.Kind, messages ...llm.Message) *part {
	p := &part{messages: messages, Object: memory.Object{
		ID: id, Kind: kind, Priority: memory.Low, Trust: memory.TrustWorkspace, Sensitivity: memory.SensitivityWorkspace,
		SourceRef: "run:" + id, ContentHash: hashMessages("", messages), OnDemand: true, Truncatable: true,
	}}
	for _, message := range messages {
		p.EstimatedTokens += len(message.Content) / 3
	}
	return p
}

func newPart(id string, kind memory.Kind, priority memory.Priority, messages ...llm.Message) *part {
	p := deferredPart(id, kind, messages...)
	p.Priority, p.OnDemand, p.Truncatable = priority, false, false
	p.count()
	return p
}

func required(id string, kind memory.Kind, text string) *part {
	p := newPart(id, kind, memory.Required, user(text))
	p.Trust = memory.TrustAuthoritative
	return p
}

// pair joins all that was said at one frame, which is then kept or evicted as one.
func pair(id string, parts ...*part) *part {
	var messages []llm.Message
	for _, p := range parts {
		messages = append(messages, p.messages...)
	}
	p := deferredPart(id, memory.KindToolResult, messages...)
	p.Priority, p.OnDemand, p.Truncatable = memory.Normal, false, false
	p.EstimatedTokens, p.counted = sumTokens(parts), true
	for _, joined := range parts {
		p.Trust = p.Trust.Least(joined.Trust)
	}
	return p
}

func user(text string) llm.Message      { return llm.Message{Role: llm.User, Content: text} }
func assistant(text string) llm.Message { return llm.Message{Role: llm.Assistant, Content: text} }

func (p *part) count() int {
	if !p.counted {
		p.EstimatedTokens, p.counted = 0, true
		for _, message := range p.messages {
			p.EstimatedTokens += tokens.Count(message.Content) + messageTokens
		}
	}
	return p.EstimatedTokens
}

// truncated returns a copy of a one-message part that takes at most limit tokens, and says that it was cut.
func (p *part) truncated(limit int) *part {
	text := p.messages[0].Content
	cut := *p
	for cut.count() > limit && text != "" {
		text = text[:cutPoint(text, len(text)*limit/cut.count()*15/16)]
		cut.messages, cut.counted = []llm.Message{user(text + "\n(The rest was cut for lack of room.)\n")}, false
	}
	return &cut
}

func sumTokens(parts []*part) (sum int) {
	for _, p := range parts {
		sum += p.count()
	}
	return sum
}

func hashMessages(system string, messages []llm.Message) canon.Hash {
	digest := sha256.New()
	write := func(role llm.Role, text string) {
		fmt.Fprintf(digest, "%s %d\n", role, len(text))
		_, _ = io.WriteString(digest, text) // A hash never fails.
	}
	write("system", system)
	for _, message := range messages {
		write(message.Role, message.Content)
	}
	return canon.Hash(digest.Sum(nil))
}

// rendering is the compiler's Renderer over a list of parts.
type rendering struct {
	parts []*part
	cuts  map[int]*part
}

func (*rendering) Version() string   { return "model-harness/" + adapterVersion + " " + tokens.Name }
func (r *rendering) Count(i int) int { return r.parts[i].count() }

func (r *rendering) Truncate(i, limit int) int {
	r.cuts[i] = r.parts[i].truncated(limit)
	return r.cuts[i].count()
}

// shown returns the parts that the manifest let in, as the model will see them.
func (r *rendering) shown(manifest *memory.Manifest) []*part {
	var shown []*part
	for i := range manifest.Decisions {
		switch verdict := manifest.Decisions[i].Decision; {
		case verdict == memory.IncludedTruncated:
			shown = append(shown, r.cuts[i])
		case verdict.InPrompt():
			shown = append(shown, r.parts[i])
		}
	}
	return shown
}

// converse lays parts end to end, joining neighbours of one role, since providers want the roles to alternate.
func converse(parts []*part) []llm.Message {
	var messages []llm.Message
	for _, p := range parts {
		for _, message := range p.messages {
			if last := len(messages) - 1; last >= 0 && messages[last].Role == message.Role {
				messages[last].Content += "\n" + message.Content
			} else {
				messages = append(messages, message)
			}
		}
	}
	return messages
}
