package server

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/cairn/cairn/internal/server/callout"
)

// openMonitor serves metrics and health on an address of their own, since they take no token and every service has them.
func (p *process) openMonitor() error {
	if p.Settings.Monitor == "" {
		return nil
	}
	listener, err := net.Listen("tcp", p.Settings.Monitor)
	if err != nil {
		return fmt.Errorf("%w\n  If the port is taken, stop what holds it or set monitor to another", err)
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(p.env.Bus.Metrics.Registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, request *http.Request) {
		if err := p.readiness(request.Context()); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ready")
	})
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }() // it returns when closed
	p.closers = append(p.closers, func() { _ = server.Close() })
	return nil
}

// openCallout has a gateway check the tokens of an outside NATS server's connections.
func (p *process) openCallout(context.Context) error {
	settings := p.Settings.NATSAuth
	if !p.runs("gateway") || p.Settings.NATSURL == "" {
		return nil
	}
	if settings.URL == "" {
		p.env.Logger.Warn("nats_auth is not set, so whoever can connect to the outside NATS can reach every project")
		return nil
	}
	system, err := p.dialNATS(settings.URL)
	if err != nil {
		return fmt.Errorf("connect to nats_auth.url: %w", err)
	}
	p.closers = append(p.closers, system.Close)
	return callout.Start(callout.Config{
		System: system, Services: p.env.Bus.Conn, IssuerSeed: settings.IssuerSeed, Account: settings.Account, Verifier: p.env.Tokens, Logger: p.env.Logger,
	})
}
