package kb

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/internal/store/agenttype"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

// importChunk bounds a transaction, during which the project's other writes wait.
const importChunk = 200

// actor names the author of a commit in the audit trail, where it must not pass for a signed-in user.
func actor(author string) string {
	if author == "" || author == "Cairn" {
		return "git"
	}
	return author + " via git"
}

func (f *folder) importRemovals(ctx context.Context, s *scanState, ids []string, removers map[string]string) error {
	return f.ledger.Update(ctx, f.project, func(c *ledger.Change) error {
		c.ByPerson()
		for _, id := range ids {
			r, err := c.Get(ctx, id)
			if err != nil {
				return err
			}
			path := s.missing[id].path
			if err := markGone(ctx, c.Tx, f.project, path); err != nil {
				return err
			}
			if r.Status == schema.StatusDeleted {
				continue
			}
			r.Delete("its file was removed")
			cause := ledger.Cause{Actor: actor(removers[path]), Action: memories.Deleted, Detail: r.StatusReason, FromFile: true}
			if err := c.SaveSettled(ctx, r, cause); err != nil {
				return err
			}
			s.result.Removed++
		}
		return nil
	})
}

func (f *folder) importFiles(ctx context.Context, s *scanState, chunk []*changedFile) error {
	return f.ledger.Update(ctx, f.project, func(c *ledger.Change) error {
		c.ByPerson()
		var records []*fileRecord
		var ids []string
		for _, found := range chunk {
			if err := checkAgentType(ctx, c, s, found); err != nil {
				s.report(found.path, err.Error())
				continue
			}
			var err error
			if found.exists {
				err = f.importChange(ctx, c, s, found)
			} else if err = importNew(ctx, c, found); err == nil {
				s.result.Added++
			}
			// Merged with Cairn's own changes, a valid file can still pass a limit. Nothing has been written for it then.
			if status := apierr.Status(err); status == http.StatusRequestEntityTooLarge || status == http.StatusUnprocessableEntity {
				s.report(found.path, err.Error())
				continue
			} else if err != nil {
				return err
			}
			records, ids = append(records, &found.fileRecord), append(ids, found.memoryID)
		}
		statements := &pgx.Batch{}
		statements.Queue(`SET LOCAL plan_cache_mode = force_custom_plan`)
		statements.Queue(`DELETE FROM kb_files WHERE memory_id = ANY ($1)`, ids)
		queueFiles(statements, f.project, records)
		return c.Tx.SendBatch(ctx, statements).Close()
	})
}

// checkAgentType refuses an unknown type that a person wrote, since no agent would be served the memory. Cairn's own
// files may name any sub-agent, and a rebuild comes before the team's types are added again.
func checkAgentType(ctx context.Context, c *ledger.Change, s *scanState, found *changedFile) error {
	byHand := found.byHand
	if !found.exists {
		byHand = found.memory.ID == "" || found.memory.CreatedAt.IsZero()
	}
	if !byHand || s.rebuild || found.memory.AgentType == s.stored[found.memoryID].agentType {
		return nil
	}
	return agenttype.Check(ctx, c.Tx, found.memory.AgentType)
}

func importNew(ctx context.Context, c *ledger.Change, found *changedFile) error {
	r := &memories.Record{Memory: found.memory, LessonTime: found.memory.CreatedAt}
	r.ID = found.memoryID
	if r.LessonTime.After(c.Now) {
		r.LessonTime = c.Now
	}
	switch {
	case found.memory.ID == "":
		r.HumanVerified = true
	case found.byHand && !r.HumanVerified:
		r.HumanVerified, r.Confidence = true, schema.ConfidenceVerified
	case r.Source == schema.SourceManual && (r.CreatedAt.IsZero() || found.byHand): // Cairn always writes the date
		r.HumanVerified, found.byHand = true, true
	}
	found.byHand = found.byHand || r.CreatedAt.IsZero()
	cause := ledger.Cause{Actor: actor(found.author), Action: memories.Created, Detail: "from " + found.path, FromFile: hasFile(r)}
	return c.Insert(ctx, r, cause)
}

// importChange follows a change to the file of a stored memory.
func (f *folder) importChange(ctx context.Context, c *ledger.Change, s *scanState, found *changedFile) error {
	r, err := c.Get(ctx, found.memoryID)
	if err != nil {
		return err
	}
	match, err := matchOffers(ctx, c, found)
	switch {
	case err != nil:
		return err
	case r.Unapproved && !found.before.inUse():
		s.result.Added++
		return importApproval(ctx, c, r, found, match)
	case match.isNew && match.unedited() && r.Status != schema.StatusDeleted:
		// It was both verified in Cairn and merged. The merged file says nothing new, so it is brought up to date.
		r.Path, r.Unwritten, found.byHand = found.path, true, false
		c.Tx.AfterCommit(func() { loop.Signal(f.wake) })
		return c.SaveQuietly(ctx, r)
	}
	return f.importEdit(ctx, c, s, r, found, match.unedited())
}

// importEdit applies the fields that the file changed since Cairn last saw it. So the file wins any conflict,
// and Cairn's unwritten changes to other fields survive.
func (f *folder) importEdit(
	ctx context.Context, c *ledger.Change, s *scanState, r *memories.Record, found *changedFile, asProposed bool,
) error {
	lastSeen, err := f.lastSeen(ctx, c, r, found)
	if err != nil {
		return err
	}
	fields := changedByFile(lastSeen, found.memory)
	wasByHand := found.before != nil && found.before.byHand
	cause := ledger.Cause{Actor: actor(found.author), Action: memories.Edited, Detail: strings.Join(fields, ", ")}
	switch {
	case r.Status == schema.StatusDeleted && (len(fields) > 0 || !found.before.inUse()):
		fields = append(fields, "status", "status_reason", "superseded_by")
		cause.Action, cause.Detail = memories.Restored, "its file is back"
		s.result.Added++
	case r.Path != found.path:
		cause.Action, cause.Detail = memories.Moved, "from "+r.Path
		cause.MovedFrom = r.Path
		s.result.Renamed++
	case len(fields) > 0:
		s.result.Changed++
	default: // Only the layout has changed, or keys that Cairn does not read.
		found.byHand = found.byHand || wasByHand
		return nil
	}

	wasVerified := r.HumanVerified
	r.CopyFields(found.memory, fields)
	r.Path = found.path
	if asProposed { // The words are Cairn's, whoever made the commit.
		found.byHand = wasByHand
		cause.Action, cause.Detail = memories.Approved, "a change to "+strings.Join(fields, ", ")+", by a merge"
	} else if found.byHand && len(fields) > 0 {
		if err := countAsVerified(ctx, c, r, fields); err != nil {
			return err
		}
	}
	cause.FromFile = hasFile(r) && len(found.disagreements(r.Memory)) == 0
	if r.HumanVerified && !wasVerified || asProposed && r.Status != schema.StatusActive {
		return c.SaveSettled(ctx, r, cause)
	}
	return c.Save(ctx, r, cause)
}

// lastSeen returns the memory as its file last stated it, or else as it is stored.
func (f *folder) lastSeen(ctx context.Context, c *ledger.Change, r *memories.Record, found *changedFile) (schema.Memory, error) {
	if found.before == nil {
		return r.Memory, nil
	}
	last, err := loadFiles(ctx, c.Tx, f.project, withText, `path = $2 AND memory_id = $3`, found.before.path, r.ID)
	if file := last[found.before.path]; file != nil {
		if parsed, err := schema.ParseMarkdown(file.path, file.text); err == nil {
			return parsed, nil
		}
	}
	return r.Memory, err
}

// changedByFile names the fields in which a file differs from a memory. A file need not state its id or its date.
func changedByFile(before, file schema.Memory) []string {
	return slices.DeleteFunc(schema.ChangedFields(before, file), func(field string) bool {
		return field == "id" || field == "created_at" && file.CreatedAt.IsZero()
	})
}

// countAsVerified marks a memory that a person edited, unless they set the confidence or the mark themselves.
func countAsVerified(ctx context.Context, c *ledger.Change, r *memories.Record, fields []string) error {
	setConfidence, setMark := slices.Contains(fields, "confidence"), slices.Contains(fields, "human_verified")
	if setConfidence && (slices.Contains(fields, "content") || slices.Contains(fields, "title")) {
		// Whoever edits an older copy of the file brings back its confidence without meaning to.
		older, err := memories.OnceHadConfidence(ctx, c.Tx, r.ID, r.Confidence)
		if err != nil {
			return err
		}
		setConfidence, setMark = !older, setMark && !older
	}
	if !setMark {
		r.HumanVerified = true
	}
	if !setConfidence && r.HumanVerified {
		r.Confidence = schema.ConfidenceVerified
	}
	r.ConfirmedAt, r.LessonTime = c.Now, c.Now
	return nil
}
