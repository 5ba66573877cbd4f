package postgres

import (
	"bytes"
	"context"
	"log/slog"
	"strings"
	"sync"
)

const (
	keptLines   = 8
	longestLine = 2000
)

// serverLog passes the server's output to a logger, and keeps its last lines to explain a failure.
type serverLog struct {
	logger *slog.Logger

	mu      sync.Mutex
	partial []byte
	last    []string
}

func (l *serverLog) Write(output []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for piece := range bytes.Lines(output) {
		l.partial = append(l.partial, piece[:min(len(piece), longestLine-len(l.partial))]...)
		if bytes.HasSuffix(piece, []byte("\n")) {
			l.record(strings.TrimSpace(string(l.partial)))
			l.partial = l.partial[:0]
		}
	}
	return len(output), nil
}

func (l *serverLog) record(line string) {
	level := slog.LevelDebug // a client's error is reported by that client
	if strings.HasPrefix(line, "PANIC") || strings.HasPrefix(line, "WARNING") || strings.Contains(line, "terminated by signal") {
		level = slog.LevelWarn
	}
	l.logger.Log(context.Background(), level, "postgres", "line", line)
	l.last = append(l.last[max(0, len(l.last)-keptLines+1):], line)
}

// tail returns the last lines, each on an indented line of its own.
func (l *serverLog) tail() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Join(append([]string{""}, l.last...), "\n  ")
}
