// This agent buys when the price has risen since its last look, and sells when it has fallen. It uses the store
// of the working folder, so start it where your tapes are:
//
//	go run ./examples/agents/go run TAPE      plays one tape in this process
//	go run ./examples/agents/go serve NAME    answers `driver run --agent worker:NAME`
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"

	"github.com/windhover-sim/windhover"
	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/fixed"
)

type momentum struct{ last *fixed.Price }

var _ agent.Resumer = (*momentum)(nil)

// Config declares the whole envelope, so the agent's runs can be certified.
func (*momentum) Config() agent.Config {
	return agent.Config{
		Label: "momentum", Model: "momentum", Version: "1", Provider: "self-hosted", TrainingCutoff: "none", CorpusTier: "public",
		Format: "json", RenderingIdentity: "none", Tokenizer: "none", TokenAccounting: "none", ThinkingLevel: "none",
		PromptHash: "none", ToolPolicy: "no-tools", WakeSource: "driver", Face: "sdk", Adapter: "go", AdapterVersion: "1",
	}
}

func (m *momentum) Open(context.Context, agent.Frame) (agent.Turn, error) {
	m.last = nil
	return agent.Turn{Journal: "follow the last half hour"}, nil
}

func (m *momentum) Decide(_ context.Context, frame agent.Frame) (agent.Turn, error) {
	if len(frame.Markets) == 0 {
		return agent.Turn{}, nil
	}
	market, before := frame.Markets[0], m.last
	m.last = market.Levels.Spot
	rising := before != nil && m.last != nil && *m.last > *before
	holding := len(frame.Kernel.Positions)+len(frame.Kernel.Resting) > 0
	var turn agent.Turn
	switch {
	case rising && !holding:
		order := agent.OrderIntent{Side: agent.Buy, Instrument: market.Symbol, Qty: 100, Price: "market"}
		turn.Actions = append(turn.Actions, agent.PlaceOrder(order))
	case !rising && holding:
		turn.Actions = append(turn.Actions, agent.Flatten(market.Symbol))
	}
	return turn, nil
}

// Resume rebuilds the agent's memory when a run is carried on in a new process.
func (m *momentum) Resume(_ context.Context, frame agent.Frame, _ agent.Capture) error {
	if m.last = nil; len(frame.Markets) > 0 {
		m.last = frame.Markets[0].Levels.Spot
	}
	return nil
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(args []string) error {
	if len(args) != 2 || args[0] != "run" && args[0] != "serve" {
		return errors.New("usage: run TAPE, or serve NAME")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	store, err := windhover.Open(ctx, ".windhover")
	if err != nil {
		return err
	}
	defer store.Close()
	if args[0] == "serve" {
		return store.Serve(ctx, args[1], func() agent.Handler { return &momentum{} })
	}
	blotter, err := store.Run(ctx, &momentum{}, windhover.Options{Tapes: args[1:]})
	if err != nil {
		return err
	}
	fmt.Println(blotter.Status, blotter.RunID, len(blotter.Fills), "fills")
	return nil
}
