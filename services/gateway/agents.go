package gateway

import (
	"context"

	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/agenttype"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/schema"
)

type agentCall[T any] struct {
	AgentType string `path:"agent_type"`
	Body      T
}

func (s *Service) addAgentRoutes() {
	handle(s, api.ListAgentTypes, auth.Read,
		func(ctx context.Context, _ auth.Caller, _ *struct{}) (schema.AgentTypeList, error) {
			types, err := agenttype.List(ctx, s.env.DB)
			return schema.AgentTypeList{AgentTypes: types}, err
		})
	handle(s, api.PutAgentType, auth.Administer,
		func(ctx context.Context, _ auth.Caller, in *agentCall[api.AgentTypeDescription]) (schema.AgentType, error) {
			return agenttype.Put(ctx, s.env.DB, in.AgentType, in.Body.Description)
		})
	handle(s, api.DeleteAgentType, auth.Administer,
		func(ctx context.Context, _ auth.Caller, in *struct {
			AgentType string `path:"agent_type"`
		},
		) (rpc.Empty, error) {
			return rpc.Empty{}, agenttype.Remove(ctx, s.env.DB, in.AgentType)
		})

	forwardAgent(s, api.AgentRemember, auth.Write, ops.Remember)
	forwardAgent(s, api.AgentRecall, auth.Read, ops.Recall)
	forwardAgent(s, api.AgentSearch, auth.Read, ops.Search)
	forwardAgent(s, api.AgentApply, auth.Write, ops.Apply)
	forwardAgent(s, api.AgentValidate, auth.Write, ops.Validate)
	forwardAgent(s, api.AgentLearnFromOthers, auth.Read, ops.LearnFromOthers)
	forwardAgent(s, api.AgentBestPractices, auth.Read, ops.BestPractices)
}

func forwardAgent[In, Out any](s *Service, r api.Route[In, Out], needs auth.Permission, op rpc.Op[ops.About[In], Out]) {
	handle(s, r, needs, func(ctx context.Context, caller auth.Caller, in *agentCall[In]) (Out, error) {
		return op.Call(ctx, s.env.Bus.Conn, caller, ops.About[In]{ID: in.AgentType, Argument: in.Body})
	})
}
