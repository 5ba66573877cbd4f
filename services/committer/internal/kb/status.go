package kb

import (
	"cmp"
	"context"
	"errors"

	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer/internal/git"
)

// maxReported bounds a list of problems or differences.
const maxReported = 1000

// status waits for no lock, so that it answers while git hangs.
func (f *folder) status(ctx context.Context) (schema.RepoStatus, error) {
	status := schema.RepoStatus{Dir: f.repo.dir, BaseDir: f.base, CommitEnabled: f.settings().CommitEnabled}
	const counts = `SELECT (SELECT count(*) FROM kb_files WHERE project = $1 AND digest <> ''),
		(SELECT count(*) FROM memories WHERE project = $1 AND unwritten), coalesce(max(branch), ''), coalesce(max(head), '')
		FROM kb_folders WHERE project = $1`
	err := f.env.DB.QueryRow(ctx, counts, f.project).Scan(&status.Files, &status.Unwritten, &status.Branch, &status.Head)
	if err != nil {
		return status, err
	}
	secrets, err := filesWithSecrets(ctx, f.env.DB, f.project)
	if err != nil {
		return status, err
	}
	if f.settings().CommitEnabled {
		status.Remote, status.Question = f.repo.remoteStatus()
	}
	f.withMutex(func() {
		status.Problems = append(append([]schema.FileProblem{}, f.problems...), secrets...)
		if errors.As(f.failure, new(confirmationNeeded)) {
			status.Question = f.failure.Error()
		} else if f.failure != nil {
			status.Error = f.env.Redactors.For(f.project).Text(f.failure.Error())
		}
	})
	status.Problems = status.Problems[:min(len(status.Problems), maxReported)]
	status.Proposals, err = f.proposalStatus(ctx)
	return status, err
}

// remoteStatus is nil if there is no remote. The question is "" unless its history was rewritten.
func (r *repository) remoteStatus() (status *schema.RemoteStatus, question string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	remote := r.exchange
	remote.PushEnabled = r.pushEnabled
	remote.URL = cmp.Or(remote.URL, git.HideCredentials(r.remote))
	if remote.URL == "" {
		return nil, ""
	}
	if r.rewritten {
		question = confirmationNeeded{"the history of " + remote.URL + " was rewritten"}.Error()
	}
	return &remote, question
}
