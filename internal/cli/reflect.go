package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/client/clientstate"
	"github.com/cairn/cairn/internal/client/hook"
	"github.com/cairn/cairn/internal/client/projectname"
	"github.com/cairn/cairn/internal/client/remote"
	"github.com/cairn/cairn/internal/client/runner"
	"github.com/cairn/cairn/internal/domain/reflection"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/lib/plural"
	"github.com/cairn/cairn/internal/protocol/api"
)

// pipelineWait is how long a run waits for the last turns to be classified. A busy server may never be idle.
const pipelineWait = 20 * time.Second

var errNoRunner = errors.New("no runner is set up for reflection\n" +
	"  Run `cairn init` to use Claude Code or Codex, or set CAIRN_REFLECT_COMMAND to a program that reads a request and prints the answer")

// reflectionRun is what a command's reflections came to.
type reflectionRun struct {
	Reflections  []reflection.Reflection `json:"reflections"`
	InputTokens  int                     `json:"input_tokens"`
	OutputTokens int                     `json:"output_tokens"`
	Failed       int                     `json:"failed"`
}

func (a *app) reflectCommand() *cobra.Command {
	var dryRun bool
	var undo string
	cmd := &cobra.Command{
		Use: "reflect", Short: "Have your own model write the lessons of your sessions that are due", Args: cobra.NoArgs,
		Long: "Reflect now on your sessions that have ended, been compacted or been idle for 30 minutes, within the daily cap.\n" +
			"With a runner set up, hooks do this in the background.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case cmd.Flags().Changed("undo"):
				return a.undoReflection(cmd.Context(), undo)
			case dryRun:
				return a.previewReflections(cmd.Context())
			}
			return a.reflectOnDue(cmd.Context())
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "print the requests that would be sent, up to twenty, and send nothing")
	cmd.Flags().StringVar(&undo, "undo", "", "take back all that the reflection with this `id` did")
	cmd.MarkFlagsMutuallyExclusive("dry-run", "undo")
	return cmd
}

func (a *app) reflectOnDue(ctx context.Context) error {
	settings, err := runner.LoadTyped()
	if err != nil {
		return err
	}
	if !settings.On() {
		return errNoRunner
	}
	run, err := a.withRunner(ctx, settings, func(r *runner.Runner) error {
		a.awaitPipeline(ctx, pipelineWait)
		return r.Due(ctx)
	})
	if errors.Is(err, runner.ErrDailyCap) {
		a.note("Today's cap of %d tokens is spent, so any other session waits for tomorrow. It is daily_tokens in %s.",
			settings.DailyTokens, runner.SettingsFile())
	} else if err != nil {
		return fmt.Errorf("%w\n  Nothing is lost: the session will be tried again later", err)
	}
	if err := a.print(run, run.describe); err != nil || run.Failed == 0 {
		return err
	}
	return exitStatus(1)
}

// withRunner does some work as this person's only runner, and tells them of each reflection as it ends.
func (a *app) withRunner(ctx context.Context, settings runner.Settings, work func(*runner.Runner) error) (reflectionRun, error) {
	run := reflectionRun{Reflections: []reflection.Reflection{}}
	state, err := clientstate.Default()
	if err != nil {
		return run, err
	}
	unlock, err := runner.Lock(ctx, state, func() { a.note("Waiting for another reflection to end.") })
	defer unlock() //nolint:errcheck // The lock ends with the process in any case.
	if err != nil {
		return run, err
	}
	err = work(&runner.Runner{Settings: settings, Server: a, State: state, Report: func(r reflection.Reflection) {
		run.add(r)
		a.noteReflection(r)
	}})
	return run, err
}

func (run *reflectionRun) add(r reflection.Reflection) {
	run.Reflections = append(run.Reflections, r)
	run.InputTokens += r.InputTokens
	run.OutputTokens += r.OutputTokens
	if r.State == reflection.Failed {
		run.Failed++
	}
}

func (run reflectionRun) describe(w io.Writer) {
	if len(run.Reflections) == 0 {
		fmt.Fprintln(w, "Nothing was reflected on.")
		return
	}
	counts := map[reflection.Effect]int{}
	for _, r := range run.Reflections {
		for _, change := range r.Changes {
			counts[change.Effect]++
		}
	}
	fmt.Fprintf(w, "%s: %d added, %d reinforced, %d replaced, %d retired, %d disputed. %d tokens in, %d out.\n",
		plural.Count(len(run.Reflections), "reflection"), counts[reflection.Added], counts[reflection.Reinforced],
		counts[reflection.Replaced], counts[reflection.Retired], counts[reflection.Disputed], run.InputTokens, run.OutputTokens)
	if run.Failed > 0 {
		fmt.Fprintf(w, "%d failed, and will be tried again.\n", run.Failed)
	}
}

func (a *app) noteReflection(r reflection.Reflection) {
	if r.State == reflection.Failed {
		a.note("Reflection %s on session %.12s failed: %s", r.ID, r.SessionID, r.Error)
		return
	}
	a.note("Reflection %s on session %.12s:", r.ID, r.SessionID)
	for _, change := range r.Changes {
		a.note("%s", changeLine(change))
	}
	for _, reason := range r.Dropped {
		a.note("  %-10s  %s", "dropped", reason)
	}
	if r.State == reflection.Accepted {
		a.note("  accepted, and waiting for the committer")
	} else if len(r.Changes)+len(r.Dropped) == 0 {
		a.note("  nothing to keep")
	}
}

func changeLine(change reflection.MemoryChange) string {
	return fmt.Sprintf("  %-10s  %-8.8s  %s", change.Effect, change.MemoryID, clip.Line(change.Title, 100))
}

func (a *app) previewReflections(ctx context.Context) error {
	a.awaitPipeline(ctx, pipelineWait)
	due, err := api.ClaimReflection.Call(ctx, a, reflection.ReflectionClaim{DryRun: true})
	if err != nil {
		return err
	}
	if len(due.Requests) == 0 {
		a.note("No session is due.")
	}
	if a.json {
		return a.print(due, nil)
	}
	for _, request := range due.Requests {
		a.note("==> Session %s, about %d tokens", request.SessionID, request.Tokens)
		if _, err := io.WriteString(a.stdout, printable(request.Text)); err != nil {
			return err
		}
	}
	return nil
}

func (a *app) undoReflection(ctx context.Context, id string) error {
	undone, err := api.UndoReflection.Call(ctx, a, nil, id)
	if err != nil {
		return err
	}
	return a.print(undone, func(w io.Writer) {
		fmt.Fprintf(w, "Reflection %s is undone. Taken back: %s.\n", id, plural.Count(len(undone.Changes), "change"))
		for _, change := range undone.Changes {
			fmt.Fprintln(w, changeLine(change))
		}
	})
}

// awaitPipeline gives the turns that have been sent time to be classified and stored, so that a request holds them all.
func (a *app) awaitPipeline(ctx context.Context, patience time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if c, err := a.client(); err == nil {
		_ = awaitSettled(ctx, c) // A server that is away fails the next call, which reports it.
	}
}

// backgroundReflectCommand is what a hook starts. Nobody reads its output: the server keeps each failure, for `doctor`.
func (a *app) backgroundReflectCommand() *cobra.Command {
	return &cobra.Command{
		Use: hook.ReflectorCommand, Short: "Reflect on the sessions that are due, unattended", Hidden: true, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			repo, _ := projectname.Find(".")
			settings, err := runner.LoadUnattended(repo.Root)
			if err != nil || !settings.On() {
				return err
			}
			state, err := clientstate.Default()
			if err != nil {
				return err
			}
			leave, queued, err := runner.Queue(state, a.projectFlag)
			if !queued || err != nil {
				return err
			}
			unlock, err := runner.Lock(ctx, state, func() {})
			defer unlock() //nolint:errcheck // The lock ends with the process in any case.
			if err := errors.Join(err, leave()); err != nil {
				return err
			}
			_, _ = remote.Find().SendSpool(ctx, state) // What stays behind is reflected on when it arrives.
			a.awaitPipeline(ctx, pipelineWait)
			r := &runner.Runner{Settings: settings, Server: a, State: state, Unattended: true, Checkout: repo.Root}
			return r.Due(ctx)
		},
	}
}
