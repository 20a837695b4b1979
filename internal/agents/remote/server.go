package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/windhover-sim/windhover/internal/errkind"
	"github.com/windhover-sim/windhover/streams"
)

// Server answers for one agent, in any number of runs at once.
type Server struct {
	site
	agent Adapter
	own   Options
	id    string

	life     context.Context
	end      context.CancelFunc
	services []*streams.Service
	tasks    sync.WaitGroup

	mu     sync.Mutex
	leases map[string]*lease
}

// Serve answers on agent.<name> until the context ends.
func Serve(ctx context.Context, store *streams.Conn, name string, agent Adapter) error {
	address, err := Named(name)
	if err != nil {
		return err
	}
	server, err := Listen(ctx, store, address, agent, Options{})
	if err != nil {
		return err
	}
	<-ctx.Done()
	server.Stop()
	return nil
}

// Listen returns once requests can arrive. A named worker runs the agent under its own options.
func Listen(ctx context.Context, store *streams.Conn, address Address, agent Adapter, own Options) (*Server, error) {
	site, err := openSite(ctx, store, address)
	if err != nil {
		return nil, err
	}
	s := &Server{site: site, agent: agent, own: own, id: NewToken(), leases: map[string]*lease{}}
	s.life, s.end = context.WithCancel(ctx)
	for _, subject := range []string{s.subjectOf(s.id), s.subject()} {
		service, err := s.conn.Serve(s.life, subject, s.handle)
		if err != nil {
			s.Stop()
			return nil, err
		}
		s.services = append(s.services, service)
	}
	// A private worker ends with its driver, so its leases need never lapse.
	if address.private == "" {
		s.tasks.Go(s.expireLeases)
	}
	return s, nil
}

// Stop abandons the calls in flight and closes every session. Other workers can take the runs over.
func (s *Server) Stop() {
	s.end()
	for _, service := range s.services {
		service.Stop()
	}
	s.mu.Lock()
	for token, held := range s.leases {
		s.release(token, held)
	}
	s.mu.Unlock()
	s.tasks.Wait()
}

func (s *Server) handle(ctx context.Context, data []byte) []byte {
	out := response{Version: protocolVersion, Worker: s.id}
	var in message
	err := decode(data, &in, &in.Version)
	if err == nil {
		err = s.dispatch(ctx, &in, &out)
	}
	switch {
	case err == nil:
	case s.life.Err() != nil:
		out.Leaving = true
	case errors.Is(err, errUnheld):
		out.Unheld = true
	default:
		out.fault = faultOf(err)
	}
	// The driver reports an empty response as malformed.
	data, _ = encode(out)
	return data
}

func (s *Server) dispatch(ctx context.Context, in *message, out *response) error {
	switch in.Op {
	case opPing:
		s.mu.Lock()
		defer s.mu.Unlock()
		if held := s.leases[in.Token]; held != nil {
			held.silence = 0
		}
		return s.life.Err()
	case opDescribe:
		_, description, err := s.describe(ctx, in.Options)
		if err == nil {
			out.Description = &description
		}
		return err
	case opAsk:
		if in.Frame == nil {
			return errors.New("the request has no frame")
		}
		held := s.hold(in.Token)
		defer s.unhold(held)
		return held.ask(in, out)
	case opRelease:
		s.mu.Lock()
		held := s.leases[in.Token]
		idle := held != nil && held.asks == 0
		if idle {
			delete(s.leases, in.Token)
		}
		s.mu.Unlock()
		if idle {
			held.end()
		}
		return nil
	}
	return fmt.Errorf("this worker does not know the request %.40q", in.Op)
}

func (s *Server) describe(ctx context.Context, packed *parcel) (Options, Description, error) {
	options, err := s.unpack(ctx, packed)
	if err == nil && s.private == "" {
		options, err = s.own.serving(options)
	}
	if len(s.own.Notes) > 0 {
		options.Notes = s.own.Notes
	}
	if err != nil {
		return options, Description{}, err
	}
	description, err := s.agent.Describe(ctx, options)
	if err != nil {
		return options, description, err
	}
	description.Timeout = cmp.Or(options.Timeout, description.Timeout, defaultTimeout)
	return options, description, description.Config.Validate()
}

// serving returns the options under which a named worker serves a driver. What the agent is, and
// where its keys are sent, are the worker's to say.
func (o Options) serving(driver Options) (Options, error) {
	if driver.Profile != "" || driver.ProfileText != "" || driver.Brief != "" || len(driver.Notes) > 0 || driver.Watcher != "" || driver.BaseURL != "" {
		return o, errkind.Errorf("a worker takes --profile, --brief, --notes, --watcher and --base-url from `agentworker serve`, not from a run")
	}
	o.Config, o.Mandate, o.Timeout = o.Config.Over(driver.Config), driver.Mandate, cmp.Or(driver.Timeout, o.Timeout)
	o.CostAccount, o.ClockHonest = driver.CostAccount, driver.ClockHonest
	if o.MaxCost == nil || driver.MaxCost != nil && *driver.MaxCost < *o.MaxCost {
		o.MaxCost = driver.MaxCost
	}
	return o, nil
}

func (s *Server) hold(token string) *lease {
	s.mu.Lock()
	defer s.mu.Unlock()
	held := s.leases[token]
	if held == nil {
		held = &lease{server: s, token: token, runLogs: s.runLogs(token)}
		s.leases[token] = held
	}
	held.asks++
	held.silence = 0
	return held
}

func (s *Server) unhold(held *lease) {
	s.mu.Lock()
	defer s.mu.Unlock()
	held.asks--
}

// release needs s.mu.
func (s *Server) release(token string, held *lease) {
	delete(s.leases, token)
	s.tasks.Go(held.end)
}
