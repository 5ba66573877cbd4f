package committer

import (
	"context"
	"slices"

	"github.com/cairn/cairn/internal/domain/relation"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

// insertEntry stores a person's own entry. It replaces nothing, but is marked against whatever it contradicts.
func (s *Service) insertEntry(ctx context.Context, change *ledger.Change, r *memories.Record, cause ledger.Cause) error {
	rivals, err := s.findRivals(ctx, change, r)
	if err != nil {
		return err
	}
	return s.insertDisputing(ctx, change, r, rivals, cause)
}

// findRivals returns the memories that contradict one which merges with none by meaning: an entry or an imported rule.
func (s *Service) findRivals(ctx context.Context, change *ledger.Change, r *memories.Record) ([]*memories.Record, error) {
	near, err := s.neighbours.nearest(ctx, change, r, relation.MinCosine)
	var rivals []*memories.Record
	for _, n := range near {
		// A file's author has seen its rules side by side, and rules for two sets of files are meant to differ.
		sameFile := slices.ContainsFunc(r.RuleFiles, func(file string) bool { return slices.Contains(n.RuleFiles, file) })
		otherFiles := len(r.Triggers.Paths) > 0 && len(n.Triggers.Paths) > 0 && !slices.Equal(r.Triggers.Paths, n.Triggers.Paths)
		if !n.Standing() || !reachesAudienceOf(n.Record, r) || sameFile || otherFiles {
			continue
		}
		if verdict := relation.Compare(asLesson(n.Record), asLesson(r), n.cosine); verdict == relation.Conflicts || verdict == relation.Supersedes {
			rivals = append(rivals, n.Record)
		}
	}
	return rivals, err
}

// insertDisputing stores a new memory, and marks it and each of its rivals as in conflict.
func (s *Service) insertDisputing(ctx context.Context, change *ledger.Change, r *memories.Record, rivals []*memories.Record, cause ledger.Cause) error {
	r.ConflictsWith = nil
	for _, rival := range rivals {
		r.ConflictsWith = append(r.ConflictsWith, rival.ID)
	}
	if err := change.Insert(ctx, r, cause); err != nil {
		return err
	}
	s.neighbours.add(r)

	cause.Action, cause.Detail = memories.Disputed, "by "+r.ID
	for _, rival := range rivals {
		rival.ConflictsWith = append(rival.ConflictsWith, r.ID)
		if err := change.SaveQuietly(ctx, rival); err != nil {
			return err
		}
		if err := change.Audit(ctx, rival, cause); err != nil {
			return err
		}
	}
	return nil
}

// borrowPurpose tells a correction what the rule that it corrects was for. "X is gone, it's Y now" does not say,
// so it would not be found by the tasks that found the rule.
func (s *Service) borrowPurpose(ctx context.Context, r, corrected *memories.Record) {
	purpose := relation.MissingPurpose(asLesson(corrected), asLesson(r))
	if purpose == "" || r.ContextBytes > 0 {
		return
	}
	paragraph := "\n\nContext: " + purpose + "."
	r.Content += paragraph
	r.ContextBytes = len(paragraph)
	_ = s.embed(ctx, r) // a row with no vector is embedded later
}
