package feed

import (
	"time"

	"github.com/windhover-sim/windhover/internal/ingest/feed/notation"
	"github.com/windhover-sim/windhover/internal/instrument"
)

// Field is what a column holds.
type Field uint8

// The fields. Prices, then the other decimals, are kept together.
const (
	Ignored Field = iota
	Bid
	Ask
	Price
	Open
	High
	Low
	Close
	Strike
	BidSize
	AskSize
	Size
	Volume
	Symbol
	// Class follows the symbol after a point, as B does in BRK.B.
	Class
	// Root, with Expiry, Strike and Right, names an option.
	Root
	Expiry
	Right
	Day
	Interval
	// Venue names the exchange of a quote or bar that is not consolidated.
	Venue
	// Conditions and Correction are read by the layout's own functions, as Marks.
	Conditions
	Correction
	// RecordType, Action and InstrumentID are for a layout's Finisher.
	RecordType
	Action
	InstrumentID
	// Time is a whole timestamp, or a time of day that goes with Day. From here on, a cell is more than one value.
	Time
	// Sizes is the bid's and the ask's, as in 5 x 7.
	Sizes
	// MoreConditions is as Conditions, and any number of columns may hold it.
	MoreConditions
	// Text, and SignalName with SignalValue, are side data.
	Text
	SignalName
	SignalValue
	// The rest are true or false.
	VolumeOnly
	ClosingAuction
	Suspicious
	Beat
	FieldCount
)

// maxFields is how many fields a Record has bits for.
const maxFields = 64

var _ [maxFields - FieldCount]struct{}

// fieldNames are what messages and --map call the fields.
var fieldNames = [FieldCount]string{
	Bid: "bid", Ask: "ask", Price: "price", Open: "open", High: "high", Low: "low", Close: "close",
	BidSize: "bid_size", AskSize: "ask_size", Size: "size", Volume: "volume",
	Time: "ts", Day: "date", Symbol: "symbol", Class: "class", Interval: "interval", Venue: "venue", Conditions: "conditions", MoreConditions: "conditions",
	Root: "root", Expiry: "expiry", Strike: "strike", Right: "right",
	Correction: "correction", RecordType: "type", Action: "action", InstrumentID: "instrument_id", Sizes: "sizes",
	VolumeOnly: "volume_only", ClosingAuction: "closing_auction", Suspicious: "suspicious", Beat: "heartbeat",
	Text: "text", SignalName: "name", SignalValue: "value",
}

func (f Field) String() string { return fieldNames[f] }

// IsNumber reports whether the field is a price, a strike or a size.
func (f Field) IsNumber() bool { return f != Ignored && f <= Volume }

// Marks are what a vendor says about a row.
type Marks uint8

// The marks.
const (
	// MarkVolumeOnly is for a print that is late, out of sequence, or not priced by the market.
	MarkVolumeOnly Marks = 1 << iota
	// MarkNoLastSale is for an odd lot, or another print that its vendor lets set no price. It too counts for volume alone.
	MarkNoLastSale
	// MarkExtendedHours is for a print of the hours around a session. Within the session it counts for volume alone.
	MarkExtendedHours
	// MarkRestated is for a report of trades that are in the file already, which counts for nothing.
	MarkRestated
	// MarkAuction is for a print of a closing auction, and MarkVenueClose for a venue's report of its close.
	MarkAuction
	MarkVenueClose
	// MarkBad is for a row that is to be left out.
	MarkBad
)

// Adjusted says what a source's prices were adjusted for. It is empty if nothing shows that they were.
type Adjusted string

// The adjustments. Prices that were adjusted for dividends were for splits as well.
const (
	ForSplits    Adjusted = "splits"
	ForDividends Adjusted = "dividends"
)

// Layout says how to read the cells of one source's rows. The user's options override it.
type Layout struct {
	// Name is what --format and reports call it.
	Name string
	// Remark is what else the user is told of how the rows were read.
	Remark string

	notation.TimeStyle
	// TimeName is that of the time's column, by which a header is known when joined files repeat it.
	TimeName string
	// Zone is the zone of times that carry none. If it is empty, the rows' hours must prove one.
	Zone string
	// DoubtZone lets the rows' hours overrule Zone, for a layout that others than the vendor write.
	DoubtZone bool
	// WallEpochs says that an epoch counts as if some zone's clock were UTC's.
	WallEpochs bool
	// TrueEpochs says that the vendor alone writes such files, so that their times need no check.
	TrueEpochs bool
	// Date is that of rows that give none.
	Date instrument.Date

	// Stamp is StampOpen if empty, and is then checked.
	Stamp Stamp
	// Interval is the length of bars, and makes quotes samples. If it is zero, bars are surveyed for theirs.
	Interval time.Duration
	// NamedInterval is what a file's name says of that, which serves only if its bars are too few to survey.
	NamedInterval time.Duration
	// Sampled makes quotes samples, and has them surveyed as bars are.
	Sampled bool
	// ClosingPrices says that a row's one price is the last of an interval, which it is moved to the end of.
	ClosingPrices bool
	// Unlabelled is the step of levels or quotes on a grid, of which nothing says whether they stood at their times.
	Unlabelled time.Duration

	// PricePlaces and StrikePlaces are how many decimals were shifted by: 4 for dollars × 10,000.
	PricePlaces, StrikePlaces int
	// Decimal is empty while no cell has shown which mark the source uses.
	Decimal notation.DecimalMark
	// ZeroIsUnchanged says that a side priced zero was not updated, rather than withdrawn.
	ZeroIsUnchanged bool
	// ZeroIsNoTrade says that a bar or trade priced zero stands for none.
	ZeroIsNoTrade bool
	// QuoteLots says that the quotes of shares are sized in round lots, as far as they were before LotsEnded.
	QuoteLots  bool
	VolumeUnit VolumeUnit
	// Adjusted is for all of the source's prices, and DailyAdjusted takes its place for daily bars.
	Adjusted, DailyAdjusted Adjusted

	// Symbol is that of rows that give none, where the file's name does.
	Symbol string
	// SignalName is that of values that give none.
	SignalName string
	// Kind is what the format says that its instruments are.
	Kind instrument.Kind
	// MarksFutures says that a future would be spelt as one, so that a plain ES is the share.
	MarksFutures bool
	// Abroad names the exchange, if the format shows one that is not in the US.
	Abroad string
	// Respell turns the vendor's symbols into ones that the catalog reads. It returns nothing for one to leave out.
	Respell func(symbol string) string

	// Marks and Corrected read the fields of conditions, and Correction.
	Marks, Corrected func(cell []byte) (Marks, error)
	// Finisher returns the function that changes each of these rows before it is made events.
	// Those of different Rows may run at once.
	Finisher func(*Rows) func() error
}

// Part is one instrument's share of a row that speaks of several.
type Part struct {
	// Symbol and Right are the part's, where no cell gives them.
	Symbol string
	Right  instrument.Right
	// Echo says that every row of an instant repeats it, as a chain's rows do their underlying.
	Echo bool
	// Later is set for all but the row's first part.
	Later bool
}
