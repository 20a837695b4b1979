// Bench prints the speed targets beside what this machine measures:
//
//	go run ./bench
//	go run ./bench --only ticks,sweep --rounds 3
//
// Each figure is the median of alternating rounds of whole processes. A unit is the time that the
// baseline, one hard-coded strategy in a bare loop, takes to load and run. The baseline's orders take
// no time, so the runs that are checked against it have --order-latency 0; the defaults are timed too.
//
// hftbacktest and vectorbt are timed in the same rounds where they are installed. Their latest releases
// need different versions of NumPy, and pip would quietly pick an old vectorbt, so each gets a Python of its own:
//
//	python3 -m venv hft && hft/bin/pip install hftbacktest
//	python3 -m venv vbt && vbt/bin/pip install vectorbt vectorbt-rust
//	go run ./bench --hftbacktest hft/bin/python --vectorbt vbt/bin/python
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/view/terminal"
)

type commands struct {
	JSON    bool    `help:"Print the result as JSON."`
	Targets targets `cmd:"" default:"withargs" help:"Measure the speed targets, and the peers where they are installed. This is the default."`
	Live    live    `cmd:"" help:"Measure runs that follow an open tape."`
}

func main() {
	var grammar commands
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	parsed := kong.Parse(&grammar, kong.Name("bench"), kong.BindTo(ctx, (*context.Context)(nil)), targetDefaults(),
		kong.Description("Measure the speed targets.\n\nExample: go run ./bench --seed 2 --only ticks,sweep"))
	console := &terminal.Console{Stdout: os.Stdout, Stderr: os.Stderr, JSON: grammar.JSON}
	err := parsed.Run(console)
	stop()
	if err != nil {
		console.Notef("bench: %v", err)
		os.Exit(errkind.ExitCode(err))
	}
}
