package gateway

import (
	"context"
	"slices"

	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/projects"
)

type aliasRequest struct {
	Alias string `path:"alias"`
}

func (s *Service) addProjectRoutes() {
	handle(s, api.ListProjects, auth.Read,
		func(ctx context.Context, _ auth.Caller, _ *struct{}) (api.ProjectList, error) {
			all, err := projects.List(ctx, s.env.DB)
			reaches := accessOf(ctx).token.Reaches
			list := api.ProjectList{Projects: []api.Project{}}
			for _, p := range all {
				if reaches(p.Name) || slices.ContainsFunc(p.Aliases, reaches) {
					list.Projects = append(list.Projects, api.Project(p))
				}
			}
			return list, err
		})
	handle(s, api.PutAlias, auth.Administer,
		func(ctx context.Context, caller auth.Caller, in *aliasRequest) (rpc.Empty, error) {
			return rpc.Empty{}, s.env.Aliases.Add(ctx, in.Alias, caller.Project)
		})
	handle(s, api.DeleteAlias, auth.Administer,
		func(ctx context.Context, _ auth.Caller, in *aliasRequest) (rpc.Empty, error) {
			return rpc.Empty{}, s.env.Aliases.Remove(ctx, in.Alias)
		})
}
