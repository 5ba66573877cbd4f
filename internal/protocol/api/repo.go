package api

import (
	"net/http"

	"github.com/cairn/cairn/pkg/schema"
)

// The knowledge repository.
var (
	GetRepoStatus = Route[None, schema.RepoStatus]{
		ID: "get-repo-status", Method: http.MethodGet, Path: "/repo/status",
		Summary: "Describe the knowledge repository, and what holds it up",
	}
	SyncRepo = Route[None, schema.RepoSync]{
		ID: "sync-repo", Method: http.MethodPost, Path: "/repo/sync",
		Summary: "Fetch, import people's changes, and push, now",
	}
	ResumeRepo = Route[schema.RepoResume, schema.RepoSync]{
		ID: "resume-repo", Method: http.MethodPost, Path: "/repo/resume",
		Summary: "Resume pushing, and answer the repository's open question",
	}
	VerifyRepo = Route[None, schema.RepoVerification]{
		ID: "verify-repo", Method: http.MethodPost, Path: "/repo/verify",
		Summary: "Compare every file with Postgres and with the last commit",
	}
	RebuildRepo = Route[schema.RepoRebuild, schema.RepoSync]{
		ID: "rebuild-repo", Method: http.MethodPost, Path: "/repo/rebuild",
		Summary: "Restore the project's memories from its files",
	}
	GetMemoryFile = Route[None, schema.MemoryFile]{
		ID: "get-memory-file", Method: http.MethodGet, Path: "/memories/{id}/file",
		Summary: "Get the text of a memory's file",
	}
	ListMemoryCommits = Route[None, schema.FileHistory]{
		ID: "list-memory-commits", Method: http.MethodGet, Path: "/memories/{id}/commits",
		Summary: "List the last 50 commits of a memory's file, with diffs",
	}
	RemoveMemoryFile = Route[None, schema.FileRemoval]{
		ID: "remove-memory-file", Method: http.MethodDelete, Path: "/memory/{file_path...}",
		Summary: "Remove a file from the knowledge folder, commit, and delete its votes",
	}
)
