package retriever

import (
	"context"

	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/retriever/internal/recall"
	"github.com/cairn/cairn/services/retriever/internal/render"
)

// topPatterns ranks as a briefing does, but records nothing and leaves the session's cues alone.
func (s *Service) topPatterns(ctx context.Context, caller auth.Caller, request schema.BriefingRequest) (top []schema.Memory, err error) {
	if err := checkLimit(request.Limit); err != nil {
		return nil, err
	}
	fresh, err := s.freshView(ctx, caller, "")
	if err != nil {
		return nil, err
	}
	audience := s.audience(caller, request.AgentType, request.LoadedFiles)
	audience.Type = schema.TypePattern
	fresh.read(func(shelves []*recall.Shelf) {
		top, _ = recall.Briefing(shelves, audience, request.Limit, s.unrelatedCosine())
	})
	return top, nil
}

// repeatedCues records what a session is shown, but pays no heed to what it has seen before.
func (s *Service) repeatedCues(ctx context.Context, caller auth.Caller, request schema.CueRequest) (reply schema.CueReply, err error) {
	found, err := s.search(ctx, caller, request)
	if err != nil {
		return reply, err
	}
	reply.RetrievalID = newRetrievalID()
	reply.Cues, reply.Text = render.Cues(found, s.env.Settings.For(caller.Project).RetrievalCueCharLimit, request.MaxTokens)
	served := retrieval{
		id: reply.RetrievalID, kind: kindCues, caller: caller, sessionID: request.SessionID, agentType: request.AgentType,
		query: request.Query, cues: reply.Cues, text: reply.Text,
	}
	if len(reply.Cues) > 0 {
		s.record(ctx, &served)
	}
	s.announce(&served)
	return reply, nil
}
