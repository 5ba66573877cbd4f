package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/cairn/cairn/internal/lib/suggest"
)

// Changes are the settings of one project that were set through the API, each written as its variable would be.
// They win over the file and the variables.
type Changes map[string]string

// maxChangeBytes bounds one value.
const maxChangeBytes = 8 << 10

// fileOnly lists the project settings that name a place on the server, or where its credentials are sent.
// Those are for whoever runs the server.
var fileOnly = []string{"repo_name", "kb_base_dir", "commit_enabled", "distill_rules", "github.api_url"}

// changed holds the whole settings of the projects that have Changes. Copies of a Settings share it.
type changed struct {
	mu       sync.RWMutex
	projects map[string]Project
	// next is closed, and replaced, when the projects are.
	next chan struct{}
}

// WithChanges returns what a project's settings would be with these changes. On an error the valid ones are still applied.
func (s *Settings) WithChanges(project string, changes Changes) (Project, error) {
	own := s.fromFile(project)
	keys := slices.Sorted(maps.Keys(changes))
	whole, problem := own.with(changes, keys...)
	if problem == nil {
		return whole, nil
	}
	for _, key := range keys {
		if next, err := own.with(changes, key); err == nil {
			own = next
		}
	}
	return own, problem
}

// with returns a copy that has some of the changes.
func (p Project) with(changes Changes, keys ...string) (Project, error) {
	for _, key := range keys {
		leaf, err := p.changeable(key)
		if err != nil {
			return p, err
		}
		if len(changes[key]) > maxChangeBytes {
			return p, fmt.Errorf("%s is %d bytes, and the limit is %d", key, len(changes[key]), maxChangeBytes)
		}
		leaf.value.SetZero() // or a map, which the copy shares, would be added to
		if err := leaf.parse(changes[key]); err != nil {
			return p, err
		}
	}
	return p, p.validate()
}

func (p *Project) changeable(key string) (setting, error) {
	var keys []string
	for _, leaf := range settingsOf(p) {
		if leaf.key == key && !slices.Contains(fileOnly, key) {
			return leaf, nil
		}
		keys = append(keys, leaf.key)
	}
	if slices.ContainsFunc(settingsOf(&Settings{}), func(leaf setting) bool { return leaf.key == key }) {
		return setting{}, fmt.Errorf("%s can be set only in the server's cairn.yaml or its variables", key)
	}
	nearest, _ := suggest.Nearest(key, keys)
	return setting{}, fmt.Errorf("unknown setting %.80q: did you mean %q?", key, nearest)
}

// CheckChangeable says why a key cannot be set through the API, if it cannot.
func CheckChangeable(key string) error {
	_, err := new(Project).changeable(key)
	return err
}

// PutInForce replaces every project's changes. It leaves out, and reports, those that no longer fit the file.
func (s *Settings) PutInForce(all map[string]Changes) error {
	projects := map[string]Project{}
	var problems []error
	for name, changes := range all {
		own, err := s.WithChanges(name, changes)
		if err != nil {
			problems = append(problems, fmt.Errorf("project %s: %w", name, err))
		}
		projects[name] = own
	}
	s.changed.mu.Lock()
	defer s.changed.mu.Unlock()
	close(s.changed.next)
	s.changed.projects, s.changed.next = projects, make(chan struct{})
	return errors.Join(problems...)
}

// NextChange returns a channel that is closed when the settings in force next change.
func (s *Settings) NextChange() <-chan struct{} {
	s.changed.mu.RLock()
	defer s.changed.mu.RUnlock()
	return s.changed.next
}

// For returns the settings in force for one project.
func (s *Settings) For(project string) Project {
	s.changed.mu.RLock()
	defer s.changed.mu.RUnlock()
	if own, ok := s.changed.projects[project]; ok {
		return own
	}
	return s.fromFile(project)
}

func (s *Settings) fromFile(project string) Project {
	if own, ok := s.Projects[project]; ok {
		return own
	}
	return s.Project
}

// Named lists, in order, the projects that have settings of their own.
func (s *Settings) Named() []string {
	s.changed.mu.RLock()
	defer s.changed.mu.RUnlock()
	names := slices.AppendSeq(slices.Collect(maps.Keys(s.Projects)), maps.Keys(s.changed.projects))
	slices.Sort(names)
	return slices.Compact(names)
}
