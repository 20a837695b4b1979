package provider

import (
	"context"
	"fmt"
	"time"

	"github.com/windhover-sim/windhover/internal/agents/model/llm"
	"github.com/windhover-sim/windhover/internal/agents/model/provider/wire"
)

// noticedWait is the shortest wait that the user is told of.
const noticedWait = 2 * time.Second

// persist sends a request until it is answered or no retry can help. The SDKs' own retries are off:
// they give up within seconds, and never retry an error that comes with status 200.
func (c *Client) persist(ctx context.Context, request llm.Request) (llm.Completion, wire.Answer, error) {
	var backoff wire.Backoff
	for {
		watched, answer := wire.Watch(ctx)
		reply, err := c.send(watched, request)
		if reply.Retries = backoff.Retries; err == nil {
			return reply, *answer, nil
		}
		wait, retry := backoff.Next(ctx, *answer, err)
		if !retry {
			return reply, *answer, c.Explain(ctx, *answer, err)
		}
		if wait >= noticedWait && c.Notice != nil {
			c.Notice(fmt.Sprintf("%s failed (%s); trying again in %s", c.Spec(), c.Detail(*answer, err), wait.Round(time.Second)))
		}
		select {
		case <-ctx.Done():
			reply.Retries = backoff.Retries
			return reply, *answer, c.Explain(ctx, *answer, err)
		case <-time.After(wait):
		}
		if answer.MayBeBilled && request.Resend != nil {
			if err := request.Resend(ctx); err != nil {
				return reply, *answer, err
			}
		}
	}
}
