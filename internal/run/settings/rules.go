package settings

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/sim/rules"
)

// Rules holds the settings under which any agent is graded. Each sets the rule of its name in a
// bus.Judge, whose field has the limits. They are set in order, so an amount in R follows r-usd.
type Rules struct {
	RUSD              *Dollars       `json:"rUsd,omitzero" name:"r-usd" placeholder:"100000" help:"The size of 1R, the unit of budgets and results, in dollars."`
	Fill              string         `json:"fill,omitzero" placeholder:"MODEL" help:"The fill model: strict-cross-v1 (the default) or maker-fair-v1."`
	FeeShare          *Dollars       `json:"feeShare,omitzero" placeholder:"0.005" help:"The fee for each share filled."`
	FeeContract       *Dollars       `json:"feeContract,omitzero" placeholder:"0.65" help:"The fee for each option contract filled."`
	FeeFuture         *Dollars       `json:"feeFuture,omitzero" placeholder:"2.25" help:"The fee for each futures contract filled."`
	FeeRate           *fixed.Rate    `json:"feeRate,omitzero" placeholder:"0.1%" help:"The fee on the value of crypto filled."`
	FeeMin            *Dollars       `json:"feeMin,omitzero" placeholder:"0" help:"The least fee for each order that fills."`
	Capital           *Dollars       `json:"capital,omitzero" placeholder:"DOLLARS" help:"The equity at the start. 1R by default."`
	Account           string         `json:"account,omitzero" placeholder:"cash|margin" help:"cash (the default) allows only bounded risk; margin also allows shorts, futures and leverage."`
	Leverage          *float64       `json:"leverage,omitzero" placeholder:"4" help:"Under margin, shares and crypto tie up their value over this: 4 and 1 by default."`
	OvernightLeverage *float64       `json:"overnightLeverage,omitzero" placeholder:"2" help:"Under margin, shares beyond this many times the equity are cut at the close."`
	BorrowRate        *fixed.Rate    `json:"borrowRate,omitzero" placeholder:"0.5%" help:"The cost a year of holding shares or crypto short overnight."`
	MarginRate        *fixed.Rate    `json:"marginRate,omitzero" placeholder:"6%" help:"The interest a year on cash that is borrowed overnight."`
	OrderLatency      *Duration      `json:"orderLatency,omitzero" placeholder:"50ms" help:"How long an order, a new price or a cancel takes to reach the market."`
	MaxParticipation  *Participation `json:"maxParticipation,omitzero" placeholder:"10%" help:"The most of a bar's volume that may fill, or none for no limit."`
	HalfSpread        *Spread        `json:"halfSpread,omitzero" placeholder:"0.01" help:"Half of the spread assumed for a share without quotes, in dollars or as in 2bp."`
	HalfSpreadOption  *fixed.Rate    `json:"halfSpreadOption,omitzero" placeholder:"3%" help:"The same for an option, as a part of its price. It is at least one tick."`
	DayLoss           *Loss          `json:"dayLoss,omitzero" placeholder:"1R" help:"The loss at which entries stop for the day, in R or dollars."`
	WakeEvery         *Duration      `json:"wakeEvery,omitzero" placeholder:"30m" help:"Wake the agent at this cadence from the open; 0 for never."`
	WakeAt            []Clock        `json:"wakeAt,omitempty" placeholder:"HH:MM" help:"Also wake it at these times of the session's clock."`
	Staleness         *Duration      `json:"staleness,omitzero" placeholder:"60m" help:"Wake it when it has not looked for this long."`
	MaxWakes          *int64         `json:"maxWakes,omitzero" placeholder:"64" help:"The most wakes in a day. The default rises to fit --wake-every."`
	MinWakeSpacing    *Duration      `json:"minWakeSpacing,omitzero" placeholder:"1m" help:"Fold wakes that are closer than this."`
	Instruments       []string       `json:"instruments,omitempty" placeholder:"SYMBOL" help:"The tickers and option roots that may be traded. All by default."`
}

// errNoInstruments refuses an empty list, which would otherwise allow everything.
var errNoInstruments = errors.New("the list is empty; name a symbol, or leave it out to allow all")

// Judge returns the rules as they were given, with the default for each that is unset.
func (r Rules) Judge() (bus.Judge, error) {
	if r.Instruments != nil && len(r.Instruments) == 0 {
		return bus.Judge{}, fmt.Errorf("instruments: %w", errNoInstruments)
	}
	judge := r.LayOver(bus.DefaultJudge())
	switch {
	case r.Capital != nil && *r.Capital == 0:
		return judge, errkind.Errorf("--capital: give more than $0, or leave it out for 1R")
	case r.Leverage != nil && judge.Account != bus.MarginAccount:
		return judge, errkind.Errorf("--leverage does nothing in a cash account; add --account margin")
	}
	if r.MaxWakes == nil {
		judge.Wakes.MaxPerDay = roomForSchedule(judge.Wakes)
	}
	if r.DayLoss == nil {
		judge.DayLoss = judge.RUSD
	} else if r.DayLoss.inR && judge.RUSD > 0 {
		given := fmt.Sprintf("%sR, with 1R at $%s,", fixed.Money(r.DayLoss.millionths), judge.RUSD)
		return judge, rules.Named("day-loss").CheckAs(&judge, given)
	}
	return judge, nil
}

// roomForSchedule raises the default budget of wakes so that a set schedule cannot use it up. The rules
// are fixed before any tape is read, so it is for the longest session, and leaves the agent some wakes of its own.
func roomForSchedule(policy bus.WakePolicy) int {
	const dayMs, ownWakes, mostWakes = 24 * 60 * 60 * 1000, 16, 86_400
	scheduled := len(policy.At)
	if policy.EveryMs > 0 {
		scheduled += int(dayMs / max(policy.EveryMs, policy.MinSpacingMs))
	}
	return min(max(policy.MaxPerDay, scheduled+ownWakes), mostWakes)
}

// LayOver returns the judge with each rule that was given in place of its own.
func (r Rules) LayOver(judge bus.Judge) bus.Judge {
	for _, key := range keysOf(&r) {
		if key.given() {
			assign(rules.Named(errkind.SettingName(key.name)).In(&judge), reflect.Indirect(key.value), &judge)
		}
	}
	if r.HalfSpread != nil {
		judge.HalfSpreadRate = r.HalfSpread.rate
	}
	return judge
}

// quantity is a value that a Judge holds in another unit.
type quantity interface{ inJudge(*bus.Judge) int64 }

func assign(field, value reflect.Value, judge *bus.Judge) {
	if field.Kind() == reflect.Pointer {
		field.Set(reflect.New(field.Type().Elem()))
		field = field.Elem()
	}
	if amount, ok := value.Interface().(quantity); ok {
		field.SetInt(amount.inJudge(judge))
		return
	}
	if field.Kind() != reflect.Slice {
		field.Set(value.Convert(field.Type()))
		return
	}
	field.Set(reflect.MakeSlice(field.Type(), value.Len(), value.Len()))
	for i := range value.Len() {
		assign(field.Index(i), value.Index(i), judge)
	}
}
