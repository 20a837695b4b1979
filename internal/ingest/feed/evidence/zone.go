package evidence

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/ingest/feed/notation"
	"github.com/windhover-sim/windhover/internal/instrument"
)

// One rule serves for zones that are guessed, zones that are stated and the labels of long bars: the reading
// that a load would take is refused if another makes a better session of the rows.

// usualZones are those that people's files are in, and then each whole hour from UTC. Of several that fit alike, the first is named.
var usualZones = sync.OnceValue(func() []string {
	zones := []string{
		"America/New_York", "UTC", "America/Chicago", "America/Denver", "America/Los_Angeles", "Europe/London", "Europe/Berlin", "Europe/Athens",
		notation.BrokerZone, "Europe/Moscow", "Asia/Dubai", "Asia/Kolkata", "Asia/Shanghai", "Asia/Tokyo", "Australia/Sydney", "America/Sao_Paulo",
	}
	for hours := 1; hours <= 12; hours++ {
		zones = append(zones, fmt.Sprint("Etc/GMT+", hours), fmt.Sprint("Etc/GMT-", hours))
	}
	return zones
})

// aheadOfTime are clocks on which a session of Chicago, Denver or Los Angeles is whole once it has been given New York's zone.
var aheadOfTime = []string{"Etc/GMT+1", "Etc/GMT+2", "Etc/GMT+3"}

// fewRows are too few to have a shape.
const fewRows = 50

// Hours are a source's rows by their times as written, and what they are held against.
type Hours struct {
	Tally
	Calendar *instrument.Calendar
	// Interval is that of bars, and Stamp their label if it is known.
	Interval time.Duration
	Stamp    Stamp
}

// Expect says what the rows are to be held against. Bars whose length could not be told have an interval of zero.
func (e *Hours) Expect(calendar *instrument.Calendar, areBars bool, interval time.Duration, stamp Stamp) {
	e.Calendar, e.Interval, e.Stamp = calendar, interval, stamp
	// In the wrong zone, a short bar among long ones is taken for the length of all.
	if gap := e.usualGap(); (interval >= time.Duration(quarter) || areBars && interval == 0) && gap > time.Duration(quarter) && gap <= time.Hour {
		e.Interval = gap
	}
}

// reading is one way to take a source's times.
type reading struct {
	zone     string
	stamp    Stamp
	calendar *instrument.Calendar
}

func (e *Hours) fit(r reading, rows *Tally) *fit {
	f := fit{calendar: r.calendar, interval: e.Interval, stamp: r.stamp, ofFutures: e.Calendar == instrument.CME}
	zone, err := notation.LoadZone(r.zone)
	if err != nil {
		return &f
	}
	return f.in(zone, rows)
}

func (e *Hours) in(zone string, calendar *instrument.Calendar) *fit {
	return e.fit(reading{zone, e.Stamp, calendar}, &e.Tally)
}

// calendars returns those whose hours the rows may keep. A future's file often has the hours of shares alone.
func (e *Hours) calendars() []*instrument.Calendar {
	if e.Calendar == instrument.CME {
		return []*instrument.Calendar{instrument.CME, instrument.NYSE}
	}
	return []*instrument.Calendar{e.Calendar}
}

// readings lists the ways to take the rows in some zones.
func (e *Hours) readings(calendars []*instrument.Calendar, zones ...string) (all []reading) {
	for _, calendar := range calendars {
		for _, zone := range zones {
			all = append(all, reading{zone, cmp.Or(e.Stamp, StampOpen), calendar})
			if e.Stamp == "" && e.Interval > 0 {
				all = append(all, reading{zone, StampClose, calendar})
			}
		}
	}
	return all
}

// verdict is the rival that the rows prove best. Its zone is empty if none is better than the reading that a load would take.
type verdict struct {
	reading
	// isTied says that another zone does as well with the other label, as the next one does for hourly bars.
	isTied bool
}

// better holds rivals against taking the rows in a zone.
// If the zone is stated, no other counts against it in a season whose rows are then in the session.
func (e *Hours) better(zone string, isStated bool, rivals []reading) (best verdict) {
	var zones []*notation.Zone
	for _, name := range append([]string{zone, e.Calendar.ZoneName}, usualZones()...) {
		if loaded, err := notation.LoadZone(name); err == nil {
			zones = append(zones, loaded)
		}
	}
	leads, wins := make([]int, len(rivals)), make([]bool, len(rivals))
	for _, season := range e.seasons(e.Calendar, zones) {
		own, stands := 0, false
		for _, calendar := range e.calendars() {
			f := e.fit(reading{zone, cmp.Or(e.Stamp, StampOpen), calendar}, season)
			// A few rows are a session's length apart by chance.
			isFew := f.rows < 7 && time.Duration(f.rows)*e.Interval < f.length
			own, stands = max(own, f.score()), isStated && (isFew || f.nearlyAll(f.inside-f.tooLate) && f.overlaps == 0)
		}
		for i, rival := range rivals {
			lead := e.fit(rival, season).score() - own
			leads[i], wins[i] = leads[i]+lead, wins[i] || lead > 0 && (!stands || rival.zone == zone)
		}
	}
	most := 0
	for i, rival := range rivals {
		if wins[i] && leads[i] > most {
			best, most = verdict{reading: rival}, leads[i]
		} else if wins[i] && leads[i] == most && most > 0 && rival.stamp != best.stamp && rival.zone != best.zone {
			best.isTied = !best.calendar.Overnight()
		}
	}
	return best
}

// proved finds the zone that makes a better session of the rows than this one does, which is itself if only the label is wrong.
func (e *Hours) proved(zone string) verdict {
	return e.better(zone, false, e.readings(e.calendars(), append([]string{zone, e.Calendar.ZoneName}, usualZones()...)...))
}

// BearsOut reports whether the hours are as they should be in a zone that there is some reason to expect.
func (e *Hours) BearsOut(zone string) bool {
	if proved := e.proved(zone).zone; proved != "" {
		return proved == zone
	}
	return slices.ContainsFunc(e.calendars(), func(calendar *instrument.Calendar) bool { return e.in(zone, calendar).isExpected() })
}

// BearsOutSession reports whether the hours make a session in a zone, as those that CheckZoned refuses do in their true one.
func (e *Hours) BearsOutSession(zone string) bool {
	if stated := e.in("UTC", e.Calendar); stated.tradesThroughPause() && e.in(zone, e.Calendar).pauseActivity() < stated.pauseActivity() {
		return true
	}
	return e.better("UTC", false, e.readings(e.calendars(), zone)).zone != ""
}

// CheckLabel refuses long bars that make a better session in their zone if they are labelled at their close.
func (e *Hours) CheckLabel(zone string) error {
	if e.Interval > time.Duration(quarter) && e.better(zone, false, e.readings(e.calendars(), zone)).stamp == StampClose {
		return errkind.Errorf("the bars fit the session better if each ends at its time" + labelRemedy)
	}
	if e.Interval > time.Duration(quarter) && e.Stamp == "" && e.in(zone, e.Calendar).tradesThroughPause() {
		return errkind.Errorf("the bars fill their market's daily pause, so nothing shows which end of a bar its time is: give --stamp open or --stamp close")
	}
	return nil
}

// Contradiction returns the refusal, if the hours speak against the zone that their format has.
func (e *Hours) Contradiction(zone string) error {
	if proved := e.proved(zone).zone; proved != "" && proved != zone {
		return errkind.Errorf("this format's times are in %s, but these hours are the market's in %s: give --tz %[2]s, or --tz %[1]s if that is right after all", zone, proved)
	}
	if assumed := e.in(zone, e.Calendar); e.Calendar.Overnight() && e.Calendar.Length() < Daily && !assumed.isPossible() && assumed.rows > fewRows {
		return errkind.Errorf("this format's times are in %s, but these then fall when the market is shut: give their zone with --tz", zone)
	}
	return nil
}

// IsTooShort reports whether the hours could be a zone's, and are only too little of a day to prove it or any other.
func (e *Hours) IsTooShort(zone string) bool {
	assumed := e.in(zone, e.Calendar)
	isWithin := assumed.nearlyAll(assumed.inside) && !e.Calendar.Overnight()
	return assumed.isPossible() && (isWithin || assumed.rows < fewRows) && e.proved(zone).zone == ""
}

// Refusal says what to give for hours that do not bear out the zone that they were read in.
func (e *Hours) Refusal(zone string) error {
	proved, assumed := e.proved(zone), e.in(zone, e.Calendar)
	if proved.zone == "" && e.Calendar.Overnight() && assumed.score() > 0 {
		proved.zone = zone
	}
	switch {
	case proved.zone != "" && !proved.isTied:
		return errkind.Errorf("the times name no zone, and their hours are the %s session's in %s: give --tz %[2]s, unless they are in another zone after all", e.Calendar.Name, proved.zone)
	case e.IsRoundTheClock() || assumed.calendar != instrument.NYSE:
		return errkind.Errorf("the times name no zone, and their hours do not show it: give the zone that they were written in with --tz")
	case assumed.interval > time.Duration(quarter):
		return errkind.Errorf("the times name no zone, and bars so long do not show it: give it with --tz (New York's is America/New_York), " +
			"or, for a market outside the US, give its zone and hours with --terms")
	case assumed.isPossible() && assumed.inside == assumed.rows:
		return errkind.Errorf("the times name no zone, and are too little of a session to show it: give it with --tz. New York's is America/New_York")
	}
	return errkind.Errorf("the times name no zone, and their hours are not those of a US session in any: for a market elsewhere, " +
		"give its zone and hours with --terms; for part of a US day, give the times' zone with --tz")
}

// CheckZoned refuses a session that was saved under the wrong zone, as a data frame's zoneless times are once they are epochs.
func (e *Hours) CheckZoned() error {
	shares, zones := []*instrument.Calendar{instrument.NYSE}, slices.Concat([]string{"UTC"}, aheadOfTime, usualZones())
	var rivals []reading
	switch e.Calendar {
	case instrument.NYSE:
		rivals = e.readings(shares, zones...)
	case instrument.CME:
		// Any stretch of a future's night is the day session of some far zone.
		rivals = e.readings(shares, "UTC", instrument.NYSE.ZoneName, "America/Chicago")
		if !e.in("UTC", instrument.CME).isPossible() {
			rivals = append(e.readings([]*instrument.Calendar{instrument.CME}, usualZones()...), rivals...)
		}
	default:
		return nil
	}
	const otherwise = ", or --tz UTC if they are right after all"
	proved := e.better("UTC", true, rivals)
	switch zone := proved.zone; {
	case zone == "" && e.in("UTC", e.Calendar).tradesThroughPause():
		return errkind.Errorf("the times have the future trade through its market's daily pause, so they may have been saved under the wrong zone: " +
			"give the zone that they were written in with --tz (and --stamp close for bars that are labelled so)" + otherwise)
	case zone == "" || zone == "UTC":
		return nil
	case proved.isTied:
		return errkind.Errorf("the times make a US session only on another clock than they state, and which one depends on the bars' label: " +
			"give --stamp close or --stamp open, or the zone that they were written in with --tz (New York's is America/New_York)" + otherwise)
	case slices.Contains(aheadOfTime, zone):
		return errkind.Errorf("the times make a US session only if they are moved %dh later, so they seem to have been given the wrong zone: "+
			"give --tz %s to move them"+otherwise, slices.Index(aheadOfTime, zone)+1, zone)
	default:
		return errkind.Errorf("the times say that they are in UTC, but make a US session only as %s's, so they seem to have been saved as UTC: "+
			"give --tz %[1]s to read them on that clock"+otherwise, zone)
	}
}
