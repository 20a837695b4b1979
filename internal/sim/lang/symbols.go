package lang

import "slices"

// OnlySymbols returns the symbols that a document names, and whether it can read and trade no share
// or coin but those and a tape's first. Universes, history and options may reach any.
func (doc *Document) OnlySymbols() (symbols []string, only bool) {
	var exprs []*Expr
	name := func(using *Using) {
		if using != nil {
			symbols = append(symbols, using.Exec, using.Signal)
		}
	}
	for _, plan := range doc.Plans {
		if plan.Options() {
			return nil, false
		}
		name(plan.Using)
		symbols, exprs = append(symbols, plan.Symbols()...), slices.Concat(exprs, plan.Triggers(), plan.Values())
	}
	for _, wake := range doc.Wakes {
		name(wake.Using)
		exprs = append(exprs, wake.When)
	}
	for _, x := range exprs {
		if x == nil {
			continue
		} else if x.Reads.Any(ReadsPriorClose) || x.Reads.Any(ReadsPast) && doc.History > 0 {
			return nil, false
		}
		symbols = append(symbols, x.Symbols()...)
	}
	for i, symbol := range symbols {
		symbols[i] = Ticker(symbol)
	}
	return symbols, len(doc.Universes) == 0
}

// NeedsSymbol reports whether any of a plan's Symbols or Triggers leaves its instrument unnamed.
func NeedsSymbol(traded []string, triggers []*Expr) bool {
	return slices.Contains(traded, "") || slices.ContainsFunc(triggers, func(x *Expr) bool { return x.Reads.Any(ReadsDefault) })
}
