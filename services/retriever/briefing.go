package retriever

import (
	"cmp"
	"context"
	"strings"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/retriever/internal/recall"
	"github.com/cairn/cairn/services/retriever/internal/render"
)

const (
	defaultBriefingMemories = 20
	defaultBriefingTokens   = 600
	defaultEntityMemories   = 50
)

func (s *Service) briefing(ctx context.Context, caller auth.Caller, request schema.BriefingRequest) (schema.Briefing, error) {
	caller = caller.ActingFor(request.UserID)
	reply := schema.Briefing{RetrievalID: newRetrievalID(), Memories: []schema.Memory{}}
	err := cmp.Or(checkLimit(request.Limit), checkMaxTokens(request.MaxTokens), checkList("loaded_files", request.LoadedFiles),
		checkNames(request.SessionID, request.UserID, request.AgentType), s.checkAgentType(ctx, request.AgentType, request.AgentTypeDetected))
	if err != nil || !s.env.Settings.For(caller.Project).RetrievalEnabled {
		return reply, err
	}
	fresh, err := s.freshView(ctx, caller, "")
	if err != nil {
		return reply, err
	}
	audience := s.audience(caller, request.AgentType, request.LoadedFiles)
	audience.Category = request.Category
	var top []schema.Memory
	var eligible int
	fresh.read(func(shelves []*recall.Shelf) {
		top, eligible = recall.Briefing(shelves, audience, cmp.Or(request.Limit, defaultBriefingMemories), s.unrelatedCosine())
	})
	reply.Memories, reply.Text = render.Briefing(top, cmp.Or(request.MaxTokens, defaultBriefingTokens))
	reply.Omitted = eligible - len(reply.Memories)

	served := retrieval{id: reply.RetrievalID, kind: kindBriefing, caller: caller, sessionID: request.SessionID, agentType: request.AgentType, text: reply.Text}
	for _, memory := range reply.Memories {
		served.cues = append(served.cues, schema.Cue{Memory: memory})
	}
	// Even an empty briefing is recorded for a session, since it lets that session see its cues again.
	if !fresh.offline && (len(served.cues) > 0 || request.SessionID != "") {
		s.record(ctx, &served)
	}
	if len(served.cues) > 0 {
		s.announce(&served)
	}
	return reply, nil
}

func (s *Service) entity(ctx context.Context, caller auth.Caller, request schema.EntityRequest) (found schema.Entity, err error) {
	caller = caller.ActingFor(request.UserID)
	name := strings.TrimSpace(request.Name)
	if name == "" || len(name) > maxItemBytes {
		return found, apierr.Invalid("name must be a file, symbol or package, of up to %d bytes", maxItemBytes)
	}
	if err := cmp.Or(checkLimit(request.Limit), checkList("loaded_files", request.LoadedFiles), s.checkAgentType(ctx, request.AgentType, false)); err != nil {
		return found, err
	}
	fresh, err := s.freshView(ctx, caller, "")
	if err != nil {
		return found, err
	}
	fresh.read(func(shelves []*recall.Shelf) {
		found = recall.Entity(shelves, s.audience(caller, request.AgentType, request.LoadedFiles), name, cmp.Or(request.Limit, defaultEntityMemories))
	})
	return found, nil
}
