package e2e_test

import (
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"testing"

	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/testkit/gittest"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

func TestTheMetricsThatAlertsNameAreServed(t *testing.T) {
	t.Parallel()
	// The server does not say which port it was given, so one is chosen first.
	free := testrig.Must(net.Listen("tcp", "127.0.0.1:0"))
	remote := gittest.Bare(t)
	s := servertest.Start(t, func(settings *config.Settings) {
		settings.Monitor, settings.Remote = free.Addr().String(), remote.Dir
		_ = free.Close()
	})
	get := func(path string) string {
		response := testrig.Must(http.Get("http://" + s.Settings.Monitor + path))
		defer response.Body.Close()
		return string(testrig.Must(io.ReadAll(response.Body)))
	}
	mustContain(t, get("/metrics"), `cairn_lessons_total{action="created"} 0`, `cairn_lessons_total{action="reinforced"} 0`)

	s.Publish(servertest.Turn("1", events.ResponsePersisted{Prompt: moneyRule}))
	testrig.Must(s.Client.Cues(t.Context(), schema.CueRequest{Query: "money amounts"}))
	if err := s.HTTP.Do(t.Context(), http.MethodPost, "/repo/sync", nil, nil); err != nil {
		t.Fatal(err)
	}
	mustContain(t, get("/readyz"), "ready\n")
	served := get("/metrics")
	mustContain(t, served, `cairn_lessons_total{action="created"} 1`)
	// Each metric's name, and each label that a rule selects by its exact value.
	named := regexp.MustCompile(`cairn_\w+|\w+="[^"]+"`).FindAllString(string(testrig.Must(os.ReadFile("../deploy/alerts.yml"))), -1)
	if len(named) == 0 {
		t.Fatal("the rules name no metric")
	}
	for _, name := range named {
		if !regexp.MustCompile(`(?m)(^|[{,])` + regexp.QuoteMeta(name) + `[ {,}]`).MatchString(served) {
			t.Errorf("%s is not served", name)
		}
	}
}
