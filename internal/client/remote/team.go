package remote

import (
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/cairn/cairn/internal/client/projectname"
	"github.com/cairn/cairn/internal/lib/lazy"
	"github.com/cairn/cairn/internal/protocol/httpcall"
)

// plainAddress is an address that is safe to show in a command, which a person may paste into a shell.
var plainAddress = lazy.Regexp(`^https?://([\w.-]+|\[[0-9a-fA-F:.]+\])(:\d+)?(/[\w./~%-]*)?$`)

const longestAddress = 200

// NotJoinedError means that a repository names its team's server, and this person is not signed in there.
type NotJoinedError struct {
	// Server is "" if what File says is not an address.
	Server, File string
}

func (e NotJoinedError) Error() string {
	if e.Server == "" {
		return fmt.Sprintf("the server in %s is not an address\n  Write it as in \"server: https://cairn.example.com\"", e.File)
	}
	return fmt.Sprintf("this repository keeps its memory at %s, where you are not signed in\n  "+
		"If that is your team's server, get a token from its administrator and run `cairn login %[1]s`", e.Server)
}

// CheckJoined fails with a NotJoinedError if dir's repository names a server other than this one. CAIRN_URL is a
// deliberate choice, and overrides the repository. The named address is only ever compared and shown.
func (s Server) CheckJoined(dir string) error {
	named, file := projectname.NamedServer(dir)
	if named == "" || os.Getenv("CAIRN_URL") != "" {
		return nil
	}
	if !strings.Contains(named, "://") {
		if sameAddress("http://"+named, s.URL()) {
			return nil
		}
		named = "https://" + named // A token should not be sent in the clear because a file left the scheme out.
	}
	named = httpcall.NormalURL(named)
	switch {
	case sameAddress(named, s.URL()):
		return nil
	case len(named) > longestAddress || !plainAddress.Get().MatchString(named):
		return NotJoinedError{File: file}
	}
	return NotJoinedError{Server: named, File: file}
}

func sameAddress(a, b string) bool { return b != "" && canonical(a) == canonical(b) }

func canonical(address string) string {
	parsed, err := url.Parse(httpcall.NormalURL(address))
	if err != nil {
		return address
	}
	usualPort := map[string]string{"http": ":80", "https": ":443"}[parsed.Scheme]
	parsed.Host = strings.TrimSuffix(strings.ToLower(parsed.Host), usualPort)
	return parsed.String()
}

// FindFor is Find for work in dir. If this person has not joined its team's server, every call fails, saying how to.
func FindFor(dir string) Server {
	server := Find()
	if err := server.CheckJoined(dir); err != nil {
		return Server{missing: err}
	}
	return server
}
