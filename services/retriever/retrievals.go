package retriever

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/retriever/internal/render"
)

const (
	kindCues     = "cues"
	kindBriefing = "briefing"

	// How many characters of a query are kept with its retrieval, and shown in the activity feed.
	recordedQueryChars  = 2000
	announcedQueryChars = 200
)

// insertRetrieval does not wait for the disk: a crash may lose the last moments of who was shown what.
const insertRetrieval = `INSERT INTO retrievals (id, project, kind, session_id, user_id, agent_type, query, memory_ids, tokens, created_at)
	SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, $10 FROM set_config('synchronous_commit', 'off', true)`

// retrieval is one answer: who was shown what.
type retrieval struct {
	id, kind, sessionID, agentType string
	caller                         auth.Caller
	query, text                    string
	cues                           []schema.Cue
}

func newRetrievalID() string { return strings.ToLower(rand.Text()) }

// record saves a retrieval and counts its uses. A failure is only logged, as the answer matters more.
func (s *Service) record(ctx context.Context, r *retrieval) {
	ids := make([]string, len(r.cues))
	for i := range r.cues {
		ids[i] = r.cues[i].ID
	}
	s.uses.add(r.caller.Project, ids)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_, err := s.env.DB.Exec(ctx, insertRetrieval, r.id, r.caller.Project, r.kind, r.sessionID, r.caller.UserID, r.agentType,
		clip.Chars(r.query, recordedQueryChars), ids, render.Tokens(r.text), s.env.Now())
	if err != nil {
		s.env.Logger.Warn("a retrieval was not recorded", "project", r.caller.Project, "error", err)
	}
}

// announce tells the activity feed and the log. The log never has the query, which is private.
func (s *Service) announce(r *retrieval) {
	progress := events.Progress{
		EventGroupID: r.id, RetrievalID: r.id, UserID: r.caller.UserID, SessionID: r.sessionID,
		Query: clip.Chars(r.query, announcedQueryChars), TextLength: len(r.text), Summary: r.summary(),
	}
	for i := range r.cues {
		cue := &r.cues[i]
		progress.Cues = append(progress.Cues, events.ProgressItem{ID: cue.ID, Path: cue.Path, Type: cue.Type, Title: cue.Title, Scope: cue.Scope, Score: cue.Score})
	}
	s.env.Bus.Progress(r.caller.Project, events.TypeMemoryRetrieved, progress)
	s.env.Logger.Info("retrieved", "project", r.caller.Project, "kind", r.kind, "memories", len(r.cues), "retrieval_id", r.id)
}

func (r *retrieval) summary() string {
	switch {
	case r.kind == kindBriefing:
		return "Briefing"
	case len(r.cues) == 0:
		return "Nothing relevant"
	case len(r.cues) == 1:
		return "1 cue"
	}
	return fmt.Sprintf("%d cues", len(r.cues))
}

// sessionLocks make a session's requests take turns, so that tool calls that run together are not all given one cue.
type sessionLocks struct{ held sync.Map }

func (l *sessionLocks) lock(ctx context.Context, caller auth.Caller, sessionID string) (unlock func(), err error) {
	if sessionID == "" {
		return func() {}, nil
	}
	key, released := [3]string{caller.Project, caller.UserID, sessionID}, make(chan struct{})
	for {
		other, busy := l.held.LoadOrStore(key, released)
		if !busy {
			return func() { l.held.Delete(key); close(released) }, nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, apierr.Unavailable("an earlier request of this session is still being answered")
		}
	}
}
