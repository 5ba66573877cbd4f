package kb

import (
	"context"
	"slices"

	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

// maxOffers bounds a round, so that its description has room for every lesson and GitHub shows the whole diff.
const maxOffers = 150

// proposal is one thing that awaits review, which is one file on the branch.
type proposal struct {
	// offer identifies it. Its Text and Commit are unset.
	offer
	// record is the memory as it is stored.
	record *memories.Record
	// successor is the proposed memory that would replace it, and change another change to it. A new memory has neither.
	successor *memories.Record
	change    *memories.Proposal
}

// listWaiting returns the project's proposals, one to a file: new memories with what they replace, and then other changes.
// It leaves out a file that needs mending, such as one that was merged with a broken edit.
func (f *folder) listWaiting(ctx context.Context) ([]proposal, error) {
	var waiting []proposal
	taken := map[string]bool{}
	f.withMutex(func() {
		for _, problem := range f.problems {
			taken[problem.Path] = true
		}
	})
	add := func(p proposal) {
		p.Path, p.MemoryID = p.record.Path, p.record.ID
		if !taken[p.Path] {
			taken[p.Path] = true
			waiting = append(waiting, p)
		}
	}

	proposed, err := memories.AwaitingApproval(ctx, f.env.DB, f.project)
	if err != nil {
		return nil, err
	}
	for _, r := range proposed {
		if taken[r.Path] || r.Unwritten { // The file of an approval that was undone must leave the main branch first.
			continue
		}
		add(proposal{record: r})
		replaced, err := memories.ReplacedBy(ctx, f.env.DB, r.ID)
		if err != nil {
			return nil, err
		}
		for _, older := range replaced {
			add(proposal{offer: offer{SuccessorID: r.ID}, record: older, successor: r})
		}
	}
	changes, err := memories.Proposals(ctx, f.env.DB, f.project)
	if err != nil {
		return nil, err
	}
	for _, change := range changes {
		r, err := memories.Find(ctx, f.env.DB, f.project, "", change.MemoryID)
		if err != nil {
			return nil, err
		}
		add(proposal{offer: offer{ProposalDigest: change.Digest}, record: r, change: change})
	}
	return waiting, nil
}

// offered returns the waiting proposals that the branch was given.
func (v *review) offered() []proposal {
	return slices.DeleteFunc(slices.Clone(v.waiting), func(p proposal) bool { return !p.sameProposal(v.offers[p.Path]) })
}

// toOffer returns the proposals that belong on the branch: those that it has, and then the oldest while there is room.
func (v *review) toOffer() (chosen []proposal) {
	if v.settings().ReviewMode != config.ReviewPullRequest {
		return nil
	}
	room := maxOffers - len(v.offered())
	included := map[string]bool{}
	for _, p := range v.waiting {
		switch {
		case p.successor != nil && !included[p.SuccessorID]:
			continue
		case p.successor != nil || p.sameProposal(v.offers[p.Path]): // A replacement goes with its successor.
		case room > 0:
			room--
		default:
			continue
		}
		included[p.MemoryID] = true
		chosen = append(chosen, p)
	}
	return chosen
}

// render gives the file as it would be after approval, or nil if it would be removed. A change is made to the text on
// the main branch, so it reports false while that has none.
func (p proposal) render(onMain, lastOffered []byte) (text []byte, ok bool) {
	if p.isNew() {
		m := p.record.Memory
		m.Status, m.Tentative = schema.StatusActive, false
		// Another sighting changes the confidence, which is not worth a commit on the branch.
		last, err := schema.ParseMarkdown(p.Path, lastOffered)
		if err == nil && last.ID == m.ID && len(ledger.ReviewedFields(last, m)) == 0 {
			return lastOffered, onMain == nil
		}
		return schema.RenderMarkdown(m, nil), onMain == nil
	}
	current, err := schema.ParseMarkdown(p.Path, onMain)
	if onMain == nil || err != nil {
		return nil, false
	}
	changed := &memories.Record{Memory: current}
	if p.successor != nil {
		changed.Supersede(p.successor)
	} else {
		p.change.ApplyTo(changed)
	}
	if changed.Status == schema.StatusDeleted {
		return nil, true
	}
	changed.Normalize()
	return schema.RenderMarkdown(changed.Memory, onMain), true
}
