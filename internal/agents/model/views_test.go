package model_test

import (
	"fmt"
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
	blotter := d.run("bare", "--tool-policy", "no-tools", "--max-repairs", "0", "--wake-every", "2h", "--staleness", "8h")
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

func TestAViewCanBeAskedForAtAnyWakeAndStands(t *testing.T) {
	const pass, back = providertest.Pass, `{"requestView":{"view":"default","reason":"enough"}}`
	const listed = `{"requestView":{"view":"volatility, tape 15m","reason":"to see"}}`
	replies := []string{pass, listed, pass, "", pass, back, pass, pass, listed, listed, listed, listed, pass}
	d := newDesk(t, func(call providertest.Call) reply {
		if call.N == 3 {
			return reply{Status: 401}
		}
		return reply{Text: replies[min(call.N, len(replies)-1)]}
	})
	// With no conversation kept, only the checkpoint can carry the choice over the stop.
	d.Refuses(1, "credentials", d.command("chosen", "--wake-every", "1h", "--cache-policy", "stateless-redraw")...)
	d.Run("driver", "resume", "chosen")
	calls := d.server.Calls()
	holds(t, calls[2].Last(), "through your view", "volatility:", "tape SYN 15m")
	holds(t, calls[4].Last(), "[t2]", "volatility:", "tape SYN 15m", "\n09:30 ")
	holds(t, calls[7].Last(), "[t4]", "levels:")
	lacks(t, calls[7].Last(), "volatility:")
	holds(t, calls[11].Last(), "your last view")
	holds(t, calls[12].Last(), "no more views can be had")
}

func TestOvernightNewsLeavesTheBriefingItsHistory(t *testing.T) {
	d := newDesk(t, texts())
	d.Run("ingest", "load", d.Write("bars.csv", "ts,symbol,open,high,low,close,volume\n"+
		"2024-03-04T15:59:00-05:00,XYZ,50,51,49,50.25,900\n2024-03-05T09:30:00-05:00,XYZ,50,51,49,50,900\n2024-03-05T09:31:00-05:00,XYZ,50,51,49,50,900\n"),
		"--name", "xyz", "--interval", "1m", "--stamp", "open")
	d.Run("ingest", "load", d.Write("side.csv", "ts,text\n2024-03-05T08:00:00-05:00,Futures are flat\n"))
	d.tapes = []string{"--tape", "xyz-20240305", "--tape", "side-*"}
	d.run("r", fewWakes...)
	holds(t, d.server.Calls()[0].Last(), "1m-bars 50.25", "XYZ 1 50 51 49 50.25 900")
}

func TestAConfigPinsTheView(t *testing.T) {
	d := newDesk(t, texts(`{"actions":[{"kind":"scheduleWake","at":{"kind":"inMinutes","minutes":10},"view":"levels"}]}`, requestView("levels")))
	blotter := d.run("pinned", append(fewWakes, "--view", "volatility")...)
	calls := d.server.Calls()
	lacks(t, calls[0].Request.System, "requestView")
	holds(t, calls[1].Last(), "source=agent", "volatility:")
	holds(t, calls[2].Last(), "not a move here")
	lacks(t, conversation(calls[len(calls)-1]), "levels:")
	if blotter.Config.View != "volatility" || blotter.Config.ToolPolicy != "recall" {
		t.Errorf("%+v", blotter.Config)
	}
}

func TestTheStrategistGetsTheWakesThatItAskedFor(t *testing.T) {
	wakeAt := func(clock string) string {
		return `{"kind":"scheduleWake","at":{"kind":"atClockET","clockET":"` + clock + `"},"reason":"look"}`
	}
	// The wake at 12:30 falls on the cadence, and is delivered with it.
	d := newDesk(t, texts(`{"actions":[`+wakeAt("10:00")+`,`+wakeAt("12:30")+`,{"kind":"supersede","document":"WAKE late WHEN time >= 14:00"}]}`,
		providertest.Pass, providertest.Pass, providertest.Pass, `{"actions":[`+wakeAt("15:45")+`]}`))
	d.run("pair", append(fewWakes, "--watcher", "anthropic:claude-haiku-4-5", "--seat-views", "founder")...)
	var seats []string
	wakes := d.wakes("pair")
	for _, wake := range wakes {
		seats = append(seats, wake.Text[len("wake: time="):][:5]+" "+wake.Calls[0].Seat)
	}
	if got := fmt.Sprint(seats); got != "[09:30 strategist 10:00 strategist 12:30 strategist 14:00 strategist 15:30 watcher 15:45 watcher 16:00 strategist]" {
		t.Errorf("got %s", got)
	}
	holds(t, wakes[1].Text, "tape SYN 5m: time", "volatility: symbol")
}
