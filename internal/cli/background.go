package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/lib/datadir"
	"github.com/cairn/cairn/internal/platform/config"
)

const (
	startWait = 3 * time.Minute
	stopWait  = time.Minute
	// maxLogBytes is the size at which a start sets the background log aside.
	maxLogBytes = 16 << 20
)

// inUse reports whether a live server holds the folder. The lock tells, where a recorded process id may have been reused.
func inUse(dir datadir.Dir) bool {
	lock := flock.New(dir.LockFile())
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// startDetached starts a server in the background and waits until it is ready. One that is already running is returned as it is.
func (a *app) startDetached(ctx context.Context, settings *config.Settings) (datadir.Running, error) {
	dir := datadir.Dir(settings.DataDir)
	if running, err := dir.Running(); err == nil && inUse(dir) {
		return running, nil
	}
	log, err := openLog(dir)
	if err != nil {
		return datadir.Running{}, fmt.Errorf("open the server's log: %w", err)
	}
	defer log.Close()
	logStart, _ := log.Seek(0, io.SeekEnd)
	program, err := os.Executable()
	if err != nil {
		return datadir.Running{}, err
	}
	child := exec.Command(program, "up", "--data", settings.DataDir, "--http", settings.HTTP, "--nats", settings.NATS, "--config", settings.File)
	// It runs in another folder, so it is given each path as resolved here.
	child.Env = append(os.Environ(), "CAIRN_REPOS_DIR="+settings.ReposDir, "CAIRN_MODEL_DIR="+settings.ModelDir,
		"CAIRN_TLS_CERT_FILE="+settings.TLS.CertFile, "CAIRN_TLS_KEY_FILE="+settings.TLS.KeyFile, "CAIRN_TLS_CA_FILE="+settings.TLS.CAFile)
	child.Dir, child.Stdout, child.Stderr, child.SysProcAttr = settings.DataDir, log, log, &syscall.SysProcAttr{Setsid: true}
	if err := child.Start(); err != nil {
		return datadir.Running{}, fmt.Errorf("start the server: %w", err)
	}
	exited := make(chan error, 1)
	go func() { exited <- child.Wait() }()

	ctx, cancel := context.WithTimeout(ctx, startWait)
	defer cancel()
	for {
		if running, err := dir.Running(); err == nil && running.PID == child.Process.Pid {
			return running, nil
		}
		select {
		case err := <-exited:
			said, _ := io.ReadAll(io.NewSectionReader(log, logStart, 8<<10))
			cause := strings.TrimPrefix(strings.TrimSpace(string(said)), "cairn: ")
			return datadir.Running{}, errors.New(cmp.Or(cause, fmt.Sprint("the server stopped at once: ", err)))
		case <-ctx.Done():
			return datadir.Running{}, fmt.Errorf("the server is not ready yet: see %s", dir.LogFile())
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func openLog(dir datadir.Dir) (*os.File, error) {
	if err := os.MkdirAll(string(dir), 0o700); err != nil {
		return nil, err
	}
	if info, err := os.Stat(dir.LogFile()); err == nil && info.Size() > maxLogBytes {
		_ = os.Rename(dir.LogFile(), dir.LogFile()+".old")
	}
	return os.OpenFile(dir.LogFile(), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
}

func (a *app) downCommand() *cobra.Command {
	var flags serverFlags
	cmd := &cobra.Command{
		Use: "down", Short: "Stop the local server, once its work in hand is done", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			settings, err := flags.load()
			if err != nil {
				return err
			}
			stopped, err := stopServer(cmd.Context(), datadir.Dir(settings.DataDir))
			if err != nil {
				return err
			}
			return a.print(map[string]bool{"stopped": stopped}, func(w io.Writer) {
				if stopped {
					fmt.Fprintln(w, "Cairn has stopped.")
				} else {
					fmt.Fprintf(w, "No server is running on %s.\n", settings.DataDir)
				}
			})
		},
	}
	flags.add(cmd)
	return cmd
}

// stopServer reports whether there was a server to stop. One that is still starting is stopped once it says who it is.
func stopServer(ctx context.Context, dir datadir.Dir) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, stopWait)
	defer cancel()
	signalled := false
	for inUse(dir) {
		if running, err := dir.Running(); err == nil && running.PID > 0 && !signalled {
			if err := syscall.Kill(running.PID, syscall.SIGTERM); err != nil {
				return false, fmt.Errorf("stop process %d: %w", running.PID, err)
			}
			signalled = true
		}
		select {
		case <-ctx.Done():
			return false, fmt.Errorf("the server on %s has not stopped: see %s", dir, dir.LogFile())
		case <-time.After(20 * time.Millisecond):
		}
	}
	return signalled, nil
}
