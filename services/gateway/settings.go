package gateway

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/internal/store/projects"
)

func (s *Service) addSettingsRoutes() {
	handle(s, api.GetSettings, auth.Administer, func(ctx context.Context, caller auth.Caller, _ *struct{}) (api.ProjectSettings, error) {
		return s.projectSettings(ctx, caller.Project)
	})
	// It is raw, because the guard would redact a webhook's secret.
	operation := s.handleRaw(routeOf(api.ChangeSettings, auth.Administer).withMaxBody(1<<20), s.changeSettings)
	s.describeBodies(operation, reflect.TypeFor[api.SettingsPatch](), reflect.TypeFor[api.ProjectSettings]())
}

func (s *Service) projectSettings(ctx context.Context, project string) (api.ProjectSettings, error) {
	changes, err := projects.Settings(ctx, s.env.DB, project)
	own, _ := s.env.Settings.WithChanges(project, changes) // one that no longer fits is not in force, and has been logged
	shown := api.ProjectSettings{Settings: map[string]any{}, Changed: slices.AppendSeq([]string{}, maps.Keys(changes))}
	slices.Sort(shown.Changed)
	for _, entry := range own.Entries() {
		shown.Settings[entry.Key] = entry.Value
	}
	return shown, err
}

// changeSettings makes all the changes or none.
func (s *Service) changeSettings(w http.ResponseWriter, request *http.Request, caller auth.Caller) error {
	ctx := request.Context()
	var patch api.SettingsPatch
	if _, err := decodeExactly(request, &patch); err != nil {
		return err
	}
	err := pgx.BeginFunc(ctx, s.env.DB, func(tx pgx.Tx) error {
		if _, err := db.ProjectSettings.Next(ctx, tx); err != nil {
			return err
		}
		changes, err := projects.Settings(ctx, tx, caller.Project)
		if err != nil {
			return err
		}
		if err := applyPatch(changes, patch); err != nil {
			return apierr.Invalid("%v", err)
		}
		if _, err := s.env.Settings.WithChanges(caller.Project, changes); err != nil {
			return apierr.Invalid("%v", err)
		}
		return projects.ReplaceSettings(ctx, tx, caller.Project, changes)
	})
	if err != nil {
		return err
	}
	s.env.Logger.Info("settings changed", "project", caller.Project, "by", caller.Actor(), "keys", slices.Sorted(maps.Keys(patch)))
	if err := s.env.Follower.CatchUp(ctx); err != nil {
		return err
	}
	shown, err := s.projectSettings(ctx, caller.Project)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, shown)
}

// applyPatch keeps a string's text, and any other value's JSON, which is also YAML.
func applyPatch(changes config.Changes, patch api.SettingsPatch) error {
	for key, value := range patch {
		if err := config.CheckChangeable(key); err != nil {
			return err
		}
		var text *string
		switch {
		case json.Unmarshal(value, &text) != nil:
			changes[key] = string(value)
		case text == nil:
			delete(changes, key)
		case strings.ContainsRune(*text, 0):
			return apierr.Invalid("%s holds a NUL byte", key)
		default:
			changes[key] = *text
		}
	}
	return nil
}
