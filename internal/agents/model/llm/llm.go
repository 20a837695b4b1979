// Package llm is the seam between package model and a provider. It links no SDK.
package llm

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"
)

// Client calls one model. It keeps no conversation and is safe for concurrent use.
type Client interface {
	// Model tells what is known of the model before any call.
	Model() Model
	// Complete makes one call, retrying until the context's deadline. A *Lost error may lose one turn; any
	// other error stops the run. Even with an error, the Completion holds what was spent.
	Complete(ctx context.Context, request Request) (Completion, error)
}

// The providers, as a SPEC and a config name them.
const (
	Anthropic = "anthropic"
	Bedrock   = "bedrock"
	OpenAI    = "openai"
	Gemini    = "gemini"
)

// IsProvider reports whether a SPEC's prefix names a model provider.
func IsProvider(name string) bool {
	return name == Anthropic || name == Bedrock || name == OpenAI || name == Gemini
}

// Model holds the facts about a model. A fact that is not known is left at its zero value.
type Model struct {
	Provider string
	// Name is the model's id as it is sent to the provider.
	Name           string
	Version        string
	TrainingCutoff string
	// ContextWindow bounds a prompt and its reply together, in tokens.
	ContextWindow int
	// MaxOutputTokens is the longest reply that the model can give.
	MaxOutputTokens int
	Thinking        Thinking
	// NoCacheMarks is set if cache marks may be rejected or ignored, and nothing is cached without them.
	NoCacheMarks bool
}

// Thinking says how a model's thinking is controlled.
type Thinking string

// The ways to control thinking.
const (
	// ThinkingOptional takes an effort, and can be switched off.
	ThinkingOptional Thinking = "optional"
	// ThinkingAlways takes an effort, and cannot be switched off.
	ThinkingAlways Thinking = "always"
	// ThinkingBetweenTools is optional, with Anthropic's between_tools as its word for off.
	ThinkingBetweenTools Thinking = "between-tools"
	// ThinkingBudgeted takes a number of tokens, as older Claude models do.
	ThinkingBudgeted Thinking = "budget"
	// ThinkingNever takes no setting, because the model does not think.
	ThinkingNever Thinking = "never"
)

// The thinking levels that are not an effort.
const (
	LevelNone = "none"
	// LevelDefault sends no setting and so claims none: the model does as its provider chose.
	LevelDefault = "default"
)

// LeastThinking is the lowest level that the model is known to take.
func (m Model) LeastThinking() string {
	switch m.Thinking {
	case "":
		return LevelDefault
	case ThinkingAlways:
		return "low"
	}
	return LevelNone
}

// Role says who wrote a message.
type Role string

// The roles.
const (
	User      Role = "user"
	Assistant Role = "assistant"
)

// Message is one frame or one earlier reply.
type Message struct {
	Role    Role   `json:"role"`
	Content string `json:"content"`
	// Cache asks the provider to cache the prompt up to the end of this message. Providers that
	// cache by themselves ignore it.
	Cache bool `json:"cache,omitzero"`
}

// Request is one call.
type Request struct {
	System string `json:"system"`
	// CacheSystem marks the end of the system prompt as Message.Cache marks a message.
	CacheSystem bool `json:"cacheSystem,omitzero"`
	// CacheTTL is "5m" or "1h" for every mark, or empty for the provider's default.
	CacheTTL string `json:"cacheTtl,omitzero"`
	// Messages start and end with one from the user.
	Messages []Message `json:"messages"`
	Sampling Sampling  `json:"sampling"`
	// PromptTokens is the caller's count of the system prompt and the messages. A provider that
	// reports far fewer has cut the prompt. Zero turns that check off.
	PromptTokens int `json:"promptTokens,omitzero"`
	// Resend, if set, is asked before a retry when the last attempt went unanswered, since the
	// provider may bill both. Its error ends the call.
	Resend func(context.Context) error `json:"-"`
}

// Bytes is the length of the system prompt and the messages.
func (r Request) Bytes() int {
	n := len(r.System)
	for _, message := range r.Messages {
		n += len(message.Content)
	}
	return n
}

// Sampling holds the settings that shape a reply.
type Sampling struct {
	// Temperature is sent only when it is set.
	Temperature *float64 `json:"temperature,omitzero"`
	// ThinkingLevel is none, low, medium, high or max. Empty means LevelDefault.
	ThinkingLevel string `json:"thinkingLevel,omitzero"`
	// MaxOutputTokens bounds the reply, thinking included. Zero means the level's default.
	MaxOutputTokens int `json:"maxOutputTokens,omitzero"`
}

// Thinks reports whether the model is asked to think before it answers.
func (s Sampling) Thinks() bool {
	return s.ThinkingLevel != "" && s.ThinkingLevel != LevelDefault && s.ThinkingLevel != LevelNone
}

// ThinkingBudget is the share of the default output limit that is meant for thinking.
func (s Sampling) ThinkingBudget() int {
	switch s.ThinkingLevel {
	case "low", LevelDefault:
		return 2048
	case "medium":
		return 6144
	case "high":
		return 12288
	case "max":
		return 27904
	}
	return 0
}

// answerTokens is ample for a turn that holds several plans.
const answerTokens = 4096

// OutputLimit is the limit that a call to the model carries, and so the room to leave for its reply.
func (s Sampling) OutputLimit(model Model) int {
	if s.MaxOutputTokens > 0 {
		return s.MaxOutputTokens
	}
	limit := answerTokens + s.ThinkingBudget()
	if model.MaxOutputTokens > 0 {
		limit = min(limit, model.MaxOutputTokens)
	}
	if model.ContextWindow > 0 {
		limit = min(limit, model.ContextWindow/4)
	}
	return limit
}

// Stop says why a reply ended.
type Stop string

// The ways in which a reply ends. A provider's reason that is not known counts as truncated.
const (
	StopEnd       Stop = "end"
	StopTruncated Stop = "truncated"
	StopRefused   Stop = "refused"
)

// Completion is a model's reply, with secrets already scrubbed. Call Failure before reading Text.
type Completion struct {
	// Text may still hold inline <think> tags.
	Text string `json:"text"`
	// Reasoning is the thinking that the provider returned apart from the text.
	Reasoning string `json:"reasoning,omitzero"`
	Stop      Stop   `json:"stop,omitzero"`
	// RawStop is the provider's own word for Stop.
	RawStop string `json:"rawStop,omitzero"`
	// Model is the model that answered, where the provider says so.
	Model string `json:"model,omitzero"`
	Usage Usage  `json:"usage"`
	// RawUsage is the provider's own usage object, so that a call can be priced again.
	RawUsage jsontext.Value `json:"rawUsage,omitzero"`
	// Wire is the start of the provider's whole answer. It is kept only if Text does not tell the story.
	Wire string `json:"wire,omitzero"`
	// Retries counts the attempts that failed before the last.
	Retries int `json:"retries,omitzero"`
	// Cost is absent when the model has no price or the provider reported no usage.
	Cost *Cost `json:"costUsd,omitzero"`
}
