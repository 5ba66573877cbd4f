// Package doctor examines a developer's setup, from the agents' settings to the knowledge repository's remote.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/cairn/cairn/internal/client/clientstate"
	"github.com/cairn/cairn/internal/client/remote"
	"github.com/cairn/cairn/internal/client/spool"
	"github.com/cairn/cairn/internal/lib/plural"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/pkg/schema"
)

const requestTimeout = 10 * time.Second

// Level says how much a finding matters.
type Level string

// The levels.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Broken  Level = "broken"
)

// Finding is the state of one part, and what to do about it.
type Finding struct {
	Level   Level  `json:"level"`
	Subject string `json:"subject"`
	Detail  string `json:"detail"`
	Fix     string `json:"fix,omitempty"`
}

// Config says what to examine.
type Config struct {
	Server remote.Server
	State  clientstate.Dir
	// Root is the repository's, or "" outside one. Dir is the folder that an agent would be started in.
	Root, Dir, Home string
	// Project is the project's name, unless ProjectErr says why there is none.
	Project    string
	ProjectErr error
}

type exam struct {
	Config
	findings []Finding
}

// Examine checks every part that it can reach.
func Examine(ctx context.Context, config Config) []Finding {
	e := &exam{Config: config}
	reachable := e.server(ctx)
	e.spool(ctx, reachable)
	if e.ProjectErr != nil {
		e.report(Broken, "project", "Run `cairn doctor` in a repository whose project has a valid name.", "%v", e.ProjectErr)
		return e.findings
	}
	if e.State.Paused(e.Project) {
		e.report(Warning, "project", "Run `cairn resume`.", "%s is paused, so hooks do nothing", e.Project)
	} else {
		e.report(OK, "project", "", "%s", e.Project)
	}
	if reachable {
		e.repository(ctx)
		e.reflection(ctx)
	}
	if e.Root != "" {
		e.agents(ctx, reachable)
	}
	return e.findings
}

func (e *exam) report(level Level, subject, fix, format string, args ...any) {
	detail, _, _ := strings.Cut(fmt.Sprintf(format, args...), "\n  ") // An error's own advice would repeat the fix.
	e.findings = append(e.findings, Finding{level, subject, strings.Join(strings.Fields(detail), " "), fix})
}

// Do makes the exam an api.Caller whose calls have a deadline.
func (e *exam) Do(ctx context.Context, method, path string, in, out any) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return e.Server.Do(ctx, e.Project, method, path, in, out)
}

func (e *exam) server(ctx context.Context) bool {
	status, err := api.GetStatus.Call(ctx, e, nil)
	if err != nil {
		fix := "Start it with `cairn up --detach`, or check CAIRN_URL and `cairn login`."
		if problem, ok := errors.AsType[*schema.Problem](err); ok && problem.Status == http.StatusUnauthorized {
			fix = "Get a new token from an administrator, and run `cairn login` or set CAIRN_TOKEN."
		}
		if _, notJoined := errors.AsType[remote.NotJoinedError](err); notJoined {
			_, fix, _ = strings.Cut(err.Error()+".", "\n  ")
		}
		e.report(Broken, "server", fix, "%v", err)
		return false
	}
	e.report(OK, "server", "", "%s, version %s, with %s pending", e.Server.URL(), status.Version, plural.Count(status.Pending, "event"))
	if status.DeadLetters > 0 {
		e.report(Warning, "events", "See `cairn dead-letters list`, and retry them from there.", "%d could not be processed", status.DeadLetters)
	}
	if status.Model == "" {
		e.report(Warning, "model", "Wait for its download, or run `cairn fetch` on the server; HF_ENDPOINT names a mirror.", "not loaded, so search is by keyword only")
	} else {
		e.report(OK, "model", "", "%s", status.Model)
	}
	e.report(OK, "classifier", "", "%s", status.Classifier)
	return true
}

func (e *exam) spool(ctx context.Context, reachable bool) {
	var sent int
	var err error
	if reachable {
		sent, err = e.Server.SendSpool(ctx, e.State)
	}
	waiting := spool.Open(e.State, e.Server.Name())
	depth := waiting.Depth()
	switch {
	case depth.Waiting > 0 && err != nil:
		e.report(Broken, "spool", "Use a token that may write to their project.", "%s waiting: %v", plural.Count(depth.Waiting, "turn"), err)
	case depth.Waiting > 0:
		e.report(Warning, "spool", "They are sent once the server answers.", "%s waiting", plural.Count(depth.Waiting, "turn"))
	case sent > 0:
		e.report(OK, "spool", "", "empty, after sending %s", plural.Count(sent, "turn"))
	default:
		e.report(OK, "spool", "", "empty")
	}
	if depth.Refused > 0 {
		e.report(Warning, "spool", "They are kept for a week in "+waiting.Path()+".", "the server refused %s as invalid", plural.Count(depth.Refused, "turn"))
	}
	if depth.Overflowed {
		e.report(Warning, "spool", "Run `cairn import` to recover them from transcripts.", "it filled up in the last week, and turns were dropped")
	}
}

func (e *exam) repository(ctx context.Context) {
	repo, err := api.GetRepoStatus.Call(ctx, e, nil)
	if err != nil {
		e.report(Broken, "git", "Check that the token reaches this project, and see the server's log.", "%v", err)
		return
	}
	switch {
	case repo.Error != "":
		e.report(Broken, "git", "Mend that on the server, then run `cairn repo sync`. Nothing is lost meanwhile.", "%s unwritten: %s", plural.Count(repo.Unwritten, "memory"), repo.Error)
	case repo.Question != "":
		e.report(Warning, "git", "Answer it with `cairn repo resume`.", "%s", repo.Question)
	case !repo.CommitEnabled:
		e.report(OK, "git", "", "commits are off; %s in %s", plural.Count(repo.Files, "file"), repo.Dir)
	default:
		e.report(OK, "git", "", "%s in %s, %d still to be written", plural.Count(repo.Files, "file"), repo.Dir, repo.Unwritten)
	}
	if len(repo.Problems) > 0 {
		e.report(Warning, "git", "Mend them; `cairn repo status` lists them all.", "%s cannot be read, such as %s: %s", plural.Count(len(repo.Problems), "file"), repo.Problems[0].Path, repo.Problems[0].Cause)
	}
	switch r := repo.Remote; {
	case r == nil:
		e.report(OK, "push", "", "no remote is set, so the knowledge stays on the server")
	case r.PushSuspended:
		e.report(Broken, "push", "Mend that, then run `cairn repo resume`.", "suspended with %s unpushed: %s", plural.Count(r.Unpushed, "commit"), r.PushError)
	case r.PushError+r.FetchError != "":
		e.report(Warning, "push", "Check the server's access to "+r.URL+", then run `cairn repo sync`.", "%s", cmp.Or(r.PushError, r.FetchError))
	case !r.PushEnabled:
		e.report(OK, "push", "", "off; %s is only fetched", r.URL)
	default:
		e.report(OK, "push", "", "%s, with %s unpushed", r.URL, plural.Count(r.Unpushed, "commit"))
	}
}
