package e2e_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/windhover-sim/windhover/internal/testkit/e2e"
	"github.com/windhover-sim/windhover/projector"
)

// withPassingProgram returns a workspace with a tape and a program, and the start of a command that runs on that tape.
func withPassingProgram(t *testing.T) (*e2e.Workspace, func(...string) []string) {
	t.Parallel()
	w := e2e.New(t)
	w.Run("ingest", "load", w.Write("day.jsonl", e2e.RisingDay()), "--name", "xyz")
	w.Write("pass.sh", `while read -r request; do echo '{"actions":[]}'; done`)
	w.Write("buy.kestrel", "PLAN p\n  DO buy 10 shares @ market\n")
	return w, func(flags ...string) []string { return slices.Concat([]string{"driver", "run", "--tape=*"}, flags) }
}

func TestEveryViewOfARunShowsItsTrust(t *testing.T) {
	w, run := withPassingProgram(t)
	w.Run("ingest", "load", w.Write("side.csv", "ts,symbol,name,value\n2024-03-11T10:00:00-04:00,XYZ,up,1\n"))
	w.Write("peek.kestrel", "PLAN p\n  WHEN signal(up) > 0\n  DO buy 10 shares @ market\n")
	for name, c := range map[string]struct{ agent, trust, reason string }{
		"fixed":  {"plan:buy.kestrel", "derived", "a fixed plan, whose turns"},
		"peeks":  {"plan:peek.kestrel", "self-declared", "acts on a signal"},
		"script": {"exec:sh pass.sh", "self-declared", "a program, which could have read the tape"},
	} {
		wantWords(t, w.Run(run("--name="+name, "--agent="+c.agent)...), ", "+c.trust, c.reason)
		w.Run("projector", "export", name, "-o", name+".zip")
		for _, command := range [][]string{{"blotter", name}, {"audit", name}, {"verify", name + ".zip"}} {
			wantWords(t, w.Run(append([]string{"projector"}, command...)...), ", "+c.trust)
			wantWords(t, w.Run(append([]string{"projector", "--json"}, command...)...), `"trust":"`+c.trust+`"`)
		}
		wantWords(t, w.Run("projector", "stats", name), ", "+c.trust)
		wantWords(t, w.Run("projector", "stats", name, "--json"), `"trust":"`+c.trust+`"`)
		wantWords(t, w.Run("projector", "table", name, "--sheet=days"), ",trust,", ","+c.trust+",")
		w.Run("projector", "report", name, "-o", name+".html")
		page, err := os.ReadFile(filepath.Join(w.Dir, name+".html"))
		if err != nil {
			t.Fatal(err)
		}
		wantWords(t, string(page), ">"+c.trust+"<", c.reason)
	}
	wantWords(t, w.Run("projector", "ls"), "TRUST", "derived", "self-declared")
}

func TestACutoffIsADateOrNone(t *testing.T) {
	w, run := withPassingProgram(t)
	const remedy = "YYYY-MM, YYYY-MM-DD or none"
	for _, cutoff := range []string{"banana", "01/2026", "2026-02-30"} {
		w.Refuses(2, remedy, run("--agent=exec:sh pass.sh", "--training-cutoff="+cutoff)...)
	}
	w.Refuses(2, remedy, run("--config="+w.Write("run.yaml", "agent: exec:sh pass.sh\ntraining-cutoff: 2026\n"))...)
	w.Refuses(2, remedy, "driver", "grid", w.Write("grid.yaml", "tapes: ['*']\nagents: [{spec: 'exec:sh pass.sh', trainingCutoff: banana}]\n"))
	typed := w.Write("day.yaml", "agent: exec:sh pass.sh\ntraining-cutoff: 2026-01-15\n")
	if got := e2e.JSON[projector.Blotter](w, run("--config="+typed)...).Config.TrainingCutoff; got != "2026-01-15" {
		t.Errorf("a day in a file is stamped as %q", got)
	}
}

func TestNoAgentPassesForAnotherKind(t *testing.T) {
	w, run := withPassingProgram(t)
	for flag, want := range map[string]string{
		"--label=anthropic:claude-sonnet-5-5": "would pass a program off",
		"--label=baseline:hold":               "would pass a program off",
		"--model=anthropic:claude-sonnet-5-5": "would pass a program off",
		"--model=baseline":                    "would pass a program off",
		"--model=fixed-plan":                  "would pass a program off",
		"--adapter=model-harness":             `knows it to be "exec"`,
		"--face=sdk":                          `knows it to be "cli"`,
		"--model=claude-sonnet-5-5":           "trained on data up to",
	} {
		w.Refuses(2, want, run("--agent=exec:sh pass.sh", "--training-cutoff=none", flag)...)
	}
	w.Refuses(2, "would pass baseline:flat off", run("--agent=baseline:flat", "--label=baseline:hold")...)
	w.Refuses(2, "would pass a fixed plan off", run("--plan=buy.kestrel", "--label=openai:mine")...)
	w.Refuses(2, "unknown key", run("--config="+w.Write("run.yaml", "agent: exec:sh pass.sh\ncustody: provider\n"))...)

	w.Write("claude-sonnet-5-5.kestrel", "PLAN p\n  DO buy 10 shares @ market\n")
	for _, entry := range []string{"{spec: 'exec:sh pass.sh', label: 'anthropic:claude-sonnet-5-5'}", "plan:claude-sonnet-5-5.kestrel"} {
		w.Refuses(2, "would pass", "driver", "grid", w.Write("grid.yaml", "tapes: ['*']\nagents:\n  - "+entry+"\n"))
	}

	// A program may say which model it calls, and is still shown as a program.
	wantWords(t, w.Run(run("--agent=exec:sh pass.sh", "--provider=anthropic", "--model=claude-sonnet-5-5")...), "self-declared: a program")
}

func TestNoWorkerPassesForAnotherKind(t *testing.T) {
	w, run := withPassingProgram(t)
	e2e.Bin(t, "agentworker")
	w.Start("agentworker", "serve", "exec:sh pass.sh", "--as=mine").Await("as self-declared")
	for flag, want := range map[string]string{
		"--label=anthropic:claude-sonnet-5-5": "would pass a program off",
		"--training-cutoff=01/2026":           "YYYY-MM, YYYY-MM-DD or none",
		"--adapter=model-harness":             "exec",
	} {
		w.Refuses(2, want, "agentworker", "serve", "exec:sh pass.sh", "--as=other", flag)
		w.Refuses(2, want, run("--agent=worker:mine", flag)...)
	}
	w.Refuses(2, "would pass", "driver", "grid", w.Write("grid.yaml", "tapes: ['*']\nagents: [{spec: 'worker:mine', label: 'anthropic:claude-sonnet-5-5'}]\n"))
}
