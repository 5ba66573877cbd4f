package loop

import (
	"cmp"
	"context"
	"time"
)

// Backoff spaces out retries with pauses that double. Its zero value is ready to use.
type Backoff struct {
	// First is the first pause. It defaults to 50 ms.
	First time.Duration
	// Longest is where the doubling stops. It defaults to 5 s.
	Longest time.Duration

	failures int
}

// Pause gives the pause that follows a failure, when that many came before it.
func (b Backoff) Pause(earlierFailures int) time.Duration {
	pause := cmp.Or(b.First, 50*time.Millisecond)
	longest := cmp.Or(b.Longest, 5*time.Second)
	for ; earlierFailures > 0 && pause < longest; earlierFailures-- {
		pause *= 2
	}
	return min(pause, longest)
}

// Next counts a failure and returns its pause, for a caller that does its own waiting.
func (b *Backoff) Next() time.Duration {
	pause := b.Pause(b.failures)
	b.failures++
	return pause
}

// Wait sleeps for the next pause, and reports false if ctx ended first.
func (b *Backoff) Wait(ctx context.Context) bool { return Sleep(ctx, b.Next()) }

// Waited reports whether there has been a pause since the last Reset, so that an outage is logged only as it begins.
func (b *Backoff) Waited() bool { return b.failures > 0 }

// Reset starts again from the first pause.
func (b *Backoff) Reset() { b.failures = 0 }
