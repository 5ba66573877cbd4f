package service

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/internal/store/projects"
)

// followInterval bounds how long another process takes to learn of a changed setting.
const followInterval = 2 * time.Second

// SettingsFollower keeps a process's settings in step with those that have been changed through the API.
type SettingsFollower struct {
	Settings *config.Settings
	DB       db.Querier
	Logger   *slog.Logger

	mu sync.Mutex
	// inForce is the number of the last change that was read.
	inForce int64
}

// Run follows until ctx ends. While Postgres is down, the settings stay as they were last read.
func (f *SettingsFollower) Run(ctx context.Context) error {
	return loop.Repeat(ctx, loop.Job{Name: "read the projects' settings", Logger: f.Logger, Step: loop.Every(followInterval, f.CatchUp)})
}

// CatchUp puts in force every change that has been committed.
func (f *SettingsFollower) CatchUp(ctx context.Context) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	latest, err := db.ProjectSettings.Read(ctx, f.DB)
	if err != nil || latest == f.inForce {
		return err
	}
	all, err := projects.AllSettings[config.Changes](ctx, f.DB)
	if err != nil {
		return err
	}
	if err := f.Settings.PutInForce(all); err != nil {
		f.Logger.Warn("a setting that was changed through the API no longer fits the file, and is ignored", "error", err)
	}
	f.inForce = latest
	return nil
}
