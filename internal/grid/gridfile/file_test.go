package gridfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const plan = "PARAM give = 0.1%\nPARAM size = 10\nPLAN p budget 1R\n  DO buy $size shares @ market\n  TP +$give\n"

func load(t *testing.T, text string) (*File, error) {
	t.Helper()
	dir := t.TempDir()
	for name, content := range map[string]string{"g.yaml": text, "p.kestrel": plan, "plain.kestrel": "PLAN p budget 1R\n  DO buy 1 shares @ market\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return LoadAs(filepath.Join(dir, "g.yaml"), filepath.Join(dir, "g.yaml"))
}

const mixed = `
tapes: t
set: {size: 5}
agents:
  - plan:p.kestrel
  - {plan: p.kestrel, label: fixed, set: {give: 1%}}
  - plan:plain.kestrel
  - anthropic:m
  - {spec: "openai:m", thinking-level: low, temperature: 1}
  - {spec: "openai:m", thinking-level: high, temperature: 1}
matrix:
  give: [0.10%, 0.2%]
  temperature: [0, 0.5]
`

func TestAKeyIsCrossedOnlyWithTheAgentsThatItConcerns(t *testing.T) {
	file, err := load(t, mixed)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, v := range file.Variants {
		got = append(got, v.Entrant.Label)
		for _, param := range v.Options.Overrides() {
			got[len(got)-1] += "|" + param.Value
		}
	}
	want := "p give=0.10%|0.10%|5; p give=0.2%|0.2%|5; fixed|1%|5; plain; anthropic:m temperature=0; anthropic:m temperature=0.5; " +
		"openai:m thinking-level=low temperature=1; openai:m thinking-level=high temperature=1"
	if strings.Join(got, "; ") != want || file.Name != "g" {
		t.Errorf("grid %s has %q", file.Name, got)
	}
}

func TestTheSpanIsAllUnlessAnAgentThinks(t *testing.T) {
	for keys, want := range map[string]string{
		"agents: [plan:p.kestrel, baseline:hold]": "all",
		"agents: [plan:p.kestrel, exec:a]":        "day",
		"agents: [anthropic:m]\nspan: ALL":        "all",
		"agents: [plan:p.kestrel]\nspan: 20 days": "20d",
		"agents: [plan:p.kestrel]\nspan: 1":       "day",
	} {
		if file, err := load(t, "tapes: t\n"+keys); err != nil || file.Span.String() != want {
			t.Errorf("%q gives %+v, %v", keys, file, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	const head = "tapes: t\nagents: [\"plan:p.kestrel\"]\n"
	many := func(unit string) (list string) {
		for i := range 200 {
			list += "1" + strings.Repeat("0", i%2) + string(rune('0'+i/20)) + string(rune('0'+i/2%10)) + unit + ","
		}
		return "[" + list + "]"
	}
	for text, want := range map[string]string{
		"tapes: t":                                          "needs agents",
		head + "repeat: 2":                                  "g.yaml:3: unknown key \"repeat\"; did you mean repeats?",
		head + "repeats: 0":                                 "g.yaml:3: repeats",
		head + "r-usd: 5\nr_usd: 6":                         "g.yaml:4: r_usd is set twice",
		head + "span: week":                                 "g.yaml:3: span is \"week\"; write all, day or a number of sessions",
		head + "span: 0d":                                   "write all, day",
		head + "walk-forward: 60d":                          "takes two numbers of sessions",
		head + "walk-forward: {train: 60d}":                 "needs both train and test",
		head + "walk-forward: {train: 1d, test: 1d}":        "train is \"1d\"; write a number of sessions from 2d",
		head + "walk-forward: {train: 3m, test: 1d}":        "train is \"3m\"",
		head + "walk-forward: {train: 9, test: 3, step: 1}": "no key \"step\"",
		head + "label: x":                                   "beside that agent's spec",
		head + "temperature: 1":                             "cannot take effect for any agent",
		head + "set: {giv: 1%}":                             "the plans declare give, size",
		head + "matrix: {giv: [1%]}":                        "did you mean give?",
		head + "matrix: {give: []}":                         "has no values",
		head + "matrix: {give: [1%, 1%]}":                   "twice",
		head + "matrix: {give: [1%, 3]}":                    "p give=3",
		head + "matrix: {fill-seed: [1, 2]}":                "give repeats",
		head + "matrix: {give: " + many("%") + ", size: " + many("") + "}": "more than 20000 variants",
		"tapes: t\nagents: [\"plan:none.kestrel\"]":                        "g.yaml:2",
		"tapes: t\nagents:\n  - anthropic: m":                              "no space after its colon",
		"tapes: t\nagents: [\"exec:a\", \"exec:a\"]":                       "two agents are called",
		"tapes: t\nagents: [{spec: \"openai:m\", max-cost: 1}]":            "one cost cap",
		"tapes: t\nagents: [\"http://me:word@127.0.0.1/turn\"]":            "may hold a secret",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.120q gives %v, want %q", text, err, want)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(mixed)
	f.Add("tapes: t\nagents: [baseline:hold]\nspan: 5d\nwalk-forward: {train: 6d, test: 2}")
	f.Add("tapes: [a]\nagents: {plan: p.kestrel}\nmatrix: {set: {give: 1%}, wake-at: [[10:00, 11:00], []]}")
	f.Fuzz(func(t *testing.T, text string) {
		if file, err := load(t, text); err == nil && (len(file.Variants) == 0 || len(file.Tapes) == 0 || file.Repeats < 1) {
			t.Errorf("a grid of no runs was accepted: %+v", file)
		}
	})
}
