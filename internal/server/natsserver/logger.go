package natsserver

import (
	"fmt"
	"log/slog"
)

// logger passes the NATS server's troubles to slog, and keeps its first fatal error for Start to return.
type logger struct {
	*slog.Logger
	fatal chan string
}

func (l *logger) Noticef(string, ...any) {}
func (l *logger) Debugf(string, ...any)  {}
func (l *logger) Tracef(string, ...any)  {}

func (l *logger) Warnf(format string, args ...any)  { l.Debug("nats: " + fmt.Sprintf(format, args...)) }
func (l *logger) Errorf(format string, args ...any) { l.Warn("nats: " + fmt.Sprintf(format, args...)) }

func (l *logger) Fatalf(format string, args ...any) {
	select {
	case l.fatal <- fmt.Sprintf(format, args...):
	default:
		l.Error("nats: " + fmt.Sprintf(format, args...))
	}
}
