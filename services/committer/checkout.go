package committer

import (
	"context"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/lib/lazy"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

var pathInText = lazy.Regexp(`[\pL\pN_@./-]*[\pL\pN_]`)

// importRules keys each rule by its text. A file's rules are often alike on purpose, so their meanings are not compared.
func (s *Service) importRules(ctx context.Context, caller auth.Caller, batch schema.RuleImport) (reply schema.RuleImportReply, err error) {
	var classified lesson.Classified
	for i, rule := range batch.Rules {
		memory := schema.Memory{
			Type: rule.Type, Category: rule.Category, Title: rule.Title, Content: rule.Content, CodeExample: rule.CodeExample,
			Triggers: schema.Triggers{Paths: rule.Paths}, Confidence: schema.ConfidenceStated, Source: schema.SourceImport, Basis: schema.BasisStated,
		}
		memory.Normalize()
		if err := memory.Validate(); err != nil {
			return reply, apierr.FromValidation(fmt.Errorf("rules[%d], from %s: %w", i, rule.File, err))
		}
		classified.Candidates = append(classified.Candidates, lesson.Candidate{
			Memory: memory, Key: rule.Key, Witness: rule.Key, // A copy in another file is no new evidence.
			RuleFiles: append([]string{rule.File}, rule.AlsoIn...),
			Evidence:  schema.Evidence{EventID: rule.Key, Source: lesson.FileSourcePrefix + rule.File},
		})
	}
	results, err := s.learn(ctx, caller, classified)
	if err != nil {
		return reply, err
	}
	for i, result := range results {
		switch {
		case result.Action != lesson.Created:
			reply.Known++
			err = s.addRuleFiles(ctx, caller, result.Memory, classified.Candidates[i].RuleFiles)
		case result.Memory.Status == schema.StatusWithheld:
			reply.Withheld++
		default:
			reply.Created++
		}
		if err != nil {
			return reply, err
		}
	}
	return reply, nil
}

// addRuleFiles notes that a stored memory has been found in more files, whose readers need not be served it.
func (s *Service) addRuleFiles(ctx context.Context, caller auth.Caller, stored schema.Memory, found []string) error {
	if stored.Status != schema.StatusActive {
		return nil
	}
	_, err := s.ledger.Modify(ctx, caller, stored.ID, func(change *ledger.Change, r *memories.Record) error {
		files := union(r.RuleFiles, found)
		if len(files) == len(r.RuleFiles) {
			return nil
		}
		r.SetRuleFiles(files)
		return change.Save(ctx, r, causeBy(caller, memories.Updated))
	})
	return err
}

// applyCheck records what a checkout showed. Only active and stale memories of this project are its business.
func (s *Service) applyCheck(ctx context.Context, caller auth.Caller, report schema.CheckReport) (reply schema.CheckReply, err error) {
	err = s.ledger.Update(ctx, caller.Project, func(change *ledger.Change) error {
		reply.Skipped = []string{}
		for _, finding := range report.Findings {
			r, err := change.Get(ctx, finding.ID)
			if err != nil && apierr.Status(err) != http.StatusNotFound {
				return err
			}
			skip := err != nil || !r.VisibleTo(caller.Project, caller.UserID) || r.Revision != finding.Revision || mayUseScope(caller, r.Scope) != nil ||
				r.Status != schema.StatusActive && r.Status != schema.StatusStale
			if !skip && finding.Gone != "" && r.Status == schema.StatusActive {
				skip = r.KeptDespite == finding.Gone
			}
			if skip {
				reply.Skipped = append(reply.Skipped, finding.ID)
			} else if err := applyFinding(ctx, change, r, finding, ledger.Cause{Actor: caller.Actor(), Detail: fmt.Sprintf("by a check of commit %.12s", report.Commit)}); err != nil {
				return err
			}
		}
		return nil
	})
	return reply, err
}

func applyFinding(ctx context.Context, change *ledger.Change, r *memories.Record, finding schema.Finding, cause ledger.Cause) error {
	if finding.Gone != "" {
		if r.Status == schema.StatusStale {
			return nil
		}
		r.MarkStale(finding.Gone)
		cause.Action = memories.MarkedStale
		cause.Detail = finding.Gone + "; " + cause.Detail
		return change.SaveSettled(ctx, r, cause)
	}
	before := r.Memory
	r.Restore(change.Now)
	r.SetRuleFiles(finding.RuleFiles)
	followRenames(r, finding.Renames)
	if reflect.DeepEqual(before, r.Memory) {
		return change.SaveQuietly(ctx, r)
	}
	cause.Action = memories.Updated
	if before.Status == schema.StatusStale {
		cause.Action = memories.Restored
	}
	return change.Save(ctx, r, cause)
}

// followRenames leaves a verified memory's words as its person wrote them.
func followRenames(r *memories.Record, renames map[string]string) {
	if len(renames) == 0 {
		return
	}
	renamed := func(path string) string {
		name := strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(path, "./"), "/**"), "/")
		if now, ok := renames[name]; ok {
			return strings.Replace(path, name, now, 1)
		}
		return path
	}
	for _, list := range []*[]string{&r.AffectedFiles, &r.Triggers.Paths} {
		*list = slices.Clone(*list)
		for i, path := range *list {
			(*list)[i] = renamed(path)
		}
	}
	if r.HumanVerified {
		return
	}
	inText := func(word string) string {
		if !strings.ContainsAny(word, "./") {
			return word // A folder's name is often an ordinary word as well.
		}
		return renamed(word)
	}
	title, content := pathInText.Get().ReplaceAllStringFunc(r.Title, inText), pathInText.Get().ReplaceAllStringFunc(r.Content, inText)
	if title != r.Title || content != r.Content {
		r.Title, r.Content, r.Vector, r.VectorModel = title, content, nil, ""
	}
}
