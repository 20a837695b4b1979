package hosted_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/windhover-sim/windhover/internal/agents/model/provider/providertest"
	"github.com/windhover-sim/windhover/internal/testkit/e2e"
	"github.com/windhover-sim/windhover/projector"
)

func passing(providertest.Call) providertest.Reply { return providertest.Reply{Text: `{"actions":[]}`} }

func TestAModelAtAnotherAddressIsSelfDeclared(t *testing.T) {
	d := newDesk(t, passing)
	// Bedrock's address is moved by the AWS SDK's own variable, which the harness never reads.
	d.Env = append(d.Env, "AWS_ENDPOINT_URL_BEDROCK_RUNTIME=", "AWS_ENDPOINT_URL="+d.server.URL)
	for name, command := range map[string][]string{
		"variable": run(sonnet), "flag": run("openai:local", "--base-url="+d.server.BaseURL("openai")), "sdk": run("bedrock:local"),
	} {
		if got := e2e.JSON[projector.Blotter](d.Workspace, append(command, "--name="+name)...); got.Trust != projector.SelfDeclared {
			t.Errorf("a model that was moved by a %s is %s", name, got.Trust)
		}
	}
}

func TestNoDeclarationContradictsWhatIsKnownOfAModel(t *testing.T) {
	d := newDesk(t, passing)
	older := d.Write("older.yaml", "models:\n  "+sonnet+": {trainingCutoff: 2020-01}\n")
	for flag, want := range map[string]string{
		"--provider=acme":                   `knows it to be "anthropic"`,
		"--tokenizer=mine":                  "tokenizer is declared",
		"--token-accounting=none":           "tokenAccounting is declared",
		"--tool-policy=web-search":          "toolPolicy is declared",
		"--wake-source=human":               "wakeSource is declared",
		"--face=mcp":                        "face is declared",
		"--adapter=exec":                    "adapter is declared",
		"--adapter-version=9":               "adapterVersion is declared",
		"--harness=assistant":               "a model has none",
		"--model-version=claude-opus-5-5":   "version is declared",
		"--training-cutoff=2026-05":         "trained on data up to 2026-06",
		"--training-cutoff=2026-06-29":      "trained on data up to 2026-06",
		"--training-cutoff=none":            "trained on data up to 2026-06",
		"--models=" + older:                 "trained on data up to 2026-06",
		"--label=anthropic:claude-opus-5-5": "would pass " + sonnet + " off",
		"--label=claude-opus-5-5":           "would pass",
		"--label=openai:anything":           "would pass",
		"--label=baseline:hold":             "would pass",
	} {
		d.Refuses(2, want, run(sonnet, flag)...)
	}
	d.Refuses(2, "trained on data up to", "agentworker", "serve", sonnet, "--as=w", "--training-cutoff=2020-01")
	d.wantCalls(0)

	agreeing := strings.Fields("--provider=anthropic --tool-policy=no-tools --training-cutoff=2026-07-04 --label=anthropic:sonnet")
	if config := e2e.JSON[projector.Blotter](d.Workspace, run(sonnet, agreeing...)...).Config; config.ToolPolicy != "no-tools" || config.TrainingCutoff != "2026-07-04" {
		t.Errorf("true declarations give %+v", config)
	}
	pair := e2e.JSON[projector.Blotter](d.Workspace, run("anthropic:claude-opus-4-6", "--watcher="+sonnet, "--name=pair")...)
	if got := pair.Config.TrainingCutoff; got != "2026-06" {
		t.Errorf("a model with a younger watcher has the cutoff %s", got)
	}
}

func TestNoGridOrWorkerContradictsWhatIsKnownOfAModel(t *testing.T) {
	d := newDesk(t, passing)
	d.Run(run("baseline:flat", "--name=loads-the-tape")...)
	d.Start("agentworker", "serve", sonnet, "--as=true").Await("serving")
	for key, value := range map[string]string{"provider": "acme", "tokenizer": "mine", "tool-policy": "web-search", "training-cutoff": "2020-01"} {
		flag := "--" + key + "=" + value
		d.Refuses(2, value, "agentworker", "serve", sonnet, "--as=false", flag)
		d.Refuses(2, value, run("worker:true", flag)...)
		d.Refuses(2, value, "driver", "grid", d.Write(key+".yaml", "tapes: ['*']\nagents: ['"+sonnet+"']\n"+key+": "+value+"\n"))
	}
	d.wantCalls(0)

	// This declaration is made true, even of a worker that was started without it.
	offersRecall := func(call providertest.Call) bool { return strings.Contains(call.Request.System, `"recall"`) }
	config := e2e.JSON[projector.Blotter](d.Workspace, run("worker:true", "--tool-policy=no-tools")...).Config
	if config.ToolPolicy != "no-tools" || slices.ContainsFunc(d.server.Calls(), offersRecall) {
		t.Errorf("the tool policy is %q, or recall was offered under no-tools", config.ToolPolicy)
	}
	if d.Run(run("worker:true", "--name=with-tools")...); !slices.ContainsFunc(d.server.Calls(), offersRecall) {
		t.Error("recall is not offered by default")
	}
}
