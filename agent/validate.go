package agent

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/windhover-sim/windhover/fixed"
)

// Limits on one turn.
const (
	MaxActions   = 64
	MaxTurnBytes = 256 << 10 // all of its text together
	MaxNameBytes = 256       // a wake's reason, a ref, an instrument or a price
	MaxWeights   = 1000      // in one target
	// MaxWeight is the highest leverage that any account has.
	MaxWeight = 100
)

// Validate checks the turn's shape. Whether its actions can be carried out is for the engine to say.
func (t Turn) Validate() error {
	if len(t.Actions) > MaxActions {
		return fmt.Errorf("the turn has %d actions; the limit is %d", len(t.Actions), MaxActions)
	}
	size := len(t.Journal)
	for i, action := range t.Actions {
		if err := action.Validate(); err != nil {
			return fmt.Errorf("action[%d] %w", i, err)
		}
		size += len(action.Document) + len(action.Note) + len(action.Reason) + len(action.View)
		for symbol := range action.Weights {
			size += len(symbol)
		}
	}
	if size > MaxTurnBytes {
		return fmt.Errorf("the turn holds more than %d KiB of text", MaxTurnBytes>>10)
	}
	return nil
}

// Validate checks that the action has the fields that its kind needs.
func (a Action) Validate() error {
	var err error
	switch a.Kind {
	case KindSupersede:
		err = require(a.Document != "", `needs a "document"; to withdraw every plan, use standDown`)
	case KindScheduleWake:
		err = require(a.At != nil, `needs "at", such as {"kind":"inMinutes","minutes":15}`)
	case KindPlaceOrder:
		err = a.Order.validate()
	case KindTarget:
		err = validateWeights(a.Weights)
	case KindCancelOrder:
		err = require(a.Ref != "", `needs the "ref" of a resting order`)
	case KindFlatten:
		err = require(a.Instrument != "", `needs an "instrument"`)
	case KindStandDown:
	default:
		return fmt.Errorf("has the unknown kind %.40q; use supersede, scheduleWake, placeOrder, target, cancelOrder, flatten or standDown", a.Kind)
	}
	if err == nil && a.longestName() > MaxNameBytes {
		err = fmt.Errorf("has a reason, ref, instrument, time or price longer than %d bytes", MaxNameBytes)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", a.Kind, err)
	}
	return nil
}

func (a Action) longestName() int {
	longest := max(len(a.Ref), len(a.Instrument))
	if a.At != nil {
		longest = max(longest, len(a.Reason), len(a.At.Kind), len(a.At.ClockET))
	}
	if o := a.Order; o != nil {
		longest = max(longest, len(o.Instrument), len(o.Price), len(o.Right), len(o.Side))
	}
	for symbol := range a.Weights {
		longest = max(longest, len(symbol))
	}
	return longest
}

func validateWeights(weights map[string]float64) error {
	if len(weights) == 0 || len(weights) > MaxWeights {
		return fmt.Errorf(`needs "weights" for 1 to %d symbols, such as {"XYZ":0.5}`, MaxWeights)
	}
	for symbol, weight := range weights {
		if symbol == "" || !(math.Abs(weight) <= MaxWeight) {
			return fmt.Errorf(`each of "weights" needs a symbol, and a part of the equity from -%d to %d, where 0.5 is half`, MaxWeight, MaxWeight)
		}
	}
	return nil
}

func (o *OrderIntent) validate() error {
	if o == nil {
		return errors.New(`needs an "order"`)
	}
	return inOneLine(
		require(o.Side == Buy || o.Side == Sell || o.Side == Short, `"side" must be "buy", "sell" or "short"`),
		require(o.Instrument != "", `needs an "instrument"`),
		o.validateSize(),
		require(o.Price != "", `needs a "price", such as "ask+2c" or "market"`),
		require((o.Strike != 0) == (o.Right != ""), `an option needs both "strike" and "right", and shares need neither`),
		require(o.Right == "" || o.Right == "C" || o.Right == "P", `"right" must be "C" or "P"`),
		require(o.Strike >= 0, `"strike" must be positive`),
		require(o.DTE == nil || o.Right != "" && *o.DTE >= 0 && *o.DTE <= 2000, `"dte" is for options only, and runs from 0 to 2000`),
	)
}

func (o *OrderIntent) validateSize() error {
	switch {
	case o.Value == 0:
		return require(o.Qty > 0 && o.Qty <= fixed.MaxQty, `"qty" must be a positive number, at most a trillion, unless "value" gives the size in dollars`)
	case o.Qty != 0:
		return errors.New(`give "qty" or "value", not both`)
	}
	return require(o.Value > 0, `"value" must be a positive number of dollars`)
}

// inOneLine joins the faults that are not nil.
func inOneLine(faults ...error) error {
	if joined := errors.Join(faults...); joined != nil {
		return errors.New(strings.ReplaceAll(joined.Error(), "\n", "; "))
	}
	return nil
}

func require(ok bool, complaint string) error {
	if ok {
		return nil
	}
	return errors.New(complaint)
}
