// Package provider connects to a model through its provider's official SDK. Only agentworker
// links it.
package provider

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/windhover-sim/windhover/internal/agents/model/llm"
	"github.com/windhover-sim/windhover/internal/agents/model/provider/anthropic"
	"github.com/windhover-sim/windhover/internal/agents/model/provider/bedrock"
	"github.com/windhover-sim/windhover/internal/agents/model/provider/openai"
	"github.com/windhover-sim/windhover/internal/agents/model/provider/wire"
	"github.com/windhover-sim/windhover/internal/agents/scrub"
	"github.com/windhover-sim/windhover/internal/errkind"
)

// Options say which model to call, and where.
type Options struct {
	Model llm.Model
	// BaseURL replaces the address in the provider's environment variable, or else its own.
	BaseURL string
}

// variables names a provider's environment variables: its address, and its key in order of preference.
func variables(provider string) (address string, keys []string) {
	switch provider {
	case llm.Anthropic:
		return "ANTHROPIC_BASE_URL", []string{"ANTHROPIC_API_KEY"}
	case llm.OpenAI:
		return "OPENAI_BASE_URL", []string{"OPENAI_API_KEY"}
	case llm.Gemini:
		return "GEMINI_BASE_URL", []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"}
	}
	return "AWS_ENDPOINT_URL_BEDROCK_RUNTIME", nil
}

// New returns a client whose replies and errors hold no secret. It calls no model, and fails at
// once if there is no key.
func New(ctx context.Context, options Options) (*Client, error) {
	model := options.Model
	model.NoCacheMarks = model.Provider == llm.Bedrock && !bedrock.Caches(model) || model.Provider == llm.OpenAI && !openai.Caches(model)
	addressVariable, keyVariables := variables(model.Provider)
	reach := wire.Options{Model: model, BaseURL: cmp.Or(options.BaseURL, os.Getenv(addressVariable))}
	secrets, err := addressSecrets(reach.BaseURL)
	if err != nil {
		return nil, err
	}
	for _, name := range keyVariables {
		reach.Key = cmp.Or(reach.Key, strings.TrimSpace(os.Getenv(name)))
	}
	if len(keyVariables) > 0 {
		if err := checkKey(reach, keyVariables[0]); err != nil {
			return nil, err
		}
	}

	c := &Client{Route: routeTo(model.Provider, reach.BaseURL), Explainer: wire.Explainer{Model: model, Credentials: strings.Join(keyVariables, " or ")}}
	switch model.Provider {
	case llm.Anthropic:
		c.send = anthropic.New(reach)
	case llm.OpenAI, llm.Gemini:
		c.send = openai.New(reach)
	case llm.Bedrock:
		found, err := bedrock.New(ctx, reach)
		if err != nil {
			return nil, err
		}
		c.send, c.Route = found.Send, routeTo(model.Provider, found.Address)
		c.Credentials, secrets = "the AWS credentials and region", append(secrets, found.Secrets...)
	default:
		return nil, fmt.Errorf("%q is not a provider; use anthropic, bedrock, openai or gemini", model.Provider)
	}
	secrets = append(scrub.Keys(secrets...), scrub.Environment()...)
	c.Clean = func(text string) string { return scrub.Secrets(strings.ToValidUTF8(text, "\uFFFD"), secrets...) }
	return c, nil
}

// addressSecrets checks a base URL and returns the password in it. The error does not repeat the URL.
func addressSecrets(address string) ([]string, error) {
	if address == "" {
		return nil, nil
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, &llm.Fatal{Kind: errkind.Setting, Cause: "the base URL is not an http or https address", Remedy: "write it like http://localhost:11434/v1"}
	}
	password, _ := parsed.User.Password()
	return []string{password}, nil
}

func checkKey(reach wire.Options, variable string) error {
	compatible := reach.Model.Provider == llm.OpenAI
	fault := &llm.Fatal{Kind: errkind.Credentials, Remedy: "set it to your " + reach.Model.Provider + " key"}
	switch {
	case strings.ContainsFunc(reach.Key, func(r rune) bool { return r <= ' ' || r > '~' }):
		fault.Cause = variable + " holds a space, a line break or a character that no key has"
	case reach.Key != "" || compatible && reach.BaseURL != "":
		return nil
	default:
		fault.Cause = variable + " is not set"
		if compatible {
			fault.Remedy += ", or give --base-url for a local server, which needs none"
		}
	}
	return fault
}

// Client is an llm.Client that calls a provider.
type Client struct {
	wire.Explainer
	Route Route
	// Notice, if set, is told why a call is waiting.
	Notice func(string)
	send   wire.Send
}

// Model tells what is known of the model.
func (c *Client) Model() llm.Model { return c.Explainer.Model }

// Complete makes one call.
func (c *Client) Complete(ctx context.Context, request llm.Request) (llm.Completion, error) {
	if err := checkRequest(c.Model(), request); err != nil {
		return llm.Completion{}, err
	}
	request.Sampling.MaxOutputTokens = request.Sampling.OutputLimit(c.Model())
	request.Messages = slices.Clone(request.Messages)
	for i, message := range request.Messages {
		// A refusal can leave an empty reply in the conversation, which providers reject.
		if strings.TrimSpace(message.Content) == "" {
			request.Messages[i].Content = "(nothing)"
		}
	}

	reply, answer, err := c.persist(ctx, request)
	if err != nil {
		return reply, err
	}
	for _, text := range []*string{&reply.Text, &reply.Reasoning, &reply.Model, &reply.RawStop} {
		*text = c.Clean(*text)
	}
	if raw := jsontext.Value(c.Clean(answer.RawUsage())); raw.Compact() == nil && raw.IsValid() {
		reply.RawUsage = raw
	}
	// The canonical form undoes escapes, which could hide a secret.
	if body := jsontext.Value(answer.Body); (reply.Text == "" || reply.Stop != llm.StopEnd) && body.Canonicalize() == nil {
		reply.Wire = fmt.Sprintf("%.8000s", c.Clean(string(body)))
	}
	return reply, nil
}
