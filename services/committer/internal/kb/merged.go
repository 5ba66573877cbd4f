package kb

import (
	"context"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

// offerMatch says how a file that has reached the main branch relates to what Cairn proposed for its memory.
// The commits cannot tell, since a squash makes Cairn's and people's into one.
type offerMatch struct {
	offered, isNew bool
	// edits names the fields in which it differs from the closest version that was offered.
	edits []string
}

func (m offerMatch) unedited() bool { return m.offered && len(m.edits) == 0 }

func matchOffers(ctx context.Context, c *ledger.Change, found *changedFile) (match offerMatch, err error) {
	offers, err := offersOf(ctx, c.Tx, c.Project, found.memoryID)
	for _, o := range offers {
		proposed, err := schema.ParseMarkdown(o.Path, o.Text)
		if err != nil { // It was a removal.
			continue
		}
		if edits := changedByFile(proposed, found.memory); !match.offered || len(edits) <= len(match.edits) {
			match = offerMatch{offered: true, isNew: o.isNew(), edits: edits}
		}
	}
	return match, err
}

// importApproval approves a memory whose file has reached the main branch, in the words of that file.
func importApproval(ctx context.Context, c *ledger.Change, r *memories.Record, found *changedFile, match offerMatch) error {
	if !match.offered && found.byHand { // Its round is over, as when a closed pull request is reopened.
		match.edits = slices.DeleteFunc(ledger.ReviewedFields(r.Memory, found.memory), func(field string) bool {
			return field == "status" || field == "status_reason"
		})
	}
	// Its confidence may have grown since it was offered, so the file's counts only if a person set it.
	r.CopyFields(found.memory, append(ledger.ReviewedFields(r.Memory, found.memory), match.edits...))
	r.Path, r.StatusQuote = found.path, ""
	r.Unapproved, r.Tentative = false, false
	cause := ledger.Cause{Actor: actor(found.author), Action: memories.Approved, Detail: "by a merge", Merged: true}
	found.byHand = len(match.edits) > 0
	if found.byHand {
		cause.Detail += ", with edits to " + strings.Join(match.edits, ", ")
		if err := countAsVerified(ctx, c, r, match.edits); err != nil {
			return err
		}
	}
	cause.FromFile = hasFile(r) && len(found.disagreements(r.Memory)) == 0
	return c.Save(ctx, r, cause)
}

// countReverted counts the vanished files that a revert removed. Where a pull request may add most of a project's
// memories, its revert removes as many, and that is no accident to ask about.
func (f *folder) countReverted(ctx context.Context, s *scanState) (count int, err error) {
	if f.settings().ReviewMode != config.ReviewPullRequest || s.clone == nil {
		return 0, nil
	}
	commits, err := s.clone.Changes(ctx, f.checkpoint.head, f.pathsCovering(s)...)
	reverted := map[string]bool{}
	for _, commit := range commits {
		for file, status := range commit.Files {
			reverted[file] = reverted[file] || status == 'D' && strings.HasPrefix(commit.Message, `Revert "`)
		}
	}
	for _, known := range s.missing {
		if reverted[known.path] {
			count++
		}
	}
	return count, err
}
