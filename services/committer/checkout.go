package committer

import (
	"context"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/lazy"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

var pathInText = lazy.Regexp(`[\pL\pN_@./-]*[\pL\pN_]`)

// applyCheck records what a checkout showed.
func (s *Service) applyCheck(ctx context.Context, caller auth.Caller, report schema.CheckReport) (reply schema.CheckReply, err error) {
	cause := ledger.Cause{Actor: caller.Actor(), Detail: fmt.Sprintf("by a check of commit %.12s", report.Commit)}
	err = s.ledger.Update(ctx, caller.Project, func(change *ledger.Change) error {
		reply = schema.CheckReply{Skipped: []string{}, AwaitsReview: change.Gated()}
		for _, finding := range report.Findings {
			r, err := change.Get(ctx, finding.ID)
			switch {
			case err != nil && apierr.Status(err) != http.StatusNotFound:
				return err
			case err != nil || !findingApplies(caller, r, finding):
				reply.Skipped = append(reply.Skipped, finding.ID)
				continue
			case finding.Gone != "":
				err = markStale(ctx, change, r, finding.Gone, cause)
			default:
				err = markPresent(ctx, change, r, finding, cause)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return reply, err
}

// findingApplies is true of an active or stale memory that the caller may change, and that is as it was when checked.
func findingApplies(caller auth.Caller, r *memories.Record, finding schema.Finding) bool {
	mayChange := r.VisibleTo(caller.Project, caller.UserID) && mayUseScope(caller, r.Scope) == nil
	checkable := r.Status == schema.StatusActive || r.Status == schema.StatusStale
	keptByReviewer := r.Status == schema.StatusActive && finding.Gone != "" && finding.Gone == r.KeptDespite
	return mayChange && checkable && r.Revision == finding.Revision && !keptByReviewer
}

func markStale(ctx context.Context, change *ledger.Change, r *memories.Record, gone string, cause ledger.Cause) error {
	if r.Status == schema.StatusStale {
		return nil
	}
	r.MarkStale(gone)
	cause.Action = memories.MarkedStale
	cause.Detail = gone + "; " + cause.Detail
	return change.SaveSettled(ctx, r, cause)
}

// markPresent records that a memory's code is there. That holds off its decay only if the code is as it was.
func markPresent(ctx context.Context, change *ledger.Change, r *memories.Record, finding schema.Finding, cause ledger.Cause) error {
	waiting, err := memories.ProposalFor(ctx, change.Tx, r.Project, r.ID)
	if err == nil && waiting != nil && waiting.Action == memories.MarkedStale {
		err = change.WithdrawProposal(ctx, r)
	}
	if err != nil {
		return err
	}
	before := *r
	r.Restore(change.Now)
	if finding.Changed {
		r.ConfirmedAt = before.ConfirmedAt
	}
	r.SetRuleFiles(finding.RuleFiles)
	followRenames(r, finding.Renames)
	if reflect.DeepEqual(before.Memory, r.Memory) {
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
