package mask

import (
	"errors"
	"fmt"

	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/instrument"
)

// A frame holds no date, but a day's length and its expiries are enough to find one in a calendar.

// furthestExpiry is in sessions. Any week has such an expiry, while a count to a later one gives the day of the month.
const furthestExpiry = 5

// Expiries holds, for each underlying, the one day whose options are kept. It is the nearest, so an option that is held stays on later tapes.
type Expiries map[string]instrument.Date

// Only monthlies and a few others settle at the open, which would mark their week.
func (e Expiries) keeps(option *instrument.Instrument) bool {
	return !option.Terms.AM && e[option.Underlying] == option.Terms.Settles
}

// Admit chooses the options to keep of a session's instruments. Its error says what would give the date away and cannot be left out.
func Admit(session instrument.Session, listed []instrument.Instrument) (Expiries, error) {
	if session.Close != session.UsualClose() {
		return nil, fmt.Errorf("it lasts %s where other sessions last %s", instrument.FormatClock(session.Close.Sub(session.Open)), instrument.FormatClock(session.Hours().Length()))
	}
	expiries, hasOptions := Expiries{}, false
	for i := range listed {
		traded := &listed[i]
		if traded.Kind != instrument.Crypto && session.Hours() == instrument.UTCDay.Hours {
			return nil, errkind.Errorf("on UTC's clock the hours of %s move with summer time (load it in its own --session)", traded.Symbol)
		}
		if traded.Kind != instrument.Option {
			continue
		}
		hasOptions = true
		if nearest, found := expiries[traded.Underlying]; isOrdinary(session, traded) && (!found || traded.Terms.Settles < nearest) {
			expiries[traded.Underlying] = traded.Terms.Settles
		}
	}
	if hasOptions && len(expiries) == 0 {
		return nil, errors.New("none of its options settles at a close within five sessions and before any holiday (the underlying can be loaded and masked alone)")
	}
	return expiries, nil
}

// isOrdinary reports whether an option could be one of any week. An option's value shows its calendar
// days and a frame its sessions, so the two may differ by a weekend and no more.
func isOrdinary(session instrument.Session, option *instrument.Instrument) bool {
	sessions := session.DTE(option)
	shut := int(option.Terms.Settles-session.Date) - sessions
	return !option.Terms.AM && option.TradesOn(session.Date) && sessions <= furthestExpiry && (shut == 0 || shut == 2)
}
