package kb

import (
	"context"
	"errors"

	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/services/committer/internal/git"
)

// pushNow takes the network lock and pushes. It fails only as ctx ends.
func (r *repository) pushNow(ctx context.Context, found syncCounts) error {
	return r.network.hold(ctx, func() error {
		r.push(ctx, found)
		return nil
	})
}

// push makes one attempt, and keeps its outcome for the status. The caller holds the network lock.
func (r *repository) push(ctx context.Context, found syncCounts) {
	clone, up, err := r.findUpstream(ctx)
	if err != nil || up == nil {
		return // The next sync reports any error.
	}
	unpushed, err := clone.Unpushed(ctx, up)
	r.withMutex(func() { r.exchange.Unpushed = unpushed })
	if err != nil || unpushed == 0 || !r.mayPush() {
		return
	}
	err = clone.Push(ctx, up)
	for try := 1; try < pushTries && errors.Is(err, git.ErrRejected); try++ {
		r.scanAll(ctx, scanOptions{}, found)
		if err = r.pull(ctx, scanOptions{}, found); err != nil {
			break
		}
		if !r.mayPush() {
			return
		}
		err = clone.Push(ctx, up)
	}
	switch {
	case ctx.Err() != nil || r.noteRewrite(errors.Is(err, git.ErrRewritten)):
	case errors.Is(err, git.ErrRejected): // A remote that merely moved is no failure.
		loop.Signal(r.outrun)
	default:
		r.reportPush(err)
	}
}

// reportPush counts failures in a row, and suspends pushing after too many.
func (r *repository) reportPush(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.updatePushMetrics()
	status := &r.exchange
	if err == nil {
		status.Unpushed, status.PushFailures, status.PushError = 0, 0, ""
		return
	}
	status.PushFailures++
	status.PushError = err.Error()
	status.PushSuspended = status.PushFailures >= r.env.Settings.PushMaxConsecutiveFailures
	logger := r.env.Logger.With("repository", r.dir, "failures", status.PushFailures, "error", err)
	if status.PushSuspended {
		logger.Error("pushing is suspended until `cairn repo resume`")
	} else {
		logger.Warn("push failed")
	}
}

// mayPush is false while an administrator's answer is awaited, so that a doubtful change spreads no further.
func (r *repository) mayPush() (may bool) {
	r.withMutex(func() { may = r.pushEnabled && !r.exchange.PushSuspended })
	return may && !r.awaitsAnswer()
}

// awaitsAnswer reports whether Cairn has stopped to ask about a change to the repository.
func (r *repository) awaitsAnswer() (awaits bool) {
	r.withMutex(func() { awaits = r.rewritten })
	for _, f := range r.allFolders() {
		f.withMutex(func() { awaits = awaits || errors.As(f.failure, new(confirmationNeeded)) })
	}
	return awaits
}

// updatePushMetrics is called with mu held.
func (r *repository) updatePushMetrics() {
	suspended := 0.0
	if r.exchange.PushSuspended {
		suspended = 1
	}
	r.env.Bus.Metrics.PushFailures.WithLabelValues(r.dir).Set(float64(r.exchange.PushFailures))
	r.env.Bus.Metrics.PushSuspended.WithLabelValues(r.dir).Set(suspended)
}
