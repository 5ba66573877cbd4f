// Package cijob describes the CI job that a command runs in, from the CI system's variables and the checkout.
package cijob

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/cairn/cairn/internal/client/localgit"
	"github.com/cairn/cairn/pkg/events"
)

// system names the variables of one CI system. Of several names, the first that is set counts; all of job's are joined.
type system struct{ marker, run, attempt, workflow, job, branch, commit, message, defaultBranch string }

func systems() []system {
	return []system{
		{marker: "GITHUB_ACTIONS", run: "GITHUB_RUN_ID", attempt: "GITHUB_RUN_ATTEMPT", workflow: "GITHUB_WORKFLOW", job: "GITHUB_JOB RUNNER_OS",
			branch: "GITHUB_HEAD_REF GITHUB_REF_NAME", commit: "GITHUB_SHA"},
		{marker: "GITLAB_CI", run: "CI_PIPELINE_ID", job: "CI_JOB_NAME", branch: "CI_COMMIT_REF_NAME", commit: "CI_COMMIT_SHA",
			message: "CI_COMMIT_MESSAGE", defaultBranch: "CI_DEFAULT_BRANCH"},
		{marker: "CIRCLECI", run: "CIRCLE_WORKFLOW_WORKSPACE_ID CIRCLE_BUILD_NUM", job: "CIRCLE_JOB CIRCLE_NODE_INDEX", branch: "CIRCLE_BRANCH", commit: "CIRCLE_SHA1"},
		{marker: "BUILDKITE", run: "BUILDKITE_BUILD_ID", workflow: "BUILDKITE_PIPELINE_SLUG", job: "BUILDKITE_LABEL BUILDKITE_PARALLEL_JOB",
			branch: "BUILDKITE_BRANCH", commit: "BUILDKITE_COMMIT", message: "BUILDKITE_MESSAGE"},
		{marker: "JENKINS_URL", run: "BUILD_TAG", workflow: "JOB_NAME", job: "STAGE_NAME", branch: "BRANCH_NAME GIT_BRANCH", commit: "GIT_COMMIT"},
	}
}

// Describe fills in what is known of the run before it starts. It never fails: what cannot be found stays empty.
// A commit that is given is used in place of the checkout's.
func Describe(ctx context.Context, dir, commit string, getenv func(string) string) events.RunCompleted {
	var ci system
	for _, candidate := range systems() {
		if getenv(candidate.marker) != "" {
			ci = candidate
			break
		}
	}
	all := func(names string) (values []string) {
		for name := range strings.FieldsSeq(names) {
			if value := getenv(name); value != "" {
				values = append(values, value)
			}
		}
		return values
	}
	value := func(names string) string { return cmp.Or(all(names)...) }

	hub := readGitHubEvent(getenv("GITHUB_EVENT_PATH"))
	git := checkout{localgit.Repo{Dir: dir}}
	run := events.RunCompleted{
		RunID: value(ci.run), Workflow: value(ci.workflow), Job: strings.Join(all(ci.job), " "),
		Branch: cmp.Or(value(ci.branch), git.Peek(ctx, "branch", "--show-current")),
		Commit: cmp.Or(commit, hub.PullRequest.Head.SHA, value(ci.commit), git.Peek(ctx, "rev-parse", "--verify", "--quiet", "HEAD")),
	}
	run.Attempt, _ = strconv.Atoi(value(ci.attempt))
	run.CommitMessage = cmp.Or(git.message(ctx, run.Commit), value(ci.message), hub.HeadCommit.Message, hub.PullRequest.Title)
	run.FilesAdded, run.FilesChanged = git.files(ctx, hub.Before, run.Commit)

	switch pull := hub.PullRequest; {
	case pull.Merged:
		run.MergedPR = &events.PullRequest{Number: pull.Number, Title: pull.Title, Body: pull.Body}
	case run.Branch != "" && run.Branch == cmp.Or(hub.Repository.DefaultBranch, value(ci.defaultBranch)):
		run.MergedPR = mergedBy(run.CommitMessage)
	}
	if ci.marker == "" && getenv("CI") == "" && commit == "" {
		git.addUncommitted(ctx, &run)
	}
	return run
}

// Name gives a job's name as one line of bounded length. One that is cut ends in a digest of the whole,
// because matrix jobs often differ only at the end.
func Name(job string) string {
	const maxRunes = 200
	job = strings.Join(strings.Fields(job), " ")
	runes := []rune(job)
	if len(runes) <= maxRunes {
		return job
	}
	sum := sha256.Sum256([]byte(job))
	return fmt.Sprintf("%s… %x", string(runes[:maxRunes-10]), sum[:4])
}

type gitHubEvent struct {
	Before      string
	HeadCommit  struct{ Message string } `json:"head_commit"`
	PullRequest struct {
		Number      int
		Title, Body string
		Merged      bool
		// Head is the branch's own commit. GITHUB_SHA is then a trial merge, which differs from run to run.
		Head struct{ SHA string }
	} `json:"pull_request"`
	Repository struct {
		DefaultBranch string `json:"default_branch"`
	}
}

func readGitHubEvent(path string) (event gitHubEvent) {
	if data, err := os.ReadFile(path); err == nil {
		_ = json.Unmarshal(data, &event) // the checkout stands in for what cannot be read
	}
	return event
}
