package kb

import (
	"context"
	"slices"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/platform/backup"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer/internal/git"
)

// Register adds the operations on repositories, and backups. They are answered while Run is running.
func (k *Keeper) Register(server *rpc.Server) {
	handle(k, server, ops.RepoStatus, func(f *folder, ctx context.Context, _ rpc.Empty) (schema.RepoStatus, error) {
		return f.status(ctx)
	})
	handle(k, server, ops.RepoSync, func(f *folder, ctx context.Context, _ rpc.Empty) (schema.RepoSync, error) {
		return f.sync(ctx, scanOptions{})
	})
	handle(k, server, ops.RepoResume, (*folder).resume)
	handle(k, server, ops.RepoVerify, (*folder).verify)
	handle(k, server, ops.RepoRebuild, (*folder).rebuild)
	rpc.Handle(server, ops.MemoryFile, k.memoryFile)
	rpc.Handle(server, ops.FileHistory, k.fileHistory)
	rpc.Handle(server, ops.RemoveFile, k.removeFile)
	backup.Register(server, k.env, k.whileFrozen)
}

func handle[In, Out any](k *Keeper, server *rpc.Server, op rpc.Op[In, Out], work func(*folder, context.Context, In) (Out, error)) {
	rpc.Handle(server, op, func(ctx context.Context, caller auth.Caller, in In) (Out, error) {
		return withFolder(ctx, k, caller.Project, func(ctx context.Context, f *folder) (Out, error) { return work(f, ctx, in) })
	})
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
	f.repo.withMutex(func() {
		f.repo.exchange.PushFailures, f.repo.exchange.PushSuspended = 0, false
		f.repo.updatePushMetrics()
	})
	return f.sync(ctx, scanOptions{answer: request.Answer})
}

func (f *folder) rebuild(ctx context.Context, request schema.RepoRebuild) (schema.RepoSync, error) {
	err := f.repo.tree.hold(ctx, func() error {
		switch unused, err := f.unused(ctx); {
		case err != nil:
			return err
		case request.From == "" && unused:
			return apierr.NotFound("project %s has no repository at %s\n  Clone it there, or name a clone to copy", f.project, f.repo.dir)
		case request.From == "":
			return nil
		case git.Exists(f.repo.dir):
			return apierr.Conflict("project %s already has a repository at %s\n"+
				"  Leave out the clone to rebuild from that one", f.project, f.repo.dir)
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
