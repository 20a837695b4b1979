package grid

import (
	"time"

	"github.com/windhover-sim/windhover/internal/run/settings"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/streams"
)

// lane is a kind of job that is limited apart from the others: plans and baselines, programs, or
// the calls to one provider.
type lane settings.Kind

const (
	lanePlans    = lane(settings.KindPlan)
	lanePrograms = lane(settings.KindExec)
)

func laneOf(spec settings.AgentSpec) lane {
	if spec.Kind.Builtin() {
		return lanePlans
	}
	return lane(spec.Kind)
}

// local reports whether the lane's runs use the worker's own processors, and do not just wait.
func (l lane) local() bool { return l == lanePlans || l == lanePrograms }

// paid reports whether the lane's calls count against the cost cap.
func (l lane) paid() bool { return l != lanePlans }

const (
	// silence is how long the jobs of a dead worker wait for another.
	silence = 5 * time.Second
	// deliveries is how many workers a job may be handed to before it is taken for what kills them.
	deliveries = 5
)

// queue is a lane of one version of one grid, so a job is only ever read with the Grid that made it.
func (st *state) queue(s *store.Store, l lane) *streams.Queue {
	return s.Conn().Queue(streams.QueueConfig{Name: "JOBS", Lane: st.Version.Short() + "-" + string(l), Silence: silence, Attempts: deliveries})
}
