// Package hosted puts a model's SPEC together: package model, over the cost meter, over the provider.
package hosted

import (
	"cmp"
	"context"
	"sync"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/claims"
	"github.com/windhover-sim/windhover/internal/agents/model"
	"github.com/windhover-sim/windhover/internal/agents/model/cost"
	"github.com/windhover-sim/windhover/internal/agents/model/llm"
	"github.com/windhover-sim/windhover/internal/agents/model/provider"
	"github.com/windhover-sim/windhover/internal/agents/remote"
)

// New returns the agent for a model's SPEC. The user's table of models, if there is one, is read
// when the agent is first described, so that a fault in it is reported like any other refusal.
// notice is told why a call is waiting.
func New(spec, tablePath string, notice func(string)) remote.Adapter {
	table := sync.OnceValues(func() (cost.Table, error) { return cost.Load(tablePath) })
	seats := &connector{strategist: spec, table: table, notice: notice, clients: map[provider.Options]*provider.Client{}}
	return adapter{model.New(spec, seats.connect), seats}
}

// adapter adds to a model's description what only this package knows: where its calls go.
type adapter struct {
	remote.Adapter
	seats *connector
}

func (a adapter) Describe(ctx context.Context, options remote.Options) (remote.Description, error) {
	description, err := a.Adapter.Describe(ctx, options)
	if err != nil {
		return description, err
	}
	config := &description.Config
	config.Custody = agent.CustodyProvider
	for _, spec := range []string{a.seats.strategist, options.Watcher} {
		if spec == "" {
			continue
		}
		client, _, err := a.seats.reach(ctx, spec, options)
		if err != nil {
			return description, err
		}
		if !client.Route.Direct {
			config.Custody = ""
		}
		if detour := client.Route.Detour; detour != "" {
			description.Notices = append(description.Notices, detour+" could answer in place of "+spec+", so its runs are self-declared")
		}
		// The pair knows whatever either of its models knows.
		if listed, _ := cost.Listed(client.Model().Name); spec == options.Watcher && claims.Earlier(config.TrainingCutoff, listed.TrainingCutoff) {
			config.TrainingCutoff = listed.TrainingCutoff
		}
	}
	return description, nil
}

type connector struct {
	strategist string
	table      func() (cost.Table, error)
	notice     func(string)

	mu sync.Mutex
	// clients are shared by runs, because finding AWS credentials can take seconds.
	clients map[provider.Options]*provider.Client
}

func (c *connector) connect(ctx context.Context, spec string, run remote.Assignment) (llm.Client, error) {
	client, facts, err := c.reach(ctx, spec, run.Options)
	if err != nil {
		return nil, err
	}
	account := cost.Account{KV: run.KV, Token: cmp.Or(run.Options.CostAccount, run.Token), Cap: run.Options.MaxCost}
	return cost.Meter(provider.WatchForCuts(client), facts, account)
}

func (c *connector) reach(ctx context.Context, spec string, options remote.Options) (*provider.Client, cost.Facts, error) {
	table, err := c.table()
	if err != nil {
		return nil, cost.Facts{}, err
	}
	facts, strategist := table.Lookup(spec), table.Lookup(c.strategist).Model
	reach := provider.Options{Model: facts.Model}
	// The address belongs to one provider. Another's key must not be sent there.
	if facts.Model.Provider == strategist.Provider {
		reach.BaseURL = options.BaseURL
	}
	if err := provider.CheckConfig(strategist, options.Config); err != nil {
		return nil, facts, err
	}
	client, err := c.client(ctx, reach)
	return client, facts, err
}

func (c *connector) client(ctx context.Context, reach provider.Options) (*provider.Client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if client, known := c.clients[reach]; known {
		return client, nil
	}
	client, err := provider.New(ctx, reach)
	if err == nil {
		client.Notice = c.notice
		c.clients[reach] = client
	}
	return client, err
}
