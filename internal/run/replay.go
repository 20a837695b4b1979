package run

import (
	"cmp"
	"context"
	"reflect"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/run/loop"
	"github.com/windhover-sim/windhover/internal/run/settings"
	"github.com/windhover-sim/windhover/internal/sim"
	"github.com/windhover-sim/windhover/internal/store"
)

// Replay returns a job that runs a settled run's turns again with no agent, under a new name or
// a fresh one. Of the overrides it reads the rules, the fill seed and the clock.
func (r Runner) Replay(ctx context.Context, name, newName string, over settings.RunOptions) (*Job, error) {
	found, err := r.find(ctx, name)
	if err != nil {
		return nil, err
	}
	source := found.record
	if source.State != store.Settled {
		return nil, errkind.BadInput.Errorf("run %s is unfinished, so it has no turns for the rest of its tape; first `driver resume %s`",
			source.Name, Quote(source.Name))
	}
	var recording loop.Recording
	if _, err := r.scan(ctx, source, recording.Add); err != nil {
		return nil, err
	}
	meta := recording.Meta
	if meta.Engine == FirstEngine {
		meta.Judge = withEngine2Rules(meta.Judge)
	}
	meta.Judge, meta.Config = over.LayOver(meta.Judge), over.Stamp(meta.Config)
	if meta.Config.Custody != "" && !sameTerms(&recording.Meta, &meta) {
		meta.Config.Custody = ""
		r.notef("The agent never played under these settings, so the replay is self-declared.")
	}
	if _, err := agent.CutoffDay(cmp.Or(meta.Config.TrainingCutoff, agent.NoCutoff)); err != nil {
		// Release 1.0.0 took any text.
		r.notef("The training cutoff of %s, %.40q, is no date, so the replay has none.", source.Name, meta.Config.TrainingCutoff)
		meta.Config.TrainingCutoff = ""
	}
	return r.prepare(found.tapes, func(s *setup) (err error) {
		if err = s.replay(ctx, meta, &recording); err != nil {
			return errkind.Errorf("run %s: %w", source.Name, err)
		}
		if was := meta.Engine; was != s.Meta().Engine {
			r.notef("Run %s %s. The replay follows today's rules, so its result may differ.", source.Name, MadeBy(was))
		}
		return s.claim(ctx, cmp.Or(newName, freshName(source.Name+"-replay")), "", storedSpec{Replays: source.Chain.Head.String()})
	})
}

// sameTerms reports whether a replay shows its agent's turns what they were first shown.
func sameTerms(source, replay *bus.Meta) bool {
	return source.Engine == sim.EngineVersion && reflect.DeepEqual(source.Judge, replay.Judge) && reflect.DeepEqual(source.Config, replay.Config)
}
