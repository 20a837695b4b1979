package windhover

import (
	"cmp"
	"context"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/claims"
	"github.com/windhover-sim/windhover/internal/agents/remote"
)

// goAdapter completes a Handler's config with what is true of any Go agent, so that its author
// declares only what this package cannot know. How the agent is reached is never the author's to say.
type goAdapter struct{ remote.Adapter }

func adapt(newHandler func() agent.Handler) remote.Adapter {
	return goAdapter{remote.FromHandler(newHandler)}
}

func (g goAdapter) Describe(ctx context.Context, options remote.Options) (remote.Description, error) {
	description, err := g.Adapter.Describe(ctx, options)
	model := cmp.Or(description.Config.Model, "go-agent")
	usual := agent.Config{
		Model: model, Label: claims.DefaultLabel(model, agent.AdapterGo), Tokenizer: "none", Format: "json", ThinkingLevel: "none",
		RenderingIdentity: "none", TokenAccounting: "none",
	}
	known := agent.Config{WakeSource: "driver", Face: "sdk", Adapter: agent.AdapterGo, AdapterVersion: "1"}
	description.Config = known.Over(description.Config.Over(usual))
	// The worker would check this too, but its errors reach Run as text, too late to be worded for Go.
	return description, cmp.Or(err, forGo(description.Config.Validate()), claims.Check(description.Config))
}
