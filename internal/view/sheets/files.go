package sheets

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/view"
)

// writer takes the cells of one row at a time, and may change them.
type writer interface {
	write(cells []string) error
	close() error
}

type csvWriter struct {
	out     *csv.Writer
	columns []column
}

func newCSV(w io.Writer, columns []column) writer {
	c := &csvWriter{csv.NewWriter(w), slices.Clone(columns)}
	var names []string
	for _, column := range columns {
		names = append(names, view.TextCell(column.name))
	}
	_ = c.out.Write(names) // the writer keeps its first error
	return c
}

func (c *csvWriter) write(cells []string) error {
	for i, column := range c.columns {
		if column.kind == text {
			cells[i] = view.TextCell(cells[i])
		}
	}
	return c.out.Write(cells)
}

func (c *csvWriter) close() error {
	c.out.Flush()
	return c.out.Error()
}

// The limits of a row group, which is what the writer holds in memory. Bytes are those of the cells' text.
const (
	groupRows  = 1 << 17
	groupBytes = 32 << 20
)

// parquetFormat is the version of the columns, which a file carries under the key windhover.format.
const parquetFormat = "1"

type parquetWriter struct {
	out     *parquet.GenericWriter[any]
	columns []column
	values  parquet.Row
	bytes   int
}

// orderedGroup keeps columns in their order, where a parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func newParquet(w io.Writer, columns []column) writer {
	types := map[kind]parquet.Node{
		text: parquet.Encoded(parquet.String(), &parquet.RLEDictionary), integer: parquet.Int(64), number: parquet.Leaf(parquet.DoubleType),
		boolean: parquet.Leaf(parquet.BooleanType), date: parquet.Date(),
		instant: parquet.Timestamp(parquet.Nanosecond), wallClock: parquet.TimestampAdjusted(parquet.Millisecond, false),
	}
	root := orderedGroup{Group: parquet.Group{}}
	for _, column := range columns {
		node := parquet.Optional(types[column.kind])
		root.Group[column.name] = node
		root.fields = append(root.fields, parquet.Group{column.name: node}.Fields()...)
	}
	return &parquetWriter{columns: slices.Clone(columns), out: parquet.NewGenericWriter[any](w, parquet.NewSchema("windhover", root),
		parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(groupRows), parquet.KeyValueMetadata("windhover.format", parquetFormat))}
}

func (p *parquetWriter) write(cells []string) error {
	p.values = p.values[:0]
	for i, cell := range cells {
		if cell == "" {
			p.values = append(p.values, parquet.NullValue().Level(0, 0, i))
			continue
		}
		value, err := p.columns[i].kind.parse(cell)
		if err != nil {
			return fmt.Errorf("column %s: %w", p.columns[i].name, err)
		}
		p.values, p.bytes = append(p.values, value.Level(0, 1, i)), p.bytes+len(cell)
	}
	if _, err := p.out.WriteRows([]parquet.Row{p.values}); err != nil || p.bytes < groupBytes {
		return err
	}
	p.bytes = 0
	return p.out.Flush()
}

func (p *parquetWriter) close() error { return p.out.Close() }

// parse reads a cell that is not empty, so that Parquet holds just what CSV spells.
func (k kind) parse(cell string) (parquet.Value, error) {
	switch k {
	case integer:
		n, err := strconv.ParseInt(cell, 10, 64)
		return parquet.Int64Value(n), err
	case number:
		x, err := strconv.ParseFloat(cell, 64)
		return parquet.DoubleValue(x), err
	case boolean:
		return parquet.BooleanValue(cell == "true"), nil
	case date:
		var day instrument.Date
		err := day.UnmarshalText([]byte(cell))
		return parquet.Int32Value(int32(day)), err
	case instant:
		t, err := time.Parse(time.RFC3339, cell)
		return parquet.Int64Value(t.UnixNano()), err
	case wallClock:
		t, err := time.Parse(wallClockLayout, cell)
		return parquet.Int64Value(t.UnixMilli()), err
	}
	return parquet.ByteArrayValue([]byte(cell)), nil
}
