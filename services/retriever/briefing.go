package retriever

import (
	"cmp"
	"context"

	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/retriever/internal/offer"
	"github.com/cairn/cairn/services/retriever/internal/recall"
	"github.com/cairn/cairn/services/retriever/internal/render"
	"github.com/cairn/cairn/services/retriever/internal/served"
)

// briefingSize is how much a briefing holds when the request does not say.
type briefingSize struct{ memories, tokens int }

func defaultBriefingSize(unasked bool) briefingSize {
	if unasked {
		return briefingSize{memories: 12, tokens: 700}
	}
	return briefingSize{memories: 20, tokens: 600}
}

// spareCandidates are ranked beyond the limit, to take the places of memories with a poor track record.
const spareCandidates = 24

func (s *Service) briefing(ctx context.Context, caller auth.Caller, request schema.BriefingRequest) (schema.Briefing, error) {
	caller = caller.ActingFor(request.UserID)
	r := newRetrieval(served.Briefing, sessionOf(caller, request.SessionID), request.AgentType)
	r.Unasked = request.Unasked
	reply := schema.Briefing{RetrievalID: r.ID, Memories: []schema.Memory{}}
	if err := s.checkBriefingRequest(ctx, &request); err != nil || !s.env.Settings.For(caller.Project).RetrievalEnabled {
		return reply, err
	}
	fresh, err := s.freshView(ctx, r.Session, request.Unasked)
	if err != nil {
		return reply, err
	}
	audience := s.audience(caller, request.AgentType, request.LoadedFiles)
	audience.Category = request.Category
	size := defaultBriefingSize(request.Unasked)
	limit := cmp.Or(request.Limit, size.memories)

	var candidates []offer.Ranked
	var eligible int
	fresh.read(func(indexes []*recall.ProjectIndex) {
		candidates, eligible = recall.Briefing(indexes, audience, limit+spareCandidates, s.unrelatedCosine())
	})
	ids := make([]string, len(candidates))
	for i := range candidates {
		ids[i] = candidates[i].Memory.ID
	}
	top := offer.Brief(candidates, s.trackRecords(ctx, fresh, r.Session, ids), limit)
	reply.Memories, r.text = render.Briefing(top, cmp.Or(request.MaxTokens, size.tokens))
	reply.Omitted = eligible - len(reply.Memories)
	reply.Text = r.text
	if request.Unasked {
		reply.Notices = s.recallNotices(ctx, fresh, r.Session, audience)
		reply.Text = joinTexts(render.Notices(reply.Notices), r.text)
	}

	for _, memory := range reply.Memories {
		r.cues = append(r.cues, schema.Cue{Memory: memory})
	}
	// Even an empty briefing is recorded for a session, since it lets that session see its cues again.
	if !fresh.offline && (len(r.cues) > 0 || request.SessionID != "") {
		s.record(ctx, r)
	}
	if len(r.cues) > 0 {
		s.announce(r)
	}
	return reply, nil
}

func (s *Service) checkBriefingRequest(ctx context.Context, r *schema.BriefingRequest) error {
	return cmp.Or(
		checkLimit(r.Limit), checkMaxTokens(r.MaxTokens), checkList("loaded_files", r.LoadedFiles),
		checkNames(r.SessionID, r.UserID, r.AgentType), s.checkAgentType(ctx, r.AgentType, r.AgentTypeDetected),
	)
}
