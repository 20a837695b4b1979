package feed

import (
	"math"
	"slices"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/tape"
)

// A volume limits fills, so one that is no count of shares or contracts is stored as unknown, which limits none.
// That flatters a thin market, so where there is doubt the volume is kept. Here a trade's size is a volume too.

// VolumeChoice is the user's word on the files' volumes. If it is empty, each file's are judged.
type VolumeChoice string

// The choices.
const (
	KeepVolume    VolumeChoice = "keep"
	UnknownVolume VolumeChoice = "unknown"
	// LiteralVolume keeps volumes, takes -1 for a bad row and lets odd lots and restatements count, which gives the ids that release 1.0.0 gave.
	LiteralVolume VolumeChoice = "literal"
)

// volumeFault says why all of a source's volumes are unknown. It is empty if they stand.
type volumeFault string

const (
	volumeIsZero      volumeFault = "zero in every row"
	volumeIsScaled    volumeFault = "in thousands or millions"
	volumeIsTicks     volumeFault = "a count of ticks"
	volumeIsUntrusted volumeFault = "as asked"
)

// VolumeUnit is what a source's layout shows of its volumes. It is zero if that is nothing.
type VolumeUnit uint8

// The units.
const (
	// TapeUnit is for an export, whose volumes were judged when its tape was made.
	TapeUnit VolumeUnit = iota + 1
	// TickUnit is for a count of price changes.
	TickUnit
	// ChosenUnit is for Dukascopy, whose user picks units, thousands or millions. Only units are always whole.
	ChosenUnit
)

// No volume in millions reaches a round lot, or this worth at its price. A split changes no worth.
const (
	roundLot  = 100
	trueWorth = 10_000 * fixed.Dollar
)

// volumeTally is what rows have shown of their volumes, whether or not they belong on a tape.
type volumeTally struct {
	given, traded, belowOne  int64
	hasFraction, hasMinusOne bool
	// hasMissing says that some bar or trade was kept without a volume.
	hasMissing bool
	// proven says that some volume is too large to be in millions, so that no more need be counted.
	proven bool
}

func (t *volumeTally) merge(other volumeTally) {
	t.given, t.traded, t.belowOne = t.given+other.given, t.traded+other.traded, t.belowOne+other.belowOne
	t.hasFraction = t.hasFraction || other.hasFraction
	t.hasMinusOne = t.hasMinusOne || other.hasMinusOne
	t.hasMissing = t.hasMissing || other.hasMissing
	t.proven = t.proven || other.proven
}

// tallyVolume counts the volume of a row's trade or bar. A coin's may be as small as it likes.
func (r *Rows) tallyVolume(listed *listing) {
	row, tally := &r.Row, &r.volumes
	volume, price := row.exactSize(row.tradedField()), float64(max(row.Or(Close), row.Or(Price)))
	if volume < 0 {
		return
	}
	if tally.given++; volume == 0 {
		return
	}
	tally.hasFraction = tally.hasFraction || volume != math.Trunc(volume)
	if tally.traded++; volume < 1 {
		tally.belowOne++
	}
	tally.proven = r.layout.VolumeUnit != ChosenUnit && (volume >= roundLot || volume*price >= trueWorth || listed.step < fixed.QtyScale)
}

// volumeFault judges the source by its rows so far.
func (in *Input) volumeFault() volumeFault {
	switch tally, unit := &in.volumes, in.layout.VolumeUnit; {
	case in.Volume == UnknownVolume:
		return volumeIsUntrusted
	case in.Volume != "" || unit == TapeUnit:
		return ""
	case unit == TickUnit:
		return volumeIsTicks
	case in.Source.Live || tally.proven: // a live feed's rows are published before the rest are seen
		return ""
	case tally.given > 0 && tally.traded == 0:
		return volumeIsZero
	case unit == ChosenUnit && tally.hasFraction, 2*tally.belowOne > tally.traded:
		return volumeIsScaled
	}
	return ""
}

// judgeVolumes makes a batch's volumes unknown if its source's are. So that a file is read only
// once, the first batch with a volume to store decides, and confirmVolumes checks that at the end.
func (in *Input) judgeVolumes(rows *Rows) error {
	in.volumes.merge(rows.volumes)
	rows.volumes = volumeTally{proven: in.volumes.proven}
	if !in.volumeJudged {
		mayHaveAny := in.volumes.given > 0 || in.layout.VolumeUnit == TickUnit
		if !mayHaveAny || len(rows.Daily) == 0 && !slices.ContainsFunc(rows.Events, func(event tape.Event) bool { return rows.hasVolume(&event) }) {
			return nil
		}
		in.volumeJudged, in.unknownVolume = true, in.volumeFault()
		if in.Source.volumeFault != nil && in.Volume == "" {
			in.unknownVolume = *in.Source.volumeFault
		}
	}
	if in.unknownVolume == "" {
		return nil
	}
	for i := range rows.Events {
		if event := &rows.Events[i]; rows.hasVolume(event) {
			event.Values[sizeValue(event.Kind)] = tape.Absent
		}
	}
	for i := range rows.Daily {
		rows.Daily[i].Volume = tape.Absent
	}
	if in.volumes.proven {
		return in.confirmVolumes()
	}
	return nil
}

// hasVolume reports whether an event has a volume, or would have if its source counted shares and not ticks.
func (r *Rows) hasVolume(event *tape.Event) bool {
	if event.Kind != tape.TradeEvent && event.Kind != tape.BarEvent {
		return false
	}
	return event.Values[sizeValue(event.Kind)] != tape.Absent ||
		r.layout.VolumeUnit == TickUnit && r.in.Symbols.All()[event.Symbol].Kind != instrument.Index
}

// confirmVolumes follows the last row that could change the judgement.
func (in *Input) confirmVolumes() error {
	if !in.volumeJudged || in.Source.volumeFault != nil {
		return nil
	}
	fault := in.volumeFault()
	if (fault == "") != (in.unknownVolume == "") {
		in.Source.volumeFault = &fault
		return ErrReadAgain
	}
	in.unknownVolume = fault
	return nil
}

func (in *Input) describeVolumes() string {
	switch {
	case in.unknownVolume != "":
		return "volume unknown: " + string(in.unknownVolume)
	case in.volumes.hasMinusOne:
		return "volume unknown where it is -1"
	case in.volumes.hasMissing && in.volumes.given > 0:
		return "volume unknown where it is missing"
	}
	return ""
}
