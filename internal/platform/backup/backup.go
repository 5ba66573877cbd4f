// Package backup copies everything that a running server holds into one zip file, and restores it.
package backup

import (
	"archive/zip"
	"compress/flate"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/lib/version"
	"github.com/cairn/cairn/internal/service"
)

// format rises when an older release could not restore what this one writes.
const format = 1

// The archive's entries.
const (
	manifestEntry = "manifest.json"
	settingsEntry = "cairn.yaml"
	eventsEntry   = "events.snapshot"
	tablesFolder  = "postgres/"
	queuesFolder  = "queues/"
	reposFolder   = "repos/"
)

// Manifest describes a backup.
type Manifest struct {
	Format    int       `json:"format"`
	Version   string    `json:"cairn_version"`
	CreatedAt time.Time `json:"created_at"`
	// Schema is the database's last migration.
	Schema int64 `json:"schema"`
	// Tables lists each after those that it refers to.
	Tables []Table `json:"tables"`
	// QueuedEvents counts the accepted events that a stage had yet to finish.
	QueuedEvents int      `json:"queued_events"`
	Repositories []string `json:"repositories"`
	// EventStream is JetStream's description of its snapshot of the announcements and their subscribers.
	EventStream json.RawMessage `json:"event_stream"`
}

// Rows returns the number of rows in one table.
func (m Manifest) Rows(table string) int64 {
	for _, t := range m.Tables {
		if t.Name == table {
			return t.Rows
		}
	}
	return 0
}

type writer struct {
	env      service.Env
	archive  *zip.Writer
	manifest Manifest
}

// Write copies the server's state to out. still must run its argument while no repository changes.
//
// The backup holds every event that was accepted before it began. Events are accepted and questions answered
// throughout; the pipeline pauses for a moment, and writing to git while the repositories are copied.
func Write(ctx context.Context, env service.Env, still func(context.Context, func() error) error, out io.Writer) (Manifest, error) {
	w := &writer{env: env, archive: zip.NewWriter(out)}
	w.manifest = Manifest{Format: format, Version: version.String(), CreatedAt: env.Now().UTC(), Repositories: []string{}}
	w.archive.RegisterCompressor(zip.Deflate, quickDeflate())
	snapshot, err := env.DB.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly})
	if err != nil {
		return w.manifest, err
	}
	defer func() { _ = snapshot.Rollback(context.WithoutCancel(ctx)) }()

	// Any backlog is copied first, so that the pause covers only what has arrived since.
	copied := map[string]uint64{}
	if err := w.copyQueues(ctx, "1", copied); err != nil {
		return w.manifest, err
	}
	err = still(ctx, func() error {
		if err := w.freeze(ctx, snapshot, copied); err != nil {
			return err
		}
		if err := w.copyEventStream(ctx); err != nil {
			return err
		}
		return w.copyRepositories(ctx)
	})
	if err != nil {
		return w.manifest, err
	}
	if err := w.copyTables(ctx, snapshot); err != nil {
		return w.manifest, err
	}
	if settings, err := os.ReadFile(env.Settings.File); err == nil { // there may be no such file
		if err := w.put(settingsEntry, settings); err != nil {
			return w.manifest, err
		}
	}
	manifest, err := json.MarshalIndent(w.manifest, "", "  ")
	return w.manifest, errors.Join(err, w.put(manifestEntry, manifest), w.archive.Close())
}

// freeze fixes the moment of the backup. A stage hands work on through the outbox, so while that is locked an event
// is either still in a queue, or has left it with its results committed before the snapshot begins.
// One that is in both is dropped by the inbox after a restore.
func (w *writer) freeze(ctx context.Context, snapshot pgx.Tx, copied map[string]uint64) error {
	return pgx.BeginFunc(ctx, w.env.DB, func(pause pgx.Tx) error {
		if _, err := pause.Exec(ctx, `LOCK TABLE outbox IN EXCLUSIVE MODE`); err != nil {
			return fmt.Errorf("pause the pipeline: %w", err)
		}
		if err := w.copyQueues(ctx, "2", copied); err != nil {
			return err
		}
		return snapshot.QueryRow(ctx, `SELECT max(version_id) FROM `+migrationsTable).Scan(&w.manifest.Schema)
	})
}

func (w *writer) create(name string, method uint16) (io.Writer, error) {
	header := &zip.FileHeader{Name: name, Method: method, Modified: w.manifest.CreatedAt}
	header.SetMode(0o600)
	return w.archive.CreateHeader(header)
}

func (w *writer) put(name string, data []byte) error {
	entry, err := w.create(name, zip.Deflate)
	if err == nil {
		_, err = entry.Write(data)
	}
	return err
}

// quickDeflate reuses one compressor, since a repository is many small files and an archive writes one at a time.
func quickDeflate() zip.Compressor {
	compressor, _ := flate.NewWriter(nil, flate.BestSpeed) // the level is valid
	return func(out io.Writer) (io.WriteCloser, error) {
		compressor.Reset(out)
		return compressor, nil
	}
}
