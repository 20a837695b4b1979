package sandbox_test

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/windhover-sim/windhover/internal/agents/sandbox"
	"github.com/windhover-sim/windhover/internal/testkit/e2e"
	"github.com/windhover-sim/windhover/projector"
	"github.com/windhover-sim/windhover/streams"
)

const passing = `while read -r request; do echo '{"actions":[]}'; done`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newWorkspace(t *testing.T) *e2e.Workspace {
	if err := sandbox.Available(); err != nil {
		t.Skip(err)
	}
	t.Parallel()
	w := e2e.New(t)
	w.Run("ingest", "load", w.Write("day.jsonl", e2e.RisingDay()), "--name=xyz")
	w.Write("pass.sh", passing)
	return w
}

func run(agent string, flags ...string) []string {
	return append([]string{"driver", "run", "--tape=*", "--wake-every=3h", "--agent=" + agent}, flags...)
}

// greeter returns the port of a server that says something to whoever connects.
func greeter(t *testing.T) int {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			fmt.Fprintln(connection, "hello")
			connection.Close()
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}

// hostStore keeps the store open, writes guest.creds, and returns the store's port.
func hostStore(w *e2e.Workspace) string {
	w.Start("driver", "serve").Await("Serving")
	w.Run("driver", "store", "grant", "guest")
	credentials := must(streams.ParseCredentials(must(os.ReadFile(filepath.Join(w.Dir, "guest.creds")))))
	return must(url.Parse(credentials.URL)).Port()
}

func TestAProgramReachesOnlyWhatIsItsOwn(t *testing.T) {
	w := newWorkspace(t)
	e2e.Need(t, "python3")
	storePort, serverPort := hostStore(w), greeter(t)
	w.Env = append(w.Env, "HINT=buy")
	w.Run("python3", "-m", "venv", "--without-pip", "env")
	packages := must(filepath.Glob(filepath.Join(w.Dir, "env/lib/python*/site-packages")))[0]
	w.Write(must(filepath.Rel(w.Dir, packages))+"/installed.py", "")
	w.Write("probe.py", string(must(os.ReadFile("testdata/probe.py"))))
	w.Write("targets.json", fmt.Sprintf(`{"store": "%s", "server": "%d"}`, storePort, serverPort))
	w.Write("lib/helper.py", "")
	w.Write("lib/prices.py", e2e.RisingDay())

	// Each command names the data and the store, and the shell holds the data open.
	probe := func(flags string) (reached string, trust projector.Trust) {
		command := run("exec:exec env/bin/python probe.py targets.json day.jsonl .windhover", strings.Fields(flags)...)
		blotter := e2e.JSON[projector.Blotter](w, slices.Concat([]string{"sh", "-c", `exec "$@" 7<day.jsonl`, "sh"}, command)...)
		return blotter.Wakes[0].Journal, blotter.Trust
	}
	const everything = "store data disguised-data data-name open-file parents-file command-line variable store-port server writing module package"
	if reached, trust := probe(""); reached != everything || trust != projector.SelfDeclared {
		t.Errorf("with no sandbox it is %s, and reaches only: %s", trust, reached)
	}
	for flags, want := range map[string]string{
		"":                 "package",
		"--sandbox-read=.": "module package",
		fmt.Sprintf("--sandbox-connect=localhost:%d", serverPort): "server package",
	} {
		if reached, trust := probe("--sandbox " + flags); reached != want || trust != projector.Sandboxed {
			t.Errorf("with --sandbox %s it is %s, and reaches: %s", flags, trust, reached)
		}
	}
	w.Refuses(2, "the store's own port", run("exec:sh pass.sh", "--sandbox", "--sandbox-connect=localhost:"+storePort)...)
}

func TestGridsAndWorkersHaveTheSandbox(t *testing.T) {
	w := newWorkspace(t)
	e2e.Bin(t, "agentworker")
	storePort := hostStore(w)
	agent := "exec:sh " + w.Write("shy.sh", "test -e day.jsonl && exit 1\n"+passing)
	w.Refuses(1, "exited with status 1", run(agent)...)

	grid := w.Write("grid.yaml", "tapes: ['*']\nwake-every: 3h\nsandbox: true\nagents: ['"+agent+"']\n")
	if board := w.Run("driver", "grid", grid); !strings.Contains(board, "sandboxed") {
		t.Errorf("the board is\n%s", board)
	}

	w.Start("agentworker", "serve", agent, "--sandbox", "--as=own").Await("as sandboxed")
	local, served := e2e.JSON[projector.Blotter](w, run(agent, "--sandbox")...), e2e.JSON[projector.Blotter](w, run("worker:own")...)
	if served.Trust != projector.Sandboxed || served.RunID != local.RunID {
		t.Errorf("a worker's run is %s, with the id %s for %s", served.Trust, served.RunID, local.RunID)
	}
	w.Refuses(2, "the store's own port", "agentworker", "serve", agent, "--sandbox", "--as=open", "--sandbox-connect=localhost:"+storePort)

	// Nothing shows that a guest's worker is the real one.
	w.Start("agentworker", "serve", agent, "--sandbox", "--as=guest", "--creds=guest.creds").Await("as self-declared")
	if trust := e2e.JSON[projector.Blotter](w, run("worker:guest")...).Trust; trust != projector.SelfDeclared {
		t.Errorf("a guest's run is %s", trust)
	}
}

func TestWhatCannotBeSandboxedIsRefused(t *testing.T) {
	w := newWorkspace(t)
	for want, command := range map[string][]string{
		"use exec:COMMAND":             run("file:turns", "--sandbox"),
		"sandbox cannot take effect":   run("worker:any", "--sandbox"),
		"no effect without":            run("exec:sh pass.sh", "--sandbox-read=."),
		"cannot show absent":           run("exec:sh pass.sh", "--sandbox", "--sandbox-read=absent"),
		"tells of other processes":     run("exec:sh pass.sh", "--sandbox", "--sandbox-read=/proc"),
		"not a server's name and port": run("exec:sh pass.sh", "--sandbox", "--sandbox-connect=443"),
	} {
		w.Refuses(2, want, command...)
	}
	w.Refuses(1, "--sandbox-read", run("exec:sh "+w.Write("outer.sh", ". ./pass.sh"), "--sandbox")...)

	w.Env = append(w.Env, "PATH="+w.Dir)
	w.Refuses(2, "--sandbox needs bubblewrap; install it", run("exec:sh pass.sh", "--sandbox")...)
}

func TestCodeThatIsAllowedIsPartOfTheIdentity(t *testing.T) {
	w := newWorkspace(t)
	command := run("exec:sh "+w.Write("outer.sh", ". lib/inner.sh"), "--sandbox", "--sandbox-read=lib")
	w.Write("lib/inner.sh", passing)
	before := e2e.JSON[projector.Blotter](w, command...)
	w.Write("lib/inner.sh", passing+"\n:")
	if after := e2e.JSON[projector.Blotter](w, command...); after.ConfigID == before.ConfigID {
		t.Error("an edit left the config id as it was")
	}
}

func TestNothingInTheSandboxOutlivesAKilledDriver(t *testing.T) {
	w := newWorkspace(t)
	e2e.Need(t, "flock", "setsid")
	// The lock is held by a descendant that has left its session and cleared its environment.
	w.Write("stay.sh", "setsid env -i flock stay.sh sleep 600 & wait")
	driver := w.Start(run("exec:sh stay.sh", "--sandbox")...)
	free := func() bool { return w.Try("flock", "--nonblock", "stay.sh", "true").Code == 0 }
	e2e.Eventually(t, "the descendant to start", func() bool { return !free() })
	if err := driver.Kill(); err != nil {
		t.Fatal(err)
	}
	e2e.Eventually(t, "the descendant to end", free)
}
