// Package patterns finds credentials in a user's documents, by the rules of gitleaks. Only
// agentworker links it, and it compiles the rules at their first use.
package patterns

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	ahocorasick "github.com/BobuSumisu/aho-corasick"
	"github.com/spf13/viper"
	"github.com/zricethezav/gitleaks/v8/config"

	"github.com/windhover-sim/windhover/internal/agents/scrub"
)

// allowMark on a line says that what a rule finds there is no secret.
const allowMark = "gitleaks:allow"

// ruleSet is what gitleaks' detector holds. The detector itself would link archive readers, git and a terminal library.
type ruleSet struct {
	keywords *ahocorasick.Trie
	// rules holds those that each keyword calls for.
	rules      map[string][]config.Rule
	allowlists []*config.Allowlist
}

var loadRules = sync.OnceValues(func() (*ruleSet, error) {
	reader := viper.New()
	reader.SetConfigType("toml")
	if err := reader.ReadConfig(strings.NewReader(config.DefaultConfig)); err != nil {
		return nil, err
	}
	var written config.ViperConfig
	if err := reader.Unmarshal(&written); err != nil {
		return nil, err
	}
	compiled, err := written.Translate()
	if err != nil {
		return nil, err
	}
	set, keywords := &ruleSet{rules: map[string][]config.Rule{}, allowlists: compiled.Allowlists}, ahocorasick.NewTrieBuilder()
	for _, rule := range compiled.GetOrderedRules() {
		// A rule with a path is for one kind of source file.
		if rule.Regex == nil || rule.Path != nil {
			continue
		}
		for _, keyword := range rule.Keywords {
			set.rules[keyword] = append(set.rules[keyword], rule)
			keywords.AddString(keyword)
		}
	}
	set.keywords = keywords.Build()
	return set, nil
})

// Find says where a text's first credential is, as in "line 3, by the rule github-pat", or returns
// "". It also finds all that package scrub would remove.
func Find(text string) (string, error) {
	if clean := scrub.Text(text); clean != text {
		before, _, _ := strings.Cut(clean, scrub.Redacted)
		return fmt.Sprint("line ", strings.Count(before, "\n")+1), nil
	}
	set, err := loadRules()
	if err != nil {
		return "", fmt.Errorf("load the patterns of secrets: %w", err)
	}
	// The rules are slow, so they see only a line that could hold a secret, with the one before, which may name it.
	number, previous := 0, ""
	for line := range strings.Lines(text) {
		number++
		if strings.Contains(line, allowMark) {
			line = ""
		} else if hasLongWord(line) {
			if rule := set.match(previous + line); rule != "" {
				return fmt.Sprintf("line %d, by the rule %s", number, rule), nil
			}
		}
		previous = line
	}
	return "", nil
}

// hasLongWord reports whether a line has a word too long for prose, or a long one with a digit.
func hasLongWord(line string) bool {
	for word := range strings.FieldsSeq(line) {
		if len(word) >= 16 || len(word) >= 10 && strings.ContainsAny(word, "0123456789") {
			return true
		}
	}
	return false
}

// match returns the id of a rule that finds a secret in the text, or "".
func (s *ruleSet) match(text string) string {
	var tried []string
	for _, keyword := range s.keywords.MatchString(strings.ToLower(text)) {
		for _, rule := range s.rules[keyword.MatchString()] {
			if slices.Contains(tried, rule.RuleID) {
				continue
			}
			tried = append(tried, rule.RuleID)
			for _, groups := range rule.Regex.FindAllStringSubmatch(text, -1) {
				if s.isSecret(&rule, groups, text) {
					return rule.RuleID
				}
			}
		}
	}
	return ""
}

func (s *ruleSet) isSecret(rule *config.Rule, groups []string, line string) bool {
	secret := groups[rule.SecretGroup]
	if first := slices.IndexFunc(groups[1:], func(group string) bool { return group != "" }); first >= 0 && rule.SecretGroup == 0 {
		secret = groups[1+first]
	}
	allows := func(list *config.Allowlist) bool {
		target := secret
		switch list.RegexTarget {
		case "match":
			target = groups[0]
		case "line":
			target = line
		}
		stopped, _ := list.ContainsStopWord(secret)
		// A list that needs all of its conditions also needs a source file's path.
		return list.MatchCondition == config.AllowlistMatchOr && (stopped || list.RegexAllowed(target))
	}
	return entropy(secret) > rule.Entropy && !slices.ContainsFunc(s.allowlists, allows) && !slices.ContainsFunc(rule.Allowlists, allows)
}

// entropy is Shannon's, in bits a byte.
func entropy(text string) (bits float64) {
	var counts [256]int
	for i := range len(text) {
		counts[text[i]]++
	}
	for _, count := range counts {
		if count > 0 {
			share := float64(count) / float64(len(text))
			bits -= share * math.Log2(share)
		}
	}
	return bits
}
