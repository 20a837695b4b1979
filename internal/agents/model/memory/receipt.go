package memory

import (
	"cmp"
	"fmt"
	"strings"
)

// Receipt is all that the runtime records about one call.
type Receipt struct {
	Manifest *Manifest    `json:"manifest"`
	Ledger   *LedgerEntry `json:"ledger"`
	// Faults holds the recalls that the call's reply asked for.
	Faults []Fault `json:"faults,omitempty"`
	// Uses grades the reply's use of the prompt's notes and recalled objects.
	Uses []Use `json:"uses,omitempty"`
}

// Describe says in lines of text what was in the prompt, what was out, and why.
func (r *Receipt) Describe() []string {
	m, entry := r.Manifest, r.Ledger
	if m == nil || entry == nil {
		return nil
	}
	lines := []string{fmt.Sprintf("manifest %s: %d of %d tokens in a window of %d; overflows so far %d, tokens recalled so far %d",
		m.ManifestHash.Short(), m.TotalRenderedTokens, m.Budget.Room(), m.Budget.ModelWindowTokens, entry.OverflowCount, entry.FaultBudgetUsed)}

	var groups []string
	members := make(map[string][]string)
	add := func(group, member string) {
		if members[group] == nil {
			groups = append(groups, group)
		}
		members[group] = append(members[group], member)
	}
	for _, d := range m.Decisions {
		member := d.ObjectID
		if d.Decision == IncludedTruncated {
			member += fmt.Sprintf(" (%d of %d)", d.RenderedTokens, d.TruncatedFromTokens)
		} else if d.Decision.InPrompt() {
			member += fmt.Sprintf(" (%d)", d.RenderedTokens)
		}
		if d.Trust == TrustExternal || d.Trust == TrustUntrusted {
			member += " [" + string(d.Trust) + "]"
		}
		add(fmt.Sprintf("%s, %s", d.Decision, d.Reason), member)
	}
	for _, event := range entry.Events {
		add("ledger, "+string(event.Reason), cmp.Or(event.ObjectID, "-"))
	}
	for _, use := range r.Uses {
		member := use.ObjectID
		if use.QuotedWords != nil {
			member += fmt.Sprintf(" (%d words)", *use.QuotedWords)
		}
		add("use "+string(use.Evidence), member)
	}
	for _, limit := range m.LimitsPassed {
		add("slower than", limit)
	}
	for _, group := range groups {
		lines = append(lines, group+": "+strings.Join(members[group], ", "))
	}
	return lines
}
