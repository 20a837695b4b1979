// Package cli is the plumbing that the four commands share: flags, exit codes, signals and output.
//
// A command is a kong grammar. Each of its subcommands has the method
//
//	Run(ctx context.Context, env *cli.Env) error
package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"

	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/view/terminal"
	"github.com/windhover-sim/windhover/streams"
)

// Command describes one executable.
type Command struct {
	Name string
	// Description heads --help, and ends with an example.
	Description string
	// Grammar points to a kong struct of subcommands. The shared flags are added to it.
	Grammar any
	Options []kong.Option

	// tuned, if set, is closed once the heap is ready. That is done while the flags are parsed.
	tuned chan struct{}
}

// Main runs the command on the process's arguments and exits. The first SIGINT or SIGTERM
// cancels the context; a second ends the process at once.
func (c Command) Main() {
	runtime.MemProfileRate = 0 // the NATS server links the profiler, which would sample from the start
	c.tuned = make(chan struct{})
	go func() { tuneHeap(); close(c.tuned); streams.Prepare() }()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	os.Exit(c.Run(whileOwned(ctx), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// answered is how kong's wish to exit, after --help or --version, gets back to Run.
type answered struct{}

// Run runs the command and returns its exit code.
func (c Command) Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) (code int) {
	env := &Env{Stdin: stdin, Console: &terminal.Console{Stdout: stdout, Stderr: stderr}}
	parser := kong.Must(c.Grammar, append([]kong.Option{
		kong.Name(c.Name),
		kong.Description(c.Description),
		kong.Embed(&env.Flags),
		kong.DynamicCommand("completion", "Print the script that completes this command in a shell.", "", &completionCommand{name: c.Name}),
		kong.Vars{"version": c.Name + " " + Version()},
		kong.Writers(stdout, stderr),
		kong.Exit(func(int) { panic(answered{}) }),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, FlagsLast: true}),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(env),
	}, c.Options...)...)
	defer func() {
		if cause := recover(); cause != nil && cause != (answered{}) {
			panic(cause)
		}
	}()

	if os.Getenv("COMP_LINE") != "" { // a shell is asking
		kongplete.Complete(parser)
	}
	if len(args) == 0 {
		args = []string{"--help"}
	}
	parsed, err := parser.Parse(args)
	if err != nil {
		env.Notef("%s: %v\nSee `%s --help`.", c.Name, err, commandPath(c.Name, err))
		return errkind.ExitBadInput
	}
	env.JSON = env.AsJSON
	if c.tuned != nil {
		<-c.tuned
	}
	if err = errors.Join(parsed.Run(), env.close()); err == nil {
		return errkind.ExitDone
	}
	if ctx.Err() == nil {
		env.Notef("%s: %v", c.Name, err)
		return errkind.ExitCode(err)
	}
	env.Notef("%s: %s", c.Name, interruption(err))
	return errkind.ExitInterrupted
}

// commandPath names the subcommand that a parse got as far as.
func commandPath(name string, err error) string {
	if parse, ok := errors.AsType[*kong.ParseError](err); ok && parse.Context != nil {
		for _, step := range parse.Context.Path {
			if step.Command != nil {
				name += " " + step.Command.Name
			}
		}
	}
	return name
}
