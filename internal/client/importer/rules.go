package importer

import (
	"context"
	"io"
	"maps"
	"slices"

	"github.com/cairn/cairn/internal/client/rulefile"
	"github.com/cairn/cairn/pkg/schema"
)

const (
	batchRules       = 20
	batchRetirements = 100
	maxAlsoIn        = 20
	maxReplaced      = 100
)

// A source is a file of rules or notes that has been read.
type source struct {
	File
	*rulefile.Document
}

func (r *run) readRules(_ context.Context, file File, in io.Reader) error {
	data, err := io.ReadAll(io.LimitReader(in, rulefile.MaxSize+1))
	if err != nil {
		return err
	}
	var document *rulefile.Document
	switch file.Notes {
	case ClaudeNote:
		document, err = rulefile.ReadClaudeNote(file.Name, data)
	case CodexNotes:
		document, err = rulefile.ReadCodexNotes(file.Name, data, r.isInProject)
	default:
		document, err = rulefile.Read(file.Name, data)
	}
	if err != nil {
		return err
	}
	r.report.RuleFiles++
	r.sources = append(r.sources, source{file, document})
	return nil
}

// sendRules waits until every file has been read, because one decision record can supersede another.
func (r *run) sendRules(ctx context.Context) error {
	if len(r.sources) == 0 && len(r.WholeFolders) == 0 {
		return nil
	}
	superseded := retireSupersededRecords(r.sources)
	retire := map[string]string{}
	if r.Server != nil {
		stored, err := r.Server.Imported(ctx, r.Project)
		if err != nil {
			return err
		}
		retire = reconcile(r.sources, stored, superseded, r.WholeFolders)
	}
	rules := r.distinctRules()
	if r.Server == nil {
		return nil
	}
	sent := 0
	for batch := range slices.Chunk(rules, batchRules) {
		if err := r.send(ctx, schema.RuleImport{Rules: batch}); err != nil {
			return err
		}
		sent += len(batch)
		if r.Progress != nil {
			r.Progress("Storing rules", int64(sent), int64(len(rules)))
		}
	}
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(retire)), batchRetirements) {
		batch := schema.RuleImport{Rules: []schema.Rule{}, Retire: map[string]string{}}
		for _, id := range ids {
			batch.Retire[id] = retire[id]
		}
		if err := r.send(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

// distinctRules gives each rule once, without the environment's secrets, and with the other files that hold it too.
func (r *run) distinctRules() []schema.Rule {
	var rules []schema.Rule
	position := map[string]int{}
	for _, s := range r.sources {
		for _, found := range s.Rules {
			rule := found.Rule
			identity := rule.Key + string(rule.Scope)
			if at, seen := position[identity]; seen {
				first := &rules[at]
				first.Replaces = append(first.Replaces, rule.Replaces...)
				if first.File != rule.File && len(first.AlsoIn) < maxAlsoIn {
					first.AlsoIn = append(first.AlsoIn, rule.File)
				}
				continue
			}
			rule.Title = r.Secrets.Text(rule.Title)
			rule.Content = r.Secrets.Text(rule.Content)
			rule.CodeExample = r.Secrets.Text(rule.CodeExample)
			position[identity] = len(rules)
			rules = append(rules, rule)
			if r.OnRule != nil {
				r.OnRule(rule)
			}
		}
	}
	for i, rule := range rules {
		rules[i].Replaces = rule.Replaces[:min(len(rule.Replaces), maxReplaced)]
	}
	r.report.Rules = len(rules)
	return rules
}

func (r *run) send(ctx context.Context, batch schema.RuleImport) error {
	reply, err := r.Server.ImportRules(ctx, r.Project, batch)
	total := &r.report.RuleImportReply
	total.Created += reply.Created
	total.Known += reply.Known
	total.Withheld += reply.Withheld
	total.Updated += reply.Updated
	total.Retired += reply.Retired
	total.AwaitsReview = total.AwaitsReview || reply.AwaitsReview
	total.Kept = slices.Compact(slices.Sorted(slices.Values(append(total.Kept, reply.Kept...))))
	return err
}
