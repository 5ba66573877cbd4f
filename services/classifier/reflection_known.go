package classifier

import (
	"cmp"
	"context"
	"slices"

	"github.com/cairn/cairn/internal/domain/terms"
	"github.com/cairn/cairn/internal/model/vectors"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/classifier/internal/echo"
	"github.com/cairn/cairn/services/classifier/internal/reflector"
	"github.com/cairn/cairn/services/classifier/internal/turnlog"
)

// maxKnown is more memories than a request of the usual size can name.
const maxKnown = 500

// writeRequest puts a digest together with the stored memories that bear on it.
func (s *Service) writeRequest(ctx context.Context, session turnlog.Session, turns []*turnlog.Turn, digest *reflector.Digest,
	by runner,
) (reflector.Request, error) {
	shown, err := s.shownTo(ctx, turns)
	if err != nil {
		return reflector.Request{}, err
	}
	said := map[terms.Term]bool{}
	for _, term := range terms.Of(digest.Text()) {
		said[term] = true
	}
	var known []reflector.Known
	err = memories.EachStanding(ctx, s.env.DB, session.Project, session.UserID, func(r *memories.Record) error {
		k := reflector.Known{Memory: r.Memory, Shown: slices.Contains(shown, r.ID), Draft: isDraftOf(r, turns)}
		// After an import, the drafts of later sessions are there already. Each is settled with its own session.
		laterDraft := r.Extracted() && !k.Draft && r.LessonTime.After(digest.Until())
		otherAudience := r.AgentType != "" && r.AgentType != turns[0].AgentType
		if by.onServer && r.Scope == schema.ScopePersonal || !k.Shown && (laterDraft || otherAudience) {
			return nil
		}
		k.Nearness = nearness(r, turns, said)
		if known = append(known, k); len(known) == 2*maxKnown {
			known = reflector.MostNeeded(known)[:maxKnown]
		}
		return nil
	})
	if err == nil {
		err = s.spareCurated(ctx, known)
	}
	return reflector.NewRequest(digest, known), err
}

// spareCurated offers what a person has edited or restored as a lesson like any other, not as a draft to be rewritten.
func (s *Service) spareCurated(ctx context.Context, known []reflector.Known) error {
	var drafts []string
	for _, k := range known {
		if k.Draft {
			drafts = append(drafts, k.ID)
		}
	}
	curated, err := memories.Curated(ctx, s.env.DB, drafts)
	for i, k := range known {
		known[i].Draft = k.Draft && !curated[k.ID]
	}
	return err
}

func (s *Service) shownTo(ctx context.Context, turns []*turnlog.Turn) ([]string, error) {
	var served []string
	for _, t := range turns {
		served = append(served, t.Served...)
	}
	last := turns[len(turns)-1]
	shown, err := echo.Load(ctx, s.env.DB, []echo.Viewer{echo.NewViewer(last.Origin, last.ResponsePersisted, served)})
	if err != nil {
		return nil, err
	}
	return shown[0].IDs(), nil
}

// isDraftOf reports whether the built-in classifier took the memory from one of the turns.
func isDraftOf(r *memories.Record, turns []*turnlog.Turn) bool {
	if r.Basis == schema.BasisObserved && !slices.ContainsFunc(turns, func(t *turnlog.Turn) bool { return len(t.Steps) > 0 }) {
		return false // The model cannot judge it without the commands, which older turns did not keep.
	}
	return r.Extracted() && slices.ContainsFunc(r.Evidence, func(e schema.Evidence) bool {
		return slices.ContainsFunc(turns, func(t *turnlog.Turn) bool { return t.Origin.ID == e.EventID && t.Origin.Source == e.Source })
	})
}

// nearness adds two signs that a memory bears on a session: its likeness to the nearest turn, and how many of its
// words the session uses. The second also covers the remarks and errors, which have no vector.
func nearness(r *memories.Record, turns []*turnlog.Turn, said map[terms.Term]bool) float64 {
	var cosine float32
	for _, t := range turns {
		if t.VectorModel == r.VectorModel {
			cosine = max(cosine, vectors.Cosine(t.Vector, r.Vector))
		}
	}
	own := terms.Distinct(terms.Of(r.Title + "\n" + r.Content))
	used := 0
	for _, term := range own {
		if said[term] {
			used++
		}
	}
	return float64(cosine) + float64(used)/float64(cmp.Or(len(own), 1))
}
