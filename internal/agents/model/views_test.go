package model_test

import (
	"strings"
	"testing"

	"github.com/windhover-sim/windhover/internal/agents/model/provider/providertest"
)

func lacks(t *testing.T, text string, bans ...string) {
	t.Helper()
	for _, ban := range bans {
		if strings.Contains(text, ban) {
			t.Errorf("%q is in:\n%s", ban, text)
		}
	}
}

func requestView(panes ...string) string {
	return `{"requestView":{"view":"VIEW mine\n  ` + strings.Join(panes, `\n  `) + `","reason":"to see"}}`
}

func TestNoToolsTurnsViewsAndRecallOff(t *testing.T) {
	const viewed = `{"actions":[{"kind":"scheduleWake","at":{"kind":"inMinutes","minutes":10},"view":"VIEW v\n  volatility"}]}`
	replies := []string{viewed, recall("t0"), requestView("volatility"), providertest.Pass}
	asked := 0
	d := newDesk(t, func(call providertest.Call) reply {
		asked = max(asked, turnOf(call))
		return reply{Text: replies[min(asked, len(replies)-1)]}
	})
	blotter := d.run("bare", "--tool-policy", "no-tools", "--wake-every", "2h", "--staleness", "8h")
	if got := strings.Join(outcomes(blotter), " "); !strings.Contains(got, "invalid invalid turn") || blotter.Config.ToolPolicy != "no-tools" {
		t.Errorf("%s under %q", got, blotter.Config.ToolPolicy)
	}
	for _, call := range d.server.Calls() {
		lacks(t, call.Request.System, `"recall"`, "requestView")
		lacks(t, conversation(call), "Recalled", "Index of what", "volatility:")
	}
	d.Write("notes/a.md", "Gaps fill.")
	d.Refuses(2, "no-tools turns off", d.command("noted", "--tool-policy", "no-tools", "--notes", "notes")...)
}
