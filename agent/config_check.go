package agent

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/windhover-sim/windhover/internal/errkind"
)

// MaxLatencyBufferMs is a day: a longer buffer would put every turn past the close.
const MaxLatencyBufferMs = 24 * 60 * 60 * 1000

// Over returns base with every field that c sets replaced by c's.
func (c Config) Over(base Config) Config {
	merged := reflect.ValueOf(&base).Elem()
	for field, value := range reflect.ValueOf(c).Fields() {
		if !value.IsZero() {
			merged.FieldByIndex(field.Index).Set(value)
		}
	}
	return base
}

// Differences names the fields in which two configs differ.
func (c Config) Differences(other Config) []string {
	var names []string
	for field, value := range reflect.ValueOf(c).Fields() {
		if !reflect.DeepEqual(value.Interface(), reflect.ValueOf(other).FieldByIndex(field.Index).Interface()) {
			names = append(names, jsonName(field))
		}
	}
	return names
}

// Text returns the value of the text field with this JSON name, or "" if there is none.
func (c Config) Text(name string) string {
	for field, value := range reflect.ValueOf(c).Fields() {
		if jsonName(field) == name && value.Kind() == reflect.String {
			return value.String()
		}
	}
	return ""
}

// Missing names the envelope's empty fields, in order. An agent that needs no envelope misses none.
func (e *Envelope) Missing() []string {
	if e == nil {
		return nil
	}
	var names []string
	for field, value := range reflect.ValueOf(*e).Fields() {
		if strings.TrimSpace(value.String()) == "" {
			names = append(names, jsonName(field))
		}
	}
	return names
}

func jsonName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}

// Validate refuses a config that is incomplete, or that claims something which would have no effect.
func (c Config) Validate() error {
	for _, check := range []func() error{c.checkText, c.checkVocabularies, c.checkCutoff, c.checkNumbers, c.checkClock, c.checkCacheTTL, c.checkContextPolicy} {
		if err := check(); err != nil {
			return fmt.Errorf("agent config: %w", err)
		}
	}
	return nil
}

func (c Config) checkText() error {
	for field, value := range reflect.ValueOf(c).Fields() {
		if value.Kind() != reflect.String {
			continue
		}
		text, required := value.String(), !strings.Contains(field.Tag.Get("json"), "omitzero")
		switch {
		case required && strings.TrimSpace(text) == "":
			return fmt.Errorf("%s is required", jsonName(field))
		case len(text) > MaxNameBytes || !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl):
			return fmt.Errorf("%s must be one line of at most %d bytes", jsonName(field), MaxNameBytes)
		}
	}
	return nil
}

func (c Config) checkVocabularies() error {
	for _, field := range []struct{ name, value, words string }{
		{"format", c.Format, "ascii, unicode, md, json, html"},
		{"thinkingLevel", c.ThinkingLevel, "none, low, medium, high, max, default"},
		{"corpusTier", c.CorpusTier, "public, semi-private, private"},
		{"face", c.Face, "http, sdk, cli, mcp"},
		{"cachePolicy", c.CachePolicy, "stateless-redraw, conversation, conversation-cached"},
		{"cacheTtl", c.CacheTTL, "5m, 1h"},
		{"seatViews", c.SeatViews, "founder, phase-default"},
		{"requiredOverBudgetAction", c.RequiredOverBudgetAction, "explicit_escalation, fail_closed"},
		{"custody", string(c.Custody), "provider, sandbox, sandbox+network"},
	} {
		if field.value != "" && !slices.Contains(strings.Split(field.words, ", "), field.value) {
			return fmt.Errorf("%s is %q; use one of %s", field.name, field.value, field.words)
		}
	}
	return nil
}

func (c Config) checkNumbers() error {
	// Canonical JSON holds numbers as doubles, so larger seeds would share a config id.
	const maxSeed = 1<<53 - 1
	const mostRepairs = 8
	switch {
	case c.Temperature != nil && !(*c.Temperature >= 0 && *c.Temperature <= 2):
		return errors.New("temperature must be from 0 to 2")
	case c.MaxRepairs != nil && (*c.MaxRepairs < 0 || *c.MaxRepairs > mostRepairs):
		return fmt.Errorf("maxRepairs must be from 0 to %d", mostRepairs)
	case c.FillSeed != nil && (*c.FillSeed > maxSeed || *c.FillSeed < -maxSeed):
		return fmt.Errorf("fillSeed must be within %d of zero", int64(maxSeed))
	}
	return require(c.ContextWindow >= 0, "contextWindow must not be negative")
}

// MaxWorkingSetTokens keeps a prompt within what one record of evidence can hold.
const MaxWorkingSetTokens = 100_000

// Denied returns the levels that the config lists, sorted and each once.
func (c Config) Denied() (trust, sensitivities []string) {
	return splitLevels(c.DeniedTrustLevels), splitLevels(c.DeniedSensitivities)
}

func splitLevels(list string) []string {
	levels := strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
	slices.Sort(levels)
	return slices.Compact(levels)
}

// checkContextPolicy allows no denial of the levels that the frames and the profile have, without which there is no prompt.
func (c Config) checkContextPolicy() error {
	for _, field := range []struct{ name, list, words string }{
		{"deniedTrustLevels", c.DeniedTrustLevels, "external, untrusted"},
		{"deniedSensitivities", c.DeniedSensitivities, "public, restricted, secret"},
	} {
		for _, level := range splitLevels(field.list) {
			if !slices.Contains(splitLevels(field.words), level) {
				return fmt.Errorf("%s holds %q; use any of %s", field.name, level, field.words)
			}
		}
	}
	if c.MaxWorkingSetTokens < 0 || c.MaxWorkingSetTokens > MaxWorkingSetTokens {
		return fmt.Errorf("maxWorkingSetTokens must be from 1 to %d", MaxWorkingSetTokens)
	}
	return require(c.PinnedTokensMax == nil || *c.PinnedTokensMax >= 0, "pinnedTokensMax must not be negative")
}

func (c Config) checkClock() error {
	switch {
	case c.LatencyBufferMs == nil && c.ClockHonest:
		return errkind.Errorf("clockHonest needs latencyBufferMs (--latency-buffer-ms), which has no default; 0 declares an agent with no network delay")
	case c.LatencyBufferMs == nil:
		return nil
	case !c.ClockHonest:
		return errkind.Errorf("latencyBufferMs has no effect without clockHonest (--clock-honest); set both or neither")
	}
	return require(*c.LatencyBufferMs >= 0 && *c.LatencyBufferMs <= MaxLatencyBufferMs, "latencyBufferMs must be from 0 to a day")
}

func (c Config) checkCacheTTL() error {
	switch {
	case c.CacheTTL == "":
		return nil
	case c.CachePolicy != "conversation-cached":
		return CacheTTLRefusal(c.CacheTTL, "only the cachePolicy conversation-cached marks cache breakpoints", "set that policy or remove cacheTtl")
	case c.Provider != "" && !ProviderSupportsCacheTTL(c.Provider):
		return CacheTTLRefusal(c.CacheTTL, "the provider "+c.Provider+" has no cache breakpoint to carry it", "remove cacheTtl")
	}
	return nil
}

// ProviderSupportsCacheTTL reports whether a provider's requests can carry a cache lifetime.
func ProviderSupportsCacheTTL(provider string) bool {
	return provider == "anthropic" || provider == "bedrock"
}

// CacheTTLRefusal is the error of every layer that finds it cannot send a configured cache lifetime.
func CacheTTLRefusal(ttl, blocker, remedy string) error {
	return fmt.Errorf("cacheTtl %q would never reach the provider: %s; %s", ttl, blocker, remedy)
}
