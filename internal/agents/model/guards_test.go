package model_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/model/provider/providertest"
	"github.com/windhover-sim/windhover/streams"
)

// fewWakes gives the briefing, two wakes and the close.
var fewWakes = []string{"--wake-every", "3h", "--staleness", "8h"}

func TestCacheSettingsReachTheWireOrAreRefused(t *testing.T) {
	d := newDesk(t, texts())
	d.Refuses(2, "never reach the provider", d.command("inert", "--cache-ttl", "1h", "--cache-policy", "conversation")...)
	for _, policy := range []struct {
		flag, want string
	}{
		{"--cache-ttl=1h", `5 messages, marked true true, for "1h"`},
		{"--cache-policy=conversation", `5 messages, marked false false, for ""`},
		{"--cache-policy=stateless-redraw", `1 messages, marked false false, for ""`},
	} {
		d.run(policy.flag[strings.Index(policy.flag, "=")+1:], append(fewWakes, policy.flag)...)
		calls := d.server.Calls()
		sent := calls[len(calls)-2].Request
		got := fmt.Sprintf("%d messages, marked %t %t, for %q", len(sent.Messages), sent.CacheSystem, sent.Messages[len(sent.Messages)-1].Cache, sent.CacheTTL)
		if got != policy.want {
			t.Errorf("%s sent %s", policy.flag, got)
		}
	}
}

func TestFounderViewsChangeThePanes(t *testing.T) {
	d := newDesk(t, texts())
	plain, founder := d.run("plain", fewWakes...), d.run("founder", append(fewWakes, "--seat-views", "founder")...)
	if seen := d.wakes("founder")[1].Text; plain.ConfigID == founder.ConfigID || strings.Contains(seen, "levels:") || !strings.Contains(seen, "tape SYN 1m") {
		t.Errorf("the watcher saw:\n%s", seen)
	}
}

func TestPinsAndRecallsStopAtTheirBudgets(t *testing.T) {
	pin := func(id string) string {
		return fmt.Sprintf(`{"id":%q,"text":%q}`, id, strings.Repeat(id+" 1 2 3. ", 90))
	}
	d := newDesk(t, func(call providertest.Call) reply {
		switch {
		case turnOf(call) == 0:
			return reply{Text: `{"actions":[` + buy + `],"pin":[` + pin("kept") + `,` + pin("over") + `]}`}
		case turnOf(call) > 0:
			return reply{Text: recall("note:long.txt")}
		}
		return reply{Text: providertest.Pass}
	})
	d.Write("notes/long.txt", strings.Repeat("1 2 3 4 5 6 7 8 9. ", 200))
	d.run("greedy", "--notes", "notes", "--context-window", "16384")
	var statuses []string
	for _, call := range d.server.Calls() {
		if status := regexp.MustCompile(`Recall: (\w+)`).FindStringSubmatch(call.Last()); status != nil {
			statuses = append(statuses, status[1])
		}
	}
	if got := strings.Join(slices.Compact(statuses), " "); got != "loaded budget_exceeded" {
		t.Errorf("the recalls were %v", statuses)
	}
	calls := d.server.Calls()
	holds(t, calls[1].Last(), "pin[1] would make 2 pins")
	if last := calls[len(calls)-1].Request.Messages[0].Content; !strings.Contains(last, "You pinned:\n| kept:") || strings.Contains(last, "| over:") {
		t.Errorf("after an eviction the prompt starts:\n%s", last)
	}
}

func TestAFrameThatOutgrowsTheWindowStopsTheRun(t *testing.T) {
	var document strings.Builder
	for i := range 64 {
		fmt.Fprintf(&document, "PLAN far-%d-a-1-b-2-c-3-d-4-e-5-f-6 budget 0.01R\n  WHEN spot < 1\n  DO buy 1 shares @ bid\n", i)
	}
	turn, _ := json.Marshal(agent.Turn{Actions: []agent.Action{agent.Supersede(document.String())}})
	d := newDesk(t, texts(string(turn)))
	d.Refuses(1, "the model was not called; start a run with --context-window", d.command("tight", "--context-window", "7168")...)
	if calls := len(d.server.Calls()); calls != 1 {
		t.Errorf("the model was called %d times", calls)
	}
}

func TestCheckpointsAreFreedBySettlingAndByRemoval(t *testing.T) {
	d := newDesk(t, func(call providertest.Call) reply {
		if call.N == 2 {
			return reply{Status: http.StatusUnauthorized}
		}
		return reply{Text: providertest.Pass}
	})
	store, err := streams.Open(t.Context(), streams.Config{Dir: filepath.Join(d.Dir, ".windhover")})
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	kept := func() string {
		account, err := store.Agent(t.Context(), "_hosted")
		if err != nil {
			t.Fatal(err)
		}
		keys, err := account.Logs("AGENT__hosted").Keys(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		return strings.Join(keys, " ")
	}
	stateless := append(fewWakes, "--cache-policy", "stateless-redraw")
	d.Refuses(1, "credentials", d.command("stopped", stateless...)...)
	holds(t, kept(), ".checkpoint.2", ".replies")
	d.Run("projector", "rm", "stopped")
	if d.run("settled", stateless...); kept() != "" {
		t.Errorf("the store still holds %s", kept())
	}
}
