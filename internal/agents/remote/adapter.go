// Package remote puts an agent on the far side of a subject. It holds the interface that every
// adapter implements, the server that answers for one, and the client that the driver calls.
package remote

import (
	"context"
	"iter"
	"time"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/evidence"
	"github.com/windhover-sim/windhover/internal/agents/kv"
	"github.com/windhover-sim/windhover/internal/agents/model/llm"
)

// Adapter lets a worker serve one kind of agent. Its methods may be called concurrently.
type Adapter interface {
	// Describe says what the agent is under these options, or refuses them. The same options
	// must give the same config on every worker.
	Describe(ctx context.Context, options Options) (Description, error)
	// Start begins a run, or takes one over. The context lasts until the session is closed.
	Start(ctx context.Context, run Assignment) (Session, error)
}

// Session is an agent in one run. Its methods are called one at a time.
type Session interface {
	// Answer decides at one frame, whose WakeSource marks a briefing or the close. The context's
	// deadline is the turn's time-out, which awake.Pause holds. A lost turn is a Reply with that outcome.
	// An error is a fault: it stops the run resumably and ends the session, and only the Reply's calls are kept.
	Answer(ctx context.Context, frame agent.Frame) (Reply, error)
	// Close releases everything that the session holds. The run may go on elsewhere.
	Close() error
}

// Reply is an answer with its evidence.
type Reply struct {
	Capture agent.Capture   `json:"capture"`
	Detail  evidence.Detail `json:"detail"`
	// Notice is for the user to read. It is not stored.
	Notice string `json:"-"`
}

// Options is what the user asked of the agent. It crosses to the worker, so files travel as
// their contents.
type Options struct {
	// Config holds the fields that the user set, contextWindow among them.
	Config agent.Config `json:"config"`
	// Profile names a built-in prompt profile. ProfileText is the user's own instead.
	Profile     string `json:"profile,omitzero"`
	ProfileText string `json:"profileText,omitzero"`
	Brief       string `json:"brief,omitzero"`
	Notes       []Note `json:"notes,omitempty"`
	// Watcher is the SPEC of the second seat.
	Watcher string `json:"watcher,omitzero"`
	// Mandate lists what may be traded. Empty allows all.
	Mandate []string `json:"mandate,omitempty"`

	// The rest never enters the agent's config, and most of it may change when a run is resumed.

	// BaseURL is always the worker's own: a driver cannot send a worker's key elsewhere.
	BaseURL string `json:"baseUrl,omitzero"`
	// Timeout bounds one turn. Zero leaves it to the agent.
	Timeout time.Duration `json:"timeoutNs,omitzero"`
	// ClockHonest says that thinking time is charged to the tape. It is the driver's to say.
	ClockHonest bool `json:"clockHonest,omitzero"`
	// MaxCost is nil for no cap.
	MaxCost *llm.Cost `json:"maxCost,omitzero"`
	// CostAccount is a random token shared by the runs under one cap. Empty means this run alone.
	CostAccount string `json:"costAccount,omitzero"`
}

// Note is one of the user's documents.
type Note struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// Description is an agent's account of itself.
type Description struct {
	// Config is whole: the user's fields over the agent's own.
	Config agent.Config `json:"config"`
	// Plan is the document of a fixed plan, and Baseline the name of a baseline.
	Plan     string `json:"plan,omitzero"`
	Baseline string `json:"baseline,omitzero"`
	// Timeout bounds a turn unless the user sets one. Zero means defaultTimeout.
	Timeout time.Duration `json:"timeoutNs,omitzero"`
	// Detached is true of an agent that can go on thinking after its worker has died.
	Detached bool `json:"detached,omitzero"`
	// Notices are for the user to read before the run starts.
	Notices []string `json:"notices,omitempty"`
}

// defaultTimeout bounds a turn when neither the user nor the agent does.
const defaultTimeout = 10 * time.Minute

// TimedOut is the loss of a turn to the time-out. It is graded, so it does not give the limit.
func TimedOut() *agent.Failure {
	return &agent.Failure{Outcome: agent.OutcomeTimeout, Reason: "the agent did not answer in time"}
}

// Assignment is a run as its agent knows it: what a session starts from.
type Assignment struct {
	// Token is random, stays the same across restarts, and is all that a worker knows a run by.
	Token   string
	Options Options
	// Config is what Describe returned for Options.
	Config agent.Config
	// History reads the turns stored so far, oldest first. Once a range over it has reached the end,
	// the next reads only the turns stored since.
	History iter.Seq2[*evidence.Record, error]
	// Turns is the length of History at the start.
	Turns int
	// KV is shared by all runs and workers of this agent's name, and is never freed.
	KV kv.Map
	// State is for the run's own keys, which begin with its token and a dot. It is freed with the history.
	State kv.Map
}
