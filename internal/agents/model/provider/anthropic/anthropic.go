// Package anthropic calls the Anthropic Messages API.
package anthropic

import (
	"context"
	"errors"
	"strings"
	"time"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/windhover-sim/windhover/internal/agents/model/llm"
	"github.com/windhover-sim/windhover/internal/agents/model/provider/wire"
)

// samplingVersion is the last version of the API that takes a temperature. The SDK's own rejects one
// for every model. The two differ in nothing else that is sent or read here.
const samplingVersion = "2023-06-01"

// New returns the function that makes one call.
func New(options wire.Options) wire.Send {
	settings := []option.RequestOption{
		option.WithEnvironmentProduction(),
		option.WithAPIKey(options.Key),
		option.WithHTTPClient(wire.HTTPClient()),
		option.WithMiddleware(wire.Attempt),
		option.WithMaxRetries(0),
		// Without a limit of its own the SDK refuses long replies. This one runs on through a
		// suspension, so it is put out of reach: the turn's time-out ends a call.
		option.WithRequestTimeout(365 * 24 * time.Hour),
	}
	if options.BaseURL != "" {
		// The SDK adds the /v1 that other providers' addresses end in.
		settings = append(settings, option.WithBaseURL(strings.TrimSuffix(strings.TrimRight(options.BaseURL, "/"), "/v1")))
	}
	messages := sdk.NewMessageService(settings...)
	return func(ctx context.Context, request llm.Request) (llm.Completion, error) {
		params := prompt(options.Model, request)
		var extra []option.RequestOption
		thinking, effort := wire.ThinkingForClaude(options.Model, request.Sampling)
		params.OutputConfig.Effort = sdk.OutputConfigEffort(effort)
		if thinking != nil {
			extra = append(extra, option.WithJSONSet("thinking", thinking))
		}
		if temperature := request.Sampling.Temperature; temperature != nil {
			extra = append(extra, option.WithJSONSet("temperature", *temperature), option.WithHeader("Anthropic-Version", samplingVersion))
		}
		message, err := messages.New(ctx, params, extra...)
		if err != nil {
			return llm.Completion{}, err
		}
		if message == nil || !message.JSON.Content.Valid() {
			return llm.Completion{}, errors.New("the answer is not a message")
		}
		return completion(message), nil
	}
}

func prompt(model llm.Model, request llm.Request) sdk.MessageNewParams {
	block := func(text string, cache bool) *sdk.TextBlockParam {
		block := &sdk.TextBlockParam{Text: text}
		if cache {
			block.CacheControl = sdk.NewCacheControlEphemeralParam()
			block.CacheControl.TTL = sdk.CacheControlEphemeralTTL(request.CacheTTL)
		}
		return block
	}
	params := sdk.MessageNewParams{Model: model.Name, MaxTokens: int64(request.Sampling.MaxOutputTokens)}
	if request.System != "" {
		params.System = []sdk.TextBlockParam{*block(request.System, request.CacheSystem)}
	}
	for _, message := range request.Messages {
		from := sdk.NewUserMessage
		if message.Role == llm.Assistant {
			from = sdk.NewAssistantMessage
		}
		params.Messages = append(params.Messages, from(sdk.ContentBlockParamUnion{OfText: block(message.Content, message.Cache)}))
	}
	return params
}

func completion(message *sdk.Message) llm.Completion {
	usage := message.Usage
	reply := llm.Completion{
		Model: message.Model, RawStop: string(message.StopReason), Stop: llm.StopTruncated,
		Usage: llm.Usage{
			InputTokens:        usage.InputTokens + usage.CacheReadInputTokens + usage.CacheCreationInputTokens,
			OutputTokens:       usage.OutputTokens,
			ThinkingTokens:     usage.OutputTokensDetails.ThinkingTokens,
			CacheReadTokens:    usage.CacheReadInputTokens,
			CacheWriteTokens:   usage.CacheCreationInputTokens,
			CacheWrite1hTokens: usage.CacheCreation.Ephemeral1hInputTokens,
		},
	}
	switch message.StopReason {
	case sdk.StopReasonEndTurn, sdk.StopReasonStopSequence:
		reply.Stop = llm.StopEnd
	case sdk.StopReasonRefusal:
		reply.Stop = llm.StopRefused
	}
	for _, block := range message.Content {
		reply.Text += block.Text
		reply.Reasoning += block.Thinking
	}
	return reply
}
