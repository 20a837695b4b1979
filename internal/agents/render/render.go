// Package render turns a frame into text: the kernel first, and then the panes of a view.
package render

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/windhover-sim/windhover/agent"
)

// Format is a way of writing frames.
type Format string

// The formats.
const (
	ASCII    Format = "ascii"
	Unicode  Format = "unicode"
	Markdown Format = "md"
	JSON     Format = "json"
	HTML     Format = "html"
)

// Formats lists the formats.
func Formats() []Format { return []Format{ASCII, Unicode, Markdown, JSON, HTML} }

// Identity names this way of rendering, for a config. Any change to the output changes its number.
func (f Format) Identity() string { return "frames-v2/" + string(cmp.Or(f, ASCII)) }

// Options says how to render a frame. The zero value gives an ascii keyframe.
type Options struct {
	Format Format
	// View selects the panes. Without it the frame's own does, then Standing, then Seat, then the default.
	View *agent.View
	// Pinned is the config's view, which at a wake overrides every other. Standing is the agent's
	// last choice, for a wake that brings no view of its own.
	Pinned, Standing *agent.View
	// Seat is set only when seats read their founder views.
	Seat Seat
	// After is the last page that the reader still holds, with all that it builds on. The result
	// is then a delta, except in a briefing or on a new day.
	After *Page
	// Count counts tokens. It is called only for a view with a budget.
	Count func(text string) int
}

// Page is a rendered frame.
type Page struct {
	Text string
	// Delta is true if the text needs the pages before it.
	Delta bool

	day    int
	kernel []section
	tapes  []tapeMark
}

// ErrView marks a view that cannot be shown. The error's text says how to mend it.
var ErrView = errors.New("the view is refused")

// Frame renders a frame. A view with an unknown pane, or over its budget, is an ErrView.
func Frame(frame agent.Frame, options Options) (Page, error) {
	selected := defaultLens(&frame)
	if frame.WakeSource == agent.SourceOpen {
		options.Pinned, options.Standing = nil, nil
	}
	if view := cmp.Or(options.Pinned, options.View, frame.View, options.Standing, options.Seat.founderView(&frame)); view != nil {
		selected = lens{View: *view, chosen: true}
	}
	return render(&frame, options, selected, nil)
}

// FrameOrDefault is Frame for a wake that must be delivered: in place of a view that is refused,
// it shows the reason and the default panes.
func FrameOrDefault(frame agent.Frame, options Options) (Page, error) {
	page, err := Frame(frame, options)
	if !errors.Is(err, ErrView) {
		return page, err
	}
	refusal := record("view", field{"refused", text(err.Error())})
	return render(&frame, options, defaultLens(&frame), []section{refusal})
}

func render(frame *agent.Frame, options Options, view lens, notes []section) (Page, error) {
	format := cmp.Or(options.Format, ASCII)
	if !slices.Contains(Formats(), format) {
		return Page{}, fmt.Errorf("the format %.40q is unknown; use ascii, unicode, md, json or html", format)
	}
	if err := view.check(frame, format, options.Count); err != nil {
		return Page{}, err
	}
	page := Page{kernel: kernel(frame)}
	if frame.SessionOrdinal != nil {
		page.day = *frame.SessionOrdinal
	}
	sections := page.kernel
	if after := options.After; after != nil && after.day == page.day && frame.WakeSource != agent.SourceOpen {
		// A delta that would not give the reader the whole kernel is never sent.
		if delta := encode(after.kernel, page.kernel); slices.EqualFunc(recompose(after.kernel, delta), page.kernel, section.equal) {
			sections, page.Delta, page.tapes = delta, true, slices.Clone(after.tapes)
		}
	}
	page.Text = format.write(slices.Concat(sections, notes, briefing(frame), terms(frame), view.panes(frame, &page.tapes)))
	return page, nil
}
