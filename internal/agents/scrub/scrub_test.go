package scrub

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

func TestSecrets(t *testing.T) {
	tail := strings.Repeat("Ab1", 12)
	for _, c := range []struct {
		text, want string
		secrets    []string
	}{
		{"xhunter2y hunter2", "x[REDACTED]y [REDACTED]", []string{"hunter2\n"}},
		{"abc-def", "[REDACTED]", []string{"abc", "abc-def"}},
		{`{"a":"p\/q"}`, `{"a":"[REDACTED]"}`, []string{"p/q"}},
		{"nothing here", "nothing here", []string{"", " \t"}},
		{"Authorization: Bearer abc", "Authorization: Bearer [REDACTED]", nil},
		{"sent bearer " + tail + ".", "sent bearer [REDACTED].", nil},
		{`"a\nsk-ant-` + tail + `"`, `"a\n[REDACTED]"`, nil},
		{"ABSK" + tail + "== bedrock-api-key-" + tail, "[REDACTED] [REDACTED]", nil},
		{"use ghp_" + tail + ".", "use [REDACTED].", nil},
		{`["a\n-----BEGIN RSA PRIVATE` + ` KEY-----\nMII+\/=\n-----END RSA PRIVATE KEY-----","b"]`, `["a\n[REDACTED]","b"]`, nil},
		{"key=AIza" + tail, "key=[REDACTED]", nil},
		{`{"X-Api-Key": "a\"b","Set-Cookie":["c=d"],"n":"1"}`, `{"X-Api-Key": "[REDACTED]","Set-Cookie":["[REDACTED]"],"n":"1"}`, nil},
		{`"{\"authorization\":\"Basic YQ==\"}"`, `"{\"authorization\":\"[REDACTED]\"}"`, nil},
	} {
		if got := Secrets(c.text, c.secrets...); got != c.want {
			t.Errorf("Secrets(%q) = %q, want %q", c.text, got, c.want)
		}
	}
}

func TestTradingProseIsKept(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "ask")
	const prose = "PLAN risk-off-into-the-afternoon-close: buy @ ask-2c; the bearer of bad news from Asia"
	if got := Text(prose); got != prose {
		t.Errorf("got %q", got)
	}
}

func TestEveryCredentialVariableIsScrubbed(t *testing.T) {
	for _, name := range CredentialVariables() {
		t.Setenv(name, "value of "+name)
		if got := Text("<value of " + name + ">"); got != "<[REDACTED]>" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func FuzzJSONStaysValid(f *testing.F) {
	f.Add("authorization", `Bearer "x" \`)
	f.Add("note", `{"x-api-key":"a\"b"}`)
	f.Fuzz(func(t *testing.T, key, value string) {
		const secret = "s3cr3t/value"
		text, err := json.Marshal(map[string]string{key: value + secret})
		if err != nil {
			t.Skip()
		}
		if got := Secrets(string(text), secret); strings.Contains(got, secret) || !jsontext.Value(got).IsValid() {
			t.Errorf("%s became %s", text, got)
		}
	})
}
