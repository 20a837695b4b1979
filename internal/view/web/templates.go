package web

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/internal/ingest"
	"github.com/windhover-sim/windhover/internal/instrument"
	"github.com/windhover-sim/windhover/internal/spell"
	"github.com/windhover-sim/windhover/internal/view"
	"github.com/windhover-sim/windhover/internal/view/terminal"
)

//go:embed templates assets
var files embed.FS

// parsed holds a *template.Template for each instrument.Hours.
var parsed sync.Map

// templates returns those that show times on a calendar's clock, which may be zero for a page with no
// times. They are parsed on first use, because every start of `driver` would pay for it otherwise.
func templates(calendar instrument.Hours) *template.Template {
	set, found := parsed.Load(calendar)
	if !found {
		set, _ = parsed.LoadOrStore(calendar, parseTemplates(calendar))
	}
	return set.(*template.Template)
}

func parseTemplates(calendar instrument.Hours) *template.Template {
	clock := func(ts fixed.Time) string { return calendar.Local(ts).Format(time.TimeOnly) }
	return template.Must(template.New("").Funcs(template.FuncMap{
		"gain": spell.Gain, "dollars": spell.Dollars, "price": spell.Price, "r": view.R,
		"count": spell.Count[int], "count64": spell.Count[int64], "qty": spell.Qty,
		"plural": spell.Plural[int], "instrument": spell.Instrument, "excerpt": spell.Excerpt,
		"span": spell.Span, "winRate": view.WinRate, "markSource": view.MarkSource,
		"boardHeadline": view.BoardHeadline, "unranked": view.Unranked,
		"boardR": board.R, "boardP": board.P, "callFacts": view.CallFacts, "spending": view.Spending,
		"millis": spell.Millis, "bytes": spell.Bytes, "dropped": ingest.DescribeDropped, "join": strings.Join,
		"text": terminal.SafeText, "line": terminal.Safe, "clock": clock, "tone": tone[fixed.Money], "toneR": tone[float64],
		"runAt": runAddress, "gridAt": gridAddress, "tapeAt": tapeAddress,
		"chart": chartJSON, "city": func() string { return calendar.City() },
	}).ParseFS(files, "templates/*.html"))
}

func execute(calendar instrument.Hours, name string, data any) (template.HTML, error) {
	var out strings.Builder
	err := templates(calendar).ExecuteTemplate(&out, name, data)
	return template.HTML(out.String()), err
}

// tone is the class that colours a figure, whose own sign says the same.
func tone[N fixed.Money | float64](value N) string {
	return [...]string{"loss", "flat", "gain"}[cmp.Compare(value, 0)+1]
}

func chartJSON(chart any) (string, error) {
	data, err := json.Marshal(chart, jsontext.AllowInvalidUTF8(true))
	return string(data), err
}

// tidy keeps a chart's numbers short.
func tidy(value float64, places int) float64 {
	scale := math.Pow10(places)
	return math.Round(value*scale) / scale
}

// bundle is the style and the script that every document carries within it.
type bundle struct {
	Style  template.CSS
	Script template.JS
	// Policy allows these two by their hashes, and nothing else.
	Policy string
}

var assets = sync.OnceValue(func() bundle {
	join := func(names ...string) (text, source string) {
		for _, name := range names {
			data, err := files.ReadFile("assets/" + name)
			if err != nil {
				panic(err)
			}
			// A browser hashes the text after it has dropped carriage returns.
			part := strings.ReplaceAll(string(data), "\r", "")
			if strings.HasSuffix(name, "LICENSE") {
				part = "/* uPlot\n" + part + "*/"
			}
			text += part + "\n"
		}
		sum := sha256.Sum256([]byte(text))
		return text, "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	style, styleSource := join("uplot/uPlot.min.css", "base.css", "views.css", "tearsheet.css")
	script, scriptSource := join("uplot/LICENSE", "uplot/uPlot.iife.min.js", "plot.js", "zoom.js", "market.js", "board.js", "tearsheet.js",
		"address.js", "run.js", "place.js", "page.js")
	return bundle{template.CSS(style), template.JS(script),
		fmt.Sprintf("default-src 'none'; script-src %s; style-src %s; img-src data:; base-uri 'none'", scriptSource, styleSource)}
})

// document is a whole page.
type document struct {
	bundle
	View *fragment
	// Report is nil on the server.
	Report *contents
}

func writeDocument(w io.Writer, first *fragment, report *contents) error {
	return templates(first.calendar).ExecuteTemplate(w, "document", document{assets(), first, report})
}
