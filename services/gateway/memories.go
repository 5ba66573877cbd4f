package gateway

import (
	"context"
	"net/http"

	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/store/agenttype"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
)

func (s *Service) addMemoryRoutes() {
	handle(s, route{ID: "list-memories", Method: http.MethodGet, Path: "/memories", Needs: auth.Read, Summary: "List memories, newest first"},
		func(ctx context.Context, caller auth.Caller, filter *schema.MemoryFilter) (schema.MemoryPage, error) {
			page, err := memories.List(ctx, s.env.DB, caller.Project, caller.UserID, *filter, s.env.Now())
			if err == nil && len(page.Memories) == 0 {
				err = agenttype.Check(ctx, s.env.DB, filter.AgentType)
			}
			return page, err
		})
	handle(s, route{ID: "get-memory", Method: http.MethodGet, Path: "/memories/{id}", Needs: auth.Read, Summary: "Get a memory by its id, or the start of it"},
		func(ctx context.Context, caller auth.Caller, in *byID) (schema.Memory, error) {
			r, err := memories.Find(ctx, s.env.DB, caller.Project, caller.UserID, in.ID)
			if err != nil {
				return schema.Memory{}, err
			}
			return r.ViewFrom(caller.Project, s.env.Now()), nil
		})
	handle(s, route{ID: "get-stats", Method: http.MethodGet, Path: "/stats", Needs: auth.Read, Summary: "Count the active memories"},
		func(ctx context.Context, caller auth.Caller, in *struct {
			AgentType string `query:"agent_type"`
		},
		) (schema.Stats, error) {
			stats, err := memories.Stats(ctx, s.env.DB, caller.Project, caller.UserID, in.AgentType, s.env.Now())
			if err == nil && stats.Total == 0 {
				err = agenttype.Check(ctx, s.env.DB, in.AgentType)
			}
			return stats, err
		})

	forward(s, route{ID: "create-memory", Method: http.MethodPost, Path: "/memories", Needs: auth.Write, Status: http.StatusCreated, Summary: "Add a person's memory"}, ops.CreateMemory)
	handle(s, route{ID: "edit-memory", Method: http.MethodPatch, Path: "/memories/{id}", Needs: auth.Write, Summary: "Change a memory's fields"},
		func(ctx context.Context, caller auth.Caller, in *struct {
			ID   string `path:"id"`
			Body schema.MemoryPatch
		},
		) (schema.Memory, error) {
			return ops.EditMemory.Call(ctx, s.env.Bus.Conn, caller, ops.Edit{ID: in.ID, Patch: in.Body})
		})
	forwardID(s, route{ID: "verify-memory", Method: http.MethodPost, Path: "/memories/{id}/verify", Needs: auth.Curate, Summary: "Mark a memory as verified by a person"}, ops.VerifyMemory)
	forwardID(s, route{ID: "delete-memory", Method: http.MethodDelete, Path: "/memories/{id}", Needs: auth.Write, Summary: "Soft-delete a memory: a reviewer any, a writer their personal ones"}, ops.DeleteMemory)
	forwardID(s, route{ID: "restore-memory", Method: http.MethodPost, Path: "/memories/{id}/restore", Needs: auth.Write, Summary: "Make a memory active again: a reviewer any, a writer their personal ones"}, ops.RestoreMemory)
}
