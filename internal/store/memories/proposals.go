package memories

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/pkg/schema"
)

// Proposal is an automatic change to an approved memory, which waits for a reviewer. A memory has one at most.
type Proposal struct {
	MemoryID string
	// Digest is equal for equal changes.
	Digest string
	// Fields names what would change, as in JSON, and Values holds the new values.
	Fields []string
	Values schema.Memory
	Action Action
	Actor  string
	At     time.Time
}

// Retires reports whether the change would stop the memory from being served.
func (p *Proposal) Retires() bool {
	return slices.Contains(p.Fields, "status") && p.Values.Status != schema.StatusActive
}

// ApplyTo makes the change in r, without saving it.
func (p *Proposal) ApplyTo(r *Record) {
	if slices.Contains(p.Fields, "status") {
		r.StatusQuote = ""
	}
	r.CopyFields(p.Values, p.Fields)
}

// View shows the change as it would leave a memory. A nil Proposal gives nil.
func (p *Proposal) View(m schema.Memory) *schema.Proposal {
	if p == nil {
		return nil
	}
	changed := Record{Memory: m}
	p.ApplyTo(&changed)
	return &schema.Proposal{
		Digest: p.Digest, Action: string(p.Action), Fields: p.Fields, Memory: changed.Memory, Actor: p.Actor, At: p.At.UTC(),
	}
}

// CopyFields takes the fields that have the given names in JSON. If the text changes, the vector is dropped, to be made again.
func (r *Record) CopyFields(from schema.Memory, names []string) {
	before := r.Memory
	source := reflect.ValueOf(from)
	for field, target := range reflect.ValueOf(&r.Memory).Elem().Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); slices.Contains(names, name) {
			target.Set(source.FieldByIndex(field.Index))
		}
	}
	if r.Title != before.Title || r.Content != before.Content {
		r.Vector, r.VectorModel = nil, ""
	}
}

// ProposalFor returns the change that waits for a memory, or nil.
func ProposalFor(ctx context.Context, q db.Querier, project, id string) (*Proposal, error) {
	found, err := selectProposals(ctx, q, `project = $1 AND memory_id = $2`, project, id)
	if len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// Proposals returns the changes that wait in a project, oldest first.
func Proposals(ctx context.Context, q db.Querier, project string) ([]*Proposal, error) {
	return selectProposals(ctx, q, `project = $1 ORDER BY created_at, memory_id`, project)
}

func selectProposals(ctx context.Context, q db.Querier, condition string, args ...any) ([]*Proposal, error) {
	const columns = `memory_id, digest, fields, memory, action, actor, created_at`
	rows, _ := q.Query(ctx, `SELECT `+columns+` FROM proposals WHERE NOT rejected AND `+condition, args...)
	found, err := pgx.CollectRows(rows, pgx.RowToAddrOfStructByPos[Proposal])
	if err != nil {
		return nil, fmt.Errorf("read proposed changes: %w", err)
	}
	return found, nil
}

// AwaitingApproval returns a project's proposed memories, oldest first.
func AwaitingApproval(ctx context.Context, q db.Querier, project string) ([]*Record, error) {
	return Select(ctx, q, `m.project = $1 AND m.status = 'proposed' ORDER BY m.position`, project)
}

// ReplacedBy returns the active memories that approving a proposed one would supersede.
func ReplacedBy(ctx context.Context, q db.Querier, proposedID string) ([]*Record, error) {
	const replaced = `m.id IN (SELECT memory_id FROM proposed_replacements WHERE successor_id = $1)`
	return Select(ctx, q, replaced+` AND m.status = 'active' ORDER BY m.position`, proposedID)
}

// SupersededBy returns the approved memories that gave way to one.
func SupersededBy(ctx context.Context, q db.Querier, id string) ([]*Record, error) {
	return Select(ctx, q, `m.superseded_by <> '' AND m.superseded_by = $1 AND m.status = 'superseded' AND NOT m.unapproved`, id)
}
