package embed

import (
	"context"
	"time"

	"github.com/cairn/cairn/internal/lib/loop"
)

const firstRetry = 250 * time.Millisecond

// retry calls attempt, with pauses that double up to longest, until it succeeds
// or ctx ends. It passes a failure to report unless it repeats the last one.
func retry(ctx context.Context, longest time.Duration, attempt func() error, report func(error)) bool {
	var last string
	backoff := loop.Backoff{First: firstRetry, Longest: longest}
	for {
		err := attempt()
		if err == nil || ctx.Err() != nil {
			return err == nil
		}
		if err.Error() != last {
			last = err.Error()
			report(err)
		}
		if !backoff.Wait(ctx) {
			return false
		}
	}
}
