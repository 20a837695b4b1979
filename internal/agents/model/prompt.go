package model

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/evidence"
	"github.com/windhover-sim/windhover/internal/agents/model/llm"
	"github.com/windhover-sim/windhover/internal/agents/model/memory"
	"github.com/windhover-sim/windhover/internal/agents/render"
)

const (
	// maxPairs bounds a conversation in a window so large that it would never fill.
	maxPairs = 128
	// An eviction keeps the latest turns in at most a share of the free room. The less it keeps,
	// the longer until the next one breaks the provider's cache.
	retainedShare, maxRetained = 4, 8
)

// conversation is one seat's prompt so far. It only grows, so each call extends the last, until
// it is replaced whole.
type conversation struct {
	seat  *seat
	head  []*part
	pairs []*part
	// last is the page that the next frame may be a delta of.
	last *render.Page
}

// prompt is a compiled conversation.
type prompt struct {
	manifest *memory.Manifest
	// parts holds what the model is shown, starting with the system prompt.
	parts []*part
}

// assemble builds the next call's prompt. It extends the conversation while that fits, and
// otherwise evicts in one batch and starts again from the task's state.
func (t *turn) assemble(ctx context.Context) (prompt, error) {
	starting := len(t.detail.Calls) == 0
	// A briefing or a stateless call is shown no earlier turn.
	alone := t.frame.WakeSource == agent.SourceOpen || t.config.CachePolicy == statelessRedraw
	var before []*part
	if t.talk != nil {
		before = t.talk.pairs
		if t.talk.seat == t.seat && (!starting || !alone && len(before) < maxPairs) {
			if p, err := t.compile(); err == nil && p.whole() {
				return t.settle(p, nil), nil
			}
			t.state.OverflowCount++
		}
	}
	if starting {
		events, err := t.checkpoint(ctx, t.frame.ElapsedMs)
		if err != nil {
			return prompt{}, err
		}
		t.events = append(t.events, events...)
	}
	t.talk, t.shown = &conversation{seat: t.seat, head: t.head(&t.frame)}, nil
	p, err := t.compile()
	if percent := &t.state.TokenPercent[t.seat.index]; err != nil && *percent > leastTokenPercent {
		// One odd reply can skew the provider's count, and that alone must not end a run for good.
		*percent, alone = 0, true
		p, err = t.compile()
	}
	if err != nil {
		return p, err
	}
	if !alone && p.whole() {
		p = t.retain(p)
	}
	return t.settle(p, before), nil
}

// retain puts as many of today's latest turns into a new conversation as its share of the room takes.
func (t *turn) retain(bare prompt) prompt {
	room := (bare.manifest.Budget.Room() - bare.manifest.TotalRenderedTokens) / retainedShare
	keyframe, page := t.shown, t.page
	for keep := min(t.archive.turnsToday(), maxRetained); keep > 0; {
		t.talk.pairs, t.talk.last = t.latestPairs(keep)
		if size := sumTokens(t.talk.pairs); size > room {
			keep = min(keep-1, keep*room/size)
			continue
		}
		t.shown = nil
		if p, err := t.compile(); err == nil && p.whole() {
			return p
		}
		break
	}
	t.talk.pairs, t.talk.last, t.shown, t.page = nil, nil, keyframe, page
	return bare
}

// latestPairs renders past turns afresh, since the first frame of a conversation must be whole.
func (t *turn) latestPairs(count int) (pairs []*part, last *render.Page) {
	for back := count; back > 0; back-- {
		index := len(t.archive.turns) - back
		past, id := &t.archive.turns[index], turnID(index)
		last = new(t.redraw(&t.archive.recent[len(t.archive.recent)-back], past.role, last))
		pairs = append(pairs, newPart(id, memory.KindToolResult, memory.Normal, user(frameHeading(id)+last.Text), assistant(past.reply())).carrying(past.newsItems))
	}
	return pairs, last
}

func (t *turn) budget() memory.Budget {
	budget := t.seat.budget(t.seat.window, t.state.TokenPercent[t.seat.index])
	budget.PinnedTokensMax = t.pinCap
	if len(t.steps) > 0 {
		budget.ToolReserveTokens = 0 // This call is what it was kept for.
	}
	return budget
}

func (t *turn) compile() (prompt, error) {
	if t.shown == nil {
		if err := t.show(); err != nil {
			return prompt{}, err
		}
	}
	parts := slices.Concat([]*part{t.seat.system}, t.talk.head, t.talk.pairs, t.denied, []*part{t.shown}, t.steps)
	if t.recalled != nil {
		parts = append(slices.DeleteFunc(parts, func(p *part) bool { return p.ID == t.recalled.ID }), t.recalled)
	}
	renderer := &rendering{parts: parts, cuts: make(map[int]*part)}
	input := memory.Input{
		TaskID: t.checkpoints.TaskID, RunID: t.lifeID, NowMs: t.frame.ElapsedMs, Budget: t.budget(),
		Policy: &t.seat.policy, Objects: make([]memory.Object, len(parts)), Renderer: renderer,
	}
	for i, p := range parts {
		input.Objects[i] = p.Object
	}
	start := time.Now()
	manifest, err := memory.Compile(input)
	if manifest == nil {
		return prompt{}, err
	}
	manifest.Timed(time.Since(start), input.Policy)
	return prompt{manifest: manifest, parts: renderer.shown(manifest)}, err
}

// settle commits the turn to a prompt. before holds the pairs of the conversation that it replaced.
func (t *turn) settle(p prompt, before []*part) prompt {
	for _, old := range before {
		if !slices.ContainsFunc(t.talk.pairs, func(kept *part) bool { return kept.ID == old.ID }) {
			t.events = append(t.events, memory.Event{ObjectID: old.ID, Reason: memory.ReasonEvicted})
		}
	}
	if last := p.parts[len(p.parts)-1]; last.Faulted {
		t.addStep(last.messages...)
		step := t.steps[len(t.steps)-1]
		step.Kind, step.Trust, step.Sensitivity, step.SourceRef = last.Kind, last.Trust, last.Sensitivity, last.SourceRef
	}
	t.recalled, t.state.Decisions = nil, p.manifest.Decisions
	return p
}

func (t *turn) addStep(messages ...llm.Message) {
	kind := memory.KindTask
	if t.purpose == evidence.PurposeRepair {
		kind = memory.KindDiagnostic
	}
	t.steps = append(t.steps, newPart(fmt.Sprintf("%s.%d", t.id, len(t.steps)+1), kind, memory.Required, messages...))
}

// spare returns the room that a recalled text could have, were all that may go evicted.
func (t *turn) spare() int {
	budget := t.budget()
	budget.ToolReserveTokens = 0
	room := budget.Room() - t.seat.system.count() - t.shown.count() - sumTokens(t.steps)
	for _, p := range t.talk.head {
		if p.Priority == memory.Required || p.PinnedBy != "" {
			room -= p.count()
		}
	}
	return room
}

// whole reports whether nothing was cut or left out for lack of room.
func (p prompt) whole() bool {
	return !slices.ContainsFunc(p.manifest.Decisions, func(d memory.Decision) bool {
		return d.Decision == memory.IncludedTruncated || d.Reason == memory.ReasonOverBudget || d.Reason == memory.ReasonRenderPasses
	})
}

func (p prompt) request(seat *seat) llm.Request {
	return llm.Request{
		System: p.parts[0].messages[0].Content, Messages: converse(p.parts[1:]),
		Sampling: seat.sampling(seat.window), PromptTokens: p.manifest.TotalRenderedTokens,
	}
}

// assess grades the reply's use of the prompt's pins, journals and recalled text.
func (p prompt) assess(reply string) []memory.Use {
	var graded []memory.Shown
	var background []string
	for _, part := range p.parts {
		if part.Faulted || part.Kind == memory.KindDecision || part.Kind == memory.KindTodo {
			graded = append(graded, memory.Shown{Object: &part.Object, Text: part.messages[0].Content})
			continue
		}
		for _, message := range part.messages {
			background = append(background, message.Content)
		}
	}
	return memory.Assess(reply, graded, background...)
}
