// Package table reads rows of named or numbered columns, from delimited text and JSON. It knows no vendor: a Catalog describes those.
package table

import (
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/internal/ingest/feed"
	"github.com/windhover-sim/windhover/internal/instrument"
)

// Columns lists for each field the names of the columns that may hold it, best first, as
// notation.Key spells them and with spaces between. "-" says that no column does.
type Columns map[feed.Field]string

// commonNames are the columns that mean the same in every layout, as in Columns.
var commonNames = [feed.FieldCount]string{
	feed.Bid: "bid bidprice bidpx", feed.Ask: "ask askprice askpx offer", feed.Price: "price tradeprice",
	feed.Open: "open openprice", feed.High: "high highprice", feed.Low: "low lowprice", feed.Close: "close closeprice",
	feed.BidSize: "bidsize bidsz bidqty", feed.AskSize: "asksize asksz askqty offersize",
	feed.Size: "size tradesize quantity qty", feed.Volume: "volume vol",
	feed.Time: "ts timestamp datetime dateandtime time unix unixtimestamp unixtime epoch opentime dt", feed.Day: "date tradedate day", feed.Interval: "interval",
	feed.Symbol: "optionsymbol contractsymbol symbol ticker sym",
	feed.Root:   "root", feed.Expiry: "expiry expiration expirationdate expirydate", feed.Strike: "strike strikeprice", feed.Right: "right optiontype putcall callput",
	feed.VolumeOnly: "volumeonly", feed.ClosingAuction: "closingauction", feed.Suspicious: "suspicious", feed.Beat: "heartbeat",
	feed.Text: "text headline title", feed.SignalName: "name", feed.SignalValue: "value",
}

// Vendor says how one vendor's files are known, and how their columns are read.
type Vendor struct {
	feed.Layout
	// Signatures are sets of column names, spelled as in Columns, any one of which marks a header
	// as this vendor's. A set that starts with ^ is the header's first columns in order.
	Signatures []string
	// Columns come before the common names.
	Columns Columns
	// Right is that of options whose rows give none.
	Right instrument.Right
	// Others are the other instruments that a row speaks of.
	Others []Other
	// FirstWins lets a header repeat a name.
	FirstWins bool
	// FileName is a pattern for names that only this vendor's layout makes sure of. See Catalog.FileNames.
	FileName string
	// Adapt settles what differs between the vendor's files, from a table's first rows.
	Adapt func(*Table) error
}

// Other is a further instrument's share of a row. It has the row's time, and no common names.
type Other struct {
	feed.Part
	Columns Columns
}

// Shape is a layout without a header: the spelling of its first row, and the fields of its cells.
type Shape struct {
	Vendor
	Fits   func(cells []string) bool
	Fields []feed.Field
}

// Catalog is all the layouts that are known.
type Catalog struct {
	// Of Vendors, the first with a signature that fits is taken, or else the last. Shapes too are tried in order.
	Vendors []Vendor
	Shapes  []Shape
	// Wide is the layout of a table that has columns for each of many tickers.
	Wide feed.Layout
	// FileNames are patterns for the names that vendors give files, with the groups symbol and perhaps interval.
	FileNames []string
	// Words are what people call files, which in lower case are taken for no ticker.
	Words []string
	// Adapt follows every vendor's own.
	Adapt func(*Table) error
}

// Names returns what --format may call the layouts.
func (c *Catalog) Names() (names []string) {
	for i := range c.Vendors {
		names = append(names, c.Vendors[i].Name)
	}
	for i := range c.Shapes {
		names = append(names, c.Shapes[i].Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// vendorOf chooses among the vendors that --format names, if it names any.
func (c *Catalog) vendorOf(keys []string, format string) Vendor {
	candidates := c.Vendors
	if isNamed := func(v Vendor) bool { return v.Name == format }; slices.ContainsFunc(candidates, isNamed) {
		candidates = slices.DeleteFunc(slices.Clone(candidates), func(v Vendor) bool { return !isNamed(v) })
	}
	for i := range candidates {
		for _, signature := range candidates[i].Signatures {
			wanted := strings.Fields(strings.TrimPrefix(signature, "^"))
			if signature[0] == '^' && slices.Equal(wanted, keys[:min(len(wanted), len(keys))]) ||
				signature[0] != '^' && All(wanted, func(key string) bool { return slices.Contains(keys, key) }) {
				return candidates[i]
			}
		}
	}
	return candidates[len(candidates)-1]
}

// All reports whether there are values, and each passes the test.
func All[T any](values []T, test func(T) bool) bool {
	return len(values) > 0 && !slices.ContainsFunc(values, func(value T) bool { return !test(value) })
}
