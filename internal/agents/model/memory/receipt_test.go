package memory_test

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/windhover-sim/windhover/internal/agents/model/memory"
)

func TestTheLedgerNamesWhatWasAltered(t *testing.T) {
	receipt := func(overflows int) *memory.Receipt {
		manifest := compile(t, mixed())
		data, err := json.Marshal(memory.Receipt{Manifest: manifest, Ledger: manifest.Entry(memory.Tally{OverflowCount: overflows}, nil)})
		var stored memory.Receipt
		if err != nil || json.Unmarshal(data, &stored) != nil {
			t.Fatal("a receipt does not survive JSON", err)
		}
		return &stored
	}
	for want, alter := range map[string]func(*memory.Receipt){
		"does not match its hash": func(r *memory.Receipt) { r.Manifest.Decisions[1].Decision = memory.Included },
		"match its hash":          func(r *memory.Receipt) { r.Manifest.Decisions[4].Trust = memory.TrustAuthoritative },
		"claims 1 tokens":         func(r *memory.Receipt) { r.Manifest.TotalRenderedTokens = 1 },
		"disagrees":               func(r *memory.Receipt) { r.Ledger.TotalExcluded-- },
		"went back":               func(r *memory.Receipt) { r.Ledger.OverflowCount = 0 },
		"upgrade":                 func(r *memory.Receipt) { r.Manifest.SchemaVersion = "context-manifest/3" },
		"lacks":                   func(r *memory.Receipt) { r.Ledger = nil },
	} {
		var ledger memory.Ledger
		if err := ledger.Check(receipt(1)); err != nil {
			t.Fatal(err)
		}
		next := receipt(2)
		alter(next)
		if err := ledger.Check(next); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAManifestOfTheFirstVersionStillVerifies(t *testing.T) {
	manifest := compile(t, mixed())
	manifest.SchemaVersion = "context-manifest/1"
	if err := manifest.ManifestHash.UnmarshalText([]byte("82b48b4f4ad455b87895af0aa71c09ae2dac58254ab713d8587c054b80ae346a")); err != nil {
		t.Fatal(err)
	}
	if err := manifest.Verify(); err != nil {
		t.Error(err)
	}
}

func TestFaults(t *testing.T) {
	var tally memory.Tally
	for i, c := range []struct {
		object *memory.Object
		status memory.FaultStatus
		used   int
	}{
		{nil, memory.Unavailable, 0},
		{&memory.Object{Sensitivity: memory.SensitivitySecret}, memory.SecretBlocked, 0},
		{&memory.Object{Trust: memory.TrustUntrusted}, memory.Unavailable, 0},
		{&memory.Object{EstimatedTokens: 101}, memory.BudgetExceeded, 0},
		{&memory.Object{EstimatedTokens: 101, Truncatable: true}, memory.Loaded, 100},
		{&memory.Object{EstimatedTokens: 50}, memory.Loaded, 150},
		{&memory.Object{EstimatedTokens: 1}, memory.BudgetExceeded, 150},
	} {
		fault, event := tally.Resolve(memory.FaultRequest{ObjectID: "x"}, c.object, policy(memory.FailClosed), 100, 150)
		if fault.Result.Status != c.status || tally.FaultBudgetUsed != c.used || string(event.Reason) != "fault_"+string(c.status) {
			t.Errorf("case %d: %+v, %+v, %+v", i, fault.Result, tally, event)
		}
	}
}

func TestUsageEvidence(t *testing.T) {
	shown := func(id string, kind memory.Kind, text string, tags ...string) memory.Shown {
		return memory.Shown{Object: &memory.Object{ID: id, Kind: kind, Tags: tags}, Text: text}
	}
	uses := memory.Assess(`{"journal":"sellers defend the round number every morning, so dip stays; reply with one JSON object"}`, []memory.Shown{
		shown("quoted", memory.KindSource, "Note: sellers defend the round number every time."),
		shown("named", memory.KindDecision, "bought the flush", "dip"),
		shown("named-source", memory.KindSource, "other words", "dip"),
		shown("boilerplate", memory.KindSource, "reply with one JSON object"),
	}, "Always reply with one JSON object.")
	got, _ := json.Marshal(uses)
	want := `[{"objectId":"quoted","evidence":"observed","quotedWords":6},{"objectId":"named","evidence":"inferred"},` +
		`{"objectId":"named-source","evidence":"unknown"},{"objectId":"boilerplate","evidence":"unknown"}]`
	if string(got) != want {
		t.Errorf("got %s", got)
	}
}
