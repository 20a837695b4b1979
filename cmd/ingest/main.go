// Ingest turns market data into tapes.
package main

import "github.com/windhover-sim/windhover/internal/cli"

// commands lists the subcommands, each of which has its own file.
type commands struct {
	Load    loadCommand    `cmd:"" help:"Load files or folders, as one tape for each trading day."`
	Fetch   fetchCommand   `cmd:"" help:"Download days from Binance or Alpaca, as tapes."`
	Actions actionsCommand `cmd:"" help:"Store, list or remove splits and dividends."`
	Stream  streamCommand  `cmd:"" help:"Publish a live tape from standard input, or from files at a chosen pace."`
	Synth   synthCommand   `cmd:"" help:"Make synthetic tapes."`
	Mask    maskCommand    `cmd:"" help:"Copy a tape with aliased symbols and rescaled prices."`
	List    listCommand    `cmd:"" name:"ls" help:"List the tapes and the daily bars."`
	Show    showCommand    `cmd:"" help:"Summarise a tape and the quality of its data."`
	Export  exportCommand  `cmd:"" help:"Print a tape's events as JSON Lines."`
	Remove  removeCommand  `cmd:"" name:"rm" help:"Remove tapes that no run refers to, or daily bars."`
}

func main() {
	cli.Command{
		Name: "ingest",
		Description: `Turn market data into tapes: one trading day each, ready to be run against.

Example:

	ingest load spy-minutes.csv --symbol SPY
	ingest show spy-20240603`,
		Grammar: &commands{},
	}.Main()
}
