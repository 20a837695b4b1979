// Package openai calls Chat Completions: at OpenAI, at Gemini and on compatible servers.
package openai

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/tidwall/gjson"

	"github.com/windhover-sim/windhover/internal/agents/model/llm"
	"github.com/windhover-sim/windhover/internal/agents/model/provider/wire"
)

const (
	openAIURL = "https://api.openai.com/v1/"
	geminiURL = "https://generativelanguage.googleapis.com/v1beta/openai/"
)

// New returns the function that makes one call. It reads nothing from the environment, so
// OpenAI's credentials cannot reach Gemini.
func New(options wire.Options) wire.Send {
	address := cmp.Or(options.BaseURL, openAIURL)
	if options.Model.Provider == llm.Gemini {
		address = cmp.Or(options.BaseURL, geminiURL)
	}
	chat := sdk.NewChatCompletionService(
		option.WithBaseURL(address),
		option.WithAPIKey(options.Key),
		option.WithHTTPClient(wire.HTTPClient()),
		option.WithMiddleware(wire.Attempt),
		option.WithMaxRetries(0),
	)
	var newLimit atomic.Bool
	newLimit.Store(takesCompletionLimit(address, options.Model))
	return func(ctx context.Context, request llm.Request) (llm.Completion, error) {
		params := prompt(options.Model, request)
		if newLimit.Load() {
			params.MaxCompletionTokens, params.MaxTokens = params.MaxTokens, param.Opt[int64]{}
		}
		answer, err := chat.New(ctx, params)
		if params.MaxTokens.Valid() && wantsCompletionLimit(err) {
			newLimit.Store(true)
			params.MaxCompletionTokens, params.MaxTokens = params.MaxTokens, param.Opt[int64]{}
			answer, err = chat.New(ctx, params)
		}
		if err != nil {
			return llm.Completion{}, err
		}
		if answer == nil || len(answer.Choices) == 0 || answer.Choices[0].FinishReason == "error" {
			return llm.Completion{}, errors.New("the answer holds no reply")
		}
		return completion(answer), nil
	}
}

// takesCompletionLimit chooses the name of the output limit. OpenAI's own models reject
// max_tokens wherever they are served, and Ollama ignores max_completion_tokens.
func takesCompletionLimit(address string, model llm.Model) bool {
	if parsed, err := url.Parse(address); err == nil && strings.HasSuffix(parsed.Hostname(), "api.openai.com") {
		return true
	}
	return strings.HasPrefix(model.Name, "gpt-") && !strings.HasPrefix(model.Name, "gpt-oss")
}

// wantsCompletionLimit reports whether a server turned max_tokens down for its newer name. An Azure
// deployment or a gateway's alias has any name, so only the server can tell.
func wantsCompletionLimit(err error) bool {
	failure, ok := errors.AsType[*sdk.Error](err)
	return ok && failure.StatusCode == http.StatusBadRequest && strings.Contains(failure.Message, "max_completion_tokens") &&
		strings.Contains(failure.Message, "not supported")
}

func isClaude(model llm.Model) bool { return strings.Contains(strings.ToLower(model.Name), "claude") }

// Caches reports whether a model's prompts are known to be cached. Claude caches only what is marked,
// and marks are known to reach it through OpenRouter, which puts the maker in a model's name.
func Caches(model llm.Model) bool {
	return !isClaude(model) || strings.Contains(model.Name, "anthropic/")
}

// marked is a text that asks Claude to cache the prompt up to its end.
func marked(text string) sdk.ChatCompletionContentPartTextParam {
	part := sdk.ChatCompletionContentPartTextParam{Text: text}
	part.SetExtraFields(map[string]any{"cache_control": map[string]string{"type": "ephemeral"}})
	return part
}

func prompt(model llm.Model, request llm.Request) sdk.ChatCompletionNewParams {
	params := sdk.ChatCompletionNewParams{Model: model.Name, MaxTokens: sdk.Int(int64(request.Sampling.MaxOutputTokens))}
	add := func(message sdk.ChatCompletionMessageParamUnion) { params.Messages = append(params.Messages, message) }
	switch {
	case request.System == "":
	case request.CacheSystem && isClaude(model):
		add(sdk.SystemMessage([]sdk.ChatCompletionContentPartTextParam{marked(request.System)}))
	default:
		add(sdk.SystemMessage(request.System))
	}
	for _, message := range request.Messages {
		switch {
		case message.Role == llm.Assistant:
			add(sdk.AssistantMessage(message.Content))
		case message.Cache && isClaude(model):
			add(sdk.UserMessage([]sdk.ChatCompletionContentPartUnionParam{{OfText: new(marked(message.Content))}}))
		default:
			add(sdk.UserMessage(message.Content))
		}
	}
	sampling := request.Sampling
	if sampling.Temperature != nil {
		params.Temperature = sdk.Float(*sampling.Temperature)
	}
	if sampling.ThinkingLevel != llm.LevelDefault && model.Thinking != llm.ThinkingNever {
		params.ReasoningEffort = sdk.ReasoningEffort(sampling.ThinkingLevel)
	}
	return params
}

// refusals holds OpenAI's finish reason and Gemini's own, which its endpoint may pass on.
var refusals = []string{"content_filter", "safety", "prohibited_content", "blocklist", "recitation", "spii"}

// textOf also reads the list of parts that some servers give, leaving out those that are not text.
func textOf(content gjson.Result) string {
	var text strings.Builder
	for _, part := range content.Get(`#(type=="text")#.text`).Array() {
		text.WriteString(part.Str)
	}
	return cmp.Or(content.Str, text.String())
}

func completion(answer *sdk.ChatCompletion) llm.Completion {
	choice, usage := answer.Choices[0], answer.Usage
	extra := gjson.Parse(choice.Message.RawJSON())
	// Gemini leaves thinking out of completion_tokens, but bills it and counts it in the total.
	output := max(usage.CompletionTokens, usage.TotalTokens-usage.PromptTokens)
	reply := llm.Completion{
		Text:      cmp.Or(textOf(extra.Get("content")), choice.Message.Refusal),
		Reasoning: cmp.Or(extra.Get("reasoning").Str, extra.Get("reasoning_content").Str),
		Model:     answer.Model, RawStop: choice.FinishReason, Stop: llm.StopTruncated,
		Usage: llm.Usage{
			InputTokens:      usage.PromptTokens,
			OutputTokens:     output,
			ThinkingTokens:   max(usage.CompletionTokensDetails.ReasoningTokens, output-usage.CompletionTokens),
			CacheReadTokens:  usage.PromptTokensDetails.CachedTokens,
			CacheWriteTokens: usage.PromptTokensDetails.CacheWriteTokens,
		},
	}
	switch reason, _, _ := strings.Cut(strings.ToLower(choice.FinishReason), ":"); {
	case choice.Message.Refusal != "" || slices.Contains(refusals, reason):
		reply.Stop = llm.StopRefused
	case reason == "stop" || reason == "eos":
		reply.Stop = llm.StopEnd
	}
	return reply
}
