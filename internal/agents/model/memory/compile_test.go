package memory_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/agents/model/memory"
)

// sizes is a Renderer whose objects render to these numbers of tokens.
type sizes []int

func (sizes) Version() string           { return "sizes/1" }
func (s sizes) Count(i int) int         { return s[i] }
func (sizes) Truncate(_, limit int) int { return limit - 1 }

func policy(action memory.OverBudgetAction) *memory.Policy {
	sealed, err := memory.Policy{
		DeniedSensitivities: []memory.Sensitivity{memory.SensitivitySecret}, DeniedTrustLevels: []memory.Trust{memory.TrustUntrusted},
		RequiredOverBudgetAction: action, MaxCompilerDurationMs: 5, MaxOverheadRatio: 0.01,
	}.Sealed()
	if err != nil {
		panic(err)
	}
	return &sealed
}

// input offers objects whose estimates are right, to a budget with this much room after 100 of reserves.
func input(room int, objects ...memory.Object) memory.Input {
	counts := make(sizes, len(objects))
	for i := range objects {
		counts[i], objects[i].ContentHash = objects[i].EstimatedTokens, canon.Sum([]byte(objects[i].ID))
	}
	return memory.Input{
		TaskID: "task", RunID: "life", NowMs: 60_000, Policy: policy(memory.FailClosed), Objects: objects, Renderer: counts,
		Budget: memory.Budget{
			ModelWindowTokens: room + 100, SystemReserveTokens: 10, OutputReserveTokens: 20, ToolReserveTokens: 30,
			OverflowReserveTokens: 40, MaxWorkingSetTokens: 1 << 30, PinnedTokensMax: 50,
		},
	}
}

func compile(t testing.TB, in memory.Input) *memory.Manifest {
	t.Helper()
	manifest, err := memory.Compile(in)
	if err == nil {
		err = manifest.Verify()
	}
	if err != nil {
		t.Fatal(err)
	}
	return manifest
}

func mixed() memory.Input {
	return input(400,
		memory.Object{ID: "system", Priority: memory.Required, EstimatedTokens: 100},
		memory.Object{ID: "old-pin", Priority: memory.High, PinnedBy: "agent", EstimatedTokens: 30},
		memory.Object{ID: "pin", Priority: memory.Low, PinnedBy: "agent", EstimatedTokens: 30},
		memory.Object{ID: "key", Priority: memory.High, PinnedBy: "agent", Sensitivity: memory.SensitivitySecret, EstimatedTokens: 1},
		memory.Object{ID: "rumour", Priority: memory.High, Trust: memory.TrustUntrusted, EstimatedTokens: 1},
		memory.Object{ID: "note", Priority: memory.Low, OnDemand: true, EstimatedTokens: 1},
		memory.Object{ID: "recalled", Priority: memory.Low, OnDemand: true, Faulted: true, EstimatedTokens: 70},
		memory.Object{ID: "index", Priority: memory.Low, Truncatable: true, EstimatedTokens: 500},
		memory.Object{ID: "older", Priority: memory.Normal, EstimatedTokens: 120},
		memory.Object{ID: "newer", Priority: memory.Normal, EstimatedTokens: 120},
	)
}

func TestEveryObjectGetsAReasonedDecision(t *testing.T) {
	manifest := compile(t, mixed())
	want := []string{
		"manifest " + manifest.ManifestHash.Short() + ": 399 of 400 tokens in a window of 500; overflows so far 2, tokens recalled so far 70",
		"included, required: system (100)",
		"excluded, pin_cap: old-pin",
		"included, pinned: pin (30)",
		"excluded, denied_sensitivity: key",
		"excluded, denied_trust: rumour [untrusted]",
		"deferred, on_demand: note",
		"fault_loaded, recalled: recalled (70)",
		"included_truncated, fits: index (79 of 500)",
		"excluded, over_budget: older",
		"included, fits: newer (120)",
	}
	entry := manifest.Entry(memory.Tally{OverflowCount: 2, FaultBudgetUsed: 70}, nil)
	if got := (&memory.Receipt{Manifest: manifest, Ledger: entry}).Describe(); !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
	if entry.TotalIncluded != 4 || entry.TotalExcluded != 5 || entry.TotalFaultLoaded != 1 {
		t.Errorf("totals: %+v", entry)
	}
	if manifest.Decisions[3].ContentHash != (canon.Hash{}) {
		t.Error("the hash of a secret is in the manifest")
	}
}

func TestTheHashCoversTheSelectionAndNotTheProcess(t *testing.T) {
	base := compile(t, mixed()).ManifestHash
	for name, c := range map[string]struct {
		change func(*memory.Input)
		same   bool
	}{
		"worker":  {func(in *memory.Input) { in.RunID = "another" }, true},
		"time":    {func(in *memory.Input) { in.NowMs++ }, false},
		"content": {func(in *memory.Input) { in.Objects[0].ContentHash[0]++ }, false},
		"budget":  {func(in *memory.Input) { in.Budget.PinnedTokensMax++ }, false},
		"policy":  {func(in *memory.Input) { in.Policy = policy(memory.ExplicitEscalation) }, false},
	} {
		in := mixed()
		c.change(&in)
		if same := compile(t, in).ManifestHash == base; same != c.same {
			t.Errorf("with another %s the hash is the same: %v", name, same)
		}
	}
	slow := compile(t, mixed())
	slow.Timed(time.Second, policy(memory.FailClosed))
	if err := slow.Verify(); err != nil || !slices.Equal(slow.LimitsPassed, []string{"maxCompilerDurationMs", "maxOverheadRatio"}) {
		t.Errorf("a slow compilation: %v, %v", slow.LimitsPassed, err)
	}
}

func TestRequiredObjectsThatDoNotFit(t *testing.T) {
	for _, action := range []memory.OverBudgetAction{memory.FailClosed, memory.ExplicitEscalation} {
		in := mixed()
		in.Policy = policy(action)
		in.Renderer.(sizes)[0] = 401 // The estimate still says 100.
		manifest, err := memory.Compile(in)
		overflow, ok := errors.AsType[*memory.Overflow](err)
		if !ok || overflow.Action != action || overflow.NeededTokens != 401 || !strings.Contains(err.Error(), "raise") {
			t.Fatalf("%s: %v", action, err)
		}
		if (manifest != nil) != (action == memory.ExplicitEscalation) || manifest != nil && (manifest.TotalRenderedTokens != 0 || manifest.Verify() != nil) {
			t.Errorf("%s left the manifest %+v", action, manifest)
		}
	}
}

func TestRefusedInputs(t *testing.T) {
	for want, change := range map[string]func(*memory.Input){
		"two context objects":  func(in *memory.Input) { in.Objects[1].ID = "system" },
		"has the priority":     func(in *memory.Input) { in.Objects[1].Priority = "urgent" },
		"barred by the policy": func(in *memory.Input) { in.Objects[0].Trust = memory.TrustUntrusted },
		"negative":             func(in *memory.Input) { in.Budget.OutputReserveTokens = -1 },
		"not sealed":           func(in *memory.Input) { in.Policy = &memory.Policy{} },
	} {
		in := mixed()
		change(&in)
		if _, err := memory.Compile(in); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEstimatesThatKeepMisleadingEndAtTheLastPass(t *testing.T) {
	objects := make([]memory.Object, 20)
	for i := range objects {
		objects[i] = memory.Object{ID: fmt.Sprint(i), Priority: memory.Normal, EstimatedTokens: 100}
	}
	in := input(100, objects...)
	in.Renderer = sizes(slices.Repeat([]int{101}, len(objects)))
	manifest := compile(t, in)
	if manifest.RenderPasses != memory.MaxRenderPasses || manifest.Decisions[0].Reason != memory.ReasonRenderPasses {
		t.Errorf("%d passes; the oldest object: %+v", manifest.RenderPasses, manifest.Decisions[0])
	}
}

func TestNoEstimateCanBreakABudget(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		objects := make([]memory.Object, rapid.IntRange(0, 60).Draw(t, "objects"))
		counts := make(sizes, len(objects))
		for i := range objects {
			counts[i] = rapid.IntRange(1, 200).Draw(t, "size")
			objects[i] = memory.Object{
				ID: fmt.Sprint(i), EstimatedTokens: rapid.IntRange(0, 200).Draw(t, "estimate"),
				Priority:    rapid.SampledFrom([]memory.Priority{memory.High, memory.Normal, memory.Low}).Draw(t, "priority"),
				PinnedBy:    rapid.SampledFrom([]string{"", "", "agent"}).Draw(t, "pin"),
				Truncatable: rapid.Bool().Draw(t, "truncatable"), Faulted: rapid.Bool().Draw(t, "faulted"),
			}
		}
		in := input(rapid.IntRange(0, 2000).Draw(t, "room"), objects...)
		in.Renderer = counts
		manifest, err := memory.Compile(in)
		if err != nil || manifest.Verify() != nil {
			t.Fatal(err, manifest.Verify())
		}
		pinned := 0
		for i, d := range manifest.Decisions {
			if objects[i].PinnedBy != "" {
				pinned += d.RenderedTokens
			}
			if cut := d.Decision == memory.IncludedTruncated; d.Decision.InPrompt() && (cut && d.TruncatedFromTokens != counts[i] || !cut && d.RenderedTokens != counts[i]) {
				t.Fatalf("%+v for an object of %d tokens", d, counts[i])
			}
		}
		if pinned > in.Budget.PinnedTokensMax {
			t.Fatalf("%d tokens are pinned", pinned)
		}
	})
}

func TestNoSchemaHasABannedField(t *testing.T) {
	var walk func(reflect.Type)
	seen := 0
	walk = func(typ reflect.Type) {
		switch typ.Kind() {
		case reflect.Pointer, reflect.Slice:
			walk(typ.Elem())
		case reflect.Struct:
			for field := range typ.Fields() {
				name := strings.ToLower(strings.ReplaceAll(field.Name+field.Tag.Get("json"), "_", ""))
				if seen++; strings.Contains(name, "confidence") || strings.Contains(name, "outcomedelta") {
					t.Errorf("%s has the field %s", typ, field.Name)
				}
				walk(field.Type)
			}
		}
	}
	walk(reflect.TypeFor[struct {
		memory.Receipt
		memory.Checkpoint
		memory.Object
		memory.Policy
	}]())
	if seen < 80 {
		t.Errorf("only %d fields were checked", seen)
	}
}

func BenchmarkCompile(b *testing.B) {
	for _, count := range []int{10_000, 100_000} {
		objects := make([]memory.Object, count)
		for i := range objects {
			objects[i] = memory.Object{
				ID: fmt.Sprint("t", i), Priority: []memory.Priority{memory.High, memory.Normal, memory.Low}[i%3], EstimatedTokens: 50 + i%300,
			}
		}
		in := input(100_000, objects...)
		for i := range objects {
			in.Renderer.(sizes)[i] += i % 40
		}
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				if _, err := memory.Compile(in); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
