//go:build linux

package faults

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/windhover-sim/windhover/internal/testkit/e2e"
	"github.com/windhover-sim/windhover/streams/natstest"
)

// agentScript buys at every wake, so that a turn that is lost or applied twice changes the bytes,
// and notes each call.
const agentScript = `while read -r line; do
	key=${line#*\"key\":\"}
	echo "${key%%\"*}" >> calls
	sleep 0.01
	op=${line#*\"op\":\"}
	case $op in
	decide*) echo '{"actions":[{"kind":"placeOrder","order":{"side":"buy","instrument":"SYN","qty":3,"price":"ask+5c"}}]}' ;;
	*) echo '{"actions":[]}' ;;
	esac
done
`

const (
	// A live tape takes about liveSteps × liveStep to stream.
	liveSpeed = "30000"
	liveSteps = 26
	liveStep  = 25 * time.Millisecond

	agentSpec = "exec:sh agent.sh"
	tapeName  = "day-20240305"
)

var (
	commands = []string{"ingest", "driver", "projector", "agentworker"}
	runFlags = []string{"driver", "run", "--name", "run", "--tape", tapeName, "--wake-every", "15m", "--json"}
)

// truth is an undisturbed run: of the agent on a loaded tape, or of the plan, which can follow a live one.
type truth struct {
	live               bool
	run                []string
	rows, blotter, bus string
	keys               []string
}

func workspace(t *testing.T) *e2e.Workspace {
	w := e2e.New(t, commands...)
	w.Write("agent.sh", agentScript)
	w.Write("dip.kestrel", e2e.DipPlan)
	return w
}

func calls(w *e2e.Workspace) []string {
	text, _ := os.ReadFile(filepath.Join(w.Dir, "calls"))
	return strings.Fields(string(text))
}

func undisturbed(t *testing.T, live bool, spec string) *truth {
	w, want := workspace(t), &truth{live: live, run: append(slices.Clone(runFlags), "--agent", spec)}
	w.Run("ingest", "synth", "--events", "3000", "--name", "day")
	want.rows, want.blotter = w.Run("ingest", "export", tapeName), w.Run(want.run...)
	want.bus, want.keys = w.Run("projector", "log", "run"), calls(w)
	if fills := strings.Count(want.blotter, `"side":"buy"`); fills < 10 {
		t.Fatalf("the undisturbed run has only %d fills", fills)
	}
	return want
}

func TestRounds(t *testing.T) {
	t.Parallel()
	rounds, _ := strconv.Atoi(os.Getenv("WINDHOVER_FAULT_ROUNDS"))
	first, _ := strconv.Atoi(os.Getenv("WINDHOVER_FAULT_SEED"))
	loaded, live := undisturbed(t, false, agentSpec), undisturbed(t, true, "plan:dip.kestrel")
	for i := range cmp.Or(rounds, 4) {
		seed := cmp.Or(first, 1) + i
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			if isPartition(seed) {
				playPartition(t, seed, loaded, live)
				return
			}
			r := &round{t: t, w: workspace(t), want: loaded, random: rand.New(rand.NewPCG(uint64(seed), 0))}
			if seed%4 == 0 {
				r.want = live
			}
			r.play(seed)
		})
	}
}

// role is a command that is started again whenever a fault has ended it.
type role struct {
	name    string
	args    []string
	process *e2e.Process
	// finite roles end by themselves. struck says that the harness ended this process.
	finite, done, struck bool
}

// round is one run under faults. It is all on one goroutine, which looks after the roles whenever it waits.
type round struct {
	t      *testing.T
	w      *e2e.Workspace
	want   *truth
	random *rand.Rand

	cluster *natstest.Cluster
	roles   []*role
	// excuses are words that a role's error may now hold.
	excuses []string
	starved bool
	// committed maps a number of calls to the turns that were on the bus by then.
	committed map[int]int
	// interruptions bounds how many calls can have been in flight at a fault.
	interruptions             int
	damaged, repaired, halted bool
	blow                      blow
}

func (r *round) play(seed int) {
	r.committed = map[int]int{}
	r.cast(seed%5 == 0)
	began := time.Now()
	moments := r.random.Perm(liveSteps)[:1+r.random.IntN(3)]
	slices.Sort(moments)
	for i, moment := range moments {
		fault, jitter := r.choose(seed, i == len(moments)-1), time.Duration(r.random.IntN(15_000))*time.Microsecond
		r.await("the moment", func() bool {
			return len(calls(r.w)) >= moment || r.want.live && time.Since(began) >= time.Duration(moment)*liveStep || r.finished()
		})
		r.noteCommitted()
		r.pass(jitter)
		r.interruptions++
		fault()
	}
	r.await("the end of the run", r.finished)
	if r.halted {
		r.t.Log("outcome: an error that names the damage")
		return
	}
	r.verify()
}

// cast starts the roles. Without a server of its own, whichever comes first hosts the store.
func (r *round) cast(clustered bool) {
	r.w.Write("rows.jsonl", r.want.rows)
	separate, workerFlags := r.random.IntN(2) == 0 && !r.want.live, []string(nil)
	switch {
	case clustered:
		r.w.Run("driver", "store", "grant", "guest", "--accounts", "accounts")
		r.cluster = natstest.Start(r.t, natstest.Options{Nodes: 3, TLS: true, Accounts: filepath.Join(r.w.Dir, "accounts", "accounts.conf")})
		r.w.Env = append(r.w.Env, "NATS_URL="+r.cluster.URL, "NATS_CA="+r.cluster.CA, "NATS_CREDS=accounts/owner.creds")
		workerFlags = []string{"--creds", "accounts/guest.creds"}
	case r.random.IntN(2) == 0:
		r.add("host", false, "driver", "serve").process.Await("Serving")
	}
	r.add("follower", false, "projector", "follow")
	run := slices.Clone(r.want.run)
	if separate {
		r.add("worker", false, append([]string{"agentworker", "serve", agentSpec, "--as", "guest"}, workerFlags...)...)
		run[len(run)-1] = "worker:guest"
	}
	if r.want.live {
		r.add("ingest", true, "ingest", "stream", "rows.jsonl", "--name", tapeName, "--speed", liveSpeed)
	} else {
		load := r.add("ingest", true, "ingest", "load", "rows.jsonl", "--name", "day")
		r.pass(time.Duration(r.random.IntN(30)) * time.Millisecond)
		r.strike(load, syscall.SIGKILL)
	}
	r.await("the tape", func() bool { return strings.Contains(r.w.Run("ingest", "ls"), tapeName) })
	r.add("driver", true, run...)
}

func (r *round) add(name string, finite bool, args ...string) *role {
	added := &role{name: name, args: args, finite: finite, process: r.w.Start(args...)}
	r.roles = append(r.roles, added)
	return added
}

func (r *round) finished() bool {
	return r.halted || !slices.ContainsFunc(r.roles, func(ro *role) bool { return ro.finite && !ro.done })
}

// tend restarts the roles that have stopped, and fails the round if one had no reason to.
func (r *round) tend() {
	for _, ro := range r.roles {
		if ro.done || r.halted || !ro.process.Exited() {
			continue
		}
		result := ro.process.Wait()
		said := func(words string) bool { return strings.Contains(result.Stderr, words) }
		switch {
		case said("panic:") || said("fatal error:"):
			r.t.Fatalf("%s crashed:\n%s", ro.name, result.Stderr)
		case ro.finite && result.Code == 0, ro.name == "ingest" && said("already sealed"):
			if ro.done = true; ro.args[1] == "run" && result.Stdout != r.want.blotter {
				r.t.Fatalf("%s printed another blotter:\n%s", ro.name, result.Stdout)
			}
			continue
		case r.damaged && r.cluster != nil && said("damaged"):
			r.halted = true
			continue
		case r.damaged && !r.repaired && said("driver store repair"):
			if r.repair(); r.halted {
				continue
			}
		case ro.struck:
		case !slices.ContainsFunc(r.excuses, said):
			r.t.Fatalf("%s failed with %s:\n%s", ro.name, ro.process.Ending(), result.Stderr)
		case said("cannot write"):
			r.starved = true
		case ro.name == "rival":
			ro.done = true
			continue
		}
		ro.process, ro.struck = r.w.Start(ro.args...), false
	}
}

func (r *round) await(what string, condition func() bool) {
	defer func() {
		for _, ro := range r.roles {
			if r.t.Failed() {
				// A command that hangs then shows where.
				signal(ro.process.Process, syscall.SIGQUIT)
				ro.process.Wait()
				r.t.Logf("%s (done: %t) said: %s", ro.name, ro.done, ro.process.Stderr())
			}
		}
	}()
	e2e.Eventually(r.t, what, func() bool { r.tend(); return condition() })
}

func (r *round) pass(d time.Duration) {
	began := time.Now()
	r.await("time", func() bool { return time.Since(began) >= d })
}

// noteCommitted reads the bus as a user would. What it shows was acknowledged.
func (r *round) noteCommitted() {
	log := r.w.Try("projector", "log", "run").Stdout
	if !strings.HasPrefix(r.want.bus, log) {
		r.t.Fatalf("the bus has left the undisturbed one:\n%s", log)
	}
	r.committed[len(calls(r.w))] = strings.Count(log, `"type":"TURN"`)
}

func (r *round) verify() {
	if r.damaged && r.cluster == nil && !r.repaired {
		if r.repair(); r.halted {
			r.t.Log("outcome: a repair that names the loss")
			return
		}
	}
	for _, args := range [][]string{{"projector", "log", "run"}, {"projector", "audit", "run", "--deep"}} {
		result := r.w.Try(args...)
		if r.damaged && r.cluster != nil && result.Code == 1 && strings.Contains(result.Stdout+result.Stderr, "damaged") {
			r.t.Log("outcome: an error that names the damage")
			return
		}
		if result.Code != 0 || args[1] == "log" && result.Stdout != r.want.bus {
			r.t.Fatalf("%q: exit %d\n%s%s", args, result.Code, result.Stdout, result.Stderr)
		}
	}
	r.t.Log("outcome: the undisturbed bytes")
	if r.damaged {
		return
	}
	made, safe := calls(r.w), 0
	for i, key := range made {
		if safe = max(safe, r.committed[i]); slices.Index(r.want.keys, key) < safe {
			r.t.Errorf("call %d asked for %s after %d turns were committed", i, key, safe)
		}
	}
	if len(made) > len(r.want.keys)+r.interruptions {
		r.t.Errorf("%d faults cost %d extra calls: %q", r.interruptions, len(made)-len(r.want.keys), made)
	}
}
