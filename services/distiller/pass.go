package distiller

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/domain/failure"
	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/distiller/internal/outcome"
	"github.com/cairn/cairn/services/distiller/internal/rules"
)

// runsPerBatch is how many runs' lessons go to the committer together.
const runsPerBatch = 16

// pass is one reading of a project's new runs. The committer counts each run once for each lesson, and a run is marked
// only after its lessons are stored, so a pass that is cut short can simply be made again.
type pass struct {
	*Service
	db      db.Querier
	project string
	ruleSet rules.Set
	report  schema.DistillPass
	// seen holds the uses that it has counted and, in a dry run, the sightings that it would have stored.
	seen map[[2]string]bool
}

func (s *Service) distill(ctx context.Context, q db.Querier, project string, dryRun bool) (schema.DistillPass, error) {
	settings := s.env.Settings.For(project)
	p := &pass{
		Service: s, db: q, project: project, ruleSet: s.rules[settings.DistillRules], seen: map[[2]string]bool{},
		report: schema.DistillPass{StartedAt: s.env.Now().UTC(), DryRun: dryRun, Lessons: []schema.DistilledLesson{}},
	}
	if settings.Enabled {
		if err := p.readNewRuns(ctx); err != nil {
			return p.report, err
		}
	}
	if dryRun {
		return p.report, nil
	}
	s.env.Logger.Info("distilled", "project", project, "read", p.report.Read, "created", p.report.Created, "reinforced", p.report.Reinforced)
	return p.report, expire(ctx, q, project, s.env.Now().AddDate(0, 0, -settings.HistoryDays))
}

func (p *pass) readNewRuns(ctx context.Context) error {
	keys, err := selectStrings(ctx, p.db, `SELECT key FROM runs WHERE project = $1 AND NOT distilled`, p.project)
	if err != nil {
		return fmt.Errorf("list new runs: %w", err)
	}
	changed, err := p.resolve(ctx, keys)
	if err != nil {
		return err
	}
	// Failures go first: a run counts once for a served memory, and one job that failed outweighs the others that passed.
	keys, err = selectStrings(ctx, p.db, `SELECT key FROM runs WHERE key = ANY($1) ORDER BY passed, time, key`, append(keys, changed...))
	if err != nil {
		return fmt.Errorf("order new runs: %w", err)
	}
	for batch := range slices.Chunk(keys, runsPerBatch) {
		runs, err := selectRuns(ctx, p.db, `key = ANY($1) ORDER BY passed, time, key`, batch)
		if err != nil {
			return err
		}
		var learnt lesson.Classified
		for _, r := range runs {
			if err := p.read(ctx, r, &learnt); err != nil {
				return err
			}
		}
		if err := p.teach(ctx, learnt); err != nil {
			return err
		}
		if _, err := p.db.Exec(ctx, `UPDATE runs SET read = true, distilled = true WHERE key = ANY($1)`, batch); err != nil {
			return fmt.Errorf("mark runs as distilled: %w", err)
		}
	}
	return nil
}

// read adds what one run teaches.
func (p *pass) read(ctx context.Context, r *run, learnt *lesson.Classified) error {
	if !r.Read {
		p.report.Read++
		uses, err := p.uses(ctx, r)
		if err != nil {
			return err
		}
		learnt.Uses = append(learnt.Uses, uses...)
		matched, err := p.applyRules(ctx, r)
		if err != nil {
			return err
		}
		for _, l := range matched {
			c, err := p.ruleCandidate(ctx, r, l)
			if err != nil {
				return err
			}
			learnt.Candidates = append(learnt.Candidates, c)
		}
	}
	if len(r.Failures) == 0 {
		return nil
	}
	candidates, err := p.failureCandidates(ctx, r)
	learnt.Candidates = append(learnt.Candidates, candidates...)
	return err
}

// applyRules gives the rules' lessons, but for one about the run's first failure. That one is saved with the run,
// so that the rule's advice and the failure's fix make one memory.
func (p *pass) applyRules(ctx context.Context, r *run) ([]rules.Lesson, error) {
	if r.Passed {
		matched := p.ruleSet.ForAddedFiles(r.Report.FilesAdded)
		if pull := r.Report.MergedPR; pull != nil {
			matched = append(matched, p.ruleSet.ForMerge(pull.Number, pull.Title, pull.Body)...)
		}
		return matched, nil
	}
	if r.Outcome == outcome.Flaky {
		return nil, nil
	}
	log, err := r.log(ctx, p.db)
	if err != nil {
		return nil, err
	}
	matched, err := p.ruleSet.InLog(log)
	if err != nil {
		return nil, fmt.Errorf("read the log of run %s: %w", r.Report.RunID, err)
	}
	at := slices.IndexFunc(matched, func(l rules.Lesson) bool { return len(r.Failures) > 0 && r.Failures[0].states(l.Quote) })
	if at < 0 {
		return matched, nil
	}
	first := matched[at]
	r.Rule, r.LessonKey = &first, ruleKey(first)
	if _, err := p.db.Exec(ctx, `UPDATE runs SET rule = $2, lesson_key = $3 WHERE key = $1`, r.Key, r.Rule, r.LessonKey); err != nil {
		return nil, fmt.Errorf("save a rule's match: %w", err)
	}
	return slices.Delete(matched, at, at+1), nil
}

// uses credits the memories that a run was served if it passed, and blames those whose own error it failed with.
func (p *pass) uses(ctx context.Context, r *run) ([]lesson.Use, error) {
	if len(r.Report.Served) == 0 {
		return nil, nil
	}
	served, err := memories.Select(ctx, p.db, `m.id = ANY($1) AND (m.project = $2 OR m.scope = 'global')`, r.Report.Served, p.project)
	if err != nil {
		return nil, err
	}
	var uses []lesson.Use
	for _, memory := range served {
		use := lesson.Use{MemoryID: memory.ID, Key: "run:" + digest(p.project, r.Report.RunID), Outcome: lesson.Successful, Score: 1}
		if !r.Passed {
			use.Outcome, use.Score = lesson.Failed, 0
		}
		if r.Passed || r.failedWith(memory.Triggers.Errors) {
			uses = append(uses, use)
		}
	}
	return uses, nil
}

// failedWith reports whether the run's failure is the one that a memory's error triggers name.
func (r *run) failedWith(triggers []string) bool {
	var seen failure.Seen
	seen.AddLines(strings.Join(r.signatures(), "\n"))
	return seen.MatchAny(triggers) == failure.Same
}

// states reports whether a line of a log is this failure's message.
func (f finding) states(line string) bool {
	return slices.ContainsFunc(lineSignatures(line), func(s string) bool { return s != "" && strings.Contains(f.Signatures[0], s) })
}

func lineSignatures(line string) []string {
	if found := failure.InText(line); len(found) > 0 {
		return found[0].Signatures()
	}
	return []string{failure.Normalize(line)}
}
