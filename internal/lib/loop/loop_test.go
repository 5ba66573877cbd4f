package loop

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"
)

// recordingClock ends every pause at once, and notes how long it was meant to be.
type recordingClock struct{ pauses []time.Duration }

func (c *recordingClock) Now() time.Time { return time.Time{} }

func (c *recordingClock) After(pause time.Duration) <-chan time.Time {
	c.pauses = append(c.pauses, pause)
	return time.After(0)
}

func TestPausesDoubleUpToTheLongest(t *testing.T) {
	backoff := Backoff{First: time.Second, Longest: 5 * time.Second}
	got := []time.Duration{backoff.Next(), backoff.Next(), backoff.Next(), backoff.Next(), backoff.Pause(1 << 30)}
	if want := []time.Duration{time.Second, 2 * time.Second, 4 * time.Second, 5 * time.Second, 5 * time.Second}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRepeatBacksOffAndLogsEachOutageOnce(t *testing.T) {
	clock := &recordingClock{}
	ctx, stop := context.WithCancel(WithClock(t.Context(), clock))
	defer stop()
	down := errors.New("down")
	results := []error{down, down, nil, down, nil}
	var log strings.Builder
	err := Repeat(ctx, Job{Name: "sweep", Logger: slog.New(slog.NewTextHandler(&log, nil)), Step: Every(0, func(context.Context) error {
		result := results[0]
		if results = results[1:]; len(results) == 0 {
			stop()
		}
		return result
	})})
	if want := []time.Duration{50 * time.Millisecond, 100 * time.Millisecond, 50 * time.Millisecond}; err != nil || !slices.Equal(clock.pauses, want) {
		t.Errorf("paused for %v, want %v; error %v", clock.pauses, want, err)
	}
	if logged := strings.Count(log.String(), "could not sweep"); logged != 2 {
		t.Errorf("two outages were logged %d times", logged)
	}
}
