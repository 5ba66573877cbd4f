package distiller

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/schema"
)

const maxLessonsReported = 200

// teach hands lessons to the committer and reports what became of them. A dry run foretells that instead.
func (p *pass) teach(ctx context.Context, learnt lesson.Classified) error {
	for _, use := range learnt.Uses {
		if p.firstTime(use.MemoryID, use.Key) {
			p.report.Uses++
		}
	}
	if len(learnt.Candidates)+len(learnt.Uses) == 0 {
		return nil
	}
	if p.report.DryRun {
		for _, c := range learnt.Candidates {
			result, err := p.foretell(ctx, c)
			if err != nil {
				return err
			}
			p.count(result)
		}
		return nil
	}
	caller := auth.Caller{Project: p.project, Name: "distiller", Kind: auth.Service, Role: auth.Writer}
	results, err := ops.Learn.Call(ctx, p.env.Bus.Conn, caller, learnt)
	for _, result := range results {
		p.count(result)
	}
	return err
}

func (p *pass) foretell(ctx context.Context, c lesson.Candidate) (lesson.Result, error) {
	const query = `SELECT id, status NOT IN ('active', 'proposed'), NOT human_verified AND content <> $3,
			EXISTS (SELECT FROM evidence WHERE memory_id = m.id AND witness = $4)
		FROM memories m WHERE project = $1 AND merge_key <> '' AND merge_key = $2 LIMIT 1`
	result := lesson.Result{Action: lesson.Skipped, Memory: c.Memory}
	var retired, differs, witnessed bool
	err := p.db.QueryRow(ctx, query, p.project, c.Key, c.Memory.Content, c.Witness).Scan(&result.Memory.ID, &retired, &differs, &witnessed)
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return result, fmt.Errorf("look for a lesson's memory: %w", err)
	}
	newLesson, newWitness := p.firstTime(c.Key, ""), p.firstTime(c.Key, c.Witness)
	switch {
	case retired:
	case err != nil && newLesson:
		result.Action = lesson.Created
	case newWitness && !witnessed:
		result.Action = lesson.Reinforced
	case newLesson && differs && c.Rewrite:
		result.Action = lesson.Updated
	}
	return result, nil
}

func (p *pass) firstTime(subject, occasion string) bool {
	seen := p.seen[[2]string{subject, occasion}]
	p.seen[[2]string{subject, occasion}] = true
	return !seen
}

func (p *pass) count(result lesson.Result) {
	switch result.Action {
	case lesson.Created:
		p.report.Created++
	case lesson.Reinforced:
		p.report.Reinforced++
	case lesson.Updated:
		p.report.Updated++
	default:
		return
	}
	m := result.Memory
	listed := slices.ContainsFunc(p.report.Lessons, func(l schema.DistilledLesson) bool { return l.MemoryID == m.ID && (m.ID != "" || l.Title == m.Title) })
	if !listed && len(p.report.Lessons) < maxLessonsReported {
		p.report.Lessons = append(p.report.Lessons, schema.DistilledLesson{Action: result.Action, MemoryID: m.ID, Type: m.Type, Title: m.Title})
	}
}
