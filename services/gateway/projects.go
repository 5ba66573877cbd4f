package gateway

import (
	"context"
	"net/http"
	"slices"

	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/projects"
)

type projectList struct {
	Projects []projects.Project `json:"projects"`
}

type aliasRequest struct {
	Alias string `path:"alias"`
}

func (s *Service) addProjectRoutes() {
	handle(s, route{ID: "list-projects", Method: http.MethodGet, Path: "/v1/projects", Needs: auth.Read, Summary: "List the projects that the token reaches"},
		func(ctx context.Context, _ auth.Caller, _ *struct{}) (projectList, error) {
			all, err := projects.List(ctx, s.env.DB)
			reaches := accessOf(ctx).token.Reaches
			return projectList{slices.DeleteFunc(all, func(p projects.Project) bool {
				return !reaches(p.Name) && !slices.ContainsFunc(p.Aliases, reaches)
			})}, err
		})
	handle(s, route{ID: "put-alias", Method: http.MethodPut, Path: "/aliases/{alias}", Needs: auth.Administer, Summary: "Give the project another name"},
		func(ctx context.Context, caller auth.Caller, in *aliasRequest) (rpc.Empty, error) {
			return rpc.Empty{}, s.env.Aliases.Add(ctx, in.Alias, caller.Project)
		})
	handle(s, route{ID: "delete-alias", Method: http.MethodDelete, Path: "/v1/aliases/{alias}", Needs: auth.Administer, Summary: "Remove an alias"},
		func(ctx context.Context, _ auth.Caller, in *aliasRequest) (rpc.Empty, error) {
			return rpc.Empty{}, s.env.Aliases.Remove(ctx, in.Alias)
		})
}
