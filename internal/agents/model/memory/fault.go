package memory

// FaultRequest asks for an object that the prompt does not hold.
type FaultRequest struct {
	ObjectID string `json:"objectId"`
	TaskID   string `json:"taskId"`
	RunID    string `json:"runId"`
	Reason   string `json:"reason"`
}

// FaultStatus says how a fault ended.
type FaultStatus string

// The statuses.
const (
	Loaded         FaultStatus = "loaded"
	Unavailable    FaultStatus = "unavailable"
	SecretBlocked  FaultStatus = "secret_blocked"
	BudgetExceeded FaultStatus = "budget_exceeded"
)

// FaultResult answers a FaultRequest.
type FaultResult struct {
	ObjectID           string      `json:"objectId"`
	Status             FaultStatus `json:"status"`
	RenderedTokens     int         `json:"renderedTokens,omitzero"`
	LedgerEventEmitted bool        `json:"ledgerEventEmitted"`
}

// Fault is a request with its result, as the evidence keeps it.
type Fault struct {
	Request FaultRequest `json:"request"`
	Result  FaultResult  `json:"result"`
}

// Resolve settles a fault and charges the task for it. The object is nil if the task knows of none
// by that id; its EstimatedTokens must be a true count. It may take at most room tokens of the
// prompt, and the task may spend budget tokens on faults in all.
func (t *Tally) Resolve(request FaultRequest, object *Object, policy *Policy, room, budget int) (Fault, Event) {
	result := FaultResult{ObjectID: request.ObjectID, LedgerEventEmitted: true}
	switch {
	case object == nil:
		result.Status = Unavailable
	case object.Sensitivity == SensitivitySecret || policy.Denial(object) == ReasonDeniedSensitivity:
		result.Status = SecretBlocked
	case policy.Denial(object) != "":
		result.Status = Unavailable
	default:
		tokens := object.EstimatedTokens
		if object.Truncatable && room >= minTruncatedTokens {
			tokens = min(tokens, room)
		}
		if tokens > room || t.FaultBudgetUsed+tokens > budget {
			result.Status = BudgetExceeded
			break
		}
		t.FaultBudgetUsed += tokens
		result.Status, result.RenderedTokens = Loaded, tokens
	}
	return Fault{Request: request, Result: result}, Event{ObjectID: request.ObjectID, Reason: Reason("fault_" + result.Status)}
}

// SecretScan reports whether text holds a credential.
type SecretScan func(text string) bool

// Admit decides whether an object's text may be kept. On a hit nothing of it may be stored, not even
// redacted or hashed, and the event is all that remains.
func (scan SecretScan) Admit(objectID, text string) (Event, bool) {
	if scan(text) {
		return Event{ObjectID: objectID, Reason: ReasonSecret}, false
	}
	return Event{}, true
}
