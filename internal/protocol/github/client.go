package github

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	pageSize       = 100
	maxPages       = 30
	maxJSON        = 32 << 20
	maxRedirects   = 5
	requestTimeout = 5 * time.Minute
)

// ErrGone means that GitHub does not have, or will not show, what was asked for.
var ErrGone = errors.New("not found, expired, or not visible to the token")

// RateLimitError means that GitHub asks for a pause.
type RateLimitError struct{ Wait time.Duration }

func (e *RateLimitError) Error() string {
	return fmt.Sprintf("GitHub's rate limit is used up for %s", e.Wait.Round(time.Second))
}

// Client calls GitHub's REST API. It builds every address itself, so a payload cannot send the token elsewhere.
type Client struct {
	BaseURL string // such as https://api.github.com
	Token   string
}

// Job is a job that passed or failed.
type Job struct {
	ID     int64
	Name   string
	Status string // "success" or "failure"
}

// PullRequest is a merged pull request.
type PullRequest struct {
	Number      int
	Title, Body string
}

// Jobs lists the jobs of a run's attempt that passed or failed.
func (c Client) Jobs(ctx context.Context, run WorkflowRun) ([]Job, error) {
	var jobs []Job
	for page, listed := 1, 0; page <= maxPages; page++ {
		var reply struct {
			Total int `json:"total_count"`
			Jobs  []struct {
				ID               int64
				Name, Conclusion string
			}
		}
		path := fmt.Sprintf("/repos/%s/actions/runs/%d/attempts/%d/jobs?per_page=%d&page=%d", run.Repository, run.ID, run.Attempt, pageSize, page)
		if err := c.getJSON(ctx, path, &reply); err != nil {
			return nil, err
		}
		for _, job := range reply.Jobs {
			if s := status(job.Conclusion); s != "" {
				jobs = append(jobs, Job{ID: job.ID, Name: job.Name, Status: s})
			}
		}
		if listed += len(reply.Jobs); len(reply.Jobs) == 0 || listed >= reply.Total {
			break
		}
	}
	return jobs, nil
}

// CopyLog writes a job's log to w.
func (c Client) CopyLog(ctx context.Context, w io.Writer, run WorkflowRun, job Job) error {
	body, err := c.call(ctx, http.MethodGet, fmt.Sprintf("/repos/%s/actions/jobs/%d/logs", run.Repository, job.ID), nil)
	if err != nil {
		return err
	}
	defer body.Close()
	if _, err := io.Copy(w, body); err != nil {
		return fmt.Errorf("download the log of job %q: %w", job.Name, err)
	}
	return nil
}

// Files gives the files that a run's commit added, and the others that it changed. GitHub lists the first 300.
func (c Client) Files(ctx context.Context, run WorkflowRun) (added, changed []string, err error) {
	var reply struct {
		Files []struct{ Filename, Status string }
	}
	if err := c.getJSON(ctx, fmt.Sprintf("/repos/%s/commits/%s", run.Repository, run.Commit), &reply); err != nil {
		return nil, nil, err
	}
	for _, file := range reply.Files {
		if file.Status == "added" {
			added = append(added, file.Filename)
		} else {
			changed = append(changed, file.Filename)
		}
	}
	return added, changed, nil
}

// MergedPullRequest gives the pull request whose merge made a run's commit, or nil.
func (c Client) MergedPullRequest(ctx context.Context, run WorkflowRun) (*PullRequest, error) {
	var reply []struct {
		PullRequest
		MergedAt    string `json:"merged_at"`
		MergeCommit string `json:"merge_commit_sha"`
	}
	if err := c.getJSON(ctx, fmt.Sprintf("/repos/%s/commits/%s/pulls", run.Repository, run.Commit), &reply); err != nil {
		return nil, err
	}
	for _, pull := range reply {
		if pull.MergedAt != "" && pull.MergeCommit == run.Commit {
			return &pull.PullRequest, nil
		}
	}
	return nil, nil
}

func (c Client) getJSON(ctx context.Context, path string, into any) error {
	return c.callJSON(ctx, http.MethodGet, path, nil, into)
}

func (c Client) callJSON(ctx context.Context, method, path string, fields map[string]string, into any) error {
	body, err := c.call(ctx, method, path, fields)
	if err != nil {
		return err
	}
	defer body.Close()
	if err := json.NewDecoder(io.LimitReader(body, maxJSON)).Decode(into); err != nil {
		return fmt.Errorf("%s %s: %w", method, path, err)
	}
	return nil
}

// call sends fields, if there are any, as a JSON object.
func (c Client) call(ctx context.Context, method, path string, fields map[string]string) (io.ReadCloser, error) {
	var sent []byte
	if fields != nil {
		sent, _ = json.Marshal(fields) // Strings always encode.
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimRight(c.BaseURL, "/")+path, bytes.NewReader(sent))
	if err != nil {
		return nil, err
	}
	if fields != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	request.Header.Set("Accept", "application/vnd.github+json")
	request.Header.Set("X-GitHub-Api-Version", "2022-11-28")
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	reply, err := (&http.Client{Timeout: requestTimeout, CheckRedirect: keepTokenHome}).Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // the address of a log holds a credential
	}
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", method, path, err)
	}
	if reply.StatusCode == http.StatusOK || reply.StatusCode == http.StatusCreated {
		return reply.Body, nil
	}
	defer reply.Body.Close()
	return nil, fmt.Errorf("%s %s: %s: %w", method, path, reply.Status, refusal(reply))
}

// keepTokenHome follows a redirect, without the token once it leaves the API's host and port.
func keepTokenHome(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return errors.New("too many redirects")
	}
	if home := via[0].URL; next.URL.Host != home.Host || next.URL.Scheme != home.Scheme {
		next.Header.Del("Authorization")
	}
	return nil
}

func refusal(reply *http.Response) error {
	code := reply.StatusCode
	said, _ := io.ReadAll(io.LimitReader(reply.Body, 4096))
	if code == http.StatusForbidden || code == http.StatusTooManyRequests {
		if seconds, err := strconv.Atoi(reply.Header.Get("Retry-After")); err == nil {
			return pause(time.Duration(seconds) * time.Second)
		}
		if reset, err := strconv.ParseInt(reply.Header.Get("X-RateLimit-Reset"), 10, 64); err == nil && reply.Header.Get("X-RateLimit-Remaining") == "0" {
			return pause(time.Until(time.Unix(reset, 0)))
		}
		if code == http.StatusTooManyRequests || strings.Contains(string(said), "rate limit") {
			return pause(time.Minute)
		}
	}
	var problem struct {
		Message string
		Errors  []struct{ Message string }
	}
	if reply.Request.Method != http.MethodGet && json.Unmarshal(said, &problem) == nil && code < http.StatusInternalServerError {
		for _, detail := range problem.Errors {
			problem.Message += ": " + detail.Message
		}
		return fmt.Errorf("%s\n  The token in github.token needs to write the repository's pull requests", problem.Message)
	}
	switch code {
	case http.StatusForbidden, http.StatusNotFound, http.StatusGone, http.StatusUnprocessableEntity:
		return ErrGone
	case http.StatusUnauthorized:
		return errors.New("check the github.token setting")
	}
	return errors.New("GitHub could not answer")
}

func pause(wait time.Duration) error {
	return &RateLimitError{Wait: min(max(wait, time.Second), time.Hour)}
}
