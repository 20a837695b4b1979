package table

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/ingest/feed"
	"github.com/windhover-sim/windhover/internal/ingest/feed/notation"
)

// SampleRows is how many of a table's first rows are looked at before it is read.
const SampleRows = 300

// Table is a source's columns, bound to the fields that they hold. Text, JSON and Parquet share it.
type Table struct {
	Vendor
	// Fields gives what each column holds for a row's first instrument.
	Fields []feed.Field

	in      *feed.Input
	catalog *Catalog
	mapped  []mapping
	// symbol is the first instrument's, if its columns name it, and later are the parts after it.
	symbol      string
	later       []Part
	names, keys []string
	sample      [][]string
	// scan, if set, shows visit the rows beyond the sample, until it returns false.
	scan func(visit func(rowCells) bool) error
}

// rowCells gives a row's cell in a column.
type rowCells func(column int) []byte

func sampleCells(row []string) rowCells {
	return func(column int) []byte {
		if column < 0 || column >= len(row) {
			return nil
		}
		return []byte(row[column])
	}
}

// Part is one instrument's share of a table's rows.
type Part struct {
	feed.Part
	// Cells are in the order of their columns.
	Cells []Cell
}

// Cell says what a column holds.
type Cell struct {
	Column int
	Field  feed.Field
}

func cellsOf(fields []feed.Field) (cells []Cell) {
	for column, field := range fields {
		if field != feed.Ignored {
			cells = append(cells, Cell{column, field})
		}
	}
	return cells
}

// AllParts returns a part for each instrument that a row speaks of.
func (t *Table) AllParts() []Part {
	return append([]Part{{feed.Part{Symbol: t.symbol, Right: t.Right}, cellsOf(t.Fields)}}, t.later...)
}

// Input returns what the table is read from.
func (t *Table) Input() *feed.Input { return t.in }

// Has reports whether a column holds a field.
func (t *Table) Has(field feed.Field) bool { return slices.Contains(t.Fields, field) }

// HasPrices reports whether the first instrument has any price.
func (t *Table) HasPrices() bool { return hasPrices(t.Fields) }

func hasPrices(fields []feed.Field) bool { return slices.ContainsFunc(fields, isPrice) }

func isPrice(field feed.Field) bool {
	return field == feed.Bid || field == feed.Ask || field == feed.Price || field == feed.Close
}

// pricedTest returns a test of whether a row has any price. In a table without prices, every row passes.
func (t *Table) pricedTest() func(rowCells) bool {
	var columns []int
	for _, part := range t.AllParts() {
		for _, cell := range part.Cells {
			if isPrice(cell.Field) {
				columns = append(columns, cell.Column)
			}
		}
	}
	return func(row rowCells) bool {
		return columns == nil || slices.ContainsFunc(columns, func(column int) bool {
			cell := bytes.Trim(row(column), "\" \r")
			return len(cell) > 0 && !notation.IsNothing(cell)
		})
	}
}

// pricedRows counts the sample's rows that have a price.
func (t *Table) pricedRows() (count int) {
	isPriced := t.pricedTest()
	for _, row := range t.sample {
		if isPriced(sampleCells(row)) {
			count++
		}
	}
	return count
}

// Keys returns the names of the columns, as notation.Key spells them. A table without a header has none.
func (t *Table) Keys() []string { return t.keys }

// IsMapped reports whether the user has said what any column holds.
func (t *Table) IsMapped() bool { return t.mapped != nil }

// Column returns the cells of the sample that are not empty.
func (t *Table) Column(column int) (cells []string) {
	for _, row := range t.sample {
		if column >= 0 && column < len(row) {
			if cell := strings.TrimSpace(row[column]); cell != "" && !notation.IsNothing([]byte(cell)) {
				cells = append(cells, cell)
			}
		}
	}
	return cells
}

// Cells is Column for the one that holds a field.
func (t *Table) Cells(field feed.Field) []string { return t.Column(slices.Index(t.Fields, field)) }

// Numbers returns a field's sample in millionths, leaving out what is no number.
func (t *Table) Numbers(field feed.Field) (numbers []int64) {
	for _, cell := range t.Cells(field) {
		number, err := notation.ParseNumber([]byte(cell), fixed.Places, t.Decimal)
		if errors.Is(err, notation.ErrTooLarge) {
			number, err = int64(fixed.Never), nil
		}
		if err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// IsOnWholeSeconds reports whether the sample's times are those of samples, rather than of ticks.
func (t *Table) IsOnWholeSeconds() bool {
	stamps := t.Stamps()
	return len(stamps) > 1 && All(stamps, func(ts fixed.Time) bool { return int64(ts)%1e9 == 0 })
}

// Stamps returns the sample's times, as if those without a zone were in UTC.
func (t *Table) Stamps() (stamps []fixed.Time) {
	for _, cell := range t.Cells(feed.Time) {
		if nanos, _, err := t.Parse([]byte(cell)); err == nil {
			stamps = append(stamps, fixed.Time(nanos))
		}
	}
	return stamps
}
