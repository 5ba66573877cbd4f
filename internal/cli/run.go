package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/client/cijob"
	"github.com/cairn/cairn/internal/domain/failure"
	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/internal/lib/envscrub"
	"github.com/cairn/cairn/internal/lib/suggest"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

// runReporter is the run command.
type runReporter struct {
	*app
	given            events.RunCompleted
	logFile, summary string
	started          time.Time
	timeout          time.Duration
}

func (a *app) runCommand() *cobra.Command {
	r := &runReporter{app: a}
	cmd := &cobra.Command{
		Use: "run [flags] -- COMMAND [ARG...]", Short: "Run a CI step and report it; on failure, show what fixed it before",
		Long:    "Run a CI step and report it; on failure, show what fixed it before.\nThe output and exit status are the command's own, also when Cairn is down.",
		Example: "  cairn run -- go test ./...\n  cairn run --log build.log --status failure --job build",
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case (len(args) == 0) == (r.logFile == ""):
				return errors.New("give either a command after --, or --log FILE")
			case r.logFile != "":
				return r.reportFile(cmd.Context())
			case r.given.Status != "":
				return errors.New("--status goes with --log: a command has its own")
			}
			return r.wrap(cmd.Context(), args)
		},
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.StringVar(&r.logFile, "log", "", "report a finished run from its log (- for standard input)")
	flags.StringVar(&r.given.Status, "status", "", "with --log: success or failure (default: failure if the log shows one)")
	flags.StringVar(&r.given.Job, "job", "", "the job; each matrix job needs its own (default: the CI job and the command)")
	flags.StringVar(&r.given.Workflow, "workflow", "", "the workflow (default: the CI system's)")
	flags.StringVar(&r.given.RunID, "run-id", "", "the run's id, which its reruns share (default: the CI system's)")
	flags.IntVar(&r.given.Attempt, "attempt", 0, "the attempt at this run (default: the CI system's)")
	flags.StringVar(&r.given.Branch, "branch", "", "the branch (default: the CI system's, or the checkout's)")
	flags.StringVar(&r.given.Commit, "commit", "", "the commit (default: the CI system's, or the checkout's)")
	flags.StringVar(&r.given.CommitMessage, "commit-message", "", "the commit's message (default: from the checkout)")
	flags.StringSliceVar(&r.given.Served, "served", nil, "ids of the memories that the change's author was shown")
	flags.TimeVar(&r.started, "time", time.Time{}, []string{time.RFC3339Nano}, "when the run started, in RFC 3339 (default: now)")
	flags.StringVar(&r.summary, "summary", os.Getenv("GITHUB_STEP_SUMMARY"), "a Markdown file to add the failure and its fixes to")
	flags.DurationVar(&r.timeout, "timeout", 10*time.Second, "how long to wait for each answer from Cairn, plus a second for each MiB of log")
	return cmd
}

func (r *runReporter) wrap(ctx context.Context, args []string) error {
	run := r.describe(ctx, strings.Join(args, " "))
	run.RunID = cmp.Or(run.RunID, "local-"+strings.ToLower(rand.Text()[:12]))
	tail := &failure.Tail{Limit: events.MaxLogBytes}
	status, interrupted, err := cijob.Step{Args: args, Stdin: r.stdin, Stdout: r.stdout, Stderr: r.stderr, Log: tail}.Run()
	if err != nil {
		fmt.Fprintf(io.MultiWriter(r.stderr, tail), "cairn: %v\n", err)
	}
	if !interrupted {
		if run.Status = events.RunSuccess; status != 0 {
			run.Status, run.Log = events.RunFailure, r.logText(tail)
		}
		// Standard output is the command's.
		if err := r.report(ctx, run, r.stderr); err != nil {
			r.note("cairn: this run was not reported: %v", err)
		}
	}
	if status != 0 {
		return exitStatus(status)
	}
	return nil
}

func (r *runReporter) reportFile(ctx context.Context) error {
	status, err := parseRunStatus(r.given.Status)
	if err != nil {
		return err
	}
	source := r.stdin
	if r.logFile != "-" {
		file, err := os.Open(r.logFile)
		if err != nil {
			return fmt.Errorf("read the log: %w", err)
		}
		defer file.Close()
		source = file
	}
	tail, err := readLogEnd(source)
	if err != nil {
		return err
	}
	run, log := r.describe(ctx, ""), r.logText(tail)
	if run.Status = status; status == "" {
		run.Status = events.RunSuccess
		if found, _ := failure.Find(strings.NewReader(log)); len(found) > 0 { // a string cannot fail to read
			run.Status = events.RunFailure
		}
	}
	if run.Status == events.RunFailure {
		run.Log = log
	}
	run.RunID = cmp.Or(run.RunID, "log-"+cloudevent.Key(run.Commit, run.Status, log)[:12]) // the same log again is the same run
	if err := r.report(ctx, run, r.stdout); err != nil {
		r.note("cairn: this run was not reported: %v", err)
		return nil
	}
	r.note("Reported run %s as a %s.", run.RunID, run.Status)
	return nil
}

// parseRunStatus also takes the words that CI systems use, and an exit status.
func parseRunStatus(given string) (string, error) {
	switch status := strings.ToLower(strings.TrimSpace(given)); {
	case status == "":
		return "", nil
	case status == "0" || status == "passed" || status == "succeeded":
		return events.RunSuccess, nil
	case status == "failed" || strings.Trim(status, "0123456789") == "":
		return events.RunFailure, nil
	default:
		return status, suggest.OneOf("--status", status, events.RunSuccess, events.RunFailure)
	}
}

// describe is called before the command runs, which may change the checkout.
func (r *runReporter) describe(ctx context.Context, command string) events.RunCompleted {
	if r.started.IsZero() {
		r.started = time.Now()
	}
	run, given := cijob.Describe(ctx, ".", r.given.Commit, os.Getenv), r.given
	if run.Job != "" && command != "" {
		run.Job += ": "
	}
	run.Job = cijob.Name(envscrub.New(os.Environ()).Text(cmp.Or(given.Job, run.Job+command)))
	run.Workflow, run.RunID, run.Attempt = cmp.Or(given.Workflow, run.Workflow), cmp.Or(given.RunID, run.RunID), cmp.Or(given.Attempt, run.Attempt)
	run.Branch, run.CommitMessage = cmp.Or(given.Branch, run.Branch), cmp.Or(given.CommitMessage, run.CommitMessage)
	run.Served, run.AgentType = given.Served, os.Getenv("CAIRN_AGENT_TYPE")
	return run
}

func (r *runReporter) report(ctx context.Context, run events.RunCompleted, out io.Writer) error {
	d := diagnosis{Failures: []schema.LogFailure{}, Known: []schema.Cue{}, Related: []schema.Cue{}}
	if found := findFailures(run.Log); len(found) > 0 {
		asking, cancel := context.WithTimeout(ctx, r.timeout)
		defer cancel()
		var err error
		d, err = r.diagnose(asking, found)
		r.addToSummary(d.summary(err == nil))
	}
	shown := *r.app
	shown.stdout = out
	_ = shown.print(d, func(w io.Writer) { // the run is reported even if nobody reads this
		if _, cues := d.advice(); len(cues) > 0 {
			fmt.Fprintln(w)
		}
		d.writeAdvice(w)
	})
	return r.send(ctx, run)
}

func (r *runReporter) addToSummary(markdown string) {
	if r.summary == "" {
		return
	}
	file, err := os.OpenFile(r.summary, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err == nil {
		_, err = file.WriteString(markdown)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		r.note("cairn: write the job summary: %v", err)
	}
}
