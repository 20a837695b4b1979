package instrument

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/windhover-sim/windhover/fixed"
)

// MaxListingLength bounds the text of one instrument.
const MaxListingLength = 2048

// IsImplied reports whether the instrument is just what ParseSymbol makes of its symbol.
func (i *Instrument) IsImplied() bool {
	switch i.Kind {
	case Share, Index:
		return i.Terms == shareTerms
	case Option:
		return i.Terms == optionTerms(i.Root, i.Expiry) && i.Underlying == UnderlyingOf(i.Root)
	default:
		return false
	}
}

// Listing returns the instrument as a tape lists it: its Spelling if that implies the rest, and otherwise
// its symbol and every term that is not zero, as in "BTCUSD;kind=crypto;tick=0.01;…".
func (i *Instrument) Listing() string {
	if i.IsImplied() {
		return i.Spelling()
	}
	text := i.Symbol
	for _, field := range i.fields() {
		if value := field.spell(); value != "" {
			text += ";" + field.name + "=" + value
		}
	}
	return text
}

// ParseListing reads what Listing wrote, and nothing else.
func ParseListing(text string) (Instrument, error) {
	symbol, rest, stated := strings.Cut(text, ";")
	if !stated {
		return ParseSymbol(text)
	}
	listed := Instrument{Symbol: symbol}
	if option, err := ParseSymbol(symbol); err == nil && option.Kind == Option {
		listed.Expiry, listed.Right, listed.Strike = option.Expiry, option.Right, option.Strike
	}
	fields := listed.fields()
	for pair := range strings.SplitSeq(rest, ";") {
		name, value, _ := strings.Cut(pair, "=")
		at := slices.IndexFunc(fields, func(f listingField) bool { return f.name == name })
		if at < 0 || fields[at].parse(value) != nil {
			return Instrument{}, fmt.Errorf("%.40q is not a term of %.40q", pair, symbol)
		}
	}
	if err := listed.check(); err != nil {
		return Instrument{}, fmt.Errorf("the terms of %.40q are impossible: %w", symbol, err)
	}
	if len(text) > MaxListingLength || listed.Listing() != text {
		return Instrument{}, fmt.Errorf("the terms of %.40q are not in their usual form", symbol)
	}
	return listed, nil
}

// listingField spells a term, as nothing if it is zero, and parses it.
type listingField struct {
	name  string
	spell func() string
	parse func(string) error
}

func field[T comparable](name string, value *T, spell func(T) string, parse func(string) (T, error)) listingField {
	return listingField{name,
		func() string {
			if *value == *new(T) {
				return ""
			}
			return spell(*value)
		},
		func(text string) (err error) {
			*value, err = parse(text)
			return err
		}}
}

func textField[T interface {
	comparable
	fmt.Stringer
}, P interface {
	*T
	UnmarshalText([]byte) error
}](name string, value P) listingField {
	return field(name, value, T.String, func(text string) (parsed T, err error) {
		err = P(&parsed).UnmarshalText([]byte(text))
		return parsed, err
	})
}

func wordField(name string, value *string) listingField {
	return field(name, value, func(word string) string { return word }, func(text string) (string, error) { return text, checkTicker(text, text) })
}

func sizeField(name string, value *int64) listingField {
	return field(name, value, spellSize, func(text string) (int64, error) { return fixed.ParseDecimal(text, fixed.QtyPlaces) })
}

func spellSize(size int64) string { return string(fixed.AppendDecimal(nil, size, fixed.QtyPlaces)) }

// fields are in the order of the tape format.
func (i *Instrument) fields() []listingField {
	t := &i.Terms
	return []listingField{
		textField("kind", &i.Kind), wordField("root", &i.Root), wordField("underlying", &i.Underlying), textField("expiry", &i.Expiry),
		textField("tick", &t.Ticks), sizeField("multiplier", &t.Multiplier), sizeField("step", &t.Step), wordField("currency", &t.Currency),
		textField("margin", &t.Margin), textField("last_day", &t.LastDay), textField("settles", &t.Settles),
		field("holidays", &t.Holidays, strconv.Itoa, strconv.Atoi), field("continuous", &t.Continuous, strconv.Itoa, strconv.Atoi),
		field("am", &t.AM, strconv.FormatBool, strconv.ParseBool), wordField("opening", &t.Opening),
		field("on_future", &t.OnFuture, strconv.FormatBool, strconv.ParseBool), field("unknown", &t.Unknown, strconv.FormatBool, strconv.ParseBool),
	}
}

const largestMultiplier = 1e9

// check refuses terms that the engine could not work with.
func (i *Instrument) check() error {
	t := &i.Terms
	option, _ := ParseSymbol(i.Symbol)
	switch {
	case i.Kind == 0 || (i.Kind == Option) != (option.Kind == Option) || i.Kind != Option && checkTicker(strings.TrimSuffix(i.Symbol, "!"), "") != nil:
		return errors.New("its symbol is not of its kind")
	case i.Kind == Option && (i.Symbol != option.Symbol || i.Root != option.Root || i.Expiry != option.Expiry || i.Underlying == "" || t.Settles == 0):
		return errors.New("an option needs the root and expiry of its symbol, an underlying and a day of settlement")
	case i.Kind == Future && (i.Root == "" || t.Margin <= 0 || (t.Continuous == 0) == (t.LastDay == 0)):
		return errors.New("a future needs a root and a margin, and a contract its last day")
	case i.Kind != Option && i.Underlying != "" || i.Kind != Option && i.Kind != Future && (i.Root != "" || i.Expiry != 0 || t.Settles != 0):
		return errors.New("it has the terms of another kind")
	case t.LastDay > t.Settles || t.Continuous < 0 || t.Continuous > 9 || t.Margin < 0:
		return errors.New("its last day, its place in a series or its margin is out of range")
	case t.Ticks == TickTable{} || t.Currency == "":
		return errors.New("it needs a tick and a currency")
	}
	return t.checkSizes()
}

// checkSizes makes sure that every quantity, and its priced units, have at most eight decimals.
func (t *Terms) checkSizes() error {
	switch units, fits := fixed.MulDiv(t.Multiplier, max(t.Step, 0), fixed.QtyScale); {
	case t.Multiplier <= 0 || t.Multiplier > largestMultiplier*fixed.QtyScale:
		return fmt.Errorf("its multiplier must be above 0 and at most %.0f", largestMultiplier)
	case t.Step <= 0 || t.Step > 1e6*fixed.QtyScale:
		return errors.New("its step must be from 0.00000001 to 1000000")
	case !fits || units != fixed.Scale(t.Multiplier, t.Step, fixed.QtyScale, true):
		return errors.New("its step times its multiplier must have at most eight decimals, and be below 90 billion")
	}
	return nil
}

// MarshalText returns the Listing.
func (i Instrument) MarshalText() ([]byte, error) { return []byte(i.Listing()), nil }

// UnmarshalText is ParseListing.
func (i *Instrument) UnmarshalText(text []byte) (err error) {
	*i, err = ParseListing(string(text))
	return err
}
