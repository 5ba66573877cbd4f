package committer

import (
	"context"
	"time"

	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/model/vectors"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

const (
	embedBatch = 32
	// embedRetry is how soon rows with no vector are tried again while the model is missing.
	embedRetry = 2 * time.Second
)

// embed gives r the vector of its text. On an error r has none, and is embedded in the background once saved.
func (s *Service) embed(ctx context.Context, r *memories.Record) (err error) {
	r.VectorModel = ""
	if r.Vector, err = vectors.ForMemory(ctx, s.env.Model, r.Title, r.Content); err == nil {
		r.VectorModel = s.env.Model.Model()
	}
	return err
}

// embedEdit embeds the text that an edit will leave. It runs before the change begins, since a change holds up all the
// project's others and the model may be slow. The result has no vector if the text stays, or if anything fails.
func (s *Service) embedEdit(ctx context.Context, caller auth.Caller, edit ops.Edit) *memories.Record {
	if edit.Patch.Title == nil && edit.Patch.Content == nil {
		return &memories.Record{}
	}
	r, err := memories.Find(ctx, s.env.DB, caller.Project, caller.UserID, edit.ID)
	if err != nil {
		return &memories.Record{} // The edit itself reports it.
	}
	lesson.Patch(&r.Memory, edit.Patch)
	r.Normalize()
	if r.Validate() != nil || s.embed(ctx, r) != nil {
		return &memories.Record{}
	}
	return r
}

// takeVector gives r the vector of embedded if they have the same text. Otherwise r is embedded in the background.
func takeVector(r, embedded *memories.Record) {
	r.Vector, r.VectorModel = nil, ""
	if r.Title == embedded.Title && r.Content == embedded.Content {
		r.Vector, r.VectorModel = embedded.Vector, embedded.VectorModel
	}
}

// embedInBackground gives a vector to every row that was saved without one, or by another model.
func (s *Service) embedInBackground(ctx context.Context) error {
	for ctx.Err() == nil {
		embedded, err := s.embedSome(ctx)
		var retry <-chan time.Time
		if err != nil {
			s.env.Logger.Debug("embedding is put off", "error", err)
			retry = time.After(embedRetry)
		} else if embedded > 0 {
			continue
		}
		select {
		case <-s.ledger.Unembedded():
		case <-retry:
		case <-ctx.Done():
		}
	}
	return nil
}

func (s *Service) embedSome(ctx context.Context) (int, error) {
	stale, err := memories.Select(ctx, s.env.DB, `(m.vector_model < $1 OR m.vector_model > $1) LIMIT $2`, s.env.Model.Model(), embedBatch)
	if err != nil {
		return 0, err
	}
	byProject := map[string][]*memories.Record{}
	for _, r := range stale {
		if err := s.embed(ctx, r); err != nil {
			return 0, err
		}
		byProject[r.Project] = append(byProject[r.Project], r)
	}
	for project, embedded := range byProject {
		if err := s.ledger.Update(ctx, project, func(change *ledger.Change) error { return saveVectors(ctx, change, embedded) }); err != nil {
			return 0, err
		}
	}
	return len(stale), nil
}

// saveVectors passes over a memory whose text was edited while it was being embedded.
func saveVectors(ctx context.Context, change *ledger.Change, embedded []*memories.Record) error {
	for _, e := range embedded {
		r, err := change.Get(ctx, e.ID)
		if err == nil && r.Title == e.Title && r.Content == e.Content {
			r.Vector, r.VectorModel = e.Vector, e.VectorModel
			err = change.SaveQuietly(ctx, r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
