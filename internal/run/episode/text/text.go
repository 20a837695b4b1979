// Package text makes episodes for training a language model. The caller takes the provider's place
// behind the model harness, so it meets the prompts, the parser and the repairs that any model does.
package text

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/internal/agents/evidence"
	"github.com/windhover-sim/windhover/internal/agents/kv"
	"github.com/windhover-sim/windhover/internal/agents/model"
	"github.com/windhover-sim/windhover/internal/agents/model/llm"
	"github.com/windhover-sim/windhover/internal/agents/remote"
	"github.com/windhover-sim/windhover/internal/agents/scrub"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/run/episode"
	"github.com/windhover-sim/windhover/internal/run/launch"
	"github.com/windhover-sim/windhover/internal/run/settings"
	"github.com/windhover-sim/windhover/internal/sim"
	"github.com/windhover-sim/windhover/internal/sim/rules"
)

// defaultWindow is one that small open models have.
const defaultWindow = 32 << 10

// Prompts is the episode.Kind whose observation is a prompt, and whose action is the reply.
type Prompts struct {
	model   llm.Model
	options remote.Options
	config  agent.Config
}

// Prepare is part of episode.Kind.
func (p *Prompts) Prepare(ctx context.Context, setting episode.Setting) (described episode.Description, err error) {
	given := setting.Options.AgentOptions
	p.model = llm.Model{
		Provider: cmp.Or(given.Provider, "self-hosted"), Name: cmp.Or(given.Model, "policy"),
		ContextWindow: cmp.Or(given.ContextWindow, defaultWindow), NoCacheMarks: true,
	}
	judge, err := setting.Options.Judge()
	if err == nil {
		judge, err = rules.Normalize(judge)
	}
	if err == nil {
		p.options, err = launch.Options(given)
	}
	if err != nil {
		return described, err
	}
	p.options.Mandate = judge.Mandate
	description, err := p.newPlayer().harness.Describe(ctx, p.options)
	for _, notice := range description.Notices {
		setting.Notice(notice)
	}
	p.config = description.Config
	return episode.Description{
		// Any provider's kind would do, since all take the same settings.
		Spec:   settings.AgentSpec{Kind: settings.KindOpenAI, Value: p.model.Name},
		Config: p.config, Step: time.Duration(bus.DefaultJudge().Wakes.EveryMs) * time.Millisecond,
	}, err
}

// Agent is part of episode.Kind.
func (p *Prompts) Agent() episode.Agent { return p.newPlayer() }

func (p *Prompts) newPlayer() *player {
	player := &player{kind: p}
	player.harness = model.New("policy", func(context.Context, string, remote.Assignment) (llm.Client, error) { return player, nil })
	return player
}

// player is one episode's Agent, and the llm.Client of its harness.
type player struct {
	kind    *Prompts
	harness remote.Adapter
	session remote.Session

	await func() error
	shown observation
	reply string

	captures []agent.Capture
	details  []evidence.Detail
}

type observation struct {
	// Messages starts with the system prompt. It is empty once the episode has ended.
	Messages []llm.Message `json:"messages"`
	Key      string        `json:"key"`
	// Outcome and Reason are those of the turn that the last reply ended. They are empty if the same wake asks again.
	Outcome agent.Outcome `json:"outcome"`
	Reason  string        `json:"reason"`
}

func (p *player) Answer(ctx context.Context, session *sim.Session, await func() error) (_ agent.Capture, err error) {
	p.await, p.shown.Messages, p.shown.Key = await, nil, session.Vantage().Key
	// A debrief could earn nothing, so none is asked for.
	if session.Vantage().Source == agent.SourceClose {
		return agent.Answered(agent.Turn{}), nil
	}
	if p.session == nil {
		assignment := remote.Assignment{Token: remote.NewToken(), Options: p.kind.options, Config: p.kind.config, State: kv.InMemory()}
		if p.session, err = p.harness.Start(ctx, assignment); err != nil {
			return agent.Capture{}, err
		}
	}
	reply, err := p.session.Answer(ctx, session.Frame())
	if err != nil {
		return agent.Capture{}, err
	}
	capture := remote.Checked(reply.Capture)
	p.captures, p.details = append(p.captures, capture), append(p.details, reply.Detail)
	p.shown.Outcome, p.shown.Reason = capture.Outcome, capture.Reason
	return capture, nil
}

func (p *player) Model() llm.Model { return p.kind.model }

func (p *player) Complete(_ context.Context, request llm.Request) (llm.Completion, error) {
	p.shown.Messages = []llm.Message{{Role: "system", Content: request.System}}
	for _, message := range request.Messages {
		p.shown.Messages = append(p.shown.Messages, llm.Message{Role: message.Role, Content: message.Content})
	}
	err := p.await()
	p.shown.Outcome, p.shown.Reason = "", ""
	return llm.Completion{Text: scrub.Text(p.reply), Stop: llm.StopEnd}, err
}

func (p *player) Take(action episode.Action) error {
	if len(action.Text) > agent.MaxReplyBytes {
		return errors.New("the reply is longer than 1 MiB; limit what the model may write")
	}
	p.reply = action.Text
	return nil
}

func (*player) Numbers() []float32 { return nil }

func (p *player) Document() (jsontext.Value, error) {
	return json.Marshal(&p.shown, jsontext.AllowInvalidUTF8(true))
}

func (p *player) Script() run.Script {
	captures := p.captures
	return run.Script{Details: p.details, Turn: func(index int) agent.Capture {
		if index < len(captures) {
			return captures[index]
		}
		return agent.Answered(agent.Turn{})
	}}
}
