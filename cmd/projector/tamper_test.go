package main

import (
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/windhover-sim/windhover/bus"
	"github.com/windhover-sim/windhover/fixed"
	"github.com/windhover-sim/windhover/internal/audit"
	"github.com/windhover-sim/windhover/internal/store"
	"github.com/windhover-sim/windhover/internal/testkit/bustest"
	"github.com/windhover-sim/windhover/internal/testkit/e2e"
	"github.com/windhover-sim/windhover/internal/testkit/exporttest"
)

func TestAChangedDigitIsNamed(t *testing.T) {
	w := withPlanRun(t)
	batch := bustest.Chain(t, eventsOf(w, "first"))
	batch.Lines = bytes.Replace(batch.Lines, []byte(`"price":"100.02"`), []byte(`"price":"100.01"`), 1)
	plant(t, w, "changed", batch)
	// All but META are in one packed record.
	named := fmt.Sprintf("event 1 was changed, or another up to event %d", batch.End.Count-1)
	for _, command := range []string{"audit", "blotter", "log", "wakes"} {
		w.Refuses(1, named, "projector", command, "changed")
	}
	w.Refuses(1, "1 run could not be projected", "projector", "follow", "--once")
	wantAll(t, w.Run("projector", "ls"), "damaged", named)
	wantAll(t, w.Try("projector", "audit", "--json").Stdout, `"ok":false`, `"event":1`, `"verdict":"passed"`)
}

// cheapen makes the first fill a cent better, and keeps the books straight.
func cheapen(events []bus.Event) *bus.Event {
	fill, settle := firstFill(events), events[len(events)-1].Settle
	gain := fixed.Money(fill.Order.Qty) * fixed.Cent
	fill.Order.Price, settle.Gross, settle.Net = fill.Order.Price-fixed.Cent, settle.Gross+gain, settle.Net+gain
	return fill
}

func TestForgeriesWithASoundChain(t *testing.T) {
	w := withPlanRun(t)
	addAgentRun(t, w)
	for name, c := range map[string]struct {
		of    string
		forge func(events []bus.Event) (complaint string)
	}{
		"fill": {"first", func(events []bus.Event) string {
			return fmt.Sprintf(`event %d (ORDER) differs from re-execution: at order.price it has "100.01", but re-execution gives "100.02"`, cheapen(events).Seq)
		}},
		"agent-fill": {"bot", func(events []bus.Event) string {
			return fmt.Sprintf("event %d (ORDER) differs", cheapen(events).Seq)
		}},
		"hindsight": {"bot", func(events []bus.Event) string {
			*events[0].Meta = *eventsOf(w, "first")[0].Meta
			return "event 2 (TURN) differs"
		}},
		"other-plan": {"first", func(events []bus.Event) string {
			events[0].Meta.Plan = strings.Replace(events[0].Meta.Plan, "100.1", "100.2", 1)
			return "event 2 (TURN) differs from re-execution: at turn.turn.actions.0.document"
		}},
		"other-tape": {"first", func(events []bus.Event) string {
			events[len(events)-1].Settle.Tape.ID[0]++
			return "at settle.tape.id"
		}},
		"other-engine": {"first", func(events []bus.Event) string {
			events[0].Meta.Engine = "elder"
			return `the engine differs: the run was made by engine "elder"`
		}},
	} {
		events := eventsOf(w, c.of)
		complaint := c.forge(events)
		plant(t, w, name, bustest.Chain(t, events))
		w.Refuses(1, complaint, "projector", "audit", name, "--deep")
	}
	wantAll(t, w.Run("projector", "audit"), "8 runs: 8 passed")
}

func TestAForgedStoredBlotterOrResultIsFound(t *testing.T) {
	w := withPlanRun(t)
	forged := strings.Replace(strings.TrimSpace(w.Run("projector", "blotter", "first", "--json")), `"price":"100.02"`, `"price":"1"`, 1)
	inStore(t, w, func(s *store.Store) error {
		return s.PutProjection(t.Context(), must(s.Run(t.Context(), "first")), []byte(forged))
	})
	w.Refuses(1, "the stored blotter is not what the bus gives: at fills.0.price", "projector", "audit", "first")
	w.Run("projector", "follow", "--rebuild", "--once")
	wantAll(t, w.Run("projector", "audit", "first"), "the stored blotter")

	inStore(t, w, func(s *store.Store) error {
		run := must(s.Run(t.Context(), "first"))
		flattering := bytes.Replace(run.Result, []byte(`"net":"`), []byte(`"net":"9`), 1)
		reader := s.ReadBus(t.Context(), run)
		defer reader.Close()
		must(reader.All())
		return s.WriteBus(run, reader).Settle(t.Context(), bus.Batch{}, flattering)
	})
	w.Refuses(1, "the result in the list of runs is not what the bus gives: at pnl.net", "projector", "audit", "first")
}

func TestAnExportIsVerifiedWithNoStore(t *testing.T) {
	w := withPlanRun(t)
	addAgentRun(t, w)
	w.Run("projector", "export", "bot", "first", "-o", "all.zip")
	w.Run("projector", "export", "bot", "-o", "public.zip", "--public")
	stranger := e2e.New(t)
	wantAll(t, stranger.Run("projector", "verify", stranger.Write("all.zip", readFile(w, "all.zip"))), "bot: deep audit passed", "frames in the evidence", "2 passed")
	wantAll(t, stranger.Run("projector", "verify", stranger.Write("public.zip", readFile(w, "public.zip"))),
		"bot: audit passed IN PART", "leaves out the tapes", "the evidence chain")
	if _, err := os.Stat(filepath.Join(stranger.Dir, ".windhover")); err == nil {
		t.Error("verify made a store")
	}
	stranger.Run("ingest", "load", stranger.Write("mine.jsonl", sawTape(0)), "--name", "mine")
	wantAll(t, stranger.Run("projector", "verify", "public.zip"), "every byte of the bus")

	// 100.59 is each hour's highest bid, which is in frames but in no fill or mark.
	whole := exporttest.Unpack(filepath.Join(w.Dir, "all.zip"))
	wantAll(t, string(whole["runs/0/evidence.jsonl"]), "100.59")
	for name, content := range exporttest.Unpack(filepath.Join(w.Dir, "public.zip")) {
		if strings.HasPrefix(name, "tapes/") || bytes.Contains(content, []byte("100.59")) {
			t.Errorf("%s of the public export holds prices", name)
		}
	}

	w.Run("ingest", "load", w.Write("other.jsonl", sawTape(1)), "--name", "other")
	w.Run("driver", "run", "--tape", "other-20240308", "--plan", "saw.kestrel", "--name", "other")
	w.Run("projector", "export", "other", "-o", "other.zip")
	other := exporttest.Unpack(filepath.Join(w.Dir, "other.zip"))
	const evidence = "runs/0/evidence.jsonl"
	for complaint, spoil := range map[string]func(exporttest.Entries){
		"(ORDER) was changed": func(u exporttest.Entries) { u.Replace("runs/1/bus.jsonl", `"price":"100.02"`, `"price":"100.01"`) },
		"(ORDER) differs from re-execution": func(u exporttest.Entries) {
			events := eventsOf(w, "first")
			cheapen(events)
			forged := bustest.Chain(t, events)
			u["runs/1/bus.jsonl"] = forged.Lines
			u.Amend(func(m *audit.Manifest) { m.Runs[1].Bus = forged.End })
		},
		"it was changed: its 390 events":     func(u exporttest.Entries) { u[tapeOf(u)] = other[tapeOf(other)] },
		"hours are not those":                func(u exporttest.Entries) { u.Amend(func(m *audit.Manifest) { m.Tapes[0].Header.Close += 1e17 }) },
		"the file lacks tape":                func(u exporttest.Entries) { u.Amend(func(m *audit.Manifest) { m.Tapes = nil }) },
		"a block claims 4294967295":          func(u exporttest.Entries) { u[tapeOf(u)] = []byte{255, 255, 255, 255} },
		`("structural#0#cadence") was alter`: func(u exporttest.Entries) { u.Replace(evidence, `"costUsd":"0.25"`, `"costUsd":"0.01"`) },
		"holds a frame that the tapes":       func(u exporttest.Entries) { u.Replace(evidence, `"100.59"`, `"100.58"`) },
		"the evidence ends after 1 of": func(u exporttest.Entries) {
			u[evidence] = u[evidence][:bytes.IndexByte(u[evidence], '\n')+1]
			u.Amend(func(m *audit.Manifest) { m.Runs[0].Evidence = 1 })
		},
	} {
		spoilt := maps.Clone(whole)
		spoil(spoilt)
		spoilt.Reseal()
		stranger.Refuses(1, complaint, "projector", "verify", stranger.Write("spoilt.zip", spoilt.Pack()))
	}
	newer := exporttest.Entries{"manifest.json": []byte(`{"runs":7,"version":3}`)}
	stranger.Refuses(1, "upgrade Windhover", "projector", "verify", stranger.Write("newer.zip", newer.Pack()))
	stranger.Refuses(1, "cut short", "projector", "verify", stranger.Write("cut.zip", readFile(w, "all.zip")[:2000]))
}

func tapeOf(u exporttest.Entries) string {
	for name := range u {
		if strings.HasPrefix(name, "tapes/") {
			return name
		}
	}
	panic("the export has no tape")
}

var damageRounds = flag.Int("damage-rounds", 1, "how often to flip a bit of each store file, and to cut it")

func TestDamageGivesTheTruthOrAnError(t *testing.T) {
	w := withPlanRun(t)
	addAgentRun(t, w)
	w.Run("projector", "follow", "--once")
	commands := [][]string{{"ls"}, {"blotter", "first"}, {"audit", "bot", "--deep"}}
	run := func(command []string, dir string) (string, int) {
		var stdout, stderr strings.Builder
		code := projectorCommand().Run(t.Context(), append([]string{"--json", "--store", dir}, command...), nil, &stdout, &stderr)
		// Damage to a stored blotter only leaves it absent.
		return strings.Replace(stdout.String(), `"the stored blotter",`, "", 1), code
	}
	sound := filepath.Join(w.Dir, ".windhover")
	var truths []string
	for _, command := range commands {
		truth, _ := run(command, sound)
		truths = append(truths, truth)
	}
	random, refusals := rand.New(rand.NewPCG(1, 2)), 0
	must(0, fs.WalkDir(os.DirFS(sound), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content := must(os.ReadFile(filepath.Join(sound, name)))
		for round := 0; round < 2**damageRounds && len(content) > 0; round++ {
			at, dir := random.IntN(len(content)), t.TempDir()
			damaged := bytes.Clone(content)
			if damaged[at] ^= 1 << random.IntN(8); round%2 == 1 {
				damaged = damaged[:at]
			}
			must(0, os.CopyFS(dir, os.DirFS(sound)))
			must(0, os.WriteFile(filepath.Join(dir, name), damaged, 0o600))
			for i, command := range commands {
				if answer, code := run(command, dir); code != 0 {
					refusals++
				} else if answer != truths[i] {
					t.Errorf("%s, damaged at byte %d in round %d: %v gives\n%.600s\nwant\n%.600s", name, at, round, command, answer, truths[i])
				}
			}
		}
		return nil
	}))
	if refusals == 0 {
		t.Error("no damage was noticed at all")
	}
}
