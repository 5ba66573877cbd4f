package retriever

import (
	"context"
	"fmt"

	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/schema"
)

// kindContext is a retrieval of what a turn's context held besides its cues.
const kindContext = "context"

func (s *Service) recordShown(ctx context.Context, caller auth.Caller, shown ops.Shown) (rpc.Empty, error) {
	served := retrieval{id: newRetrievalID(), kind: kindContext, caller: caller, sessionID: shown.SessionID, agentType: shown.AgentType}
	for _, id := range shown.MemoryIDs {
		served.cues = append(served.cues, schema.Cue{Memory: schema.Memory{ID: id}})
	}
	s.record(ctx, &served)
	return rpc.Empty{}, nil
}

// purgeQueries erases what a session and its sub-agents asked. What they were shown stays known.
func (s *Service) purgeQueries(ctx context.Context, caller auth.Caller, sessionID string) (int, error) {
	erased, err := s.env.DB.Exec(ctx, `UPDATE retrievals SET query = '' WHERE project = $1 AND query <> ''
		AND (session_id = $2 OR starts_with(session_id, $2 || '/')) AND ($4 OR user_id = $3 AND user_id <> '')`,
		caller.Project, sessionID, caller.UserID, caller.Can(auth.Administer))
	if err != nil {
		return 0, fmt.Errorf("erase the queries of a session: %w", err)
	}
	return int(erased.RowsAffected()), nil
}
