package run

import (
	"context"

	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/run/explain"
	"github.com/windhover-sim/windhover/internal/sim"
	"github.com/windhover-sim/windhover/internal/store"
)

// Explain says why a settled run's plans did or did not act. It stores nothing.
func (r Runner) Explain(ctx context.Context, name string, question explain.Question) (*explain.Report, error) {
	found, err := r.find(ctx, name)
	if err != nil {
		return nil, err
	}
	source := found.record
	if source.State != store.Settled {
		return nil, errkind.BadInput.Errorf("run %s is unfinished; first `driver resume %s`", source.Name, Quote(source.Name))
	}
	if engine := found.spec.Meta.Engine; engine != sim.EngineVersion {
		return nil, errkind.BadInput.Errorf("run %s %s; explain it with %s, or regrade it with `driver replay %s` and explain the replay",
			source.Name, MadeBy(engine), ReleaseOf(engine), Quote(source.Name))
	}
	reader := r.Store.ReadBus(ctx, source)
	defer reader.Close()
	return explain.Run(ctx, reader, SourcesOf(r.Store, found.tapes), &Finder{Store: r.Store}, question)
}
