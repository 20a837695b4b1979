// Package claims holds what is said of an agent to what the harness knows of it.
package claims

import (
	"fmt"
	"slices"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/model/cost"
)

// alwaysKnown names the fields that every adapter knows, since they describe the adapter.
var alwaysKnown = []string{"custody", "face", "adapter", "adapterVersion", "wakeSource"}

// Declare lays a user's declarations over an adapter's own config. It refuses one that changes a
// field which every adapter knows, or which is named as known.
func Declare(declared, own agent.Config, known ...string) (agent.Config, error) {
	config := declared.Over(own)
	for _, name := range config.Differences(own) {
		if !slices.Contains(alwaysKnown, name) && !slices.Contains(known, name) {
			continue
		}
		if own.Text(name) == "" {
			return config, fmt.Errorf("%s is declared as %.80q, but %s has none; leave it out", name, config.Text(name), own.Kind())
		}
		return config, fmt.Errorf("%s is declared as %.80q, but the harness knows it to be %q; leave it out", name, config.Text(name), own.Text(name))
	}
	return config, nil
}

// Check refuses a whole config that passes for another agent's, or that makes a listed model older than it is.
func Check(config agent.Config) error {
	if err := CheckLabel(config.Label, config); err != nil || config.Mechanical() {
		return err
	}
	if config.Adapter != agent.AdapterModel && (kindNamedBy(config.Model) != "" || resembles(plain(config.Model), agent.ModelBaseline)) {
		return fmt.Errorf("the model %.80q would pass %s off as another kind of agent; give only the name of the model behind it, and its maker as the provider",
			config.Model, config.Kind())
	}
	for _, name := range []string{config.Model, config.Version} {
		if listed, found := cost.Listed(name); found && Earlier(config.TrainingCutoff, listed.TrainingCutoff) {
			return fmt.Errorf("trainingCutoff is declared as %s, but %s was trained on data up to %s; give that or a later date",
				config.TrainingCutoff, name, listed.TrainingCutoff)
		}
	}
	if config.Custody == agent.CustodyProvider && config.TrainingCutoff == agent.NoCutoff {
		return fmt.Errorf("trainingCutoff is declared as none, but a model of %s has one; give it as YYYY-MM", config.Provider)
	}
	return nil
}

// WithKnownCutoff gives a program that declares a listed model, and no cutoff, that model's. To say nothing
// would otherwise do what to declare an early one may not.
func WithKnownCutoff(config agent.Config) agent.Config {
	if config.TrainingCutoff != "" || config.Mechanical() || config.Adapter == agent.AdapterModel {
		return config
	}
	for _, name := range []string{config.Model, config.Version} {
		if listed, _ := cost.Listed(name); config.TrainingCutoff == "" || Earlier(config.TrainingCutoff, listed.TrainingCutoff) {
			config.TrainingCutoff = listed.TrainingCutoff
		}
	}
	return config
}

// Earlier reports whether both cutoffs are known, and the first ends before the second.
func Earlier(cutoff, other string) bool {
	day, err := agent.CutoffDay(cutoff)
	otherDay, otherErr := agent.CutoffDay(other)
	return err == nil && otherErr == nil && day < otherDay
}
