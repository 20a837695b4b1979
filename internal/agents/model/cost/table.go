// Package cost knows what models cost, prices their calls and holds runs to a cap. It links no SDK.
package cost

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/model/llm"
	"github.com/windhover-sim/windhover/internal/files"
)

// Table holds what is known of each model, by its SPEC.
type Table struct {
	// Date is the day on which the prices were checked.
	Date   string           `yaml:"date"`
	Models map[string]Entry `yaml:"models"`
}

// Entry is one model's row. A fact that is not known is left at its zero value.
type Entry struct {
	Version         string `yaml:"version"`
	TrainingCutoff  string `yaml:"trainingCutoff"`
	ContextWindow   int    `yaml:"contextWindow"`
	MaxOutputTokens int    `yaml:"maxOutputTokens"`
	// CacheMinimum is the shortest prompt that the provider caches, in tokens.
	CacheMinimum int          `yaml:"cacheMinimum"`
	Thinking     llm.Thinking `yaml:"thinking"`
	Price        *Price       `yaml:"price"`
	// LongPrice applies to the whole of a call whose prompt has more than LongPrompt tokens.
	LongPrompt int64  `yaml:"longPrompt"`
	LongPrice  *Price `yaml:"longPrice"`
}

//go:embed models.yaml
var builtinText string

var builtin = sync.OnceValues(func() (Table, error) { return parse([]byte(builtinText)) })

// maxFileBytes holds thousands of models.
const maxFileBytes = 1 << 20

// Load returns the built-in table with the user's file laid over it: the one at path, or else the
// one that WINDHOVER_MODELS names, if any.
func Load(path string) (Table, error) {
	path = cmp.Or(path, os.Getenv("WINDHOVER_MODELS"))
	table, err := builtin()
	if err != nil || path == "" {
		return table, err
	}
	text, err := files.ReadText(path, maxFileBytes)
	if err != nil {
		return Table{}, fmt.Errorf("read the table of models: %w", err)
	}
	own, err := parse([]byte(text))
	if err != nil {
		return Table{}, fmt.Errorf("%s: %w", path, err)
	}
	merged := Table{Date: cmp.Or(own.Date, table.Date), Models: maps.Clone(table.Models)}
	for spec, entry := range own.Models {
		merged.Models[spec] = entry.over(table.Models[spec])
	}
	return merged, nil
}

func parse(text []byte) (Table, error) {
	var table Table
	if err := checkKeys(text); err != nil {
		return Table{}, err
	}
	if err := yaml.UnmarshalWithOptions(text, &table, yaml.Strict()); err != nil {
		return Table{}, errors.New(yaml.FormatError(err, false, false))
	}
	if len(table.Models) == 0 {
		return Table{}, errors.New("no model is listed; put each under `models:`, by its SPEC")
	}
	for _, spec := range slices.Sorted(maps.Keys(table.Models)) {
		if err := table.Models[spec].check(spec); err != nil {
			return Table{}, fmt.Errorf("%.80s: %w", spec, err)
		}
	}
	return table, nil
}

// checkKeys refuses a key that is not text, as {contextWindow: 32,768} has. The decoder would
// drop the whole mapping around it without a word.
func checkKeys(text []byte) error {
	file, err := parser.ParseBytes(text, 0)
	if err != nil {
		return errors.New(yaml.FormatError(err, false, false))
	}
	var keys keyCheck
	for _, document := range file.Docs {
		ast.Walk(&keys, document)
	}
	return keys.err
}

type keyCheck struct{ err error }

func (c *keyCheck) Visit(node ast.Node) ast.Visitor {
	if pair, ok := node.(*ast.MappingValueNode); ok && c.err == nil && pair.Key.Type() != ast.StringType && !pair.Key.IsMergeKey() {
		at := pair.Key.GetToken().Position
		c.err = fmt.Errorf("[%d:%d] %.40s is not a key; write numbers with no commas", at.Line, at.Column, pair.Key)
	}
	return c
}

func (e Entry) check(spec string) error {
	provider, name, _ := strings.Cut(spec, ":")
	_, badCutoff := agent.CutoffDay(cmp.Or(e.TrainingCutoff, agent.NoCutoff))
	styles := []llm.Thinking{"", llm.ThinkingOptional, llm.ThinkingAlways, llm.ThinkingBetweenTools, llm.ThinkingBudgeted, llm.ThinkingNever}
	switch {
	case !llm.IsProvider(provider) || name == "":
		return errors.New("write the model as a SPEC, such as openai:MODEL; the providers are anthropic, bedrock, openai and gemini")
	case badCutoff != nil:
		return errors.New("write trainingCutoff as YYYY-MM, YYYY-MM-DD or none")
	case min(e.ContextWindow, e.MaxOutputTokens, e.CacheMinimum) < 0 || e.LongPrompt < 0:
		return errors.New("a number of tokens cannot be negative")
	case !slices.Contains(styles, e.Thinking):
		return errors.New("thinking must be optional, always, between-tools, budget or never")
	case (e.LongPrice != nil) != (e.LongPrompt > 0) || e.LongPrice != nil && e.Price == nil:
		return errors.New("longPrice and longPrompt go together, and with a price")
	case !e.Price.whole() || !e.LongPrice.whole():
		return errors.New("a price needs both input and output, in dollars per million tokens; write 0 for free")
	}
	return nil
}

// over fills an entry's blanks from another. Prices are replaced together, never mixed.
func (e Entry) over(base Entry) Entry {
	e.Version = cmp.Or(e.Version, base.Version)
	e.TrainingCutoff = cmp.Or(e.TrainingCutoff, base.TrainingCutoff)
	e.ContextWindow = cmp.Or(e.ContextWindow, base.ContextWindow)
	e.MaxOutputTokens = cmp.Or(e.MaxOutputTokens, base.MaxOutputTokens)
	e.CacheMinimum = cmp.Or(e.CacheMinimum, base.CacheMinimum)
	e.Thinking = cmp.Or(e.Thinking, base.Thinking)
	if e.Price == nil {
		e.Price, e.LongPrompt, e.LongPrice = base.Price, base.LongPrompt, base.LongPrice
	}
	return e
}

// Facts is what a table knows of one model.
type Facts struct {
	Model llm.Model
	entry Entry
}

// Lookup returns the facts of the model that a SPEC names, which may be none but its name.
func (t Table) Lookup(spec string) Facts {
	provider, name, _ := strings.Cut(spec, ":")
	entry, listed := t.find(spec)
	if claude := bedrockClaude().FindStringSubmatch(name); provider == llm.Bedrock && claude != nil {
		// It is the same model, but Bedrock sets its own prices, by region.
		direct, found := t.find(llm.Anthropic + ":" + claude[1])
		direct.Price, direct.LongPrompt, direct.LongPrice = nil, 0, nil
		entry, listed = entry.over(direct), listed || found
	}
	if listed {
		entry.Version = cmp.Or(entry.Version, name)
	}
	return Facts{entry: entry, Model: llm.Model{
		Provider: provider, Name: name, Version: entry.Version, TrainingCutoff: entry.TrainingCutoff,
		ContextWindow: entry.ContextWindow, MaxOutputTokens: entry.MaxOutputTokens, Thinking: entry.Thinking,
	}}
}

// Listed finds a model in the built-in table by its name alone, as any provider or gateway spells it.
// A user's table has no say, since this is what a user's declarations are held to.
func Listed(name string) (llm.Model, bool) {
	name = strings.ToLower(name[strings.LastIndexByte(name, '/')+1:])
	if claude := bedrockClaude().FindStringSubmatch(name); claude != nil {
		name = claude[1]
	}
	// Gateways write Claude's versions with a dot.
	if strings.HasPrefix(name, "claude") {
		name = strings.ReplaceAll(name, ".", "-")
	}
	// Most names are of no model, and this spares a backtest the parsing of the table.
	if name == "" || !strings.Contains(builtinText, name) {
		return llm.Model{}, false
	}
	table, _ := builtin() // a test holds it to parse
	for _, provider := range []string{llm.Anthropic, llm.OpenAI, llm.Gemini} {
		if model := table.Lookup(provider + ":" + name).Model; model.Version != "" {
			return model, true
		}
	}
	return llm.Model{}, false
}

var bedrockClaude = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\banthropic\.(.+?)(-v\d+(:\d+)?)?$`) })

// find takes a model's id or the id of its snapshot. It never guesses from a like name, whose price may differ.
func (t Table) find(spec string) (Entry, bool) {
	entry, listed := t.Models[spec]
	provider, name, _ := strings.Cut(spec, ":")
	for _, alias := range slices.Sorted(maps.Keys(t.Models)) {
		if other := t.Models[alias]; other.Version == name && strings.HasPrefix(alias, provider+":") {
			return entry.over(other), true
		}
	}
	return entry, listed
}
