package natsserver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/cairn/cairn/internal/lib/loop"
)

// leastFreeBytes is the room below which the disk counts as full. Refusing events a little early lets the stages
// finish those in hand.
const leastFreeBytes = 8 << 20

var (
	errDiskFull = errors.New("the disk that holds the data folder is full: free some space, and the server goes on by itself")
	errNoWrites = errors.New("the queues' files could not be read or written: they are opened again once the disk takes a write")
)

// StorageFault returns why events cannot be stored just now, or nil. Its words are safe to show without a token.
func (s *Server) StorageFault() error {
	if s.diskIsFull() {
		return errDiskFull
	}
	if s.broken.Load() {
		return errNoWrites
	}
	return nil
}

// Repair restarts the server under its connections, which cuts the damaged records out of its queues and reports them.
func (s *Server) Repair() { loop.Signal(s.storageFailed) }

func (s *Server) diskIsFull() bool {
	var disk syscall.Statfs_t
	if syscall.Statfs(s.config.Dir, &disk) != nil || disk.Blocks == 0 { // some file systems give no size
		return false
	}
	free := disk.Bavail
	if os.Geteuid() == 0 {
		free = disk.Bfree
	}
	return free*uint64(disk.Bsize) < leastFreeBytes
}

// isStorageError recognises, among the values that NATS logs, a write that failed or a record that is damaged.
func isStorageError(logged any) bool {
	err, ok := logged.(error)
	if !ok {
		return false
	}
	for _, code := range []error{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG, syscall.EIO, syscall.EROFS} {
		if errors.Is(err, code) {
			return true
		}
	}
	return fmt.Sprintf("%T", err) == "server.errBadMsg" // the type is not exported
}

// restartAfterFailures runs until ctx ends. A stream that has once failed to write refuses every later message, and
// only a new server opens it again. Meanwhile the old one goes on carrying requests, so cues are still answered.
func (s *Server) restartAfterFailures(ctx context.Context) {
	const quietTime = time.Minute
	betweenRestarts := loop.Backoff{First: time.Second, Longest: quietTime}
	var restarted time.Time
	for {
		select {
		case <-s.storageFailed:
		case <-ctx.Done():
			return
		}
		s.broken.Store(true)
		s.config.Logger.Error("the queues cannot take events", "cause", s.StorageFault())
		// A fault that no restart mends must not drop every connection over and over.
		if time.Since(restarted) > quietTime {
			betweenRestarts.Reset()
		} else if !betweenRestarts.Wait(ctx) {
			return
		}
		for retry := (loop.Backoff{Longest: time.Second}); s.restart() != nil; {
			if !retry.Wait(ctx) {
				return
			}
		}
		restarted = time.Now()
		s.broken.Store(false)
		s.config.Logger.Warn("the queues take events again")
	}
}

func (s *Server) restart() error {
	if err := s.tryWriting(); err != nil {
		return err
	}
	s.shutDown()
	select {
	case <-s.storageFailed: // what the old server said as it ended
	default:
	}
	err := s.launch()
	if err != nil {
		s.config.Logger.Error("start NATS again", "error", err)
	}
	return err
}

// tryWriting also finds what the free space does not show, such as a quota.
func (s *Server) tryWriting() error {
	if s.diskIsFull() {
		return errDiskFull
	}
	probe, err := os.CreateTemp(s.config.Dir, "probe-")
	if err != nil {
		return err
	}
	_, err = probe.Write(make([]byte, 1<<20))
	return errors.Join(err, probe.Sync(), probe.Close(), os.Remove(probe.Name()))
}
