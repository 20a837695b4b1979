// Package launch reaches the agent that a SPEC names: it hosts a program's adapter in this
// process, starts agentworker for a model, or finds a named worker.
package launch

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/windhover-sim/windhover/internal/agents/program"
	"github.com/windhover-sim/windhover/internal/agents/remote"
	"github.com/windhover-sim/windhover/internal/agents/sandbox"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/run/settings"
	"github.com/windhover-sim/windhover/streams"
)

// Target is an agent as the user gave it.
type Target struct {
	Spec  settings.AgentSpec
	Agent settings.AgentOptions
	// Hosted, if set, is served in this process instead of what Spec names.
	Hosted remote.Adapter
	// Mandate and CostAccount are those of remote.Options.
	Mandate     []string
	CostAccount string
	// ClockHonest is that of remote.Options.
	ClockHonest bool
	// Hidden holds text, such as the names of tapes, to keep out of a program's environment.
	Hidden []string
	// Notice, if set, is told why a run is waiting, and what a worker that was started for it prints.
	Notice func(string)
}

// Connection is a client, with whatever was started to answer it.
type Connection struct {
	*remote.Client
	stop      func()
	described remote.Description
}

// Description is what the agent said of itself, as far as that can be believed.
func (c *Connection) Description() remote.Description { return c.described }

// Believed returns a named worker's description, less its custody if the name has been granted. A worker
// with the whole store could write the bus itself, so it counts as the harness. One with a grant may be any program.
func Believed(store *streams.Conn, name string, described remote.Description) remote.Description {
	if described.Config.Custody != "" && store.Granted(name) {
		described.Config.Custody = ""
		described.Notices = append(described.Notices, "Whoever holds the grant of "+name+" can answer as this worker, so its runs are self-declared.")
	}
	return described
}

// Close stops what Connect started. Close the agent's runs first.
func (c *Connection) Close() error {
	defer c.stop()
	return c.Client.Close()
}

// Connect returns once the agent has described itself.
func Connect(ctx context.Context, store *streams.Conn, target Target) (*Connection, error) {
	options, err := Options(target.Agent)
	if err != nil {
		return nil, err
	}
	// A model's worker reads the notes for itself. Sent to it, they would pass through the store before it has searched them for secrets.
	noted := target.Spec.Kind.Model() && len(options.Notes) > 0
	if noted {
		options.Notes = nil
	}
	options.Mandate, options.CostAccount, options.ClockHonest = target.Mandate, target.CostAccount, target.ClockHonest
	token, stop := remote.NewToken(), func() {}
	dialing := remote.Dialing{Address: remote.Private(token), Options: options, Notice: target.Notice}
	switch kind := target.Spec.Kind; {
	case kind == settings.KindWorker:
		dialing.Address, err = remote.Named(target.Spec.Value)
	case kind.Model():
		started := &child{args: []string{"serve", target.Spec.String(), "--private=" + token}, env: store.Environ(), notice: target.Notice}
		if target.Agent.Models != "" {
			started.args = append(started.args, "--models="+target.Agent.Models)
		}
		if noted {
			started.args = append(started.args, "--notes="+target.Agent.Notes)
		}
		dialing.Revive, stop = started.revive, started.stop
	default:
		stop, err = host(ctx, store, dialing.Address, target)
	}
	if err != nil {
		return nil, err
	}
	client, err := remote.Dial(ctx, store, dialing)
	if err != nil {
		stop()
		return nil, err
	}
	described := client.Description()
	if noted && described.Config.NotesHash == "" {
		defer stop()
		return nil, errors.Join(errors.New("agentworker ignored the notes; install the one of this release"), client.Close())
	}
	if target.Spec.Kind == settings.KindWorker {
		described = Believed(store, target.Spec.Value, described)
	}
	return &Connection{client, stop, described}, nil
}

func host(ctx context.Context, store *streams.Conn, address remote.Address, target Target) (stop func(), err error) {
	hosted := target.Hosted
	if hosted == nil {
		if err := CheckPorts(store, target.Agent); err != nil {
			return nil, err
		}
		if hosted, err = Open(target.Spec, target.Agent, store.Config(), append([]string{store.Where()}, target.Hidden...)); err != nil {
			return nil, err
		}
	}
	// The worker lasts until Close, so that an interrupted run is never taken for a lost worker.
	server, err := remote.Listen(context.WithoutCancel(ctx), store, address, hosted, remote.Options{})
	if err != nil {
		return nil, err
	}
	return server.Stop, nil
}

// CheckPorts refuses to open the store's own port to a sandboxed program, under any name: a host has many.
func CheckPorts(store *streams.Conn, given settings.AgentOptions) error {
	for _, server := range given.SandboxConnect {
		if slices.Contains(store.Ports(), server.Port) {
			return errkind.BadInput.Errorf("--sandbox-connect %s has the store's own port; leave it out", server)
		}
	}
	return nil
}

// Open returns the agent of any SPEC but a model's. A program is told nothing of the store, or of the hidden text.
func Open(spec settings.AgentSpec, given settings.AgentOptions, store streams.Config, hidden []string) (remote.Adapter, error) {
	switch spec.Kind {
	case settings.KindExec:
		exec := program.Exec{Command: spec.Value, Hidden: append([]string{store.Dir, store.URL, store.Creds}, hidden...)}
		if given.Sandboxed() {
			exec.Sandbox = &sandbox.Policy{Read: given.SandboxRead, Connect: given.SandboxConnect, Secrets: []string{store.Dir, store.Creds, store.TLSKey}}
		}
		return exec, nil
	case settings.KindHTTP:
		return program.HTTP{URL: spec.Value}, nil
	case settings.KindFile:
		return program.Folder{Dir: spec.Value}, nil
	case settings.KindPlan, settings.KindBaseline:
		return openMechanical(spec)
	case settings.KindWorker:
		return nil, errkind.BadInput.Mark(errors.New("a worker cannot serve another worker; give the agent itself, such as exec:./agent.py"))
	}
	return nil, fmt.Errorf("%s has no adapter here", spec)
}
