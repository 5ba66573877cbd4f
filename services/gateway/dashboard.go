package gateway

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/domain/entity"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/services/gateway/internal/markdown"
	"github.com/cairn/cairn/services/gateway/internal/pages"
)

const maxRenderedEntities = 30

func (s *Service) addDashboardRoutes() {
	s.addActivityRoutes()
	handle(s, api.CountByDay, auth.Read, s.countByDay)
	handle(s, api.RenderMemory, auth.Read, s.renderMemory)
	if !s.env.Settings.UI.Enabled {
		return
	}
	s.addSignInRoutes()
	s.addPage("open-dashboard", "/{$}", http.RedirectHandler(pages.Root, http.StatusFound))
	s.addPage("get-page", pages.Root, pages.Handler())
}

// addPage adds a route that holds no data, and is no part of the API's document.
func (s *Service) addPage(id, path string, handler http.Handler) {
	s.declare(route{ID: id, Method: http.MethodGet, Path: path, Root: true, Needs: public})
	guardedMux{s}.HandleFunc("GET "+path, handler.ServeHTTP)
}

func (s *Service) countByDay(ctx context.Context, caller auth.Caller, in *api.DailyRange) (api.DailyCounts, error) {
	const count = `WITH lessons AS (
			SELECT floor(date_part('epoch', m.created_at - @start::timestamptz) / 86400)::int AS day, count(*) AS n FROM memories m
			WHERE m.project = @project AND m.created_at >= @start AND m.status <> 'deleted' AND ` + memories.VisibleSQL + ` GROUP BY 1
		), cues AS (
			SELECT floor(date_part('epoch', created_at - @start::timestamptz) / 86400)::int AS day, sum(cardinality(memory_ids)) AS n FROM retrievals
			WHERE project = @project AND created_at >= @start AND kind = 'cues' GROUP BY 1)
		SELECT to_char(@first::text::date + day, 'YYYY-MM-DD'), coalesce(lessons.n, 0), coalesce(cues.n, 0)
		FROM generate_series(0, @days::int - 1) day LEFT JOIN lessons USING (day) LEFT JOIN cues USING (day) ORDER BY day`
	now := s.env.Now().In(time.FixedZone("", in.UTCOffset*60))
	start := time.Date(now.Year(), now.Month(), now.Day()-in.Days+1, 0, 0, 0, 0, now.Location())
	rows, _ := s.env.DB.Query(ctx, count, pgx.NamedArgs{
		"project": caller.Project, "user": caller.UserID, "start": start, "first": start.Format(time.DateOnly), "days": in.Days,
	})
	days, err := pgx.CollectRows(rows, pgx.RowToStructByPos[api.DayCount])
	if err != nil {
		return api.DailyCounts{}, fmt.Errorf("count by day: %w", err)
	}
	return api.DailyCounts{Days: days}, nil
}

func (s *Service) renderMemory(ctx context.Context, caller auth.Caller, in *byID) (api.RenderedMemory, error) {
	r, err := memories.Find(ctx, s.env.DB, caller.Project, caller.UserID, in.ID)
	if err != nil {
		return api.RenderedMemory{}, err
	}
	rendered, seen := api.RenderedMemory{HTML: markdown.HTML(r.Content), Entities: []string{}}, map[string]bool{}
	for _, name := range append(r.AffectedFiles, entity.Extract(r.Title+"\n"+r.Content)...) {
		if key := entity.Key(name); !seen[key] && len(seen) < maxRenderedEntities {
			seen[key], rendered.Entities = true, append(rendered.Entities, name)
		}
	}
	return rendered, nil
}
