package wire

import (
	"context"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"time"
)

const (
	firstBackoff, longestBackoff = 500 * time.Millisecond, time.Minute
	// maxBlindRetries bounds the retries of attempts that drew no verdict from the provider. Each
	// may have been billed, or the address may be wrong.
	maxBlindRetries = 4
)

// Backoff plans the retries of one call. The zero value is ready.
type Backoff struct {
	// Retries counts those that Next has allowed.
	Retries int
	blind   int
}

// Next says how long to wait after a failed attempt. It allows no retry that the provider would
// turn down again, or that could not start before the context's deadline.
func (b *Backoff) Next(ctx context.Context, answer Answer, err error) (wait time.Duration, retry bool) {
	if ctx.Err() != nil || !answer.transient(err) {
		return 0, false
	}
	if answer.MayBeBilled || answer.Status == 0 {
		if b.blind++; b.blind > maxBlindRetries {
			return 0, false
		}
	}
	wait = min(firstBackoff<<min(b.Retries, 16), longestBackoff)
	// Jitter keeps a grid's runs from all coming back at once.
	wait = max(wait-rand.N(wait/4), answer.advisedWait())
	if deadline, bounded := ctx.Deadline(); bounded && wait >= time.Until(deadline) {
		return 0, false
	}
	b.Retries++
	return wait, true
}

func (a Answer) transient(err error) bool {
	switch {
	case !a.tried, insecure(err), a.header.Get("X-Should-Retry") == "false":
		return false
	case a.quotaSpent():
		// Some quotas roll, and then the header says when there is room. Gemini's daily one has a
		// delay in its body, which is of no use.
		return a.header.Get("Retry-After") != ""
	}
	return !a.rejected()
}

// rejected reports whether the provider objects to the request itself. Bedrock reports a model's
// own failure as 424.
func (a Answer) rejected() bool {
	transient := []int{http.StatusRequestTimeout, http.StatusConflict, http.StatusFailedDependency, http.StatusTooManyRequests}
	return a.Status >= 300 && a.Status < 500 && !slices.Contains(transient, a.Status)
}

// advisedWait is the wait that the provider asks for, or zero.
func (a Answer) advisedWait() time.Duration {
	const year = 365 * 24 * time.Hour
	for _, advice := range []struct {
		header string
		unit   time.Duration
	}{{"Retry-After-Ms", time.Millisecond}, {"Retry-After", time.Second}} {
		if count, err := strconv.ParseFloat(a.header.Get(advice.header), 64); err == nil && count >= 0 {
			return time.Duration(min(count*float64(advice.unit), float64(year)))
		}
	}
	if at, err := http.ParseTime(a.header.Get("Retry-After")); err == nil {
		return max(time.Until(at), 0)
	}
	delay, _ := time.ParseDuration(a.root().Get("error.details.#.retryDelay|0").Str) // Gemini's; zero if there is none.
	return max(delay, 0)
}
