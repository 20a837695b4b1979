package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/testkit/e2e"
	"github.com/windhover-sim/windhover/streams"
)

const sawPlan = `PLAN saw budget 0.5R
  WHEN spot < 100.1
  DO buy 100 shares @ ask+2c
  TP +0.3%
  ARM saw
`

// sawTape is a quote each minute that climbs from 100 by a cent, and drops back each hour.
func sawTape(cents int) string {
	var lines strings.Builder
	for minute := range 390 {
		ts, bid := time.Date(2024, 3, 8, 14, 30+minute, 0, 0, time.UTC), float64(10000+cents+minute%60)/100
		fmt.Fprintf(&lines, `{"ts":%q,"symbol":"SAW","bid":%.2f,"ask":%.2f,"bid_size":500,"ask_size":500}`+"\n", ts.Format(time.RFC3339), bid, bid+0.02)
	}
	return lines.String()
}

// withPlanRun returns a workspace that has the tape saw-20240308, and the run "first" of a fixed plan.
func withPlanRun(t *testing.T) *e2e.Workspace {
	t.Parallel()
	w := e2e.New(t)
	w.Run("ingest", "load", w.Write("saw.jsonl", sawTape(0)))
	w.Run("driver", "run", "--tape", "saw-20240308", "--plan", w.Write("saw.kestrel", sawPlan), "--name", "first")
	return w
}

// addAgentRun adds the run "bot", whose agent buys at its first wake and writes nonsense at its second.
func addAgentRun(t *testing.T, w *e2e.Workspace) {
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		var asked struct {
			Key string `json:"key"`
		}
		if err := json.UnmarshalRead(request.Body, &asked); err != nil {
			t.Error(err)
		}
		switch asked.Key {
		case "structural#0#cadence":
			fmt.Fprint(reply, `{"journal":"buying \u001b[2J","usage":{"inputTokens":1200,"outputTokens":34},"costUsd":0.25,`+
				`"actions":[{"kind":"placeOrder","order":{"side":"buy","instrument":"SAW","qty":10,"price":"market"}}]}`)
		case "structural#1#cadence":
			fmt.Fprint(reply, `{"actions":[{"kind":"dance"}]}`)
		default:
			fmt.Fprint(reply, `{"actions":[]}`)
		}
	}))
	defer server.Close()
	w.Run("driver", "run", "--tape", "saw-20240308", "--agent", server.URL, "--wake-every", "50m", "--name", "bot")
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func eventsOf(w *e2e.Workspace, run string) []bus.Event {
	return must(bus.Decode(bus.Chain{}, []byte(w.Run("projector", "log", run)))).Events
}

func firstFill(events []bus.Event) *bus.Event {
	for i := range events {
		if order := events[i].Order; order != nil && order.Status == bus.Filled {
			return &events[i]
		}
	}
	panic("the run has no fill")
}

// inStore opens the workspace's store as anybody who can read the folder could.
func inStore(t *testing.T, w *e2e.Workspace, use func(s *store.Store) error) {
	t.Helper()
	s := must(store.Open(t.Context(), streams.Config{Dir: filepath.Join(w.Dir, ".windhover")}))
	defer s.Close()
	if err := use(s); err != nil {
		t.Fatal(err)
	}
}

// plant stores a bus as a settled run on the tape of "first".
func plant(t *testing.T, w *e2e.Workspace, name string, batch bus.Batch) {
	t.Helper()
	inStore(t, w, func(s *store.Store) error {
		run, _, err := s.CreateRun(t.Context(), store.Run{Name: name, Tapes: must(s.Run(t.Context(), "first")).Tapes})
		if err != nil {
			return err
		}
		return s.WriteBus(run, nil).Settle(t.Context(), batch, nil)
	})
}

func readFile(w *e2e.Workspace, name string) string {
	return string(must(os.ReadFile(filepath.Join(w.Dir, name))))
}
