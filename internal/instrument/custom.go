package instrument

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/windhover-sim/windhover/fixed"
)

// SessionSpec is a session as a user describes it.
type SessionSpec struct {
	Zone, Hours, Days string
	Holidays          []string
	// EarlyCloses gives a short day's closing time, by date.
	EarlyCloses map[string]string
}

// AddSession adds a calendar. Holidays and early closes alone amend a built-in one.
func (c *Catalog) AddSession(name string, spec SessionSpec) (err error) {
	name = strings.ToLower(name)
	base := builtInCalendars[name]
	switch {
	case base != nil && spec.Zone+spec.Hours+spec.Days != "":
		return errors.New("a built-in session takes only holidays and early_closes: give one with other hours another name")
	case base == nil && (spec.Zone == "" || spec.Hours == ""):
		return errors.New("a session needs a zone and hours, as in {zone: Asia/Kolkata, hours: 09:15-15:30}")
	case base == nil:
		hours, err := NewHours(name, spec.Zone, spec.Hours, cmp.Or(Week(strings.ToLower(spec.Days)), MondayToFriday))
		if _, unknown := loadZone(spec.Zone); err != nil || unknown != nil {
			return cmp.Or(unknown, err)
		}
		base = plainCalendar(hours)
	}
	closures, early := slices.Clone(base.closures()), map[Date]time.Duration{}
	for _, text := range spec.Holidays {
		date, err := parseDate(text)
		if err != nil {
			return err
		}
		if base.Week.has(date) {
			closures = append(closures, date)
		}
	}
	for _, text := range slices.Sorted(maps.Keys(spec.EarlyCloses)) { //nolint:forbidigo // sorted
		date, err := parseDate(text)
		if err != nil {
			return err
		}
		clock, ok := ParseClock(spec.EarlyCloses[text])
		if early[date] = clock; !ok || !base.Holds(clock) || clock == 0 || clock == base.OpenClock || base.Overnight() && clock > base.OpenClock {
			return fmt.Errorf("%.40q is no time for an early close on %s: give one of that day within %s", spec.EarlyCloses[text], date, base.Span())
		}
	}
	slices.Sort(closures)
	closures = slices.Compact(closures)
	set(&c.calendars, name, &Calendar{
		Hours: base.Hours, closures: func() []Date { return closures },
		earlyClose: func(date Date) time.Duration { return cmp.Or(early[date], base.earlyClose(date)) },
	})
	return nil
}

func parseDate(text string) (date Date, err error) {
	if date.UnmarshalText([]byte(text)) != nil {
		return 0, fmt.Errorf("%.40q is not a date: write it as 2024-06-17", text)
	}
	return date, nil
}

func set[K comparable, V any](table *map[K]V, key K, value V) {
	if *table == nil {
		*table = map[K]V{}
	}
	(*table)[key] = value
}

// Spec is the terms of a ticker, a pair or a root as a user gives them. What is empty has its usual value.
type Spec struct {
	Session, Currency, Tick, Multiplier, Step string
	// A future's. LastDay names a rule, and LastDays gives the date for a contract month such as Z24.
	Margin, LastDay string
	LastDays        map[string]string
	// An option's. Settlement is am or pm.
	Underlying, Settlement, Opening string
}

// AnyTicker stands for every share that has no terms of its own.
const AnyTicker = "*"

// Add adds terms, or amends built-in ones. It follows AddSession.
func (c *Catalog) Add(kind Kind, name string, spec Spec) error {
	name = strings.TrimPrefix(strings.ToUpper(name), "^")
	p := product{calendar: c.usualCalendar(kind), terms: shareTerms}
	switch pair, _, isPair := parsePair(name); {
	case checkTicker(name, name) != nil && (name != AnyTicker || kind != Share):
		return checkTicker(name, name)
	case kind != Future && spec.Margin+spec.LastDay != "" || kind != Future && spec.LastDays != nil:
		return errors.New("only a future has a margin and a last day")
	case kind != Option && spec.Underlying+spec.Settlement+spec.Opening != "":
		return errors.New("only an option has an underlying, a settlement and an opening value")
	case kind == Crypto && isPair:
		name, p.terms = pair.Symbol, pair.Terms
	case kind == Crypto:
		p.terms = Terms{Ticks: cryptoTicks, Multiplier: fixed.QtyScale, Step: cheapCoinStep, Currency: USD}
	case kind == Option:
		p.terms = Terms{Currency: USD} // the rest is as the symbol implies
	case kind == Future && builtIn()[name] != nil:
		p = *builtIn()[name]
		p.calendar = c.usualCalendar(kind)
	case kind == Future && (spec.Tick == "" || spec.Multiplier == "" || spec.Margin == ""):
		return errors.New("a future needs a tick, a multiplier and a margin")
	}
	if c.products[productKey{kind, name}] != nil {
		return errors.New("its terms are given twice: keep one")
	}
	if err := cmp.Or(c.amend(&p, spec), p.amendFuture(spec), p.amendOption(spec)); err != nil {
		return err
	}
	if kind == Option && isAdjusted(name) && !isMini(name) && spec.Multiplier == "" {
		return errors.New("an adjusted root needs the multiplier, and the underlying, of what it delivers")
	}
	if underlying := cmp.Or(p.underlying, UnderlyingOf(name)); p.terms.Opening != "" {
		set(&c.openings, underlying, append(c.openings[underlying], p.terms.Opening))
	}
	set(&c.products, productKey{kind, name}, &p)
	return nil
}

func (c *Catalog) amend(p *product, spec Spec) (err error) {
	t := &p.terms
	if spec.Session != "" {
		if p.calendar, err = c.Calendar(spec.Session); err != nil {
			return err
		}
		if builtInCalendars[p.calendar.Name] == nil && spec.Currency == "" {
			return errors.New("give its currency too, as in currency: EUR")
		}
	}
	if spec.Currency != "" {
		if t.Currency = strings.ToUpper(spec.Currency); !isWord(t.Currency, "") || len(t.Currency) > MaxTickerLength {
			return fmt.Errorf("%.40q is not a currency: give a code such as EUR", spec.Currency)
		}
		if slices.Contains(stablecoins, t.Currency) {
			t.Currency = USD
		}
	}
	if spec.Tick != "" {
		if t.Ticks, err = ParseTicks(spec.Tick); err != nil {
			return err
		}
		p.tickChanges = nil
	}
	for _, size := range []struct {
		name, text string
		value      *int64
	}{{"multiplier", spec.Multiplier, &t.Multiplier}, {"step", spec.Step, &t.Step}} {
		if value, ok := exactDecimal(size.text, fixed.QtyPlaces); ok && value > 0 {
			*size.value = value
		} else if size.text != "" {
			return fmt.Errorf("%.40q is not a %s: give a number above zero, of up to eight decimals", size.text, size.name)
		}
	}
	return (&Terms{Multiplier: cmp.Or(t.Multiplier, 100*fixed.QtyScale), Step: cmp.Or(t.Step, fixed.QtyScale)}).checkSizes()
}

func (p *product) amendFuture(spec Spec) error {
	if spec.Margin != "" {
		margin, ok := exactDecimal(spec.Margin, fixed.Places)
		if p.terms.Margin, p.margins = fixed.Money(margin), nil; !ok || margin <= 0 {
			return fmt.Errorf("%.40q is not a margin: give the amount that one contract ties up, as in 12000", spec.Margin)
		}
	}
	rule, calendar := p.lastDay, p.calendar
	switch strings.ToLower(spec.LastDay) {
	case "":
	case "third-friday":
		rule = func(year int, month time.Month) Date { return calendar.onOrBefore(thirdFriday(year, month)) }
	case "month-end":
		rule = func(year int, month time.Month) Date { return calendar.onOrBefore(NewDate(year, month+1, 0)) }
	default:
		return fmt.Errorf("%.40q is not a rule for the last day: use third-friday or month-end, or list the dates under last_days", spec.LastDay)
	}
	listed := map[Date]Date{}                                      // by the first of the contract month
	for _, code := range slices.Sorted(maps.Keys(spec.LastDays)) { //nolint:forbidigo // sorted
		name, _, ok := parseFuture("X" + strings.ToUpper(code))
		year, err := name.fullYear(0)
		if !ok || name.root != "X" || name.month == 0 || err != nil {
			return fmt.Errorf("%.40q is not a contract month: write one as Z24", code)
		}
		if listed[NewDate(year, name.month, 1)], err = parseDate(spec.LastDays[code]); err != nil {
			return err
		}
	}
	p.lastDay = func(year int, month time.Month) Date {
		if date := listed[NewDate(year, month, 1)]; date != 0 || rule == nil {
			return date
		}
		return rule(year, month)
	}
	return nil
}

func (p *product) amendOption(spec Spec) error {
	p.underlying, p.terms.Opening = strings.ToUpper(spec.Underlying), strings.ToUpper(spec.Opening)
	for _, ticker := range []string{p.underlying, p.terms.Opening} {
		if err := checkTicker(ticker, ticker); ticker != "" && err != nil {
			return err
		}
	}
	if p.settlement = strings.ToLower(spec.Settlement); p.settlement != "" && p.settlement != "am" && p.settlement != "pm" {
		return fmt.Errorf("%.40q is not a settlement: use am or pm", spec.Settlement)
	}
	return nil
}
