package gateway

import (
	"context"

	"github.com/cairn/cairn/internal/domain/reflection"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/auth"
)

func (s *Service) addReflectionRoutes() {
	forwardBare(s, api.GetReflectionStatus, auth.Read, ops.GetReflectionStatus)
	forward(s, api.PlanReflections, auth.Write, ops.PlanReflections)
	forward(s, api.ClaimReflection, auth.Write, ops.ClaimReflection)
	forward(s, api.Relearn, auth.Curate, ops.Relearn)
	forwardID(s, api.UndoReflection, auth.Write, ops.UndoReflection)
	handle(s, api.AnswerReflection, auth.Write,
		func(ctx context.Context, caller auth.Caller, in *struct {
			ID   string `path:"id"`
			Body reflection.ReflectionAnswer
		},
		) (reflection.Reflection, error) {
			return ops.AnswerReflection.Call(ctx, s.env.Bus.Conn, caller, ops.ReflectionReply{ID: in.ID, Answer: in.Body})
		})
}
