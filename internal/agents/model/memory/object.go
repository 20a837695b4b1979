// Package memory is the context runtime. A run's log is its memory, and each prompt is a bounded
// selection from it that leaves a receipt. The compiler is pure; only checkpoints do I/O.
package memory

import (
	"errors"
	"fmt"
	"slices"

	"github.com/windhover-sim/windhover/canon"
)

// Kind says what an object is.
type Kind string

// The kinds.
const (
	KindMission        Kind = "mission"
	KindPolicy         Kind = "policy"
	KindSecurity       Kind = "security"
	KindTask           Kind = "task"
	KindContinuation   Kind = "continuation"
	KindWorkingDiff    Kind = "working_diff"
	KindDiagnostic     Kind = "diagnostic"
	KindTest           Kind = "test"
	KindSource         Kind = "source"
	KindDecision       Kind = "decision"
	KindTodo           Kind = "todo"
	KindReceiptSummary Kind = "receipt_summary"
	KindToolResult     Kind = "tool_result"
)

// Priority orders the claims on a budget.
type Priority string

// The priorities.
const (
	Required Priority = "required"
	High     Priority = "high"
	Normal   Priority = "normal"
	Low      Priority = "low"
)

// Trust says whose words an object holds.
type Trust string

// The levels of trust.
const (
	TrustAuthoritative Trust = "authoritative"
	TrustWorkspace     Trust = "workspace"
	TrustExternal      Trust = "external"
	TrustUntrusted     Trust = "untrusted"
)

// Least returns the less trusted of two levels.
func (t Trust) Least(other Trust) Trust {
	order := []Trust{TrustAuthoritative, TrustWorkspace, TrustExternal, TrustUntrusted}
	if slices.Index(order, other) > slices.Index(order, t) {
		return other
	}
	return t
}

// Sensitivity says how far an object may travel.
type Sensitivity string

// The levels of sensitivity.
const (
	SensitivityPublic     Sensitivity = "public"
	SensitivityWorkspace  Sensitivity = "workspace"
	SensitivityRestricted Sensitivity = "restricted"
	SensitivitySecret     Sensitivity = "secret"
)

// Metadata is what a receipt says of an object beyond its labels.
type Metadata struct {
	// Page counts a note's pages from one.
	Page int `json:"page,omitzero"`
	// NewsItems counts the news in the frame that the object was drawn from.
	NewsItems int `json:"newsItems,omitzero"`
}

// Object describes one thing that a prompt could hold. Its text stays with the Renderer.
type Object struct {
	ID          string      `json:"id"`
	Kind        Kind        `json:"kind"`
	Priority    Priority    `json:"priority"`
	Trust       Trust       `json:"trust"`
	Sensitivity Sensitivity `json:"sensitivity"`
	// SourceRef says where the object came from.
	SourceRef   string     `json:"sourceRef"`
	ContentHash canon.Hash `json:"contentHash"`
	// SourceRevisionHash is that of the whole file which the object is a part of.
	SourceRevisionHash canon.Hash `json:"sourceRevisionHash,omitzero"`
	Metadata           Metadata   `json:"metadata,omitzero"`
	// EstimatedTokens guides the first selection. What is selected is then counted.
	EstimatedTokens int `json:"estimatedTokens"`
	// PinnedBy names who pinned the object, which then counts against PinnedTokensMax.
	PinnedBy string   `json:"pinnedBy,omitzero"`
	Tags     []string `json:"tags,omitempty"`

	// Truncatable lets the object enter cut short when it does not fit whole. A pin is never cut.
	Truncatable bool `json:"truncatable,omitzero"`
	// OnDemand keeps the object out until a fault loads it.
	OnDemand bool `json:"onDemand,omitzero"`
	// Faulted marks an object that a fault has loaded.
	Faulted bool `json:"faulted,omitzero"`
}

// Budget divides a model's window.
type Budget struct {
	ModelWindowTokens     int `json:"modelWindowTokens"`
	SystemReserveTokens   int `json:"systemReserveTokens"`
	OutputReserveTokens   int `json:"outputReserveTokens"`
	ToolReserveTokens     int `json:"toolReserveTokens"`
	OverflowReserveTokens int `json:"overflowReserveTokens"`
	MaxWorkingSetTokens   int `json:"maxWorkingSetTokens"`
	// PinnedTokensMax keeps pins from starving everything else. Zero allows none.
	PinnedTokensMax int `json:"pinnedTokensMax"`
}

// Reserved returns the tokens of the window that no object may use.
func (b Budget) Reserved() int {
	return b.SystemReserveTokens + b.OutputReserveTokens + b.ToolReserveTokens + b.OverflowReserveTokens
}

// Room returns the tokens that objects may use.
func (b Budget) Room() int {
	return max(0, min(b.MaxWorkingSetTokens, b.ModelWindowTokens-b.Reserved()))
}

func (b Budget) fields() [7]int {
	return [...]int{
		b.ModelWindowTokens, b.SystemReserveTokens, b.OutputReserveTokens, b.ToolReserveTokens,
		b.OverflowReserveTokens, b.MaxWorkingSetTokens, b.PinnedTokensMax,
	}
}

func (b Budget) validate() error {
	if fields := b.fields(); slices.Min(fields[:]) < 0 {
		return errors.New("a context budget cannot be negative")
	}
	return nil
}

// OverBudgetAction says what happens when the required objects alone do not fit.
// Under either, the model is not called.
type OverBudgetAction string

// The actions.
const (
	// ExplicitEscalation leaves a manifest and hands the work to someone with more room.
	ExplicitEscalation OverBudgetAction = "explicit_escalation"
	// FailClosed stops.
	FailClosed OverBudgetAction = "fail_closed"
)

// Policy governs what may enter a prompt.
type Policy struct {
	// PolicyHash covers the other fields; Sealed sets it.
	PolicyHash               canon.Hash       `json:"policyHash"`
	DeniedSensitivities      []Sensitivity    `json:"deniedSensitivities"`
	DeniedTrustLevels        []Trust          `json:"deniedTrustLevels"`
	RequiredOverBudgetAction OverBudgetAction `json:"requiredOverBudgetAction"`
	// MaxCompilerDurationMs and MaxOverheadRatio (milliseconds a token) are reported when passed.
	// They never change a selection, which would then depend on the machine. Zero is no limit.
	MaxCompilerDurationMs float64 `json:"maxCompilerDurationMs"`
	MaxOverheadRatio      float64 `json:"maxOverheadRatio"`
}

// Sealed returns the policy with its hash.
func (p Policy) Sealed() (Policy, error) {
	if action := p.RequiredOverBudgetAction; action != ExplicitEscalation && action != FailClosed {
		return p, fmt.Errorf("requiredOverBudgetAction is %q; use %s or %s", action, ExplicitEscalation, FailClosed)
	}
	p.PolicyHash = canon.Hash{}
	hash, err := canon.ID(p)
	p.PolicyHash = hash
	return p, err
}

// Denial returns why the policy bars the object, or nothing.
func (p *Policy) Denial(object *Object) Reason {
	switch {
	case slices.Contains(p.DeniedSensitivities, object.Sensitivity):
		return ReasonDeniedSensitivity
	case slices.Contains(p.DeniedTrustLevels, object.Trust):
		return ReasonDeniedTrust
	}
	return ""
}
