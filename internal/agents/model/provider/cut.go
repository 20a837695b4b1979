package provider

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/windhover-sim/windhover/internal/agents/model/llm"
	"github.com/windhover-sim/windhover/internal/agents/model/provider/wire"
	"github.com/windhover-sim/windhover/internal/errkind"
)

// WatchForCuts returns a client for one run that stops it when a server drops part of a prompt
// or of a reply and answers all the same, as local servers do. Claude, Gemini and Bedrock refuse such a prompt.
func WatchForCuts(client llm.Client) llm.Client {
	model := client.Model()
	if model.Provider == llm.OpenAI || model.Provider == llm.Anthropic && !strings.HasPrefix(model.Name, "claude") {
		return &cutWatch{Client: client}
	}
	return client
}

const (
	// smallestWindow is below any server's window, so a lower count is a placeholder and proves nothing.
	smallestWindow = 256
	// sureGrowth is more than two tokenizers can disagree about what was added to a prompt.
	sureGrowth = 200
)

type cutWatch struct {
	llm.Client
	mu sync.Mutex
	// peakRead is the highest count that the server has reported, and peakSent ours for that call.
	peakRead, peakSent int64
}

func (w *cutWatch) Complete(ctx context.Context, request llm.Request) (llm.Completion, error) {
	reply, err := w.Client.Complete(ctx, request)
	sent, read := int64(request.PromptTokens), reply.Usage.InputTokens
	switch {
	case err != nil || sent == 0 || read < smallestWindow:
		return reply, err
	case w.cut(sent, read, int64(request.Bytes())):
		return reply, &llm.Fatal{
			Kind: errkind.CutPrompt, Remedy: wire.LargerContext(0),
			Cause: fmt.Sprintf("about %d tokens were sent, but the server read only %d, so %s did not see the whole prompt", sent, read, w.Model().Name),
		}
	case filledWindow(reply, request.Sampling.OutputLimit(w.Model())):
		return reply, &llm.Fatal{
			Kind: errkind.CutPrompt, Remedy: wire.LargerContext(reply.Usage.Total()),
			Cause: fmt.Sprintf("the server's window of %d tokens was full after %d of the reply, so %s could not finish it",
				reply.Usage.Total(), reply.Usage.OutputTokens, w.Model().Name),
		}
	}
	return reply, nil
}

// filledWindow reports whether the server's window ended a reply before its own limit did. llama.cpp
// gives both the same stop reason, but its window is always a multiple of 256 tokens.
func filledWindow(reply llm.Completion, limit int) bool {
	return reply.Stop == llm.StopTruncated && reply.Usage.OutputTokens < int64(limit) && reply.Usage.Total()%256 == 0
}

// cut allows for the server's tokenizer differing from ours. It looks for a count that is far too
// low for any tokenizer, and for one that has stopped rising while the prompt grows.
func (w *cutWatch) cut(sent, read, bytes int64) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if read < min(sent, bytes/4)*3/4 {
		return true
	}
	if read > w.peakRead {
		w.peakRead, w.peakSent = read, sent
	}
	return read < sent && sent > w.peakSent+max(sureGrowth, w.peakSent/10)
}
