package memory

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/windhover-sim/windhover/canon"
)

// manifestVersion is stamped into every manifest.
const manifestVersion = "context-manifest/2"

// Verdict says what became of an object.
type Verdict string

// The verdicts. An object that was cut short is never merely Included.
const (
	Included          Verdict = "included"
	IncludedTruncated Verdict = "included_truncated"
	Excluded          Verdict = "excluded"
	Deferred          Verdict = "deferred"
	FaultLoaded       Verdict = "fault_loaded"
)

// InPrompt reports whether the model saw any of the object.
func (v Verdict) InPrompt() bool { return v != Excluded && v != Deferred }

// Reason is the code that explains a verdict or a ledger event.
type Reason string

// The reasons.
const (
	ReasonRequired          Reason = "required"
	ReasonRecalled          Reason = "recalled"
	ReasonPinned            Reason = "pinned"
	ReasonFits              Reason = "fits"
	ReasonOnDemand          Reason = "on_demand"
	ReasonOverBudget        Reason = "over_budget"
	ReasonPinCap            Reason = "pin_cap"
	ReasonDeniedSensitivity Reason = "denied_sensitivity"
	ReasonDeniedTrust       Reason = "denied_trust"
	ReasonRenderPasses      Reason = "render_passes_spent"
	ReasonRequiredOverflow  Reason = "required_over_budget"
	ReasonSecret            Reason = "secret_detected"
	ReasonEvicted           Reason = "evicted"
)

// Decision is the compiler's record of one object.
type Decision struct {
	ObjectID string  `json:"objectId"`
	Decision Verdict `json:"decision"`
	// TruncatedFromTokens is the whole size of an object that was cut short.
	TruncatedFromTokens int    `json:"truncatedFromTokens,omitzero"`
	Reason              Reason `json:"reason"`
	RenderedTokens      int    `json:"renderedTokens,omitzero"`
	// ContentHash binds the text into the manifest's hash. A denied object has none,
	// since the hash of a short secret would give it away.
	ContentHash canon.Hash `json:"contentHash,omitzero"`

	// The rest is as in the Object, and absent from version 1.

	Kind               Kind        `json:"kind,omitzero"`
	Trust              Trust       `json:"trust,omitzero"`
	Sensitivity        Sensitivity `json:"sensitivity,omitzero"`
	SourceRef          string      `json:"sourceRef,omitzero"`
	SourceRevisionHash canon.Hash  `json:"sourceRevisionHash,omitzero"`
	Metadata           Metadata    `json:"metadata,omitzero"`
}

// Manifest is the receipt for one prompt.
type Manifest struct {
	SchemaVersion string `json:"schemaVersion"`
	// ManifestHash covers the decisions, the budget, the policy, AdapterVersion and NowMs.
	ManifestHash canon.Hash `json:"manifestHash"`
	// TaskID names the run across its days and restarts; RunID names one worker's part in it.
	TaskID string `json:"taskId"`
	RunID  string `json:"runId"`
	// NowMs is session time summed since the first open.
	NowMs          int64      `json:"nowMs"`
	AdapterVersion string     `json:"adapterVersion"`
	PolicyHash     canon.Hash `json:"policyHash"`
	Budget         Budget     `json:"budget"`
	// Decisions are in the order of the objects that were offered.
	Decisions             []Decision `json:"decisions"`
	TotalRenderedTokens   int        `json:"totalRenderedTokens"`
	RenderPasses          int        `json:"renderPasses"`
	CompilationDurationMs float64    `json:"compilationDurationMs"`
	// LimitsPassed names the policy's limits on duration that this compilation went over.
	LimitsPassed []string `json:"limitsPassed,omitempty"`
}

// Timed records how long the compilation took, as measured by the caller.
func (m *Manifest) Timed(took time.Duration, policy *Policy) {
	m.CompilationDurationMs, m.LimitsPassed = float64(took.Microseconds())/1000, nil
	if limit := policy.MaxCompilerDurationMs; limit > 0 && m.CompilationDurationMs > limit {
		m.LimitsPassed = append(m.LimitsPassed, "maxCompilerDurationMs")
	}
	tokens := float64(m.TotalRenderedTokens)
	if limit := policy.MaxOverheadRatio; limit > 0 && tokens > 0 && m.CompilationDurationMs > limit*tokens {
		m.LimitsPassed = append(m.LimitsPassed, "maxOverheadRatio")
	}
}

// Verify checks that the manifest is what its hash says, and within its own budget.
func (m *Manifest) Verify() error {
	total := 0
	for i := range m.Decisions {
		total += m.Decisions[i].RenderedTokens
	}
	switch {
	case !readable(m.SchemaVersion, manifestVersion):
		return unknownVersion("context manifest", m.SchemaVersion, manifestVersion)
	case m.hash() != m.ManifestHash:
		return fmt.Errorf("context manifest %s does not match its hash", m.ManifestHash.Short())
	case total != m.TotalRenderedTokens || total > m.Budget.Room():
		return fmt.Errorf("context manifest %s claims %d tokens, lists %d and has room for %d",
			m.ManifestHash.Short(), m.TotalRenderedTokens, total, m.Budget.Room())
	case m.RenderPasses > MaxRenderPasses:
		return fmt.Errorf("context manifest %s took %d passes; the limit is %d", m.ManifestHash.Short(), m.RenderPasses, MaxRenderPasses)
	}
	return nil
}

// readable reports whether a version, spelt as in "checkpoint/1", is the newest or an earlier one.
func readable(found, newest string) bool {
	name, limit, _ := strings.Cut(newest, "/")
	digits, named := strings.CutPrefix(found, name+"/")
	number, _ := strconv.Atoi(digits)
	highest, _ := strconv.Atoi(limit)
	return named && 1 <= number && number <= highest
}

func unknownVersion(what, found, known string) error {
	return fmt.Errorf("this %s has version %.40q, and this build reads %q; upgrade Windhover", what, found, known)
}

// hash uses length-prefixed fields, because canonical JSON would cost more than the compilation.
func (m *Manifest) hash() canon.Hash {
	digest := sha256.New()
	data := make([]byte, 0, 4096)
	data = appendText(data, m.AdapterVersion)
	data = append(data, m.PolicyHash[:]...)
	data = binary.AppendVarint(data, m.NowMs)
	for _, field := range m.Budget.fields() {
		data = binary.AppendVarint(data, int64(field))
	}
	for i := range m.Decisions {
		decision := &m.Decisions[i]
		data = appendText(data, decision.ObjectID)
		data = appendText(data, string(decision.Decision))
		data = appendText(data, string(decision.Reason))
		data = binary.AppendVarint(data, int64(decision.TruncatedFromTokens))
		data = binary.AppendVarint(data, int64(decision.RenderedTokens))
		data = append(data, decision.ContentHash[:]...)
		if m.SchemaVersion != "context-manifest/1" {
			data = decision.appendProvenance(data)
		}
		if len(data) > 3072 {
			digest.Write(data)
			data = data[:0]
		}
	}
	digest.Write(data)
	return canon.Hash(digest.Sum(nil))
}

func (d *Decision) appendProvenance(data []byte) []byte {
	for _, text := range [...]string{string(d.Kind), string(d.Trust), string(d.Sensitivity), d.SourceRef} {
		data = appendText(data, text)
	}
	data = append(data, d.SourceRevisionHash[:]...)
	data = binary.AppendVarint(data, int64(d.Metadata.Page))
	return binary.AppendVarint(data, int64(d.Metadata.NewsItems))
}

func appendText(data []byte, text string) []byte {
	return append(binary.AppendUvarint(data, uint64(len(text))), text...)
}
