package committer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/domain/poison"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

// delivery is everything learnt from one event, ready to apply.
type delivery struct {
	lesson.Classified
	origin    bus.Origin
	actor     string
	drafts    []*draft
	proposals []proposal
}

// draft is a candidate with the row that it would become.
type draft struct {
	lesson.Candidate
	from   *delivery
	record memories.Record
	// invalid is why it cannot be stored, if it cannot.
	invalid error
	// inheritsFrom is the memory that the draft rewords, whose witnesses are its own too.
	inheritsFrom *memories.Record
}

// witnessUser is whose session the evidence is from. A lesson that recurs brings the evidence of earlier sessions with it.
func (d *draft) witnessUser() string { return cmp.Or(d.Evidence.UserID, d.from.UserID) }

func (d *draft) cause(action memories.Action, detail string) ledger.Cause {
	return ledger.Cause{Actor: cmp.Or(d.from.actor, string(d.record.Source)), Action: action, Detail: detail, Origin: d.from.origin}
}

// handle applies a batch from the queue in one transaction.
func (s *Service) handle(ctx context.Context, batch []*bus.Message) (bus.Save, error) {
	deliveries := make([]*delivery, len(batch))
	for i, m := range batch {
		deliveries[i] = &delivery{origin: m.Origin}
		if err := m.Data(&deliveries[i].Classified); err != nil {
			return nil, err
		}
		// A model that is loading or briefly down is worth waiting for: without vectors, paraphrases would not merge.
		if err := s.prepare(ctx, deliveries[i]); err != nil && s.env.Model.Expected() {
			return nil, err
		}
	}
	slices.SortStableFunc(deliveries, func(a, b *delivery) int {
		return cmp.Or(cmp.Compare(a.origin.Project, b.origin.Project), a.origin.Time.Compare(b.origin.Time))
	})
	return func(ctx context.Context, tx *bus.Tx) (err error) {
		var change *ledger.Change
		for _, d := range deliveries {
			if change == nil || change.Project != d.origin.Project {
				if change, err = s.ledger.Begin(ctx, tx, d.origin.Project); err != nil {
					return err
				}
			}
			if _, err := s.apply(ctx, change, d); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

// learn applies candidates for a caller who waits for the result.
func (s *Service) learn(ctx context.Context, caller auth.Caller, classified lesson.Classified) (results []lesson.Result, err error) {
	classified.UserID = cmp.Or(classified.UserID, caller.UserID)
	d := &delivery{Classified: classified, actor: caller.Actor(), origin: bus.Origin{Project: caller.Project, Time: s.env.Now(), Traceparent: caller.Traceparent}}
	candidates := slices.Clone(classified.Candidates)
	for _, p := range classified.Proposals {
		candidates = append(candidates, p.Candidate)
	}
	for _, candidate := range candidates {
		if err := mayUseScope(caller, candidate.Memory.Scope); err != nil {
			return nil, err
		}
	}
	_ = s.prepare(ctx, d) // a row with no vector is embedded later
	err = s.ledger.Update(ctx, caller.Project, func(change *ledger.Change) (err error) {
		results, err = s.apply(ctx, change, d)
		return err
	})
	return results, err
}

// prepare makes d's drafts. Its error is the model's, and the drafts are then usable without vectors.
func (s *Service) prepare(ctx context.Context, d *delivery) (err error) {
	for _, candidate := range d.Candidates {
		next := s.draftOf(d, candidate)
		if next.invalid == nil && err == nil {
			err = s.embed(ctx, &next.record)
		}
		d.drafts = append(d.drafts, next)
	}
	return errors.Join(err, s.prepareProposals(ctx, d))
}

func (s *Service) draftOf(d *delivery, candidate lesson.Candidate) *draft {
	e := &candidate.Evidence
	e.EventID, e.Source = cmp.Or(e.EventID, d.origin.ID), cmp.Or(e.Source, d.origin.Source)
	e.Branch, e.Commit = cmp.Or(e.Branch, d.Branch), cmp.Or(e.Commit, d.Commit)
	candidate.Witness = cmp.Or(candidate.Witness, e.SessionID, e.RunID, e.Source+"#"+e.EventID)
	next := &draft{Candidate: candidate, from: d, record: memories.Record{
		Memory: candidate.Memory, Author: d.UserID, Sightings: 1, Corrects: candidate.Corrects, MergeKey: candidate.Key,
		LessonTime: cmp.Or(candidate.Time, d.origin.Time), ContextBytes: candidate.ContextBytes,
	}}
	r := &next.record
	r.ID, r.Path, r.Revision, r.Evidence, r.HumanVerified = "", "", 0, nil, false
	r.ContributedBy = cmp.Or(r.ContributedBy, d.UserID)
	r.SetRuleFiles(candidate.RuleFiles)
	s.fillDefaults(d.origin.Project, r)
	if finding, suspect := poison.Find(r.Title + "\n" + r.Content + "\n" + r.CodeExample + "\n" + strings.Join(r.AppliesWhen, "\n")); suspect && r.Status == schema.StatusActive {
		r.Withhold(finding.Reason())
	}
	next.invalid = r.Validate()
	return next
}

func (s *Service) fillDefaults(project string, r *memories.Record) {
	facets := map[string]string{}
	maps.Copy(facets, s.env.Settings.For(project).FacetsHint)
	maps.Copy(facets, r.Facets)
	r.Facets = facets
	r.Normalize()
}

// apply retracts first, so that a turn's own correction is not compared with what it withdraws.
func (s *Service) apply(ctx context.Context, change *ledger.Change, d *delivery) ([]lesson.Result, error) {
	for _, retraction := range d.Retractions {
		if err := s.retract(ctx, change, d, retraction); err != nil {
			return nil, err
		}
	}
	results := make([]lesson.Result, 0, len(d.drafts))
	for _, next := range d.drafts {
		result, err := s.merge(ctx, change, next)
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	proposed, err := s.applyProposals(ctx, change, d)
	if err != nil {
		return nil, err
	}
	results = append(results, proposed...)
	for _, verdict := range d.Verdicts {
		if err := recordVerdict(ctx, change, d, verdict); err != nil {
			return nil, err
		}
	}
	for _, use := range d.Uses {
		r, err := change.Get(ctx, use.MemoryID)
		if err == nil {
			err = change.RecordUse(ctx, r, use)
		}
		if err == nil && use.Outcome == lesson.Successful {
			err = confirm(ctx, change, r, ledger.Cause{Actor: cmp.Or(d.actor, "cairn"), Detail: "confirmed by a successful use", Origin: d.origin})
		}
		if err != nil && apierr.Status(err) != http.StatusNotFound {
			return nil, err
		}
	}
	change.Tx.AfterCommit(func() { s.report(d, results) })
	return results, nil
}

// report logs each outcome, and finishes the event's card in the activity feed.
func (s *Service) report(d *delivery, results []lesson.Result) {
	progress := events.Progress{EventGroupID: d.GroupID, UserID: d.UserID, Reasoning: d.Reasoning}
	var summary []string
	for _, result := range results {
		m := result.Memory
		s.env.Bus.Metrics.Lessons.WithLabelValues(result.Action).Inc()
		s.env.Logger.Info(result.Action, "event", d.origin, "memory", m.ID, "reason", result.Reason)
		if m.Scope == schema.ScopePersonal {
			continue
		}
		if result.Action == lesson.Skipped {
			summary = append(summary, "Skipped a lesson: "+result.Reason+".")
			continue
		}
		summary = append(summary, fmt.Sprintf("%s%s a %s.", strings.ToUpper(result.Action[:1]), result.Action[1:], m.Type))
		progress.StoredItems = append(progress.StoredItems, events.ProgressItem{
			ID: m.ID, Path: m.Path, Type: m.Type, Title: m.Title, Scope: m.Scope, Action: result.Action, Status: m.Status,
		})
	}
	if d.GroupID != "" {
		progress.Summary = strings.Join(summary, " ")
		s.env.Bus.Progress(d.origin.Project, events.TypeStorageFinished, progress)
	}
}

func (s *Service) reportDead(m *bus.Message, reason error) {
	var classified lesson.Classified
	if m.Data(&classified) == nil && classified.GroupID != "" {
		s.env.Bus.Progress(m.Project, events.TypeStorageFailed, events.Progress{EventGroupID: classified.GroupID, UserID: classified.UserID, Error: reason.Error()})
	}
}
