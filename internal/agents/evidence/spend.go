package evidence

import (
	"slices"

	"github.com/windhover-sim/windhover/internal/agents/model/llm"
)

// Spend sums the calls of any number of records.
type Spend struct {
	Calls int       `json:"calls"`
	Usage llm.Usage `json:"usage"`
	Cost  llm.Cost  `json:"costUsd"`
	// Uncounted and Unpriced are the calls whose usage or cost is unknown. While one is above
	// zero, the sum that it belongs to is only a lower bound.
	Uncounted int `json:"uncounted"`
	Unpriced  int `json:"unpriced"`
	// Repairs counts the calls that asked for a reply to be mended.
	Repairs int `json:"repairs,omitzero"`
}

// Add counts every call of a record, the abandoned ones too.
func (s *Spend) Add(record *Record) {
	for _, call := range record.Calls {
		if call.Purpose == PurposeRepair {
			s.Repairs++
		}
	}
	for _, call := range slices.Concat(record.Abandoned, record.Calls) {
		s.Calls++
		if call.Cost == nil {
			s.Unpriced++
		} else {
			// The amounts are an agent's own claims, so the sum must not wrap round.
			s.Cost = max(s.Cost, s.Cost+*call.Cost)
		}
		// A call that was turned down at no cost, by a cap or a rate limit, used no tokens.
		if turnedDown := call.Error != "" && call.Cost != nil && *call.Cost == 0; call.Usage != nil {
			s.Usage = s.Usage.Add(*call.Usage)
		} else if !turnedDown {
			s.Uncounted++
		}
	}
}
