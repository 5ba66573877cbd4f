package gateway

import (
	"context"
	"net/http"

	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/store/agenttype"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/schema"
)

type agentTypeDescription struct {
	Description string `json:"description,omitempty"`
}

type agentCall[T any] struct {
	AgentType string `path:"agent_type"`
	Body      T
}

func (s *Service) addAgentRoutes() {
	handle(s, route{ID: "list-agent-types", Method: http.MethodGet, Path: "/v1/agent-types", Needs: auth.Read, Summary: "List the built-in agent types and the team's own"},
		func(ctx context.Context, _ auth.Caller, _ *struct{}) (schema.AgentTypeList, error) {
			types, err := agenttype.List(ctx, s.env.DB)
			return schema.AgentTypeList{AgentTypes: types}, err
		})
	handle(s, route{ID: "put-agent-type", Method: http.MethodPut, Path: "/v1/agent-types/{agent_type}", Needs: auth.Administer, Summary: "Add an agent type, or describe it anew"},
		func(ctx context.Context, _ auth.Caller, in *agentCall[agentTypeDescription]) (schema.AgentType, error) {
			return agenttype.Put(ctx, s.env.DB, in.AgentType, in.Body.Description)
		})
	handle(s, route{ID: "delete-agent-type", Method: http.MethodDelete, Path: "/v1/agent-types/{agent_type}", Needs: auth.Administer, Summary: "Remove an agent type that has no memories"},
		func(ctx context.Context, _ auth.Caller, in *struct {
			AgentType string `path:"agent_type"`
		},
		) (rpc.Empty, error) {
			return rpc.Empty{}, agenttype.Remove(ctx, s.env.DB, in.AgentType)
		})

	forwardAgent(s, "remember", route{ID: "agent-remember", Needs: auth.Write, Summary: "Save an agent's lesson, unverified"}, ops.Remember)
	forwardAgent(s, "recall", route{ID: "agent-recall", Needs: auth.Read, Summary: "List this type's memories, best first"}, ops.Recall)
	forwardAgent(s, "search", route{ID: "agent-search", Needs: auth.Read, Summary: "Search this type's memories"}, ops.Search)
	forwardAgent(s, "apply", route{ID: "agent-apply", Needs: auth.Write, Summary: "Record a use of a memory"}, ops.Apply)
	forwardAgent(s, "validate", route{ID: "agent-validate", Needs: auth.Write, Summary: "Score another instance's memory"}, ops.Validate)
	forwardAgent(s, "learn_from_others", route{ID: "agent-learn-from-others", Needs: auth.Read, Summary: "List what other instances of this type have validated"}, ops.LearnFromOthers)
	forwardAgent(s, "best_practices", route{ID: "agent-best-practices", Needs: auth.Read, Summary: "List the best-validated memories"}, ops.BestPractices)
}

func forwardAgent[In, Out any](s *Service, operation string, r route, op rpc.Op[ops.About[In], Out]) {
	r.Method, r.Path = http.MethodPost, "/agents/{agent_type}/"+operation
	handle(s, r, func(ctx context.Context, caller auth.Caller, in *agentCall[In]) (Out, error) {
		return op.Call(ctx, s.env.Bus.Conn, caller, ops.About[In]{ID: in.AgentType, Argument: in.Body})
	})
}
