package classifier

// Reflection has a capable model read a whole session and write its lessons:
//
//	reflection.go          when a session is due, and what a person can ask about that
//	reflection_request.go  leasing a session and writing its request (with reflection_known.go)
//	reflection_answer.go   checking the answer and sending it to the committer
//	reflection_server.go   the server's own model, as one more runner

import (
	"context"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/domain/reflection"
	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/services/classifier/internal/reflector"
	"github.com/cairn/cairn/services/classifier/internal/turnlog"
)

const recentReflections = 10

func (s *Service) handleReflection(server *rpc.Server) {
	rpc.Handle(server, ops.NoteSessionEnd, s.noteEnd)
	rpc.Handle(server, ops.Relearn, s.relearn)
	rpc.Handle(server, ops.PlanReflections, s.plan)
	rpc.Handle(server, ops.ClaimReflection, s.claim)
	rpc.Handle(server, ops.AnswerReflection, s.answer)
	rpc.Handle(server, ops.GetReflectionStatus, s.reflectionStatus)
}

// keep writes turns to history, and queues their sessions for reflection.
func (s *Service) keep(ctx context.Context, tx *bus.Tx, turns []*turnlog.Turn, stamps turnlog.Stamps) error {
	for _, t := range turns {
		// Only the server's model takes a turn that has no session.
		t.Reflected = t.SessionID == "" && s.llm == nil
	}
	if err := turnlog.Insert(ctx, tx, turns, stamps); err != nil {
		return err
	}
	return turnlog.Enqueue(ctx, tx, turns, s.env.Now())
}

// addRemarks takes the remarks, and nothing else, from turns that have been classified before.
func (s *Service) addRemarks(ctx context.Context, repeats []*bus.Message) error {
	var turns []*turnlog.Turn
	for _, message := range repeats {
		t := &turnlog.Turn{Origin: message.Origin}
		if message.Data(&t.ResponsePersisted) == nil && len(t.Remarks) > 0 {
			turns = append(turns, t)
		}
	}
	return turnlog.AddRemarks(ctx, s.env.DB, turns)
}

func (s *Service) noteEnd(ctx context.Context, caller auth.Caller, sessionID string) (rpc.Empty, error) {
	if sessionID == "" || len(sessionID) > cloudevent.MaxIDBytes {
		return rpc.Empty{}, apierr.Invalid("a session's id is from 1 to %d bytes", cloudevent.MaxIDBytes)
	}
	return rpc.Empty{}, turnlog.End(ctx, s.env.DB, turnlog.Session{Project: caller.Project, UserID: caller.UserID, ID: sessionID}, s.env.Now())
}

// plan estimates what reflecting on the caller's sessions will take and, unless it is a dry run, makes them due.
func (s *Service) plan(ctx context.Context, caller auth.Caller, selection reflection.SessionSelection) (reflection.ReflectionPlan, error) {
	plan := reflection.ReflectionPlan{
		Sessions: []reflection.PlannedSession{}, ServerModel: s.llm.Name(), LocalRunners: s.env.Settings.For(caller.Project).LocalRunners,
	}
	wanted := append([]string{}, selection.SessionIDs...)
	if selection.All {
		wanted = nil
	}
	ids, err := turnlog.SessionsToReflect(ctx, s.env.DB, caller.Project, caller.UserID, wanted)
	if err != nil {
		return plan, err
	}
	for _, id := range ids {
		if len(plan.Sessions) == reflection.MaxSessions {
			break
		}
		session := turnlog.Session{Project: caller.Project, UserID: caller.UserID, ID: id}
		parts, err := s.partsOf(ctx, session, runner{})
		if err != nil {
			return plan, err
		}
		if len(parts) == 0 {
			continue
		}
		planned := reflection.PlannedSession{SessionID: id, Time: parts[len(parts)-1].digest.Until(), Requests: len(parts)}
		for _, part := range parts {
			planned.Tokens += reflector.EstimateTokens(part.digest)
		}
		plan.Sessions = append(plan.Sessions, planned)
		if selection.DryRun {
			continue
		}
		if err := turnlog.Retry(ctx, s.env.DB, session, planned.Time, s.env.Now()); err != nil {
			return plan, err
		}
	}
	return plan, nil
}

func (s *Service) reflectionStatus(ctx context.Context, caller auth.Caller, _ rpc.Empty) (status reflection.ReflectionStatus, err error) {
	status.ServerModel = s.llm.Name()
	status.LocalRunners = s.env.Settings.For(caller.Project).LocalRunners
	status.Due, status.Waiting, status.GivenUp, err = turnlog.Backlog(ctx, s.env.DB, caller.Project, caller.UserID, s.env.Now())
	if err != nil {
		return status, err
	}
	recent, err := turnlog.RecentReflections(ctx, s.env.DB, caller.Project, caller.UserID, recentReflections)
	status.Recent = make([]reflection.Reflection, len(recent))
	for i, r := range recent {
		status.Recent[i] = r.Reflection
	}
	return status, err
}
