package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	predecessorWait = 10 * time.Second
	orphanWait      = time.Minute
	pollInterval    = 5 * time.Millisecond
)

var errLocked = errors.New("locked")

// lock takes an exclusive lock on an open file or folder, waiting at most patience for its holder to end.
func lock(ctx context.Context, file *os.File, patience time.Duration) error {
	deadline := time.Now().Add(patience)
	for {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if !errors.Is(err, syscall.EWOULDBLOCK) && !errors.Is(err, syscall.EINTR) {
			return err
		}
		if !time.Now().Before(deadline) {
			return errLocked
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}

// claimData opens and locks the data folder. Every server process inherits that lock, so while it is held by others
// an orphan of an earlier parent is alive, and is stopped here. The caller must be the folder's only parent.
func claimData(ctx context.Context, dataDir string) (*os.File, error) {
	data, err := os.Open(dataDir)
	if err != nil {
		return nil, err
	}
	err = lock(ctx, data, time.Second)
	if errors.Is(err, errLocked) {
		orphan := readPIDFile(dataDir)
		if orphan.pid > 1 && orphan.status != "stopping" {
			_ = syscall.Kill(orphan.pid, syscall.SIGINT)
		}
		if err = lock(ctx, data, orphanWait); errors.Is(err, errLocked) {
			err = fmt.Errorf("an earlier server (process %d) has not stopped after %s\n  End it, then start again", orphan.pid, orphanWait)
		}
	}
	if err != nil {
		data.Close()
		return nil, err
	}
	// No server of ours is alive, so a file that one of them left is stale even if its process id has been reused.
	if strings.HasPrefix(filepath.Base(readPIDFile(dataDir).socketDir), socketPrefix) {
		_ = os.Remove(filepath.Join(dataDir, "postmaster.pid"))
	}
	return data, nil
}

// pidFile is what a server says of itself in postmaster.pid.
type pidFile struct {
	pid       int
	socketDir string
	status    string
}

func readPIDFile(dataDir string) pidFile {
	text, _ := os.ReadFile(filepath.Join(dataDir, "postmaster.pid"))
	var lines [8]string
	copy(lines[:], strings.Split(string(text), "\n"))
	pid, _ := strconv.Atoi(lines[0])
	return pidFile{pid: pid, socketDir: lines[4], status: strings.TrimSpace(lines[7])}
}

// watchdogScript reads the server's process id, then waits. If its input ends without a second line, the parent was
// killed: it stops the server, and removes the socket folder once the server has emptied it.
const watchdogScript = `read -r pid || { rmdir "$1"; exit; }
read -r dismissed && exit
kill -INT "$pid"
tries=0
while [ -e "$1" ] && [ $((tries += 1)) -le 100 ]; do sleep 0.1; rmdir "$1"; done`

// watchdog is a process that stops the server when this process dies, however it dies.
type watchdog struct {
	cmd  *exec.Cmd
	pipe io.WriteCloser
}

// startWatchdog shares the lock on data, so that the next start waits until the watchdog has tidied up.
func startWatchdog(data *os.File, socketDir string) (*watchdog, error) {
	cmd := exec.Command("/bin/sh", "-c", watchdogScript, "cairn-postgres-watchdog", socketDir)
	cmd.Dir, cmd.Env = "/", []string{"PATH=/usr/bin:/bin"}
	cmd.ExtraFiles = []*os.File{data}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start the watchdog: %w", err)
	}
	return &watchdog{cmd: cmd, pipe: pipe}, nil
}

func (w *watchdog) watch(pid int) { fmt.Fprintln(w.pipe, pid) }

// dismiss ends the watchdog without a signal to the server's process id, which may since belong to another process.
func (w *watchdog) dismiss() {
	fmt.Fprint(w.pipe, "\n\n")
	w.pipe.Close()
	_ = w.cmd.Wait()
}
