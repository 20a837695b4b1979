package settings

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/sandbox"
	"github.com/windhover-sim/windhover/internal/errkind"
)

// AgentOptions holds the settings that shape an agent or declare what it is. A field with the name of
// one in agent.Config is laid over it. The tag "for" lists the agents that a setting can reach:
// programs, exec: programs alone, models, and those served by a worker or a Go Handler. Without it, it reaches all.
type AgentOptions struct {
	Label  string `group:"Agent" json:"label,omitzero" placeholder:"TEXT" help:"The agent's name on blotters and boards."`
	Format string `group:"Agent" json:"format,omitzero" for:"program,model" oneof:"ascii,unicode,md,json,html" placeholder:"ascii" help:"How frames are rendered: ascii, unicode, md, json or html."`
	View   string `group:"Agent" json:"view,omitzero" for:"program,model" placeholder:"PANES" help:"The panes of every wake, as in 'levels, tape 5m'. The agent cannot choose others."`

	Profile       string     `group:"Models" json:"profile,omitzero" for:"model" path:"or-name" placeholder:"NAME|FILE" help:"The system prompt: a built-in profile, or a file."`
	Brief         string     `group:"Models" json:"brief,omitzero" for:"model" path:"always" placeholder:"FILE" help:"A thesis for the model to follow. It never reaches the Gate."`
	Notes         string     `group:"Models" json:"notes,omitzero" for:"model" path:"always" placeholder:"DIR" help:"A folder of notes that the model can recall."`
	Watcher       *AgentSpec `group:"Models" json:"watcher,omitzero" for:"model" placeholder:"SPEC" help:"A cheaper model that answers the wakes."`
	SeatViews     string     `group:"Models" json:"seatViews,omitzero" for:"model" oneof:"founder,phase-default" placeholder:"POLICY" help:"The panes of a seat that wrote no VIEW: founder or phase-default."`
	MaxRepairs    *int       `group:"Models" json:"maxRepairs,omitzero" for:"model" placeholder:"2" help:"How often at one frame a model is asked to mend its reply."`
	ContextWindow int        `group:"Models" json:"contextWindow,omitzero" for:"model" placeholder:"N" help:"The window in tokens. The model's own by default."`
	Temperature   *float64   `group:"Models" json:"temperature,omitzero" for:"program,model,served" placeholder:"T" help:"The sampling temperature."`
	ThinkingLevel string     `group:"Models" json:"thinkingLevel,omitzero" for:"program,model,served" oneof:"none,low,medium,high,max" placeholder:"LEVEL" help:"none, low, medium, high or max."`
	CachePolicy   string     `group:"Models" json:"cachePolicy,omitzero" for:"model" oneof:"stateless-redraw,conversation,conversation-cached" placeholder:"POLICY" help:"stateless-redraw, conversation or conversation-cached."`
	CacheTTL      string     `group:"Models" json:"cacheTtl,omitzero" for:"model" oneof:"5m,1h" placeholder:"5m|1h" help:"How long the provider keeps a cached prompt."`

	Sandbox        *bool            `group:"Sandbox" json:"sandbox,omitzero" for:"exec" help:"Keep an exec: program from the store, the data and the network."`
	SandboxRead    []string         `group:"Sandbox" json:"sandboxRead,omitempty" for:"exec" path:"always" sep:"none" placeholder:"PATH" help:"Another file or folder that it may read, less any market data. Repeatable."`
	SandboxConnect []sandbox.Server `group:"Sandbox" json:"sandboxConnect,omitempty" for:"exec" placeholder:"HOST:PORT" help:"A server that it may reach, such as api.anthropic.com:443. Repeatable."`

	ContextPolicy `embed:"" group:"What a model's prompts may hold"`
	Unstamped     `embed:"" group:"Not stamped, and free to change on resume"`
	Declarations  `embed:"" group:"Declarations, for what the adapter cannot know"`
}

// ContextPolicy holds the settings that limit a model's prompts. The tag "list" marks a text that is a list with commas.
type ContextPolicy struct {
	PinnedTokensMax          *int   `json:"pinnedTokensMax,omitzero" for:"model" placeholder:"N" help:"The tokens that pins may take. A twelfth of the window by default."`
	MaxWorkingSetTokens      int    `json:"maxWorkingSetTokens,omitzero" for:"model" placeholder:"100000" help:"The most tokens in a prompt."`
	DeniedTrustLevels        string `json:"deniedTrustLevels,omitzero" for:"model" list:"true" placeholder:"LEVEL,..." help:"Keep out what is external (notes) or untrusted (news)."`
	DeniedSensitivities      string `json:"deniedSensitivities,omitzero" for:"model" list:"true" placeholder:"restricted,secret" help:"Keep out what is public or restricted. What is secret never enters."`
	RequiredOverBudgetAction string `json:"requiredOverBudgetAction,omitzero" for:"model" oneof:"explicit_escalation,fail_closed" placeholder:"ACTION" help:"When a frame does not fit a watcher: explicit_escalation or fail_closed."`
}

// Unstamped holds the settings that are kept off the bus.
type Unstamped struct {
	MaxCost     *Dollars  `json:"maxCost,omitzero" for:"program,model,served" placeholder:"USD" help:"Stop, resumably, before model calls, or what a program reports, cost more than this."`
	TurnTimeout *Duration `json:"turnTimeout,omitzero" placeholder:"DURATION" help:"Give up a turn after this long."`
	BaseURL     string    `json:"baseUrl,omitzero" for:"model" placeholder:"URL" help:"Another server that speaks the provider's protocol."`
	Models      string    `json:"models,omitzero" for:"model" path:"always" placeholder:"FILE" help:"Your own table of prices and limits."`
}

// Declarations are facts about an agent that complete its envelope. They change no behaviour.
type Declarations struct {
	Model             string `json:"model,omitzero" for:"program,model,served" placeholder:"TEXT" help:"The model behind a program."`
	Provider          string `json:"provider,omitzero" for:"program,model,served" placeholder:"TEXT" help:"Who makes or serves it."`
	Version           string `json:"version,omitzero" for:"program,model,served" name:"model-version" placeholder:"TEXT" help:"Its version or snapshot."`
	TrainingCutoff    string `json:"trainingCutoff,omitzero" for:"program,model,served" placeholder:"YYYY-MM" help:"The end of its training data: YYYY-MM, YYYY-MM-DD or none."`
	CorpusTier        string `json:"corpusTier,omitzero" for:"program,model,served" oneof:"public,semi-private,private" placeholder:"TIER" help:"Who has had these days: public (anyone), semi-private or private (held back). A run is provisional without it."`
	Tokenizer         string `json:"tokenizer,omitzero" for:"program,model,served" placeholder:"TEXT" help:"The tokenizer that counts its tokens."`
	TokenAccounting   string `json:"tokenAccounting,omitzero" for:"program,model,served" placeholder:"TEXT" help:"How its tokens are counted."`
	RenderingIdentity string `json:"renderingIdentity,omitzero" for:"program,served" placeholder:"TEXT" help:"How a program turns frames into text."`
	PromptHash        string `json:"promptHash,omitzero" for:"program,served" placeholder:"HASH" help:"The hash of a program's prompt."`
	BriefHash         string `json:"briefHash,omitzero" for:"program,served" placeholder:"HASH" help:"The hash of a program's brief."`
	ToolPolicy        string `json:"toolPolicy,omitzero" for:"program,model,served" placeholder:"TEXT" help:"The tools that it may use."`
	WakeSource        string `json:"wakeSource,omitzero" for:"program,model,served" placeholder:"TEXT" help:"What wakes it."`
	Face              string `json:"face,omitzero" for:"program,model,served" oneof:"http,sdk,cli,mcp" placeholder:"FACE" help:"http, sdk, cli or mcp."`
	Adapter           string `json:"adapter,omitzero" for:"program,model,served" placeholder:"TEXT" help:"The adapter that drives it."`
	AdapterVersion    string `json:"adapterVersion,omitzero" for:"program,model,served" placeholder:"TEXT" help:"That adapter's version."`
	Harness           string `json:"harness,omitzero" for:"program,model,served" placeholder:"TEXT" help:"What answers behind the adapter, such as a coding assistant."`
	HarnessVersion    string `json:"harnessVersion,omitzero" for:"program,model,served" placeholder:"TEXT" help:"That harness's version."`
}

// Check refuses a setting that is out of range, or that cannot take effect for this agent.
func (a AgentOptions) Check(spec AgentSpec) error {
	if err := checkChoices(&a); err != nil {
		return err
	}
	if err := a.checkSandbox(spec); err != nil {
		return err
	}
	// A file may spell out the config that a fixed plan has anyway.
	var implied agent.Config
	if spec.Kind == KindPlan {
		implied = agent.Backtest()
	}
	for _, key := range keysOf(&a) {
		if key.given() && !key.appliesTo(spec.Kind) && !key.equals(key.in(&implied)) {
			return fmt.Errorf("%s cannot take effect for %s; leave it out", key.name, spec.Kind.noun())
		}
	}
	switch {
	case a.TurnTimeout != nil && *a.TurnTimeout == 0:
		return errkind.Errorf("%s must be more than 0", errkind.SettingName("turn-timeout"))
	case a.Watcher != nil && !a.Watcher.Kind.Model():
		return errors.New("watcher must be a model, as in anthropic:MODEL")
	case spec.Kind.Model() && a.Model != "" && a.Model != spec.Value:
		return fmt.Errorf("model is %q, but the agent is %s; leave model out", a.Model, spec)
	}
	// What the adapter will supply is stood in for, so that the values given are checked before it starts.
	standIn := agent.Backtest()
	standIn.CachePolicy = "conversation-cached"
	return a.Over(standIn).Validate()
}

// Sandboxed reports whether the program is to run in the sandbox.
func (a AgentOptions) Sandboxed() bool { return a.Sandbox != nil && *a.Sandbox }

func (a AgentOptions) checkSandbox(spec AgentSpec) error {
	switch {
	case a.Sandboxed() && spec.Kind.Program() && spec.Kind != KindExec:
		return errors.New("sandbox cannot take effect for an endpoint or a folder, since the harness does not start what answers there; use exec:COMMAND")
	case !a.Sandboxed() && len(a.SandboxRead)+len(a.SandboxConnect) > 0:
		return errkind.Errorf("sandbox-read and sandbox-connect have no effect without %s", errkind.SettingName("sandbox"))
	case slices.Contains(a.SandboxRead, ""):
		return errors.New("sandbox-read needs a file or a folder")
	case len(a.SandboxConnect) > sandbox.MaxServers:
		return fmt.Errorf("sandbox-connect takes at most %d servers", sandbox.MaxServers)
	}
	return nil
}

// Timeout returns the limit on one turn, or zero if it is unset.
func (a AgentOptions) Timeout() time.Duration {
	if a.TurnTimeout == nil {
		return 0
	}
	return min(time.Duration(*a.TurnTimeout), 365*24*time.Hour) // margins are added to it, and must not overflow
}

// Over returns the config with each setting that was given laid over it.
func (a AgentOptions) Over(base agent.Config) agent.Config {
	for _, key := range keysOf(&a) {
		if !key.given() {
			continue
		}
		if field := key.in(&base); field.IsValid() {
			field.Set(key.value)
		}
	}
	return base
}

// Declared returns a config that holds only what the user set.
func (a AgentOptions) Declared() agent.Config { return a.Over(agent.Config{}) }

// amend completes a described config. An adapter that the driver starts has had the settings
// already. Any other agent is what it says it is, so settings may only rename it and fill its blanks.
func (a AgentOptions) amend(spec AgentSpec, described agent.Config) (agent.Config, error) {
	if spec.Kind.Program() || spec.Kind.Model() {
		return described, nil
	}
	for _, key := range keysOf(&a) {
		if !key.given() || key.name == "label" {
			continue
		}
		if described.Mechanical() && !key.appliesTo(KindPlan) && !key.equals(key.in(&described)) {
			return described, fmt.Errorf("%s cannot take effect for %s; leave it out", key.name, described.Kind())
		}
		if field := key.in(&described); field.IsValid() && !field.IsZero() && !key.equals(field) {
			return described, fmt.Errorf("%s is set to %s, but the agent gives it as %s; leave it out",
				key.name, textOf(key.value), textOf(field))
		}
	}
	return a.Over(described), nil
}

// in returns the config's field for this key, which is invalid if there is none.
func (k key) in(config *agent.Config) reflect.Value {
	field := reflect.ValueOf(config).Elem().FieldByName(k.field.Name)
	if field.IsValid() && field.Type() == k.field.Type {
		return field
	}
	return reflect.Value{}
}
