package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/windhover-sim/windhover/internal/testkit/vendortest"
)

func TestFetchTakesUnadjustedSharesWithTheirActionsAndNews(t *testing.T) {
	f := newFetching(t)
	f.Run(fetchLine("alpaca abc --from 2024-06-07 --to 2024-06-07")...)
	f.server.Requests("")
	result := f.Try(fetchLine("alpaca ABC --from 2024-06-03 --to 2024-06-10 --data bars,news")...)
	f.holds(result.Stdout, "ABC 1m bars abc-* 5 1 0", "ABC news news-abc-* 6 0 0")
	if f.holds(result.Stderr, "ABC had a spin-off on 2024-06-06"); strings.Count(result.Stderr, "Warning") != 1 {
		t.Errorf("the split and the day that was stored before need no warning:\n%s", result.Stderr)
	}
	for _, request := range f.server.Requests("/bars") {
		if !strings.Contains(request, "end=2024-06-06T19") && !strings.Contains(request, "start=2024-06-10T13") {
			t.Errorf("asked for %s", request)
		}
	}
	f.equal(f.tapes()[:6], "abc-20240603 390", "abc-20240604 390", "abc-20240605 390", "abc-20240606 390", "abc-20240607 390", "abc-20240610 390")
	f.holds(f.Run("ingest", "export", "abc-20240604"), `"close":"199.36"`, `"volume":50000`)
	f.equal(strings.Fields(f.Run("ingest", "actions", "--symbol", "ABC"))[4:],
		"ABC", "2020-02-03", "1:10", "ABC", "2023-06-01", "21:20", "ABC", "2024-06-04", "0.25", "ABC", "2024-06-05", "2:1",
		"ABC", "2024-06-06", "spin-off,", "with", "no", "value")

	news := f.Run("ingest", "export", "news-abc-20240610")
	if f.holds(news, "ABC's outlook", "2024-06-10T15:00:00Z"); strings.Count(news, "outlook") != 6 || strings.Contains(news, "T14:00") {
		t.Errorf("Monday should have all from Friday's close on, each as of its last update:\n%s", news)
	}
	f.Write("hold.kestrel", "PLAN hold\n  WHEN spot > 1\n  DO buy 10 shares @ market\n  ARM hold\n")
	f.Run("driver", "run", "--tape", "abc-*", "--tape", "news-*", "--to", "2024-06-05", "--plan", "hold.kestrel", "--name", "held")
	f.holds(f.Run("projector", "blotter", "held"), "2:1")

	f.holds(f.Run(fetchLine("alpaca ABC --from 2024-06-03 --to 2024-06-28 --interval 1d")...), "1d bars - 19 0 0")
	f.holds(f.Run("ingest", "ls"), "ABC 2024-06-03 2024-06-28 19")
	f.Run(fetchLine("alpaca ABC --from 2024-06-03 --to 2024-06-03 --interval 30m --session extended --name long")...)
	f.equal(f.tapes()[6:7], "long-20240603 32")
	f.holds(f.Run(fetchLine("alpaca brk-b BRK.B --from 2024-06-03 --to 2024-06-03")...), "WITHOUT DATA BRK.B 1m bars brk.b-* 1 0 0")
}

func TestAShortCannotGainByASpinOff(t *testing.T) {
	f := newFetching(t)
	const header = "date,symbol,split,dividend\n"
	fetch := fetchLine("alpaca ABC --from 2024-06-05 --to 2024-06-06 --interval 30m")
	// This was declared without knowing of the spin-off.
	f.Run("ingest", "actions", f.Write("real.csv", header+"2024-06-06,ABC,1,\n"))
	f.Run(fetch...)
	run := []string{"driver", "run", "--tape", "abc-*", "--account", "margin", "--name"}
	f.Write("short.kestrel", "PLAN short\n  DO short 10 shares @ market\n")
	f.Refuses(2, "ABC is held over a spin-off on 2024-06-06", append(run, "short", "--plan", "short.kestrel")...)

	f.Write("day.kestrel", "PLAN day\n  WHEN time < 12:00\n  DO short 10 shares @ market\n  EXIT time >= 15:00\n")
	f.holds(f.Run(append(run, "day", "--plan", "day.kestrel")...), "certified")
	f.holds(f.Run("projector", "stats", "day"), "there is no benchmark: ABC had a spin-off")

	f.Run("ingest", "actions", f.Write("value.csv", header+"2024-06-06,ABC,1,7.5\n"))
	f.Run(fetch...)
	f.holds(f.Run("driver", "resume", "short"), "certified", "dividend of 7.5 on each of -10 shares")
	f.Run("projector", "audit", "short", "--deep")
}

func TestFetchTakesEveryTickOnce(t *testing.T) {
	f := newFetching(t)
	f.Run(fetchLine("alpaca BUSY --from 2024-06-03 --to 2024-06-03 --data quotes")...)
	f.Run(fetchLine("alpaca SPY --from 2024-06-03 --to 2024-06-03 --data trades,quotes,bars --interval 5m")...)
	f.equal(f.tapes(), fmt.Sprint("busy-20240603 ", vendortest.QuotesADay), fmt.Sprint("spy-20240603 ", 780+780+78))
	f.holds(f.Run("ingest", "show", "spy-20240603"), "SPY 100.77", "in lots of 100")
	if text := f.Run("ingest", "export", "spy-20240603"); strings.Count(text, `"interval"`) != 78 {
		t.Errorf("only the bars should have an interval:\n%.600s", text)
	}
}

func TestFetchStoresNoPartOfADayFromPages(t *testing.T) {
	f := newFetching(t)
	line := fetchLine("alpaca SPY --from 2024-06-03 --to 2024-06-04")
	for message, secondPage := range map[string]http.HandlerFunc{
		"other than a page": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"message":"busy"}`) },
		"cannot be read":    func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"next_page_token":null,"bars":{"SPY":[`) },
		"in a circle":       func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"next_page_token":"1000"}`) },
		"asks for a pause": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "86400")
			w.WriteHeader(http.StatusTooManyRequests)
		},
		"503 Service Unavailable": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusServiceUnavailable)
		},
	} {
		f.server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			if r.URL.Query().Has("page_token") {
				secondPage(w, r)
			}
			return r.URL.Query().Has("page_token")
		})
		f.Refuses(1, message, line...)
	}
	f.equal(f.tapes())

	// By the server's clock the second day is not over.
	f.server.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Date", "Tue, 04 Jun 2024 17:00:00 GMT")
		return false
	})
	f.holds(f.Try(line...).Stderr, "still missing for 2024-06-04")
	f.equal(f.tapes(), "spy-20240603 390")
}

func TestFetchHonoursRateLimits(t *testing.T) {
	f := newFetching(t)
	var mutex sync.Mutex
	var count int
	var closedUntil time.Time
	f.server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		mutex.Lock()
		defer mutex.Unlock()
		if time.Now().Before(closedUntil) {
			http.Error(w, "banned for asking too soon", http.StatusTeapot)
			return true
		}
		if count++; count <= 2 { // the first uses up the allowance, and the second finds it used by another client
			now := time.Now()
			closedUntil = now.Add(time.Second)
			w.Header().Set("Date", now.Add(-time.Hour).UTC().Format(http.TimeFormat))
			w.Header().Set("X-RateLimit-Reset", fmt.Sprint(closedUntil.Add(-time.Hour).Unix()))
			w.Header().Set("X-RateLimit-Remaining", "0")
		}
		switch count {
		case 2:
			w.WriteHeader(http.StatusTooManyRequests)
		case 3:
			cut(w, r)
		}
		return count == 2 || count == 3
	})
	f.Run(fetchLine("alpaca SPY --from 2024-06-03 --to 2024-06-03")...)
	f.equal(f.tapes(), "spy-20240603 390")
}

func TestFetchKeepsTheKeyToItself(t *testing.T) {
	f := newFetching(t)
	line, other := fetchLine("alpaca ABC --from 2024-06-03 --to 2024-06-03 --data bars,news"), vendortest.Start(t)
	result := f.Try(line...)
	said := result.Stdout + result.Stderr
	for message, answer := range map[string]http.HandlerFunc{
		"follows no redirect": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, other.URL+r.URL.RequestURI(), http.StatusTemporaryRedirect)
		},
		"check APCA_API_KEY_ID": func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, fmt.Sprint(r.Header), http.StatusForbidden)
		},
		"cannot be read": func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"next_page_token":%s %s}`, vendortest.Secret, vendortest.Key)
		},
	} {
		f.server.Intercept(func(w http.ResponseWriter, r *http.Request) bool { answer(w, r); return true })
		result := f.Try(line...)
		f.holds(result.Stderr, message)
		said += result.Stdout + result.Stderr
	}
	f.equal(other.Requests(""))
	leaks := func(text []byte) bool {
		return bytes.Contains(text, []byte(vendortest.Key[:10])) || bytes.Contains(text, []byte(vendortest.Secret[:10]))
	}
	if leaks([]byte(said)) {
		t.Errorf("the key is in:\n%s", said)
	}
	err := filepath.WalkDir(f.Dir, func(path string, _ fs.DirEntry, err error) error {
		if text, _ := os.ReadFile(path); leaks(text) {
			t.Errorf("the key is in %s", path)
		}
		return err
	})
	if err != nil || len(f.tapes()) != 2 {
		t.Errorf("%v, with the tapes %q", err, f.tapes())
	}
	// This is still the test's server, under an address that does not prove it to be on this machine.
	f.Env = append(f.Env, "NO_PROXY=*", "APCA_API_DATA_URL="+strings.Replace(f.server.URL, "127.0.0.1", "0.0.0.0", 1))
	f.Refuses(2, "unencrypted", line...)
	f.Env = append(f.Env, "APCA_API_SECRET_KEY=")
	f.Refuses(2, "alpaca needs a key", line...)
}
