package cost

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/model/llm"
)

func load(t *testing.T, text string) (Table, error) {
	path := filepath.Join(t.TempDir(), "models.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

func facts(t *testing.T, row string) Facts {
	table, err := load(t, "models:\n  openai:m: "+row)
	if err != nil {
		t.Fatal(err)
	}
	return table.Lookup("openai:m")
}

func TestCost(t *testing.T) {
	const tiered = "{price: {input: 1, output: 1}, longPrompt: 1000, longPrice: {input: 2, output: 3}}"
	for _, c := range []struct {
		row   string
		usage llm.Usage
		want  string
	}{
		{"{price: {input: 0.50, cacheRead: 0.05, output: 3}}", llm.Usage{InputTokens: 20212, CacheReadTokens: 16298, OutputTokens: 931}, "0.0055649"},
		{"{price: {input: $4, output: 0}}", llm.Usage{InputTokens: 3e6, CacheWriteTokens: 2e6, CacheWrite1hTokens: 1e6}, "17.00"},
		{"{price: {input: 0.00001, output: 0}}", llm.Usage{InputTokens: 1}, "0.000000001"},
		{"{price: {input: 0, output: 0}}", llm.Usage{InputTokens: 9, OutputTokens: 9}, "0.00"},
		{"{price: {input: 9, output: 9}}", llm.Usage{InputTokens: 1 << 62, OutputTokens: -1 << 62}, "1000000.00"},
		{tiered, llm.Usage{InputTokens: 1000, OutputTokens: 1000}, "0.002"},
		{tiered, llm.Usage{InputTokens: 1001, OutputTokens: 1000}, "0.005002"},
	} {
		if got := facts(t, c.row).Cost(c.usage); got.String() != c.want {
			t.Errorf("%s for %+v: got %s, want %s", c.row, c.usage, got, c.want)
		}
	}
}

func TestEveryListedModelHasItsLimits(t *testing.T) {
	table, err := builtin()
	if err != nil {
		t.Fatal(err)
	}
	for spec, entry := range table.Models {
		if entry.ContextWindow == 0 || entry.MaxOutputTokens == 0 {
			t.Errorf("%s lacks a window or an output limit", spec)
		}
	}
	if model, _ := Listed("anthropic/claude-sonnet-5.5"); model.TrainingCutoff == "" {
		t.Error("Claude is not known by a gateway's spelling")
	}
}

func TestLookup(t *testing.T) {
	table, err := load(t, "\uFEFFmodels:\r\n  anthropic:claude-haiku-5-5:\r\n    price: {input: 1, output: 1}\r\n  openai:qwen3:8b:\r\n    contextWindow: 32768\r\n")
	if err != nil {
		t.Fatal(err)
	}
	for spec, want := range map[string]struct {
		window int
		cost   string
	}{
		"anthropic:claude-haiku-5-5":                          {1000000, "1.00"},
		"anthropic:claude-haiku-4-5-20251001":                 {200000, "1.00"},
		"anthropic:claude-opus-5-5":                           {1000000, "4.00"},
		"anthropic:claude-opus-5-55":                          {},
		"bedrock:us.anthropic.claude-haiku-4-5-20251001-v1:0": {200000, ""},
		"openai:qwen3:8b":                                     {32768, ""},
	} {
		found, cost := table.Lookup(spec), ""
		if found.Priced() {
			cost = found.Cost(llm.Usage{InputTokens: 1e6}).String()
		}
		if found.Model.ContextWindow != want.window || cost != want.cost || (found.RequirePrice() == nil) != (cost != "") {
			t.Errorf("%s: got %+v at %q", spec, found.Model, cost)
		}
	}
}

func TestBadTables(t *testing.T) {
	for text, want := range map[string]string{
		"":             "no model is listed",
		"openai:m: {}": `[1:1] unknown field "openai:m"`,
		"models:\n openai:m: {contextWindow: 32,768}":         "[2:31] 768 is not a key",
		"models: {gpt: {}}":                                   "gpt: write the model as a SPEC",
		"models:\n openai:m: {price: {input: 1}}":             "both input and output",
		"models:\n openai:m: {price: {}}":                     "both input and output",
		"models:\n openai:m: {prices: 1}":                     `[2:13] unknown field "prices"`,
		"models:\n openai:m: {price: {input: -1, output: 1}}": "not an amount of dollars",
		"models:\n openai:m: {trainingCutoff: May}":           "YYYY-MM",
		"models:\n openai:m: {thinking: yes}":                 "thinking must be",
		"models:\n openai:m: {longPrompt: 5}":                 "go together",
		"models:\n openai:m: {}\n openai:m: {}":               "already defined",
		strings.Repeat("#", maxFileBytes+1):                   "1 MiB",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "models.yaml: ") {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte("models:\n openai:m: {price: {input: 1, output: 2}, longPrompt: 1, longPrice: {input: 1, output: 2}}"))
	f.Fuzz(func(t *testing.T, text []byte) {
		table, _ := parse(text)
		for spec := range table.Models {
			if found := table.Lookup(spec); found.Priced() && found.WorstCase(llm.Request{}) < 0 {
				t.Errorf("%s has a negative cost", spec)
			}
		}
	})
}

func TestEstimate(t *testing.T) {
	model := facts(t, "{thinking: never, price: {input: 1, cacheRead: 0.1, cacheWrite: 1, output: 10}}")
	first, step := int64(systemTokens+frameTokens), int64(frameTokens+replyTokens)
	cached := model.Estimate(agent.Config{}, 2)
	if want := llm.Cost((first+step)*1000 + first*100 + 2*replyTokens*10000); *cached.Cost != want || *cached.High <= want {
		t.Errorf("two cached turns cost %s, at most %s; want %s", cached.Cost, cached.High, want)
	}
	if got := model.Estimate(agent.Config{CachePolicy: "stateless-redraw"}, 10).Usage; got.InputTokens != 10*first || got.CacheReadTokens != 0 {
		t.Errorf("ten redrawn turns use %+v", got)
	}
	if got := model.Estimate(agent.Config{ContextWindow: 16000}, 1000).Usage; got.InputTokens > 1000*16000 {
		t.Errorf("a thousand turns in a small window use %+v", got)
	}
	if got := facts(t, "{}").Estimate(agent.Config{}, 2); got.Cost != nil || got.High != nil {
		t.Errorf("a model with no price costs %s", got.Cost)
	}
}

func TestTheManualsTable(t *testing.T) {
	page, err := os.ReadFile("../../../../docs/models.md")
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(string(page), "file=models.yaml")
	example, _, _ = strings.Cut(example, "```")
	table, err := load(t, example)
	if err != nil {
		t.Fatal(err)
	}
	if claude := table.Lookup("bedrock:global.anthropic.claude-sonnet-5-5"); !claude.Priced() || claude.Model.TrainingCutoff == "" {
		t.Errorf("got %+v", claude)
	}
}
