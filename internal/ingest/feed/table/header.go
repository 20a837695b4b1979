package table

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/ingest/feed"
	"github.com/windhover-sim/windhover/internal/ingest/feed/notation"
)

// maxTitleLines is how far down a file its header may be.
const maxTitleLines = 50

const separators = ",;\t| "

// textTable is a table in delimited text.
type textTable struct {
	*Table
	separator byte
	lines     int // before the first row
	start     int // the offset of the first row
}

// ReadText reads delimited text, by its header or else by the shape of its rows.
func (c *Catalog) ReadText(in *feed.Input) error {
	if IsJSON(in) { // under a vendor's --format
		return c.ReadJSON(in)
	}
	b, err := c.binder(in)
	if err != nil {
		return err
	}
	found, err := b.findTable()
	if in.ClosesOnly && (err != nil || !found.Has(feed.Close)) {
		return &feed.Error{Line: 1, Err: errors.New("daily closes need a header: start the file with date,symbol,close")}
	}
	if err != nil {
		return err
	}
	if _, err := in.Content.Discard(found.start); err != nil {
		return err
	}
	return found.readDelimited(found.lines, found.separator)
}

// findTable looks down the head for a header that names enough fields, or a row of a known shape.
func (b *binder) findTable() (*textTable, error) {
	in := b.in
	if err := cmp.Or(refuseForeign(in.Head), in.WidenHead()); err != nil {
		return nil, err
	}
	var nearest *textTable // the likeliest header among those that would not do
	number, start, passedRow := 0, 0, false
	for line := range bytes.Lines(in.Head) {
		if len(line) > feed.MaxLineBytes {
			return nil, &feed.Error{Line: number + 1, Err: feed.ErrLongLine}
		}
		hasNumbers := false
		for _, separator := range []byte(separators) {
			cells := splitRows(line, separator, 1)
			if len(cells) == 0 || len(cells[0]) < 2 {
				continue
			}
			found := &textTable{separator: separator, lines: number, start: start}
			isRow := slices.ContainsFunc(cells[0], func(cell string) bool { return notation.KindOf(cell) != notation.NoTime })
			if isRow {
				found.Table = b.bindShape(found.rows(in, SampleRows))
			} else {
				found.bindHeader(b)
			}
			// Rows under a header that is not understood are in no known order.
			underHeader := isRow && b.mapped == nil && nearest != nil && nearest.separator == separator && len(nearest.names) == len(cells[0]) &&
				!slices.Contains(nearest.names, "")
			if found.Table != nil && found.isMarketData() && !underHeader && found.checkMap() == nil {
				if isRow && passedRow {
					return nil, &feed.Error{Line: number, Err: errors.New("a row up to here is unlike those that follow: correct it or remove it")}
				}
				found.scan = found.scanRows
				return found, atLine(number+1, found.settle())
			}
			if mostly(cells[0], notation.IsNumber) {
				hasNumbers = hasNumbers || separator != ' '
			} else if !isRow && separator != ' ' && (nearest == nil || len(found.names) > len(nearest.names)) {
				nearest = found
			}
		}
		passedRow = passedRow || hasNumbers
		if number, start = number+1, start+len(line); number == maxTitleLines {
			break
		}
	}
	if nearest != nil {
		return nil, atLine(nearest.lines, nearest.notMarketData())
	}
	return nil, &feed.Error{Line: 1, Err: errkind.Errorf("the format is not recognised: start the file with a header that names " + namesWanted +
		"; or number its columns, as in --map ts=1,price=2,size=3")}
}

func atLine(line int, err error) error {
	if _, placed := errors.AsType[*feed.Error](err); err == nil || placed {
		return err
	}
	return &feed.Error{Line: line, Err: err}
}

// refuseForeign names the kinds of file that people have and that are not read.
func refuseForeign(head []byte) error {
	for _, kind := range [][2]string{
		{"7z\xbc\xaf", "a 7-Zip archive: unpack it first"}, {"Rar!", "a RAR archive: unpack it first"},
		{"\xfd7zXZ", "an xz archive: unpack it first"}, {"BZh9", "a bzip2 archive: unpack it first"},
		{"\xd0\xcf\x11\xe0", "an Excel workbook: save it as CSV"}, {"ARROW1", "an Arrow file: save it as Parquet or CSV"},
		{"PAR1", "Parquet, which only `ingest load` reads: load it with that, and give the tape's name"},
		{"version https://git-lfs", "a Git LFS pointer: fetch the data with `git lfs pull`"},
		{"<!DOCTYPE", "a web page: download the data itself"}, {"<html", "a web page: download the data itself"},
	} {
		if bytes.HasPrefix(head, []byte(kind[0])) {
			return errors.New("this is " + kind[1])
		}
	}
	if bytes.IndexByte(head[:min(len(head), 256)], 0) >= 0 {
		return errors.New("the format is not recognised, and the file is not text in UTF-8: save it as CSV")
	}
	return nil
}

// splitRows returns up to limit rows of text, but for those that are empty.
func splitRows(text []byte, separator byte, limit int) (rows [][]string) {
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma, reader.LazyQuotes, reader.FieldsPerRecord, reader.TrimLeadingSpace = rune(separator), true, -1, separator != '\t'
	for len(rows) < limit {
		cells, err := reader.Read()
		if err != nil {
			break
		}
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		if slices.ContainsFunc(cells, func(cell string) bool { return cell != "" }) {
			rows = append(rows, cells)
		}
	}
	return rows
}

// rows returns the whole rows of the head from the table's start.
func (t *textTable) rows(in *feed.Input, limit int) [][]string {
	text := in.Head[t.start:]
	if in.HeadIsCut {
		text = text[:bytes.LastIndexByte(text, '\n')+1]
	}
	return splitRows(text, t.separator, limit)
}

// nextRow moves the table's start past the next row that is not empty.
func (t *textTable) nextRow(in *feed.Input) {
	for line := range bytes.Lines(in.Head[t.start:]) {
		if t.lines, t.start = t.lines+1, t.start+len(line); splitRows(line, t.separator, 1) != nil {
			return
		}
	}
}

// bindHeader takes the header at the table's start. That of a data frame with two levels of
// columns is a row of names and a row of tickers in either order, then perhaps the name of its index.
func (t *textTable) bindHeader(b *binder) {
	in := b.in
	top := t.rows(in, 3)
	if len(top) == 0 {
		top = [][]string{nil}
	}
	names := top[0]
	t.nextRow(in)
	if len(top) > 1 && isTwoLevels(names, top[1]) {
		t.nextRow(in)
		for i := 1; i < len(names); i++ {
			names[i] = fmt.Sprintf("('%s', '%s')", names[i], top[1][i])
		}
		if key := notation.Key(names[0]); key == "price" || key == "ticker" {
			names[0] = ""
		}
		if len(top) > 2 && !slices.ContainsFunc(top[2], func(cell string) bool { return notation.KindOf(cell) != notation.NoTime }) {
			t.nextRow(in)
		}
	}
	t.Table = b.bind(names, t.rows(in, SampleRows))
}

func isTwoLevels(upper, lower []string) bool {
	isClose := func(name string) bool { return notation.Key(name) == "close" }
	if slices.ContainsFunc(lower, isClose) {
		upper, lower = lower, upper
	}
	at := slices.IndexFunc(upper, isClose)
	return len(upper) == len(lower) && at > 0 && !isClose(lower[at]) && notation.Key(lower[at]) != "" && !notation.IsNumber(lower[at]) &&
		slices.Contains([]string{"", "price", "ticker"}, notation.Key(lower[0])) && !slices.ContainsFunc(lower, func(cell string) bool { return notation.KindOf(cell) != notation.NoTime })
}

// bindShape returns the table of rows with no header, or nil if they are of no known shape.
func (b *binder) bindShape(sample [][]string) *Table {
	if len(sample) == 0 {
		return nil
	}
	first := sample[0]
	if b.mapped != nil {
		if t := b.bind(make([]string, len(first)), sample); t.checkMap() == nil && mostly(t.numbersAmong(first), notation.IsNumber) {
			return t
		}
		return nil
	}
	var misfit *Table
	for {
		for _, shape := range b.Shapes {
			if len(first) != len(shape.Fields) || !shape.Fits(first) {
				continue
			}
			t := &Table{Vendor: shape.Vendor, Fields: slices.Clone(shape.Fields), in: b.in, catalog: b.Catalog, sample: sample}
			if !mostly(t.numbersAmong(first), notation.IsNumber) {
				continue
			}
			if t.settleDecimal(); t.barsHold() {
				return t
			}
			misfit = t
		}
		if first[len(first)-1] != "" {
			return misfit // reading it names the row at fault
		}
		first = first[:len(first)-1] // a spreadsheet's empty column
	}
}

// numbersAmong returns the cells of a row that should be numbers.
func (t *Table) numbersAmong(row []string) (cells []string) {
	for column, field := range t.Fields {
		if field.IsNumber() && row[column] != "" {
			cells = append(cells, row[column])
		}
	}
	return cells
}

// mostly reports whether at least half of the cells pass the test, and any do.
func mostly(cells []string, test func(string) bool) bool {
	passed := len(slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return !test(cell) }))
	return passed > 0 && 2*passed >= len(cells)
}

// barsHold reports whether most of the sample's closes, if it has any, are between their lows and highs.
func (t *Table) barsHold() bool {
	highs, lows, closes := t.Numbers(feed.High), t.Numbers(feed.Low), t.Numbers(feed.Close)
	held := 0
	for i := range min(len(highs), len(lows), len(closes)) {
		if lows[i] <= closes[i] && closes[i] <= highs[i] {
			held++
		}
	}
	return 2*held >= len(closes)
}

func (t *textTable) scanRows(visit func(rowCells) bool) error {
	if t.in.Source.Live {
		return nil
	}
	content, err := t.in.Source.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	lines := bufio.NewScanner(content)
	lines.Buffer(nil, feed.MaxLineBytes)
	row := func(column int) (cell []byte) {
		rest := lines.Bytes()
		for range column + 1 {
			cell, rest, _ = bytes.Cut(rest, []byte{t.separator})
		}
		return cell
	}
	for lines.Scan() { // what stops it early is reported when the rows are read
		if !visit(row) {
			break
		}
	}
	return nil
}
