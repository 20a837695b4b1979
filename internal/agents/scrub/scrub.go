// Package scrub removes credentials from text before it is stored or printed.
package scrub

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Redacted stands where a secret was.
const Redacted = "[REDACTED]"

// CredentialVariables returns the names of the environment variables that hold credentials.
func CredentialVariables() []string {
	return []string{
		"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENROUTER_API_KEY",
		"GEMINI_API_KEY", "GOOGLE_API_KEY",
		"AWS_BEARER_TOKEN_BEDROCK", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN",
	}
}

// shortestKey tells a key from the words, such as "ollama" or "EMPTY", that local servers take in
// its place. Redacting such a word would corrupt every reply that happens to use it.
const shortestKey = 8

// Keys returns those of the values that are long enough to be credentials.
func Keys(values ...string) []string {
	var keys []string
	for _, value := range values {
		if value = strings.TrimSpace(value); len(value) >= shortestKey {
			keys = append(keys, value)
		}
	}
	return keys
}

// PassVariable lists, separated by commas, the variables that a program gets whatever they hold.
const PassVariable = "WINDHOVER_PASS_ENV"

var credentialName = lazy(`(?i)(^|_)(API)?KEYS?($|_)|TOKEN($|_)|SECRET|PASSW|CREDENTIAL|(^|_)(CREDS|AUTH|PASS|PAT)($|_)`)

// NamesCredential reports whether a variable is named like a credential.
func NamesCredential(name string) bool { return credentialName().MatchString(name) }

// Environment returns the credentials in this process's environment: the providers', and those
// that are passed to programs, which may print them.
func Environment() []string {
	values := CredentialVariables()
	for name := range strings.SplitSeq(os.Getenv(PassVariable), ",") {
		if name = strings.TrimSpace(name); name != "" && NamesCredential(name) {
			values = append(values, name)
		}
	}
	for i, name := range values {
		values[i] = os.Getenv(name)
	}
	return Keys(values...)
}

// Text removes the environment's credentials, and anything shaped like one, from text.
func Text(text string) string { return Secrets(text, Environment()...) }

// Secrets removes the given secrets, and anything shaped like a credential, from text.
// Blank secrets are ignored. JSON stays valid, and text with no secret comes back unchanged.
func Secrets(text string, secrets ...string) string {
	// A secret that contains another goes first, or its remainder would be left behind.
	for _, secret := range slices.SortedFunc(slices.Values(secrets), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		if secret = strings.TrimSpace(secret); secret == "" {
			continue
		}
		quoted := strconv.Quote(secret)
		for _, spelling := range []string{secret, quoted[1 : len(quoted)-1], strings.ReplaceAll(secret, "/", `\/`)} {
			text = strings.ReplaceAll(text, spelling, Redacted)
		}
	}
	lower := strings.ToLower(text)
	for _, shape := range shapes {
		if slices.ContainsFunc(shape.hints, func(hint string) bool { return strings.Contains(lower, hint) }) {
			text = shape.pattern().ReplaceAllString(text, "${1}"+Redacted)
		}
	}
	return text
}

// A shape is a pattern whose first group is kept. It is compiled and run only on text that holds
// one of its hints, since a substring search is far faster.
type shape struct {
	hints   []string
	pattern func() *regexp.Regexp
}

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

const (
	// wordStart also matches after an escape such as \n inside a JSON string.
	wordStart = `(\b|\\[nrt])`
	headers   = `authorization|api-key|x-amz-security-token|set-cookie`
)

var shapes = []shape{
	{[]string{"bearer"}, lazy(`(?i)(authorization:[ \t]*bearer[ \t]+)[\w.~+/=-]+`)},
	{[]string{"bearer"}, lazy(`(?i)(bearer[ \t]+)[\w.~+/=-]{15,}[\w=]`)},
	{[]string{"sk-"}, lazy(wordStart + `sk-[\w-]{20,}`)},
	{[]string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"}, lazy(wordStart + `(?:gh[pousr]_|github_pat_)\w{20,}`)},
	// A key's lines may be escaped, and its end cut off.
	{[]string{"private key"}, lazy(`()-----BEGIN[A-Z0-9 ]* PRIVATE KEY[A-Z ]*-----(?:[\w+/=:,.\s-]|\\+[nr/])*`)},
	{[]string{"absk", "bedrock-api-key-"}, lazy(`()(?:ABSK|bedrock-api-key-)[\w+/=-]{8,}`)},
	{[]string{"aiza", "akia", "asia"}, lazy(wordStart + `(?:AIza[\w-]{30,}|A[KS]IA[A-Z0-9]{16}\b)`)},
	{strings.Split(headers, "|"), lazy(`(?i)((?:` + headers + `)"\s*:\s*\[?\s*")(?:[^"\\]|\\.)+`)},
	{strings.Split(headers, "|"), lazy(`(?i)((?:` + headers + `)\\"\s*:\s*\[?\s*\\")[^"\\]+`)},
}
