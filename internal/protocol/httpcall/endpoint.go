// Package httpcall finds a Cairn server and calls its HTTP API, for the Go client and the command line alike.
package httpcall

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/cairn/cairn/internal/lib/datadir"
)

// ErrNoServer means that nothing says where a server is.
var ErrNoServer = errors.New("no Cairn server found\n  Start one with `cairn up`, sign in to your team's with `cairn login`, or set CAIRN_URL and CAIRN_TOKEN")

// Endpoint is a server and the token to use there.
type Endpoint struct {
	URL   string `json:"url"`
	Token string `json:"token"`
	// CAFile holds authorities to trust besides the system's.
	CAFile string `json:"ca_file,omitempty"`
	// NATSURL, and CertFile, the server's own certificate, are known only for a local server.
	NATSURL  string `json:"-"`
	CertFile string `json:"-"`
}

// Discover completes an endpoint from CAIRN_URL and CAIRN_TOKEN, else what `cairn login` saved, else the local server.
// A stored token is used only with the server that it was stored for.
func Discover(given Endpoint) (Endpoint, error) {
	found := Endpoint{
		URL:   NormalURL(cmp.Or(given.URL, os.Getenv("CAIRN_URL"))),
		Token: strings.TrimSpace(cmp.Or(given.Token, os.Getenv("CAIRN_TOKEN"))),
	}
	for _, known := range []Endpoint{savedLogin(), localServer()} {
		if known.URL != "" && (found.URL == "" || found.URL == known.URL) {
			known.Token, known.CAFile = cmp.Or(found.Token, known.Token), cmp.Or(found.CAFile, known.CAFile)
			found = known
		}
	}
	if found.URL == "" {
		return found, ErrNoServer
	}
	return found, nil
}

// NormalURL accepts an address as people type it: with no scheme, or with a final slash.
func NormalURL(address string) string {
	if address = strings.TrimRight(strings.TrimSpace(address), "/"); address != "" && !strings.Contains(address, "://") {
		return "http://" + address
	}
	return address
}

func localServer() Endpoint {
	dir := datadir.Dir(datadir.Default())
	running, err := dir.Running()
	if err != nil {
		return Endpoint{}
	}
	token, _ := dir.AdminToken() // without it, the server's refusal says what is missing
	return Endpoint{URL: running.URL, Token: token, NATSURL: running.NATSURL, CertFile: running.CertFile}
}

// LoginFile is where `cairn login` keeps its endpoint.
func LoginFile() string {
	home, _ := os.UserHomeDir()
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "cairn", "login.json")
}

func savedLogin() (saved Endpoint) {
	if data, err := os.ReadFile(LoginFile()); err == nil {
		_ = json.Unmarshal(data, &saved) // a damaged file is as good as none
	}
	return saved
}

// SaveLogin stores an endpoint for Discover, readable only by its user.
func SaveLogin(endpoint Endpoint) error {
	data, err := json.Marshal(endpoint)
	if err == nil {
		err = datadir.WritePrivate(LoginFile(), data)
	}
	if err != nil {
		return fmt.Errorf("save the login: %w", err)
	}
	return nil
}
