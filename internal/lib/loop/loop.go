// Package loop holds what long-running loops share: waking, backing off, repeating a job and draining.
package loop

import (
	"context"
	"log/slog"
	"time"
)

// DrainTime is how long work in hand may go on after shutdown begins.
const DrainTime = 5 * time.Second

// Signal tells a loop that it has work, and never blocks.
// With a buffer of one, a signal that comes while the loop is busy is kept, and further ones join it.
func Signal(channel chan<- struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}

// Job is work that a service does again and again.
type Job struct {
	// Name completes "could not …" in the log.
	Name   string
	Logger *slog.Logger
	// Wake, if set, cuts short the pause between steps.
	Wake <-chan struct{}
	// Retry spaces out steps that fail.
	Retry Backoff
	// Step does the work once, and says how long to pause before the next step.
	Step func(context.Context) (time.Duration, error)
}

// Every makes a Job's Step from work that is followed by the same pause each time.
func Every(pause time.Duration, work func(context.Context) error) func(context.Context) (time.Duration, error) {
	return func(ctx context.Context) (time.Duration, error) { return pause, work(ctx) }
}

// Repeat runs the job now and then after each pause, until ctx ends. It logs the first of a run of failures.
// It returns nil, to suit an errgroup.
func Repeat(ctx context.Context, job Job) error {
	for ctx.Err() == nil {
		pause, err := job.Step(ctx)
		if err != nil {
			if !job.Retry.Waited() && ctx.Err() == nil {
				job.Logger.Warn("could not "+job.Name+"; will try again", "error", err)
			}
			job.Retry.Wait(ctx)
			continue
		}
		job.Retry.Reset()
		select {
		case <-time.After(pause):
		case <-job.Wake:
		case <-ctx.Done():
		}
	}
	return nil
}
