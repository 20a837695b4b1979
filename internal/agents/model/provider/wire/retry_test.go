package wire

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"testing/synctest"
	"time"
)

// persevere fails every attempt in a turn of ten minutes, and returns the retries and the time that they took.
func persevere(t *testing.T, answer Answer) (retries int, waited time.Duration) {
	answer.tried = true
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
		defer cancel()
		var backoff Backoff
		for {
			wait, retry := backoff.Next(ctx, answer, errors.New("failed"))
			if !retry {
				retries = backoff.Retries
				return
			}
			waited += wait
			time.Sleep(wait)
		}
	})
	return retries, waited
}

func TestAnOutageIsWaitedOutUpToTheTimeOut(t *testing.T) {
	for _, status := range []int{429, 500, 503, 529} {
		if retries, waited := persevere(t, Answer{Status: status}); waited < 9*time.Minute || waited > 10*time.Minute || retries > 20 {
			t.Errorf("%d: %d retries in %s", status, retries, waited)
		}
	}
}

func TestTheAdvisedWaitIsKept(t *testing.T) {
	for _, answer := range []Answer{
		{header: http.Header{"Retry-After": {"240"}}},
		{header: http.Header{"Retry-After-Ms": {"240000"}, "Retry-After": {"1"}}},
		{Body: []byte(`[{"error":{"details":[{},{"retryDelay":"240s"}]}}]`)},
	} {
		answer.Status = http.StatusTooManyRequests
		if retries, waited := persevere(t, answer); retries != 2 || waited != 8*time.Minute {
			t.Errorf("%+v: %d retries in %s", answer, retries, waited)
		}
	}
	dated := Answer{Status: http.StatusTooManyRequests, header: http.Header{"Retry-After": {"Fri, 01 Jan 2100 00:00:00 GMT"}}}
	if retries, _ := persevere(t, dated); retries != 0 {
		t.Errorf("a wait past the time-out had %d retries", retries)
	}
}

func TestAttemptsThatMayBeBilledAreFew(t *testing.T) {
	for _, status := range []int{0, 200, 504} {
		if retries, _ := persevere(t, Answer{Status: status, MayBeBilled: true}); retries != maxBlindRetries {
			t.Errorf("%d: %d retries", status, retries)
		}
	}
}

func FuzzAdvisedWait(f *testing.F) {
	f.Add("1e400", `{"error":{"details":[{"retryDelay":"-1s"}]}}`)
	f.Add("NaN", "[")
	f.Add("1e30", "")
	f.Fuzz(func(t *testing.T, header, body string) {
		if wait := (Answer{header: http.Header{"Retry-After": {header}}, Body: []byte(body)}).advisedWait(); wait < 0 {
			t.Errorf("a wait of %s", wait)
		}
	})
}
