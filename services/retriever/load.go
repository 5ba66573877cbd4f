package retriever

import (
	"context"

	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/retriever/internal/recall"
)

// memoriesOf returns the mirror of a project's memories, which may be behind or empty.
func (s *Service) memoriesOf(project string) *mirror[recall.ProjectIndex] {
	return use(s.budget, indexKey{project: project}, s.env.Now(), func() *mirror[recall.ProjectIndex] {
		s.env.Bus.Metrics.IndexLoads.WithLabelValues("memories").Inc()
		return s.newMemoryMirror(s.memoryLoader(project))
	})
}

func (s *Service) newMemoryMirror(load loadFunc[recall.ProjectIndex]) *mirror[recall.ProjectIndex] {
	return &mirror[recall.ProjectIndex]{loader: s.loader, load: load, size: (*recall.ProjectIndex).Bytes}
}

// memoryLoader loads a project's memories, except the global ones, which have an index that all projects share.
func (s *Service) memoryLoader(project string) loadFunc[recall.ProjectIndex] {
	return func(ctx context.Context, since int64, apply func(int64, func(*recall.ProjectIndex))) error {
		// Rows are decoded while earlier ones are indexed, since a hook may be waiting for an evicted project.
		decoded := make(chan *memories.Record, 64)
		var err error
		go func() {
			defer close(decoded)
			err = memories.EachChanged(ctx, s.env.DB, project, since, func(r *memories.Record) error {
				decoded <- r
				return nil
			})
		}()
		for r := range decoded {
			apply(r.Change, s.indexChange(r, r.Scope != schema.ScopeGlobal))
		}
		return err
	}
}

func (s *Service) loadGlobalMemories(ctx context.Context, since int64, apply func(int64, func(*recall.ProjectIndex))) error {
	return memories.EachChangedGlobally(ctx, s.env.DB, since, func(r *memories.Record) error {
		apply(r.GlobalChange, s.indexChange(r, r.Scope == schema.ScopeGlobal))
		return nil
	})
}

// indexChange returns the change that puts a row in an index, or takes it out of one where it is not to be served.
func (s *Service) indexChange(r *memories.Record, belongs bool) func(*recall.ProjectIndex) {
	if r.VectorModel != s.env.Model.Model() {
		r.Vector = nil
	}
	return func(idx *recall.ProjectIndex) {
		if !belongs || r.Status != schema.StatusActive {
			idx.Remove(r.ID)
		} else if err := idx.Put(r); err != nil {
			s.env.Logger.Error("a memory cannot be served", "project", r.Project, "error", err)
		}
	}
}
