package provider_test

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/model/llm"
	"github.com/windhover-sim/windhover/internal/agents/model/provider"
	"github.com/windhover-sim/windhover/internal/agents/model/provider/providertest"
)

var providers = []string{llm.Anthropic, llm.Bedrock, llm.OpenAI, llm.Gemini}

func setenv(t *testing.T, settings []string) {
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
}

// withKeys points the environment at a server that no call should reach.
func withKeys(t *testing.T) {
	setenv(t, providertest.Start(t, func(providertest.Call) providertest.Reply {
		t.Error("a call ignored its base URL")
		return providertest.Reply{}
	}).Env())
}

func connect(t *testing.T, model llm.Model, replies ...providertest.Reply) (llm.Client, *providertest.Server) {
	t.Helper()
	server := providertest.Start(t, providertest.Replies(replies...))
	client, err := provider.New(t.Context(), provider.Options{Model: model, BaseURL: server.BaseURL(model.Provider)})
	if err != nil {
		t.Fatal(err)
	}
	return client, server
}

func eachProvider(t *testing.T, test func(t *testing.T, model llm.Model)) {
	withKeys(t)
	for _, name := range providers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, llm.Model{Provider: name, Name: "some.model:1"})
		})
	}
}

func hello() llm.Request {
	return llm.Request{System: "You trade.", Messages: []llm.Message{{Role: llm.User, Content: "The market is open."}}}
}

// verdict names what became of a call: a lost turn's outcome, a fault, or "ok".
func verdict(reply llm.Completion, err error) string {
	if fatal, ok := errors.AsType[*llm.Fatal](err); ok {
		return strings.ReplaceAll(string(fatal.Kind), "-", " ")
	}
	if failure, ok := errors.AsType[*agent.Failure](err); ok {
		return string(failure.Outcome)
	}
	if err != nil {
		return err.Error()
	}
	if failure := reply.Failure(); failure != nil {
		return string(failure.Outcome)
	}
	return "ok"
}

func TestSuccess(t *testing.T) {
	eachProvider(t, func(t *testing.T, model llm.Model) {
		usage := llm.Usage{InputTokens: 20212, CacheReadTokens: 16298, CacheWriteTokens: 7, OutputTokens: 931, ThinkingTokens: 31}
		client, server := connect(t, model, providertest.Reply{Text: "buy", Reasoning: "cheap", Usage: &usage, Model: "snapshot"})
		request := hello()
		request.Messages = append(request.Messages, llm.Message{Role: llm.Assistant, Content: "Noted."}, llm.Message{Role: llm.User, Content: "Wake."})
		request.Sampling = llm.Sampling{Temperature: new(0.0), MaxOutputTokens: 1000}
		reply, err := client.Complete(t.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		if call := server.Calls()[0]; call.Model != model.Name || !reflect.DeepEqual(call.Request, request) {
			t.Errorf("the server got %s", call.Body)
		}
		answered := "snapshot"
		if model.Provider == llm.Bedrock {
			answered, usage.ThinkingTokens = "", 0
		}
		if reply.Text != "buy" || reply.Reasoning != "cheap" || reply.Stop != llm.StopEnd || reply.Model != answered || reply.Usage != usage {
			t.Errorf("got %+v", reply)
		}
		if !strings.Contains(string(reply.RawUsage), "16298") {
			t.Errorf("raw usage is %s", reply.RawUsage)
		}
	})
}

func TestCaching(t *testing.T) {
	eachProvider(t, func(t *testing.T, model llm.Model) {
		client, server := connect(t, model)
		request := hello()
		request.CacheSystem, request.Messages[0].Cache, request.CacheTTL = true, true, "1h"
		if !agent.ProviderSupportsCacheTTL(model.Provider) {
			if got := verdict(client.Complete(t.Context(), request)); !strings.Contains(got, "never reach") || len(server.Calls()) != 0 {
				t.Errorf("a lifetime that cannot be sent gave %q", got)
			}
			request.CacheTTL = ""
		}
		first, err := client.Complete(t.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		if request.CacheTTL != "" && (first.Usage.CacheWrite1hTokens != first.Usage.InputTokens || strings.Count(string(server.Calls()[0].Body), `"ttl":"1h"`) != 2) {
			t.Errorf("sent %s and got %+v", server.Calls()[0].Body, first.Usage)
		}
		request.Messages = append(request.Messages, llm.Message{Role: llm.Assistant}, llm.Message{Role: llm.User, Content: "Wake.", Cache: true})
		second, err := client.Complete(t.Context(), request)
		if err != nil || second.Usage.CacheReadTokens != first.Usage.InputTokens {
			t.Errorf("after %+v came %+v, %v", first.Usage, second.Usage, err)
		}
		unmarked := hello()
		unmarked.CacheTTL = "5m"
		if got := verdict(client.Complete(t.Context(), unmarked)); !strings.Contains(got, "never reach") {
			t.Errorf("a lifetime with no mark gave %q", got)
		}
	})
}

func TestOutcomesStayApart(t *testing.T) {
	eachProvider(t, func(t *testing.T, model llm.Model) {
		for _, c := range []struct {
			reply providertest.Reply
			want  string
		}{
			{providertest.Reply{Text: "{", Stop: llm.StopTruncated}, "truncated"},
			{providertest.Reply{Text: providertest.Pass, RawStop: "model_context_window_exceeded"}, "truncated"},
			{providertest.Reply{Text: providertest.Pass, RawStop: "a_new_reason"}, "truncated"},
			{providertest.Reply{Stop: llm.StopRefused}, "refused"},
			{providertest.Reply{Status: 400, Text: "Output blocked by content filtering policy"}, "refused"},
			{providertest.Reply{Status: 400, Text: "temperature is not supported"}, "setting"},
			{providertest.Reply{Status: 400, Text: "API key not valid."}, "credentials"},
			{providertest.Reply{Status: 400, Text: "Your credit balance is too low"}, "quota"},
			{providertest.Reply{Status: 400, Text: "You have reached your specified API usage limits."}, "quota"},
			{providertest.Reply{Status: 400, Text: "You have reached your specified workspace API usage limits."}, "quota"},
			{providertest.Reply{Status: 400, Text: "Your request exceeds the service quota for your account."}, "quota"},
			{providertest.Reply{Status: 429, Body: `{"error":{"type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}}}`}, "quota"},
			{providertest.Reply{Status: 429, Body: `{"error":{"code":"project_spend_limit_exceeded"}}`}, "quota"},
			{providertest.Reply{Status: 403, Body: `{"error":{"code":403,"metadata":{"flagged_input":"x"}}}`}, "refused"},
			{providertest.Reply{Body: `{"error":{"code":402,"message":"Insufficient credits"}}`}, "quota"},
			{providertest.Reply{Body: `{"error":{"code":400,"message":"no such setting"}}`}, "setting"},
			{providertest.Reply{Status: 401}, "credentials"},
			{providertest.Reply{Status: 403}, "credentials"},
			{providertest.Reply{Status: 404}, "unknown model"},
			{providertest.Reply{Status: 307, Header: http.Header{"Location": {"/elsewhere"}}}, "unreachable"},
			{providertest.Reply{Status: 408}, "provider-error"},
			{providertest.Reply{Status: 429}, "provider-error"},
			{providertest.Reply{Status: 500}, "provider-error"},
			{providertest.Reply{Status: 529}, "provider-error"},
			{providertest.Reply{Status: 502, Body: "<html>Bad gateway</html>"}, "provider-error"},
			{providertest.Reply{Body: `{"error":{"message":"upstream failed"}}`}, "provider-error"},
			{providertest.Reply{Body: "null"}, "provider-error"},
			{providertest.Reply{Body: "<html>Sign in</html>"}, "provider-error"},
		} {
			if c.want == "provider-error" {
				c.reply.Header = providertest.NoRetry()
			}
			client, _ := connect(t, model, c.reply)
			if got := verdict(client.Complete(t.Context(), hello())); got != c.want {
				t.Errorf("%+v gave %q, want %q", c.reply, got, c.want)
			}
		}
	})
}

// turn has the default time-out of a turn.
func turn(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func TestRetries(t *testing.T) {
	eachProvider(t, func(t *testing.T, model llm.Model) {
		var group sync.WaitGroup
		defer group.Wait()
		for _, c := range []struct {
			reply providertest.Reply
			calls int
			want  string
		}{
			{providertest.Reply{Status: 429}, 2, "ok"},
			{providertest.Reply{Status: 503}, 2, "ok"},
			{providertest.Reply{Drop: true}, 2, "ok"},
			{providertest.Reply{Body: `{"error":{"message":"upstream failed"}}`}, 2, "ok"},
			{providertest.Reply{Body: `{"error":{"code":429,"message":"upstream is busy"}}`}, 2, "ok"},
			{providertest.Reply{Body: `{"choices":[{"finish_reason":"error","error":{"code":502},"message":{"content":"{"}}]}`}, 2, "ok"},
			{providertest.Reply{Status: 429, Text: "tokens per day", Header: http.Header{"Retry-After": {"0.1"}}}, 2, "ok"},
			{providertest.Reply{Status: 429, Text: "tokens per day", Header: http.Header{"Retry-After": {"7200"}}}, 1, "quota"},
			{providertest.Reply{Status: 429, Header: http.Header{"Retry-After": {"7200"}}}, 1, "provider-error"},
			{providertest.Reply{Status: 401}, 1, "credentials"},
		} {
			client, server := connect(t, model, c.reply)
			group.Go(func() {
				reply, err := client.Complete(turn(t), hello())
				if got := verdict(reply, err); got != c.want || len(server.Calls()) != c.calls || reply.Retries != c.calls-1 {
					t.Errorf("%+v gave %q after %d calls", c.reply, got, len(server.Calls()))
				}
			})
		}
	})
}

func TestTimeOutAndInterruptDiffer(t *testing.T) {
	eachProvider(t, func(t *testing.T, model llm.Model) {
		client, _ := connect(t, model, providertest.Reply{Hang: true})
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		_, err := client.Complete(ctx, hello())
		if lost, ok := errors.AsType[*llm.Lost](err); !ok || lost.Failure.Outcome != agent.OutcomeTimeout || lost.Unbilled {
			t.Errorf("a time-out gave %v", err)
		}
		ctx, cancel = context.WithCancel(t.Context())
		cancel()
		if _, err := client.Complete(ctx, hello()); !errors.Is(err, context.Canceled) {
			t.Errorf("an interrupt gave %v", err)
		}
	})
}

func TestUnreachableServerStopsTheRun(t *testing.T) {
	eachProvider(t, func(t *testing.T, model llm.Model) {
		plain := providertest.Start(t, providertest.Replies())
		// An https address on a plain server fails before any request is sent.
		client, err := provider.New(t.Context(), provider.Options{Model: model, BaseURL: strings.Replace(plain.URL, "http:", "https:", 1)})
		if err != nil {
			t.Fatal(err)
		}
		if got := verdict(client.Complete(t.Context(), hello())); got != "unreachable" {
			t.Errorf("got %q", got)
		}
	})
}

func TestEchoedKeyIsScrubbed(t *testing.T) {
	eachProvider(t, func(t *testing.T, model llm.Model) {
		echo := "<" + providertest.Key + ">"
		client, _ := connect(t, model, providertest.Reply{Text: echo, Reasoning: echo}, providertest.Reply{Status: 401, Text: echo}, providertest.Reply{Status: 500, Text: echo, Header: providertest.NoRetry()})
		reply, _ := client.Complete(t.Context(), hello())
		_, fatal := client.Complete(t.Context(), hello())
		_, lost := client.Complete(t.Context(), hello())
		for _, text := range []string{reply.Text, reply.Reasoning, fatal.Error(), lost.Error()} {
			if !strings.Contains(text, "<[REDACTED]>") {
				t.Errorf("got %q", text)
			}
		}
	})
}

func TestMissingKey(t *testing.T) {
	server := providertest.Start(t, providertest.Replies())
	setenv(t, server.Addresses())
	for name, variable := range map[string]string{llm.Anthropic: "ANTHROPIC_API_KEY", llm.Gemini: "GEMINI_API_KEY", llm.Bedrock: "AWS_ACCESS_KEY_ID"} {
		if _, err := provider.New(t.Context(), provider.Options{Model: llm.Model{Provider: name}}); err == nil || !strings.Contains(err.Error(), variable) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	local := provider.Options{Model: llm.Model{Provider: llm.OpenAI, Name: "local"}}
	client, err := provider.New(t.Context(), local)
	if err != nil {
		t.Fatal(err)
	}
	if got := verdict(client.Complete(t.Context(), hello())); got != "ok" {
		t.Errorf("a local server with no key gave %q", got)
	}
	t.Setenv("OPENAI_BASE_URL", "")
	if _, err := provider.New(t.Context(), local); err == nil || !strings.Contains(err.Error(), "OPENAI_API_KEY") {
		t.Errorf("openai: got %v", err)
	}
}

func TestChatCompletionsDialects(t *testing.T) {
	withKeys(t)
	choice := func(fields string) providertest.Reply {
		return providertest.Reply{Body: `{"choices":[{` + fields + `}]}`}
	}
	for _, c := range []struct {
		reply           providertest.Reply
		want, reasoning string
		calls           int
	}{
		{choice(`"message":{"content":"a","reasoning_content":"b"},"finish_reason":"stop"`), "ok", "b", 1},
		{choice(`"message":{"content":null,"refusal":"no"},"finish_reason":"stop"`), "refused", "", 1},
		{choice(`"finish_reason":"content_filter: PROHIBITED_CONTENT"`), "refused", "", 1},
		{choice(`"finish_reason":"SAFETY"`), "refused", "", 1},
		{choice(`"message":{"content":"a"},"finish_reason":null`), "truncated", "", 1},
		{providertest.Reply{Status: 404, Body: `{"error":"model not found"}`}, "unknown model", "", 1},
		{providertest.Reply{Status: 429, Body: `{"error":{"code":"insufficient_quota"}}`}, "quota", "", 1},
		{providertest.Reply{Status: 429, Body: `[{"error":{"details":[{"violations":[{"quotaId":"GenerateRequestsPerDayPerProjectPerModel"}]},{"retryDelay":"0s"}]}}]`}, "quota", "", 1},
		{providertest.Reply{Status: 429, Body: `[{"error":{"details":[{},{"retryDelay":"0.001s"}]}}]`}, "ok", "", 2},
		{providertest.Reply{Status: 429, Body: `[{"error":{"details":[{},{"retryDelay":"7200s"}]}}]`}, "provider-error", "", 1},
	} {
		client, server := connect(t, llm.Model{Provider: llm.Gemini, Name: "m"}, c.reply)
		reply, err := client.Complete(turn(t), hello())
		if got := verdict(reply, err); got != c.want || reply.Reasoning != c.reasoning || len(server.Calls()) != c.calls {
			t.Errorf("%s gave %q, %+v after %d calls", c.reply.Body, got, reply, len(server.Calls()))
		}
	}
}

func TestSettingsReachTheWire(t *testing.T) {
	withKeys(t)
	const fields = "{thinking,output_config,additionalModelRequestFields,outputConfig,reasoning_effort,max_tokens,max_completion_tokens,temperature}"
	for _, c := range []struct {
		provider, name string
		thinking       llm.Thinking
		level, want    string
	}{
		{llm.Anthropic, "m", "", "", `{"max_tokens":6144}`},
		{llm.Anthropic, "m", llm.ThinkingOptional, "", `{"thinking":{"type":"disabled"},"max_tokens":4096}`},
		{llm.Anthropic, "m", llm.ThinkingBetweenTools, "", `{"thinking":{"type":"between_tools"},"max_tokens":4096}`},
		{llm.Anthropic, "m", llm.ThinkingAlways, "", `{"thinking":{"type":"adaptive","display":"summarized"},"output_config":{"effort":"low"},"max_tokens":6144}`},
		{llm.Anthropic, "m", llm.ThinkingBudgeted, "max", `{"thinking":{"type":"enabled","budget_tokens":27904},"max_tokens":32000}`},
		{llm.Anthropic, "m", llm.ThinkingAlways, "none", "always thinks"},
		{llm.Bedrock, "us.anthropic.m", llm.ThinkingOptional, "", `{"additionalModelRequestFields":{"thinking":{"type":"disabled"}}}`},
		{llm.Bedrock, "m", "", "high", `{"outputConfig":{"effort":"high"}}`},
		{llm.Bedrock, "m", "", "none", "cannot be told"},
		{llm.OpenAI, "gpt-9", llm.ThinkingOptional, "", `{"reasoning_effort":"none","max_completion_tokens":4096}`},
		{llm.OpenAI, "gpt-oss:20b", "", "", `{"max_tokens":6144}`},
		{llm.OpenAI, "m", llm.ThinkingNever, "", `{"max_tokens":4096}`},
		{llm.OpenAI, "m", llm.ThinkingNever, "low", "does not think"},
		{llm.Gemini, "m", "", "medium", `{"reasoning_effort":"medium","max_tokens":10240}`},
	} {
		model := llm.Model{Provider: c.provider, Name: c.name, Thinking: c.thinking}
		if err := provider.CheckConfig(model, agent.Config{ThinkingLevel: c.level}); err != nil {
			if !strings.Contains(err.Error(), c.want) {
				t.Errorf("%+v: %v", c, err)
			}
			continue
		}
		client, server := connect(t, model)
		request := hello()
		request.Sampling.ThinkingLevel = cmp.Or(c.level, model.LeastThinking())
		if _, err := client.Complete(t.Context(), request); err != nil {
			t.Fatal(err)
		}
		if got := gjson.GetBytes(server.Calls()[0].Body, fields).Raw; got != c.want {
			t.Errorf("%+v: sent %s", c, got)
		}
	}
}

func TestCutPrompt(t *testing.T) {
	withKeys(t)
	for name, c := range map[string]struct {
		sent, read []int
		cutAt      int
	}{
		"far too few":          {[]int{8000}, []int{2050}, 0},
		"stuck at the window":  {[]int{3000, 4000, 4600}, []int{3050, 4090, 3900}, 2},
		"a thriftier counter":  {[]int{3000, 4000, 9000}, []int{2500, 3300, 7400}, -1},
		"a prompt that shrank": {[]int{3000, 9000, 4000}, []int{2900, 8800, 3900}, -1},
		"no usage":             {[]int{8000, 9000}, []int{0, 0}, -1},
	} {
		var replies []providertest.Reply
		for _, read := range c.read {
			replies = append(replies, providertest.Reply{Text: providertest.Pass, Usage: &llm.Usage{InputTokens: int64(read)}})
		}
		client, _ := connect(t, llm.Model{Provider: llm.OpenAI, Name: "local"}, replies...)
		client = provider.WatchForCuts(client)
		for i, sent := range c.sent {
			request := hello()
			request.System, request.PromptTokens = strings.Repeat(" the", sent), sent
			reply, err := client.Complete(t.Context(), request)
			if cut := verdict(reply, err) == "cut prompt"; cut != (i == c.cutAt) || reply.Usage.InputTokens != int64(c.read[i]) {
				t.Errorf("%s, call %d: got %+v, %v", name, i, reply.Usage, err)
			}
		}
	}
}
