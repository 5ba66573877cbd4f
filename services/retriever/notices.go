package retriever

import (
	"context"
	"slices"

	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/retriever/internal/recall"
	"github.com/cairn/cairn/services/retriever/internal/render"
	"github.com/cairn/cairn/services/retriever/internal/served"
)

const (
	// maxNotices keeps a reply within what an agent reads. The rest wait for the session's next request.
	maxNotices = 5
	// maxSuccessors bounds the walk from a superseded memory to the one that stands now.
	maxSuccessors = 8
)

// recallNotices returns a notice for each memory that the session was shown and that has since been withheld,
// superseded or deleted. It records them, so that each is given once. On any failure they wait for the next request.
func (s *Service) recallNotices(ctx context.Context, fresh *view, session served.Session, audience recall.Audience) []schema.RecallNotice {
	var inactive []string
	fresh.read(func(indexes []*recall.ProjectIndex) { inactive = recall.Missing(indexes, fresh.told.Relied()) })
	if len(inactive) == 0 || fresh.offline {
		return nil
	}
	reading, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	notices, err := s.noticesFor(reading, fresh, audience, inactive)
	if err != nil {
		s.env.Logger.Warn("recall notices are put off", "project", session.Project, "error", err)
	}
	if err != nil || len(notices) == 0 {
		return nil
	}

	recalled := newRetrieval(served.Notice, session, audience.AgentType)
	recalled.text = render.Notices(notices)
	replacements := newRetrieval(served.Cues, session, audience.AgentType)
	for _, n := range notices {
		recalled.cues = append(recalled.cues, schema.Cue{Memory: schema.Memory{ID: n.MemoryID}})
		if n.Replacement != nil {
			replacements.cues = append(replacements.cues, schema.Cue{Memory: *n.Replacement})
		}
	}
	if !s.record(ctx, recalled) {
		return nil
	}
	if len(replacements.cues) > 0 {
		s.record(ctx, replacements)
	}
	return notices
}

func (s *Service) noticesFor(ctx context.Context, fresh *view, audience recall.Audience, ids []string) (notices []schema.RecallNotice, err error) {
	records, err := memories.WithIDs(ctx, s.env.DB, ids)
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		notice := schema.RecallNotice{MemoryID: id, Status: schema.StatusDeleted} // A memory that was deleted for good has no row.
		if at := slices.IndexFunc(records, func(r *memories.Record) bool { return r.ID == id }); at >= 0 {
			r := records[at]
			notice.Status = r.Status
			if r.VisibleTo(audience.Project, audience.UserID) {
				notice.Title = r.Title
			}
			if notice.Replacement, err = s.successor(ctx, fresh, audience, r); err != nil {
				return nil, err
			}
		}
		switch notice.Status {
		case schema.StatusWithheld, schema.StatusSuperseded, schema.StatusDeleted:
			notices = append(notices, notice)
		}
		if len(notices) == maxNotices {
			break
		}
	}
	return notices, nil
}

// successor returns the active memory that stands in r's place, if there is one that the audience may be served.
func (s *Service) successor(ctx context.Context, fresh *view, audience recall.Audience, r *memories.Record) (*schema.Memory, error) {
	anyKind := recall.Audience{Project: audience.Project, UserID: audience.UserID, AgentType: audience.AgentType, Now: audience.Now}
	for range maxSuccessors {
		if r.SupersededBy == "" {
			break
		}
		var next schema.Memory
		var isServed bool
		fresh.read(func(indexes []*recall.ProjectIndex) { next, isServed = recall.Get(indexes, anyKind, r.SupersededBy) })
		if isServed {
			return &next, nil
		}
		later, err := memories.WithIDs(ctx, s.env.DB, []string{r.SupersededBy})
		if err != nil || len(later) == 0 {
			return nil, err
		}
		r = later[0]
	}
	return nil, nil
}

// noteReplacements keeps a memory that a notice has just given from being a cue in the same reply.
func (l *lookup) noteReplacements(notices []schema.RecallNotice) {
	for _, n := range notices {
		if n.Replacement != nil {
			l.fresh.told.Cued[n.Replacement.ID] = true
		}
	}
}
