package kb

import (
	"context"
	"fmt"
	"strings"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer/internal/git"
)

// These bound a file's history, and together keep the reply inside one NATS message.
const (
	maxCommits   = 50
	maxDiffBytes = 20 << 10
)

func (k *Keeper) memoryFile(ctx context.Context, caller auth.Caller, id string) (schema.MemoryFile, error) {
	r, err := k.findShared(ctx, caller, id)
	if err != nil {
		return schema.MemoryFile{}, err
	}
	text, err := memories.FileText(ctx, k.env.DB, r)
	return schema.MemoryFile{Path: r.Path, Text: text}, err
}

// findShared keeps a project's repository from the other projects that are served its global memories.
func (k *Keeper) findShared(ctx context.Context, caller auth.Caller, id string) (*memories.Record, error) {
	r, err := memories.Find(ctx, k.env.DB, caller.Project, caller.UserID, id)
	if err == nil && (r.Project != caller.Project || r.Scope == schema.ScopePersonal) {
		err = apierr.NotFound("memory %s has no file in the repository of project %s", r.ID, caller.Project)
	}
	return r, err
}

func (k *Keeper) fileHistory(ctx context.Context, caller auth.Caller, id string) (schema.FileHistory, error) {
	history := schema.FileHistory{Commits: []schema.FileCommit{}}
	r, err := k.findShared(ctx, caller, id)
	if err != nil {
		return history, err
	}
	names, err := memories.FormerPaths(ctx, k.env.DB, r.ID)
	if err != nil {
		return history, err
	}
	// A proposal's words are on the remote too, which a purge must be able to say.
	offers, err := offersOf(ctx, k.env.DB, r.Project, r.ID)
	if err != nil {
		return history, err
	}
	var proposedIn []string
	for _, o := range offers {
		proposedIn = append(proposedIn, o.Commit)
	}
	return withFolder(ctx, k, r.Project, func(ctx context.Context, f *folder) (schema.FileHistory, error) {
		if !f.settings().CommitEnabled || !git.Exists(f.repo.dir) {
			return history, nil
		}
		clone := f.repo.opened()
		if clone == nil {
			if clone, err = git.Open(ctx, f.repo.dir); err != nil {
				return history, err
			}
		}
		commits, err := clone.FileHistory(ctx, append(names, r.Path), maxCommits, proposedIn...)
		if err != nil {
			return history, fmt.Errorf("read the history of %s: %w", r.Path, err)
		}
		redactor := f.env.Redactors.For(f.project)
		for _, commit := range commits {
			subject, _, _ := strings.Cut(commit.Message, "\n")
			diff := redactor.Text(commit.Diff)
			if len(diff) > maxDiffBytes {
				diff = strings.ToValidUTF8(diff[:maxDiffBytes], "") + "\n…\n"
			}
			history.Commits = append(history.Commits, schema.FileCommit{
				Commit: commit.Hash, Author: commit.Author, Time: commit.Time, Subject: redactor.Text(subject), Diff: diff,
			})
		}
		return history, nil
	})
}
