package grid_test

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"github.com/windhover-sim/windhover/internal/audit"
	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/internal/testkit/e2e"
	"github.com/windhover-sim/windhover/internal/testkit/exporttest"
	"github.com/windhover-sim/windhover/internal/testkit/property"
)

func TestMain(m *testing.M) { property.Main(m) }

// pick is even where rapid would favour the first.
func pick(t *rapid.T, count int) int {
	return int((rapid.Uint64().Draw(t, "pick") + 1) * 0x9e3779b97f4a7c15 >> 33 % uint64(count))
}

// tamperWithJSON deletes, swaps or edits one part of a value, at any depth.
func tamperWithJSON(t *rapid.T, value any) any {
	deeper := pick(t, 5) > 0
	switch value := value.(type) {
	case map[string]any:
		if keys := slices.Sorted(maps.Keys(value)); len(keys) > 0 {
			if key := keys[pick(t, len(keys))]; deeper {
				value[key] = tamperWithJSON(t, value[key])
			} else {
				delete(value, key)
			}
		}
	case []any:
		if len(value) == 0 {
			break
		}
		switch a, b := pick(t, len(value)), pick(t, len(value)); {
		case deeper:
			value[a] = tamperWithJSON(t, value[a])
		case pick(t, 2) == 0:
			return slices.Delete(value, a, a+1)
		default:
			value[a], value[b] = value[b], value[a]
		}
	case string:
		if _, err := strconv.ParseFloat(value, 64); err == nil || value == "" {
			return "7"
		}
		return "a" + value[1:]
	case float64:
		return value + 1
	case bool:
		return !value
	}
	return value
}

func tamperWithManifest(t *rapid.T, e exporttest.Entries) {
	var manifest map[string]any
	if err := json.Unmarshal(e["manifest.json"], &manifest); err != nil {
		t.Fatal(err)
	}
	// Most of what decides a board is under "grid".
	key := []string{"grid", "grid", "grid", "design", "runs", "tapes"}[pick(t, 6)]
	manifest[key] = tamperWithJSON(t, manifest[key])
	changed, err := json.Marshal(manifest)
	if err != nil {
		t.Fatal(err)
	}
	e["manifest.json"] = changed
}

func tamperWithEntry(t *rapid.T, e exporttest.Entries) {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(e)), func(name string) bool { return name == "manifest.json" })
	a, b := names[pick(t, len(names))], names[pick(t, len(names))]
	switch pick(t, 4) {
	case 0:
		delete(e, a)
	case 1:
		e[a], e[b] = e[b], e[a]
	case 2:
		lines := slices.Collect(bytes.Lines(e[a]))
		at := pick(t, len(lines))
		e[a] = bytes.Join(slices.Delete(lines, at, at+1), nil)
	default:
		e[a][pick(t, len(e[a]))] ^= 1
	}
}

// standings is all of a board that a reader would quote, without the names that its exporter chose.
func standings(b *board.Board) (text string) {
	for _, row := range b.Rows {
		text += fmt.Sprintln(row.Rank, row.Label, row.Trust, row.Days, row.Runs, row.MeanR, row.DrawdownR, row.CostUSD)
	}
	for _, division := range b.Divisions {
		text += fmt.Sprintln(division.Title, division.Winner)
	}
	return text
}

func TestNoTamperedExportVerifiesAndGivesAnotherBoard(t *testing.T) {
	d, _ := modelDesk(t, 2, `["anthropic:a", "plan:dip.kestrel"]`, fullReply)
	want := e2e.JSON[board.Board](d.Workspace, "driver", "grid", "g.yaml")
	original := d.export()
	whole := e2e.JSON[verified](d.Workspace, "projector", "verify", "g.zip")
	property.Check(t, property.Counts{"refused": 30, "refused though resealed": 20}, func(t *rapid.T, counts property.Counts) {
		forged := original()
		if pick(t, 4) == 0 {
			tamperWithEntry(t, forged)
		} else {
			tamperWithManifest(t, forged)
		}
		command := []string{"projector", "verify", "forged.zip", "--json"}
		resealed := pick(t, 2) == 0 && json.Unmarshal(forged["manifest.json"], new(audit.Manifest)) == nil
		if resealed {
			forged.Reseal()
			command = append(command, "--design", want.DesignID.String())
		}
		d.Write("forged.zip", forged.Pack())
		result := d.Try(command...)
		counts.CountIf(result.Code == 1 && !resealed, "refused")
		counts.CountIf(result.Code == 1 && resealed, "refused though resealed")
		if result.Code == 1 {
			return
		}
		var got verified
		var rebuilt board.Board
		if result.Code != 0 || json.Unmarshal([]byte(result.Stdout), &got) != nil || json.Unmarshal(got.Board, &rebuilt) != nil {
			t.Fatalf("verify ends with %d: %s", result.Code, result.Stderr)
		}
		if standings(&rebuilt) != standings(&want) || !resealed && !bytes.Equal(got.Board, whole.Board) {
			t.Fatalf("it verifies, with the board %s", got.Board)
		}
	})
}
