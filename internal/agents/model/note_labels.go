package model

import (
	"fmt"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/internal/agents/model/memory"
)

// readLabels sets a note's trust and sensitivity from its front matter, and returns the text after that.
// It reads lines and not YAML, so that the rest of the front matter may be anything.
func readLabels(text string, note *memory.Object) (body string, err error) {
	rest, opened := strings.CutPrefix(text, "---\n")
	matter, body, closed := strings.Cut(rest, "\n---")
	if !opened || !closed {
		return text, nil
	}
	for line := range strings.Lines(strings.ToLower(matter)) {
		key, value, _ := strings.Cut(line, ":")
		value, _, _ = strings.Cut(value, "#")
		switch value = strings.Trim(value, " \t\n\"'"); strings.TrimSpace(key) {
		case "trust":
			note.Trust, err = oneOf(key, value, memory.TrustWorkspace, memory.TrustExternal, memory.TrustUntrusted)
		case "sensitivity":
			note.Sensitivity, err = oneOf(key, value, memory.SensitivityPublic, memory.SensitivityWorkspace, memory.SensitivityRestricted, memory.SensitivitySecret)
		}
		if err != nil {
			return "", err
		}
	}
	return body, nil
}

func oneOf[Level ~string](key, value string, levels ...Level) (Level, error) {
	if !slices.Contains(levels, Level(value)) {
		return "", fmt.Errorf("has a %s that is not one of %s", strings.TrimSpace(key), levels)
	}
	return Level(value), nil
}
