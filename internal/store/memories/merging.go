package memories

import (
	"context"
	"time"

	"github.com/cairn/cairn/internal/store/db"
)

// Statement is the content without the paragraph that only says where the lesson came up.
func (r *Record) Statement() string {
	if r.ContextBytes <= 0 || r.ContextBytes >= len(r.Content) {
		return r.Content
	}
	return r.Content[:len(r.Content)-r.ContextBytes]
}

// HashText brings TextHash up to date before a save. Content that has been rewritten is all statement.
func (r *Record) HashText() {
	hash := TextHash(r.Content)
	if r.TextHash != "" && r.TextHash != hash {
		r.ContextBytes = 0
	}
	r.TextHash = hash
}

// Twins returns the memories that have this merge key or this text: first by key, then those that stand, then the oldest.
func Twins(ctx context.Context, q db.Querier, project, content, key string) ([]*Record, error) {
	return Select(ctx, q, `m.id IN (
			SELECT id FROM memories WHERE project = $1 AND text_hash = $2
			UNION SELECT id FROM memories WHERE project = $1 AND merge_key = $3 AND merge_key <> '')
		ORDER BY m.merge_key = $3 AND $3 <> '' DESC, m.status IN ('active', 'proposed') DESC, m.position LIMIT 20`,
		project, TextHash(content), key)
}

// TaughtBy returns the standing memories with this text for which one user's session is evidence.
func TaughtBy(ctx context.Context, q db.Querier, project, content, sessionID, userID string) ([]*Record, error) {
	return Select(ctx, q, `m.project = $1 AND m.text_hash = $2 AND m.status IN ('active', 'proposed')
		AND EXISTS (SELECT FROM evidence WHERE memory_id = m.id AND session_id = $3 AND user_id = $4)`,
		project, TextHash(content), sessionID, userID)
}

// TentativeBefore returns the active memories of every project that were made before the cutoff and are still tentative.
func TentativeBefore(ctx context.Context, q db.Querier, cutoff time.Time) ([]*Record, error) {
	return Select(ctx, q, `m.tentative AND m.status = 'active' AND m.created_at < $1 AND NOT m.human_verified`, cutoff)
}

// Unused returns up to a thousand of a project's active memories that were last confirmed before both times, and last
// served before the second. It leaves out those that do not decay, and those that stand for a rule file, which agents read themselves.
func Unused(ctx context.Context, q db.Querier, project string, decayedBefore, unusedSince time.Time) ([]*Record, error) {
	return Select(ctx, q, `m.project = $1 AND m.status = 'active' AND NOT m.human_verified AND m.rule_files = '{}'
		AND m.confirmed_at < least($2::timestamptz, $3::timestamptz)
		AND NOT EXISTS (SELECT FROM use_counts WHERE memory_id = m.id AND last_used >= $3) LIMIT 1000`, project, decayedBefore, unusedSince)
}
