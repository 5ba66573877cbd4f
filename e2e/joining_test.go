package e2e_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/testkit/servertest"
)

func TestJoiningTheServerThatARepositoryNames(t *testing.T) {
	t.Parallel()
	d := newDeveloper(t, servertest.Start(t))
	d.env = slices.DeleteFunc(d.env, func(variable string) bool { return strings.HasPrefix(variable, "CAIRN_URL=") })
	stranger := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("an address that only the repository names was sent %s %s", r.Method, r.URL)
	}))
	defer stranger.Close()
	name := func(server string) {
		d.write(".cairn.yaml", "\ufeffproject: "+d.server.HTTP.Project+"\r\nserver: \""+server+"\" # Ours\r\n")
	}
	exchange := func(session string) string {
		return d.hook("claude-code", "UserPromptSubmit", session, "prompt", "Moor the zeppelin") +
			d.hook("claude-code", "Stop", session, "last_assistant_message", "Moored.")
	}

	name(stranger.URL)
	advice := "cairn login " + stranger.URL
	mustContain(t, d.fail("init", "--yes", "--agent", "claude-code"), advice)
	if _, err := os.Stat(filepath.Join(d.home, ".local", "share", "cairn")); err == nil {
		t.Error("init started a private server")
	}
	mustContain(t, exchange("s1"), advice)
	mustNotContain(t, exchange("s2"), advice)
	mustContain(t, d.fail("login"), advice)
	report, _, _ := d.try("", "doctor")
	mustContain(t, report, advice)

	if _, stderr, err := d.try(d.server.AdminToken, "login", d.server.URL); err != nil {
		t.Fatal(stderr)
	}
	exchange("s3") // Being signed in elsewhere is not joining.
	mustContain(t, d.fail("list"), advice)
	name("https://example.com/$(reboot)")
	mustContain(t, d.fail("list"), "is not an address")

	name(d.server.URL + "/")
	exchange("s4")
	if turns := d.turnsAbout("zeppelin"); turns != 1 {
		t.Errorf("%d turns arrived, want only the one after joining", turns)
	}
}
