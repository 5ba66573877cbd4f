package retriever

import (
	"cmp"
	"context"
	"strings"

	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/retriever/internal/offer"
	"github.com/cairn/cairn/services/retriever/internal/recall"
	"github.com/cairn/cairn/services/retriever/internal/render"
	"github.com/cairn/cairn/services/retriever/internal/served"
)

// cues answers a search, or chooses what to offer unasked.
func (s *Service) cues(ctx context.Context, caller auth.Caller, request schema.CueRequest) (schema.CueReply, error) {
	caller = caller.ActingFor(request.UserID)
	r := newRetrieval(served.Cues, sessionOf(caller, request.SessionID), request.AgentType)
	r.Query = cmp.Or(request.Query, request.Error, request.Command, strings.Join(request.Files, " "))
	r.Unasked = request.Unasked
	reply := schema.CueReply{RetrievalID: r.ID, Cues: r.cues}
	if err := s.checkCueRequest(ctx, &request); err != nil {
		return reply, err
	}
	settings := s.env.Settings.For(caller.Project)
	if !settings.RetrievalEnabled {
		if request.Explain {
			reply.Explanation = explainSilence(schema.SilenceOff, nil)
		}
		return reply, nil
	}
	unlock, err := s.sessions.lock(ctx, r.Session)
	if err != nil {
		return reply, err
	}
	defer unlock()
	l, err := s.startLookup(ctx, caller, r.Session, &request)
	if err != nil {
		return reply, err
	}

	var decisions []offer.Decision
	if request.Unasked {
		reply.Notices = s.recallNotices(ctx, l.fresh, r.Session, l.options.Audience)
		l.noteReplacements(reply.Notices)
		decisions = s.offerUnasked(ctx, l, r)
	} else {
		r.cues, r.text = render.Cues(l.cues(), settings.RetrievalCueCharLimit, request.MaxTokens)
		s.recordCues(ctx, l, r)
	}
	reply.Cues = r.cues
	reply.Text = joinTexts(render.Notices(reply.Notices), r.text)
	reply.Guarded = r.Kind == served.Guard
	if request.Explain {
		reply.Explanation = s.explain(ctx, l, r.cues, decisions)
	}
	// Most tool calls set off nothing, and would drown the feed.
	if (len(r.cues) > 0 || request.Query != "") && !l.isPreview() {
		s.announce(r)
	}
	return reply, nil
}

// recordCues reports whether the cues were recorded.
func (s *Service) recordCues(ctx context.Context, l *lookup, r *retrieval) bool {
	return len(r.cues) > 0 && !l.fresh.offline && !l.isPreview() && s.record(ctx, r)
}

// search finds cues for a caller that goes on to choose among them. It records nothing, and ignores what a session has seen.
func (s *Service) search(ctx context.Context, caller auth.Caller, request *schema.CueRequest) ([]schema.Cue, error) {
	l, err := s.startLookup(ctx, caller, sessionOf(caller, ""), request)
	if err != nil {
		return nil, err
	}
	return l.cues(), nil
}

// lookup is a request for cues that is ready to be put to the indexes.
type lookup struct {
	request *schema.CueRequest
	session served.Session
	fresh   *view
	query   *recall.Query
	options recall.CueOptions
}

// startLookup embeds the query while Postgres is asked what has changed.
func (s *Service) startLookup(ctx context.Context, caller auth.Caller, session served.Session, request *schema.CueRequest) (*lookup, error) {
	l := &lookup{request: request, session: session}
	refreshed := make(chan error, 1)
	go func() {
		var err error
		l.fresh, err = s.freshView(ctx, session, request.Unasked)
		refreshed <- err
	}()
	l.query = recall.NewQuery(request)
	for i := range l.query.Texts {
		text := &l.query.Texts[i]
		text.Vector = s.embedQuery(ctx, text.Text)
		text.Baseline = s.unrelatedCosine()
		text.Multilingual = s.usesOutsideModel()
	}
	if err := <-refreshed; err != nil {
		return nil, err
	}
	l.options = recall.CueOptions{
		Audience: s.audience(caller, request.AgentType, request.LoadedFiles),
		Limit:    cmp.Or(request.Limit, s.env.Settings.For(caller.Project).RetrievalNumResults),
		Shown:    l.fresh.told.Cued,
		Explain:  request.Explain,
	}
	l.options.Type = request.Type
	l.options.Category = request.Category
	l.options.Tags = request.Tags
	return l, nil
}

// isPreview reports whether a person is only looking at what a hook would offer, which no agent is then told.
func (l *lookup) isPreview() bool {
	return l.request.Unasked && l.request.Explain && l.session.ID == ""
}

func (l *lookup) cues() (found []schema.Cue) {
	l.fresh.read(func(indexes []*recall.ProjectIndex) { found = recall.Cues(indexes, l.query, l.options) })
	return found
}

func (l *lookup) matches() (found []offer.Match) {
	l.fresh.read(func(indexes []*recall.ProjectIndex) { found = recall.Matches(indexes, l.query, l.options) })
	return found
}

func (s *Service) audience(caller auth.Caller, agentType string, loadedFiles []string) recall.Audience {
	return recall.Audience{
		Project: caller.Project, UserID: caller.UserID, AgentType: agentType, LoadedFiles: loadedFiles, Now: s.env.Now(),
	}
}

func (s *Service) checkCueRequest(ctx context.Context, r *schema.CueRequest) error {
	return cmp.Or(
		checkText("query", r.Query), checkText("error", r.Error), checkText("command", r.Command),
		checkList("files", r.Files), checkList("tags", r.Tags), checkList("loaded_files", r.LoadedFiles),
		checkLimit(r.Limit), checkMaxTokens(r.MaxTokens), checkType(r.Type), checkNames(r.SessionID, r.UserID, r.AgentType),
		s.checkAgentType(ctx, r.AgentType, r.AgentTypeDetected),
	)
}

// joinTexts puts a blank line between two texts, of which either may be empty.
func joinTexts(first, second string) string { return strings.Trim(first+"\n\n"+second, "\n") }
