package mcp_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/windhover-sim/windhover/internal/testkit/e2e"
)

type arguments = map[string]any

// player is the official SDK's client, speaking to the real command over stdio.
type player struct {
	*mcp.ClientSession
	t *testing.T
}

func connect(t *testing.T, w *e2e.Workspace) player {
	command := exec.Command(filepath.Join(e2e.Bin(t, "agentworker"), "agentworker"), "mcp", "--as", "assistant")
	command.Dir, command.Env = w.Dir, w.Env
	client := mcp.NewClient(&mcp.Implementation{Name: "test-assistant", Version: "1.2"}, nil)
	session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: command}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return player{session, t}
}

func (p player) call(tool string, args arguments, fails bool, want string) string {
	p.t.Helper()
	result, err := p.CallTool(p.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		p.t.Fatal(err)
	}
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError != fails || !strings.Contains(text, want) {
		p.t.Fatalf("%s %v: got %q (error: %t), want %q", tool, args, text, result.IsError, want)
	}
	if structured, _ := result.StructuredContent.(arguments); structured["text"] != text && (!fails || tool == "answer") {
		p.t.Fatalf("%s: the structured result is %v", tool, result.StructuredContent)
	}
	return text
}

func (p player) next() (frame int, text string) {
	p.t.Helper()
	text = p.call("wait_for_frame", nil, false, " of run 1")
	if _, err := fmt.Sscanf(text, "frame %d", &frame); err != nil {
		p.t.Fatal(err)
	}
	return frame, text
}

func supersede(document string) []arguments {
	return []arguments{{"kind": "supersede", "document": document}}
}

func TestClientPlaysAWholeDay(t *testing.T) {
	const plan = "PLAN in budget 0.5R\n  USING exec XYZ\n  DO buy 10 shares @ market\n  EXIT T-10"
	w := e2e.New(t, "driver", "projector", "agentworker")
	w.Write("day.jsonl", e2e.RisingDay())
	p := connect(t, w)
	p.call("language_card", nil, false, "CLAUSES OF A PLAN")
	p.call("wait_for_frame", arguments{"seconds": 0}, false, "No frame is waiting")
	p.call("check_document", arguments{"document": plan}, false, "is valid")
	p.call("check_document", arguments{"document": "PLAN in\n  DO bye"}, true, "")
	driver := w.Start("driver", "run", "--tape=day.jsonl", "--agent=worker:assistant", "--name=r", "--json")

	open, _ := p.next()
	p.call("answer", arguments{"frame": open, "actions": supersede("PLAN")}, true, "still open: action[0]")
	p.call("answer", arguments{"frame": open, "actions": []arguments{}, "measuredMs": 0}, true, "only the driver keeps time")
	p.call("answer", arguments{"actions": []arguments{}}, true, `give "frame"`)
	p.call("answer", arguments{"frame": open, "actions": supersede(plan), "journal": "Long all day."}, false, "Taken")
	wake, _ := p.next()
	p.call("answer", arguments{"frame": open, "actions": []arguments{}}, true, "is not waiting")
	p.call("read_frame", arguments{"frame": wake}, false, "positions")
	p.call("read_frame", arguments{"frame": wake, "view": "VIEW wide\n  tape 10m"}, false, "tape XYZ 10m")
	short := arguments{"frame": wake, "actions": []arguments{{"kind": "target", "weights": arguments{"XYZ": -0.1}}}}
	p.call("answer", short, true, "cash account cannot sell short")
	p.call("answer", arguments{"frame": wake, "journal": "Long all day."}, false, "Taken")
	if _, text := p.next(); !strings.Contains(text, "tape XYZ 10m") {
		t.Errorf("the view did not stand:\n%s", text)
	}

	if err := p.Close(); err != nil {
		t.Errorf("the server did not stop cleanly: %v", err)
	}
	p = connect(t, w)
	frame, text := p.next()
	if !strings.Contains(text, "Long all day.") || !strings.Contains(text, "EXIT T-10") || !strings.Contains(text, "account is cash") || !strings.Contains(text, "tape XYZ 10m") {
		t.Errorf("a client that returns is shown:\n%s", text)
	}
	for ; !strings.Contains(text, "its last"); frame, text = p.next() {
		p.call("answer", arguments{"frame": frame, "actions": []arguments{}}, false, "Taken")
	}
	p.call("answer", arguments{"frame": frame, "actions": supersede(plan)}, true, "only a journal")
	p.call("answer", arguments{"frame": frame, "journal": "It rose."}, false, "run is over")
	if err := p.Close(); err != nil {
		t.Errorf("the server did not stop cleanly: %v", err)
	}

	blotter := driver.Succeed()
	if strings.Count(blotter, `"outcome":"turn"`) < 12 || strings.Contains(blotter, `"outcome":"timeout"`) || !strings.Contains(blotter, `"side":"sell"`) {
		t.Errorf("the blotter is %s", blotter)
	}
	log := w.Run("projector", "log", "r")
	for _, want := range []string{`"face":"mcp"`, `"harness":"test-assistant"`, `"harnessVersion":"1.2"`, "It rose."} {
		if !strings.Contains(log, want) {
			t.Errorf("the bus lacks %s", want)
		}
	}
}
