package web_test

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/windhover-sim/windhover/internal/testkit/e2e"
)

func wantStatus(t *testing.T, want int, url string, change ...func(*http.Request)) http.Header {
	t.Helper()
	status, header, body := get(t, url, change...)
	if status != want {
		t.Errorf("%s: %d, want %d: %.200s", url, status, want, body)
	}
	return header
}

func TestTheServerIsReadOnlyAndLocal(t *testing.T) {
	t.Parallel()
	w := e2e.New(t)
	if help := w.Run("projector", "ui", "--help"); !strings.Contains(squeezed(help), "default 127.0.0.1:") {
		t.Errorf("the default address is not loopback:\n%s", help)
	}
	site := serve(w)
	header := wantStatus(t, http.StatusOK, site)
	if policy := header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}
	wantStatus(t, http.StatusNotModified, site, func(r *http.Request) { r.Header.Set("If-None-Match", header.Get("ETag")) })
	for _, method := range []string{http.MethodPost, http.MethodPut, http.MethodDelete} {
		wantStatus(t, http.StatusMethodNotAllowed, site+"/runs", func(r *http.Request) { r.Method = method })
	}
	for host, want := range map[string]int{"localhost:1": 200, "[::1]:1": 200, "other.example": 403, "127.0.0.1.example:80": 403, "localhost.example": 403} {
		wantStatus(t, want, site, func(r *http.Request) { r.Host = host })
	}
	for _, path := range []string{"/nothing", "/runs/nobody", "/grids/nobody", "/tapes/nobody", "/compare/a", "/wakes"} {
		wantStatus(t, http.StatusNotFound, site+path)
	}
	wantStatus(t, http.StatusOK, site+"/runs?page=99999999999999999999")
	w.Refuses(2, "--addr", "projector", "ui", "--addr="+strings.TrimPrefix(site, "http://"))
}

func TestBoundElsewhereItNeedsAToken(t *testing.T) {
	t.Parallel()
	w := e2e.New(t)
	w.Refuses(2, "16 or more", "projector", "ui", "--addr=127.0.0.1:0", "--token=short")
	printed := serve(w, "--addr=0.0.0.0:0")
	site, token, _ := strings.Cut(printed, "?token=")
	for _, wrong := range []string{"", "?token=", "?token=x" + token} {
		wantStatus(t, http.StatusUnauthorized, site+wrong)
	}
	wantStatus(t, http.StatusOK, site, func(r *http.Request) { r.Header.Set("Authorization", "Bearer "+token) })
	header := wantStatus(t, http.StatusSeeOther, printed)
	cookie, err := http.ParseSetCookie(header.Get("Set-Cookie"))
	if err != nil || !cookie.HttpOnly || header.Get("Location") != "/runs" {
		t.Fatalf("the token was traded for %v (%v)", header, err)
	}
	wantStatus(t, http.StatusOK, site, func(r *http.Request) { r.AddCookie(cookie) })
}

func TestRunsThatAreOddOrGone(t *testing.T) {
	t.Parallel()
	w := e2e.New(t)
	w.Write("day.jsonl", e2e.RisingDay())
	for _, name := range []string{"..", "100% <b>", "gone"} {
		w.Run("driver", "run", "--tape=day.jsonl", "--agent="+trader(t, "", func(string) {}), "--name="+name)
	}
	w.Run("projector", "rm", "gone")
	w.Run("projector", "rm", "..", "--evidence-only")
	site := serve(w)
	wantAll(t, fragment(t, site+"/runs"), `href="/runs/..%20"`, "removed")
	wantAll(t, words(t, site+"/runs/..%20"), "evidence was removed", "at 09:30")
	wantAll(t, words(t, site+"/compare/..%20?with="+url.QueryEscape("100% <b>")), "No decision differs", "No fill differs")
	for _, path := range []string{"/runs/gone", "/runs/..%20?day=2", "/runs/..%20?wake=99", "/plans/..%20?plan=none"} {
		wantStatus(t, http.StatusNotFound, site+path)
	}
	w.Write("kept.html", "kept")
	w.Refuses(2, "nor is it a grid", "projector", "report", "nobody", "-o", "kept.html")
	if kept, _ := os.ReadFile(filepath.Join(w.Dir, "kept.html")); string(kept) != "kept" {
		t.Errorf("a refused report left %.40q", kept)
	}
}
