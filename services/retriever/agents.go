package retriever

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/store/agenttype"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/retriever/internal/served"
)

const (
	defaultRecalled = 20

	peerQuality, peerValidations = 0.75, 2

	bestQuality, bestValidations, defaultBest = 0.85, 3, 5
)

func (s *Service) handleAgents(server *rpc.Server) {
	handleAtOwner(s.replicas, server, ops.Recall, s.agentRecall)
	handleAtOwner(s.replicas, server, ops.Search, s.agentSearch)
	handleAtOwner(s.replicas, server, ops.LearnFromOthers, s.learnFromOthers)
	handleAtOwner(s.replicas, server, ops.BestPractices, s.bestPractices)
	handleAtOwner(s.replicas, server, ops.RecordShown, s.recordShown)
	rpc.Handle(server, ops.PurgeQueries, s.purgeQueries)
}

// checkAgentType lets a detected type pass: a hook cannot know which sub-agents' names are types, and must still be answered.
func (s *Service) checkAgentType(ctx context.Context, name string, detected bool) error {
	if detected {
		return nil
	}
	return agenttype.Check(ctx, s.env.DB, name)
}

func (s *Service) agentRecall(ctx context.Context, caller auth.Caller, in ops.About[schema.RecallRequest]) (schema.Recalled, error) {
	r := in.Argument
	return s.listFor(ctx, caller, r.AgentID, false, memories.Selection{
		AgentType: in.ID, Category: r.Category, Tags: r.Tags, MinQuality: r.MinQuality, WithoutGlobal: !orDefault(r.IncludeGlobal, true), Limit: r.Limit,
	})
}

func (s *Service) agentSearch(ctx context.Context, caller auth.Caller, in ops.About[schema.SearchRequest]) (schema.Recalled, error) {
	r := in.Argument
	if strings.TrimSpace(r.Query) == "" {
		return schema.Recalled{}, apierr.Invalid("query is required")
	}
	return s.listFor(ctx, caller, r.AgentID, true, memories.Selection{AgentType: in.ID, Words: r.Query, Limit: r.Limit})
}

func (s *Service) learnFromOthers(ctx context.Context, caller auth.Caller, in ops.About[schema.LearnRequest]) (schema.Recalled, error) {
	r := in.Argument
	return s.listFor(ctx, caller, r.AgentID, false, memories.Selection{
		AgentType: in.ID, PeersOf: cmp.Or(r.AgentID, caller.UserID), Words: strings.TrimSpace(r.Topic), Category: r.Category, Limit: r.Limit,
		MinQuality: orDefault(r.MinQuality, peerQuality), MinValidations: orDefault(r.MinValidations, peerValidations),
	})
}

func (s *Service) bestPractices(ctx context.Context, caller auth.Caller, in ops.About[schema.BestPracticesRequest]) (schema.Recalled, error) {
	r := in.Argument
	return s.listFor(ctx, caller, r.AgentID, false, memories.Selection{
		AgentType: in.ID, Category: r.Category, MinQuality: bestQuality, MinValidations: bestValidations, Limit: cmp.Or(r.Limit, defaultBest),
	})
}

func orDefault[T any](given *T, fallback T) T {
	if given != nil {
		return *given
	}
	return fallback
}

// listFor serves an instance the selected memories: by quality, or with byRelevance those nearest in meaning first.
func (s *Service) listFor(ctx context.Context, caller auth.Caller, agentID string, byRelevance bool, selection memories.Selection) (schema.Recalled, error) {
	r := newRetrieval(served.Recall, sessionOf(caller, agentID), selection.AgentType)
	r.Query = selection.Words
	reply := schema.Recalled{RetrievalID: r.ID, Memories: []schema.Memory{}}
	err := cmp.Or(checkSelection(selection), checkNames(agentID), agenttype.Check(ctx, s.env.DB, selection.AgentType))
	if err != nil || !s.env.Settings.For(caller.Project).RetrievalEnabled {
		return reply, err
	}
	selection.Project, selection.UserID, selection.Now = caller.Project, caller.UserID, s.env.Now()
	selection.Limit = cmp.Or(selection.Limit, defaultRecalled)

	var related []schema.Cue
	if selection.Words != "" {
		related, err = s.search(ctx, caller, &schema.CueRequest{Query: selection.Words, AgentType: selection.AgentType, Limit: maxResults})
		if err != nil {
			return reply, err
		}
	}
	for _, cue := range related {
		selection.Related = append(selection.Related, cue.ID)
	}
	records, err := memories.Best(ctx, s.env.DB, selection)
	if err != nil {
		return reply, err
	}
	if byRelevance {
		r.cues = related
	}
	for _, record := range records {
		if !byRelevance || !slices.Contains(selection.Related, record.ID) {
			r.cues = append(r.cues, schema.Cue{Memory: record.ViewFrom(caller.Project, selection.Now)})
		}
	}
	r.cues = r.cues[:min(len(r.cues), selection.Limit)]
	for _, cue := range r.cues {
		reply.Memories = append(reply.Memories, cue.Memory)
	}
	if len(r.cues) > 0 {
		s.record(ctx, r)
		s.announce(r)
	}
	return reply, nil
}

func checkSelection(selection memories.Selection) error {
	if selection.MinQuality < 0 || selection.MinQuality > 1 {
		return apierr.Invalid("min_quality %v is outside 0 to 1", selection.MinQuality)
	}
	if selection.MinValidations < 0 {
		return apierr.Invalid("min_validations is %d, and cannot be negative", selection.MinValidations)
	}
	return cmp.Or(checkLimit(selection.Limit), checkText("query", selection.Words), checkList("tags", selection.Tags))
}
