// Package bedrock calls the Converse API of Amazon Bedrock.
package bedrock

import (
	"context"
	"errors"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	sdk "github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/document"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"
	"github.com/aws/smithy-go/auth"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/windhover-sim/windhover/internal/agents/awake"
	"github.com/windhover-sim/windhover/internal/agents/model/llm"
	"github.com/windhover-sim/windhover/internal/agents/model/provider/wire"
	"github.com/windhover-sim/windhover/internal/errkind"
)

// credentialsWait bounds the search for credentials, whose last step stalls anywhere but on EC2.
const credentialsWait = 3 * time.Second

// Connection is the way to Bedrock that New found.
type Connection struct {
	Send wire.Send
	// Address is where calls go. AWS's variables and files can each move it.
	Address string
	Secrets []string
}

// New finds the region and credentials as every AWS tool does.
func New(ctx context.Context, options wire.Options) (*Connection, error) {
	var secrets []string
	account, err := config.LoadDefaultConfig(ctx, config.WithLogger(logging.Nop{}))
	if err != nil {
		return nil, &llm.Fatal{Kind: errkind.Credentials, Cause: err.Error(), Remedy: "check AWS_PROFILE and the AWS configuration files"}
	}
	if account.Region == "" {
		return nil, &llm.Fatal{Kind: errkind.Setting, Cause: "Bedrock needs a region", Remedy: "set AWS_REGION, for example to us-east-1"}
	}
	bearer := os.Getenv("AWS_BEARER_TOKEN_BEDROCK")
	if bearer == "" {
		ctx, cancel := awake.WithTimeout(ctx, credentialsWait)
		defer cancel()
		found, err := account.Credentials.Retrieve(ctx)
		if err != nil {
			return nil, &llm.Fatal{
				Kind: errkind.Credentials, Cause: "no AWS credentials were found (" + err.Error() + ")",
				Remedy: "set AWS_BEARER_TOKEN_BEDROCK, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE",
			}
		}
		secrets = []string{found.AccessKeyID, found.SecretAccessKey, found.SessionToken}
	}
	client := sdk.NewFromConfig(account, func(o *sdk.Options) {
		if options.BaseURL != "" {
			o.BaseEndpoint = &options.BaseURL
		}
		transport := account.HTTPClient
		if transport == nil {
			transport = wire.HTTPClient()
		}
		// The SDK sends a bearer token only over TLS, which a local gateway may not have.
		plain := bearer != "" && strings.HasPrefix(options.BaseURL, "http://")
		if plain {
			o.AuthSchemeResolver = unsigned{}
		}
		o.HTTPClient = smithyhttp.ClientDoFunc(func(request *http.Request) (*http.Response, error) {
			if plain {
				request.Header.Set("Authorization", "Bearer "+bearer)
			}
			return wire.Attempt(request, transport.Do)
		})
		o.Retryer, o.RetryMaxAttempts = aws.NopRetryer{}, 0
	})
	address := "https://bedrock-runtime." + account.Region + ".amazonaws.com"
	if moved := client.Options().BaseEndpoint; moved != nil {
		address = *moved
	}
	send := func(ctx context.Context, request llm.Request) (llm.Completion, error) {
		output, err := client.Converse(ctx, prompt(options.Model, request))
		if err != nil {
			return llm.Completion{}, err
		}
		return completion(output)
	}
	return &Connection{send, address, secrets}, nil
}

// unsigned has the SDK leave a request's credentials to its HTTP client.
type unsigned struct{}

func (unsigned) ResolveAuthSchemes(context.Context, *sdk.AuthResolverParameters) ([]*auth.Option, error) {
	return []*auth.Option{{SchemeID: auth.SchemeIDAnonymous}}, nil
}

func isClaude(model llm.Model) bool {
	return strings.Contains(model.Name, "anthropic.") || model.Thinking == llm.ThinkingBudgeted || model.Thinking == llm.ThinkingBetweenTools
}

// Caches reports whether a model is known to take cache points. Others reject a request that has one.
func Caches(model llm.Model) bool {
	return isClaude(model) || strings.Contains(model.Name, "amazon.nova")
}

// SendsNoThinking reports whether a call can say that thinking is off. Converse has no word of its own for that.
func SendsNoThinking(model llm.Model) bool { return isClaude(model) }

func prompt(model llm.Model, request llm.Request) *sdk.ConverseInput {
	sampling := request.Sampling
	input := &sdk.ConverseInput{
		ModelId:         &model.Name,
		InferenceConfig: &types.InferenceConfiguration{MaxTokens: new(int32(sampling.MaxOutputTokens))},
	}
	if sampling.Temperature != nil {
		input.InferenceConfig.Temperature = new(float32(*sampling.Temperature))
	}
	thinking, effort := wire.ThinkingForClaude(model, sampling)
	if thinking != nil && isClaude(model) {
		input.AdditionalModelRequestFields = document.NewLazyDocument(map[string]*wire.ClaudeThinking{"thinking": thinking})
	}
	if effort != "" {
		input.OutputConfig = &types.OutputConfig{Effort: &effort}
	}
	point := types.CachePointBlock{Type: types.CachePointTypeDefault, Ttl: types.CacheTTL(request.CacheTTL)}
	if request.System != "" {
		input.System = append(input.System, &types.SystemContentBlockMemberText{Value: request.System})
		if request.CacheSystem {
			input.System = append(input.System, &types.SystemContentBlockMemberCachePoint{Value: point})
		}
	}
	for _, message := range request.Messages {
		// Converse insists that roles alternate, so neighbours with one role share a message.
		role := types.ConversationRole(message.Role)
		if n := len(input.Messages); n == 0 || input.Messages[n-1].Role != role {
			input.Messages = append(input.Messages, types.Message{Role: role})
		}
		last := &input.Messages[len(input.Messages)-1]
		last.Content = append(last.Content, &types.ContentBlockMemberText{Value: message.Content})
		if message.Cache {
			last.Content = append(last.Content, &types.ContentBlockMemberCachePoint{Value: point})
		}
	}
	return input
}

func completion(output *sdk.ConverseOutput) (llm.Completion, error) {
	if output.StopReason == "" {
		return llm.Completion{}, errors.New("the answer holds no reply")
	}
	reply := llm.Completion{RawStop: string(output.StopReason), Stop: llm.StopTruncated}
	switch output.StopReason {
	case types.StopReasonEndTurn, types.StopReasonStopSequence:
		reply.Stop = llm.StopEnd
	case types.StopReasonGuardrailIntervened, types.StopReasonContentFiltered, "refusal":
		reply.Stop = llm.StopRefused
	}
	if output.Usage != nil {
		reply.Usage = usage(output.Usage)
	}
	if output.Trace != nil && output.Trace.PromptRouter != nil {
		reply.Model = aws.ToString(output.Trace.PromptRouter.InvokedModelId)
	}
	message, ok := output.Output.(*types.ConverseOutputMemberMessage)
	if !ok {
		return reply, nil
	}
	for _, block := range message.Value.Content {
		switch block := block.(type) {
		case *types.ContentBlockMemberText:
			reply.Text += block.Value
		case *types.ContentBlockMemberReasoningContent:
			if reasoning, ok := block.Value.(*types.ReasoningContentBlockMemberReasoningText); ok {
				reply.Reasoning += aws.ToString(reasoning.Value.Text)
			}
		}
	}
	return reply, nil
}

func usage(reported *types.TokenUsage) llm.Usage {
	count := func(tokens *int32) int64 { return int64(aws.ToInt32(tokens)) }
	usage := llm.Usage{
		OutputTokens:     count(reported.OutputTokens),
		CacheReadTokens:  count(reported.CacheReadInputTokens),
		CacheWriteTokens: count(reported.CacheWriteInputTokens),
	}
	usage.InputTokens = count(reported.InputTokens) + usage.CacheReadTokens + usage.CacheWriteTokens
	for _, detail := range reported.CacheDetails {
		if detail.Ttl == types.CacheTTLOneHour {
			usage.CacheWrite1hTokens += count(detail.InputTokens)
		}
	}
	return usage
}
