package ops

import (
	"time"

	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/pkg/schema"
)

// repoTimeout leaves time to read a repository of several hundred thousand files.
const repoTimeout = 30 * time.Minute

// The committer's operations on a project's knowledge repository.
var (
	RepoStatus  = rpc.Op[rpc.Empty, schema.RepoStatus]{Name: "committer.repo-status"}
	RepoSync    = rpc.Op[rpc.Empty, schema.RepoSync]{Name: "committer.repo-sync", Timeout: repoTimeout}
	RepoResume  = rpc.Op[schema.RepoResume, schema.RepoSync]{Name: "committer.repo-resume", Timeout: repoTimeout}
	RepoVerify  = rpc.Op[rpc.Empty, schema.RepoVerification]{Name: "committer.repo-verify", Timeout: repoTimeout}
	RepoRebuild = rpc.Op[schema.RepoRebuild, schema.RepoSync]{Name: "committer.repo-rebuild", Timeout: repoTimeout}

	// MemoryFile and FileHistory take a memory's id, or the start of it.
	MemoryFile  = rpc.Op[string, schema.MemoryFile]{Name: "committer.memory-file"}
	FileHistory = rpc.Op[string, schema.FileHistory]{Name: "committer.file-history"}
	// RemoveFile takes a path in the repository, which may start with the repository's name.
	RemoveFile = rpc.Op[string, schema.FileRemoval]{Name: "committer.remove-file", Timeout: 5 * time.Minute}
)
