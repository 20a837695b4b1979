package agent

import "github.com/windhover-sim/windhover/canon"

// Config is the identity of an agent: what is being compared. It never holds a credential,
// an address or a path. Absent fields are dropped from its id, so adding one changes no other id.
type Config struct {
	Model     string `json:"model"`
	Tokenizer string `json:"tokenizer"`
	// Format is how frames are rendered: ascii, unicode, md, json or html.
	Format string `json:"format"`
	// Temperature is absent unless it reaches the provider.
	Temperature *float64 `json:"temperature,omitzero"`
	// ThinkingLevel is none, low, medium, high or max.
	ThinkingLevel string `json:"thinkingLevel"`
	// Label is the agent's name on the leaderboard.
	Label string `json:"label"`
	// FillSeed turns on sampled fills. Runs that differ only in it are replicates of one cell.
	FillSeed *int64 `json:"fillSeed,omitzero"`

	Provider          string `json:"provider,omitzero"`
	Version           string `json:"version,omitzero"`
	TrainingCutoff    string `json:"trainingCutoff,omitzero"`
	RenderingIdentity string `json:"renderingIdentity,omitzero"`
	PromptHash        string `json:"promptHash,omitzero"`
	BriefHash         string `json:"briefHash,omitzero"`
	ToolPolicy        string `json:"toolPolicy,omitzero"`
	WakeSource        string `json:"wakeSource,omitzero"`
	// CorpusTier is public, semi-private or private.
	CorpusTier string `json:"corpusTier,omitzero"`
	// Face is http, sdk, cli or mcp.
	Face           string `json:"face,omitzero"`
	Adapter        string `json:"adapter,omitzero"`
	AdapterVersion string `json:"adapterVersion,omitzero"`
	// Harness names what answers behind a shared adapter, such as a coding assistant.
	Harness        string `json:"harness,omitzero"`
	HarnessVersion string `json:"harnessVersion,omitzero"`
	// CachePolicy is stateless-redraw, conversation or conversation-cached.
	CachePolicy string `json:"cachePolicy,omitzero"`
	// CacheTTL is 5m or 1h.
	CacheTTL string `json:"cacheTtl,omitzero"`
	// TokenAccounting names how tokens are counted, never how many there were.
	TokenAccounting string `json:"tokenAccounting,omitzero"`

	// ClockHonest charges thinking time to the tape. It needs LatencyBufferMs, which has no default.
	ClockHonest     bool   `json:"clockHonest,omitzero"`
	LatencyBufferMs *int64 `json:"latencyBufferMs,omitzero"`
	// SeatViews is founder or phase-default.
	SeatViews string `json:"seatViews,omitzero"`

	// View pins the panes of every wake, as in "levels, tape 5m". The agent cannot choose others.
	View string `json:"view,omitzero"`
	// MaxRepairs is how often at one frame a model is asked to mend a reply that cannot be used.
	MaxRepairs *int `json:"maxRepairs,omitzero"`

	// Watcher is the config id of the second seat.
	Watcher       string `json:"watcher,omitzero"`
	ContextWindow int    `json:"contextWindow,omitzero"`
	NotesHash     string `json:"notesHash,omitzero"`
	// ProfileHash is absent unless the system prompt is the user's own text.
	ProfileHash string `json:"profileHash,omitzero"`

	// The context policy of a model. Each field is absent unless the user set it.

	// PinnedTokensMax caps the model's pins. Zero allows none.
	PinnedTokensMax     *int `json:"pinnedTokensMax,omitzero"`
	MaxWorkingSetTokens int  `json:"maxWorkingSetTokens,omitzero"`
	// DeniedTrustLevels lists, with commas, any of external and untrusted.
	DeniedTrustLevels string `json:"deniedTrustLevels,omitzero"`
	// DeniedSensitivities lists any of public, restricted and secret. What is secret is always denied.
	DeniedSensitivities string `json:"deniedSensitivities,omitzero"`
	// RequiredOverBudgetAction is explicit_escalation or fail_closed.
	RequiredOverBudgetAction string `json:"requiredOverBudgetAction,omitzero"`

	// Custody is stated by the harness alone. An agent that sets it is refused.
	Custody Custody `json:"custody,omitzero"`
}

// Custody says how the harness kept an agent from the tape. It is empty if nothing did.
type Custody string

// The kinds of custody.
const (
	// CustodyProvider is of a model that the harness called at its provider's own address.
	CustodyProvider Custody = "provider"
	// CustodySandbox is of a program in the sandbox, and CustodyOnlineSandbox of one that was allowed the network there.
	CustodySandbox       Custody = "sandbox"
	CustodyOnlineSandbox Custody = "sandbox+network"
)

// The models of the agents that the engine itself supplies. Only they need no envelope.
const (
	ModelFixedPlan = "fixed-plan"
	ModelBaseline  = "baseline"
)

// The adapters through which the harness reaches an agent. It alone states which one a run had.
const (
	AdapterModel = "model-harness"
	AdapterExec  = "exec"
	AdapterHTTP  = "http"
	AdapterFile  = "file-handshake"
	AdapterMCP   = "mcp"
	AdapterGo    = "go"
)

// Kind says in words what the agent is, such as "a program".
func (c Config) Kind() string {
	switch {
	case c.Mechanical() && c.Model == ModelBaseline:
		return "a baseline"
	case c.Mechanical():
		return "a fixed plan"
	case c.Adapter == AdapterModel:
		return "a model"
	case c.Adapter == AdapterHTTP:
		return "an HTTP endpoint"
	case c.Adapter == AdapterMCP:
		return "an MCP client"
	}
	return "a program"
}

// Given names what the user handed the agent to read: any of "notes", "a brief" and "a custom profile".
// Each could tell it how the day ends.
func (c Config) Given() (texts []string) {
	if c.NotesHash != "" {
		texts = append(texts, "notes")
	}
	if c.BriefHash != "" && c.BriefHash != "none" {
		texts = append(texts, "a brief")
	}
	if c.ProfileHash != "" {
		texts = append(texts, "a custom profile")
	}
	return texts
}

// Backtest returns the config of a fixed plan.
func Backtest() Config {
	return Config{
		Model: ModelFixedPlan, Label: ModelFixedPlan, Tokenizer: "none", Format: "json",
		Temperature: new(0.0), ThinkingLevel: "none",
	}
}

// ID returns the config id.
func (c Config) ID() (canon.Hash, error) { return canon.ID(c) }

// Mechanical reports whether this is a fixed plan or a baseline, which exercise no judgment.
// An adapter always names itself, so no outside agent can pass for one.
func (c Config) Mechanical() bool {
	return (c.Model == ModelFixedPlan || c.Model == ModelBaseline) && c.Adapter == ""
}

// Envelope holds the fourteen facts that a result needs in order to be certified.
type Envelope struct {
	Provider          string `json:"provider"`
	Model             string `json:"model"`
	Version           string `json:"version"`
	TrainingCutoff    string `json:"trainingCutoff"`
	Tokenizer         string `json:"tokenizer"`
	RenderingIdentity string `json:"renderingIdentity"`
	PromptHash        string `json:"promptHash"`
	ToolPolicy        string `json:"toolPolicy"`
	WakeSource        string `json:"wakeSource"`
	CorpusTier        string `json:"corpusTier"`
	TokenAccounting   string `json:"tokenAccounting"`
	Face              string `json:"face"`
	Adapter           string `json:"adapter"`
	AdapterVersion    string `json:"adapterVersion"`
}

// Envelope returns the config's envelope, or nil for an agent that needs none.
func (c Config) Envelope() *Envelope {
	if c.Mechanical() {
		return nil
	}
	return &Envelope{
		Provider: c.Provider, Model: c.Model, Version: c.Version, TrainingCutoff: c.TrainingCutoff,
		Tokenizer: c.Tokenizer, RenderingIdentity: c.RenderingIdentity, PromptHash: c.PromptHash,
		ToolPolicy: c.ToolPolicy, WakeSource: c.WakeSource, CorpusTier: c.CorpusTier,
		TokenAccounting: c.TokenAccounting, Face: c.Face, Adapter: c.Adapter, AdapterVersion: c.AdapterVersion,
	}
}
