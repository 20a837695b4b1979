package hosted_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/windhover-sim/windhover/internal/agents/model/provider/providertest"
)

func TestATemperatureGoesWithTheVersionThatTakesIt(t *testing.T) {
	d := newDesk(t, providertest.Replies())
	d.Run(run("anthropic:claude-haiku-4-5", "--temperature=0.2")...)
	if sent := d.server.Calls()[0].Request.Sampling.Temperature; sent == nil || *sent != 0.2 {
		t.Errorf("sent %s", d.server.Calls()[0].Body)
	}
}

func TestADeploymentOfAnyNameGetsTheLimitThatItTakes(t *testing.T) {
	d := newDesk(t, func(call providertest.Call) providertest.Reply {
		if gjson.GetBytes(call.Body, "max_tokens").Exists() || call.Request.Sampling.MaxOutputTokens == 0 {
			return providertest.Reply{Status: http.StatusBadRequest, Text: "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."}
		}
		return providertest.Reply{Text: providertest.Pass}
	})
	d.Run(run("openai:trading-prod")...)
	d.wantCalls(1 + turns)
}

func TestClaudeThroughAGatewayIsCachedOrSaysThatItIsNot(t *testing.T) {
	d := newDesk(t, providertest.Replies())
	for name, policy := range map[string]string{"anthropic/claude-sonnet-5.5": "conversation-cached", "claude-sonnet-5-5": "conversation"} {
		d.Run(run("openai:"+name, "--name="+policy)...)
		read := gjson.Get(d.Run("projector", "wakes", policy, "--json"), "wakes.1.calls.0.usage.cacheReadTokens").Int()
		if !strings.Contains(d.Run("projector", "log", policy), `"cachePolicy":"`+policy+`"`) || (read > 0) != (policy == "conversation-cached") {
			t.Errorf("%s read %d tokens from the cache, or its policy is not %s", name, read, policy)
		}
	}
}

func TestAListedModelIsNotHeldToTheAssumedWindow(t *testing.T) {
	d := newDesk(t, providertest.Replies())
	d.Run(run("gemini:gemini-3.5-flash-lite")...)
	if log := d.Run("projector", "log", "r"); !strings.Contains(log, `"contextWindow":1048576`) {
		t.Errorf("the bus holds:\n%s", log)
	}
}
