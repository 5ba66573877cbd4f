package gateway

import (
	"cmp"
	"context"

	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/agenttype"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
)

func (s *Service) addMemoryRoutes() {
	handle(s, api.ListMemories, auth.Read,
		func(ctx context.Context, caller auth.Caller, filter *schema.MemoryFilter) (schema.MemoryPage, error) {
			page, err := memories.List(ctx, s.env.DB, caller.Project, caller.UserID, *filter, s.env.Now())
			if err == nil && len(page.Memories) == 0 {
				err = agenttype.Check(ctx, s.env.DB, filter.AgentType)
			}
			return page, err
		})
	handle(s, api.GetMemory, auth.Read,
		func(ctx context.Context, caller auth.Caller, in *byID) (schema.Memory, error) {
			r, err := memories.Find(ctx, s.env.DB, caller.Project, caller.UserID, in.ID)
			if err != nil {
				return schema.Memory{}, err
			}
			return r.ViewFrom(caller.Project, s.env.Now()), nil
		})
	handle(s, api.GetStats, auth.Read,
		func(ctx context.Context, caller auth.Caller, in *api.StatsQuery) (schema.Stats, error) {
			stats, err := memories.Stats(ctx, s.env.DB, caller.Project, caller.UserID, in.AgentType, s.env.Now())
			if err == nil && stats.Total == 0 {
				err = agenttype.Check(ctx, s.env.DB, in.AgentType)
			}
			return stats, err
		})

	forward(s, api.CreateMemory, auth.Write, ops.CreateMemory)
	handle(s, api.EditMemory, auth.Write,
		func(ctx context.Context, caller auth.Caller, in *struct {
			ID   string `path:"id"`
			Body schema.MemoryPatch
		},
		) (schema.Memory, error) {
			return ops.EditMemory.Call(ctx, s.env.Bus.Conn, caller, ops.Edit{ID: in.ID, Patch: in.Body})
		})
	handle(s, api.VerifyMemory, auth.Curate,
		func(ctx context.Context, caller auth.Caller, in *struct {
			ID   string `path:"id"`
			Body *api.Verification
		},
		) (schema.Memory, error) {
			if in.Body == nil || *in.Body == (api.Verification{}) {
				// A committer that has not been upgraded yet answers this operation too.
				return ops.VerifyMemory.Call(ctx, s.env.Bus.Conn, caller, in.ID)
			}
			return ops.VerifyAsSeen.Call(ctx, s.env.Bus.Conn, caller, ops.About[api.Verification]{ID: in.ID, Argument: *in.Body})
		})
	forwardID(s, api.UndoChange, auth.Write, ops.UndoChange)
	forwardID(s, api.DeleteMemory, auth.Write, ops.DeleteMemory)
	forwardID(s, api.RestoreMemory, auth.Write, ops.RestoreMemory)
	forwardAnswer(s, api.ApproveMemory, ops.ApproveMemory)
	forwardAnswer(s, api.RejectMemory, ops.RejectMemory)

	forward(s, api.ImportRules, auth.Write, ops.ImportRules)
	forward(s, api.ReportCheck, auth.Write, ops.ApplyCheck)
}

// forwardAnswer serves a reviewer's answer to a proposal, whose body may be left out.
func forwardAnswer(s *Service, r api.Route[api.ProposalAsSeen, schema.Memory], op rpc.Op[ops.About[api.ProposalAsSeen], schema.Memory]) {
	handle(s, r, auth.Curate, func(ctx context.Context, caller auth.Caller, in *struct {
		ID   string `path:"id"`
		Body *api.ProposalAsSeen
	},
	) (schema.Memory, error) {
		seen := cmp.Or(in.Body, &api.ProposalAsSeen{})
		return op.Call(ctx, s.env.Bus.Conn, caller, ops.About[api.ProposalAsSeen]{ID: in.ID, Argument: *seen})
	})
}
