package settings

import (
	"fmt"
	"strings"
	"time"

	"github.com/windhover-sim/windhover/internal/instrument"
)

// Period cuts a list of tapes to some dates. Both ends are included.
type Period struct {
	From *Date `json:"from,omitzero" placeholder:"DATE" help:"Leave out the tapes before this date, such as 2024-06-03. They still serve as history."`
	To   *Date `json:"to,omitzero" placeholder:"DATE" help:"Leave out the tapes after this date."`
}

// Holds reports whether a date is in the period.
func (p Period) Holds(date instrument.Date) bool {
	return (p.From == nil || Date(date) >= *p.From) && (p.To == nil || Date(date) <= *p.To)
}

// String completes "a tape is".
func (p Period) String() string {
	var limits []string
	if p.From != nil {
		limits = append(limits, "on or after "+instrument.Date(*p.From).String())
	}
	if p.To != nil {
		limits = append(limits, "on or before "+instrument.Date(*p.To).String())
	}
	return strings.Join(limits, " and ")
}

// Date is a day as users type it, with the year first so that no order is guessed.
type Date instrument.Date

// MarshalText returns YYYY-MM-DD.
func (d Date) MarshalText() ([]byte, error) { return instrument.Date(d).MarshalText() }

// UnmarshalText also reads the form that tapes' names have.
func (d *Date) UnmarshalText(text []byte) error {
	for _, layout := range [...]string{"2006-1-2", "2006/1/2", "20060102"} {
		if day, err := time.Parse(layout, strings.TrimSpace(string(text))); err == nil {
			*d = Date(instrument.NewDate(day.Date()))
			return nil
		}
	}
	return fmt.Errorf("%.40q is not a date; write it as in 2024-06-03", text)
}
