package distiller

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/distiller/internal/outcome"
	"github.com/cairn/cairn/services/distiller/internal/rules"
)

// recentRuns is how many runs of a failure its memory is written from.
const recentRuns = 30

func ruleKey(l rules.Lesson) string { return "rule:" + digest(strings.ToLower(l.Title)) }

// ruleCandidate is a rule's lesson, with any fixes that its memory has already gained.
func (p *pass) ruleCandidate(ctx context.Context, r *run, l rules.Lesson) (lesson.Candidate, error) {
	if r.Passed {
		c := p.candidate(r, ruleKey(l), ruleMemory(l), l.Quote)
		c.Rewrite = false // a later example of a convention is no better than the first
		return c, nil
	}
	fixed, err := p.fixedRuns(ctx, ruleKey(l))
	return p.candidate(r, ruleKey(l), failureMemory(&l, lineSignatures(l.Quote), fixed), l.Quote), err
}

// failureCandidates gives the lesson of a run's first failure, if there is one yet.
func (p *pass) failureCandidates(ctx context.Context, r *run) ([]lesson.Candidate, error) {
	quote := r.Failures[0].Detail
	flakes, err := selectRuns(ctx, p.db, `project = $1 AND likeness = $2 AND NOT passed AND outcome = 'flaky' ORDER BY time DESC, key LIMIT $3`,
		p.project, r.Likeness, recentRuns)
	if err != nil {
		return nil, err
	}
	if r.Outcome == outcome.Flaky {
		key, count, err := p.flakeIdentity(ctx, r)
		return []lesson.Candidate{p.candidate(r, key, flakeMemory(flakes, count), quote)}, err
	}
	if len(flakes) > 0 && r.Time.Sub(flakes[0].Time) < flakeWindow {
		return nil, nil // it goes away by itself, so no change can be credited
	}
	fixed, err := p.fixedRuns(ctx, r.LessonKey)
	if err != nil || r.Rule == nil && len(fixed) == 0 {
		return nil, err
	}
	return []lesson.Candidate{p.candidate(r, r.LessonKey, failureMemory(r.Rule, r.Failures[0].Signatures, fixed), quote)}, nil
}

func (p *pass) fixedRuns(ctx context.Context, lessonKey string) ([]*run, error) {
	return selectRuns(ctx, p.db, `project = $1 AND lesson_key = $2 AND NOT passed AND outcome = 'fixed' ORDER BY time DESC, key LIMIT $3`,
		p.project, lessonKey, recentRuns)
}

// flakeIdentity counts a failure's flakes, and gives them all one memory. If the failure already has a memory, because
// a change was wrongly credited with fixing it, that is the one, and it is rewritten.
func (p *pass) flakeIdentity(ctx context.Context, r *run) (key string, count int, err error) {
	const query = `WITH alike AS (SELECT * FROM runs WHERE project = $1 AND likeness = $2 AND NOT passed),
		chosen AS (SELECT lesson_key FROM alike
			ORDER BY EXISTS (SELECT FROM memories WHERE project = $1 AND merge_key <> '' AND merge_key = lesson_key) DESC, time, key LIMIT 1),
		moved AS (UPDATE runs SET lesson_key = (SELECT lesson_key FROM chosen) WHERE key = $3)
		SELECT (SELECT lesson_key FROM chosen), count(DISTINCT report->>'run_id') FROM alike WHERE outcome = 'flaky'`
	if err := p.db.QueryRow(ctx, query, p.project, r.Likeness, r.Key).Scan(&key, &count); err != nil {
		return "", 0, fmt.Errorf("count flakes: %w", err)
	}
	return key, count, nil
}

// candidate is one run's sighting of a lesson. Its text is written from all that is known now, so it replaces the memory's.
func (p *pass) candidate(r *run, key string, memory schema.Memory, quote string) lesson.Candidate {
	memory.Source, memory.Basis, memory.Tags = schema.SourceDistiller, schema.BasisObserved, append(slices.Clone(memory.Tags), "ci")
	if p.env.Settings.For(p.project).IsolateAgentTypes {
		memory.AgentType = r.Report.AgentType
	}
	return lesson.Candidate{
		Memory: memory, Key: key, Rewrite: true, Time: p.env.Now(), Witness: "run:" + digest(r.Report.RunID),
		Evidence: schema.Evidence{
			EventID: r.EventID, Source: r.Source, RunID: r.Report.RunID, Branch: r.Report.Branch, Commit: r.Report.Commit, Quote: quote,
		},
	}
}
