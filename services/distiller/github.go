package distiller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/domain/failure"
	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/protocol/github"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/events"
)

const (
	// fetchLease is how long a replica has a workflow run to itself. If it overruns, another only repeats its work.
	fetchLease = 5 * time.Minute
	// A fetch that fails is tried again after a delay that doubles between these, until history_days have passed.
	firstRetry, slowestRetry = 5 * time.Second, 6 * time.Hour
)

func (s *Service) queueGitHubRun(ctx context.Context, caller auth.Caller, announced github.WorkflowRun) (rpc.Empty, error) {
	if !s.env.Settings.For(caller.Project).Enabled {
		return rpc.Empty{}, nil
	}
	announced.CommitMessage = s.clean(caller.Project, []byte(announced.CommitMessage))
	announced.Workflow = s.clean(caller.Project, []byte(announced.Workflow))
	announced.Title = s.clean(caller.Project, []byte(announced.Title))
	key := digest(caller.Project, announced.Repository, fmt.Sprint(announced.ID, announced.Attempt))
	const insert = `INSERT INTO github_runs (key, project, run, arrived_at, due_at) VALUES ($1, $2, $3, $4, $4) ON CONFLICT (key) DO UPDATE SET due_at = $4`
	if _, err := s.env.DB.Exec(ctx, insert, key, caller.Project, announced, s.env.Now()); err != nil {
		return rpc.Empty{}, fmt.Errorf("save a workflow run: %w", err)
	}
	loop.Signal(s.wakeFetcher)
	return rpc.Empty{}, nil
}

// fetchNext fetches the workflow run that is most overdue, and says how long to wait before the next.
func (s *Service) fetchNext(ctx context.Context) (time.Duration, error) {
	const claim = `UPDATE github_runs SET due_at = $2 WHERE key = (SELECT key FROM github_runs WHERE due_at <= $1 ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED)
		RETURNING key, project, run, failures, arrived_at`
	var key, project string
	var announced github.WorkflowRun
	var failures int
	var arrived time.Time
	now := s.env.Now()
	err := s.env.DB.QueryRow(ctx, claim, now, now.Add(fetchLease)).Scan(&key, &project, &announced, &failures, &arrived)
	if errors.Is(err, pgx.ErrNoRows) {
		var next time.Time
		err := s.env.DB.QueryRow(ctx, `SELECT coalesce(min(due_at), $1) FROM github_runs`, now.Add(s.env.tick)).Scan(&next)
		return max(next.Sub(now), 100*time.Millisecond), err
	}
	if err != nil {
		return 0, fmt.Errorf("claim a workflow run: %w", err)
	}

	err = s.fetch(ctx, project, announced, arrived)
	if err == nil || now.After(arrived.AddDate(0, 0, s.env.Settings.For(project).HistoryDays)) {
		_, err = s.env.DB.Exec(ctx, `DELETE FROM github_runs WHERE key = $1`, key)
		return 0, err
	}
	if ctx.Err() != nil { // hand it back, so that the next start need not wait for the lease
		releasing, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_, err = s.env.DB.Exec(releasing, `UPDATE github_runs SET due_at = $2 WHERE key = $1`, key, now)
		return 0, err
	}
	s.env.Logger.Warn("fetch a run from GitHub", "project", project, "run", announced.ID, "error", err)
	if limit, limited := errors.AsType[*github.RateLimitError](err); limited {
		const pauseProject = `UPDATE github_runs SET due_at = $3, error = $4 WHERE project = $2 AND (key = $1 OR due_at < $3)`
		_, err = s.env.DB.Exec(ctx, pauseProject, key, project, s.env.Now().Add(limit.Wait), limit.Error())
		return 0, err
	}
	_, err = s.env.DB.Exec(ctx, `UPDATE github_runs SET due_at = $2, failures = failures + 1, error = $3 WHERE key = $1`,
		key, s.env.Now().Add(loop.Backoff{First: firstRetry, Longest: slowestRetry}.Pause(failures)), err.Error())
	return 0, err
}

// fetch saves each job of a workflow run that has not been saved yet.
func (s *Service) fetch(ctx context.Context, project string, announced github.WorkflowRun, arrived time.Time) error {
	settings := s.env.Settings.For(project).GitHub
	client := github.Client{BaseURL: settings.APIURL, Token: settings.Token}
	jobs, err := client.Jobs(ctx, announced)
	if err != nil {
		return err
	}
	shared, err := s.describeCommit(ctx, client, project, announced)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(jobs, func(job github.Job) bool { return job.Status != events.RunSuccess }) {
		shared.MergedPR = nil // only a green run vouches for a merge
	}
	for _, job := range jobs {
		origin := bus.Origin{Project: project, Source: "/github/" + announced.Repository, ID: fmt.Sprintf("%d-%d", job.ID, announced.Attempt), Time: announced.Created, Arrived: arrived}
		if origin.Time.IsZero() || origin.Time.After(arrived) {
			origin.Time = arrived
		}
		var saved bool
		if err := s.env.DB.QueryRow(ctx, `SELECT EXISTS (SELECT FROM runs WHERE key = $1)`, origin.Key()).Scan(&saved); err != nil {
			return fmt.Errorf("look for a saved job: %w", err)
		}
		if saved {
			continue
		}
		report := shared
		report.Job, report.Status = s.clean(project, []byte(job.Name)), job.Status
		tail := &failure.Tail{Limit: events.MaxLogBytes}
		if job.Status == events.RunFailure {
			if err := client.CopyLog(ctx, tail, announced, job); err != nil && !errors.Is(err, github.ErrGone) {
				return err
			}
		}
		log, _ := tail.Bytes()
		a, err := newArrival(origin, report, writerOf(s.clean(project, log)))
		if err != nil {
			return err
		}
		if announced.Path != "" {
			a.lane = laneOf(announced.Path, report.Job, report.Branch)
			if err := joinLane(ctx, s.env.DB, origin, laneOf(announced.Title, report.Job, report.Branch), a.lane); err != nil {
				return err
			}
		}
		if err := a.save(ctx, s.env.DB); err != nil {
			return err
		}
	}
	return nil
}

// describeCommit gives what a workflow run's jobs have in common. What the token may not see is left out.
func (s *Service) describeCommit(ctx context.Context, client github.Client, project string, announced github.WorkflowRun) (report events.RunCompleted, err error) {
	report = events.RunCompleted{
		Project: project, RunID: strconv.FormatInt(announced.ID, 10), Attempt: announced.Attempt, Workflow: announced.Workflow,
		Branch: announced.Branch, Commit: announced.Commit, CommitMessage: announced.CommitMessage,
	}
	if report.FilesAdded, report.FilesChanged, err = client.Files(ctx, announced); err != nil && !errors.Is(err, github.ErrGone) {
		return report, err
	}
	if !announced.Push {
		return report, nil
	}
	pull, err := client.MergedPullRequest(ctx, announced)
	if pull != nil {
		report.MergedPR = &events.PullRequest{Number: pull.Number, Title: s.clean(project, []byte(pull.Title)), Body: s.clean(project, []byte(pull.Body))}
	}
	if errors.Is(err, github.ErrGone) {
		return report, nil
	}
	return report, err
}

// clean does for text from GitHub what ingest does for an event.
func (s *Service) clean(project string, text []byte) string {
	return s.env.Redactors.For(project).Text(strings.ReplaceAll(strings.ToValidUTF8(string(text), "\ufffd"), "\x00", ""))
}
