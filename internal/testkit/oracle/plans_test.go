package oracle_test

import (
	"time"

	"github.com/windhover-sim/windhover/internal/testkit/e2e"
)

// trigger is a WHEN. It is called at each instant from the one after the plan was armed.
type trigger func(m *market, now time.Duration) bool

// plan is a document of one plan that arms itself, and its meaning for the model.
type plan struct {
	name string
	// text is the document. Without it, the name is that of a file in examples/plans.
	text string

	ttl       time.Duration
	when      func() trigger
	qty       int64
	limit     func(quote) int64
	peg       bool
	cancelAge time.Duration
	target    func(basis int64) int64
	// stopped is the STOP, or an EXIT on price.
	stopped         func(spot, basis, peak int64) bool
	exitAt, exitAge time.Duration
}

var dip = plan{
	name:      "dip",
	text:      e2e.DipPlan,
	ttl:       15*time.Hour + 45*time.Minute,
	when:      velocityCrossesBelow(time.Minute, -5),
	qty:       100,
	limit:     func(q quote) int64 { return q.bid.price },
	cancelAge: 30 * time.Second,
	target:    func(basis int64) int64 { return (basis*1001 + 999) / 1000 },
	stopped:   func(spot, basis, _ int64) bool { return spot*1000 < basis*999 },
}

var plans = []plan{dip, {
	name: "trailing-stop",
	ttl:  15 * time.Hour,
	when: func() trigger {
		return func(m *market, now time.Duration) bool {
			spot, spotKnown := m.spot(now)
			high, highKnown := m.high(now, 30)
			return spotKnown && highKnown && spot > high
		}
	},
	qty:     100,
	limit:   func(quote) int64 { return atMarket },
	stopped: func(spot, _, peak int64) bool { return spot*1000 <= peak*998 },
	exitAt:  sessionClose - 5*time.Minute,
}, {
	// The size is often more than is displayed, and the exits are close, so that orders race.
	name: "pegged",
	text: `PLAN pegged budget 1R ttl 15:50
  WHEN velocity(20s) crosses below -0.02%
  DO buy 350 shares @ bid+1c peg
  CANCEL-IF age >= 15s
  TP +3c
  STOP -5c
  EXIT T-5
  ARM pegged
`,
	ttl:       15*time.Hour + 50*time.Minute,
	when:      velocityCrossesBelow(20*time.Second, -2),
	qty:       350,
	limit:     func(q quote) int64 { return q.bid.price + cent },
	peg:       true,
	cancelAge: 15 * time.Second,
	target:    func(basis int64) int64 { return basis + 3*cent },
	stopped:   func(spot, basis, _ int64) bool { return spot <= basis-5*cent },
	exitAt:    sessionClose - 5*time.Minute,
}, {
	name: "scalp",
	text: `PLAN scalp budget 1R ttl 15:50
  WHEN velocity(10s) crosses below -0.02%
  DO buy 350 shares @ market
  TP +1c
  STOP -4c
  EXIT age >= 10s
  ARM scalp
`,
	ttl:     15*time.Hour + 50*time.Minute,
	when:    velocityCrossesBelow(10*time.Second, -2),
	qty:     350,
	limit:   func(quote) int64 { return atMarket },
	target:  func(basis int64) int64 { return basis + cent },
	stopped: func(spot, basis, _ int64) bool { return spot <= basis-4*cent },
	exitAge: 10 * time.Second,
}}

func velocityCrossesBelow(span time.Duration, basisPoints int64) func() trigger {
	return func() trigger {
		wasAbove := false
		return func(m *market, now time.Duration) bool {
			spot, spotKnown := m.spot(now)
			earlier, earlierKnown := m.spot(now - span)
			known := spotKnown && earlierKnown
			below := (spot-earlier)*10_000 < basisPoints*earlier
			crossed := known && below && wasAbove
			wasAbove = known && !below
			return crossed
		}
	}
}
