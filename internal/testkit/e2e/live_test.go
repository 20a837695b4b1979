package e2e_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/windhover-sim/windhover/internal/testkit/e2e"
)

// stream opens the tape "live" with these rows, and leaves it open.
func stream(t *testing.T, w *e2e.Workspace, rows string) *e2e.Process {
	feed := w.Start("ingest", "stream", "-", "--name", "live")
	fmt.Fprint(feed.Stdin, quoteHeader+rows)
	e2e.Eventually(t, "the open tape", func() bool { return strings.Contains(w.Run("ingest", "ls"), "live") })
	return feed
}

func TestAStreamedDayGivesTheLoadedDaysBytes(t *testing.T) {
	w, tape := withDay(t)
	plan := w.Write("scalp.kestrel", scalpPlan)
	want := w.Run("driver", "run", "--tape", tape, "--plan", plan, "--wake-every", "20m", "--json")

	feed := stream(t, w, minutes(open, 0, 45, sawtooth))
	follower := w.Start("driver", "run", "--tape", "live", "--plan", plan, "--wake-every", "20m", "--name", "follower", "--json")
	follower.Await("buy 100 XYZ")
	follower.Await("cadence")
	if log := w.Run("projector", "log", "follower"); !strings.Contains(log, `"filled"`) {
		t.Errorf("a fill was shown that is not on the bus:\n%s", log)
	}
	if err := follower.Kill(); err != nil {
		t.Fatal(err)
	}
	follower.Wait()
	w.Refuses(2, "asks no agent", "driver", "resume", "follower", "--agent", "baseline:hold")
	follower = w.Start("driver", "resume", "follower", "--json")
	follower.Await("following an open tape")
	fmt.Fprint(feed.Stdin, minutes(open, 45, 390, sawtooth))
	feed.Succeed()
	if got := follower.Succeed(); got != want {
		t.Errorf("live:\n%s\nloaded:\n%s", got, want)
	}
}

func TestALiveAgentMustBeClockHonest(t *testing.T) {
	t.Parallel()
	w := e2e.New(t)
	trader := serve(t, func(r request) string {
		if r.Op == "close" {
			return pass
		}
		time.Sleep(5 * time.Millisecond)
		return buyTen
	})
	feed := stream(t, w, minutes(open, 0, 45, sawtooth))
	command := []string{"driver", "run", "--tape", "live", "--agent", trader.URL, "--name", "trader", "--json"}
	w.Refuses(2, "backdated", command...)
	if len(trader.take()) > 0 {
		t.Error("the refused agent was shown a frame")
	}
	follower := w.Start(append(command, "--clock-honest", "--latency-buffer-ms", "40")...)
	follower.Await("buy 10 XYZ")
	fmt.Fprint(feed.Stdin, minutes(open, 45, 390, sawtooth))
	feed.Succeed()
	live := follower.Succeed()
	if log := w.Run("projector", "log", "trader"); !strings.Contains(log, `"buffer_ms":40`) || strings.Contains(log, `"measured_ms":0,`) {
		t.Errorf("the turns were not charged:\n%s", log)
	}
	if replayed := w.Run("driver", "replay", "trader", "--json"); replayed != live {
		t.Errorf("replayed:\n%s\nlive:\n%s", replayed, live)
	}
}

func TestAHeartbeatReleasesAWake(t *testing.T) {
	t.Parallel()
	w := e2e.New(t)
	feed := w.Start("ingest", "stream", "-", "--name", "live")
	fmt.Fprintln(feed.Stdin, `{"ts":"2024-03-05T14:30:00Z","symbol":"XYZ","bid":100,"ask":100.02}`)
	fmt.Fprintln(feed.Stdin, `{"ts":"2024-03-05T14:59:00Z","heartbeat":true}`)
	e2e.Eventually(t, "the open tape", func() bool { return strings.Contains(w.Run("ingest", "ls"), "live") })
	follower := w.Start("driver", "run", "--tape", "live", "--agent", "baseline:flat", "--staleness", "2h")
	follower.Await("wake   open")
	if strings.Contains(follower.Stderr(), "cadence") {
		t.Errorf("10:00 came before anything proved it:\n%s", follower.Stderr())
	}
	fmt.Fprintln(feed.Stdin, `{"ts":"2024-03-05T15:00:00Z","heartbeat":true}`)
	follower.Await("10:00:00  wake   structural#0#cadence")
}
