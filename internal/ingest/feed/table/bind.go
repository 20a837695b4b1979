package table

import (
	"cmp"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/ingest/feed"
	"github.com/windhover-sim/windhover/internal/ingest/feed/notation"
	"github.com/windhover-sim/windhover/internal/instrument"
)

const namesWanted = "ts, symbol and then bid,ask,bid_size,ask_size or price,size or open,high,low,close,volume (or, for side data, text or name,value)"

// binder makes tables of one input.
type binder struct {
	*Catalog
	in     *feed.Input
	mapped []mapping
}

func (c *Catalog) binder(in *feed.Input) (*binder, error) {
	mapped, err := parseMap(in.Map)
	return &binder{c, in, mapped}, err
}

// Bind works out what named columns hold, with the help of the first rows as text.
func (c *Catalog) Bind(in *feed.Input, names []string, sample [][]string) (*Table, error) {
	b, err := c.binder(in)
	if err != nil {
		return nil, err
	}
	t := b.bind(names, sample)
	if !t.isMarketData() {
		return nil, t.notMarketData()
	}
	return t, t.settle()
}

// bind gives each field its best column: the user's, then the vendor's, then a common one.
func (b *binder) bind(names []string, sample [][]string) *Table {
	t := &Table{Fields: make([]feed.Field, len(names)), in: b.in, catalog: b.Catalog, mapped: b.mapped, names: names, sample: sample}
	own, tickers := splitTickers(names)
	for _, name := range own {
		if name == "T" && slices.Contains(names, "t") {
			name = "ticker"
		}
		t.keys = append(t.keys, notation.Key(name))
	}
	t.Vendor = b.vendorOf(t.keys, b.in.Format)
	for i, key := range t.keys {
		t.keys[i] = withoutUnit(key)
	}
	for _, mapped := range b.mapped {
		if column := mapped.find(names); column >= 0 {
			t.Fields[column] = mapped.field
		}
	}
	t.assign(t.Fields, t.Columns)
	for field, keys := range commonNames {
		if t.Columns[feed.Field(field)] != "-" {
			t.assignField(t.Fields, feed.Field(field), keys)
		}
	}
	t.fillGaps()
	t.addTickers(tickers)
	t.bindSide()
	t.addOthers()
	return t
}

// withoutUnit takes the zone or unit off a name such as "Time (UTC)" or "price_usd". A volume in dollars is no count, and keeps its.
func withoutUnit(key string) string {
	if key == "gmttime" || key == "utctime" || key == "localtime" {
		return "time"
	}
	for _, name := range []string{"timestamp", "datetime", "time", "date", "ts"} {
		if unit, ok := strings.CutPrefix(key, name); ok && slices.Contains([]string{"utc", "gmt", "et", "est", "edt", "ny", "s", "ms", "us", "ns"}, unit) {
			return name
		}
	}
	if strings.HasPrefix(key, "vol") || key == "sizeusd" {
		return key
	}
	return strings.TrimSuffix(key, "usd")
}

func (t *Table) assign(fields []feed.Field, columns Columns) {
	for field := range feed.FieldCount {
		t.assignField(fields, field, columns[field])
	}
}

func (t *Table) assignField(fields []feed.Field, field feed.Field, keys string) {
	for key := range strings.FieldsSeq(keys) {
		column := slices.Index(t.keys, key)
		if column >= 0 && fields[column] == feed.Ignored && (field == feed.MoreConditions || !slices.Contains(fields, field)) {
			fields[column] = field
		}
	}
}

// fillGaps places the columns whose meaning depends on what others there are.
func (t *Table) fillGaps() {
	// The user reads one price as a trade, unless other rows of the table are bars.
	if t.Has(feed.Price) && t.maps(feed.Price) && !t.maps(feed.Close) && (!t.Has(feed.Close) || len(t.Cells(feed.Price)) == t.pricedRows()) {
		for _, field := range []feed.Field{feed.Open, feed.High, feed.Low, feed.Close} {
			t.move(field, feed.Ignored)
		}
	}
	if t.Has(feed.Open) {
		t.assignField(t.Fields, feed.Close, "last latest closelast lastprice")
	} else if !t.Has(feed.Bid) && !t.Has(feed.Ask) {
		t.assignField(t.Fields, feed.Price, "last lastprice")
	}
	if t.Has(feed.Strike) && t.Has(feed.Expiry) {
		t.assignField(t.Fields, feed.Right, "type cp")
		t.assignField(t.Fields, feed.Symbol, "underlying underlyingsymbol")
		if t.Has(feed.Root) {
			t.move(feed.Symbol, feed.Ignored)
		} else {
			t.move(feed.Symbol, feed.Root)
		}
	} else {
		if !t.Has(feed.Symbol) {
			t.move(feed.Root, feed.Symbol)
		}
		for _, field := range []feed.Field{feed.Root, feed.Expiry, feed.Strike, feed.Right} {
			t.move(field, feed.Ignored)
		}
	}
	if !t.Has(feed.Time) {
		t.move(feed.Day, feed.Time)
	}
	// A data frame's index has no name, or that of a level of its columns.
	for column := 0; column < len(t.keys) && !t.Has(feed.Time) && column < 4; column++ {
		key := t.keys[column]
		unnamed := key == "" || key == "unnamed0" || key == "index" || key == "indexlevel0" || key == "price" && column == 0 && t.Has(feed.Close)
		if unnamed && All(t.Column(column), isTime) {
			t.Fields[column] = feed.Time
		}
	}
	if column := slices.Index(t.keys, "indexlevel0"); column >= 0 && !t.Has(feed.Time) && All(t.Column(column), isTime) {
		t.Fields[column] = feed.Time // Parquet keeps the index last
	}
}

// maps reports whether the user has given a field its column.
func (t *Table) maps(field feed.Field) bool {
	return slices.ContainsFunc(t.mapped, func(m mapping) bool { return m.field == field })
}

func isTime(cell string) bool { return notation.KindOf(cell) != notation.NoTime }

func (t *Table) move(from, to feed.Field) {
	if column := slices.Index(t.Fields, from); column >= 0 {
		t.Fields[column] = to
	}
}

// addOthers gives a part to each of the vendor's other instruments that has prices.
func (t *Table) addOthers() {
	for _, other := range t.Others {
		fields := slices.Clone(t.Fields)
		for column, field := range fields {
			if field != feed.Time && field != feed.Day {
				fields[column] = feed.Ignored
			}
		}
		if t.assign(fields, other.Columns); hasPrices(fields) {
			other.Later = true
			t.later = append(t.later, Part{other.Part, cellsOf(fields)})
		}
	}
}

func (t *Table) isMarketData() bool {
	return t.Has(feed.Time) && (t.HasPrices() || t.Has(feed.InstrumentID) || t.isSideData())
}

func (t *Table) notMarketData() error {
	if err := t.checkMap(); err != nil {
		return err
	}
	lacking := "prices"
	if !t.Has(feed.Time) {
		lacking = "the time"
	}
	return errkind.Errorf("the format is not recognised, since none of the columns %.200q is known to hold %s: name them %s, "+
		"or say which is which, as in --map ts=When,price=Paid", strings.Join(t.names, ","), lacking, namesWanted)
}

// settle decides all that the names left open.
func (t *Table) settle() error {
	if err := cmp.Or(t.checkMap(), t.checkWidth(), t.checkRepeats(), t.checkBars(), t.checkDaysFigures()); err != nil {
		return err
	}
	if column := slices.Index(t.Fields, feed.Time); column < len(t.names) {
		t.TimeName = t.names[column]
		if key := notation.Key(t.TimeName); strings.Contains(key, "utc") || strings.Contains(key, "gmt") {
			t.Zone = "UTC"
		} else if key == "opentime" {
			t.Stamp = feed.StampOpen
		}
	}
	t.settleClockDigits()
	if t.ClockPlaces == 0 && t.ClockDigits == 0 && All(t.Cells(feed.Time), func(cell string) bool { return notation.KindOf(cell) <= notation.WallTime }) {
		t.move(feed.Day, feed.Ignored)
	}
	t.settleDecimal()
	t.settleDayCounts()
	t.readFileName()
	if t.in.ClosesOnly {
		t.keepCloses()
	} else if t.isSideData() {
		t.Finisher = nil
	} else if err := t.adapt(); err != nil {
		return err
	}
	t.letUserName()
	return cmp.Or(t.settleDateOrder(), t.settleCloses(), t.checkVolume())
}

func (t *Table) adapt() error {
	if t.Adapt != nil {
		if err := t.Adapt(t); err != nil {
			return err
		}
	}
	return t.catalog.Adapt(t)
}

// keepCloses leaves nothing but each row's date, symbol and close.
func (t *Table) keepCloses() {
	isKept := func(field feed.Field) bool {
		return field == feed.Symbol || field == feed.Close || field == feed.Day || field == feed.Time && !t.Has(feed.Day)
	}
	for column, field := range t.Fields {
		if field != feed.Ignored && !isKept(field) {
			t.Fields[column] = feed.Ignored
		}
	}
	for i := range t.later {
		t.later[i].Cells = slices.DeleteFunc(t.later[i].Cells, func(cell Cell) bool { return !isKept(cell.Field) })
	}
	t.Finisher = nil
}

var patterns sync.Map // of *regexp.Regexp, by their text

// MatchName returns the named groups of a pattern in the file's name, or nil.
func (t *Table) MatchName(pattern string) map[string]string {
	return matchGroups(pattern, path.Base(filepath.ToSlash(t.in.Source.Name)))
}

func matchGroups(pattern, text string) map[string]string {
	compiled, known := patterns.Load(pattern)
	if !known {
		compiled, _ = patterns.LoadOrStore(pattern, regexp.MustCompile(pattern))
	}
	expression := compiled.(*regexp.Regexp)
	match := expression.FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	groups := map[string]string{}
	for i, name := range expression.SubexpNames() {
		groups[name] = cmp.Or(groups[name], match[i])
	}
	return groups
}

// readFileName takes the symbol from a file that is named as a vendor names them.
func (t *Table) readFileName() {
	groups := matchGroups(`(?i)(?:^|/)(?:symbol|ticker)=(?P<symbol>[^/]+)/`, filepath.ToSlash(t.in.Source.Name)) // a partitioned data set
	for _, pattern := range append([]string{t.FileName}, t.catalog.FileNames...) {
		if groups == nil && pattern != "" {
			groups = t.MatchName(pattern)
		}
	}
	t.Symbol, _ = url.PathUnescape(groups["symbol"]) // if that fails, it is no symbol
	if t.Symbol != strings.ToUpper(t.Symbol) && slices.Contains(t.catalog.Words, strings.ToLower(t.Symbol)) && groups["interval"] != "" {
		t.Symbol = ""
	}
	if interval, ok := feed.ParseInterval(groups["interval"]); ok {
		t.NamedInterval = interval
	}
}

// letUserName has --symbol come before a lone file's name, unless it is the root of the contract that the name gives.
func (t *Table) letUserName() {
	given := strings.ToUpper(t.in.Symbol)
	isRoot := t.Kind == instrument.Future && strings.HasPrefix(strings.ToUpper(t.Symbol), given)
	if t.Has(feed.Symbol) || t.Has(feed.Root) || given != "" && len(t.in.Source.Siblings()) == 1 && !isRoot {
		t.Symbol = ""
	}
}
