package retriever

import (
	"context"

	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/retriever/internal/offer"
	"github.com/cairn/cairn/services/retriever/internal/recall"
	"github.com/cairn/cairn/services/retriever/internal/render"
	"github.com/cairn/cairn/services/retriever/internal/served"
)

// topPatterns ranks as a briefing does, but records nothing and leaves the session's cues alone.
func (s *Service) topPatterns(ctx context.Context, caller auth.Caller, request schema.BriefingRequest) (top []schema.Memory, err error) {
	if err := checkLimit(request.Limit); err != nil {
		return nil, err
	}
	fresh, err := s.projectView(ctx, caller.Project)
	if err != nil {
		return nil, err
	}
	audience := s.audience(caller, request.AgentType, request.LoadedFiles)
	audience.Type = schema.TypePattern
	fresh.read(func(indexes []*recall.ProjectIndex) {
		ranked, _ := recall.Briefing(indexes, audience, request.Limit, s.unrelatedCosine())
		top = offer.Brief(ranked, offer.TrackRecords{}, request.Limit)
	})
	return top, nil
}

// repeatedCues records what a session is shown, but pays no heed to what it has seen before.
func (s *Service) repeatedCues(ctx context.Context, caller auth.Caller, request schema.CueRequest) (reply schema.CueReply, err error) {
	if err := s.checkCueRequest(ctx, &request); err != nil {
		return reply, err
	}
	found, err := s.search(ctx, caller.ActingFor(request.UserID), &request)
	if err != nil {
		return reply, err
	}
	r := newRetrieval(served.Cues, sessionOf(caller, request.SessionID), request.AgentType)
	r.Query = request.Query
	r.cues, r.text = render.Cues(found, s.env.Settings.For(caller.Project).RetrievalCueCharLimit, request.MaxTokens)
	if len(r.cues) > 0 {
		s.record(ctx, r)
	}
	s.announce(r)
	return schema.CueReply{RetrievalID: r.ID, Cues: r.cues, Text: r.text}, nil
}
