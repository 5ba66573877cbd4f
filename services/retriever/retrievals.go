package retriever

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/domain/injected"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/retriever/internal/served"
)

const (
	// How many characters of a query are kept with its retrieval, and shown in the activity feed.
	recordedQueryChars  = 2000
	announcedQueryChars = 200
)

// retrieval is one answer: who was shown what.
type retrieval struct {
	served.Retrieval
	text string
	cues []schema.Cue
}

func newRetrieval(kind served.Kind, session served.Session, agentType string) *retrieval {
	id := strings.ToLower(rand.Text())
	return &retrieval{Retrieval: served.Retrieval{ID: id, Kind: kind, Session: session, AgentType: agentType}, cues: []schema.Cue{}}
}

func sessionOf(caller auth.Caller, sessionID string) served.Session {
	return served.Session{Project: caller.Project, UserID: caller.UserID, ID: sessionID}
}

// record saves a retrieval, counts its uses, and reports whether it was saved. A failure is only logged, as the answer matters more.
func (s *Service) record(ctx context.Context, r *retrieval) bool {
	row := r.Retrieval
	row.Query = clip.Chars(r.Query, recordedQueryChars)
	row.Tokens = injected.Tokens(r.text)
	row.At = s.env.Now()
	row.MemoryIDs = make([]string, len(r.cues))
	for i := range r.cues {
		row.MemoryIDs[i] = r.cues[i].ID
	}
	if r.Kind != served.Notice {
		s.uses.add(r.Session.Project, row.MemoryIDs)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := served.Record(ctx, s.env.DB, row)
	if err != nil {
		s.env.Logger.Warn("a retrieval was not recorded", "project", r.Session.Project, "error", err)
	}
	return err == nil
}

// announce tells the activity feed and the log. The log never has the query, which is private.
func (s *Service) announce(r *retrieval) {
	progress := events.Progress{
		EventGroupID: r.ID, RetrievalID: r.ID, UserID: r.Session.UserID, SessionID: r.Session.ID,
		Query: clip.Chars(r.Query, announcedQueryChars), TextLength: len(r.text), Summary: r.summary(),
	}
	for i := range r.cues {
		cue := &r.cues[i]
		progress.Cues = append(progress.Cues, events.ProgressItem{
			ID: cue.ID, Path: cue.Path, Type: cue.Type, Title: cue.Title, Scope: cue.Scope, Score: cue.Score,
		})
	}
	s.env.Bus.Progress(r.Session.Project, events.TypeMemoryRetrieved, progress)
	s.env.Logger.Info("retrieved", "project", r.Session.Project, "kind", r.Kind, "memories", len(r.cues), "retrieval_id", r.ID)
}

func (r *retrieval) summary() string {
	switch {
	case r.Kind == served.Briefing:
		return "Briefing"
	case r.Kind == served.Guard:
		return "A guard stopped the command"
	case len(r.cues) == 0:
		return "Nothing relevant"
	case len(r.cues) == 1:
		return "1 cue"
	}
	return fmt.Sprintf("%d cues", len(r.cues))
}

// sessionLocks make a session's requests take turns, so that tool calls that run together are not all given one cue.
type sessionLocks struct{ held sync.Map }

func (l *sessionLocks) lock(ctx context.Context, session served.Session) (unlock func(), err error) {
	if session.ID == "" {
		return func() {}, nil
	}
	released := make(chan struct{})
	for {
		other, busy := l.held.LoadOrStore(session, released)
		if !busy {
			return func() { l.held.Delete(session); close(released) }, nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, apierr.Unavailable("an earlier request of this session is still being answered")
		}
	}
}
