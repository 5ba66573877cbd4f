package natsserver

import (
	"fmt"
	"log/slog"
	"slices"

	"github.com/cairn/cairn/internal/lib/loop"
)

// logger passes the NATS server's troubles to slog, and keeps its first fatal error for Start to return.
type logger struct {
	*slog.Logger
	fatal chan string
	// storageFailed is signalled from here, because NATS tells of a failed write nowhere else.
	storageFailed chan<- struct{}
}

func (l *logger) Noticef(string, ...any) {}
func (l *logger) Debugf(string, ...any)  {}
func (l *logger) Tracef(string, ...any)  {}

func (l *logger) Warnf(format string, args ...any) { l.Debug("nats: " + fmt.Sprintf(format, args...)) }

func (l *logger) Errorf(format string, args ...any) {
	l.Warn("nats: " + fmt.Sprintf(format, args...))
	if slices.ContainsFunc(args, isStorageError) {
		loop.Signal(l.storageFailed)
	}
}

func (l *logger) Fatalf(format string, args ...any) {
	select {
	case l.fatal <- fmt.Sprintf(format, args...):
	default:
		l.Error("nats: " + fmt.Sprintf(format, args...))
	}
}
