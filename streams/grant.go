package streams

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"golang.org/x/crypto/bcrypt"

	"github.com/windhover-sim/windhover/internal/files"
)

// Credentials is the file that a grant produces.
type Credentials struct {
	Format   int    `json:"format"`
	URL      string `json:"url,omitempty"`
	User     string `json:"user"`
	Password string `json:"password"`
	// Agent is set in a worker's file, and names the only account that it reaches.
	Agent string `json:"agent,omitempty"`
	// Agents is set in an owner's file, and holds the password of each agent's account.
	Agents map[string]string `json:"agents,omitempty"`
}

// ParseCredentials reads what Credentials.Save wrote.
func ParseCredentials(text []byte) (*Credentials, error) {
	var credentials Credentials
	if json.Unmarshal(text, &credentials) != nil || credentials.User == "" {
		return nil, errors.New("it is not as `driver store grant` wrote it; grant again")
	}
	if credentials.Format > firstFormat {
		return nil, ErrNewerFormat
	}
	return &credentials, nil
}

// Save writes the credentials to a file that only this user can read.
func (c *Credentials) Save(path string) error {
	text, err := json.Marshal(c, json.Deterministic(true))
	if err != nil {
		return err
	}
	return writePrivateText(path, string(text)+"\n")
}

func writePrivateText(path, text string) error {
	_, err := files.WriteWhole(path, files.Private, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
	return err
}

func workerCredentials(url, agent, password string) *Credentials {
	return &Credentials{Format: firstFormat, URL: url, User: workerUser + "/" + agent, Password: password, Agent: agent}
}

// Grant returns credentials for the embedded store that reach one agent's account and nothing
// else. They stay the same until they are revoked, and from now on each host keeps their port.
func (c *Conn) Grant(agent string) (*Credentials, error) {
	path, err := c.grantPath(agent)
	if err != nil {
		return nil, err
	}
	password, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(password) < minPasswordBytes {
		password = []byte(rand.Text())
		if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
			err = writePrivateText(path, string(password))
		}
	}
	if err != nil {
		return nil, err
	}
	port := readPort(c.folder.dir)
	if port == 0 {
		posted, err := readAddress(c.folder.dir)
		if err != nil {
			return nil, err
		}
		port, _ = strconv.Atoi(strings.TrimPrefix(posted.address, loopback+":"))
		if err := keepPort(c.folder.dir, port); err != nil {
			return nil, err
		}
	}
	return workerCredentials("nats://"+onLoopback(port), agent, string(password)), nil
}

// Granted reports whether there are credentials that reach an agent's account and not the rest of the store.
func (c *Conn) Granted(agent string) bool {
	if c.credentials != nil && (c.credentials.Agent != "" || c.credentials.Agents[agent] != "") {
		return true
	}
	if c.folder == nil {
		return false
	}
	_, err := os.Stat(grantPath(c.folder.dir, agent))
	return !errors.Is(err, fs.ErrNotExist)
}

func (c *Conn) grantPath(agent string) (string, error) {
	if c.folder == nil {
		return "", misconfigured("an outside server takes its accounts from its own configuration: write that with --accounts DIR")
	}
	return grantPath(c.folder.dir, agent), checkAgentName(agent)
}

func onLoopback(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }

// readPort returns the port that grants name, or zero.
func readPort(dir string) int {
	text, _ := os.ReadFile(filepath.Join(dir, portFile))
	port, _ := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 16)
	return int(port)
}

func keepPort(dir string, port int) error {
	return writePrivateText(filepath.Join(dir, portFile), strconv.Itoa(port)+"\n")
}

// NewOwner returns fresh credentials for the owner of a store on an outside server.
func NewOwner() *Credentials {
	return &Credentials{Format: firstFormat, User: ownerUser, Password: rand.Text()}
}

// Grant gives an agent an account in an owner's credentials, if it has none, and returns its worker's.
func (c *Credentials) Grant(agent string) (*Credentials, error) {
	if err := checkAgentName(agent); err != nil {
		return nil, err
	}
	if c.Agents == nil {
		c.Agents = map[string]string{}
	}
	if c.Agents[agent] == "" {
		c.Agents[agent] = rand.Text()
	}
	return workerCredentials(c.URL, agent, c.Agents[agent]), nil
}

// SaveAccounts writes the part of a nats-server configuration that lets these credentials in.
func (c *Credentials) SaveAccounts(path string) error {
	var text strings.Builder
	account := func(name, jetstream, user, password string) error {
		// The passwords are too random to guess at any speed, so the cheapest hash will do.
		hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)
		fmt.Fprintf(&text, "  %q {\n    jetstream: %s\n    users: [{user: %q, password: %q}]\n  }\n", name, jetstream, user, hash)
		return err
	}
	err := account(mainAccount, "enabled", c.User, c.Password)
	limits := fmt.Sprintf("{max_streams: %d}", agentStreams)
	for _, agent := range slices.Sorted(maps.Keys(c.Agents)) {
		err = errors.Join(err, account(agentAccount(agent), limits, workerUser+"/"+agent, c.Agents[agent]))
	}
	if err != nil {
		return err
	}
	return writePrivateText(path, "accounts {\n"+text.String()+"}\n")
}
