package cli

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/windhover-sim/windhover/internal/errkind"
)

// ownedVariable is set by a program that starts a command and holds its standard input open. The
// input closes however that program ends, on every system, which a signal does not.
const ownedVariable = "WINDHOVER_OWNED"

// ownerGrace is how long a command may take to stop, since nobody is left to interrupt it again.
const ownerGrace = 20 * time.Second

// whileOwned returns a context that ends with the command's owner, if it has one.
func whileOwned(ctx context.Context) context.Context {
	if os.Getenv(ownedVariable) == "" {
		return ctx
	}
	_ = os.Unsetenv(ownedVariable) // it says nothing of this command's own children
	ctx, cancel := context.WithCancel(ctx)
	// A message to an owner that has died must not end the command before it has stopped cleanly.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // a failure ends the input too
		cancel()
		time.Sleep(ownerGrace)
		os.Exit(errkind.ExitInterrupted)
	}()
	return ctx
}
