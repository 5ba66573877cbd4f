package schema

import "time"

// RepoStatus describes a project's knowledge repository.
type RepoStatus struct {
	// Dir is the repository's folder on the server, and BaseDir the project's folder inside it.
	Dir           string `json:"dir"`
	BaseDir       string `json:"base_dir"`
	CommitEnabled bool   `json:"commit_enabled"`
	Branch        string `json:"branch"`
	Head          string `json:"head"`
	// Files counts the memories that have a file, and Unwritten those whose latest change is not yet committed.
	Files     int `json:"files"`
	Unwritten int `json:"unwritten"`
	// Error says why writing is delayed.
	Error string `json:"error,omitempty"`
	// Question is a change that Cairn will not follow until an administrator answers it.
	Question string `json:"question,omitempty"`
	// Problems lists the files that are left alone until a person mends them, 1,000 at most.
	Problems []FileProblem `json:"problems"`
	// Remote is nil if the repository has none.
	Remote *RemoteStatus `json:"remote,omitempty"`
	// Proposals is nil unless review_mode is pull_request.
	Proposals *ProposalStatus `json:"proposals,omitempty"`
}

// ProposalStatus describes the branch on which a project's proposals collect.
type ProposalStatus struct {
	// Branch is empty while nothing is proposed. PullRequest is its pull request's address, if Cairn opened one.
	Branch      string `json:"branch,omitempty"`
	PullRequest string `json:"pull_request,omitempty"`
	// Error says why the branch or the pull request is not up to date.
	Error string `json:"error,omitempty"`
}

// RemoteStatus describes the exchange with a repository's remote.
type RemoteStatus struct {
	// URL is shown without credentials.
	URL         string `json:"url"`
	PushEnabled bool   `json:"push_enabled"`
	// Unpushed counts commits.
	Unpushed int `json:"unpushed"`
	// PushFailures counts the attempts that have failed in a row. Too many suspend pushing.
	PushFailures  int        `json:"push_failures"`
	PushSuspended bool       `json:"push_suspended"`
	PushError     string     `json:"push_error,omitempty"`
	FetchError    string     `json:"fetch_error,omitempty"`
	FetchedAt     *time.Time `json:"fetched_at,omitempty"`
}

// FileProblem says what is wrong with one file or memory.
type FileProblem struct {
	Path     string `json:"path"`
	MemoryID string `json:"memory_id,omitempty"`
	Cause    string `json:"cause"`
}

// RepoSync says what one look at people's changes found.
type RepoSync struct {
	Added   int `json:"added"`
	Changed int `json:"changed"`
	Renamed int `json:"renamed"`
	Removed int `json:"removed"`
	// FilesRead counts the files that had to be opened.
	FilesRead int        `json:"files_read"`
	Status    RepoStatus `json:"status"`
}

// The answers to a RepoStatus.Question.
const (
	// AnswerAccept follows the repository: memories whose files are gone are deleted, and can be restored.
	AnswerAccept = "accept"
	// AnswerKeep follows the repository too, but keeps those memories and writes their files again.
	AnswerKeep = "keep"
)

// RepoResume lifts a suspension of pushing, and answers the open question if there is one.
type RepoResume struct {
	Answer string `json:"answer,omitempty" enum:"accept,keep"`
}

// RepoRebuild restores a project's memories from its files.
type RepoRebuild struct {
	// From is a URL or a folder on the server to clone, if the project's repository is not there yet.
	From string `json:"from,omitempty"`
}

// RepoVerification is the result of comparing every file with Postgres and with git's last commit.
type RepoVerification struct {
	OK       bool `json:"ok"`
	Memories int  `json:"memories"`
	Files    int  `json:"files"`
	// Differences lists the first 1,000 of DifferenceCount.
	Differences     []FileProblem `json:"differences"`
	DifferenceCount int           `json:"difference_count"`
}

// MemoryFile is the text of a memory's file, as Cairn last wrote or read it.
type MemoryFile struct {
	Path string `json:"path"`
	Text string `json:"text"`
}

// FileCommit is one commit that changed a memory's file.
type FileCommit struct {
	Commit  string    `json:"commit"`
	Author  string    `json:"author"`
	Time    time.Time `json:"time"`
	Subject string    `json:"subject"`
	// Diff is in the unified format, and covers this file alone.
	Diff string `json:"diff"`
}

// FileHistory lists the commits that changed a memory's file, newest first.
type FileHistory struct {
	Commits []FileCommit `json:"commits"`
}

// FileRemoval reports a file that was removed for good. MemoryID is empty if it held no memory.
type FileRemoval struct {
	Path     string `json:"path"`
	MemoryID string `json:"memory_id"`
	Commit   string `json:"commit"`
}
