package loop

import (
	"context"
	"time"
)

// Clock tells the time and times pauses. It travels in the context, so that one choice at the top of a
// process reaches every retry in it.
type Clock interface {
	Now() time.Time
	After(time.Duration) <-chan time.Time
}

type clockKey struct{}

// WithClock returns a context whose pauses are timed by clock.
func WithClock(ctx context.Context, clock Clock) context.Context {
	return context.WithValue(ctx, clockKey{}, clock)
}

// ClockOf returns the clock given to WithClock, or else the system's.
func ClockOf(ctx context.Context) Clock {
	if clock, ok := ctx.Value(clockKey{}).(Clock); ok {
		return clock
	}
	return systemClock{}
}

type systemClock struct{}

func (systemClock) Now() time.Time                         { return time.Now() }
func (systemClock) After(d time.Duration) <-chan time.Time { return time.After(d) }

// Sleep pauses by ctx's clock, and reports false if ctx ended first.
func Sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ClockOf(ctx).After(pause):
		return true
	case <-ctx.Done():
		return false
	}
}
