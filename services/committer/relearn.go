package committer

import (
	"context"
	"errors"
	"slices"

	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/domain/reflection"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

// errDryRun rolls a dry run's transaction back. Doing the work and undoing it shows just what the real run would do.
var errDryRun = errors.New("a dry run")

// applyRelearning makes up the difference between what a project's history taught, and what it would teach today.
func (s *Service) applyRelearning(ctx context.Context, caller auth.Caller, in ops.Relearning) (relearnt reflection.Relearnt, err error) {
	// Each lesson is its own turn's author's. The stored memories are settled first, so that no gain merges into one that is to go.
	var deliveries []*delivery
	deliver := func(classified lesson.Classified, candidate lesson.Candidate) {
		classified.UserID = candidate.Evidence.UserID
		origin := bus.Origin{Project: caller.Project, Time: candidate.Time, Traceparent: caller.Traceparent}
		deliveries = append(deliveries, &delivery{Classified: classified, origin: origin, actor: "relearn, for " + caller.Actor()})
	}
	for _, p := range in.Proposals {
		deliver(lesson.Classified{Proposals: []lesson.Proposal{p}}, p.Candidate)
	}
	for _, candidate := range in.Candidates {
		deliver(lesson.Classified{Candidates: []lesson.Candidate{candidate}}, candidate)
	}
	for _, d := range deliveries {
		if err := s.prepare(ctx, d); err != nil && s.env.Model.Expected() {
			return relearnt, err
		}
	}

	err = s.ledger.Update(ctx, caller.Project, func(change *ledger.Change) error {
		relearnt = reflection.Relearnt{Gained: []reflection.RelearntMemory{}, Rewritten: []reflection.RelearntMemory{}, Retired: []reflection.RelearntMemory{}}
		for _, d := range deliveries {
			if err := s.relearnOne(ctx, change, caller, d, &relearnt); err != nil {
				return err
			}
		}
		if in.DryRun {
			s.neighbours.forget(caller.Project) // It holds the vectors of memories that will never exist.
			return errDryRun
		}
		return nil
	})
	if errors.Is(err, errDryRun) {
		return relearnt, nil
	}
	return relearnt, err
}

func (s *Service) relearnOne(ctx context.Context, change *ledger.Change, caller auth.Caller, d *delivery, relearnt *reflection.Relearnt) error {
	describe := func(m schema.Memory) reflection.RelearntMemory {
		if m.Scope == schema.ScopePersonal && d.UserID != caller.UserID {
			return reflection.RelearntMemory{Title: "(someone's personal memory)"}
		}
		return reflection.RelearntMemory{ID: m.ID, Title: m.Title}
	}
	if len(d.drafts) > 0 {
		result, err := s.merge(ctx, change, d.drafts[0])
		if result.Action == lesson.Created {
			relearnt.Gained = append(relearnt.Gained, describe(result.Memory))
		}
		return err
	}

	p := d.proposals[0]
	before, err := change.Get(ctx, p.Target)
	if err != nil || !before.Standing() || !before.Extracted() { // A person may have got to it meanwhile.
		return err
	}
	a := &applier{Service: s, change: change, from: d}
	if err := a.apply(ctx, p); err != nil {
		return err
	}
	if slices.ContainsFunc(a.steps, func(step ledger.ReflectionStep) bool { return step.Effect == reflection.Retired }) {
		relearnt.Retired = append(relearnt.Retired, describe(before.Memory))
	} else if a.results[0].Action == lesson.Created {
		rewritten := describe(before.Memory)
		rewritten.NewTitle = describe(a.results[0].Memory).Title
		relearnt.Rewritten = append(relearnt.Rewritten, rewritten)
	}
	return nil
}
