// Package streams keeps bytes on NATS JetStream: fenced logs, tables, leases, work queues, and
// requests with their replies. It knows nothing of trading.
//
// A Conn reaches either an outside server or the server embedded in whichever process holds a
// store folder's lock. Calls ride out a restart, a change of leader or a change of host, and
// return what was stored or an error, never other bytes.
//
// Keys are parts made of letters, digits, - and _, joined by dots. Token makes a part of any text.
package streams

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
)

// Config says where the store is.
type Config struct {
	// Dir is the embedded store's folder. It is used when neither URL nor Creds names a server.
	Dir string
	// URL names an outside server, or several separated by commas.
	URL string
	// Creds is a NATS credentials file, an nkey seed, or a Credentials file.
	Creds string
	// TLSCA, TLSCert and TLSKey are PEM files for the connection to an outside server.
	TLSCA, TLSCert, TLSKey string
	// Replicas is the number of copies of each new stream: by default 3 on a cluster, else 1.
	Replicas int
	// Patience is how long a call waits for a server that does not answer: by default a minute.
	Patience time.Duration
	// Host, when set, makes Open wait until this process can host the embedded store itself.
	Host *Hosting
	// Purpose is ToUse unless it is set.
	Purpose Purpose
	// Notice, when set, is told what a user should know, such as why a call is taking long.
	Notice func(string)
}

// Purpose is what a store is opened for.
type Purpose int

// The purposes.
const (
	// ToUse creates an embedded store if there is none.
	ToUse Purpose = iota
	// ToRead creates nothing: where there is no store, it gives an empty one that is read-only.
	ToRead
	// ToRestore alone opens a store whose restore was cut short.
	ToRestore
	// ToRepair mends an embedded store's files, and keeps all others out until it is closed.
	ToRepair
)

// Conn is a connection to one account of the store. Any goroutine may use it.
type Conn struct {
	config Config
	opened time.Time
	nc     *nats.Conn
	// folder is nil for an outside server, and credentials nil without a Credentials file.
	folder      *folder
	credentials *Credentials
	// account is set for the embedded store.
	account string

	mu sync.Mutex
	// link ends when the connection breaks, so that waiting calls try again at once.
	link      context.Context
	breakLink context.CancelFunc

	warnOfSync, warnOfRefusal sync.Once

	agentsMu sync.Mutex
	agents   map[string]*Conn
}

// Open connects to the store, and hosts it if it is embedded and nobody else does.
func Open(ctx context.Context, config Config) (*Conn, error) {
	if config.Patience == 0 {
		config.Patience = time.Minute
	}
	if config.Notice == nil {
		config.Notice = func(string) {}
	}
	if config.Replicas < 0 || config.Replicas > 5 {
		return nil, misconfigured("--replicas is %d: use 1 to 5", config.Replicas)
	}
	c := &Conn{config: config}
	open := c.openEmbedded
	if config.URL != "" || config.Creds != "" {
		open = c.openOutside
	}
	if err := open(ctx); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	if config.Replicas > 1 && !c.clustered() {
		return nil, errors.Join(misconfigured("--replicas %d needs a cluster: name one with --nats", config.Replicas), c.Close())
	}
	if c.Restricted() == "" {
		if err := c.refuseUnfinished(ctx); err != nil {
			return nil, errors.Join(err, c.Close())
		}
	}
	return c, nil
}

// Wait returns nil when the context ends, or the cause if an embedded store has to be given up first.
func (c *Conn) Wait(ctx context.Context) error {
	if c.folder == nil {
		<-ctx.Done()
		return nil
	}
	select {
	case <-ctx.Done():
		return nil
	case <-c.folder.ended:
		return c.folder.abandoned()
	}
}

// abandoned returns why an embedded store was given up, if it was.
func (c *Conn) abandoned() error {
	if c.folder == nil {
		return nil
	}
	return cmp.Or(c.folder.checkOwn(), c.folder.abandoned())
}

func (c *Conn) checkOwn() error {
	if c.folder == nil {
		return nil
	}
	return c.folder.checkOwn()
}

func (c *Conn) checkWritable() error {
	switch {
	case c.folder == nil || !c.folder.readOnly:
		return nil
	case c.folder.dir != c.folder.name:
		return misconfigured("there is no store at %s", c.folder.name)
	}
	return misconfigured("%w: this user cannot write to %s; work on a copy, or restore a backup of it elsewhere", ErrReadOnly, c.folder.dir)
}

// connect makes the one NATS connection that lasts for the Conn's life.
func (c *Conn) connect(url string, options ...nats.Option) (err error) {
	c.renewLink()
	c.opened = time.Now()
	c.nc, err = nats.Connect(url, append(options,
		nats.Name("windhover"),
		nats.MaxReconnects(-1),
		nats.CustomReconnectDelay(func(attempts int) time.Duration { return pause(attempts) }),
		nats.PingInterval(2*time.Second),
		nats.SyncQueueLen(fetchMessages+1),
		nats.IgnoreAuthErrorAbort(),
		// Every write is retried by its caller, who alone can tell whether it is still wanted.
		nats.ReconnectBufSize(-1),
		nats.DisconnectErrHandler(func(*nats.Conn, error) { c.renewLink() }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { c.noteRefusal(err) }),
	)...)
	return err
}

func (c *Conn) renewLink() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.breakLink != nil {
		c.breakLink()
	}
	c.link, c.breakLink = context.WithCancel(context.Background())
}

func (c *Conn) currentLink() context.Context {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.link
}

func (c *Conn) clustered() bool { return c.folder == nil && c.nc.ConnectedClusterName() != "" }

// Config returns what the connection was opened with.
func (c *Conn) Config() Config { return c.config }

// Hosting reports whether the embedded server runs in this process.
func (c *Conn) Hosting() bool { return c.folder != nil && c.folder.hosting() }

// Where names the store for people: its folder, or its server without any password.
func (c *Conn) Where() string {
	if c.folder != nil {
		return c.folder.name
	}
	return Redact(c.config.URL)
}

// Ports returns the TCP ports that the store's servers are known to listen on.
func (c *Conn) Ports() []int {
	addresses := c.nc.Servers()
	if c.folder != nil {
		posted, _ := readAddress(c.folder.dir) // a host that posts no address has no port
		addresses = []string{"nats://" + posted.address}
	}
	var ports []int
	for _, address := range addresses {
		if parsed, err := url.Parse(address); err == nil {
			port, _ := strconv.Atoi(parsed.Port())
			ports = append(ports, port)
		}
	}
	return ports
}

// Close ends the connection. If this process hosts the store, another that uses it takes over.
func (c *Conn) Close() error {
	c.agentsMu.Lock()
	defer c.agentsMu.Unlock()
	for _, agent := range c.agents {
		agent.nc.Close()
	}
	if c.nc != nil {
		c.nc.Close()
	}
	if c.folder != nil {
		if err := c.folder.close(); err != nil {
			return fmt.Errorf("close the store %s: %w", c.folder.dir, err)
		}
	}
	return nil
}

// Environ returns the variables that make a child command use the same store.
func (c *Conn) Environ() []string {
	dir := c.config.Dir
	if c.folder != nil {
		dir = c.folder.name
	}
	return []string{
		"WINDHOVER_STORE=" + dir, "WINDHOVER_REPLICAS=" + strconv.Itoa(c.config.Replicas),
		"NATS_URL=" + c.config.URL, "NATS_CREDS=" + c.config.Creds,
		"NATS_CA=" + c.config.TLSCA, "NATS_CERT=" + c.config.TLSCert, "NATS_KEY=" + c.config.TLSKey,
	}
}
