package web

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/internal/grid"
	"github.com/windhover-sim/windhover/internal/store"
)

const (
	// fragmentHeader asks for a view without the document around it.
	fragmentHeader = "Windhover-Fragment"
	shortestToken  = 16
)

// Server is the live page, bound and ready to Serve.
type Server struct {
	listener net.Listener
	site     *site
	// token is empty only on a loopback address.
	token string
}

// Listen binds an address. Any but a loopback one needs a token, and is given a fresh one if it has none.
func Listen(ctx context.Context, s *store.Store, addr, token string) (*Server, error) {
	if token != "" && (len(token) < shortestToken || url.QueryEscape(token) != token) {
		return nil, errkind.BadInput.Errorf("a token needs %d or more letters, digits, dashes or underscores; leave it out to have one made", shortestToken)
	}
	runs, err := readCatalog(ctx, s)
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", addr)
	if err != nil {
		return nil, errkind.BadInput.Errorf("%w; give --addr a free HOST:PORT, or 127.0.0.1:0 for any port", err)
	}
	server := &Server{listener, newSite(s, runs), token}
	if token == "" && !server.Local() {
		server.token = rand.Text()
	}
	return server, nil
}

func (s *Server) bound() *net.TCPAddr { return s.listener.Addr().(*net.TCPAddr) }

// Local reports whether only this machine can connect.
func (s *Server) Local() bool { return s.bound().IP.IsLoopback() }

// URL opens the page on this machine. It holds the token, if there is one.
func (s *Server) URL() string {
	bound := *s.bound()
	if bound.IP.IsUnspecified() {
		bound.IP = net.IPv4(127, 0, 0, 1)
	}
	location := url.URL{Scheme: "http", Host: bound.String(), Path: "/"}
	if s.token != "" {
		location.RawQuery = "token=" + s.token
	}
	return location.String()
}

// Serve answers until the context ends.
func (s *Server) Serve(ctx context.Context) error {
	group, serving := errgroup.WithContext(ctx)
	server := &http.Server{
		Handler: http.HandlerFunc(s.answer), BaseContext: func(net.Listener) context.Context { return serving },
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute, MaxHeaderBytes: 64 << 10,
	}
	group.Go(func() error { return s.site.catalog.follow(serving) })
	group.Go(func() error { return server.Serve(s.listener) })
	<-serving.Done()
	server.Close()
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}

func (s *Server) answer(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", assets().Policy+"; connect-src 'self'; form-action 'self'; frame-ancestors 'none'")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-store")
	switch {
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		header.Set("Allow", "GET, HEAD")
		http.Error(w, "This page is read-only.", http.StatusMethodNotAllowed)
	case s.token == "" && !loopbackName(r.Host):
		// A site that points its own name at this machine would otherwise be able to read the store.
		http.Error(w, "Open this page as 127.0.0.1 or localhost. Behind a proxy, start it with --token.", http.StatusForbidden)
	case s.token == "" || s.admit(w, r):
		s.show(w, r)
	}
}

func loopbackName(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	ip, err := netip.ParseAddr(name)
	return strings.EqualFold(name, "localhost") || err == nil && ip.IsLoopback()
}

// admit reports whether a request may go on, and answers it if not. A token in the URL is traded
// for a cookie, so that links which are copied afterwards do not hold it.
func (s *Server) admit(w http.ResponseWriter, r *http.Request) bool {
	right := func(given string) bool { return subtle.ConstantTimeCompare([]byte(given), []byte(s.token)) == 1 }
	// Cookies are shared between a host's ports.
	name := "windhover-" + strconv.Itoa(s.bound().Port)
	if right(r.URL.Query().Get("token")) {
		http.SetCookie(w, &http.Cookie{Name: name, Value: s.token, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode})
		http.Redirect(w, r, parseAddress(r.URL).String(), http.StatusSeeOther)
		return false
	}
	if cookie, err := r.Cookie(name); err == nil && right(cookie.Value) || right(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")) {
		return true
	}
	w.Header().Set("WWW-Authenticate", "Bearer")
	http.Error(w, "This page needs its token. Open the address that `projector ui` printed.", http.StatusUnauthorized)
	return false
}

func (s *Server) show(w http.ResponseWriter, r *http.Request) {
	at, status := parseAddress(r.URL), http.StatusOK
	tag := s.site.settledTag(r.Context(), at)
	if tag != "" && unchanged(w, r, tag) {
		return
	}
	v, err := s.site.draw(r.Context(), at)
	if err != nil {
		status = statusOf(err)
		v, err = problemView(at, err)
	}
	var body bytes.Buffer
	if err == nil && r.Header.Get(fragmentHeader) != "" {
		err = templates(v.calendar).ExecuteTemplate(&body, "view", v)
	} else if err == nil {
		err = writeDocument(&body, v, nil)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	if (tag == "" || status != http.StatusOK) && unchanged(w, r, entityTag(body.Bytes())) {
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write(body.Bytes()) // a browser that has left needs no more
}

// unchanged tags the response, and ends it if the browser has that version already.
func unchanged(w http.ResponseWriter, r *http.Request, tag string) bool {
	w.Header().Set("ETag", tag)
	if r.Header.Get("If-None-Match") != tag {
		return false
	}
	w.WriteHeader(http.StatusNotModified)
	return true
}

func statusOf(err error) int {
	for _, absent := range []error{errNoView, store.ErrNotFound, store.ErrRemoved, store.ErrBadName, grid.ErrNoGrid} {
		if errors.Is(err, absent) {
			return http.StatusNotFound
		}
	}
	return http.StatusInternalServerError
}
