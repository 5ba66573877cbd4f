package classifier

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/domain/reflection"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/internal/lib/plural"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/services/classifier/internal/reflector"
	"github.com/cairn/cairn/services/classifier/internal/turnlog"
)

const (
	// maxReplies allows one repair. A model that gets the form wrong twice is unlikely to manage a third time, at full price.
	maxReplies = 2
	// applyWait is how long an answer waits for the committer, so that the runner's next request holds its memories.
	applyWait  = 15 * time.Second
	errorChars = 600
)

// retries spaces out the attempts at a session: 15 minutes, 30, then an hour.
var retries = loop.Backoff{First: 15 * time.Minute, Longest: time.Hour}

// answer takes a local runner's reply. An answer that comes again gets the first one's result.
func (s *Service) answer(ctx context.Context, caller auth.Caller, in ops.ReflectionReply) (reflection.Reflection, error) {
	if len(in.Answer.Text) > reflection.MaxAnswerBytes {
		return reflection.Reflection{}, apierr.TooLarge("the answer is %d bytes, and the limit is 256 KiB", len(in.Answer.Text))
	}
	r, err := turnlog.FindReflection(ctx, s.env.DB, caller.Project, caller.UserID, in.ID)
	if err != nil {
		return reflection.Reflection{}, err
	}
	if r == nil {
		return reflection.Reflection{}, apierr.NotFound("no reflection %.40q of yours: its session may have been purged", in.ID)
	}
	if r.State == reflection.Open {
		if err := s.settle(ctx, r, in.Answer); err != nil {
			return reflection.Reflection{}, err
		}
	}
	return s.awaitCommitter(ctx, r), nil
}

func (s *Service) awaitCommitter(ctx context.Context, r *turnlog.Reflection) reflection.Reflection {
	ctx, cancel := context.WithTimeout(ctx, applyWait)
	defer cancel()
	pause := loop.Backoff{First: 20 * time.Millisecond, Longest: 500 * time.Millisecond}
	for r.State == reflection.Accepted && pause.Wait(ctx) {
		if latest, _ := turnlog.FindReflection(ctx, s.env.DB, r.Project, r.UserID, r.ID); latest != nil {
			r = latest
		}
	}
	return r.Reflection
}

// settle accepts an answer, asks for a repair, or counts a failure. It leaves r as it is then stored.
func (s *Service) settle(ctx context.Context, r *turnlog.Reflection, given reflection.ReflectionAnswer) error {
	if given.Attempt == 0 || given.Attempt > r.Replies { // Otherwise it is sent again, because the reply to it was lost.
		r.Replies++
		r.InputTokens += given.InputTokens
		r.OutputTokens += given.OutputTokens
	}
	r.Dropped = []string{}
	if given.Error != "" || given.Interrupted {
		return s.fail(ctx, r, given)
	}
	answer, problem := reflector.ParseAnswer(given.Text)
	if problem == nil {
		return s.accept(ctx, r, answer)
	}
	if r.Replies >= min(maxReplies, s.env.Settings.For(r.Project).StorageMaxIterations) {
		return s.fail(ctx, r, reflection.ReflectionAnswer{Error: problem.Error()})
	}
	r.Repair = reflector.RepairNote(problem)
	return s.whileHeld(ctx, r.Session(), r.ID, func(tx *bus.Tx, _ int) error { return turnlog.UpdateReflection(ctx, tx, r) })
}

// fail gives the session back. Its turns are in history with the built-in result, so nothing is lost.
func (s *Service) fail(ctx context.Context, r *turnlog.Reflection, given reflection.ReflectionAnswer) error {
	r.State, r.Repair = reflection.Failed, ""
	r.Error = clip.Line(s.env.Redactors.For(r.Project).Text(given.Error), errorChars)
	return s.whileHeld(ctx, r.Session(), r.ID, func(tx *bus.Tx, failures int) error {
		if err := turnlog.UpdateReflection(ctx, tx, r); err != nil {
			return err
		}
		if given.Interrupted {
			return turnlog.Release(ctx, tx, r.Session(), failures, s.env.Now())
		}
		tx.AfterCommit(func() {
			s.env.Logger.Warn("a reflection failed", "project", r.Project, "reflection", r.ID, "runner", r.Runner, "error", r.Error)
			s.env.Bus.Progress(r.Project, events.TypeStorageFailed, progressOf(r))
		})
		if r.SessionID == "" && failures+1 == turnlog.MaxFailures {
			return turnlog.Finish(ctx, tx, r.Session(), r.TurnIDs) // The user's other lone turns are waiting behind this one.
		}
		return turnlog.Release(ctx, tx, r.Session(), failures+1, s.env.Now().Add(retries.Pause(failures)))
	})
}

// accept checks an answer against the digest that it was given, and sends what holds to the committer.
func (s *Service) accept(ctx context.Context, r *turnlog.Reflection, answer reflector.Answer) error {
	turns, err := turnlog.ByID(ctx, s.env.DB, r.TurnIDs)
	if err != nil {
		return err
	}
	if len(turns) == 0 {
		return s.fail(ctx, r, reflection.ReflectionAnswer{Error: "the session's turns have expired", Interrupted: true})
	}
	offered, err := s.offered(ctx, r)
	if err != nil {
		return err
	}
	options := s.optionsFor(r.Project, runner{})
	options.MaxTokens, options.Steps = r.MaxTokens, r.WithSteps
	digest := digestOf(turns, options)
	checked := reflector.Check(answer, digest, offered)

	last := turns[len(turns)-1]
	learnt := lesson.Classified{
		Reflection: &lesson.Reflection{ID: r.ID, SessionID: r.SessionID}, Proposals: checked.Proposals,
		Verdicts: checked.Verdicts, UserID: r.UserID, GroupID: r.ID, Branch: last.Branch, Commit: last.Commit,
		Reasoning: fmt.Sprintf("%s read %s of the session.", r.Runner, plural.Count(len(turns), "turn")),
	}
	for _, offer := range r.Offers {
		if offer.Shown {
			learnt.Served = append(learnt.Served, offer.ID)
		}
	}
	if s.env.Settings.For(r.Project).IsolateAgentTypes {
		for i := range learnt.Proposals {
			learnt.Proposals[i].Memory.AgentType = last.AgentType
		}
	}
	// Its time is the last turn's, so that it cannot overrule a lesson that was learnt later.
	origin := bus.Origin{Project: r.Project, Source: "reflections", ID: r.ID, Time: digest.Until(), Arrived: s.env.Now()}

	r.State, r.Repair, r.Dropped = reflection.Accepted, "", checked.Dropped
	return s.whileHeld(ctx, r.Session(), r.ID, func(tx *bus.Tx, _ int) error {
		tx.AfterCommit(func() {
			s.env.Logger.Info("reflected", "event", origin, "runner", r.Runner, "lessons", len(checked.Proposals), "dropped", len(checked.Dropped))
			s.env.Bus.Progress(r.Project, events.TypeStorageStarted, progressOf(r))
		})
		return errors.Join(
			turnlog.UpdateReflection(ctx, tx, r),
			turnlog.Finish(ctx, tx, r.Session(), r.TurnIDs),
			tx.Emit(bus.Candidates, origin, learnt),
		)
	})
}

func (s *Service) offered(ctx context.Context, r *turnlog.Reflection) ([]reflector.Offered, error) {
	ids := make([]string, len(r.Offers))
	for i, offer := range r.Offers {
		ids[i] = offer.ID
	}
	records, err := memories.VisibleByID(ctx, s.env.DB, r.Project, r.UserID, ids)
	offered := make([]reflector.Offered, len(records))
	for i, record := range records {
		offered[i] = reflector.Offered{Offer: r.Offers[slices.Index(ids, record.ID)], Memory: record.Memory}
	}
	return offered, err
}

func progressOf(r *turnlog.Reflection) events.Progress {
	return events.Progress{EventGroupID: r.ID, UserID: r.UserID, SessionID: r.SessionID, Error: r.Error}
}
