package memories

import (
	"fmt"
	"strings"
	"time"

	"github.com/cairn/cairn/pkg/schema"
)

// Action is what the audit trail says happened to a memory. The values are stored, so they never change.
type Action string

// The actions.
const (
	Created     Action = "created"
	Reinforced  Action = "reinforced"
	Restated    Action = "restated"
	Updated     Action = "updated"
	Edited      Action = "edited"
	Moved       Action = "moved"
	Verified    Action = "verified"
	Restored    Action = "restored"
	Disputed    Action = "disputed"
	Doubted     Action = "doubted"
	Retracted   Action = "retracted"
	Withheld    Action = "withheld"
	Superseded  Action = "superseded"
	Retired     Action = "retired"
	MarkedStale Action = "marked stale"
	Deleted     Action = "deleted"
	Proposed    Action = "proposed"
	Approved    Action = "approved"
	Rejected    Action = "rejected"
	Undone      Action = "undid a change"

	ReportDismissed Action = "dismissed a report"
	DoubtWithdrawn  Action = "withdrew a doubt"
	QuotePurged     Action = "purged a quote"
	SecretPurged    Action = "purged a secret"
)

// Standing reports whether the memory is active or proposed: one that a later lesson can repeat, correct or dispute.
func (r *Record) Standing() bool {
	return r.Status == schema.StatusActive || r.Status == schema.StatusProposed
}

// The methods below are the only way that a stored memory's status changes, apart from a person's edit of its file.

// Restore serves the memory again, and restarts its decay.
func (r *Record) Restore(now time.Time) {
	r.setStatus(schema.StatusActive, "")
	r.SupersededBy = ""
	r.ConfirmedAt = now
}

// Verify records a reviewer's word that the memory is right.
func (r *Record) Verify(now time.Time) {
	if r.Status == schema.StatusStale {
		r.KeptDespite = r.StatusReason
	}
	r.Restore(now)
	r.Confidence = schema.ConfidenceVerified
	r.HumanVerified = true
	r.Tentative = false
}

// Propose has the memory wait for a reviewer's approval.
func (r *Record) Propose() {
	r.setStatus(schema.StatusProposed, "")
}

// Withhold stops serving the memory until a reviewer decides.
func (r *Record) Withhold(reason string) {
	r.setStatus(schema.StatusWithheld, reason)
}

// Supersede retires the memory in favour of a newer one.
func (r *Record) Supersede(newer *Record) {
	r.setStatus(schema.StatusSuperseded, fmt.Sprintf("corrected by %q", newer.Title))
	r.SupersededBy = newer.ID
}

// Retire stops serving a memory that nothing replaces.
func (r *Record) Retire(reason string) {
	r.setStatus(schema.StatusSuperseded, reason)
}

// Lapse retires a tentative or unused memory that nothing has confirmed. Unlike a wrong one, it comes back if something does.
func (r *Record) Lapse(reason string) {
	r.Retire(reason)
	r.Lapsed = true
}

// MarkStale stops serving a memory because the code that it names is gone.
func (r *Record) MarkStale(gone string) {
	r.setStatus(schema.StatusStale, gone)
	r.KeptDespite = ""
}

// Delete removes the memory softly: it can be restored, and its evidence does not bring it back.
func (r *Record) Delete(reason string) {
	r.setStatus(schema.StatusDeleted, reason)
}

func (r *Record) setStatus(status schema.Status, reason string) {
	r.Status = status
	r.StatusReason = reason
	r.Lapsed = false
	r.StatusQuote = ""
}

const beforeQuote = ": "

// QuoteInStatus adds a session's own words to the reason for the status, in a way that a purge can undo.
func (r *Record) QuoteInStatus(words string) {
	r.StatusReason += beforeQuote + words
	r.StatusQuote = words
}

// EraseStatusQuote undoes QuoteInStatus.
func (r *Record) EraseStatusQuote() {
	if r.StatusQuote != "" {
		r.StatusReason = strings.ReplaceAll(r.StatusReason, beforeQuote+r.StatusQuote, "")
	}
	r.StatusQuote = ""
}
