package cost

import (
	"cmp"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/model/llm"
)

// The sizes, in tokens, that an estimate assumes.
const (
	systemTokens = 2500
	frameTokens  = 300
	replyTokens  = 200
)

// Estimate is a forecast of a run's use of one model.
type Estimate struct {
	Calls int `json:"calls"`
	// Usage and Cost expect short replies, a quarter of the thinking budget and a cache that hits.
	Usage llm.Usage `json:"usage"`
	// Cost and High are nil for a model with no price.
	Cost *llm.Cost `json:"costUsd"`
	// High is the same calls if the cache never hits and each reply runs to its limit. It is no
	// bound: an agent can ask for more wakes, and be asked again at one.
	High *llm.Cost `json:"highUsd"`
}

// Estimate forecasts a run in which the model answers that many turns, briefings and the close
// included. The config need hold only what the user set.
func (f Facts) Estimate(config agent.Config, turns int) Estimate {
	sampling := llm.Sampling{ThinkingLevel: cmp.Or(config.ThinkingLevel, f.Model.LeastThinking())}
	thinking, limit := int64(sampling.ThinkingBudget()/4), int64(sampling.OutputLimit(f.Model))
	window := int64(cmp.Or(config.ContextWindow, f.Model.ContextWindow))
	// Package model starts to evict here, however large the window.
	longestPrompt := int64(cmp.Or(config.MaxWorkingSetTokens, agent.MaxWorkingSetTokens))
	converses := config.CachePolicy != "stateless-redraw"
	caches := converses && (config.CachePolicy != "conversation" || !agent.ProviderSupportsCacheTTL(f.Model.Provider))

	estimate := Estimate{Calls: turns}
	if f.Priced() {
		estimate.Cost, estimate.High = new(llm.Cost), new(llm.Cost)
	}
	prompt, cached := int64(systemTokens+frameTokens), int64(0)
	for range turns {
		usual := llm.Usage{InputTokens: prompt, OutputTokens: replyTokens + thinking, ThinkingTokens: thinking}
		high := llm.Usage{InputTokens: prompt, OutputTokens: limit}
		if caches && prompt >= int64(f.entry.CacheMinimum) {
			usual.CacheReadTokens = cached
			usual, high = written(usual, prompt-cached, config.CacheTTL), written(high, prompt, config.CacheTTL)
			cached = prompt
		}
		estimate.Usage = estimate.Usage.Add(usual)
		if f.Priced() {
			*estimate.Cost, *estimate.High = add(*estimate.Cost, *f.Cost(usual)), add(*estimate.High, *f.Cost(high))
		}
		if converses {
			prompt += replyTokens + frameTokens
		}
		// A full window is emptied of its older half, and only the system prompt stays cached.
		if prompt > longestPrompt || window > 0 && prompt+limit > window {
			prompt, cached = max(prompt/2, systemTokens+frameTokens), min(cached, systemTokens)
		}
	}
	return estimate
}
