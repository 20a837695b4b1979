package provider

import (
	"fmt"
	"slices"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/model/llm"
	"github.com/windhover-sim/windhover/internal/agents/model/provider/bedrock"
	"github.com/windhover-sim/windhover/internal/errkind"
)

// CheckConfig refuses a declared setting that could not reach the provider, since the config
// would then claim it falsely.
func CheckConfig(model llm.Model, declared agent.Config) error {
	return checkSettings(model, llm.Sampling{ThinkingLevel: declared.ThinkingLevel}, declared.CacheTTL)
}

func checkSettings(model llm.Model, sampling llm.Sampling, ttl string) error {
	if ttl != "" && !agent.ProviderSupportsCacheTTL(model.Provider) {
		return agent.CacheTTLRefusal(ttl, "only anthropic and bedrock take a lifetime", "leave it out")
	}
	refuse := func(cause, remedy string) error {
		return &llm.Fatal{Kind: errkind.Setting, Cause: fmt.Sprintf("thinkingLevel is %q, but %s %s", sampling.ThinkingLevel, model.Name, cause), Remedy: remedy}
	}
	off := sampling.ThinkingLevel == llm.LevelNone
	switch {
	case model.Thinking == llm.ThinkingNever:
		if sampling.Thinks() {
			return refuse("does not think", "leave it out")
		}
	case off && model.Thinking == llm.ThinkingAlways:
		return refuse("always thinks", "use low or higher")
	case off && model.Provider == llm.Bedrock && !bedrock.SendsNoThinking(model):
		return refuse("cannot be told so through Bedrock", "leave it out, or give the model `thinking: never` in a --models file")
	}
	return nil
}

// checkRequest repeats the checks at the wire, where a caller's mistake would otherwise be silent.
func checkRequest(model llm.Model, request llm.Request) error {
	marked := request.CacheSystem && request.System != "" || slices.ContainsFunc(request.Messages, func(m llm.Message) bool { return m.Cache })
	if request.CacheTTL != "" && !marked {
		return agent.CacheTTLRefusal(request.CacheTTL, "the request marks nothing for the cache", "use the conversation-cached policy, or leave it out")
	}
	return checkSettings(model, request.Sampling, request.CacheTTL)
}
