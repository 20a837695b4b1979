package hosted

import (
	"testing"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/model/provider/providertest"
	"github.com/windhover-sim/windhover/internal/agents/remote"
)

// No test may call a provider, so the route of a client of the local server is set by hand.
func TestAModelIsInCustodyOnlyIfEverySeatIsCalledDirectly(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", providertest.Key)
	options := remote.Options{Watcher: "openai:watcher", BaseURL: providertest.Start(t, providertest.Replies()).BaseURL("openai")}
	model := New("openai:strategist", "", nil).(adapter)
	custody := func() agent.Custody {
		description, err := model.Describe(t.Context(), options)
		if err != nil {
			t.Fatal(err)
		}
		return description.Config.Custody
	}
	for _, spec := range []string{"openai:strategist", options.Watcher} {
		if got := custody(); got != "" {
			t.Errorf("with %s elsewhere the custody is %q", spec, got)
		}
		client, _, err := model.seats.reach(t.Context(), spec, options)
		if err != nil {
			t.Fatal(err)
		}
		client.Route.Direct = true
	}
	if got := custody(); got != agent.CustodyProvider {
		t.Errorf("with both at their provider the custody is %q", got)
	}
}
