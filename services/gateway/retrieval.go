package gateway

import (
	"context"

	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/schema"
)

type entityParameters struct {
	Name string `path:"name" doc:"A file, symbol or package. It may hold slashes"`
	api.EntityQuery
}

func (s *Service) addRetrievalRoutes() {
	forward(s, api.GetCues, auth.Read, ops.Cues)
	forwardOptional(s, api.GetBriefing, auth.Read, ops.Briefing)
	forward(s, api.SearchHistory, auth.Read, ops.SearchHistory)
	forward(s, api.RecordUsage, auth.Read, ops.RecordUsage)

	handle(s, api.GetEntity, auth.Read,
		func(ctx context.Context, caller auth.Caller, in *entityParameters) (schema.Entity, error) {
			return ops.Entity.Call(ctx, s.env.Bus.Conn, caller, schema.EntityRequest{Name: in.Name, AgentType: in.AgentType, Limit: in.Limit})
		})
	// OpenAPI has no way to write a parameter that spans segments.
	paths := s.api.OpenAPI().Paths
	paths[projectPrefix+"/entities/{name}"] = paths[projectPrefix+"/entities/{name...}"]
	delete(paths, projectPrefix+"/entities/{name...}")
}
