// Package projects holds what is known of a project itself: its other names, and the settings that were changed for it.
package projects

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/pkg/schema"
)

// refreshAfter bounds how long another process takes to learn of an alias.
const refreshAfter = 2 * time.Second

// Aliases is a cache of the alias table.
type Aliases struct {
	db      db.Querier
	targets atomic.Pointer[map[string]string]
	due     atomic.Int64
}

// LoadAliases reads the table.
func LoadAliases(ctx context.Context, q db.Querier) (*Aliases, error) {
	a := &Aliases{db: q}
	return a, a.refresh(ctx)
}

// Resolve returns the project that name stands for. While Postgres is down it answers from what it last read.
func (a *Aliases) Resolve(ctx context.Context, name string) string {
	if now, due := time.Now().UnixNano(), a.due.Load(); now > due && a.due.CompareAndSwap(due, now+int64(refreshAfter)) {
		ctx, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
		defer cancel()
		_ = a.refresh(ctx)
	}
	return cmp.Or((*a.targets.Load())[name], name)
}

func (a *Aliases) refresh(ctx context.Context) error {
	rows, _ := a.db.Query(ctx, `SELECT alias, project FROM project_aliases`)
	targets := map[string]string{}
	var alias, project string
	if _, err := pgx.ForEachRow(rows, []any{&alias, &project}, func() error { targets[alias] = project; return nil }); err != nil {
		return fmt.Errorf("read project aliases: %w", err)
	}
	a.targets.Store(&targets)
	return nil
}

// Add makes alias another name for project.
func (a *Aliases) Add(ctx context.Context, alias, project string) error {
	if err := errors.Join(schema.ValidateProject(alias), schema.ValidateProject(project), a.refresh(ctx)); err != nil {
		return apierr.FromValidation(err)
	}
	if project = a.Resolve(ctx, project); project == alias {
		return apierr.Invalid("%s cannot be an alias of itself", alias)
	}
	const add = `WITH repointed AS (UPDATE project_aliases SET project = $2 WHERE project = $1)
		INSERT INTO project_aliases (alias, project) VALUES ($1, $2) ON CONFLICT (alias) DO UPDATE SET project = $2`
	if _, err := a.db.Exec(ctx, add, alias, project); err != nil {
		return fmt.Errorf("save alias %s: %w", alias, err)
	}
	return a.refresh(ctx)
}

// Remove makes alias a project of its own again.
func (a *Aliases) Remove(ctx context.Context, alias string) error {
	removed, err := a.db.Exec(ctx, `DELETE FROM project_aliases WHERE alias = $1`, alias)
	if err != nil {
		return fmt.Errorf("remove alias %s: %w", alias, err)
	}
	if removed.RowsAffected() == 0 {
		return apierr.NotFound("no alias %.80q", alias)
	}
	return a.refresh(ctx)
}

// Project is a project and its other names.
type Project struct {
	Name    string   `json:"name"`
	Aliases []string `json:"aliases"`
}

// List returns every project that has had a memory or a turn written, or has an alias.
func List(ctx context.Context, q db.Querier) ([]Project, error) {
	const list = `SELECT name, array(SELECT alias FROM project_aliases WHERE project = name ORDER BY 1)
		FROM (SELECT split_part(name, '/', 2) AS name FROM counters UNION SELECT project FROM project_aliases) known
		WHERE name <> '' ORDER BY name`
	rows, _ := q.Query(ctx, list)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Project])
}
