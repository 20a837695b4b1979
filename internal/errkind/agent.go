package errkind

// The faults of an agent that stop its run until the user mends the cause. They cross from a worker
// to its driver as these codes.
const (
	// CostCap means that the next call could pass the cap on spending.
	CostCap Kind = "cost-cap"
	// Credentials means that the provider's key is missing or was refused.
	Credentials Kind = "credentials"
	// UnknownModel means that the provider has no model of that name.
	UnknownModel Kind = "unknown-model"
	// Setting means that the provider or the model does not take a setting.
	Setting Kind = "setting"
	// Quota means that the account is out of money or of its day's allowance.
	Quota Kind = "quota"
	// Outage means that the provider's rate limit or failures outlasted a turn.
	Outage Kind = "outage"
	// CutPrompt means that a prompt and its reply did not fit the server's window.
	CutPrompt Kind = "cut-prompt"
	// Unreachable means that no request reached the provider.
	Unreachable Kind = "unreachable"
)

// OfAgent reports whether a code is one of those above.
func (k Kind) OfAgent() bool {
	switch k {
	case CostCap, Credentials, UnknownModel, Setting, Quota, Outage, CutPrompt, Unreachable:
		return true
	}
	return false
}
