package market

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"sort"
	"time"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/sim/lang"
)

// Binding says what an expression's series are of.
type Binding struct {
	// Book is the underlying of the series that name no symbol. It may be nil.
	Book *Book
	// AsOf is the time by which the symbols must have appeared.
	AsOf       fixed.Time
	History    *History
	PriorClose func(symbol string) (fixed.Price, bool)
}

// Curve returns an expression that is OnMarket, as all runs share it. It is nil until each
// underlying that it reads has appeared and, if it looks at earlier sessions, has had a price.
func (d *Day) Curve(x *lang.Expr, binding Binding) Curve {
	f := d.bind(x, binding)
	if f == nil {
		return nil
	}
	return session{today: d, history: binding.History, date: d.Date}.curve(f)
}

// NextOpening returns the first time after t in the window at which an underlying has its first price, or fixed.Never.
func (d *Day) NextOpening(t fixed.Time) fixed.Time {
	if next := sort.Search(len(d.opened), func(i int) bool { return d.opened[i].opening.TS > t }); next < len(d.opened) {
		return d.opened[next].opening.TS
	}
	return fixed.Never
}

// formula is an expression with today's books in place of its symbols.
type formula struct {
	*lang.Expr
	args []*formula
	// books holds each underlying that the formula reads, once.
	books []*Book
	// priorClose is today's, in an OpPriorClose.
	priorClose Ratio
	// key is equal for formulas that mean the same, on any day.
	key [sha256.Size]byte
	// curves are those that rest on the history that it was bound with, once one has been asked for.
	curves *curvesByAge
}

func (d *Day) bind(x *lang.Expr, b Binding) *formula {
	switch x.Op {
	case lang.OpLet:
		return d.bind(x.Args[0], b)
	case lang.OpOf:
		b.Book = d.Underlying(x.Text, b.AsOf)
		return d.bind(x.Args[0], b)
	}
	f := &formula{Expr: x}
	for _, arg := range x.Args {
		bound := d.bind(arg, b)
		if bound == nil {
			return nil
		}
		f.args = append(f.args, bound)
		for _, book := range bound.books {
			if !slices.Contains(f.books, book) {
				f.books = append(f.books, book)
			}
		}
	}
	if len(x.Args) == 0 && x.Op != lang.OpConstant {
		if b.Book == nil {
			return nil
		}
		f.books = []*Book{b.Book}
	}
	if x.Reads.Any(lang.ReadsPast|lang.ReadsPriorClose) && slices.ContainsFunc(f.books, func(book *Book) bool { return book.opening.TS == 0 || book.opening.TS > b.AsOf }) {
		return nil
	}
	if x.Op == lang.OpPriorClose {
		if price, known := b.PriorClose(b.Book.Symbol); known {
			f.priorClose = Millionths(price)
		}
	}
	f.identify()
	return f
}

func (f *formula) identify() {
	text := make([]byte, 0, 256)
	for _, n := range [...]int64{
		int64(f.Op), int64(f.Part), int64(f.Count.Value), int64(f.Factor.Value), int64(f.Length.Value), int64(f.From.Value), int64(f.To.Value),
		f.Amount.N, f.Value.Den, f.priorClose.Num, int64(len(f.args)),
	} {
		text = binary.AppendVarint(text, n)
	}
	for _, arg := range f.args {
		text = append(text, arg.key[:]...)
	}
	text = append(append(append(text, f.Name...), 0), f.Text...)
	for _, book := range f.books {
		text = append(append(text, 0), book.Symbol...)
	}
	f.key = sha256.Sum256(text)
}

// local reports whether the formula's values in a session depend on one book of that session alone.
func (f *formula) local() bool {
	return len(f.books) == 1 && !f.Reads.Any(lang.ReadsPast|lang.ReadsPriorClose)
}

// session is today, or one of the sessions in today's history. A formula has a curve in each, and
// the curve of one that reaches back starts from the session before.
type session struct {
	today   *Day
	history *History
	date    instrument.Date
}

type curveKey struct {
	formula [sha256.Size]byte
	history *History
}

// curvesByAge holds a formula's curves by the days from their session to today.
type curvesByAge []Curve

func (s session) isToday() bool { return s.date == s.today.Date }

// earlier returns the place of an earlier session in a book's history, or else that of the next one.
func (s session) earlier(book *Book) (line []Earlier, place int, found bool) {
	line = s.history.Of(book)
	place = sort.Search(len(line), func(i int) bool { return line[i].Date >= s.date })
	return line, place, place < len(line) && line[place].Date == s.date
}

// whole returns an earlier session of one of today's books, or nil.
func (s session) whole(book *Book) *Earlier {
	if line, place, found := s.earlier(book); found {
		return &line[place]
	}
	return nil
}

// book returns this session's book for one of today's, or nil if there is no tape of it.
func (s session) book(todays *Book) *Book {
	if s.isToday() {
		return todays
	}
	if whole := s.whole(todays); whole != nil {
		return whole.Book
	}
	return nil
}

// day returns the session as a tape of one of the formula's books has it, or nil.
func (s session) day(f *formula) *Day {
	for _, todays := range f.books {
		if book := s.book(todays); book != nil {
			return book.day
		}
	}
	return nil
}

// before returns the last session before this one that any of the formula's books had.
func (s session) before(f *formula) (previous session, found bool) {
	previous = s
	for _, book := range f.books {
		if line, place, _ := s.earlier(book); place > 0 && (!found || line[place-1].Date > previous.date) {
			previous.date, found = line[place-1].Date, true
		}
	}
	return previous, found
}

func (s session) curve(f *formula) Curve {
	if f.Op == lang.OpConstant {
		return constantCurve(f.Value)
	}
	var curves *curvesByAge
	if s.isToday() && !f.Reads.Any(lang.ReadsPast) {
		curves = s.today.curvesOf(curveKey{formula: f.key})
	} else {
		if f.curves == nil {
			f.curves = s.today.curvesOf(curveKey{f.key, s.history})
		}
		curves = f.curves
	}
	age := int(s.today.Date - s.date)
	if age >= len(*curves) {
		*curves = append(*curves, make(curvesByAge, age+1-len(*curves))...)
	}
	if (*curves)[age] == nil {
		curve := s.build(f) // which may lengthen the list
		(*curves)[age] = curve
	}
	return (*curves)[age]
}

func (d *Day) curvesOf(key curveKey) *curvesByAge {
	curves := d.curves[key]
	if curves == nil {
		if curves = new(curvesByAge); d.curves == nil {
			d.curves = map[curveKey]*curvesByAge{}
		}
		d.curves[key] = curves
	}
	return curves
}

func (s session) build(f *formula) Curve {
	switch {
	case f.Apply != nil:
		return s.pointwise(f)
	case f.Start != nil:
		return s.moving(f)
	case f.Op == lang.OpAt:
		return s.valueAt(f)
	case f.Op == lang.OpTypical:
		return s.typical(f)
	case f.Op == lang.OpPriorClose:
		return constantCurve(s.priorClose(f))
	}
	return &sessionCurve{f: f, key: f.seriesKey(), book: s.book(f.books[0]), whole: s.whole(f.books[0])}
}

func (s session) priorClose(f *formula) Ratio {
	if s.isToday() {
		return f.priorClose
	}
	if line, place, found := s.earlier(f.books[0]); found && place > 0 {
		return Millionths(line[place-1].Candle.Close)
	}
	return Unknown
}

var seriesKinds = map[lang.Op]SeriesKind{
	lang.OpSpot: Spot, lang.OpOpen: Open, lang.OpHOD: HOD, lang.OpLOD: LOD, lang.OpVWAP: VWAP, lang.OpVolume: Volume,
	lang.OpVelocity: Velocity, lang.OpHigh: RangeHigh, lang.OpLow: RangeLow,
}

func (f *formula) seriesKey() SeriesKey {
	key := SeriesKey{Kind: seriesKinds[f.Op], Length: f.Length.Value, From: f.From.Value, To: f.To.Value}
	switch {
	case f.Op == lang.OpPercentile:
		return SeriesKey{Kind: VelocityPercentile, Count: int(f.Amount.N), Length: f.args[0].Length.Value}
	case key.Kind == RangeHigh && key.Length != 0:
		key.Kind = RecentHigh
	case key.Kind == RangeLow && key.Length != 0:
		key.Kind = RecentLow
	}
	return key
}

// minutesIn counts the whole minutes of a session.
func minutesIn(day *Day) int { return int(day.Close.Sub(day.Open) / time.Minute) }
