package classifier

import (
	"context"
	"errors"
	"time"

	"github.com/cairn/cairn/internal/domain/reflection"
	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/services/classifier/internal/llm"
	"github.com/cairn/cairn/services/classifier/internal/turnlog"
)

const (
	// settleTime lets a session's last turns, and the built-in classifier's memories of them, arrive first.
	settleTime   = 2 * time.Second
	pollInterval = time.Second
	// serverLease covers a call and its repair.
	serverLease = 2*llm.CallTimeout + time.Minute
)

// serverRunner answers due sessions with the server's model, one at a time. Only its loop uses it.
type serverRunner struct {
	*Service
	runner
	outages loop.Backoff
}

func (s *Service) serverReflectionJob() loop.Job {
	r := &serverRunner{
		Service: s, runner: runner{name: s.llm.Name(), lease: serverLease, onServer: true},
		outages: loop.Backoff{First: time.Second, Longest: 5 * time.Minute},
	}
	return loop.Job{Name: "reflect with the language model", Step: r.step}
}

// step reflects on one session, and says how long to pause before the next.
func (r *serverRunner) step(ctx context.Context) (time.Duration, error) {
	if spent, err := r.llm.BudgetSpent(ctx); spent || err != nil {
		return pollInterval, err
	}
	now := r.env.Now()
	o, err := r.open(ctx, turnlog.Wanted{DueBy: now.Add(-settleTime), Now: now}, r.runner)
	if err != nil || o == nil {
		return pollInterval, err
	}
	var pause time.Duration
	for o.State == reflection.Open {
		question := llm.Question{Project: o.Project, Text: o.text + o.Repair, MaxTokens: o.MaxTokens, Again: o.Replies > 0}
		answer, err := r.llm.Ask(ctx, question)
		if err == nil {
			r.outages.Reset()
		} else {
			answer.Error = err.Error()
			answer.Interrupted, pause = r.excuse(ctx, err, o.MaxTokens)
		}
		// A shutdown must not lose an answer that has been paid for, nor leave the session held.
		settling, cancel := context.WithTimeout(context.WithoutCancel(ctx), loop.DrainTime)
		err = r.settle(settling, o.Reflection, answer)
		cancel()
		if err != nil {
			return 0, err
		}
	}
	return pause, nil
}

// excuse reports whether a call failed for a reason that is not its session's, and how long to pause then.
func (r *serverRunner) excuse(ctx context.Context, err error, maxTokens int) (excused bool, pause time.Duration) {
	if outage, ok := errors.AsType[*llm.Outage](err); ok {
		if !r.outages.Waited() && ctx.Err() == nil {
			r.env.Logger.Warn("waiting for the language model", "model", r.name, "error", err)
		}
		return true, max(r.outages.Next(), outage.RetryAfter)
	}
	if errors.Is(err, llm.ErrTooLong) && maxTokens > config.LeastReflectionTokens {
		r.maxTokens = max(maxTokens/2, config.LeastReflectionTokens)
		r.env.Logger.Warn("the language model's context is too small, so requests are cut: lower reflection_max_tokens", "to", r.maxTokens)
		return true, 0
	}
	return ctx.Err() != nil, 0
}
