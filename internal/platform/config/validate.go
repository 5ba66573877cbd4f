package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/cairn/cairn/internal/lib/schedule"
	"github.com/cairn/cairn/internal/lib/suggest"
	"github.com/cairn/cairn/pkg/schema"
)

// Services lists the services' names in pipeline order.
func Services() []string {
	return []string{"ingest", "classifier", "committer", "distiller", "retriever", "session", "gateway"}
}

func (s *Settings) validate() error {
	problems := []error{
		s.Project.validate(),
		suggest.OneOf("kv_backend", s.KVBackend, "postgres", "memory"),
		atLeast("stream_max_bytes", s.StreamMaxBytes, 1<<16),
		atLeast("retriever_max_bytes", s.RetrieverMaxBytes, 1<<20),
		atLeast("rate_limit", s.RateLimit, 0),
		atLeast("stream_replicas", s.StreamReplicas, 1),
		atLeast("push_timeout", s.PushTimeout, 1),
		atLeast("push_max_consecutive_failures", s.PushMaxConsecutiveFailures, 1),
		atLeast("fetch_interval", s.FetchInterval, 1),
		atLeast("llm.daily_token_budget", s.LLM.DailyTokenBudget, 0),
	}
	if _, err := schedule.Parse(s.DistillSchedule); err != nil {
		problems = append(problems, fmt.Errorf("distill_schedule %q is not a cron expression: %w", s.DistillSchedule, err))
	}
	if (s.TLS.CertFile == "") != (s.TLS.KeyFile == "") {
		problems = append(problems, errors.New("tls.cert_file and tls.key_file go together: set both, or neither"))
	}
	if s.LogFormat != "" {
		problems = append(problems, suggest.OneOf("log_format", s.LogFormat, "text", "json"))
	}
	if s.LLM.Provider != "" {
		problems = append(problems, suggest.OneOf("llm.provider", s.LLM.Provider, "openai", "anthropic"))
	}
	if s.LLM.Provider != "" && s.LLM.Model == "" {
		problems = append(problems, errors.New("llm.model is required with llm.provider"))
	}
	if s.Embeddings.BaseURL != "" && s.Embeddings.Model == "" {
		problems = append(problems, errors.New("embeddings.model is required with embeddings.base_url"))
	}
	for service, level := range s.LogLevels {
		problems = append(problems,
			suggest.OneOf("log_levels service", service, append(Services(), "default")...),
			suggest.OneOf("log_levels level", strings.ToLower(level), "debug", "info", "warn", "error"))
	}
	for name, own := range s.Projects {
		if err := errors.Join(schema.ValidateProject(name), own.validate()); err != nil {
			problems = append(problems, fmt.Errorf("projects.%s: %w", name, err))
		}
	}
	return s.located(errors.Join(problems...))
}

func (p Project) validate() error {
	problems := []error{
		suggest.OneOf("review_mode", p.ReviewMode, ReviewAfter, ReviewBefore, ReviewPullRequest),
		suggest.OneOf("history_visibility", p.HistoryVisibility, "author", "project"),
		atLeast("reflection_max_tokens", p.ReflectionMaxTokens, LeastReflectionTokens),
		atLeast("storage_max_iterations", p.StorageMaxIterations, 1),
		atLeast("retrieval_num_results", p.RetrievalNumResults, 1),
		atLeast("retrieval_cue_char_limit", p.RetrievalCueCharLimit, 1),
		atLeast("history_days", p.HistoryDays, 1),
		days("retrieval_days", p.RetrievalDays),
		days("archive_after_days", p.ArchiveAfterDays),
		atLeast("max_facts", p.MaxFacts, 1),
		atLeast("max_todos", p.MaxTodos, 1),
	}
	if strings.TrimSpace(p.Language) == "" || len(p.Language) > 60 {
		problems = append(problems, fmt.Errorf("language %.80q must be the name of one, such as English", p.Language))
	}
	if !filepath.IsLocal(p.KBBaseDir) || strings.Contains("/"+strings.ToLower(p.KBBaseDir)+"/", "/.git/") {
		problems = append(problems, fmt.Errorf("kb_base_dir %q must be a folder inside the repository", p.KBBaseDir))
	}
	if p.ReviewMode == ReviewPullRequest && (!p.CommitEnabled || !p.PushEnabled) {
		problems = append(problems, errors.New("review_mode pull_request pushes a branch, so commits and pushes must be enabled"))
	}
	for _, pattern := range p.ExtraSensitivePatterns {
		if _, err := regexp.Compile(pattern); err != nil {
			problems = append(problems, fmt.Errorf("extra_sensitive_patterns: %w", err))
		}
	}
	return errors.Join(problems...)
}

func atLeast[N ~int | ~int64](key string, value, least N) error {
	if value < least {
		return fmt.Errorf("%s must be at least %v, not %v", key, least, value)
	}
	return nil
}

// mostDays keeps a date that far back within what Go and Postgres can hold.
const mostDays = 36500

func days(key string, value int) error {
	if value < 0 || value > mostDays {
		return fmt.Errorf("%s must be from 0 to %d, not %d", key, mostDays, value)
	}
	return nil
}

// located prefixes each problem with the line of the file that set the key it names.
func (s *Settings) located(err error) error {
	if err == nil || len(s.lines) == 0 {
		return err
	}
	problems := strings.Split(err.Error(), "\n")
	for i, problem := range problems {
		for _, word := range strings.Fields(problem) {
			if line, ok := s.lines[strings.TrimSuffix(word, ":")]; ok {
				problems[i] = fmt.Sprintf("%s:%d: %s", s.File, line, problem)
				break
			}
		}
	}
	return errors.New(strings.Join(problems, "\n"))
}
