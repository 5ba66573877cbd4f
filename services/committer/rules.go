package committer

import (
	"context"
	"fmt"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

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
