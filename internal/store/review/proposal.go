package review

import (
	"context"
	"time"

	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
)

// addProposal says what approving an item would do.
func addProposal(ctx context.Context, q db.Querier, item *schema.ReviewItem, now time.Time) error {
	if item.Memory.Status != schema.StatusProposed {
		proposal, err := memories.ProposalFor(ctx, q, item.Memory.Project, item.Memory.ID)
		item.Proposal = proposal.View(item.Memory)
		return err
	}
	replaced, err := memories.ReplacedBy(ctx, q, item.Memory.ID)
	for _, r := range replaced {
		item.Replaces = append(item.Replaces, r.View(now))
	}
	return err
}
