// Package gateway serves HTTP, MCP, A2E and the dashboard. It authenticates and translates, and holds no domain rules.
package gateway

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/internal/store/auth"
)

// Config configures the service.
type Config struct {
	service.Env
	// Listener is where to serve. Run closes it.
	Listener net.Listener
	// Readiness returns why the process cannot do its work yet, or nil.
	Readiness func(context.Context) error
}

// Service is the gateway. Any number of replicas may run.
type Service struct {
	env       service.Env
	listener  net.Listener
	readiness func(context.Context) error

	mux    *http.ServeMux
	api    huma.API
	limits rpc.RateLimits
	// inFlight counts the bytes of the request bodies in hand.
	inFlight *semaphore.Weighted
	// routes holds every route by its mux pattern.
	routes map[string]route
	// closing is closed when shutdown begins, to end streams that would otherwise hold it up.
	closing chan struct{}
	// background holds the loops that run beside the server.
	background []func(context.Context) error
}

// New validates config and builds the routes.
func New(config Config) (*Service, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	if config.Listener == nil || config.Readiness == nil {
		return nil, errors.New("the gateway needs a listener and a readiness check")
	}
	s := &Service{
		env: config.Env, listener: config.Listener, readiness: config.Readiness,
		mux: http.NewServeMux(), routes: map[string]route{}, closing: make(chan struct{}),
		limits: rpc.RateLimits{Of: "token"}, inFlight: semaphore.NewWeighted(maxBytesInFlight),
	}
	s.api = s.newAPI()
	s.addRoutes()
	return s, s.env.Bus.Metrics.Registry.Register(backlog{s})
}

// Run serves until ctx ends, and then lets requests in hand finish.
func (s *Service) Run(ctx context.Context) error {
	changes, err := s.env.Bus.Conn.Subscribe(auth.ChangedSubject, func(m *nats.Msg) { s.env.Tokens.Forget(string(m.Data)) })
	if err != nil {
		return fmt.Errorf("follow token changes: %w", err)
	}
	defer func() { _ = changes.Unsubscribe() }()

	server := &http.Server{
		Handler: http.HandlerFunc(s.serve), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(s.env.Logger.Handler(), slog.LevelWarn),
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, loop := range s.background {
		group.Go(func() error { return loop(ctx) })
	}
	group.Go(func() error {
		s.env.Ready()
		if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
			return fmt.Errorf("serve HTTP: %w", err)
		}
		return nil
	})
	group.Go(func() error {
		<-ctx.Done()
		close(s.closing)
		draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), loop.DrainTime)
		defer cancel()
		if server.Shutdown(draining) != nil {
			_ = server.Close()
		}
		return nil
	})
	return group.Wait()
}
