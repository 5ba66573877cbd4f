package retriever

import (
	"context"

	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/retriever/internal/served"
)

func (s *Service) recordShown(ctx context.Context, caller auth.Caller, shown ops.Shown) (rpc.Empty, error) {
	r := newRetrieval(served.Context, sessionOf(caller, shown.SessionID), shown.AgentType)
	for _, id := range shown.MemoryIDs {
		r.cues = append(r.cues, schema.Cue{Memory: schema.Memory{ID: id}})
	}
	s.record(ctx, r)
	return rpc.Empty{}, nil
}

func (s *Service) purgeQueries(ctx context.Context, caller auth.Caller, sessionID string) (int, error) {
	return served.Purge(ctx, s.env.DB, sessionOf(caller, sessionID), caller.Can(auth.Administer))
}
