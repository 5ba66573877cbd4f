// Package servertest runs a whole server inside a test, with real Postgres, NATS, git and model.
package servertest

import (
	"context"
	"path/filepath"
	"sync"
	"testing"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/protocol/httpcall"
	"github.com/cairn/cairn/internal/server"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/testkit/pgtest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/client"
	"github.com/cairn/cairn/pkg/events"
)

// Server is a running server. Its Rig reaches the database, streams and clock behind it.
type Server struct {
	*testrig.Rig
	URL, AdminToken string
	// Client and HTTP are the administrator's, in testrig.Project.
	Client *client.Client
	HTTP   *httpcall.Caller
	// Stop stops the server early.
	Stop func()
}

// Start runs every service until the test ends. Each tweak adjusts the default settings first.
func Start(t testing.TB, tweaks ...func(*config.Settings)) *Server {
	t.Helper()
	settings := config.Defaults()
	settings.DataDir, settings.DatabaseURL = t.TempDir(), pgtest.Database(t)
	settings.ReposDir, settings.HTTP, settings.NATS = filepath.Join(settings.DataDir, "repos"), "127.0.0.1:0", "127.0.0.1:0"
	settings.LogLevels["default"] = "warn"
	settings.GitHub.APIURL = "" // so that a test reaches GitHub only by naming a mock
	for _, tweak := range tweaks {
		tweak(settings)
	}
	s := &Server{Rig: &testrig.Rig{T: t, DatabaseURL: settings.DatabaseURL, Clock: &testrig.Clock{}}}
	s.start(settings)
	return s
}

// Restart stops the server and starts it again on the same data, at a new address.
func (s *Server) Restart() {
	s.T.Helper()
	s.Stop()
	s.start(s.Settings)
}

func (s *Server) start(settings *config.Settings) {
	s.T.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	started, ended := make(chan server.Info, 1), make(chan error, 1)
	run := server.Config{
		Settings: settings, Log: s.T.Output(), NoFsync: true, Model: testrig.Model(s.T), Now: s.Clock.Now,
		Started: func(info server.Info) { started <- info },
	}
	go func() {
		ended <- testrig.Watch(ctx, s.T, func(ctx context.Context) error { return server.Run(ctx, run) })
	}()
	select {
	case err := <-ended:
		cancel()
		s.T.Fatalf("start the server: %v", err)
	case info := <-started:
		s.Env, s.URL, s.NATSURL, s.AdminToken = info.Env, info.URL, info.NATSURL, info.AdminToken
	}
	s.Stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			s.T.Errorf("the server failed: %v", err)
		}
	})
	s.T.Cleanup(s.Stop)
	s.Client, s.HTTP = s.ClientFor(s.AdminToken, testrig.Project), s.HTTPFor(s.AdminToken, testrig.Project)
}

// ClientFor returns a client that uses a token in a project.
func (s *Server) ClientFor(token, project string) *client.Client {
	return testrig.Must(client.New(client.Config{URL: s.URL, Token: token, Project: project}))
}

// HTTPFor returns a caller of any route that uses a token in a project.
func (s *Server) HTTPFor(token, project string) *httpcall.Caller {
	return httpcall.New(httpcall.Endpoint{URL: s.URL, Token: token}, project)
}

// Person returns the token of a new person in testrig.Project.
func (s *Server) Person(name string, role auth.Role) string {
	return s.Token(auth.Grant{Name: name, Kind: auth.Person, Role: role})
}

// Turn builds a response event, in testrig.Project unless the turn names another.
func Turn(id string, turn events.ResponsePersisted) event.Event {
	if turn.Project == "" {
		turn.Project = testrig.Project
	}
	return testrig.Must(events.New(events.TypeResponsePersisted, "/test", id, turn))
}

// Publish sends events as the administrator, and waits until they have settled.
func (s *Server) Publish(batch ...event.Event) {
	s.T.Helper()
	if err := s.Client.Publish(s.T.Context(), batch...); err != nil {
		s.T.Fatal(err)
	}
	s.Settle()
}

// Settle waits until everything accepted is searchable, in git and announced.
func (s *Server) Settle() {
	s.T.Helper()
	testrig.Eventually(s.T, "nothing is pending or unwritten", func() bool {
		status := testrig.Must(s.Client.Status(s.T.Context()))
		return status.Pending == 0 && status.Unwritten == 0 && s.Count(`SELECT (SELECT count(*) FROM announcements) + (SELECT count(*) FROM outbox)`) == 0
	})
}
