package settings

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/go-json-experiment/json"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/sim/rules"
)

func fromFlags(t *testing.T, args ...string) Invocation {
	t.Helper()
	var invocation Invocation
	if _, err := kong.Must(&invocation).Parse(args); err != nil {
		t.Fatal(err)
	}
	return invocation
}

func fromFile(t *testing.T, text string) (Invocation, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "run.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

func normalJudge(given Rules) (bus.Judge, error) {
	judge, err := given.Judge()
	if err != nil {
		return judge, err
	}
	return rules.Normalize(judge)
}

// A rule takes a field of bus.Judge and one of Rules, and this finds either without the other.
func TestEveryRuleHasASettingThatSetsIt(t *testing.T) {
	var given Rules
	keys := keysOf(&given)
	if len(keys)+1 != len(rules.All()) { // half-spread sets its rate too
		t.Errorf("there are %d settings for %d rules", len(keys), len(rules.All()))
	}
	for _, key := range keys {
		rule := rules.Named(errkind.SettingName(key.name))
		if rule == nil {
			t.Fatalf("the setting %s has no rule", key.name)
		}
		given = Rules{}
		if !slices.ContainsFunc([]string{"1237", "1237ms", "0.37", "37%", "true"}, func(text string) bool {
			_ = key.set([]string{text}) // a text that is not among the choices is set all the same
			return key.given()
		}) {
			t.Fatalf("no sample suits %s; add one", key.name)
		}
		if judge := given.LayOver(bus.Judge{}); rule.In(&judge).IsZero() {
			t.Errorf("%s does not set Judge.%s", key.name, rule.Path)
		}
	}
}

func TestFlagsAndFilesAgree(t *testing.T) {
	want := fromFlags(t, "--r-usd=5000", "--fee-share=0.0035", "--day-loss=0.5R", "--wake-every=0", "--wake-at=10:30,9:45",
		"--fill-seed=0", "--clock-honest", "--latency-buffer-ms=0", "--set=a=1,5", "--set=b=2%", "--label=007", "--temperature=0")
	for name, text := range map[string]string{
		"yaml": "r-usd: 5000\nfee-share: 0.0035\nday-loss: 0.5R\nwake-every: 0\nwake-at: [10:30, 09:45]\nfill-seed: 0\n" +
			"clock-honest: true\nlatency-buffer-ms: 0\nset:\n  a: 1,5\n  b: 2%\nlabel: 007\ntemperature: 0\n",
		"json from Windows": "\ufeff{\"rUsd\":5e3,\"fee_share\":\"0.0035\",\r\n\t\"dayLoss\":\"0.5r\",\"wakeEvery\":\"0\",\"wakeAt\":\"10:30, 09:45\"," +
			`"fillSeed":0,"clockHonest":true,"latencyBufferMs":0,"set":["a=1,5","b=2%"],"label":"007","temperature":0}` + "\r\n",
	} {
		if got, err := fromFile(t, text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, err, want)
		}
	}
	judge, err := normalJudge(want.Rules)
	if err != nil || judge.DayLoss != 2500*fixed.Dollar || judge.Wakes.EveryMs != 0 || strings.Join(judge.Wakes.At, " ") != "09:45 10:30" {
		t.Errorf("got %+v, %v", judge, err)
	}
	var stored Invocation
	text, err := json.Marshal(want)
	if err != nil || json.Unmarshal(text, &stored) != nil || !reflect.DeepEqual(stored, want) {
		t.Errorf("%s does not round-trip: %v", text, err)
	}
}

func TestNothingSetIsTheDefault(t *testing.T) {
	invocation := fromFlags(t)
	judge, err := invocation.Judge()
	if !reflect.DeepEqual(invocation, Invocation{}) || err != nil || !reflect.DeepEqual(judge, bus.DefaultJudge()) {
		t.Errorf("got %+v and %+v, %v", invocation, judge, err)
	}
}

func TestAnEmptyInstrumentsFlagIsRefused(t *testing.T) {
	if _, err := fromFlags(t, "--instruments", "").Judge(); !errors.Is(err, errNoInstruments) {
		t.Errorf("got %v", err)
	}
}

func TestEveryFlagIsAKey(t *testing.T) {
	var invocation Invocation
	flags := map[string]bool{}
	for _, flag := range kong.Must(&invocation).Model.Flags {
		flags[flag.Name] = true
	}
	for _, key := range keysOf(&invocation) {
		if !flags[key.name] {
			t.Errorf("the key %s is no flag", key.name)
		}
	}
	derived := map[string]bool{"notesHash": true, "profileHash": true, "custody": true}
	for _, field := range keysOf(new(agent.Config)) {
		if _, err := lookup(keysOf(&invocation), field.alias, nil); err != nil && !derived[field.alias] {
			t.Errorf("the config's %s cannot be set", field.alias)
		}
	}
}

func TestFlagsOverrideTheFile(t *testing.T) {
	file, err := fromFile(t, "agent: baseline:flat\nr-usd: 1\nfill-seed: 3\nclock-honest: true\nset: {a: 1, b: 2}\nbrief: b.md")
	if err != nil || !filepath.IsAbs(file.Brief) {
		t.Fatalf("brief is %q, %v; want it beside the file", file.Brief, err)
	}
	got := file.Merge(fromFlags(t, "--plan=p", "--r-usd=2", "--set=a=9", "--clock-honest=false"))
	spec, err := got.AgentSpec()
	if err != nil || spec.String() != "plan:p" || *got.RUSD != 2*fixed.Dollar || *got.FillSeed != 3 || *got.ClockHonest ||
		!reflect.DeepEqual(got.Overrides(), []bus.Param{{Name: "a", Value: "9"}, {Name: "b", Value: "2"}}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestRefusals(t *testing.T) {
	for _, test := range []struct{ spec, text, want string }{
		{"plan:p", "\nfil-seed: 1", `run.yaml:2: unknown key "fil-seed"; did you mean fill-seed?`},
		{"plan:p", "fill-seed: 1\nfillSeed: 2", "already set on line 1"},
		{"plan:p", "fill: optimistic", "use one of strict-cross-v1, maker-fair-v1"},
		{"plan:p", "r-usd: [1, 2]", "takes one value"},
		{"plan:p", "r-usd: 100,000", "not an amount"},
		{"plan:p", "instruments: []", "run.yaml:1: instruments: the list is empty"},
		{"plan:p", "r-usd: 0", "r-usd: $0 is out of range"},
		{"plan:p", "r-usd:", "has no value"},
		{"plan:p", "day-loss: 0.5", "could be R or dollars"},
		{"plan:p", "day-loss: 1000000000R", "day-loss: 1000000000R, with 1R at $100000, is out of range"},
		{"plan:p", "r-usd: 0.01\nday-loss: 0.00001R", "day-loss: 0.00001R, with 1R at $0.01, is out of range"},
		{"plan:p", "r-usd: 0\nday-loss: 1R", "r-usd: $0 is out of range"},
		{"plan:p", "wake-every: 30", "give it a unit"},
		{"plan:p", "wake-at: 2:30pm", "24-hour"},
		{"plan:p", "staleness: 0", "give from 1s to 24h"},
		{"plan:p", "staleness: 24h\nwake-every: 24h\nmin-wake-spacing: 24h\nmax-wakes: 86400\nwake-at: 1000", ""},
		{"plan:p", "staleness: 25h", "staleness: 25h is out of range"},
		{"plan:p", "wake-every: 25h", "wake-every: 25h is out of range"},
		{"plan:p", "min-wake-spacing: 25h", "min-wake-spacing: 25h is out of range"},
		{"plan:p", "max-wakes: 86401", "max-wakes: 86401 is out of range"},
		{"plan:p", "", "is empty"},
		{"plan:p", "\nlabel: caf\xe9", "run.yaml:2: this is not UTF-8"},
		{"plan:p", strings.Repeat("- ", 50_000), "at most"},
		{"plan:p", "- a", "keys and values"},
		{"plan:p", "a: [", "run.yaml:1"},
		{"plan:p", "clockHonest: true", "has no default"},
		{"plan:p", "clockHonest: true\nlatencyBufferMs: 1.5", "not a whole number"},
		{"plan:p", "clockHonest: true\nlatencyBufferMs: -1", "from 0"},
		{"plan:p", "latencyBufferMs: 5", "no effect without"},
		{"plan:p", "temperature: 0.7", "temperature cannot take effect for a fixed plan"},
		{"plan:p", "model: fixed-plan\ntemperature: 0\nformat: json\nlabel: mine", ""},
		{"baseline:flat", "set: a=1", "cannot take effect for a baseline"},
		{"exec:x", "cacheTtl: 1h", "cache-ttl cannot take effect for a program"},
		{"worker:w", "format: md", "agentworker serve"},
		{"openai:m", "model: other", "leave model out"},
		{"openai:m", "promptHash: abc", "cannot take effect for a model"},
	} {
		spec, _ := ParseAgentSpec(test.spec)
		invocation, err := fromFile(t, test.text)
		if err == nil {
			_, err = normalJudge(invocation.Rules)
			err = cmp.Or(err, invocation.Check(spec))
		}
		if (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s with %q: got %v, want %q", test.spec, test.text, err, test.want)
		}
	}
}

func TestSettingsCannotContradictAWorker(t *testing.T) {
	spec, described := AgentSpec{KindWorker, "w"}, agent.Config{Model: "m", Label: "theirs"}.Over(agent.Backtest())
	config, err := fromFlags(t, "--label=mine", "--corpus-tier=public").Config(spec, described)
	if want := (agent.Config{Label: "mine", CorpusTier: "public"}).Over(described); err != nil || config != want {
		t.Errorf("got %+v, %v", config, err)
	}
	if _, err := fromFlags(t, "--model=other").Config(spec, described); err == nil {
		t.Error("a setting renamed the worker's model")
	}
}

func FuzzFile(f *testing.F) {
	f.Add("r-usd: 5\nset: {a: 1}\nwake-at: [10:00]\nday-loss: R\n")
	f.Add(`{"agent":"exec:x","label":"a"}`)
	f.Fuzz(func(t *testing.T, text string) {
		entries, _ := parseFile("f", text)
		var run RunOptions
		for _, entry := range entries {
			if err := run.Apply(entry); err != nil && !strings.HasPrefix(err.Error(), "f:") {
				t.Errorf("%v does not name the file", err)
			}
		}
		_ = run.Check(AgentSpec{KindExec, "x"})
		_, _ = normalJudge(run.Rules)
	})
}
