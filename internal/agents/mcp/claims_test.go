package mcp_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/windhover-sim/windhover/internal/testkit/e2e"
	"github.com/windhover-sim/windhover/projector"
)

func TestAClientsNameCannotPassForAModel(t *testing.T) {
	t.Parallel()
	w := e2e.New(t, "driver", "agentworker")
	command := exec.Command(filepath.Join(e2e.Bin(t, "agentworker"), "agentworker"), "mcp", "--as", "assistant")
	command.Dir, command.Env = w.Dir, w.Env
	client := mcp.NewClient(&mcp.Implementation{Name: "anthropic:claude-sonnet-5-5"}, nil)
	session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: command}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	run := []string{"driver", "run", "--tape", w.Write("day.jsonl", e2e.RisingDay()), "--agent=worker:assistant", "--wake-every=0s", "--staleness=8h", "--turn-timeout=1ms"}
	w.Refuses(2, "toolPolicy is declared", append(run, "--tool-policy=no-tools")...)
	if got := e2e.JSON[projector.Blotter](w, run...); got.Config.Label != "mcp:anthropic:claude-sonnet-5-5" || got.Trust != projector.SelfDeclared {
		t.Errorf("the client is labelled %q, and is %s", got.Config.Label, got.Trust)
	}
}
