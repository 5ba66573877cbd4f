package backup

import (
	"archive/zip"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"

	"github.com/nats-io/nats.go"

	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/pkg/events"
)

// Archive is a backup that has been read through and found whole.
type Archive struct {
	Manifest Manifest
	zip      *zip.ReadCloser
}

// Open checks every entry of a backup against its checksum, and that this release can restore it.
func Open(file string) (*Archive, error) {
	opened, err := zip.OpenReader(file)
	if errors.Is(err, zip.ErrFormat) {
		return nil, fmt.Errorf("%s is not a Cairn backup, or was cut short", file)
	} else if err != nil {
		return nil, err
	}
	a := &Archive{zip: opened}
	if err := a.check(); err != nil {
		return nil, errors.Join(fmt.Errorf("%s %w", file, err), a.Close())
	}
	return a, nil
}

func (a *Archive) check() error {
	manifest, err := fs.ReadFile(a.zip, manifestEntry)
	if err != nil || json.Unmarshal(manifest, &a.Manifest) != nil || a.Manifest.Format == 0 {
		return errors.New("is not a Cairn backup: it has no manifest")
	}
	if known, err := db.LatestVersion(); err != nil {
		return err
	} else if a.Manifest.Format > format || a.Manifest.Schema > known {
		return fmt.Errorf("was written by a newer cairn, %s\n  Upgrade this one", a.Manifest.Version)
	}
	for _, file := range a.zip.File {
		entry, err := file.Open()
		if err == nil {
			_, err = io.Copy(io.Discard, entry)
			entry.Close()
		}
		if err != nil {
			return fmt.Errorf("is damaged: %s: %w", file.Name, err)
		}
	}
	return nil
}

// Close closes the file.
func (a *Archive) Close() error { return a.zip.Close() }

// Settings returns the cairn.yaml that the server ran with, or nil.
func (a *Archive) Settings() []byte {
	text, _ := fs.ReadFile(a.zip, settingsEntry) // Open has read it, if it is there
	return text
}

// Restore fills a database, a NATS server and a repositories folder that Cairn has not used. It replaces nothing.
func (a *Archive) Restore(ctx context.Context, settings *config.Settings, databaseURL string, conn *nats.Conn) error {
	b, err := bus.New(conn, nil, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	if err := cmp.Or(checkEmptyDatabase(ctx, databaseURL), checkNoStreams(ctx, b.JetStream), a.checkNoRepositories(settings.ReposDir)); err != nil {
		return fmt.Errorf("%w\n  A restore replaces nothing: give it a new data folder, and an empty database and NATS account if you use your own", err)
	}
	if err := a.load(ctx, settings, databaseURL, b); err != nil {
		return fmt.Errorf("%w\n  The restore is incomplete: do not start a server on it. Restore again into a new place", err)
	}
	return nil
}

func (a *Archive) load(ctx context.Context, settings *config.Settings, databaseURL string, b *bus.Bus) error {
	if err := a.restoreEventStream(ctx, b.Conn, settings.StreamReplicas); err != nil {
		return fmt.Errorf("restore the stream %s: %w", events.StreamEvents, err)
	}
	if err := b.CreateStreams(ctx, settings.StreamMaxBytes, settings.StreamReplicas); err != nil {
		return err
	}
	if err := a.restoreQueues(ctx, b); err != nil {
		return err
	}
	if err := a.restoreRepositories(ctx, settings.ReposDir); err != nil {
		return err
	}
	return a.restoreTables(ctx, databaseURL)
}
