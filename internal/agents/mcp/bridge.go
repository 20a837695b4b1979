// Package mcp lets an MCP client, such as a coding assistant, be the agent. To the driver it
// is a worker; to the client it is a server with tools to read each frame and answer it.
package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/agents/claims"
	"github.com/windhover-sim/windhover/internal/agents/evidence"
	"github.com/windhover-sim/windhover/internal/agents/model"
	"github.com/windhover-sim/windhover/internal/agents/remote"
	"github.com/windhover-sim/windhover/internal/agents/render"
	"github.com/windhover-sim/windhover/internal/agents/tokens"
	"github.com/windhover-sim/windhover/internal/sim/fence"
)

const (
	// adapterVersion changes whenever the tools do.
	adapterVersion = "2"
	// turnTimeout leaves time for a person to approve a tool call.
	turnTimeout = 30 * time.Minute
)

// Bridge hands the frames of any number of runs to one client, oldest first.
type Bridge struct {
	// introduced is closed once the client has named itself.
	introduced                chan struct{}
	introduce                 sync.Once
	clientName, clientVersion string

	mu      sync.Mutex
	waiting []*ask
	// arrived is closed, and replaced, whenever a frame joins waiting.
	arrived    chan struct{}
	asks, runs int
}

// ask is a frame that awaits its answer. The Bridge's lock guards calls.
type ask struct {
	id, run int
	frame   agent.Frame
	options render.Options
	text    string
	since   time.Time
	// calls holds what the client has tried at this frame.
	calls []evidence.Call
	// rejected is set once an answer has been, and warned once one has been for its foreseen faults.
	rejected, warned bool
	answered         chan agent.Turn
}

// New returns a bridge that waits for its client.
func New() *Bridge { return &Bridge{introduced: make(chan struct{}), arrived: make(chan struct{})} }

// Describe waits for the client, whose name and version are part of the config. What model it
// uses cannot be known here.
func (b *Bridge) Describe(ctx context.Context, options remote.Options) (remote.Description, error) {
	if options.MaxCost != nil {
		return remote.Description{}, errors.New("--max-cost cannot bound what an MCP client spends; leave it out")
	}
	select {
	case <-b.introduced:
	case <-ctx.Done():
		return remote.Description{}, ctx.Err()
	}
	config, err := claims.Declare(options.Config, agent.Config{
		Model: "mcp-client", Label: claims.DefaultLabel(cmp.Or(b.clientName, "mcp-client"), agent.AdapterMCP),
		Harness: b.clientName, HarnessVersion: b.clientVersion,
		Format: string(render.ASCII), RenderingIdentity: render.Format(options.Config.Format).Identity(),
		Tokenizer: tokens.Name, TokenAccounting: "none", ThinkingLevel: "default",
		PromptHash: canon.Sum([]byte(card())).String(), ToolPolicy: "unrestricted", WakeSource: "engine",
		Face: "mcp", Adapter: agent.AdapterMCP, AdapterVersion: adapterVersion,
	}, "toolPolicy")
	if err == nil {
		_, err = render.Pinned(config)
	}
	// The client may keep thinking about a frame while this process is started again.
	return remote.Description{Config: config, Timeout: turnTimeout, Detached: true}, cmp.Or(err, options.RefuseModelOptions())
}

// Start begins a run. A client that joins one midway is told where it stands.
func (b *Bridge) Start(_ context.Context, run remote.Assignment) (remote.Session, error) {
	pinned, err := render.Pinned(run.Config)
	if err != nil {
		return nil, err
	}
	s := &session{bridge: b, options: render.Options{Format: render.Format(run.Config.Format), Pinned: pinned, Count: tokens.Count}}
	var document, journal string
	for record, err := range run.History {
		if err != nil {
			return nil, err
		}
		s.keepView(record.Calls)
		journal = cmp.Or(record.Capture.Turn.Journal, journal)
		for _, action := range record.Capture.Turn.Actions {
			if action.Kind == agent.KindSupersede || action.Kind == agent.KindStandDown {
				document = action.Document
			}
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.runs++
	s.run = b.runs
	if run.Turns > 0 {
		s.recap = fmt.Sprintf("This run is under way. Its last journal: %q\nIts last document: %q\n", fence.Withhold(journal), fence.Withhold(document))
	}
	return s, nil
}

type session struct {
	bridge  *Bridge
	run     int
	options render.Options
	recap   string
	// ruled is set once the client has been told the run's rules.
	ruled bool
}

// keepView makes the last view that the client asked for stand.
func (s *session) keepView(calls []evidence.Call) {
	for _, call := range calls {
		if call.Purpose == evidence.PurposeView {
			s.options.Standing, _ = model.ParseView(call.Reply) // Only a view that was shown is kept.
		}
	}
}

func (s *session) Answer(ctx context.Context, frame agent.Frame) (remote.Reply, error) {
	page, err := render.FrameOrDefault(frame, s.options)
	if err != nil {
		return remote.Reply{}, err
	}
	if !s.ruled && frame.Account != nil {
		s.recap, s.ruled = model.Rules(&frame)+s.recap, true
	}
	pending := &ask{run: s.run, frame: frame, options: s.options, text: s.recap + page.Text, since: time.Now(), answered: make(chan agent.Turn, 1)}
	s.recap = ""
	reply := remote.Reply{Detail: evidence.Detail{Text: pending.text}}
	s.bridge.post(pending)

	var turn agent.Turn
	select {
	case turn = <-pending.answered:
	case <-ctx.Done():
		if s.bridge.withdraw(pending) {
			reply.Detail.Calls = pending.calls
			return reply, ctx.Err()
		}
		// The client has been told that its answer was taken, so it stands.
		turn = <-pending.answered
	}
	s.keepView(pending.calls)
	reply.Capture, reply.Detail.Calls = agent.Answered(turn), pending.calls
	return reply, nil
}

func (*session) Close() error { return nil }

func (b *Bridge) post(pending *ask) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.asks++
	pending.id = b.asks
	heading := fmt.Sprintf("frame %d of run %d", pending.id, pending.run)
	if pending.frame.WakeSource == agent.SourceClose {
		heading += ", its last: answer with a journal and no actions"
	}
	pending.text = heading + "\n" + pending.text
	b.waiting = append(b.waiting, pending)
	close(b.arrived)
	b.arrived = make(chan struct{})
}

// withdraw takes a frame back, and reports whether it was still unanswered.
func (b *Bridge) withdraw(pending *ask) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.remove(pending)
}

// remove needs the lock.
func (b *Bridge) remove(pending *ask) bool {
	i := slices.Index(b.waiting, pending)
	if i >= 0 {
		b.waiting = slices.Delete(b.waiting, i, i+1)
	}
	return i >= 0
}

// oldest returns the frame that has waited longest, or nil once the context has ended with none.
func (b *Bridge) oldest(ctx context.Context) *ask {
	for {
		b.mu.Lock()
		arrived := b.arrived
		if len(b.waiting) > 0 {
			defer b.mu.Unlock()
			return b.waiting[0]
		}
		b.mu.Unlock()
		select {
		case <-arrived:
		case <-ctx.Done():
			return nil
		}
	}
}

// find needs the lock. Frames are answered by number so that a late answer cannot land on the next one.
func (b *Bridge) find(id int) (*ask, error) {
	if i := slices.IndexFunc(b.waiting, func(pending *ask) bool { return pending.id == id }); i >= 0 {
		return b.waiting[i], nil
	}
	return nil, fmt.Errorf("frame %d is not waiting: it was answered, or its time ran out; call wait_for_frame", id)
}
