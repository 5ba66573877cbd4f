package postgres

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

const (
	role         = "cairn"
	passwordFile = "cairn.password"
	socketPrefix = "cairn-pg-"
)

// cluster is a data folder, with the programs and the user that may open it.
type cluster struct {
	dataDir  string
	programs installation
	account  account
	noFsync  bool
}

// initialize creates the data folder if there is none. It works in a sibling folder and renames that, so an
// interrupted first start leaves nothing that looks like data.
func (c cluster) initialize(ctx context.Context) error {
	if version, err := dataVersion(c.dataDir); err != nil || version != 0 {
		return err
	}
	unfinished, _ := os.ReadDir(filepath.Dir(c.dataDir))
	for _, entry := range unfinished {
		if ours, _ := filepath.Match("initdb-[0-9]*", entry.Name()); ours {
			_ = os.RemoveAll(filepath.Join(filepath.Dir(c.dataDir), entry.Name()))
		}
	}
	staging, err := os.MkdirTemp(filepath.Dir(c.dataDir), "initdb-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(staging) }()
	password := rand.Text()
	if err := c.initdb(ctx, staging, password); err != nil {
		return err
	}
	if err := writeDurably(filepath.Join(staging, passwordFile), password); err != nil {
		return err
	}
	if err := syncPath(staging); err != nil {
		return err
	}
	// Unlike os.Rename, the system call replaces an empty folder.
	if err := syscall.Rename(staging, c.dataDir); err != nil {
		return fmt.Errorf("rename %s to %s: %w", staging, c.dataDir, err)
	}
	return syncPath(filepath.Dir(c.dataDir))
}

func (c cluster) initdb(ctx context.Context, folder, password string) error {
	secrets, err := os.MkdirTemp(c.tempDir(), socketPrefix)
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(secrets) }()
	passwordPath := filepath.Join(secrets, passwordFile)
	if err := errors.Join(os.WriteFile(passwordPath, []byte(password), 0o600), c.account.adopt(secrets), c.account.adopt(folder)); err != nil {
		return err
	}
	data, err := os.Open(folder)
	if err != nil {
		return err
	}
	defer data.Close()
	cmd := exec.CommandContext(ctx, c.programs.program("initdb"), "-E", "UTF8", "--locale=C", "--no-instructions",
		"--username="+role, "--auth=scram-sha-256", "--pwfile="+passwordPath)
	if c.noFsync {
		cmd.Args = append(cmd.Args, "--no-sync", "--wal-segsize=1")
	}
	c.account.prepare(cmd, data)
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("run initdb: %w\n%s", errors.Join(ctx.Err(), c.account.explain(err)), output)
	}
	return nil
}

// tempDir returns a folder for sockets, whose paths may have only about 100 bytes.
func (c cluster) tempDir() string {
	const longest = 60
	dir := os.TempDir()
	if c.account.switchTo != nil || len(dir) > longest || !filepath.IsAbs(dir) || !isPlainPath(dir) {
		return "/tmp"
	}
	return dir
}

// isPlainPath reports whether PostgreSQL reads path as one folder, rather than as a list or a quoted name.
func isPlainPath(path string) bool {
	for _, r := range path {
		if r <= ' ' || r == ',' || r == '"' {
			return false
		}
	}
	return true
}

// makeSocketDir creates the private socket folder. Its name is the same at every start, so that connection pools
// survive a restart of the server, unless somebody else has taken it.
func (c cluster) makeSocketDir(password string) (string, error) {
	digest := sha256.Sum256([]byte(password + c.dataDir))
	dir := filepath.Join(c.tempDir(), fmt.Sprintf("%s%x", socketPrefix, digest[:8]))
	if info, err := os.Lstat(dir); err == nil && info.IsDir() && c.account.owns(info) {
		_ = os.RemoveAll(dir)
	}
	err := os.Mkdir(dir, 0o700)
	if os.IsExist(err) {
		dir, err = os.MkdirTemp(c.tempDir(), socketPrefix)
	}
	if err != nil {
		return "", fmt.Errorf("create the socket folder: %w", err)
	}
	return dir, c.account.adopt(dir)
}

func writeDurably(path, text string) error {
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil { // the folder is private, and the server must read it
		return err
	}
	return syncPath(path)
}

func syncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return file.Sync()
}
