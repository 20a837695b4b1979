package tearsheet

import (
	"fmt"
	"strings"
	"time"

	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/projector"
)

// cautions names what makes a figure mean less than it seems to.
func (s *Sheet) cautions(summary *projector.Summary) (notes []string) {
	days := len(summary.Days)
	if summary.Status == projector.Incomplete {
		notes = append(notes, fmt.Sprintf("the run has not ended: returns are of its %s, and round trips are as they stand", spell.Plural(days, "settled day")))
	}
	if given := summary.Config.Given(); len(given) > 0 {
		notes = append(notes, "the agent was given "+strings.Join(given, " and ")+", which may hold hindsight")
	}
	if summary.Account == nil {
		notes = append(notes, "release 1.0.0 kept no account, so returns are on 1R, "+spell.Dollars(summary.Judge.RUSD))
	}
	if s.Ruined != "" {
		return append(notes, fmt.Sprintf("the equity was all lost on %s, so no yearly figure is defined", s.Ruined))
	}
	if days < s.SessionsAYear/4 {
		notes = append(notes, fmt.Sprintf("yearly figures are scaled up from only %s", spell.Plural(days, "day")))
	}
	// Growth falls short of the mean return by about half the variance: from here, by 50% a year.
	if s.Volatility != nil && *s.Volatility >= 1 {
		notes = append(notes, "Sharpe, Sortino and alpha rest on the mean daily return, which at this volatility is far above the growth of the equity")
	}
	// Holidays fall unevenly, so this count of the sessions that passed is rough.
	const slack, leastCovered = 5, 0.9
	first, _ := time.Parse(time.DateOnly, summary.Days[0].Date) // the projector checked both
	last, _ := time.Parse(time.DateOnly, summary.Days[days-1].Date)
	if passed := last.Sub(first).Hours() / 24 / 365 * float64(s.SessionsAYear); float64(days+slack) < leastCovered*passed {
		notes = append(notes, fmt.Sprintf("the run has %s of about %.0f sessions between its dates, and yearly figures count only those", spell.Count(days), passed))
	}
	return notes
}
