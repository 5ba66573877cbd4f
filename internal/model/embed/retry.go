package embed

import (
	"context"
	"time"
)

const firstRetry = 250 * time.Millisecond

// retry calls attempt, with pauses that double up to longest, until it succeeds
// or ctx ends. It passes a failure to report unless it repeats the last one.
func retry(ctx context.Context, longest time.Duration, attempt func() error, report func(error)) bool {
	var last string
	for pause := firstRetry; ; pause = min(2*pause, longest) {
		err := attempt()
		if err == nil || ctx.Err() != nil {
			return err == nil
		}
		if err.Error() != last {
			last = err.Error()
			report(err)
		}
		select {
		case <-ctx.Done():
			return false
		case <-time.After(pause):
		}
	}
}
