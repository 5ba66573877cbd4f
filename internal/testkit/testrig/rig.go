// Package testrig gives a test its own database, NATS server and repositories, and runs services on them.
package testrig

import (
	"context"
	"log/slog"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/model/embed"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/server/natsserver"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/internal/store/projects"
	"github.com/cairn/cairn/internal/testkit/embedtest"
	"github.com/cairn/cairn/internal/testkit/pgtest"
)

// Project is the project that the helpers act in.
const Project = "shop"

// Rig is a service's environment, with the real model and a running outbox relay.
type Rig struct {
	service.Env
	T           testing.TB
	NATSURL     string
	DatabaseURL string
	// Clock is behind Env.Now.
	Clock *Clock

	ready chan struct{}
}

// New builds a Rig. Each tweak adjusts the default settings first.
func New(t testing.TB, tweaks ...func(*config.Settings)) *Rig {
	t.Helper()
	settings := config.Defaults()
	settings.DataDir = t.TempDir()
	settings.ReposDir, settings.HTTP = filepath.Join(settings.DataDir, "repos"), "127.0.0.1:0"
	settings.GitHub.APIURL = "" // so that a test reaches GitHub only by naming a mock
	for _, tweak := range tweaks {
		tweak(settings)
	}
	r := &Rig{T: t, DatabaseURL: pgtest.Database(t), Clock: &Clock{}, ready: make(chan struct{}, 1)}
	r.Settings, r.Now, r.Model = settings, r.Clock.Now, Model(t)
	r.Logger = slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	r.Ready = func() {
		select {
		case r.ready <- struct{}{}:
		default:
		}
	}

	r.DB = Must(db.Open(t.Context(), r.DatabaseURL))
	t.Cleanup(r.DB.Close)
	r.Follower = &service.SettingsFollower{Settings: settings, DB: r.DB, Logger: r.Logger}
	r.Tokens, r.Redactors, r.Aliases = auth.NewVerifier(r.DB), Must(service.NewRedactors(settings)), Must(projects.LoadAliases(t.Context(), r.DB))
	nats := Must(natsserver.Start(natsserver.Config{
		Address: "127.0.0.1:0", Dir: filepath.Join(settings.DataDir, "nats"), NoFsync: true, Verifier: r.Tokens, Logger: r.Logger,
	}))
	t.Cleanup(nats.Stop)
	conn := Must(nats.Connect())
	t.Cleanup(conn.Close)
	r.NATSURL, r.Bus = nats.URL(), Must(bus.New(conn, r.DB, r.Logger))
	if err := r.Bus.CreateStreams(t.Context(), settings.StreamMaxBytes, 1); err != nil {
		t.Fatal(err)
	}
	r.Go(r.Bus.Relay)
	return r
}

// Go runs work until stop is called or the test ends, and fails the test if it returns an error or leaves a goroutine behind.
func (r *Rig) Go(work func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := Watch(ctx, r.T, work); err != nil {
			r.T.Errorf("background work failed: %v", err)
		}
	}()
	stop = sync.OnceFunc(func() { cancel(); <-done })
	r.T.Cleanup(stop)
	return stop
}

// Start runs a service that was built on r.Env, and waits until it calls Ready.
func (r *Rig) Start(s interface{ Run(context.Context) error }) (stop func()) {
	r.T.Helper()
	select {
	case <-r.ready:
	default:
	}
	stop = r.Go(s.Run)
	select {
	case <-r.ready:
	case <-time.After(patience):
		r.T.Fatal("the service did not become ready")
	}
	return stop
}

// Must returns value, and panics, failing the test, on an error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Model returns the real model, loaded.
func Model(t testing.TB) service.Model { return loadedModel{embedtest.Model(t)} }

type loadedModel struct{ embed.Embedder }

func (loadedModel) Expected() bool { return true }
