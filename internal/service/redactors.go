package service

import (
	"fmt"

	"github.com/cairn/cairn/internal/domain/redact"
	"github.com/cairn/cairn/internal/platform/config"
)

// Redactors holds each project's redactor.
type Redactors struct {
	shared    *redact.Redactor
	byProject map[string]*redact.Redactor
}

// NewRedactors compiles the patterns of every project that the settings name.
func NewRedactors(settings *config.Settings) (*Redactors, error) {
	shared, err := redactorFor(settings.Project)
	if err != nil {
		return nil, err
	}
	r := &Redactors{shared: shared, byProject: map[string]*redact.Redactor{}}
	for name, own := range settings.Projects {
		if r.byProject[name], err = redactorFor(own); err != nil {
			return nil, fmt.Errorf("projects.%s: %w", name, err)
		}
	}
	return r, nil
}

// redactorFor returns nil when redaction is off: a nil redactor still cleans what Postgres would refuse.
func redactorFor(settings config.Project) (*redact.Redactor, error) {
	if !settings.RedactSecrets {
		return nil, nil
	}
	return redact.New(settings.ExtraSensitivePatterns)
}

// For returns a project's redactor.
func (r *Redactors) For(project string) *redact.Redactor {
	if own, ok := r.byProject[project]; ok {
		return own
	}
	return r.shared
}
