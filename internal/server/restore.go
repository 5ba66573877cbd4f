package server

import (
	"context"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go"

	"github.com/cairn/cairn/internal/lib/datadir"
	"github.com/cairn/cairn/internal/platform/backup"
	"github.com/cairn/cairn/internal/server/natsserver"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/db"
)

// Restore loads a backup into the stores that the settings name, and runs no service.
func Restore(ctx context.Context, c Config, archive *backup.Archive) (err error) {
	p := &process{Config: c, dir: datadir.Dir(c.Settings.DataDir), whole: true}
	p.env.Logger = p.logger("server")
	defer func() {
		for _, undo := range slices.Backward(p.closers) {
			undo()
		}
	}()
	if err := p.lockDataDir(ctx); err != nil {
		return err
	}
	databaseURL := c.Settings.DatabaseURL
	if databaseURL == "" {
		if databaseURL, err = p.startPostgres(ctx); err != nil {
			return err
		}
	}
	pool, err := db.OpenAt(ctx, databaseURL, 0)
	if err != nil {
		return err
	}
	defer pool.Close()
	conn, err := p.connectForRestore(auth.NewVerifier(pool))
	if err != nil {
		return fmt.Errorf("connect to NATS: %w", err)
	}
	defer conn.Close()
	return archive.Restore(ctx, c.Settings, databaseURL, conn)
}

func (p *process) connectForRestore(tokens *auth.Verifier) (*nats.Conn, error) {
	if p.Settings.NATSURL != "" {
		return p.dialNATS(p.Settings.NATSURL)
	}
	embedded, err := natsserver.Start(natsserver.Config{Address: "127.0.0.1:0", Dir: p.dir.NATS(), NoFsync: p.NoFsync, Verifier: tokens, Logger: p.env.Logger})
	if err != nil {
		return nil, err
	}
	p.closers = append(p.closers, embedded.Stop)
	return embedded.Connect()
}
