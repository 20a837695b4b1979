package claims_test

import (
	"testing"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/claims"
)

var program = agent.Config{Model: "program", Adapter: agent.AdapterExec}

func TestALabelCannotReadAsAnotherAgent(t *testing.T) {
	for _, label := range []string{
		"anthropic:claude-sonnet-5-5", " Anthropic : claude", "*openai:x*", "anthro\u200bpic:x", "\u0430nthropic:x", "ａｎｔｈｒｏｐｉｃ：x", "gemini\u2236x",
		"baseline:hold", "plan:dip", "Fixed\u2011Plan", "claude-sonnet-5-5", "anthropic/claude-haiku-4-5-20251001", "us.anthropic.claude-opus-5-v1:0",
		"Claude Sonnet 5.5", "claude_opus_5", "GPT 5.1",
	} {
		if claims.CheckLabel(label, program) == nil {
			t.Errorf("a program may be labelled %q", label)
		}
	}
	for _, label := range []string{"baseline", "plan B", "planet:x", "my bot (claude-sonnet-5-5)", "exec:python3 agent.py openai:x", "план: рост", "模型:一"} {
		if err := claims.CheckLabel(label, program); err != nil {
			t.Error(err)
		}
	}
}

func FuzzADefaultLabelIsNeverRefused(f *testing.F) {
	for _, name := range []string{"assistant", "anthropic:x", "fixed-plan", "claude-opus-5", "a/claude-opus-5", "anthropic.claude-opus-5"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if err := claims.CheckLabel(claims.DefaultLabel(name, program.Adapter), program); err != nil {
			t.Error(err)
		}
	})
}
