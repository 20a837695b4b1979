package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/testkit/e2e"
	"github.com/windhover-sim/windhover/projector"
)

// open is 09:30 in New York on an ordinary day.
var open = time.Date(2024, 3, 5, 14, 30, 0, 0, time.UTC)

const quoteHeader = "ts,symbol,bid,ask,bid_size,ask_size\n"

// quote is a row with a spread of two cents.
func quote(ts time.Time, symbol string, bidCents int) string {
	return fmt.Sprintf("%s,%s,%.2f,%.2f,1000,1000\n", ts.Format(time.RFC3339Nano), symbol, float64(bidCents)/100, float64(bidCents+2)/100)
}

// minutes returns a quote of XYZ for each minute from first up to last.
func minutes(start time.Time, first, last int, bidCents func(minute int) int) string {
	var rows strings.Builder
	for minute := first; minute < last; minute++ {
		rows.WriteString(quote(start.Add(time.Duration(minute)*time.Minute), "XYZ", bidCents(minute)))
	}
	return rows.String()
}

func sawtooth(minute int) int { return 10_000 + minute%20*5 }

// load stores one day and returns its tape's name.
func load(w *e2e.Workspace, name, csv string, flags ...string) string {
	loaded := e2e.JSON[struct {
		Tapes []struct {
			Name string `json:"name"`
		} `json:"tapes"`
	}](w, append([]string{"ingest", "load", w.Write(name+".csv", csv), "--name", name}, flags...)...)
	return loaded.Tapes[0].Name
}

// withDay returns a workspace and the name of a whole day's tape in it.
func withDay(t *testing.T) (*e2e.Workspace, string) {
	t.Parallel()
	w := e2e.New(t)
	return w, load(w, "day", quoteHeader+minutes(open, 0, 390, sawtooth))
}

func run(w *e2e.Workspace, args ...string) projector.Blotter {
	return e2e.JSON[projector.Blotter](w, append([]string{"driver", "run"}, args...)...)
}

const scalpPlan = `PARAM size = 100
PLAN scalp budget 0.5R
  WHEN spot crosses below 100.2
  DO buy $size shares @ market
  TP +50c
  ARM scalp
`

// The turns of the tests' agents.
const (
	pass   = `{"actions":[]}`
	buyTen = `{"journal":"buying","actions":[{"kind":"placeOrder","order":{"side":"buy","instrument":"XYZ","qty":10,"price":"market"}}]}`
)

// request is what an agent was sent.
type request struct {
	Op      string      `json:"op"`
	Session string      `json:"session"`
	Key     string      `json:"key"`
	Frame   agent.Frame `json:"frame"`
	Text    string      `json:"text"`
	// blind is the whole request, headers included, less the run's random token.
	blind string
}

// server is an HTTP agent that remembers its requests.
type server struct {
	*httptest.Server
	mutex    sync.Mutex
	requests []request
}

func serve(t *testing.T, answer func(request) string) *server {
	s := &server{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var got request
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // its driver was killed
		}
		if err := json.Unmarshal(body, &got); err != nil {
			t.Errorf("the agent was sent %q: %v", body, err)
		}
		got.blind = strings.ReplaceAll(fmt.Sprint(r.URL, r.Header, string(body)), got.Session, "")
		s.mutex.Lock()
		s.requests = append(s.requests, got)
		s.mutex.Unlock()
		fmt.Fprint(w, answer(got))
	}))
	t.Cleanup(s.Close)
	return s
}

// take returns the requests since it was last called.
func (s *server) take() []request {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	taken := slices.Clone(s.requests)
	s.requests = nil
	return taken
}

func always(turn string) func(request) string { return func(request) string { return turn } }

func wantWords(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, words := range wanted {
		if !strings.Contains(text, words) {
			t.Errorf("%q is missing from:\n%.4000s", words, text)
		}
	}
}
