package run

import (
	"context"

	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/run/explain"
	"github.com/windhover-sim/windhover/internal/run/loop"
	"github.com/windhover-sim/windhover/internal/sim"
	"github.com/windhover-sim/windhover/internal/store"
)

// Explain says why a settled run's plans did or did not act. It stores nothing.
func (r Runner) Explain(ctx context.Context, name string, question explain.Question) (*explain.Report, error) {
	found, err := r.find(ctx, name)
	if err == nil {
		err = checkExplainable(found.record, found.spec.Meta.Engine)
	}
	if err != nil {
		return nil, err
	}
	reader := r.Store.ReadBus(ctx, found.record)
	defer reader.Close()
	return explain.Run(ctx, reader, SourcesOf(r.Store, found.tapes), &Finder{Store: r.Store}, question)
}

// ExplainRecorded is Explain for a caller that has found the run's tapes and read its bus.
func (r Runner) ExplainRecorded(
	ctx context.Context, source *store.Run, tapes []*store.Tape, recording *loop.Recording, question explain.Question,
) (*explain.Report, error) {
	if err := checkExplainable(source, recording.Meta.Engine); err != nil {
		return nil, err
	}
	return explain.Recorded(ctx, recording, SourcesOf(r.Store, tapes), &Finder{Store: r.Store}, question)
}

func checkExplainable(source *store.Run, engine string) error {
	if source.State != store.Settled {
		return errkind.BadInput.Errorf("run %s is unfinished; first `driver resume %s`", source.Name, Quote(source.Name))
	}
	if engine != sim.EngineVersion {
		return errkind.BadInput.Errorf("run %s %s; explain it with %s, or regrade it with `driver replay %s` and explain the replay",
			source.Name, MadeBy(engine), ReleaseOf(engine), Quote(source.Name))
	}
	return nil
}
