package engine

import (
	"slices"

	"github.com/windhover-sim/windhover/internal/sim/lang"
)

// outline is what follows from a plan's text alone, and so is the same on each day and for each member of a universe.
type outline struct {
	canonical        string
	triggers, values []*lang.Expr
	// symbols are those that the tickets name. usesDefault is set unless they and the series all name their own.
	symbols     []string
	usesDefault bool
	// exitsRead says what the triggers of the exits read. They need the prices of exitSymbols, and of the signal if that is set.
	exitsRead       lang.Reads
	exitSymbols     []string
	exitsReadSignal bool
	watchesOthers   bool
	onlyOptions     bool
}

// noOutline is that of the direct plan, and of one that has yet to be given its text.
var noOutline = outlineOf(&lang.Plan{}, "")

func outlineOf(def *lang.Plan, canonical string) *outline {
	o := &outline{canonical: canonical, triggers: def.Triggers(), values: def.Values(), symbols: def.Symbols()}
	o.usesDefault = lang.NeedsSymbol(o.symbols, o.triggers)
	o.watchesOthers = slices.ContainsFunc(o.triggers, func(x *lang.Expr) bool { return x.Reads.Any(lang.ReadsPlans) })
	o.onlyOptions = !slices.ContainsFunc(def.Tickets(), func(t lang.Ticket) bool { return !t.Option() })
	for _, exit := range def.Exits {
		if exit.When == nil {
			continue
		}
		o.exitsRead, o.exitsReadSignal = o.exitsRead|exit.When.Reads, o.exitsReadSignal || exit.When.ReadsPrices("")
		for _, symbol := range exit.When.Symbols() {
			if exit.When.ReadsPrices(symbol) {
				o.exitSymbols = append(o.exitSymbols, symbol)
			}
		}
	}
	return o
}
