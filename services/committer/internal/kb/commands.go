package kb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/platform/backup"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer/internal/git"
)

const (
	// maxReported bounds a list of problems or differences.
	maxReported = 1000
	// maxCommits bounds a file's history. With maxDiffBytes it keeps the reply inside one NATS message.
	maxCommits   = 50
	maxDiffBytes = 20 << 10
)

// Register adds the operations on repositories, and backups. They are answered while Run is running.
func (k *Keeper) Register(server *rpc.Server) {
	handle(k, server, ops.RepoStatus, func(f *folder, ctx context.Context, _ rpc.Empty) (schema.RepoStatus, error) { return f.status(ctx) })
	handle(k, server, ops.RepoSync, func(f *folder, ctx context.Context, _ rpc.Empty) (schema.RepoSync, error) {
		return f.sync(ctx, scanOptions{})
	})
	handle(k, server, ops.RepoResume, (*folder).resume)
	handle(k, server, ops.RepoVerify, (*folder).verify)
	handle(k, server, ops.RepoRebuild, (*folder).rebuild)
	rpc.Handle(server, ops.MemoryFile, k.memoryFile)
	rpc.Handle(server, ops.FileHistory, k.fileHistory)
	rpc.Handle(server, ops.RemoveFile, k.removeFile)
	backup.Register(server, k.env, k.still)
}

func handle[In, Out any](k *Keeper, server *rpc.Server, op rpc.Op[In, Out], work func(*folder, context.Context, In) (Out, error)) {
	rpc.Handle(server, op, func(ctx context.Context, caller auth.Caller, in In) (Out, error) {
		return within(ctx, k, caller.Project, func(ctx context.Context, f *folder) (Out, error) { return work(f, ctx, in) })
	})
}

// status waits for no lock, so that it answers while git hangs.
func (f *folder) status(ctx context.Context) (schema.RepoStatus, error) {
	status := schema.RepoStatus{Dir: f.repo.dir, BaseDir: f.base, CommitEnabled: f.settings.CommitEnabled}
	const counts = `SELECT (SELECT count(*) FROM kb_files WHERE project = $1 AND digest <> ''),
		(SELECT count(*) FROM memories WHERE project = $1 AND unwritten), coalesce(max(branch), ''), coalesce(max(head), '')
		FROM kb_folders WHERE project = $1`
	if err := f.env.DB.QueryRow(ctx, counts, f.project).Scan(&status.Files, &status.Unwritten, &status.Branch, &status.Head); err != nil {
		return status, err
	}
	rows, _ := f.env.DB.Query(ctx, `SELECT path, memory_id, 'it seems to hold a secret, which is in git but is not served; remove and revoke it'
		FROM kb_files WHERE project = $1 AND redacted ORDER BY path LIMIT $2`, f.project, maxReported)
	secrets, err := pgx.CollectRows(rows, pgx.RowToStructByPos[schema.FileProblem])
	if err != nil {
		return status, err
	}
	f.repo.locked(func() {
		if remote := f.repo.exchange; f.settings.CommitEnabled && (remote.URL != "" || f.repo.remote != "") {
			if remote.PushEnabled = f.repo.pushEnabled; remote.URL == "" {
				remote.URL = git.HideCredentials(f.repo.remote)
			}
			if status.Remote = &remote; f.repo.rewritten {
				status.Question = question{"the history of " + remote.URL + " was rewritten"}.Error()
			}
		}
	})
	f.locked(func() {
		status.Problems = append(append([]schema.FileProblem{}, f.problems...), secrets...)
		if errors.As(f.failure, new(question)) {
			status.Question = f.failure.Error()
		} else if f.failure != nil {
			status.Error = f.env.Redactors.For(f.project).Text(f.failure.Error())
		}
	})
	status.Problems = status.Problems[:min(len(status.Problems), maxReported)]
	status.Proposals, err = f.proposalStatus(ctx)
	return status, err
}

// sync writes what is waiting, exchanges changes, and writes what those brought about. What fails shows in the status.
func (f *folder) sync(ctx context.Context, options scanOptions) (schema.RepoSync, error) {
	found, err := f.repo.sync(ctx, options)
	if err != nil {
		return schema.RepoSync{}, err
	}
	_, _ = f.flush(ctx)
	if err := f.repo.pushNow(ctx, found); err != nil {
		return schema.RepoSync{}, err
	}
	result := found[f.project]
	result.Status, err = f.status(ctx)
	return result, err
}

func (f *folder) resume(ctx context.Context, request schema.RepoResume) (schema.RepoSync, error) {
	status, err := f.status(ctx)
	switch {
	case err != nil:
		return schema.RepoSync{}, err
	case !slices.Contains([]string{"", schema.AnswerAccept, schema.AnswerKeep}, request.Answer):
		return schema.RepoSync{}, apierr.Invalid("the answer must be %s or %s", schema.AnswerAccept, schema.AnswerKeep)
	case status.Question != "" && request.Answer == "":
		return schema.RepoSync{}, apierr.Conflict("%s", status.Question)
	case status.Question == "":
		request.Answer = "" // it must not pass for the answer to a change that nobody has seen yet
	}
	f.repo.locked(func() {
		f.repo.exchange.PushFailures, f.repo.exchange.PushSuspended = 0, false
		f.repo.updatePushMetrics()
	})
	return f.sync(ctx, scanOptions{answer: request.Answer})
}

func (f *folder) rebuild(ctx context.Context, request schema.RepoRebuild) (schema.RepoSync, error) {
	err := f.repo.tree.hold(ctx, func() error {
		switch idle, err := f.idle(ctx); {
		case err != nil:
			return err
		case request.From == "" && idle:
			return apierr.NotFound("project %s has no repository at %s\n  Clone it there, or name a clone to copy", f.project, f.repo.dir)
		case request.From == "":
			return nil
		case git.Exists(f.repo.dir):
			return apierr.Conflict("project %s already has a repository at %s\n  Leave out the clone to rebuild from that one", f.project, f.repo.dir)
		}
		if err := git.Copy(ctx, request.From, f.repo.dir); err != nil {
			return apierr.Invalid("%v", err)
		}
		return nil
	})
	if err != nil {
		return schema.RepoSync{}, err
	}
	return f.sync(ctx, scanOptions{rebuild: true})
}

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
	rows, _ := k.env.DB.Query(ctx, `SELECT moved_from FROM audit WHERE memory_id = $1 AND moved_from <> ''`, r.ID)
	names, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return history, err
	}
	return within(ctx, k, r.Project, func(ctx context.Context, f *folder) (schema.FileHistory, error) {
		if !f.settings.CommitEnabled || !git.Exists(f.repo.dir) {
			return history, nil
		}
		clone := f.repo.opened()
		if clone == nil {
			if clone, err = git.Open(ctx, f.repo.dir); err != nil {
				return history, err
			}
		}
		commits, err := clone.FileHistory(ctx, append(names, r.Path), maxCommits)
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
