package gateway

import (
	"context"

	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/schema"
)

func (s *Service) addSessionRoutes() {
	handle(s, api.ListSessions, auth.Read,
		func(ctx context.Context, caller auth.Caller, in *api.SessionsQuery) (schema.SessionList, error) {
			return ops.ListSessions.Call(ctx, s.env.Bus.Conn, caller, in.Limit)
		})
	forwardID(s, api.GetSession, auth.Read, ops.GetSession)
	forwardID(s, api.ResumeSession, auth.Read, ops.ResumeSession)
	forwardID(s, api.DeleteSession, auth.Write, ops.DeleteSession)

	sessionAction(s, api.SetGoal, auth.Write, ops.SetGoal, func(in api.NewGoal) string { return in.Goal })
	sessionAction(s, api.CreateTask, auth.Write, ops.CreateTask,
		func(in api.NewTask) schema.Task { return schema.Task{Subject: in.Subject, Description: in.Description} })
	sessionAction(s, api.UpdateTask, auth.Write, ops.UpdateTask,
		func(in api.TaskProgress) schema.Task { return schema.Task{ID: in.TaskID, Status: in.Status} })
	sessionAction(s, api.RememberFact, auth.Write, ops.RememberFact, func(in api.NewFact) string { return in.Content })
	sessionAction(s, api.EndSession, auth.Write, ops.EndSession, func(in api.SessionEnd) string { return in.Summary })

	forward(s, api.GetContext, auth.Read, ops.Context)
}

// sessionAction serves a route that changes the session {id}. Its body is turned into the operation's argument.
func sessionAction[Body, Argument, Out any](s *Service, r api.Route[Body, Out], needs auth.Permission,
	op rpc.Op[ops.About[Argument], Out], argument func(Body) Argument,
) {
	handle(s, r, needs,
		func(ctx context.Context, caller auth.Caller, in *struct {
			ID   string `path:"id"`
			Body Body
		},
		) (Out, error) {
			return op.Call(ctx, s.env.Bus.Conn, caller, ops.About[Argument]{ID: in.ID, Argument: argument(in.Body)})
		})
}
