package client

import (
	"context"
	"strings"

	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/pkg/schema"
)

// RepoStatus describes the project's knowledge repository, and whatever holds it up.
func (c *Client) RepoStatus(ctx context.Context) (schema.RepoStatus, error) {
	return api.GetRepoStatus.Call(ctx, c.http, nil)
}

// SyncRepo fetches, imports people's changes and pushes, and returns when done. Git's failures show in the reply's Status.
func (c *Client) SyncRepo(ctx context.Context) (schema.RepoSync, error) {
	return api.SyncRepo.Call(ctx, c.http, nil)
}

// ResumeRepo lifts a suspension of pushing, and syncs. While the status has a Question, the request must answer it.
func (c *Client) ResumeRepo(ctx context.Context, request schema.RepoResume) (schema.RepoSync, error) {
	return api.ResumeRepo.Call(ctx, c.http, request)
}

// VerifyRepo compares every file with Postgres and with the last commit.
func (c *Client) VerifyRepo(ctx context.Context) (schema.RepoVerification, error) {
	return api.VerifyRepo.Call(ctx, c.http, nil)
}

// RebuildRepo restores the project's memories from its files.
func (c *Client) RebuildRepo(ctx context.Context, request schema.RepoRebuild) (schema.RepoSync, error) {
	return api.RebuildRepo.Call(ctx, c.http, request)
}

// MemoryFile returns the text of a memory's file.
func (c *Client) MemoryFile(ctx context.Context, id string) (schema.MemoryFile, error) {
	return api.GetMemoryFile.Call(ctx, c.http, nil, id)
}

// MemoryCommits returns the last 50 commits that changed a memory's file, with their diffs.
func (c *Client) MemoryCommits(ctx context.Context, id string) (schema.FileHistory, error) {
	return api.ListMemoryCommits.Call(ctx, c.http, nil, id)
}

// RemoveFile removes a file from the knowledge folder, commits, and deletes its memory's votes.
// The path is a memory's Path or a vote's FilePath. It needs the permission memory_feedback:review.
func (c *Client) RemoveFile(ctx context.Context, path string) (schema.FileRemoval, error) {
	return api.RemoveMemoryFile.Call(ctx, c.http, nil, strings.Split(path, "/")...)
}
