package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/cairn/cairn/internal/client/clientstate"
	"github.com/cairn/cairn/internal/client/remote"
	"github.com/cairn/cairn/internal/domain/reflection"
	"github.com/cairn/cairn/internal/protocol/api"
)

const (
	// handInTime is how long an answer that has been paid for waits for a server that is away.
	handInTime = 2 * time.Minute
	// maxUnusable stops a run in which the program keeps answering with something other than lessons.
	maxUnusable = 3
)

// ErrDailyCap ends a run whose day's tokens are spent. The sessions stay due.
var ErrDailyCap = errors.New("today's tokens for reflection are spent")

// Runner reflects on one person's sessions in one project.
type Runner struct {
	Settings Settings
	Server   api.Caller
	State    clientstate.Dir
	// Unattended says that a hook started the run, in Checkout.
	Unattended bool
	Checkout   string
	// Report, if set, is told of each reflection as it ends.
	Report func(reflection.Reflection)

	unusable int
}

// Lock waits until no other runner of this person's is at work, so that there is one child at a time.
// It calls waiting if it has to wait.
func Lock(ctx context.Context, state clientstate.Dir, waiting func()) (unlock func() error, err error) {
	lock, locked, err := tryLock(state, "runner")
	if err == nil && !locked {
		waiting()
		_, err = lock.TryLockContext(ctx, 200*time.Millisecond)
	}
	return lock.Close, err
}

// Queue takes a project's one place in line for the lock. It reports false if another run is waiting there, which
// will do the same work.
func Queue(state clientstate.Dir, project string) (leave func() error, queued bool, err error) {
	lock, queued, err := tryLock(state, "next-"+project)
	return lock.Close, queued, err
}

func tryLock(state clientstate.Dir, name string) (*flock.Flock, bool, error) {
	lock := flock.New(state.Path(stateFolder, name+".lock"))
	if err := os.MkdirAll(state.Path(stateFolder), 0o700); err != nil {
		return lock, false, err
	}
	locked, err := lock.TryLock()
	return lock, locked, err
}

// Due reflects on the sessions that are due, until there are none, the day's tokens are spent or the program fails.
func (r *Runner) Due(ctx context.Context) error {
	for {
		if limit := r.Settings.DailyTokens; limit > 0 && SpentToday(r.State) >= limit {
			return ErrDailyCap
		}
		done, err := r.next(ctx, "")
		if done == nil || err != nil {
			return err
		}
	}
}

// Session reflects on all that is left of one session, whether or not it is due, and outside the daily cap.
func (r *Runner) Session(ctx context.Context, sessionID string) error {
	for {
		done, err := r.next(ctx, sessionID)
		if done == nil || done.State == reflection.Failed || err != nil {
			return err
		}
	}
}

// next claims one request and has it answered. It returns nil if there is none.
func (r *Runner) next(ctx context.Context, sessionID string) (*reflection.Reflection, error) {
	timeout, _ := r.Settings.timeout() // Checked when the settings were loaded.
	claimed, err := api.ClaimReflection.Call(ctx, r.Server, reflection.ReflectionClaim{
		Runner: r.Settings.Runner, SessionID: sessionID, Unattended: r.Unattended,
		LeaseSeconds: int((2*timeout + 2*handInTime).Seconds()),
	})
	if err != nil || len(claimed.Requests) == 0 {
		return nil, err
	}
	request := claimed.Requests[0]

	var answer reflection.ReflectionAnswer
	result := reflection.Reflection{State: reflection.Open}
	for attempt := 1; result.State == reflection.Open; attempt++ {
		answer = r.ask(ctx, request.Text+result.Repair)
		answer.Attempt = attempt
		var spendErr error
		if sessionID == "" {
			// A call that failed may have cost as much as one that did not.
			spendErr = spend(r.State, max(answer.InputTokens, request.Tokens)+answer.OutputTokens)
		}
		result, err = r.handIn(ctx, request.ID, answer)
		if err = errors.Join(err, spendErr); err != nil {
			return nil, err
		}
	}
	if r.Report != nil {
		r.Report(result)
	}
	return &result, r.reasonToStop(answer, result)
}

// handIn goes on for a moment after an interrupt, to give the session back. Sending an answer twice is safe.
func (r *Runner) handIn(ctx context.Context, id string, answer reflection.ReflectionAnswer) (result reflection.Reflection, err error) {
	patience := handInTime
	if ctx.Err() != nil {
		patience = 3 * time.Second
		ctx = context.WithoutCancel(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err = remote.Patiently(ctx, func() error {
		result, err = api.AnswerReflection.Call(ctx, r.Server, answer, id)
		return err
	})
	return result, err
}

// reasonToStop ends a run at the program's first failure: a missing log-in or quota would fail every session alike.
func (r *Runner) reasonToStop(answer reflection.ReflectionAnswer, result reflection.Reflection) error {
	if answer.Error != "" {
		return errors.New(answer.Error)
	}
	if result.State != reflection.Failed {
		r.unusable = 0
		return nil
	}
	r.unusable++
	if r.unusable == maxUnusable {
		return fmt.Errorf("%s gave %d answers in a row that could not be used: %s", r.Settings.Runner, maxUnusable, result.Error)
	}
	return nil
}
