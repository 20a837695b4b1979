package hosted_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/windhover-sim/windhover/internal/agents/model/provider/providertest"
	"github.com/windhover-sim/windhover/internal/testkit/e2e"
)

// Answers in the shapes that a real llama.cpp server gives.
const (
	llamaLoading  = `{"error":{"message":"Loading model","type":"unavailable_error","code":503}}`
	llamaOverflow = `{"error":{"code":400,"message":"request (4431 tokens) exceeds the available context size (4096 tokens), try increasing it",` +
		`"type":"exceed_context_size_error","n_prompt_tokens":4431,"n_ctx":4096}}`
)

func llamaReply(text, reason string, read, written int) providertest.Reply {
	return providertest.Reply{Body: fmt.Sprintf(`{"choices":[{"finish_reason":%q,"index":0,"message":{"role":"assistant","content":%q}}],`+
		`"created":1,"model":"smol.gguf","system_fingerprint":"b1","object":"chat.completion",`+
		`"usage":{"completion_tokens":%d,"prompt_tokens":%d,"total_tokens":%d,"prompt_tokens_details":{"cached_tokens":24}},`+
		`"id":"chatcmpl-1","timings":{"cache_n":24,"prompt_ms":31.8}}`, reason, text, written, read, read+written)}
}

func TestAServersSmallWindowCostsTheModelNothing(t *testing.T) {
	d := newDesk(t, providertest.Replies(
		providertest.Reply{Status: http.StatusBadRequest, Body: llamaOverflow},
		llamaReply(`{"actions":[`, "length", 8175, 17),
		llamaReply(providertest.Pass, "stop", 8175, 17),
	))
	d.Refuses(1, "with 4096 as --context-window", run("openai:local")...)
	d.Refuses(1, "with 8192 as --context-window", "driver", "resume", "r")
	if got := e2e.JSON[blotter](d.Workspace, "driver", "resume", "r"); !slices.Equal(slices.Compact(got.outcomes()), []string{"turn"}) {
		t.Errorf("got %v", got.outcomes())
	}
}

// realServer returns the address and the window of the llama.cpp server that the environment names.
func realServer(t *testing.T) (address string, window int64) {
	address = strings.TrimSuffix(os.Getenv("WINDHOVER_LLAMA_SERVER"), "/")
	if address == "" {
		t.Skip("set WINDHOVER_LLAMA_SERVER to a llama.cpp server, such as http://127.0.0.1:8080, with a window of 8192")
	}
	response, err := http.Get(address + "/props")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	props, err := io.ReadAll(response.Body)
	if window = gjson.GetBytes(props, "default_generation_settings.n_ctx").Int(); err != nil || window == 0 {
		t.Fatalf("the server gives no window: %v: %s", err, props)
	}
	return address, window
}

func TestARealServer(t *testing.T) {
	address, window := realServer(t)
	d := newDesk(t, providertest.Replies())
	d.Write("models.yaml", "models:\n  openai:local: {maxOutputTokens: 64}\n  anthropic:local: {maxOutputTokens: 64}")
	d.Write("brief.txt", strings.Repeat("Buy low. ", int(window)/3))
	for _, provider := range []string{"openai", "anthropic"} {
		local := func(flags ...string) []string {
			return append(run(provider+":local", "--base-url="+address+"/v1", "--models=models.yaml", "--turn-timeout=1h"), flags...)
		}
		got := e2e.JSON[blotter](d.Workspace, local("--name="+provider, "--wake-every=15m", fmt.Sprint("--context-window=", window))...)
		if got.Status == "incomplete" || slices.Contains(got.outcomes(), "provider-error") || slices.Contains(got.outcomes(), "timeout") {
			t.Errorf("%s: got %+v", provider, got)
		}
		wakes := d.Run("projector", "wakes", provider, "--json")
		if !strings.Contains(wakes, `"evicted"`) || !strings.Contains(wakes, `"cacheReadTokens"`) {
			t.Errorf("%s: the day never outgrew the window, or never met the cache", provider)
		}
		d.Run("driver", "replay", provider, "--name="+provider+"-again")
		d.Refuses(1, fmt.Sprintf("with %d as --context-window", window),
			local("--name="+provider+"-overflow", "--brief=brief.txt", fmt.Sprint("--context-window=", 4*window))...)
	}
	d.Run("projector", "audit", "openai", "--deep")
	d.wantCalls(0)
}
