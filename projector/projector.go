// Package projector folds a run's bus into its blotter. It never sees the engine: it recomputes
// fees, positions and P&L from the fills, and refuses a bus whose settlement says otherwise.
package projector

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/fixed"
)

// ErrEmpty reports a bus with no events, which has no blotter.
var ErrEmpty = errors.New("the run has no events yet")

// Projector is the fold of one bus. The zero value is ready for the first batch.
type Projector struct {
	chain bus.Chain
	// err is kept, so that nobody can read a figure from a bus that failed.
	err     error
	meta    *bus.Meta
	settled bool

	book  book
	fills Rows[Fill]
	tapes []bus.Tape
	days  []Day
	// lastSettle and fillsSettled are the totals at the last close.
	lastSettle   bus.Settle
	fillsSettled int
	// bestClose is the highest net at any close, or zero.
	bestClose fixed.Money

	// date is today's, and empty between a settlement and the next day's first event. owed then
	// holds the postings that are still to come.
	date, hours, currency string
	owed                  []bus.Posting
	bills                 bills
	// wakeNet is today's net at the latest wake.
	wakeNet fixed.Money

	activity  activity
	corporate corporate
	origin    origin
}

// Project returns the blotter of a bus given as JSON Lines.
func Project(lines []byte) (*Blotter, error) {
	batch, err := bus.Decode(bus.Chain{}, lines)
	if err != nil {
		return nil, err
	}
	return Fold(batch)
}

// Fold returns the blotter of a bus that is all in one batch.
func Fold(batch bus.Batch) (*Blotter, error) {
	var p Projector
	if err := p.Apply(batch); err != nil {
		return nil, err
	}
	return p.Blotter()
}

// Apply folds in the next batch, from a session or from bus.Decode. It reads only Events and End.
// An event that cannot be right gives a *bus.Fault, from this call and every later one.
func (p *Projector) Apply(batch bus.Batch) error {
	if p.err != nil || len(batch.Events) == 0 {
		return p.err
	}
	if first := &batch.Events[0]; first.Seq != p.chain.Count || first.Prev != p.chain.Head {
		p.err = first.Faultf("does not follow the %d events read so far", p.chain.Count)
		return p.err
	}
	for i := range batch.Events {
		if p.err = p.apply(&batch.Events[i]); p.err != nil {
			return p.err
		}
	}
	p.chain = batch.End
	return nil
}

// SummaryOnly makes a new projector check all that it would, and keep no fills, round trips or wakes. It then has no blotter.
func (p *Projector) SummaryOnly() {
	p.fills.counting, p.book.trips.counting, p.activity.lastWakeOnly = true, true, true
}

// Chain is how far the bus has been read.
func (p *Projector) Chain() bus.Chain { return p.chain }

// Settled reports whether the run's last event has been read.
func (p *Projector) Settled() bool { return p.settled && p.err == nil }

func (p *Projector) apply(event *bus.Event) error {
	switch {
	case p.settled:
		return event.Faultf("comes after the final settlement")
	case (p.meta == nil) != (event.Meta != nil):
		return event.Faultf("is out of place: a bus has one META, which comes first")
	case event.Meta != nil:
		return p.open(event)
	}
	if p.date == "" {
		if err := p.beginDay(event); err != nil || event.Open != nil {
			return err
		}
	}
	switch {
	case event.Open != nil:
		return event.Faultf("opens a day that has begun")
	case len(p.owed) > 0 && event.Posting == nil:
		return event.Faultf("comes before the night's %s of %v on %.40q has been posted", p.owed[0].Kind, p.owed[0].Amount, p.owed[0].Instrument)
	case event.Posting != nil:
		return p.post(event)
	case event.History != nil:
		return p.readHistory(event)
	case event.Adjustment != nil:
		return p.adjust(event)
	case event.Settle != nil:
		return p.settle(event)
	case event.Order != nil && event.Order.Status == bus.Filled:
		return p.fill(event)
	case event.Wake != nil:
		p.wakeNet = event.Wake.DayNet
	case event.Turn != nil:
		p.origin.note(p.meta, event.Turn)
	}
	return p.activity.apply(event, p.date)
}

func (p *Projector) open(event *bus.Event) error {
	meta := *event.Meta
	implied := meta.Config.Envelope()
	switch {
	case meta.Judge.RUSD <= 0 || meta.Days < 1:
		return event.Faultf("needs a positive r_usd and at least one day")
	case meta.Judge.FeeShare < 0 || meta.Judge.FeeContract < 0 || meta.Judge.FeeFuture < 0 || meta.Judge.FeeRate < 0 || meta.Judge.BorrowRate < 0 || meta.Judge.MarginRate < 0:
		return event.Faultf("sets a negative fee")
	case (implied == nil) != (meta.Envelope == nil) || implied != nil && *implied != *meta.Envelope:
		return event.Faultf("holds an envelope that is not its config's")
	}
	p.meta = &meta
	return nil
}

// beginDay takes a day's first event, which names the day unless that is of the regular session.
func (p *Projector) beginDay(event *bus.Event) error {
	opened := event.Open
	if opened == nil {
		// The regular session lies within one day of UTC.
		opened = &bus.Open{Date: event.TS.UTC().Format(time.DateOnly)}
	} else if _, err := time.Parse(time.DateOnly, opened.Date); err != nil || len(p.days) > 0 && opened.Date <= p.days[len(p.days)-1].Date {
		return event.Faultf("opens the day %.40q, which is no date after the last", opened.Date)
	}
	p.date, p.hours, p.currency = opened.Date, opened.Hours, opened.Currency
	if len(p.days) > 0 {
		p.owed = p.overnightCosts(p.date)
	}
	return nil
}

func (p *Projector) channel() Channel {
	if p.meta.Judge.Fill == bus.MakerFair && p.meta.Config.FillSeed != nil {
		return Sampled
	}
	return Floor
}

func (p *Projector) fill(event *bus.Event) error {
	order := event.Order
	switch {
	case order.Qty <= 0 || order.Price < 0 && order.Kind != bus.Futures || order.Multiplier < 0 || order.Side != agent.Buy && order.Side != agent.Sell:
		return event.Faultf("is a fill with an impossible side, quantity or price")
	case order.Kind != "" && (order.Kind != bus.Futures && order.Kind != bus.Crypto || isOption(order.Instrument)):
		return event.Faultf("is a fill of the impossible kind %.40q", order.Kind)
	case order.At > event.TS:
		return event.Faultf("is a fill that is timed after its own event")
	case order.Liquidity == bus.Sampled && p.channel() != Sampled:
		return event.Faultf("is a sampled fill in a run that draws none")
	}
	fee, err := p.bills.add(order, &p.meta.Judge)
	if err != nil {
		return event.Faultf("cannot be counted: %v", err)
	}
	if fee != order.Fee {
		return event.Faultf("charges a fee of %v, but the rules give %v for %v", order.Fee, fee, order.Qty)
	}
	fill := Fill{
		Assumed: order.Assumed, Code: order.Code, Fee: fee, Instrument: order.Instrument, Kind: order.Kind, Liquidity: order.Liquidity, Multiplier: order.Multiplier,
		Plan: order.Plan, Price: order.Price, Qty: order.Qty, Ref: order.Ref, Role: order.Role, Seq: event.Seq, Side: order.Side, TS: event.Happened(),
	}
	if order.Uncapped {
		p.activity.counts.UncappedFills++
	}
	if order.Oversized {
		p.activity.oversized.note(fmt.Sprintf("a fill of %v %s at the closing mark was too large for the last half hour's volume, or on a tape without volume for the last quote", order.Qty, order.Instrument), p.date)
	}
	if err := p.corporate.endNight(planKey{fill.Plan, fill.Instrument}, p.date); err != nil {
		return event.Faultf("%v", err)
	}
	p.activity.fill(&fill, order.Left)
	p.fills.add(fill)
	if err := p.book.fill(&fill); err != nil {
		return event.Faultf("cannot be counted: %v", err)
	}
	if p.meta.Judge.Account != bus.MarginAccount && p.meta.Format > 1 && p.book.needsMargin(fill.Plan, fill.Instrument) {
		return event.Faultf("sells short, or trades a future, in a cash account")
	}
	return nil
}

func (p *Projector) settle(event *bus.Event) error {
	settle, last := event.Settle, &p.lastSettle
	if day := len(p.days) + 1; settle.Final != (day == p.meta.Days) {
		return event.Faultf("settles day %d of %d, yet has final set to %t", day, p.meta.Days, settle.Final)
	}
	if err := p.book.mark(settle.Marks, event.TS); err != nil {
		return event.Faultf("disagrees with the fills: %v", err)
	}
	if parts := settle.Tape.Parts; len(parts) > 0 && bus.MergedID(slices.Clone(parts)) != settle.Tape.ID {
		return event.Faultf("gives its tape an id that its parts do not make")
	}
	if err := p.corporate.settle(settle.Marks, p.date); err != nil {
		return event.Faultf("%v", err)
	}
	var sums checked
	gross, fees := p.book.gross(&sums), p.book.fees
	net := sums.subtract(gross, fees)
	day := Day{
		Date: p.date, Close: event.TS,
		PnL:   p.pnl(&sums, sums.subtract(gross, last.Gross), sums.subtract(fees, last.Fees)),
		Fills: p.fills.Len() - p.fillsSettled, Marks: slices.Clone(settle.Marks),
	}
	if settle.Expected != nil {
		today := *settle.Expected
		if last.Expected != nil {
			today = sums.subtract(today, *last.Expected)
		}
		day.Expected = p.expected(today)
	}
	p.bestClose = max(p.bestClose, net)
	switch leastFall := max(last.Drawdown.Amount, sums.subtract(p.bestClose, net)); {
	case sums.overflowed:
		return event.Faultf("cannot be counted: %v", fixed.ErrOverflow)
	case gross != settle.Gross || fees != settle.Fees || net != settle.Net:
		return event.Faultf("disagrees with the fills: it states gross %v, fees %v and net %v, but they give %v, %v and %v",
			settle.Gross, settle.Fees, settle.Net, gross, fees, net)
	case settle.Drawdown.Amount < leastFall:
		return event.Faultf("states a drawdown of %v, but the closes alone show %v", settle.Drawdown.Amount, leastFall)
	}
	p.days, p.tapes = append(p.days, day), append(p.tapes, settle.Tape)
	p.date, p.bills, p.wakeNet = "", nil, 0
	p.lastSettle, p.fillsSettled, p.settled = *settle, p.fills.Len(), settle.Final
	return nil
}

func (p *Projector) pnl(sums *checked, gross, fees fixed.Money) PnL {
	net := sums.subtract(gross, fees)
	return PnL{Gross: gross, Fees: fees, Net: net, R: ratio(net, p.meta.Judge.RUSD)}
}

func (p *Projector) expected(net fixed.Money) *Expected {
	return &Expected{Net: net, R: ratio(net, p.meta.Judge.RUSD)}
}

// Summary returns the result so far without its long lists, in a time that does not depend on them.
func (p *Projector) Summary() (*Summary, error) {
	if p.err != nil {
		return nil, p.err
	}
	if p.meta == nil {
		return nil, ErrEmpty
	}
	var sums checked
	meta, book := p.meta, &p.book
	summary := &Summary{
		Format: Format, Bus: p.chain,
		Engine: meta.Engine, Config: meta.Config, Envelope: meta.Envelope, Judge: meta.Judge, Set: meta.Set,
		Hours: p.hours, Currency: p.currency, Tapes: slices.Clip(p.tapes), Days: slices.Clip(p.days),
		Channel: p.channel(), PnL: p.pnl(&sums, book.gross(&sums), book.fees),
		Drawdown: Drawdown{p.lastSettle.Drawdown, ratio(p.lastSettle.Drawdown.Amount, meta.Judge.RUSD)},
		Account:  p.account(&sums),
		Counts:   p.activity.counts, Outcomes: p.activity.outcomes,
	}
	if sums.overflowed {
		return nil, fmt.Errorf("value the holdings: %w", fixed.ErrOverflow)
	}
	counts := &summary.Counts
	counts.Wins, counts.Losses, counts.OpenTrips = book.wins, book.losses, len(book.open)
	if counts.RoundTrips = book.trips.Len() - len(book.open); counts.RoundTrips > 0 {
		summary.WinRate = new(ratio(counts.Wins, counts.RoundTrips))
	}
	if p.lastSettle.Expected != nil {
		summary.Expected = p.expected(*p.lastSettle.Expected)
	}
	summary.describeTapes()
	if meta.Format > 1 {
		p.corporate.describe(summary)
		if p.date != "" && !meta.Config.Mechanical() {
			summary.OpenDay = &OpenDay{p.date, p.wakeNet, ratio(p.wakeNet, meta.Judge.RUSD)}
		}
	}
	summary.Status, summary.Reasons = p.status()
	summary.Trust, summary.ReadsSideData = p.origin.trust(meta), p.origin.readsSideData
	return summary, p.identify(summary)
}

func (p *Projector) identify(summary *Summary) (err error) {
	if summary.EntrantID, err = p.meta.EntrantID(); err != nil {
		return err
	}
	if summary.ConfigID, err = p.meta.Config.ID(); err != nil || !p.settled {
		return err
	}
	ids := make([]canon.Hash, len(p.tapes))
	for i, tape := range p.tapes {
		ids[i] = tape.ID
	}
	if summary.History != nil {
		ids = append(ids, summary.History.ID)
	}
	summary.RunID = p.chain.Head
	summary.CellKey, err = p.meta.CellKey(ids)
	return err
}

// Blotter returns the result so far. Later batches do not change it.
func (p *Projector) Blotter() (*Blotter, error) {
	packed, err := p.PackedBlotter()
	if err != nil {
		return nil, err
	}
	return packed.Unpacked(), nil
}

// PackedBlotter is Blotter for a run of any size. Its Fills and RoundTrips are nil: read them with
// FillRows and RoundTripRows, and encode it with JSON or WriteJSON.
func (p *Projector) PackedBlotter() (*Blotter, error) {
	if p.fills.counting {
		return nil, errors.New("the projector has kept only a summary")
	}
	summary, err := p.Summary()
	if err != nil {
		return nil, err
	}
	var sums checked
	blotter := &Blotter{
		Summary: *summary, Plan: p.meta.Plan, packed: &packedLists{p.fills.snapshot(), p.book.roundTrips(&sums)},
		Positions: p.book.positions(&sums),
		Plans:     slices.Clone(p.activity.plans), Wakes: slices.Clone(p.activity.wakes),
		Notices: slices.Clone(p.activity.notices), Debrief: p.activity.debrief, Adjustments: slices.Clip(p.corporate.adjustments),
	}
	for trip := range blotter.RoundTripRows().All() {
		plan := &blotter.Plans[p.activity.planIndex[trip.Plan]]
		plan.Net = sums.add(plan.Net, trip.Net)
	}
	if sums.overflowed {
		return nil, fmt.Errorf("value the round trips: %w", fixed.ErrOverflow)
	}
	return blotter, nil
}
