package retriever

import (
	"cmp"
	"context"
	"strings"

	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/retriever/internal/recall"
	"github.com/cairn/cairn/services/retriever/internal/render"
)

func (s *Service) cues(ctx context.Context, caller auth.Caller, request schema.CueRequest) (schema.CueReply, error) {
	caller = caller.ActingFor(request.UserID)
	settings := s.env.Settings.For(caller.Project)
	reply := schema.CueReply{RetrievalID: newRetrievalID(), Cues: []schema.Cue{}}
	if err := cmp.Or(checkCueRequest(&request), s.checkAgentType(ctx, request.AgentType, request.AgentTypeDetected)); err != nil || !settings.RetrievalEnabled {
		return reply, err
	}
	unlock, err := s.sessions.lock(ctx, caller, request.SessionID)
	if err != nil {
		return reply, err
	}
	defer unlock()
	found, offline, err := s.findCues(ctx, caller, &request)
	if err != nil {
		return reply, err
	}
	reply.Cues, reply.Text = render.Cues(found, settings.RetrievalCueCharLimit, request.MaxTokens)

	served := retrieval{
		id: reply.RetrievalID, kind: kindCues, caller: caller, sessionID: request.SessionID, agentType: request.AgentType,
		query: cmp.Or(request.Query, request.Error, request.Command, strings.Join(request.Files, " ")), cues: reply.Cues, text: reply.Text,
	}
	if len(reply.Cues) > 0 && !offline {
		s.record(ctx, &served)
	}
	if len(reply.Cues) > 0 || request.Query != "" { // Most tool calls set off nothing, and would drown the feed.
		s.announce(&served)
	}
	return reply, nil
}

func (s *Service) search(ctx context.Context, caller auth.Caller, request schema.CueRequest) ([]schema.Cue, error) {
	if err := cmp.Or(checkCueRequest(&request), s.checkAgentType(ctx, request.AgentType, request.AgentTypeDetected)); err != nil {
		return nil, err
	}
	request.SessionID = ""
	found, _, err := s.findCues(ctx, caller.ActingFor(request.UserID), &request)
	return found, err
}

// findCues embeds the query while Postgres is asked what has changed.
func (s *Service) findCues(ctx context.Context, caller auth.Caller, request *schema.CueRequest) (found []schema.Cue, offline bool, err error) {
	var fresh *view
	refreshed := make(chan struct{})
	go func() {
		defer close(refreshed)
		fresh, err = s.freshView(ctx, caller, request.SessionID)
	}()
	query := recall.NewQuery(request)
	for i := range query.Asks {
		ask := &query.Asks[i]
		ask.Vector = s.embedQuery(ctx, ask.Text)
		ask.Baseline, ask.Multilingual = s.unrelatedCosine(), s.usesOutsideModel()
	}
	if <-refreshed; err != nil {
		return nil, false, err
	}
	options := recall.CueOptions{
		Audience: s.audience(caller, request.AgentType, request.LoadedFiles),
		Limit:    cmp.Or(request.Limit, s.env.Settings.For(caller.Project).RetrievalNumResults),
		Shown:    fresh.shown, Explain: request.Explain,
	}
	options.Type, options.Category, options.Tags = request.Type, request.Category, request.Tags
	fresh.read(func(shelves []*recall.Shelf) { found = recall.Cues(shelves, query, options) })
	return found, fresh.offline, nil
}

func (s *Service) audience(caller auth.Caller, agentType string, loadedFiles []string) recall.Audience {
	return recall.Audience{Project: caller.Project, UserID: caller.UserID, AgentType: agentType, LoadedFiles: loadedFiles, Now: s.env.Now()}
}

func checkCueRequest(r *schema.CueRequest) error {
	return cmp.Or(
		checkText("query", r.Query), checkText("error", r.Error), checkText("command", r.Command),
		checkList("files", r.Files), checkList("tags", r.Tags), checkList("loaded_files", r.LoadedFiles),
		checkLimit(r.Limit), checkMaxTokens(r.MaxTokens), checkType(r.Type), checkNames(r.SessionID, r.UserID, r.AgentType),
	)
}
