package gateway

import (
	"cmp"
	"context"
	"net/http"

	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/schema"
)

type entityParameters struct {
	Name      string `path:"name" doc:"A file, symbol or package. It may hold slashes"`
	AgentType string `query:"agent_type"`
	Limit     int    `query:"limit" minimum:"0" maximum:"200" doc:"50 by default"`
}

func (s *Service) addRetrievalRoutes() {
	forward(s, route{ID: "get-cues", Method: http.MethodPost, Path: "/cues", Needs: auth.Read, Summary: "Find the memories that fit a prompt or a tool call, if any do"}, ops.Cues)
	handle(s, route{ID: "get-briefing", Method: http.MethodPost, Path: "/briefing", Needs: auth.Read, Summary: "Get what an agent should know before it starts"},
		func(ctx context.Context, caller auth.Caller, in *body[*schema.BriefingRequest]) (schema.Briefing, error) {
			return ops.Briefing.Call(ctx, s.env.Bus.Conn, caller, *cmp.Or(in.Body, &schema.BriefingRequest{}))
		})
	forward(s, route{ID: "search-history", Method: http.MethodPost, Path: "/history/search", Needs: auth.Read, Summary: "Search past turns"}, ops.SearchHistory)
	forward(s, route{ID: "record-usage", Method: http.MethodPost, Path: "/usage", Needs: auth.Read, Summary: "Count a use of memories that the caller listed itself"}, ops.RecordUsage)

	handle(s, route{ID: "get-entity", Method: http.MethodGet, Path: "/entities/{name...}", Needs: auth.Read, Summary: "List the memories that name an entity, and the entities named beside it"},
		func(ctx context.Context, caller auth.Caller, in *entityParameters) (schema.Entity, error) {
			return ops.Entity.Call(ctx, s.env.Bus.Conn, caller, schema.EntityRequest{Name: in.Name, AgentType: in.AgentType, Limit: in.Limit})
		})
	// OpenAPI has no way to write a parameter that spans segments.
	paths := s.api.OpenAPI().Paths
	paths[projectPrefix+"/entities/{name}"] = paths[projectPrefix+"/entities/{name...}"]
	delete(paths, projectPrefix+"/entities/{name...}")
}
