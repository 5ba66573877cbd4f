package service

import (
	"strings"
	"sync"

	"github.com/cairn/cairn/internal/domain/redact"
	"github.com/cairn/cairn/internal/platform/config"
)

// Redactors gives each project the redactor that its settings ask for.
type Redactors struct {
	settings *config.Settings
	// compiled maps extra patterns, joined, to their redactor.
	compiled sync.Map
}

// NewRedactors compiles the patterns of every project that the settings name.
func NewRedactors(settings *config.Settings) (*Redactors, error) {
	r := &Redactors{settings: settings}
	for _, project := range append(settings.Named(), "") {
		if _, err := r.with(settings.For(project).ExtraSensitivePatterns); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// For returns nil when redaction is off: a nil redactor still cleans what Postgres would refuse.
func (r *Redactors) For(project string) *redact.Redactor {
	settings := r.settings.For(project)
	if !settings.RedactSecrets {
		return nil
	}
	redactor, _ := r.with(settings.ExtraSensitivePatterns) // no setting is in force unless its patterns compile
	return redactor
}

func (r *Redactors) with(patterns []string) (*redact.Redactor, error) {
	key := strings.Join(patterns, "\x00")
	if known, ok := r.compiled.Load(key); ok {
		return known.(*redact.Redactor), nil
	}
	redactor, err := redact.New(patterns)
	if err == nil {
		r.compiled.Store(key, redactor)
	}
	return redactor, err
}
