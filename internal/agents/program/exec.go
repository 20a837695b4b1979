package program

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/evidence"
	"github.com/windhover-sim/windhover/internal/agents/remote"
	"github.com/windhover-sim/windhover/internal/agents/sandbox"
)

// maxFailedStarts stops a run whose program never works. Each start is sent the whole history,
// so going on would take ever longer and prove nothing.
const maxFailedStarts = 100

// exitsBeforeAdvice is how often a program ends between turns before its user is told what that costs.
const exitsBeforeAdvice = 100

var errEnded = errors.New("the program ended after its last answer")

// Exec is a program that the shell starts for a run, and again whenever it has ended. It reads a
// request from each line of its input and writes a turn on one line of its output.
type Exec struct {
	Command string
	// Hidden holds text, such as the names of tapes, that must not reach the program's environment.
	Hidden []string
	// Sandbox is nil for a program that has the user's own privileges.
	Sandbox *sandbox.Policy
}

// Describe identifies the program by its source, as it is now.
func (e Exec) Describe(_ context.Context, options remote.Options) (remote.Description, error) {
	description, _, err := e.survey(options, nil)
	return description, err
}

// survey also returns what the program would see in its sandbox, if it has one. A view that is given is kept.
func (e Exec) survey(options remote.Options, view *sandbox.View) (description remote.Description, _ *sandbox.View, err error) {
	found, err := fingerprint(e.Command)
	if err != nil {
		return description, nil, err
	}
	own := agent.Config{Model: "program", Face: "cli", Adapter: agent.AdapterExec}
	if e.Sandbox != nil && view == nil {
		if view, err = sandbox.Survey(*e.Sandbox, found.named); err != nil {
			return description, nil, err
		}
	}
	if view != nil {
		if err := found.include(view.Allowed); err != nil {
			return description, nil, err
		}
		own.Custody, own.ToolPolicy = agent.CustodySandbox, "sandboxed"
		if len(e.Sandbox.Connect) > 0 {
			own.Custody = agent.CustodyOnlineSandbox
		}
	}
	own.Label, own.Version = "program-"+found.id.Short(), found.id.String()
	description, err = describe(options, own)
	if found.files == 0 && options.Config.Version == "" {
		description.Notices = append(description.Notices, "The command names no script or executable file, so only its words identify "+
			"this agent. Give the program's path, or a --model-version that changes when it does.")
	}
	if view != nil && len(view.Withheld) > 0 {
		description.Notices = append(description.Notices, withheldNotice(view.Withheld))
	}
	return description, view, err
}

func withheldNotice(paths []string) string {
	const most = 3
	named := strings.Join(paths[:min(len(paths), most)], ", ")
	if len(paths) > most {
		named += fmt.Sprintf(" and %d more", len(paths)-most)
	}
	return "The sandbox withholds what may be market data or a store: " + named + "."
}

// Start prepares a run. The program starts with its first request.
func (e Exec) Start(_ context.Context, run remote.Assignment) (remote.Session, error) {
	return newSession(run, &program{Exec: e, run: run})
}

// program keeps a process going for a run, and replaces one that has hung or exited.
type program struct {
	Exec
	run     remote.Assignment
	process *process
	// box, which shows view, lasts until the run ends or the program has to be killed.
	box  *sandbox.Box
	view *sandbox.View
	// starts counts the processes since the last answer.
	starts int
	// exits counts the processes that ended between two turns.
	exits int
}

// exchange starts a program again, and repeats the request, if it had ended after its last answer.
func (p *program) exchange(ctx context.Context, request *outgoing, detail *evidence.Detail) ([]byte, error) {
	if p.process != nil {
		answer, err := p.ask(ctx, request, detail, false)
		if !errors.Is(err, errEnded) {
			return answer, err
		}
		if p.exits++; p.exits == exitsBeforeAdvice && !request.history.declined {
			request.notice = `the program keeps exiting, and each start is sent the whole history, which grows ever slower; ` +
				`have it read requests in a loop, or add "history": false to its turn`
		}
	}
	if err := p.start(); err != nil {
		return nil, err
	}
	return p.ask(ctx, request, detail, true)
}

// ask is told whether the process is fresh: just started, and so in need of its history.
func (p *program) ask(ctx context.Context, request *outgoing, detail *evidence.Detail, fresh bool) ([]byte, error) {
	running, closing := p.process, request.Op == string(agent.SourceClose)
	body, _, err := request.encode(ctx, fresh)
	if err != nil {
		return nil, err
	}
	answer, err := running.ask(ctx, body, fresh)
	if err != nil || closing {
		p.process = nil
		running.stop(err == nil)
	}
	stderr, stray := running.output()
	detail.Stderr, detail.Stray = detail.Stderr+stderr, detail.Stray+stray
	exit, exited := errors.AsType[exitError](err)
	// A program that reads ahead may take a request with it as it leaves, so success counts as having
	// ended before. But one that has stayed all through the run may just exit at the close.
	if exited && !fresh && (running.readNothing || exit == 0 && (!closing || p.exits > 0)) {
		return nil, errEnded
	}
	if exited {
		return p.explainExit(int(exit), running, request, detail)
	}
	if err == nil {
		p.starts = 0
	} else if ctx.Err() != nil {
		detail.Error = "The program must write its turn as one line that starts with {, and flush its output."
	}
	return answer, err
}

func (p *program) start() error {
	if p.starts++; p.starts > maxFailedStarts {
		return fmt.Errorf("the program gave no turn in %d starts in a row; `projector wakes` shows its output", maxFailedStarts)
	}
	if p.box == nil || p.box.Closed() {
		p.box, p.view = nil, nil
	}
	now, view, err := p.survey(p.run.Options, p.view)
	if err != nil {
		return err
	}
	if now.Config.Version != p.run.Config.Version {
		return errors.New("the program's source changed during the run; restore it to resume, or start a new run")
	}
	cmd := shell(p.Command)
	cmd.Env = environment(os.Environ(), p.Hidden)
	start := directly(cmd)
	if view != nil {
		if p.box == nil {
			if p.box, err = sandbox.Open(view, cmd.Args, sandbox.Environment(cmd.Env, passedNames(os.Environ()))); err != nil {
				return err
			}
		}
		start, p.view = p.box.Start, view
	}
	if p.process, err = startProcess(start); err != nil {
		return fmt.Errorf("the program did not start: %w", err)
	}
	return nil
}

// explainExit tells a program that cannot start, which is a fault, from one that failed at a wake.
func (p *program) explainExit(status int, ended *process, request *outgoing, detail *evidence.Detail) ([]byte, error) {
	switch {
	case ended.readNothing:
		said := strings.TrimSpace(detail.Stderr + detail.Stray)
		if said != "" {
			said = "; it wrote:\n" + said[max(0, len(said)-2000):]
		}
		if p.Sandbox != nil {
			said += "\nIn the sandbox it sees only the files that its command names; allow others with --sandbox-read."
		}
		return nil, fmt.Errorf("the program exited with status %d before it read a request%s", status, said)
	case status == 0 && request.Op == string(agent.SourceClose):
		return []byte(`{"actions":[]}`), nil
	case status == 0:
		detail.Error = "The program read a request, and must write a turn before it exits."
	}
	return nil, providerError("the program exited with status %d", status)
}

func (p *program) Close() error {
	if p.process != nil {
		p.process.stop(true)
		p.process = nil
	}
	if p.box != nil {
		p.box.Close()
	}
	return nil
}
