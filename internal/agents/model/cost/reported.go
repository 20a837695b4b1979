package cost

import (
	"context"

	"github.com/windhover-sim/windhover/internal/agents/awake"
	"github.com/windhover-sim/windhover/internal/agents/model/llm"
)

// ChargeReported counts a call whose cost is known only from the agent's own report, which is nil
// if it never came. The call is taken to cost as much as the dearest so far, and is not made if
// that would pass the cap.
func (a Account) ChargeReported(ctx context.Context, call func() *llm.Cost) (refusal error) {
	var hold Hold
	if a.Cap != nil {
		if hold, refusal = a.reserve(ctx, 0); refusal != nil {
			return refusal
		}
	}
	cost := call()
	// With no cap the account is kept only for one that may be set later, so a free call need not touch it.
	if a.Cap == nil && (cost == nil || *cost == 0) {
		return nil
	}
	ctx, cancel := awake.WithTimeout(context.WithoutCancel(ctx), settleWait)
	defer cancel()
	// If the store fails now, the answer that was paid for is still good.
	if a.Cap == nil {
		hold, _ = a.reserve(ctx, 0)
	}
	_ = a.settle(ctx, hold, cost)
	return nil
}
