package gateway

import (
	"context"
	"sync"

	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/schema"
)

func (s *Service) addSessionRoutes() {
	handle(s, api.ListSessions, auth.Read,
		func(ctx context.Context, caller auth.Caller, in *api.SessionsQuery) (schema.SessionList, error) {
			if in.Offset > 0 {
				return ops.PageSessions.Call(ctx, s.env.Bus.Conn, caller, *in)
			}
			// A session service that has not been upgraded yet answers this operation too.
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
	handle(s, api.EndSession, auth.Write, s.endSession)

	forward(s, api.GetContext, auth.Read, ops.Context)
}

// endSession tells two services: the classifier, for which the session is now due for reflection, and the one that keeps episodes.
func (s *Service) endSession(ctx context.Context, caller auth.Caller, in *struct {
	ID   string `path:"id"`
	Body api.SessionEnd
},
) (schema.WorkingMemory, error) {
	var noting sync.WaitGroup
	defer noting.Wait()
	noting.Go(func() {
		// A hook does not wait long, and the note must outlast it. Without the note, the session is due once it has been idle.
		_, _ = ops.NoteSessionEnd.Call(context.WithoutCancel(ctx), s.env.Bus.Conn, caller, in.ID)
	})
	return ops.EndSession.Call(ctx, s.env.Bus.Conn, caller, ops.About[string]{ID: in.ID, Argument: in.Body.Summary})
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
