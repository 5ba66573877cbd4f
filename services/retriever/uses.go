package retriever

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/retriever/internal/recall"
	"github.com/cairn/cairn/services/retriever/internal/served"
)

// Uses are saved at once after a quiet spell, and then this often at most.
const saveUsesEvery = time.Second

// useCounts holds the uses that are yet to be saved.
type useCounts struct {
	wake chan struct{}

	mu        sync.Mutex
	byProject map[string][]string
}

func (u *useCounts) add(project string, ids []string) {
	if len(ids) == 0 {
		return
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.byProject == nil {
		u.byProject = map[string][]string{}
	}
	u.byProject[project] = append(u.byProject[project], ids...)
	loop.Signal(u.wake)
}

func (u *useCounts) take() map[string][]string {
	u.mu.Lock()
	defer u.mu.Unlock()
	taken := u.byProject
	u.byProject = nil
	return taken
}

func (s *Service) countUses(ctx context.Context) {
	for {
		select {
		case <-s.uses.wake:
			s.saveUses(context.WithoutCancel(ctx))
		case <-ctx.Done():
			return
		}
		select {
		case <-time.After(saveUsesEvery):
		case <-ctx.Done():
		}
	}
}

// saveUses drops what it cannot save, since a memory that is in use will soon be counted again.
func (s *Service) saveUses(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 2*patience)
	defer cancel()
	for project, ids := range s.uses.take() {
		if err := s.addUses(ctx, project, ids); err != nil {
			s.env.Logger.Warn("uses were not counted", "project", project, "error", err)
		}
	}
}

// addUses counts a use for each time that an id is listed, and puts the new totals in the index.
func (s *Service) addUses(ctx context.Context, project string, ids []string) error {
	totals, err := served.AddUses(ctx, s.env.DB, ids, s.env.Now())
	update := func(idx *recall.ProjectIndex) {
		for id, total := range totals {
			idx.SetTimesUsed(id, total)
		}
	}
	s.global.change(update)
	if own := peek[recall.ProjectIndex](s.budget, indexKey{project: project}); own != nil {
		own.change(update)
	}
	return err
}

func (s *Service) recordUsage(ctx context.Context, caller auth.Caller, request schema.UsageRequest) (schema.UsageReply, error) {
	if err := cmp.Or(checkList("ids", request.IDs), checkNames(request.UserID)); err != nil {
		return schema.UsageReply{}, err
	}
	known, err := memories.VisibleIDs(ctx, s.env.DB, caller.Project, caller.ActingFor(request.UserID).UserID, request.IDs)
	if err != nil {
		return schema.UsageReply{}, err
	}
	return schema.UsageReply{Recorded: len(known)}, s.addUses(ctx, caller.Project, known)
}
