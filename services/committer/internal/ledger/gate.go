package ledger

import (
	"context"
	"maps"
	"slices"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

// This file is the review gate. Insert and Save pass every change through it, so their callers need not know of it.
// Where review_mode is not "after", and unless the change is a person's:
//
//   - a new memory is stored as proposed, with no file;
//   - a change to an approved memory is set aside as a Proposal, and the record is put back as it was;
//   - what would not be served anyway goes through: confidence, evidence, and anything on an unapproved memory.

// ByPerson says that a person asked for this very change, so it waits for no reviewer. Any other change is automatic.
func (c *Change) ByPerson() { c.byPerson = true }

// Gated reports whether automatic changes to the project's shared memories wait for a reviewer.
func (c *Change) Gated() bool {
	return c.ledger.env.Settings.For(c.Project).ReviewMode != config.ReviewAfter
}

// mustWait reports whether a change to r needs a reviewer.
func (c *Change) mustWait(r *memories.Record) bool {
	return c.Gated() && !c.byPerson && r.Scope != schema.ScopePersonal
}

// ReviewedFields names the differences between two memories that a reviewer would want to decide. A new field is one
// of them unless it is listed here.
func ReviewedFields(before, after schema.Memory) []string {
	before.Facets, after.Facets = withoutRuleFiles(before.Facets), withoutRuleFiles(after.Facets)
	return slices.DeleteFunc(schema.ChangedFields(before, after), func(field string) bool {
		return slices.Contains([]string{"id", "created_at", "confidence", "basis", "tentative", "human_verified", "contributed_by"}, field)
	})
}

func withoutRuleFiles(facets map[string]string) map[string]string {
	facets = maps.Clone(facets)
	delete(facets, schema.RuleFileFacet)
	return facets
}

// gateNew decides whether a new memory starts unapproved.
func (c *Change) gateNew(r *memories.Record) {
	r.Unapproved = c.mustWait(r) || r.Status == schema.StatusProposed
	if r.Unapproved {
		r.HumanVerified = false
		if r.Status == schema.StatusActive {
			r.Propose()
		}
	}
}

// gateChange stores as much of a change as may be stored now.
func (c *Change) gateChange(ctx context.Context, r *memories.Record, cause Cause) error {
	waiting, err := memories.ProposalFor(ctx, c.Tx, r.Project, r.ID)
	if err != nil {
		return err
	}
	// A project that has gone back to "after" may still have proposals.
	concernsProposal := waiting != nil || r.Unapproved || r.Status == schema.StatusProposed || cause.Merged
	if !c.Gated() && !concernsProposal {
		return c.update(ctx, r, cause)
	}
	stored, err := c.Get(ctx, r.ID)
	if err != nil {
		return err
	}
	r.Unapproved = stored.Unapproved
	if c.mustWait(r) {
		r.HumanVerified = r.HumanVerified && stored.HumanVerified
	}
	switch {
	case stored.Unapproved:
		return c.changeUnapproved(ctx, stored, r, cause)
	case c.mustWait(r) && stored.Scope == schema.ScopePersonal: // It is being shared, so to the team it is new.
		c.gateNew(r)
		return c.updateAndAnnounce(ctx, r, cause)
	case c.mustWait(r):
		return c.holdBack(ctx, stored, r, waiting, cause)
	}
	if err := c.closeOutdated(ctx, stored, r, waiting, cause); err != nil {
		return err
	}
	if r.Status == schema.StatusProposed { // An approval is being undone, so the file goes again.
		r.Unapproved, r.Unwritten = true, true
		return c.updateAndAnnounce(ctx, r, cause)
	}
	return c.update(ctx, r, cause)
}

// changeUnapproved lets anything happen to a memory that nobody is served, except that only a person makes it active.
func (c *Change) changeUnapproved(ctx context.Context, stored, r *memories.Record, cause Cause) error {
	undoesRejection := stored.Status == schema.StatusDeleted && cause.Action == memories.Restored
	if r.Status == schema.StatusActive && (!c.byPerson || undoesRejection) {
		r.Propose()
	}
	c.wakeProposals()
	if err := c.followTitle(ctx, stored, r, cause); err != nil {
		return err
	}
	switch {
	case r.Status == schema.StatusActive || cause.Merged:
		return c.approve(ctx, r, cause)
	case r.Status == schema.StatusProposed && stored.Status != schema.StatusProposed:
		return c.updateAndAnnounce(ctx, r, cause)
	case r.SupersededBy != "":
		if err := c.inheritReplacements(ctx, r.SupersededBy, r.ID); err != nil {
			return err
		}
	}
	return c.update(ctx, r, cause)
}

func (c *Change) updateAndAnnounce(ctx context.Context, r *memories.Record, cause Cause) error {
	if err := c.update(ctx, r, cause); err != nil {
		return err
	}
	return c.announceIfProposed(r, cause)
}

// approve stores a memory's first active revision, and then does what waited for that: its disputes and replacements.
func (c *Change) approve(ctx context.Context, r *memories.Record, cause Cause) error {
	r.Unapproved, r.Tentative, r.ConfirmedAt = false, false, c.Now
	var replaced []*memories.Record
	if !cause.Merged { // A merge says for each file what becomes of it.
		var err error
		if replaced, err = memories.ReplacedBy(ctx, c.Tx, r.ID); err != nil {
			return err
		}
	}
	var superseded []string
	for _, older := range replaced {
		if older.HumanVerified { // A person has vouched for it since.
			r.ConflictsWith = append(slices.Clone(r.ConflictsWith), older.ID)
		} else {
			superseded = append(superseded, older.ID)
		}
	}
	disputed, err := c.standingRivals(ctx, r)
	if err != nil {
		return err
	}
	if err := c.revise(ctx, r, cause, events.ActionCreated, statements().update); err != nil {
		return err
	}
	if err := c.markDisputed(ctx, disputed, r); err != nil {
		return err
	}
	for _, id := range superseded {
		older, err := c.Get(ctx, id)
		if err != nil {
			return err
		}
		older.Supersede(r)
		because := Cause{Actor: cause.Actor, Action: memories.Superseded, Detail: "by " + r.ID, Origin: cause.Origin}
		if err := c.SaveSettled(ctx, older, because); err != nil {
			return err
		}
	}
	return nil
}

// holdBack sets aside what a reviewer must decide, puts those fields back in r, and stores the rest.
func (c *Change) holdBack(ctx context.Context, stored, r *memories.Record, waiting *memories.Proposal, cause Cause) error {
	r.EraseStatusQuote() // A proposal may be shown outside Cairn. The audit trail has the session's words.
	c.redact(r)
	r.Normalize()
	if err := r.Validate(); err != nil {
		return apierr.FromValidation(err)
	}
	if r.Status == stored.Status {
		r.StatusReason, r.StatusQuote = stored.StatusReason, stored.StatusQuote
	}
	held := ReviewedFields(stored.Memory, r.Memory)
	if len(held) == 0 {
		if waiting != nil && waiting.Action == memories.Retired && stored.Tentative && !r.Tentative {
			// It was to expire for want of the confirmation that has now come.
			if err := c.WithdrawProposal(ctx, r); err != nil {
				return err
			}
		}
		return c.update(ctx, r, cause)
	}
	if err := c.propose(ctx, stored, r, held, waiting, cause); err != nil {
		return err
	}

	r.CopyFields(stored.Memory, held)
	r.Vector, r.VectorModel, r.LessonTime = stored.Vector, stored.VectorModel, stored.LessonTime
	r.StatusQuote, r.KeptDespite, r.Lapsed = stored.StatusQuote, stored.KeptDespite, stored.Lapsed
	if slices.Contains(held, "status") { // Retiring it would have ended its disputes.
		r.ConflictsWith = stored.ConflictsWith
		rivals, err := c.standingRivals(ctx, r)
		if err == nil {
			err = c.markDisputed(ctx, rivals, r)
		}
		if err != nil {
			return err
		}
	}
	if len(schema.ChangedFields(stored.Memory, r.Memory)) == 0 {
		return c.SaveQuietly(ctx, r)
	}
	if cause.Action != memories.Reinforced {
		cause = Cause{Actor: cause.Actor, Action: memories.Updated, Origin: cause.Origin}
	}
	return c.update(ctx, r, cause)
}

// closeOutdated ends the wait of a proposal that a person's change has overtaken. Verifying the memory as it is rejects it.
func (c *Change) closeOutdated(ctx context.Context, stored, r *memories.Record, waiting *memories.Proposal, cause Cause) error {
	switch {
	case waiting == nil:
		return nil
	case len(ReviewedFields(stored.Memory, r.Memory)) > 0:
		return c.WithdrawProposal(ctx, r)
	case cause.Action == memories.Verified:
		return c.RejectProposal(ctx, r, cause.Actor)
	}
	return nil
}

// standingRivals returns the memories that r disagrees with, and drops from its list those that have since been retired.
func (c *Change) standingRivals(ctx context.Context, r *memories.Record) ([]*memories.Record, error) {
	if len(r.ConflictsWith) == 0 {
		return nil, nil
	}
	rivals, err := memories.Select(ctx, c.Tx, `m.id = ANY($1) AND m.project = $2`, r.ConflictsWith, r.Project)
	rivals = slices.DeleteFunc(rivals, func(rival *memories.Record) bool { return !rival.Standing() })
	r.ConflictsWith = []string{}
	for _, rival := range rivals {
		r.ConflictsWith = append(r.ConflictsWith, rival.ID)
	}
	return rivals, err
}

func (c *Change) markDisputed(ctx context.Context, rivals []*memories.Record, by *memories.Record) error {
	for _, rival := range rivals {
		if !slices.Contains(rival.ConflictsWith, by.ID) {
			rival.ConflictsWith = append(rival.ConflictsWith, by.ID)
			if err := c.SaveQuietly(ctx, rival); err != nil {
				return err
			}
		}
	}
	return nil
}

// hideUnapprovedRivals keeps a proposal from casting doubt on what is served. Only the proposal records the dispute.
func (c *Change) hideUnapprovedRivals(ctx context.Context, r *memories.Record) error {
	if r.Unapproved || len(r.ConflictsWith) == 0 || !c.Gated() {
		return nil
	}
	const approved = `SELECT array(SELECT rival FROM unnest($1::text[]) rival
		WHERE NOT EXISTS (SELECT FROM memories WHERE id = rival AND unapproved))`
	var kept []string
	err := c.Tx.QueryRow(ctx, approved, r.ConflictsWith).Scan(&kept)
	r.ConflictsWith = append([]string{}, kept...)
	return err
}
