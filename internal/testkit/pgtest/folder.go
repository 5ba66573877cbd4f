package pgtest

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/cairn/cairn/internal/server/postgres"
)

// Prepare fills dir with an initialised data folder, so that a test's own postgres.Start on it skips initdb.
func Prepare(t testing.TB, dir string) {
	t.Helper()
	if err := copyTemplate(t.Context(), dir); err != nil {
		t.Fatal(err)
	}
}

// sweeperScript waits for the test binary to end and its server to stop, then removes the folder.
const sweeperScript = `read -r never
tries=0
while [ -e "$1/data/postmaster.pid" ] && [ $((tries += 1)) -le 300 ]; do sleep 0.1; done
rm -rf "$1"`

// sweeper keeps the sweeper's input open, and out of the garbage collector's reach, until the process ends.
var sweeper *exec.Cmd

func disposableFolder() (string, error) {
	dir, err := os.MkdirTemp("", "cairn-pgtest-")
	if err != nil {
		return "", err
	}
	sweeper = exec.Command("/bin/sh", "-c", sweeperScript, "cairn-pgtest-sweeper", dir)
	sweeper.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := sweeper.StdinPipe(); err != nil {
		return "", err
	}
	return dir, sweeper.Start()
}

// copyTemplate copies a data folder that is cached for each user and build of PostgreSQL, because initdb takes
// seconds. Without a usable cache folder it copies nothing, and the server initialises its own.
func copyTemplate(ctx context.Context, dir string) error {
	template, err := templatePath()
	if err != nil {
		return nil
	}
	if _, err := os.Stat(template); err != nil {
		if err := buildTemplate(ctx, template); err != nil {
			return err
		}
	}
	return os.CopyFS(filepath.Join(dir, "data"), os.DirFS(filepath.Join(template, "data")))
}

func templatePath() (string, error) {
	program, err := postgres.Program("postgres")
	if err != nil {
		return "", err
	}
	info, err := os.Stat(program)
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	cache = filepath.Join(cache, fmt.Sprintf("cairn-pgtest-%d", os.Geteuid()))
	build := sha256.Sum256(fmt.Append(nil, program, info.Size(), info.ModTime().Unix()))
	return filepath.Join(cache, fmt.Sprintf("%x", build[:8])), os.MkdirAll(cache, 0o700)
}

func buildTemplate(ctx context.Context, template string) error {
	staging, err := os.MkdirTemp(filepath.Dir(template), "staging-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(staging) }()
	server, err := postgres.Start(ctx, postgres.Config{Dir: staging, NoFsync: true})
	if err != nil {
		return err
	}
	if err := server.Stop(); err != nil {
		return err
	}
	if err := os.Rename(staging, template); err != nil && !os.IsExist(err) { // another test binary may have been quicker
		return err
	}
	return nil
}
