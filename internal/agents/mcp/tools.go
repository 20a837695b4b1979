package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/evidence"
	"github.com/windhover-sim/windhover/internal/agents/model"
	"github.com/windhover-sim/windhover/internal/agents/render"
	"github.com/windhover-sim/windhover/internal/sim/lang"
)

const instructions = `You are the trading agent in a simulated market. Read language_card once. Then repeat: wait_for_frame, decide, answer. ` +
	`Between frames an engine carries out your standing plans. Stop when you have answered the run's last frame. ` +
	`Dates are hidden on purpose: trade from the frames alone, and do not look for the market's data elsewhere.`

// card is all that the client is taught, and so what the config's prompt hash stands for.
func card() string {
	return instructions + " A reply, below, means the arguments of answer, beside the frame's number.\n\n" + model.Contract + "\n" + lang.Card +
		"\nTHE PANES, for the view of read_frame\n" + render.Menu()
}

const (
	// longestWait stays under the minute after which most clients give up on a tool.
	longestWait = 50 * time.Second
	// These bound the evidence of one frame. The answer that is taken is always kept whole.
	maxKeptTries, maxKeptBytes = 16, 16 << 10
)

// Serve speaks MCP on the two streams until the client leaves or the context ends.
func (b *Bridge) Serve(ctx context.Context, version string, in io.Reader, out io.Writer) error {
	server := mcp.NewServer(&mcp.Implementation{Name: "windhover", Version: version}, &mcp.ServerOptions{Instructions: instructions})
	server.AddReceivingMiddleware(b.noteClient)
	err := errors.Join(
		addTool(server, "language_card", "The rules, the actions and the plan language. Read it before the first frame.", languageCard),
		addTool(server, "wait_for_frame", "Wait for a frame and read it. It gives the same frame again until you answer that.", b.waitForFrame),
		addTool(server, "read_frame", "Read a waiting frame again, or through other panes, which later frames then keep.", b.readFrame),
		addTool(server, "check_document", "Check a document of plans, wakes and views without arming it.", checkDocument),
		b.addAnswer(server),
	)
	if err != nil {
		return err
	}
	return server.Run(ctx, &mcp.IOTransport{Reader: io.NopCloser(in), Writer: keepOpen{out}})
}

type keepOpen struct{ io.Writer }

func (keepOpen) Close() error { return nil }

func addTool[In any, Out output](server *mcp.Server, name, description string, run func(context.Context, In) (Out, error)) error {
	input, err := schemaFor[In]()
	if err != nil {
		return err
	}
	tool := &mcp.Tool{Name: name, Description: description, InputSchema: input, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}
	mcp.AddTool(server, tool, func(ctx context.Context, _ *mcp.CallToolRequest, in In) (*mcp.CallToolResult, Out, error) {
		out, err := run(ctx, in)
		return result(out), out, err
	})
	return nil
}

// addAnswer leaves the arguments unchecked, because the turn's decoder says better than a schema what is wrong with them.
func (b *Bridge) addAnswer(server *mcp.Server) error {
	input, inputErr := answerSchema()
	out, outErr := schemaFor[answerOutput]()
	if err := cmp.Or(inputErr, outErr); err != nil {
		return err
	}
	server.AddTool(&mcp.Tool{
		Name: "answer", InputSchema: input, OutputSchema: out,
		Description: "Answer a frame with one turn. If any action is malformed nothing is applied, and the frame stays open.",
	}, func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return result(b.answer(request.Params.Arguments)), nil
	})
	return nil
}

func languageCard(context.Context, struct{}) (cardOutput, error) {
	return cardOutput{Text: card()}, nil
}

// noteClient keeps the name that the client gives: in its handshake, or under newer protocols in each request.
func (b *Bridge) noteClient(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		var client *mcp.Implementation
		if params, ok := request.GetParams().(*mcp.InitializeParams); ok && params != nil {
			client = params.ClientInfo
		} else if named, ok := request.(interface{ ClientInfo() *mcp.Implementation }); ok {
			client = named.ClientInfo()
		}
		if client != nil || method == "tools/call" {
			b.introduce.Do(func() {
				client = cmp.Or(client, &mcp.Implementation{})
				b.clientName, b.clientVersion = oneLine(client.Name), oneLine(client.Version)
				close(b.introduced)
			})
		}
		return next(ctx, method, request)
	}
}

func oneLine(text string) string {
	return fmt.Sprintf("%.60s", strings.Join(strings.Fields(text), " "))
}

type waitInput struct {
	Seconds *float64 `json:"seconds,omitempty" jsonschema:"how long to wait; 50 at most and by default"`
}

func (b *Bridge) waitForFrame(ctx context.Context, in waitInput) (frameOutput, error) {
	wait := longestWait
	if in.Seconds != nil {
		wait = time.Duration(min(max(*in.Seconds, 0), longestWait.Seconds()) * float64(time.Second))
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	if pending := b.oldest(ctx); pending != nil {
		return pending.shownAs(pending.text), nil
	}
	return frameOutput{Text: "No frame is waiting. If a run is under way or about to start, call wait_for_frame again."}, nil
}

func (p *ask) shownAs(text string) frameOutput {
	return frameOutput{Waiting: true, Frame: p.id, Run: p.run, Last: p.frame.WakeSource == agent.SourceClose, Clock: p.frame.ClockET, Text: text}
}

type readInput struct {
	Frame int    `json:"frame" jsonschema:"the frame's number"`
	View  string `json:"view,omitempty" jsonschema:"panes, as in 'levels, tape 5m'; one VIEW statement; or 'default'"`
}

func (b *Bridge) readFrame(_ context.Context, in readInput) (out frameOutput, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	pending, err := b.find(in.Frame)
	switch {
	case err != nil:
		return out, err
	case in.View == "":
		return pending.shownAs(pending.text), nil
	case pending.options.Pinned != nil:
		return out, errors.New("this run's view is pinned, so no other can be had")
	}
	frame, options := pending.frame, pending.options
	frame.View, options.Standing = nil, nil
	if options.View, err = model.ParseView(in.View); err != nil {
		return out, err
	}
	page, err := render.Frame(frame, options)
	if err == nil {
		pending.note(evidence.Call{Purpose: evidence.PurposeView, Reply: in.View})
	}
	return pending.shownAs(page.Text), err
}

type checkInput struct {
	Document string `json:"document" jsonschema:"the text that a supersede action would carry"`
}

func checkDocument(_ context.Context, in checkInput) (checkOutput, error) {
	document, err := lang.Parse(in.Document)
	if err == nil {
		return checkOutput{Valid: true, Text: "The document is valid. It reads as:\n" + lang.Print(document)}, nil
	}
	out := checkOutput{Text: err.Error()}
	if first, found := errors.AsType[*lang.Error](err); found {
		for _, fault := range append([]*lang.Error{first}, first.More...) {
			out.Faults = append(out.Faults, documentFault{fault.Line, fault.Column, fault.Cause, fault.Repair})
		}
	}
	return out, nil
}

func (b *Bridge) answer(arguments []byte) answerOutput {
	var in struct {
		Frame int            `json:"frame"`
		Turn  jsontext.Value `json:",embed"`
	}
	if json.Unmarshal(arguments, &in) != nil || in.Frame == 0 {
		return answerOutput{Text: `give "frame", the number that heads the frame, and "actions"`}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	pending, err := b.find(in.Frame)
	if err != nil {
		return answerOutput{Text: err.Error()}
	}
	call := evidence.Call{Reply: string(in.Turn)}
	if pending.rejected {
		call.Purpose = evidence.PurposeRepair
	}
	turn, faults := pending.read(in.Turn)
	if len(faults) > 0 {
		call.Reply, call.Error, pending.rejected = call.Reply[:min(len(call.Reply), maxKeptBytes)], faults[0], true
		pending.note(call)
		return answerOutput{Faults: faults, Text: fmt.Sprintf("nothing was applied, and frame %d is still open: %s", in.Frame, strings.Join(faults, "\n"))}
	}
	call.LatencyMs = time.Since(pending.since).Milliseconds()
	pending.calls = append(pending.calls, call)
	b.remove(pending)
	pending.answered <- turn
	if pending.frame.WakeSource == agent.SourceClose {
		return answerOutput{Taken: true, RunOver: true, Text: "Taken. That run is over."}
	}
	return answerOutput{Taken: true, Text: "Taken. The next frame shows what came of it; call wait_for_frame."}
}

// read decodes an answer. What the engine would refuse holds it back only once. It needs the Bridge's lock.
func (p *ask) read(answer jsontext.Value) (turn agent.Turn, faults []string) {
	if len(answer) == 0 {
		answer = jsontext.Value("{}")
	}
	last := p.frame.WakeSource == agent.SourceClose
	reply, err := agent.DecodeTurn(answer, model.CheckAction)
	switch {
	case last && len(reply.Turn.Actions) > 0:
		return turn, []string{"the market has closed, so only a journal can be taken"}
	case err != nil && (!last || !errors.Is(err, agent.ErrNoActions)):
		return turn, agent.FaultsOf(err)
	case !p.warned:
		faults = model.Foresee(&p.frame, reply.Turn.Actions)
		p.warned = len(faults) > 0
	}
	return reply.Turn, faults
}

// note keeps a view request or a rejected answer as evidence. It needs the Bridge's lock.
func (p *ask) note(call evidence.Call) {
	if len(p.calls) < maxKeptTries {
		p.calls = append(p.calls, call)
	}
}
