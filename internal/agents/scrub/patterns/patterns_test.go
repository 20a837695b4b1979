package patterns

import (
	"strings"
	"testing"
)

// noise is joined to each prefix here, so that no scanner takes this file for a leak.
const noise = "x7Kq2Zm9Vb4Tn8Rw3Yp6Hd5Jc1Lf0Gs7Ua2E"

const prose = `Key level: 182.50-183.75, then the token bounce at 09:45:00.
access to the book=poor; auth: none. PLAN risk-off-into-the-afternoon-close budget 0.5R
key: SPY240315C00510000 was the busiest contract. api_key = ${POLYGON_API_KEY}
ts,symbol,close
2024-03-05T10:00:00-05:00,KEY,14.21
`

func TestFind(t *testing.T) {
	for text, want := range map[string]string{
		prose:                            "",
		"a\nghp_" + noise:                "line 2",
		"a\n\nglpat-" + noise[:20]:       "line 3, by the rule gitlab-pat",
		"sk_" + "live_" + noise[:24]:     "line 1, by the rule stripe-access-token",
		"APCA_API_SECRET_KEY=" + noise:   "line 1, by the rule generic-api-key",
		"password:\n  " + noise:          "line 2, by the rule generic-api-key",
		"npm_" + strings.Repeat("a", 36): "",
		"key = " + noise + " # gitleaks:allow\nand 1234567890": "",
		"-----BEGIN EC PRIVATE" + " KEY-----\nMHcCAQ":          "line 1",
	} {
		if got, err := Find(text); got != want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func FuzzFindNeverQuotesTheText(f *testing.F) {
	f.Add(prose)
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := Find(text + "\nsecret = " + noise); got == "" || err != nil || strings.Contains(got, noise) {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

func BenchmarkFind(b *testing.B) {
	text := strings.Repeat(prose+strings.Repeat("Sellers defend the key round number at noon, and gaps fill on quiet days.\n", 20), 500)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		if got, _ := Find(text); got != "" {
			b.Fatal(got)
		}
	}
}
