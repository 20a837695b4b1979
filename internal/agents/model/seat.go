package model

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/agents/model/llm"
	"github.com/windhover-sim/windhover/internal/agents/model/memory"
	"github.com/windhover-sim/windhover/internal/agents/remote"
	"github.com/windhover-sim/windhover/internal/agents/render"
	"github.com/windhover-sim/windhover/internal/agents/tokens"
)

// adapterVersion changes whenever the same frames and replies would lead to another prompt.
const adapterVersion = "2"

// The cache policies.
const (
	statelessRedraw      = "stateless-redraw"
	conversationUncached = "conversation"
	conversationCached   = "conversation-cached"
)

// noTools is the tool policy under which a model can neither recall nor choose its view.
const noTools = "no-tools"

// The seats, as indexes.
const (
	strategist = iota
	watcher
)

// How a window is divided.
const (
	// assumedWindow is for a model that no table knows. If it has less, the cut prompt is detected.
	assumedWindow = 16384
	// templateTokens is left for what a provider wraps round a conversation.
	templateTokens = 32
	// A share of the window is kept for asking again at one frame, and another is open to pins.
	followUpShare, maxFollowUpTokens = 16, 2048
	pinnedShare, maxPinnedTokens     = 12, 4096
	// A provider counts with its own tokenizer. Until it reports more, it is taken to count a tenth more than ours.
	leastTokenPercent, mostTokenPercent, tokenPercentMargin = 105, 200, 5
	// leastTurnTokens is room for the rules, a checkpoint and a frame with a few plans in it.
	leastTurnTokens = 800
)

// seat is one model in its role.
type seat struct {
	index  int
	client llm.Client
	// config holds only what is true of this seat's calls.
	config             agent.Config
	system             *part
	policy             memory.Policy
	window, workingSet int
	// shops is true if the profile teaches view requests, and manages if it forbids supersede.
	shops, manages bool
}

func (s *setup) addSeat(ctx context.Context, connect Connect, spec string, run remote.Assignment, system string) error {
	client, err := connect(ctx, spec, run)
	if err != nil {
		return err
	}
	asked, model := run.Options.Config, client.Model()
	if len(s.seats) == watcher {
		asked = watcherSettings(asked, model)
	}
	if asked.CachePolicy == "" && model.NoCacheMarks {
		asked.CachePolicy = conversationUncached
	}
	seat := &seat{
		index: len(s.seats), client: client, system: required("system", memory.KindPolicy, system),
		window: cmp.Or(asked.ContextWindow, model.ContextWindow, assumedWindow),
		shops:  s.lessons().views && strings.Contains(system, keyRequestView), manages: strings.Contains(system, escalationSentinel),
	}
	switch known := model.ContextWindow; {
	case known == 0 && asked.ContextWindow == 0:
		s.notices = append(s.notices, fmt.Sprintf("the context window of %s is not known, so %d tokens are assumed; set it with --context-window", spec, assumedWindow))
	case known > 0 && seat.window > known && seat.index == watcher:
		seat.window = known
	case known > 0 && seat.window > known:
		s.notices = append(s.notices, fmt.Sprintf("--context-window is more than the %d tokens that %s is known to take", known, spec))
	}
	format := cmp.Or(asked.Format, string(render.ASCII))
	seat.config = agent.Config{
		Model: model.Name, Provider: model.Provider, Version: model.Version, TrainingCutoff: model.TrainingCutoff, Label: spec,
		Format: format, Temperature: asked.Temperature, ThinkingLevel: cmp.Or(asked.ThinkingLevel, model.LeastThinking()),
		CachePolicy: cmp.Or(asked.CachePolicy, conversationCached), CacheTTL: asked.CacheTTL, ContextWindow: seat.window,
		Tokenizer: tokens.Name, TokenAccounting: "provider-reported", RenderingIdentity: render.Format(format).Identity(),
		PromptHash: canon.Sum([]byte(system)).String(), ToolPolicy: "recall", WakeSource: "engine",
		Face: "sdk", Adapter: "model-harness", AdapterVersion: adapterVersion, MaxRepairs: cmp.Or(asked.MaxRepairs, new(defaultRepairs)),
	}
	if seat.shops {
		seat.config.ToolPolicy += ",request-view"
	} else if !s.tools {
		seat.config.ToolPolicy = noTools
	}
	seat.workingSet = cmp.Or(run.Options.Config.MaxWorkingSetTokens, agent.MaxWorkingSetTokens)
	seat.policy, err = contextPolicy(run.Options.Config, seat.index)
	s.seats = append(s.seats, seat)
	return cmp.Or(err, seat.config.Validate())
}

// watcherSettings keeps those of the user's settings that a watcher can take. Sampling is the
// strategist's alone: the watcher is there to be quick and cheap.
func watcherSettings(asked agent.Config, model llm.Model) agent.Config {
	settings := agent.Config{Format: asked.Format, ContextWindow: asked.ContextWindow, MaxRepairs: asked.MaxRepairs}
	if asked.CachePolicy != conversationCached {
		settings.CachePolicy = asked.CachePolicy
	}
	if agent.ProviderSupportsCacheTTL(model.Provider) && !model.NoCacheMarks {
		settings.CacheTTL = asked.CacheTTL
	}
	return settings
}

func (s *seat) name() string { return string(roles[s.index]) }

func (s *seat) sampling(window int) llm.Sampling {
	sampling := llm.Sampling{Temperature: s.config.Temperature, ThinkingLevel: s.config.ThinkingLevel}
	model := s.client.Model()
	model.ContextWindow = window
	sampling.MaxOutputTokens = sampling.OutputLimit(model)
	return sampling
}

// budget divides a window for a frame's first call. The provider counts tokenPercent tokens for a hundred of ours.
func (s *seat) budget(window, tokenPercent int) memory.Budget {
	output := s.sampling(window).MaxOutputTokens
	input := window - output
	return memory.Budget{
		ModelWindowTokens: window, SystemReserveTokens: templateTokens, OutputReserveTokens: output,
		ToolReserveTokens:     min(window/followUpShare, maxFollowUpTokens),
		OverflowReserveTokens: input - input*100/(max(tokenPercent, leastTokenPercent)+tokenPercentMargin),
		MaxWorkingSetTokens:   s.workingSet,
	}
}

func (s *seat) tooSmall(needed int) error {
	switch {
	case needed > agent.MaxWorkingSetTokens:
		return fmt.Errorf("the profile, the brief and one frame take %d tokens, and a prompt holds at most %d; shorten the profile or the brief", needed, agent.MaxWorkingSetTokens)
	case needed > s.workingSet:
		return fmt.Errorf("the profile, the brief and one frame take %d tokens, and maxWorkingSetTokens is %d; start a run with a higher --max-working-set-tokens", needed, s.workingSet)
	}
	const step = 1024
	enough := s.window / step * step
	for s.budget(enough, 0).Room() < needed {
		enough += step
	}
	return fmt.Errorf("the profile, the brief and one frame need %d tokens, and the %s's window of %d leaves %d once its reply has room, so the model was not called; "+
		"start a run with --context-window %d or more, or with a shorter profile or brief",
		needed, s.name(), s.window, s.budget(s.window, 0).Room(), enough)
}
