package backup

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/internal/store/auth"
)

const (
	pieceBytes = 2 << 20
	// abandonedAfter is how long a backup waits for its next read.
	abandonedAfter = 2 * time.Minute
)

// spool holds finished backups on disk while they are downloaded, so that a slow download holds up nothing.
type spool struct {
	env     service.Env
	still   func(context.Context, func() error) error
	writing sync.Mutex
	files   sync.Map // of *spooled, by id
}

type spooled struct {
	file   *os.File
	size   int64
	expiry *time.Timer
}

// Register adds the operations that make and hand over backups. still is as for Write.
func Register(server *rpc.Server, env service.Env, still func(context.Context, func() error) error) {
	s := &spool{env: env, still: still}
	rpc.Handle(server, ops.MakeBackup, s.make)
	rpc.Handle(server, ops.ReadBackup, s.read)
}

func (s *spool) make(ctx context.Context, caller auth.Caller, _ rpc.Empty) (ops.BackupFile, error) {
	made := ops.BackupFile{ID: rand.Text()}
	if !s.writing.TryLock() {
		return made, apierr.Conflict("another backup is being made: try again when it is done")
	}
	defer s.writing.Unlock()
	file, err := os.CreateTemp(s.env.Settings.ReposDir, ".backup-*")
	if err != nil {
		return made, apierr.Unavailable("make a backup: %v", err)
	}
	_ = os.Remove(file.Name()) // with no name, it goes when it is closed, even by a crash
	buffered := bufio.NewWriterSize(file, 1<<20)
	if _, err = Write(ctx, s.env, s.still, buffered); err == nil {
		err = buffered.Flush()
	}
	if err == nil {
		made.Size, err = file.Seek(0, io.SeekCurrent)
	}
	if err != nil {
		file.Close()
		return made, apierr.Unavailable("make a backup: %v", err)
	}
	s.files.Store(made.ID, &spooled{file, made.Size, time.AfterFunc(abandonedAfter, func() { s.drop(made.ID) })})
	s.env.Logger.Info("made a backup", "by", caller.Actor(), "bytes", made.Size)
	return made, nil
}

func (s *spool) read(_ context.Context, _ auth.Caller, request ops.BackupRead) ([]byte, error) {
	found, ok := s.files.Load(request.ID)
	if !ok {
		return nil, apierr.NotFound("the backup is gone: make another")
	}
	held, piece := found.(*spooled), make([]byte, pieceBytes)
	held.expiry.Reset(abandonedAfter)
	n, err := held.file.ReadAt(piece, request.Offset)
	if request.Offset+int64(n) >= held.size {
		s.drop(request.ID)
	}
	if errors.Is(err, io.EOF) && n > 0 {
		err = nil
	}
	return piece[:n], err
}

func (s *spool) drop(id string) {
	if found, ok := s.files.LoadAndDelete(id); ok {
		found.(*spooled).expiry.Stop()
		found.(*spooled).file.Close()
	}
}
