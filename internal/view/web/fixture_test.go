package web_test

import (
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/windhover-sim/windhover/internal/testkit/e2e"
)

// markup would leave an element, and end a script or a template, if it were not shown as text.
const markup = `</template></script><b id=markup>bold</b>`

const dipPlan = `PARAM drop = 0.05%
PARAM gain = 0.1%

PLAN dip budget 0.5R ttl 15:45
  WHEN velocity(1m) crosses below -$drop
  DO buy 100 shares @ bid
  CANCEL-IF age >= 5m
  TP +$gain
  STOP -0.2%
  ARM dip

PLAN never budget 0.1R
  WHEN spot > 9000
  DO buy 1 shares @ market
`

// serve starts `projector ui`, and returns what it printed.
func serve(w *e2e.Workspace, flags ...string) string {
	process := w.Start(append([]string{"projector", "ui", "--addr=127.0.0.1:0"}, flags...)...)
	process.Await("Ctrl-C")
	process.Await("http://")
	return strings.TrimSuffix(strings.TrimSpace(process.Stdout()), "/")
}

func fileURL(w *e2e.Workspace, name string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(filepath.Join(w.Dir, name)), "/")}).String()
}

// trader is an agent that buys at 10:00, sells at the time given, and at 13:00 orders a symbol that is
// markup. Before each answer it calls wait.
func trader(t *testing.T, sellAt string, wait func(clock string)) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Frame struct {
				Clock   string `json:"clockET"`
				Markets []struct {
					Symbol string `json:"symbol"`
				} `json:"markets"`
			} `json:"frame"`
		}
		if err := json.UnmarshalRead(r.Body, &request); err != nil {
			t.Error(err)
		}
		wait(request.Frame.Clock)
		var actions string
		switch frame := request.Frame; frame.Clock {
		case "10:00":
			order := `{"kind":"placeOrder","order":{"side":%q,"instrument":%q,"qty":%d,"price":"market"}}`
			actions = fmt.Sprintf(order+","+order, "sell", frame.Markets[0].Symbol, 7, "buy", frame.Markets[0].Symbol, 10)
		case "13:00":
			actions = fmt.Sprintf(`{"kind":"placeOrder","order":{"side":"buy","instrument":%q,"qty":1,"price":"market"}}`, "<b id=markup>")
		case sellAt:
			actions = fmt.Sprintf(`{"kind":"flatten","instrument":%q}`, frame.Markets[0].Symbol)
		}
		fmt.Fprintf(w, `{"journal":%q,"actions":[%s],"costUsd":0.002}`, "at "+request.Frame.Clock+" "+markup, actions)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func get(t testing.TB, url string, change ...func(*http.Request)) (int, http.Header, string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, change := range change {
		change(request)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, response.Header, string(body)
}

func fragment(t testing.TB, url string) string {
	t.Helper()
	status, _, body := get(t, url, func(r *http.Request) { r.Header.Set("Windhover-Fragment", "1") })
	if status != http.StatusOK {
		t.Fatalf("%s: %d %s", url, status, body)
	}
	return body
}

var (
	unseen    = regexp.MustCompile(`(?s)<svg.*?</svg>|<[^>]*>`)
	chartData = regexp.MustCompile(`data-chart="([^"]*)"`)
)

func squeezed(text string) string { return strings.Join(strings.Fields(text), " ") }

// words returns a view's text.
func words(t testing.TB, url string) string {
	t.Helper()
	return squeezed(html.UnescapeString(unseen.ReplaceAllString(fragment(t, url), " ")))
}

type chart struct {
	Instruments []struct {
		Symbol      string      `json:"symbol"`
		Candles     [][]float64 `json:"candles"`
		Fills       [][]float64 `json:"fills"`
		OptionFills [][]float64 `json:"optionFills"`
		Orders      [][]float64 `json:"orders"`
		Position    [][]float64 `json:"position"`
	} `json:"instruments"`
	Net   [][]float64 `json:"net"`
	Wakes [][]float64 `json:"wakes"`
}

func chartAt(t testing.TB, url string) (c chart) {
	t.Helper()
	if err := json.Unmarshal([]byte(html.UnescapeString(chartData.FindStringSubmatch(fragment(t, url))[1])), &c); err != nil {
		t.Fatal(err)
	}
	return c
}
