// Package postgres runs the machine's own PostgreSQL as a private child process: no TCP, a generated password, and
// no life beyond its parent's. It never deletes data.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

const stopWait = time.Minute

// Config says where and how to run the server.
type Config struct {
	// Dir holds a lock file and the folder "data". It is created if missing. Required.
	Dir string
	// NoFsync gives up durability for speed. Only for tests.
	NoFsync bool
	// Logger receives the server's log, mostly at debug level. Default: none.
	Logger *slog.Logger
}

// Server is a running PostgreSQL child process.
type Server struct {
	url     string
	process *os.Process
	log     *serverLog
	done    chan struct{}
	exitErr error // set before done is closed
}

// Start runs a server on cfg.Dir, initialising it on first use, and returns once it accepts connections. ctx bounds
// only the start: the server runs until Stop, or until this process ends.
func Start(ctx context.Context, cfg Config) (*Server, error) {
	if cfg.Dir == "" {
		return nil, errors.New("start PostgreSQL: no folder was given")
	}
	if cfg.Logger == nil {
		cfg.Logger = slog.New(slog.DiscardHandler)
	}
	server, err := start(ctx, cfg)
	if err != nil {
		return nil, fmt.Errorf("start PostgreSQL in %s: %w", cfg.Dir, err)
	}
	return server, nil
}

func start(ctx context.Context, cfg Config) (*Server, error) {
	dir, err := filepath.Abs(cfg.Dir)
	if err != nil {
		return nil, err
	}
	ownership, err := lockFolder(ctx, dir)
	if err != nil {
		return nil, err
	}
	c := cluster{dataDir: filepath.Join(dir, "data"), noFsync: cfg.NoFsync}
	server, err := c.open(ctx, cfg.Logger, ownership)
	if err != nil {
		ownership.Close()
		return nil, err
	}
	if err := server.waitUntilReady(ctx, c.dataDir); err != nil {
		_ = server.Stop()
		return nil, err
	}
	return server, nil
}

// lockFolder makes this process the only parent of a server in dir, until the returned file is closed.
func lockFolder(ctx context.Context, dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(dir, "lock"), os.O_CREATE|os.O_RDONLY, 0o644)
	if err != nil {
		return nil, fmt.Errorf("%w\n  Run Cairn as the user who owns that folder, or choose another with --data", err)
	}
	if err := lock(ctx, file, predecessorWait); err != nil {
		file.Close()
		if errors.Is(err, errLocked) {
			return nil, errors.New("another Cairn is using this folder\n  Stop it with `cairn down`, or choose another folder with --data")
		}
		return nil, err
	}
	return file, nil
}

// open prepares the data folder and launches a server on it, which closes ownership when it ends.
func (c cluster) open(ctx context.Context, logger *slog.Logger, ownership *os.File) (*Server, error) {
	var err error
	if c.programs, err = choose(installations(searchFolders()), c.dataDir); err != nil {
		return nil, err
	}
	c.account = accountFor(c.dataDir)
	if err := c.initialize(ctx); err != nil {
		return nil, err
	}
	data, err := claimData(ctx, c.dataDir)
	if err != nil {
		return nil, err
	}
	defer data.Close()
	if err := c.account.adopt(c.dataDir); err != nil {
		return nil, err
	}
	stored, err := os.ReadFile(filepath.Join(c.dataDir, passwordFile))
	if err != nil {
		return nil, fmt.Errorf("%w\n  After pg_upgrade, copy that file from the old data folder", err)
	}
	return c.launch(data, strings.TrimSpace(string(stored)), logger, ownership)
}

func (c cluster) launch(data *os.File, password string, logger *slog.Logger, ownership *os.File) (*Server, error) {
	socketDir, err := c.makeSocketDir(password)
	if err != nil {
		return nil, err
	}
	guard, err := startWatchdog(data, socketDir)
	if err != nil {
		_ = os.Remove(socketDir)
		return nil, err
	}
	tidy := func() {
		guard.dismiss()
		_ = os.RemoveAll(socketDir)
		ownership.Close()
	}
	address := url.URL{Scheme: "postgres", User: url.UserPassword(role, password), Path: "/postgres",
		RawQuery: url.Values{"host": {socketDir}, "port": {"5432"}, "sslmode": {"disable"}}.Encode()}
	server := &Server{url: address.String(), log: &serverLog{logger: logger}, done: make(chan struct{})}

	cmd := exec.Command(c.programs.program("postgres"), c.settings(socketDir, runtime.GOOS)...)
	c.account.prepare(cmd, data)
	cmd.Stdout, cmd.Stderr = server.log, server.log
	cmd.WaitDelay = time.Second // a killed server's children may hold its output open
	if err := cmd.Start(); err != nil {
		tidy()
		return nil, c.account.explain(err)
	}
	server.process = cmd.Process
	guard.watch(cmd.Process.Pid)
	go func() {
		if err := cmd.Wait(); !errors.Is(err, exec.ErrWaitDelay) {
			server.exitErr = err
		}
		tidy()
		close(server.done)
	}()
	return server, nil
}

func (c cluster) settings(socketDir, system string) []string {
	args := []string{
		"--listen_addresses=", "--port=5432", "--unix_socket_directories=" + socketDir,
		"--max_connections=300",
		"--jit=off", // compiling costs more than Cairn's queries take
		// Statements and error details can hold people's text.
		"--log_min_error_statement=panic", "--log_error_verbosity=terse",
		"--log_line_prefix=", "--log_checkpoints=off", "--logging_collector=off",
	}
	if system == "darwin" { // its plain fsync leaves the data in the drive's cache
		args = append(args, "--wal_sync_method=fsync_writethrough")
	}
	if c.noFsync {
		args = append(args, "--fsync=off", "--full_page_writes=off")
	}
	return args
}

// waitUntilReady trusts postmaster.pid rather than a ping, which could be answered by another server.
func (s *Server) waitUntilReady(ctx context.Context, dataDir string) error {
	for {
		if file := readPIDFile(dataDir); file.pid == s.process.Pid && file.status == "ready" {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w%s", ctx.Err(), s.log.tail())
		case <-s.done:
			return fmt.Errorf("the server ended (%v)%s", s.exitErr, s.log.tail())
		case <-time.After(pollInterval):
		}
	}
}

// URL returns the connection string, with its password, for pgx and for libpq programs. It stays the same when a
// server is started again on the same folder.
func (s *Server) URL() string { return s.url }

// Done is closed when the server has ended, whether by Stop or by itself.
func (s *Server) Done() <-chan struct{} { return s.done }

// Stop disconnects clients, shuts the server down and waits for it. If the server had died, Stop says why. It may be
// called more than once.
func (s *Server) Stop() error {
	// A fast shutdown, then an immediate one, from which the next start recovers.
	for _, signal := range []os.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGKILL} {
		_ = s.process.Signal(signal)
		select {
		case <-s.done:
			if s.exitErr != nil {
				return fmt.Errorf("PostgreSQL ended: %w%s", s.exitErr, s.log.tail())
			}
			return nil
		case <-time.After(stopWait):
		}
	}
	return fmt.Errorf("stop PostgreSQL: process %d does not end", s.process.Pid)
}
