package program

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/evidence"
	"github.com/windhover-sim/windhover/internal/agents/remote"
)

// dialogue drives one session and keeps its history, as a worker does.
type dialogue struct {
	testing.TB
	session remote.Session
	history []*evidence.Record
	read    int
	// timeout, if set, bounds the next turn only.
	timeout time.Duration
}

func newDialogue(t testing.TB, served remote.Adapter) *dialogue {
	d := &dialogue{TB: t}
	description, err := served.Describe(t.Context(), remote.Options{})
	if err != nil {
		t.Fatal(err)
	}
	d.session, err = served.Start(t.Context(), remote.Assignment{Token: "token", Config: description.Config, History: func(yield func(*evidence.Record, error) bool) {
		for ; d.read < len(d.history); d.read++ {
			if !yield(d.history[d.read], nil) {
				return
			}
		}
	}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.session.Close() })
	return d
}

func (d *dialogue) ask(source agent.WakeSource) (remote.Reply, error) {
	ctx := d.Context()
	if d.timeout != 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, d.timeout)
		defer cancel()
	}
	frame := agent.Frame{Key: fmt.Sprint("k", len(d.history)), WakeSource: source}
	reply, err := d.session.Answer(ctx, frame)
	d.history, d.timeout = append(d.history, &evidence.Record{Key: frame.Key, Frame: frame, Capture: reply.Capture}), 0
	return reply, err
}

func (d *dialogue) expect(outcome agent.Outcome, reason string) remote.Reply {
	d.Helper()
	reply, err := d.ask(agent.SourceSeed)
	if err != nil || reply.Capture.Outcome != outcome || !strings.Contains(reply.Capture.Reason, reason) {
		d.Fatalf("got %+v, %v; want %s: %s", reply.Capture, err, outcome, reason)
	}
	return reply
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestEndpointStatuses(t *testing.T) {
	statuses := make(chan int, 20)
	histories := make(chan int, 20)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request Request
		if err := json.UnmarshalRead(r.Body, &request); err != nil {
			t.Error(err)
		}
		histories <- len(request.History)
		switch status := <-statuses; status {
		case 0:
			w.Header().Set("Content-Length", "100")
		case 1:
			_, _ = io.WriteString(w, "{"+strings.Repeat(" ", 5<<20))
		default:
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
			_, _ = io.WriteString(w, `{"actions":[]}`)
		}
	}))
	defer server.Close()
	d := newDialogue(t, HTTP{URL: server.URL + "/?token=hush"})
	for _, status := range []int{200, 409, 200, 503, 204, 0, 0, 1, 0, 200, 307, 401} {
		statuses <- status
	}
	d.expect(agent.OutcomeTurn, "")
	d.expect(agent.OutcomeTurn, "")
	d.expect(agent.OutcomeProviderError, "status 503")
	d.expect(agent.OutcomeTurn, "")
	d.expect(agent.OutcomeProviderError, "closed the connection")
	d.expect(agent.OutcomeInvalid, "longer than 1 MiB")
	d.expect(agent.OutcomeTurn, "")
	var sent []int
	for len(histories) > 0 {
		sent = append(sent, <-histories)
	}
	if want := []int{0, 0, 1, 0, 3, 0, 4, 5, 0, 6}; !slices.Equal(sent, want) {
		t.Errorf("the histories had %v turns, want %v", sent, want)
	}
	for _, want := range []string{"status 307", "status 401", "cannot reach"} {
		if want == "cannot reach" {
			server.Close()
		}
		if _, err := d.ask(agent.SourceSeed); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("got %v, want the fault %q", err, want)
		}
	}
}

func TestFolderTurns(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	d := newDialogue(t, Folder{Dir: dir})
	turn := func(n int) string { return filepath.Join(dir, "token", fmt.Sprintf("%06d.turn.json", n)) }
	write(t, turn(0), "\ufeff{\r\n \"actions\": []\r\n}\r\n")
	write(t, turn(1), `{"actions":[`)
	write(t, filepath.Join(turn(2), "inside"), "")
	d.expect(agent.OutcomeTurn, "")
	d.expect(agent.OutcomeInvalid, "ends before")
	d.expect(agent.OutcomeInvalid, "not a regular file")
	d.timeout = 10 * time.Millisecond
	d.expect(agent.OutcomeTimeout, "")

	var request Request
	data, _ := os.ReadFile(filepath.Join(dir, "token", "000003.request.json"))
	if err := json.Unmarshal(data, &request); err != nil || request.Version != 1 || request.Key != "k3" || request.ConfigID == [32]byte{} {
		t.Errorf("the request is %s; %v", data, err)
	}
}
