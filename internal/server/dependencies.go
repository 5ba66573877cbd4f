package server

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cairn/cairn/internal/lib/certs"
	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/internal/model/embed"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/server/natsserver"
	"github.com/cairn/cairn/internal/server/postgres"
	"github.com/cairn/cairn/internal/store/db"
)

const clusterWait = 30 * time.Second

// ModelConfig selects the embedding model that the settings name.
func ModelConfig(s *config.Settings, logger *slog.Logger, progress io.Writer) embed.Config {
	return embed.Config{
		ModelDir: s.ModelDir, BaseURL: s.Embeddings.BaseURL, Model: s.Embeddings.Model, APIKey: s.Embeddings.APIKey,
		Logger: logger, Progress: progress,
	}
}

func (p *process) openDatabase(ctx context.Context) (err error) {
	url := p.Settings.DatabaseURL
	if url == "" {
		if url, err = p.startPostgres(ctx); err != nil {
			return err
		}
	}
	if p.env.DB, err = db.Open(ctx, url); err != nil {
		return err
	}
	p.closers = append(p.closers, p.env.DB.Close)
	return nil
}

// startPostgres runs the private server, and starts it again whenever it dies.
func (p *process) startPostgres(ctx context.Context) (url string, err error) {
	config := postgres.Config{Dir: p.dir.Postgres(), NoFsync: p.NoFsync, Logger: p.env.Logger}
	running, err := postgres.Start(ctx, config)
	if err != nil {
		return "", err
	}
	url = running.URL()
	watching, stop := context.WithCancel(context.WithoutCancel(ctx))
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-running.Done():
				p.env.Logger.Error("Postgres stopped; starting it again")
			case <-watching.Done():
			}
			_ = running.Stop()
			for backoff := (loop.Backoff{}); ; {
				if !backoff.Wait(watching) || watching.Err() != nil {
					return
				}
				next, err := postgres.Start(watching, config)
				if err == nil {
					running = next
					break
				}
				p.env.Logger.Error("start Postgres again", "error", err)
			}
		}
	}()
	p.closers = append(p.closers, func() { stop(); <-stopped })
	return url, nil
}

func (p *process) natsOptions() []nats.Option {
	return []nats.Option{
		nats.Name("cairn"), nats.MaxReconnects(-1), nats.ReconnectWait(250 * time.Millisecond), nats.PingInterval(5 * time.Second),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { p.env.Logger.Warn("NATS", "error", err) }),
	}
}

// dialNATS connects to an outside server.
func (p *process) dialNATS(url string) (*nats.Conn, error) {
	trusted := certs.NATSOption(func() (*tls.Config, error) { return certs.Trusting(p.Settings.TLS.CAFile) })
	return nats.Connect(url, append(p.natsOptions(), trusted)...)
}

func (p *process) openNATS(ctx context.Context) (err error) {
	var conn *nats.Conn
	var embedded *natsserver.Server
	if p.Settings.NATSURL != "" {
		if conn, err = p.dialNATS(p.Settings.NATSURL); err != nil {
			return fmt.Errorf("connect to NATS: %w\n  Start it, or leave nats_url unset to use the embedded server", err)
		}
		p.info.NATSURL = "nats://" + conn.ConnectedAddr()
	} else {
		embedded, err = natsserver.Start(natsserver.Config{
			Address: p.Settings.NATS, Dir: p.dir.NATS(), TLS: p.tls, NoFsync: p.NoFsync, Verifier: p.env.Tokens, Logger: p.env.Logger,
			Lost: p.reportLoss,
		})
		if err != nil {
			return err
		}
		p.closers = append(p.closers, embedded.Stop)
		if conn, err = embedded.Connect(p.natsOptions()...); err != nil {
			return fmt.Errorf("connect to the embedded NATS: %w", err)
		}
		p.info.NATSURL = embedded.URL()
		p.warnOfClearText("NATS", p.Settings.NATS)
	}
	p.closers = append(p.closers, func() {
		_ = conn.FlushTimeout(time.Second) // the last acknowledgements
		conn.Close()
	})
	if p.env.Bus, err = bus.New(conn, p.env.DB, p.env.Logger); err != nil {
		return err
	}
	if embedded != nil {
		p.env.Bus.StorageFault = embedded.StorageFault
		p.env.Bus.RepairStorage = embedded.Repair
	}
	return p.createStreams(ctx)
}

func (p *process) reportLoss(loss bus.Loss) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	loss.EventID = p.env.Redactors.For(loss.Project).Text(loss.EventID)
	if err := bus.ReportLoss(ctx, p.env.DB, p.env.Logger, loss); err != nil {
		p.env.Logger.Error("the loss will not show in the status", "error", err)
	}
}

// watchQueues has a gateway look for damage: before it takes an event, while it runs, and once more as it stops.
func (p *process) watchQueues(ctx context.Context) error {
	if !p.runs("gateway") {
		return nil
	}
	watcher := p.env.Bus.NewWatcher()
	_ = watcher.Look(ctx) // Run tries again, and logs the cause
	watching, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { _ = watcher.Run(watching) })
	p.closers = append(p.closers, func() {
		stop()
		running.Wait()
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = watcher.Look(last)
	})
	return nil
}

// createStreams gives a cluster that is starting, or electing a leader, time to answer.
func (p *process) createStreams(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, clusterWait)
	defer cancel()
	for backoff := (loop.Backoff{}); ; {
		trying, giveUp := context.WithTimeout(ctx, clusterWait/6)
		err := p.env.Bus.CreateStreams(trying, p.Settings.StreamMaxBytes, p.Settings.StreamReplicas)
		if giveUp(); err == nil || p.Settings.NATSURL == "" || !backoff.Wait(ctx) {
			return err
		}
	}
}
