package projection

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/projector"
)

// manyDays is the number from which a stored digest has its days in columns, which a board reads ten times as fast.
const manyDays = 16

// storedDigest is a Digest as a run's entry in the index holds it.
type storedDigest struct {
	Digest  `json:",inline"`
	Columns *dayColumns `json:"day_columns,omitzero"`
}

// dayColumns stands in for a Score's Days. Dates and R hold a word for each.
type dayColumns struct {
	Dates  string       `json:"dates"`
	R      string       `json:"r"`
	Tapes  canon.Hashes `json:"tapes"`
	Merged []int        `json:"merged,omitempty"`
	// Handovers hold Leave and Join, through the last day that has them.
	Handovers [][2]projector.Ratio `json:"handovers,omitempty"`
}

// Stored returns the digest as a run's Result.
func (d *Digest) Stored() (jsontext.Value, error) {
	stored, days := storedDigest{Digest: *d}, d.Score.Days
	if len(days) < manyDays {
		return canon.Marshal(&stored)
	}
	columns, dates, rs := &dayColumns{Tapes: make(canon.Hashes, len(days))}, make([]string, len(days)), make([]string, len(days))
	for i, day := range days {
		dates[i], rs[i], columns.Tapes[i] = day.Date, string(day.R), day.Tape
		if day.Merged > 0 {
			columns.Merged = append(append(columns.Merged, make([]int, i-len(columns.Merged))...), day.Merged)
		}
		if day.Join != "" {
			columns.Handovers = append(append(columns.Handovers, make([][2]projector.Ratio, i-len(columns.Handovers))...), [2]projector.Ratio{day.Leave, day.Join})
		}
	}
	columns.Dates, columns.R = strings.Join(dates, " "), strings.Join(rs, " ")
	stored.Score.Days, stored.Columns = nil, columns
	return canon.Marshal(&stored)
}

// ParseDigest reads what Stored returned, or a Digest as plain JSON.
func ParseDigest(result jsontext.Value) (*Digest, error) {
	var stored storedDigest
	if err := json.Unmarshal(result, &stored); err != nil || stored.Columns == nil {
		return &stored.Digest, err
	}
	digest, columns := stored.Digest, stored.Columns
	dates, rs := strings.Fields(columns.Dates), strings.Fields(columns.R)
	if len(dates) != len(columns.Tapes) || len(rs) != len(dates) || max(len(columns.Merged), len(columns.Handovers)) > len(dates) {
		return &digest, errors.New("its columns of days differ in length")
	}
	digest.Score.Days = make([]DayScore, len(dates))
	for i, date := range dates {
		digest.Score.Days[i] = DayScore{Date: date, R: projector.Ratio(rs[i]), Tape: columns.Tapes[i]}
	}
	for i, merged := range columns.Merged {
		digest.Score.Days[i].Merged = merged
	}
	for i, costs := range columns.Handovers {
		digest.Score.Days[i].Leave, digest.Score.Days[i].Join = costs[0], costs[1]
	}
	return &digest, nil
}
