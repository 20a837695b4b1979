package run

import (
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/internal/agents/claims"
	"github.com/windhover-sim/windhover/internal/agents/remote"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/run/settings"
	"github.com/windhover-sim/windhover/internal/sim/rules"
)

// Player is who plays a run.
type Player struct {
	Agent settings.AgentSpec
	// Plan is the text of a fixed plan. If it is empty, the file that Agent names is read.
	Plan string
	// Hosted is the agent of a settings.KindHandler.
	Hosted remote.Adapter
}

// Spec is all that a user decides about a run, other than its name and tapes. Flags, files and the
// Go API each resolve to one. It is in normal form, has been checked, and never changes.
type Spec struct {
	// player's Plan is canonical, with the overrides applied.
	player  Player
	judge   bus.Judge
	options settings.PlayOptions
}

// Resolve is NewSpec for rules that are settings, as flags and files give them.
func Resolve(player Player, options settings.RunOptions) (Spec, error) {
	judge, err := options.Judge()
	if err != nil {
		return Spec{}, errkind.BadInput.Mark(err)
	}
	return NewSpec(player, judge, options.PlayOptions)
}

// NewSpec refuses all that can be known to be wrong without a store or an agent.
func NewSpec(player Player, judge bus.Judge, options settings.PlayOptions) (Spec, error) {
	judge, err := rules.Normalize(judge)
	if err != nil {
		return Spec{}, errkind.BadInput.Mark(err)
	}
	return withJudge(judge, player, options)
}

// withJudge is NewSpec for a judge that is taken as it is.
func withJudge(judge bus.Judge, player Player, options settings.PlayOptions) (Spec, error) {
	err := options.Check(player.Agent)
	if err == nil && player.Agent.Kind == settings.KindPlan {
		player.Plan, err = player.canonicalPlan(options.Overrides(), &judge)
	}
	if err != nil {
		return Spec{}, errkind.BadInput.Mark(err)
	}
	return Spec{player, judge, options}, nil
}

// Judge returns the rules. The caller leaves their lists as they are.
func (s Spec) Judge() bus.Judge { return s.judge }

// meta returns what a session starts from, given what the agent says of itself.
func (s Spec) meta(described remote.Description, days int) (meta bus.Meta, err error) {
	meta = bus.Meta{Judge: s.judge, Plan: s.player.Plan, Set: s.options.Overrides(), Days: days}
	if meta.Config, err = s.options.Config(s.player.Agent, described.Config); err != nil {
		return meta, err
	}
	meta.Config = claims.WithKnownCutoff(meta.Config)
	if err := claims.Check(meta.Config); err != nil {
		return meta, err
	}
	// A worker may serve a fixed plan. Whatever any other agent claims, it has none.
	if !s.player.Agent.Kind.Builtin() && isFixedPlan(described.Config) {
		meta.Plan, err = canonicalPlan(s.player.Agent.Value, described.Plan, nil, &s.judge)
	}
	return meta, err
}
