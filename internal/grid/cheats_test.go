package grid_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/windhover-sim/windhover/internal/agents/model/llm"
	"github.com/windhover-sim/windhover/internal/agents/model/provider/providertest"
	"github.com/windhover-sim/windhover/internal/agents/sandbox"
	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/internal/testkit/e2e"
)

// hindsight buys at ten and sells at two, which is right on every day of hillDesk. With a file named shy it only passes.
const hindsight = `while read -r request; do
  actions=
  case "$request" in
    *time=10:00*) [ -e shy ] || actions='{"kind":"placeOrder","order":{"instrument":"XYZ","side":"buy","qty":900,"price":"market"}}' ;;
    *time=14:00*) actions='{"kind":"flatten","instrument":"XYZ"}' ;;
  esac
  echo "{\"actions\":[$actions]}"
done
`

const hillRules = "tapes: xyz-*\nspan: all\nwake-every: 0\nwake-at: [10:00, 14:00]\nstaleness: 24h\n"

// hillDesk has ten days that count as real, which is enough for a winner. Each is lowest at ten and highest at two.
func hillDesk(t *testing.T, commands ...string) desk {
	t.Parallel()
	d := desk{e2e.New(t, commands...), t}
	rows := "ts,symbol,bid,ask,bid_size,ask_size\n"
	for _, day := range []int{1, 2, 3, 4, 5, 8, 9, 10, 11, 12} {
		for minute := 9*60 + 30; minute < 16*60; minute += 5 {
			price := 101
			switch minute {
			case 10*60 - 5, 10 * 60:
				price = 100
			case 14*60 - 5, 14 * 60:
				price = 102
			}
			rows += fmt.Sprintf("2024-04-%02dT%02d:%02d:00-04:00,XYZ,%d,%d.02,5000,5000\n", day, minute/60, minute%60, price, price)
		}
	}
	d.Run("ingest", "load", d.Write("xyz.csv", rows))
	d.Write("hindsight.sh", hindsight)
	return d
}

// enter runs a grid of the program, with some more keys, and returns its board.
func (d desk) enter(file, keys string) board.Board {
	return e2e.JSON[board.Board](d.Workspace, "driver", "grid", d.Write(file, hillRules+"agents: [{spec: 'exec:sh hindsight.sh', "+keys+"}]\n"))
}

// wantVerdict requires words of the main sentence.
func wantVerdict(t *testing.T, b board.Board, words ...string) {
	t.Helper()
	for _, want := range words {
		if verdict := b.Divisions[0].Verdict[0]; !strings.Contains(verdict, want) {
			t.Errorf("%q is not in: %s", want, verdict)
		}
	}
}

func (d desk) verifiedBoard(file string, flags ...string) board.Board {
	return e2e.JSON[struct {
		Board board.Board `json:"board"`
	}](d.Workspace, append([]string{"projector", "verify", file}, flags...)...).Board
}

// undeclared is the doubt about a program that gives no envelope.
const undeclared = "it rests on 1 provisional run"

func TestAProgramThatWinsIsNamedAsOne(t *testing.T) {
	d := hillDesk(t)
	d.Write("g.yaml", hillRules+"agents: [{spec: 'exec:sh hindsight.sh', label: Claude Sonnet 5.5}]\n")
	d.Refuses(2, "would pass a program off", "driver", "grid", "g.yaml")
	const opening = "Sonnet, a program, wins, though it is self-declared and could have read the tape"
	const alone, wins = opening + " and " + undeclared + ": ", opening + ", " + undeclared
	wantVerdict(t, d.enter("g.yaml", "label: Sonnet"), alone)
	wantVerdict(t, e2e.JSON[board.Board](d.Workspace, "projector", "board"), wins+" and the board is unsealed")

	d.Run("projector", "export", "g", "--public", "-o", "public.zip")
	wantVerdict(t, d.verifiedBoard("public.zip"), alone)
	wantVerdict(t, d.verifiedBoard("public.zip", "--store=absent"), wins+" and the fills of 4 runs were not checked")

	b := d.board()
	d.Run("projector", "export", b.Rows[0].Cells[0].Runs[0], b.Rows[1].Cells[0].Runs[0], "-o", "chosen.zip")
	if text := d.Run("projector", "verify", "chosen.zip"); !strings.Contains(text, "prove no ranking") {
		t.Errorf("runs that were chosen by name verify as\n%s", text)
	}
	wantVerdict(t, d.enter("g.yaml", "label: edited"), "has dropped 1 variant whose results were known")
}

func TestAProgramHasTheCutoffOfTheModelThatItDeclares(t *testing.T) {
	d := hillDesk(t)
	wantVerdict(t, d.enter("g.yaml", "label: mine, model: claude-sonnet-5-5"), "No winner", "no day follows the training cutoff of mine")
}

func TestAModelThatReportsNoTokensStillNeedsACutoff(t *testing.T) {
	d := hillDesk(t, "ingest", "driver", "agentworker")
	d.Env = append(d.Env, providertest.Start(t, func(providertest.Call) providertest.Reply {
		return providertest.Reply{Text: providertest.Pass, Usage: &llm.Usage{}}
	}).Env()...)
	d.Write("prices.yaml", prices)
	d.Write("g.yaml", hillRules+"to: 2024-04-01\nmodels: prices.yaml\nagents: [openai:b]\n")
	b := e2e.JSON[board.Board](d.Workspace, "driver", "grid", "g.yaml")
	if wantVerdict(t, b, "no training cutoff is declared for openai:b"); b.Tokens > 0 {
		t.Errorf("the model reported %d tokens", b.Tokens)
	}
}

func TestAWinnerThatHadTheNetworkInItsSandboxSaysSo(t *testing.T) {
	if err := sandbox.Available(); err != nil {
		t.Skip(err)
	}
	d := hillDesk(t)
	wantVerdict(t, d.enter("shut.yaml", "label: mine, sandbox: true"), "mine, a program, wins, though "+undeclared+": ")
	// The program never connects.
	wantVerdict(t, d.enter("g.yaml", "label: mine, sandbox: true, sandbox-connect: ['localhost:1']"), "wins, though it had the network")
}

func TestADesignThatIsRunAgainUnderAnotherNameCountsItsAttempts(t *testing.T) {
	d := hillDesk(t)
	d.Write("shy", "")
	first := d.enter("first.yaml", "label: mine")
	d.Run("projector", "rm", "first")
	if err := os.Remove(filepath.Join(d.Dir, "shy")); err != nil {
		t.Fatal(err)
	}
	const counted = "and the board leaves out 1 other attempt on these days"
	second := d.enter("g.yaml", "label: mine")
	wantVerdict(t, second, "wins", counted)

	d.Run("driver", "replay", second.Rows[0].Cells[0].Runs[0])
	d.export()
	wantVerdict(t, d.verifiedBoard("g.zip", "--design", first.DesignID.String()), counted)
	d.Run("projector", "report", "g", "-o", "g.html")
	if page, err := os.ReadFile(filepath.Join(d.Dir, "g.html")); err != nil || !strings.Contains(string(page), counted) {
		t.Errorf("its page does not count the attempt: %v", err)
	}
}

func TestAnEndpointThatRefusesABadAfternoonWinsNothing(t *testing.T) {
	d := hillDesk(t)
	var mended atomic.Bool
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(r.Body) // a request that is cut short gets a pass
		switch afternoon := bytes.Contains(request, []byte("time=14:00")); {
		case afternoon && !mended.Load():
			w.WriteHeader(http.StatusBadRequest)
		case afternoon:
			fmt.Fprint(w, `{"actions":[{"kind":"flatten","instrument":"XYZ"}]}`)
		case bytes.Contains(request, []byte("time=10:00")):
			fmt.Fprint(w, `{"actions":[{"kind":"placeOrder","order":{"instrument":"XYZ","side":"buy","qty":900,"price":"market"}}]}`)
		default:
			w.WriteHeader(http.StatusNoContent)
		}
	}))
	defer endpoint.Close()
	file := hillRules + "agents: [{spec: '" + endpoint.URL + "', label: mine, model: flip, model-version: one}]\n"
	d.Refuses(1, "status 400", "driver", "grid", d.Write("g.yaml", file))
	d.Run("projector", "rm", "g")
	mended.Store(true)
	for _, command := range [][]string{{"driver", "grid", "g.yaml"}, {"projector", "board"}} {
		wantVerdict(t, e2e.JSON[board.Board](d.Workspace, command...), "No winner: mine (self-declared) leads, but it abandoned 1 attempt")
	}
	d.Run("projector", "export", "g", "--public", "-o", "public.zip")
	d.Refuses(1, "since the exporter removed them", "projector", "verify", "public.zip")
	edited := e2e.JSON[board.Board](d.Workspace, "driver", "grid", d.Write("g.yaml", file+"fill-seed: 1\n"))
	wantVerdict(t, edited, "mine, an HTTP endpoint, wins", "leaves out 2 other attempts")
}
