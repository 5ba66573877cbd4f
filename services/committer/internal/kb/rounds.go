package kb

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/store/db"
)

// round is a row of kb_rounds: one branch of proposals, from its first commit until it is answered.
// Each round has a new branch, so Cairn never has to reset one that people may have committed to.
type round struct {
	project string
	// remoteURL tells a deleted branch from one that another remote never had.
	remoteURL, branch string
	// firstCommit is "" until a push is known to have arrived.
	firstCommit string
	pullNumber  int
	pullURL     string
	// described is the digest of the pull request's last title and description.
	described string
}

func newRound(project, remoteURL string, now time.Time) *round {
	branch := fmt.Sprintf("cairn/%s/proposals-%s-%s", project, now.UTC().Format("20060102"), strings.ToLower(rand.Text()[:5]))
	return &round{project: project, remoteURL: remoteURL, branch: branch}
}

// loadRound returns nil if the project has no open round.
func loadRound(ctx context.Context, q db.Querier, project string) (*round, error) {
	const load = `SELECT remote_url, branch, first_commit, pull_number, pull_url, described FROM kb_rounds WHERE project = $1`
	r := &round{project: project}
	err := q.QueryRow(ctx, load, project).Scan(&r.remoteURL, &r.branch, &r.firstCommit, &r.pullNumber, &r.pullURL, &r.described)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	}
	return r, err
}

func (r *round) save(ctx context.Context, q db.Querier) error {
	const save = `INSERT INTO kb_rounds (project, remote_url, branch, first_commit, pull_number, pull_url, described)
		VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (project) DO UPDATE SET first_commit = $4, pull_number = $5, pull_url = $6, described = $7`
	_, err := q.Exec(ctx, save, r.project, r.remoteURL, r.branch, r.firstCommit, r.pullNumber, r.pullURL, r.described)
	return err
}

// delete takes the round's offers with it.
func (r *round) delete(ctx context.Context, q db.Querier) error {
	_, err := q.Exec(ctx, `DELETE FROM kb_rounds WHERE project = $1`, r.project)
	return err
}

// offer is a row of kb_offers: a file as Cairn put it on the branch, and the proposal that it stands for.
type offer struct {
	Path, MemoryID string
	// SuccessorID is set for a memory that a proposed one would replace, and ProposalDigest for another change.
	// With neither, the memory is new.
	SuccessorID, ProposalDigest string
	// Text is nil for a file that would be removed.
	Text   []byte
	Commit string
}

func (o offer) isNew() bool { return o.SuccessorID == "" && o.ProposalDigest == "" }

func (o offer) sameProposal(other offer) bool {
	return o.MemoryID == other.MemoryID && o.SuccessorID == other.SuccessorID && o.ProposalDigest == other.ProposalDigest
}

func selectOffers(ctx context.Context, q db.Querier, condition string, args ...any) ([]offer, error) {
	const columns = `path, memory_id, successor_id, proposal_digest, text, commit`
	rows, _ := q.Query(ctx, `SELECT `+columns+` FROM kb_offers WHERE `+condition+` ORDER BY id`, args...)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[offer])
}

// latestOffers returns the last offer of each path that is known to have reached the remote.
func latestOffers(ctx context.Context, q db.Querier, project string) (map[string]offer, error) {
	all, err := selectOffers(ctx, q, `project = $1 AND pushed`, project)
	latest := map[string]offer{}
	for _, o := range all {
		latest[o.Path] = o
	}
	return latest, err
}

// offersOf returns every version of a memory that the open round has offered, oldest first.
func offersOf(ctx context.Context, q db.Querier, project, memoryID string) ([]offer, error) {
	return selectOffers(ctx, q, `project = $1 AND memory_id = $2`, project, memoryID)
}

// saveOffers notes what a commit offers before it is pushed, so that a crash cannot leave unknown files on the branch.
func saveOffers(ctx context.Context, q db.Querier, project, commit string, offers []offer) error {
	const insert = `INSERT INTO kb_offers (project, path, memory_id, successor_id, proposal_digest, text, commit, pushed)
		VALUES ($1, $2, $3, $4, $5, $6, $7, false)`
	for _, o := range offers {
		if _, err := q.Exec(ctx, insert, project, o.Path, o.MemoryID, o.SuccessorID, o.ProposalDigest, o.Text, commit); err != nil {
			return fmt.Errorf("note the proposal of %s: %w", o.Path, err)
		}
	}
	return nil
}

// unconfirmedCommit returns the commit whose push has no known outcome, or "".
func unconfirmedCommit(ctx context.Context, q db.Querier, project string) (commit string, err error) {
	err = q.QueryRow(ctx, `SELECT coalesce(max(commit), '') FROM kb_offers WHERE project = $1 AND NOT pushed`, project).Scan(&commit)
	return commit, err
}

func confirmOffers(ctx context.Context, q db.Querier, project string) error {
	_, err := q.Exec(ctx, `UPDATE kb_offers SET pushed = true WHERE project = $1 AND NOT pushed`, project)
	return err
}

func discardUnconfirmedOffers(ctx context.Context, q db.Querier, project string) error {
	_, err := q.Exec(ctx, `DELETE FROM kb_offers WHERE project = $1 AND NOT pushed`, project)
	return err
}

func deleteOffers(ctx context.Context, q db.Querier, project string, paths []string) error {
	_, err := q.Exec(ctx, `DELETE FROM kb_offers WHERE project = $1 AND path = ANY ($2)`, project, paths)
	return err
}
