package projects

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/store/db"
)

// Settings returns the keys and values that have been set for a project.
func Settings(ctx context.Context, q db.Querier, project string) (values map[string]string, err error) {
	const read = `SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM project_settings WHERE project = $1`
	if err := q.QueryRow(ctx, read, project).Scan(&values); err != nil {
		return nil, fmt.Errorf("read the settings of %s: %w", project, err)
	}
	return values, nil
}

// AllSettings is Settings for every project that has any.
func AllSettings[Values ~map[string]string](ctx context.Context, q db.Querier) (map[string]Values, error) {
	all := map[string]Values{}
	var project, key, value string
	rows, _ := q.Query(ctx, `SELECT project, key, value FROM project_settings`)
	_, err := pgx.ForEachRow(rows, []any{&project, &key, &value}, func() error {
		if all[project] == nil {
			all[project] = Values{}
		}
		all[project][key] = value
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read the projects' settings: %w", err)
	}
	return all, nil
}

// ReplaceSettings makes these a project's only values. The caller has taken db.ProjectSettings in the same transaction.
func ReplaceSettings(ctx context.Context, tx pgx.Tx, project string, values map[string]string) error {
	_, err := tx.Exec(ctx, `DELETE FROM project_settings WHERE project = $1`, project)
	if err == nil {
		_, err = tx.Exec(ctx, `INSERT INTO project_settings SELECT $1, key, value FROM jsonb_each_text($2)`, project, values)
	}
	if err != nil {
		return fmt.Errorf("save the settings of %s: %w", project, err)
	}
	return nil
}
