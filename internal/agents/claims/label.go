package claims

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/model/cost"
	"github.com/windhover-sim/windhover/internal/agents/model/llm"
)

const planKind = "plan"

// CheckLabel refuses a label that reads as the name of a model, a baseline or a fixed plan which the agent is not.
func CheckLabel(label string, config agent.Config) error {
	if isOwn(label, &config) {
		return nil
	}
	return fmt.Errorf("the label %.80q would pass %s off as another agent; give it a label of its own", label, describe(&config))
}

// DefaultLabel makes a label of a name that an agent gave for another purpose. The adapter's name goes before one that would mislead.
func DefaultLabel(name, adapter string) string {
	if isOwn(name, &agent.Config{Adapter: adapter}) {
		return name
	}
	return adapter + ":" + name
}

func describe(config *agent.Config) string {
	switch {
	case config.Adapter == agent.AdapterModel:
		return config.Provider + ":" + config.Model
	case config.Mechanical() && config.Model == agent.ModelBaseline:
		return "baseline:" + config.Version
	}
	return config.Kind()
}

func isOwn(label string, config *agent.Config) bool {
	isModel := config.Adapter == agent.AdapterModel
	_, rest, _ := strings.Cut(plain(label), ":")
	name, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
	switch kind := kindNamedBy(label); kind {
	case "":
		listed, found := listedAs(plain(label))
		saysWhatItIs := !isModel && !config.Mechanical() && strings.HasPrefix(label, config.Adapter+":")
		return !found || saysWhatItIs || isModel && isListed(config, listed)
	case planKind:
		return config.Mechanical() && config.Model == agent.ModelFixedPlan
	case agent.ModelBaseline:
		return config.Mechanical() && config.Model == agent.ModelBaseline && name == config.Version
	default:
		listed, found := listedAs(rest)
		if !found {
			listed, found = listedAs(name)
		}
		return isModel && kind == config.Provider && (!found || isListed(config, listed))
	}
}

// listedAs finds a model by its name as prose writes it too, such as "claude sonnet 5.5".
func listedAs(name string) (llm.Model, bool) {
	return cost.Listed(strings.Join(strings.Fields(strings.ReplaceAll(name, "_", " ")), "-"))
}

func isListed(config *agent.Config, listed llm.Model) bool {
	own, found := cost.Listed(config.Model)
	return found && own.Version == listed.Version
}

// kindNamedBy returns the kind of agent that a text begins like the SPEC of, if that kind has more trust than a program.
func kindNamedBy(text string) string {
	prefix, _, isSpec := strings.Cut(plain(text), ":")
	if prefix = strings.TrimSpace(prefix); resembles(prefix, agent.ModelFixedPlan) {
		return planKind
	}
	for _, kind := range []string{planKind, agent.ModelBaseline, llm.Anthropic, llm.OpenAI, llm.Gemini, llm.Bedrock} {
		if isSpec && resembles(prefix, kind) {
			return kind
		}
	}
	return ""
}

// plain returns a text as a reader takes it in: without case, accents, what is invisible, or signs at its ends.
func plain(text string) string {
	text = strings.Map(func(r rune) rune {
		switch {
		case unicode.In(r, unicode.Cf, unicode.Mn, unicode.Other_Default_Ignorable_Code_Point):
			return -1
		case strings.ContainsRune("∶꞉ː։׃", r):
			return ':'
		case unicode.Is(unicode.Pd, r):
			return '-'
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(text))
	return strings.TrimFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// resembles reports whether a text is a word, perhaps with letters from another alphabet among its own.
func resembles(text, word string) bool {
	letters, same := []rune(text), 0
	if len(letters) != len(word) {
		return false
	}
	for i, letter := range letters {
		if letter == rune(word[i]) {
			same++
		} else if letter <= unicode.MaxASCII {
			return false
		}
	}
	return same > 0
}
