package kb

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
)

// fileRecord is a row of kb_files: what Cairn knows of one path.
type fileRecord struct {
	path, memoryID string
	// digest is that of the committed file, or "" while there is none.
	digest string
	// intended holds the digests of writes that were begun, and are not known to be committed.
	intended []string
	// text is the last that Cairn saw, which a person's next change is compared with.
	text  []byte
	stamp stamp
	// byHand says that a person wrote the text. redacted says that the file holds a secret, which text does not.
	byHand, redacted bool
}

// inUse reports whether the path holds the memory's file, or may.
func (r *fileRecord) inUse() bool { return r != nil && (r.digest != "" || len(r.intended) > 0) }

// expects reports whether Cairn already knows a file with this digest, which is "" for no file.
func (r *fileRecord) expects(digest string) bool {
	if r == nil {
		return digest == ""
	}
	return digest == r.digest || slices.Contains(r.intended, digest)
}

// disagreements names the fields in which the recorded text differs from a memory. A person's file need not state
// the id, the date or the verification that their edit brought.
func (r *fileRecord) disagreements(m schema.Memory) []string {
	file, err := schema.ParseMarkdown(r.path, r.text)
	if err != nil {
		return []string{"content"}
	}
	fields := schema.ChangedFields(file, m)
	if !r.byHand {
		return fields
	}
	reinforcedEntry := file.Confidence == schema.ConfidenceManual && m.Confidence > file.Confidence && m.Confidence < schema.ConfidenceVerified
	implied := map[string]bool{
		"id":             file.ID == "",
		"created_at":     file.CreatedAt.IsZero(),
		"human_verified": m.HumanVerified,
		"confidence":     m.HumanVerified && (m.Confidence == schema.ConfidenceVerified || reinforcedEntry),
	}
	return slices.DeleteFunc(fields, func(field string) bool { return implied[field] })
}

// hasFile reports whether a memory belongs in git.
func hasFile(r *memories.Record) bool {
	return r.Status != schema.StatusDeleted && r.Scope != schema.ScopePersonal && !r.Unapproved
}

// The text column, or a stand-in for it where many rows are read.
const (
	withText    = `text`
	withoutText = `NULL::bytea`
)

// loadFiles returns a project's records that match a condition, by path. The condition's arguments start at $2.
func loadFiles(ctx context.Context, q db.Querier, project, text, condition string, args ...any) (map[string]*fileRecord, error) {
	columns := `path, memory_id, digest, intended, ` + text + `, stamp, by_hand, redacted`
	rows, _ := q.Query(ctx, `SELECT `+columns+` FROM kb_files WHERE project = $1 AND `+condition,
		append([]any{pgx.QueryExecModeCacheDescribe, project}, args...)...)
	files := map[string]*fileRecord{}
	var r fileRecord
	fields := []any{&r.path, &r.memoryID, &r.digest, &r.intended, &r.text, &r.stamp, &r.byHand, &r.redacted}
	_, err := pgx.ForEachRow(rows, fields, func() error {
		row := r
		files[r.path] = &row
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read the files' records: %w", err)
	}
	return files, nil
}

// queueFiles saves records as settled: with no write under way.
func queueFiles(batch *pgx.Batch, project string, records []*fileRecord) {
	var paths, ids, digests []string
	var texts [][]byte
	var stamps []stamp
	var byHand, redacted []bool
	for _, r := range records {
		paths, ids, digests, texts = append(paths, r.path), append(ids, r.memoryID), append(digests, r.digest), append(texts, r.text)
		stamps, byHand, redacted = append(stamps, r.stamp), append(byHand, r.byHand), append(redacted, r.redacted)
	}
	batch.Queue(`INSERT INTO kb_files (project, path, memory_id, digest, intended, text, stamp, by_hand, redacted)
		SELECT $1, path, id, digest, '{}', coalesce(text, ''), stamp, by_hand, redacted
		FROM unnest($2::text[], $3::text[], $4::text[], $5::bytea[], $6::bigint[], $7::boolean[], $8::boolean[])
			u(path, id, digest, text, stamp, by_hand, redacted)
		ON CONFLICT (project, path) DO UPDATE SET memory_id = excluded.memory_id, digest = excluded.digest, intended = '{}',
			text = excluded.text, stamp = excluded.stamp, by_hand = excluded.by_hand, redacted = excluded.redacted`,
		project, paths, ids, digests, texts, stamps, byHand, redacted)
}

// saveIntents notes what files are about to hold. Earlier intents stay, since a crash may have left any of them on disk.
func saveIntents(ctx context.Context, q db.Querier, project string, records []*fileRecord) error {
	var paths, ids, digests []string
	for _, r := range records {
		paths, ids, digests = append(paths, r.path), append(ids, r.memoryID), append(digests, r.digest)
	}
	const save = `INSERT INTO kb_files AS f (project, path, memory_id, digest, intended, text, stamp, by_hand, redacted)
		SELECT $1, path, id, '', ARRAY[digest], '', 0, false, false FROM unnest($2::text[], $3::text[], $4::text[]) u(path, id, digest)
		ON CONFLICT (project, path) DO UPDATE SET memory_id = excluded.memory_id,
			text = CASE WHEN f.memory_id = excluded.memory_id THEN f.text ELSE '' END,
			intended = array_remove(f.intended, excluded.intended[1]) || excluded.intended`
	if _, err := q.Exec(ctx, save, project, paths, ids, digests); err != nil {
		return fmt.Errorf("note the files about to be written: %w", err)
	}
	return nil
}

// saveStamps spares the next scan from reading files that this one found unchanged.
func saveStamps(ctx context.Context, q db.Querier, project string, paths []string, stamps []stamp) error {
	if len(paths) == 0 {
		return nil
	}
	const save = `UPDATE kb_files f SET stamp = u.stamp FROM unnest($2::text[], $3::bigint[]) u(path, stamp)
		WHERE f.project = $1 AND f.path = u.path`
	_, err := q.Exec(ctx, save, pgx.QueryExecModeCacheDescribe, project, paths, stamps)
	return err
}

// markGone records that there is no file at some paths. The last text is kept, in case one comes back.
func markGone(ctx context.Context, q db.Querier, project string, paths ...string) error {
	const update = `UPDATE kb_files SET digest = '', intended = '{}', stamp = 0, redacted = false WHERE project = $1 AND path = ANY ($2)`
	_, err := q.Exec(ctx, update, pgx.QueryExecModeCacheDescribe, project, paths)
	return err
}

// forgetFiles deletes the records of some paths, and returns their memories' ids.
func forgetFiles(ctx context.Context, q db.Querier, project string, paths []string) ([]string, error) {
	rows, _ := q.Query(ctx, `DELETE FROM kb_files WHERE project = $1 AND path = ANY ($2) RETURNING memory_id`, project, paths)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}

func filesWithSecrets(ctx context.Context, q db.Querier, project string) ([]schema.FileProblem, error) {
	const cause = "it seems to hold a secret, which is in git but is not served; remove and revoke it"
	const list = `SELECT path, memory_id, $2::text FROM kb_files WHERE project = $1 AND redacted ORDER BY path LIMIT $3`
	rows, _ := q.Query(ctx, list, project, cause, maxReported)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[schema.FileProblem])
}
