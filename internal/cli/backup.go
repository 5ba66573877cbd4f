package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/lib/datadir"
	"github.com/cairn/cairn/internal/platform/backup"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/protocol/httpcall"
	"github.com/cairn/cairn/internal/server"
)

type backupSummary struct {
	File         string    `json:"file"`
	CreatedAt    time.Time `json:"created_at"`
	Memories     int64     `json:"memories"`
	Turns        int64     `json:"turns"`
	QueuedEvents int       `json:"queued_events"`
	Repositories []string  `json:"repositories"`
}

func (a *app) backupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "backup [FILE]", Short: "Copy everything that the running server holds into one file", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			file := "cairn-" + time.Now().UTC().Format("20060102-150405") + ".zip"
			if len(args) > 0 {
				file = args[0]
			}
			manifest, err := downloadBackup(cmd.Context(), file)
			if err != nil {
				return err
			}
			return a.printBackup("Wrote", file, manifest)
		},
	}
	cmd.AddCommand(a.backupRestoreCommand())
	return cmd
}

// downloadBackup gives the file its name only once it is whole and on disk.
func downloadBackup(ctx context.Context, file string) (manifest backup.Manifest, err error) {
	if _, err := os.Lstat(file); err == nil {
		return manifest, fmt.Errorf("%s already exists\n  Name a new file", file)
	}
	endpoint, err := httpcall.Discover(httpcall.Endpoint{})
	if err != nil {
		return manifest, err
	}
	partial, err := os.CreateTemp(filepath.Dir(file), "."+filepath.Base(file)+".*")
	if err != nil {
		return manifest, fmt.Errorf("write %s: %w", file, errors.Unwrap(err))
	}
	defer func() { _ = os.Remove(partial.Name()) }()
	defer partial.Close()
	response, err := httpcall.New(endpoint, "").Send(ctx, api.GetBackup.Method, api.GetBackup.Path, "", nil)
	if err != nil {
		return manifest, err
	}
	defer response.Body.Close()
	_, err = io.Copy(partial, response.Body)
	if err := errors.Join(err, partial.Sync()); err != nil {
		return manifest, fmt.Errorf("download the backup: %w", err)
	}
	archive, err := backup.Open(partial.Name())
	if err != nil {
		return manifest, err
	}
	defer archive.Close()
	return archive.Manifest, os.Rename(partial.Name(), file)
}

func (a *app) backupRestoreCommand() *cobra.Command {
	var flags serverFlags
	cmd := &cobra.Command{
		Use: "restore FILE", Short: "Restore a backup into a new data folder, or into empty outside servers", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			settings, err := flags.load()
			if err != nil {
				return err
			}
			archive, err := backup.Open(args[0])
			if err != nil {
				return err
			}
			defer archive.Close()
			if err := server.Restore(cmd.Context(), server.Config{Settings: settings, Log: a.stderr}, archive); err != nil {
				return err
			}
			// The old settings may name the old database and remotes, so they take effect only when a person says so.
			if old := archive.Settings(); old != nil {
				file := filepath.Join(settings.DataDir, "cairn.yaml.restored")
				if err := datadir.WritePrivate(file, old); err != nil {
					return err
				}
				a.note("The old server's settings are in %s. Check them, and rename the file to cairn.yaml before you start.", file)
			}
			a.note("Start it with: cairn up --data %s", settings.DataDir)
			return a.printBackup("Restored", args[0], archive.Manifest)
		},
	}
	flags.add(cmd)
	return cmd
}

func (a *app) printBackup(verb, file string, manifest backup.Manifest) error {
	queued := manifest.QueuedEvents + int(manifest.Rows("backlog"))
	s := backupSummary{file, manifest.CreatedAt, manifest.Rows("memories"), manifest.Rows("history"), queued, manifest.Repositories}
	return a.table(s, func(w io.Writer) {
		fmt.Fprintf(w, "%s %s, as of %s.\n  Memories\t%d\n  Turns\t%d\n  Queued events\t%d\n  Repositories\t%d\n",
			verb, file, s.CreatedAt.Format(time.RFC3339), s.Memories, s.Turns, s.QueuedEvents, len(s.Repositories))
	})
}
