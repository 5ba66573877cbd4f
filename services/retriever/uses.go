package retriever

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/retriever/internal/recall"
)

// Uses are saved at once after a quiet spell, and then this often at most.
const saveUsesEvery = time.Second

const (
	// addUses takes its rows in order, so that two replicas cannot deadlock.
	addUses = `INSERT INTO use_counts (memory_id, times_used)
		SELECT id, count(*) FROM unnest($1::text[]) id GROUP BY id ORDER BY id
		ON CONFLICT (memory_id) DO UPDATE SET times_used = use_counts.times_used + excluded.times_used
		RETURNING memory_id, times_used`
	selectVisibleIDs = `SELECT array(SELECT id FROM memories m WHERE id = ANY(@ids) AND ` + memories.VisibleSQL + `)`
)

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

// saveUses drops what it cannot save, since the counts only order briefings.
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
	own := s.shelves.peek(project)
	var id string
	var total int
	update := func(shelf *recall.Shelf) { shelf.SetTimesUsed(id, total) }
	rows, _ := s.env.DB.Query(ctx, addUses, ids)
	_, err := pgx.ForEachRow(rows, []any{&id, &total}, func() error {
		if s.global.change(update); own != nil {
			own.change(update)
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("count uses: %w", err)
	}
	return nil
}

func (s *Service) recordUsage(ctx context.Context, caller auth.Caller, request schema.UsageRequest) (reply schema.UsageReply, err error) {
	if err := cmp.Or(checkList("ids", request.IDs), checkNames(request.UserID)); err != nil {
		return reply, err
	}
	var known []string
	args := pgx.NamedArgs{"ids": request.IDs, "project": caller.Project, "user": caller.ActingFor(request.UserID).UserID}
	if err := s.env.DB.QueryRow(ctx, selectVisibleIDs, args).Scan(&known); err != nil {
		return reply, fmt.Errorf("find the used memories: %w", err)
	}
	return schema.UsageReply{Recorded: len(known)}, s.addUses(ctx, caller.Project, known)
}
