package lang

import "slices"

// OnlySymbols returns the symbols that a document names, if it can read and trade no share or coin
// but those and a tape's first. Otherwise it returns nil: universes, history and options may reach any.
func (doc *Document) OnlySymbols() map[string]bool {
	if len(doc.Universes) > 0 {
		return nil
	}
	var symbols []string
	var exprs []*Expr
	name := func(using *Using) {
		if using != nil {
			symbols = append(symbols, using.Exec, using.Signal)
		}
	}
	for _, plan := range doc.Plans {
		if plan.Options() {
			return nil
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
			return nil
		}
		symbols = append(symbols, x.Symbols()...)
	}
	named := map[string]bool{}
	for _, symbol := range symbols {
		named[Ticker(symbol)] = true
	}
	return named
}

// NeedsSymbol reports whether any of a plan's Symbols or Triggers leaves its instrument unnamed.
func NeedsSymbol(traded []string, triggers []*Expr) bool {
	return slices.Contains(traded, "") || slices.ContainsFunc(triggers, func(x *Expr) bool { return x.Reads.Any(ReadsDefault) })
}
