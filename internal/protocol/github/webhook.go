// Package github reads GitHub's workflow_run webhooks, and fetches the jobs, logs and commits that they refer to.
package github

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/cairn/cairn/internal/lib/lazy"
)

// MaxPayload is the size of the largest webhook that GitHub sends.
const MaxPayload = 25 << 20

var (
	repositoryName = lazy.Regexp(`^[\w-][\w.-]*/\.?[\w-][\w.-]*$`)
	commitHash     = lazy.Regexp(`^[0-9a-f]{7,64}$`)
)

// WorkflowRun is one finished attempt at a workflow. It is stored as JSON until its jobs are fetched.
type WorkflowRun struct {
	Repository    string    `json:"repository"`
	ID            int64     `json:"id"`
	Attempt       int       `json:"attempt"`
	Workflow      string    `json:"workflow"`
	Branch        string    `json:"branch"`
	Commit        string    `json:"commit"`
	CommitMessage string    `json:"commit_message"`
	Push          bool      `json:"push"`
	Created       time.Time `json:"created"`
	// Path is the workflow's file, which identifies it. Title is the run's own name, which `run-name` can change every time.
	Path  string `json:"path,omitempty"`
	Title string `json:"title,omitempty"`
}

// Signed reports whether signature, an X-Hub-Signature-256 header, was made from body with secret.
func Signed(body []byte, signature, secret string) bool {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	return secret != "" && hmac.Equal([]byte(signature), []byte("sha256="+hex.EncodeToString(mac.Sum(nil))))
}

// ParseWebhook reads a delivery, sent as JSON or as a form. When it has nothing to learn from, ignored says why.
func ParseWebhook(event string, body []byte) (run WorkflowRun, ignored string, err error) {
	if event != "workflow_run" {
		return run, "only workflow_run events are read", nil
	}
	if bytes.HasPrefix(body, []byte("payload=")) {
		form, err := url.ParseQuery(string(body))
		if err != nil {
			return run, "", fmt.Errorf("read the webhook's form: %w", err)
		}
		body = []byte(form.Get("payload"))
	}
	type repository struct {
		FullName string `json:"full_name"`
	}
	var payload struct {
		Action     string
		Repository repository
		Workflow   struct{ Name, Path string }
		Run        struct {
			ID                            int64
			Name, Path, Event, Conclusion string
			Attempt                       int                      `json:"run_attempt"`
			Branch                        string                   `json:"head_branch"`
			Commit                        string                   `json:"head_sha"`
			Created                       time.Time                `json:"created_at"`
			HeadCommit                    struct{ Message string } `json:"head_commit"`
			HeadRepository                repository               `json:"head_repository"`
		} `json:"workflow_run"`
	}
	if err := json.Unmarshal(body, &payload); err != nil {
		return run, "", fmt.Errorf("read the webhook's JSON: %w", err)
	}
	sent, name := payload.Run, payload.Repository.FullName
	switch {
	case payload.Action != "completed":
		return run, "the run has not finished", nil
	case sent.ID <= 0 || !repositoryName.Get().MatchString(name) || !commitHash.Get().MatchString(sent.Commit):
		return run, "", errors.New("the webhook needs a valid workflow_run.id, workflow_run.head_sha and repository.full_name")
	case sent.HeadRepository.FullName != "" && !strings.EqualFold(sent.HeadRepository.FullName, name):
		return run, "runs from forks are not read, because anyone could write their logs and commit messages", nil
	case status(sent.Conclusion) == "" && sent.Conclusion != "cancelled": // some jobs of a cancelled run may have finished
		return run, "the run neither passed nor failed", nil
	}
	file, _, _ := strings.Cut(cmp.Or(sent.Path, payload.Workflow.Path), "@") // It may end in the ref that it was read from.
	return WorkflowRun{
		Repository: name, ID: sent.ID, Attempt: max(1, sent.Attempt), Branch: sent.Branch,
		Workflow: cmp.Or(payload.Workflow.Name, sent.Name), Path: file, Title: sent.Name,
		Commit: sent.Commit, CommitMessage: sent.HeadCommit.Message, Push: sent.Event == "push", Created: sent.Created,
	}, "", nil
}

// status gives "success" or "failure" for a conclusion that is one of them, else "".
func status(conclusion string) string {
	switch conclusion {
	case "success":
		return "success"
	case "failure", "timed_out":
		return "failure"
	}
	return ""
}
