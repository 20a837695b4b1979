package model

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/windhover-sim/windhover/canon"
	"github.com/windhover-sim/windhover/internal/agents/render"
	"github.com/windhover-sim/windhover/internal/agents/tokens"
	"github.com/windhover-sim/windhover/internal/sim/fence"
	"github.com/windhover-sim/windhover/internal/sim/lang"
)

// An edit to a profile, the frame legend or the pane catalogue makes results incomparable with earlier ones.
var profileHashes = map[string]string{
	ProfileBaseline:  "c0fb1762544b",
	ProfileAuthoring: "0d76b423d339",
	ProfileViewshop:  "0e08011e8055",
	ProfileManage:    "e2706e876de8",
}

func TestProfilesAreByteStable(t *testing.T) {
	for name, want := range profileHashes {
		text, err := SystemPrompt(name)
		if got := canon.Sum([]byte(text)).Short(); err != nil || got != want || fence.Leaks(text) || holdsSecret(text) {
			t.Errorf("%s has the hash %s, not %s (%v); if the edit is meant, update profileHashes", name, got, want, err)
		}
	}
}

// Taught holds the examples in a profile, found in its text so that none can be missed.
type Taught struct{ Replies, Documents []string }

// TaughtBy is exported for the tests that arm the examples through the driver.
func TaughtBy(profile string) (taught Taught) {
	text, _ := SystemPrompt(profile)
	for _, line := range regexp.MustCompile(`(?m)^\{.*`).FindAllString(text, -1) {
		if strings.HasPrefix(line, `{"kind"`) {
			line = `{"actions":[` + line + `]}`
		}
		taught.Replies = append(taught.Replies, line)
	}
	taught.Documents = regexp.MustCompile(`(?m)(^(PLAN|WAKE|VIEW|HISTORY [0-9]+d\nLET|UNIVERSE)( [^\n]*[^:\n])(\n  .*)*\n)+`).FindAllString(text, -1)
	list := func(label string) []string {
		if found := regexp.MustCompile(`(?m)^` + label + `: (.*)`).FindStringSubmatch(text); found != nil {
			return strings.Split(found[1], " | ")
		}
		return nil
	}
	const plan = "PLAN listed budget 0.1R\n  USING exec XYZ\n  DO buy 10 shares @ "
	for _, trigger := range list("Triggers") {
		taught.Documents = append(taught.Documents, plan+"market\n  EXIT "+trigger)
	}
	for _, size := range list("Sizes") {
		size, _, _ = strings.Cut(size, " (")
		taught.Documents = append(taught.Documents, strings.NewReplacer("10 shares", size, " budget 0.1R", "").Replace(plan)+"market\n  STOP -1%")
	}
	for _, price := range list("Prices") {
		price, _, _ = strings.Cut(price, " (")
		taught.Documents = append(taught.Documents, plan+price)
	}
	for _, strike := range list("Strikes") {
		strike, _, _ = strings.Cut(strike, " (")
		taught.Documents = append(taught.Documents, strings.Replace(plan, "10 shares", "1 "+strike, 1)+"market")
	}
	for _, exit := range list("Exits") {
		taught.Documents = append(taught.Documents, plan+"market\n  "+strings.TrimSuffix(exit, " (of basis)"))
	}
	return taught
}

func TestEveryTaughtExampleParsesAndRenders(t *testing.T) {
	all := Moves{AllowRequestView: true, AllowRecall: true, AllowEscalation: true}
	for name := range profileHashes {
		taught := TaughtBy(name)
		if len(taught.Replies) < 12 || name != ProfileBaseline && len(taught.Documents) < 55 {
			t.Errorf("%s: only %d replies and %d documents were found", name, len(taught.Replies), len(taught.Documents))
		}
		edits := editor{session: &session{setup: &setup{pinCap: maxPinnedTokens, intentionCap: maxPinnedTokens}}}
		for _, reply := range taught.Replies {
			parsed := ParseAuthoringReply(reply, all)
			if edits.apply(parsed.answer); parsed.Kind == ReplyInvalid || edits.notice() != "" {
				t.Errorf("%s: %s%s", reply, parsed.Reason, edits.notice())
			}
		}
		for _, text := range taught.Documents {
			document, err := lang.Parse(text)
			if err != nil {
				t.Fatalf("%s\n%v", text, err)
			}
			for _, view := range document.Views {
				if _, err := render.Frame(frames(1, 30)[30], render.Options{View: new(view.Agent()), Count: tokens.Count}); err != nil {
					t.Errorf("%s\n%v", text, err)
				}
			}
		}
	}
}

func TestTheManualsRepliesAreValid(t *testing.T) {
	for _, page := range []string{"prompts", "memory"} {
		text, err := os.ReadFile("../../../docs/" + page + ".md")
		found := regexp.MustCompile("(?s)```json(.*?)```").FindAllSubmatch(text, -1)
		if err != nil || len(found) < 3 {
			t.Fatal(page, len(found), err)
		}
		edits := editor{session: &session{setup: &setup{pinCap: maxPinnedTokens, intentionCap: maxPinnedTokens}}}
		for _, reply := range found {
			parsed := ParseAuthoringReply(string(reply[1]), Moves{AllowRequestView: true, AllowRecall: true})
			if edits.apply(parsed.answer); parsed.Kind == ReplyInvalid || edits.notice() != "" {
				t.Errorf("%s: %s%s", reply[1], parsed.Reason, edits.notice())
			}
		}
	}
}
