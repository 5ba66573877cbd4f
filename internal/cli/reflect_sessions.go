package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/cairn/cairn/internal/client/importer"
	"github.com/cairn/cairn/internal/client/runner"
	"github.com/cairn/cairn/internal/client/turn"
	"github.com/cairn/cairn/internal/domain/reflection"
	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/internal/lib/plural"
	"github.com/cairn/cairn/internal/protocol/api"
)

// This file reflects on many past sessions at once, for `import --reflect` and `relearn`.

const (
	// importWait is how long the classifier may take over an import before reflection starts all the same.
	importWait   = time.Hour
	serverPolled = 3 * time.Second
)

// pastReflector is whoever will answer: the person's runner or, without one, the server's model.
type pastReflector struct {
	*app
	settings    runner.Settings
	serverModel string
}

// findReflector returns errNoRunner if there is neither.
func (a *app) findReflector(ctx context.Context) (pastReflector, error) {
	settings, err := runner.LoadTyped()
	if err != nil {
		return pastReflector{}, err
	}
	status, err := api.GetReflectionStatus.Call(ctx, a, nil)
	switch {
	case err != nil:
		return pastReflector{}, err
	case settings.On() && status.LocalRunners:
		return pastReflector{app: a, settings: settings}, nil
	case status.ServerModel != "":
		return pastReflector{app: a, serverModel: status.ServerModel}, nil
	case !status.LocalRunners:
		return pastReflector{}, fmt.Errorf("this project does not allow local runners, and the server has no model: %w", errForbiddenRunner)
	}
	return pastReflector{}, errNoRunner
}

var errForbiddenRunner = errors.New("see local_runners and llm.provider in the server's settings")

// plan lists what is left to do of some sessions, oldest first. With no ids, it takes all of the person's.
func (p pastReflector) plan(ctx context.Context, sessionIDs []string, dryRun bool) ([]reflection.PlannedSession, error) {
	selections := []reflection.SessionSelection{{All: true, DryRun: dryRun}}
	if sessionIDs != nil {
		selections = nil
		for ids := range slices.Chunk(sessionIDs, reflection.MaxSessions) {
			selections = append(selections, reflection.SessionSelection{SessionIDs: ids, DryRun: dryRun})
		}
	}
	var sessions []reflection.PlannedSession
	for _, selection := range selections {
		plan, err := api.PlanReflections.Call(ctx, p, selection)
		if err != nil {
			return nil, err
		}
		sessions = append(sessions, plan.Sessions...)
		if selection.All && len(plan.Sessions) == reflection.MaxSessions && !dryRun {
			p.note("One run takes the oldest %d sessions. Run the command again for the rest.", reflection.MaxSessions)
		}
	}
	slices.SortStableFunc(sessions, func(a, b reflection.PlannedSession) int { return a.Time.Compare(b.Time) })
	return sessions, nil
}

func (p pastReflector) estimate(sessions []reflection.PlannedSession) string {
	requests, tokens := 0, 0
	for _, session := range sessions {
		requests += session.Requests
		tokens += session.Tokens
	}
	by := "your runner (" + p.settings.Runner + "), outside the daily cap"
	if p.serverModel != "" {
		by = "the server's model (" + p.serverModel + ")"
	}
	return fmt.Sprintf("%s to reflect on: %s of about %d tokens in all, sent to %s.",
		plural.Count(len(sessions), "session"), plural.Count(requests, "request"), tokens, by)
}

// reflectOn returns when every one of the sessions has been tried. Those that are done are left out of a later run.
func (p pastReflector) reflectOn(ctx context.Context, sessionIDs []string) (run reflectionRun, err error) {
	p.awaitPipeline(ctx, importWait)
	sessions, err := p.plan(ctx, sessionIDs, false)
	if err != nil {
		return run, err
	}
	p.note("%s", p.estimate(sessions))
	if p.serverModel != "" {
		run.Reflections = []reflection.Reflection{}
		err = p.awaitServer(ctx, sessionIDs, len(sessions))
	} else {
		run, err = p.withRunner(ctx, p.settings, func(r *runner.Runner) error {
			for i, session := range sessions {
				p.note("[%d/%d] Session of %s", i+1, len(sessions), session.Time.Local().Format(time.DateOnly))
				if err := r.Session(ctx, session.SessionID); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err != nil {
		return run, fmt.Errorf("%w\n  Run the command again to go on: no session is reflected on twice", err)
	}
	return run, nil
}

// awaitServer follows the server's progress until it has done the sessions, or has put the rest off.
func (p pastReflector) awaitServer(ctx context.Context, sessionIDs []string, total int) error {
	for left := total; left > 0; {
		if !loop.Sleep(ctx, serverPolled) {
			return ctx.Err()
		}
		status, err := api.GetReflectionStatus.Call(ctx, p, nil)
		if err != nil {
			return err
		}
		sessions, err := p.plan(ctx, sessionIDs, true)
		if err != nil {
			return err
		}
		if len(sessions) < left {
			left = len(sessions)
			p.note("[%d/%d] done", total-left, total)
		}
		atWork := slices.ContainsFunc(status.Recent, func(r reflection.Reflection) bool { return r.State == reflection.Open })
		failed := slices.IndexFunc(status.Recent, func(r reflection.Reflection) bool { return r.State == reflection.Failed })
		if left > 0 && status.Due == 0 && !atWork && failed >= 0 {
			return fmt.Errorf("the server's model failed on %s: %s", plural.Count(left, "session"), status.Recent[failed].Error)
		}
	}
	p.awaitPipeline(ctx, pipelineWait)
	return nil
}

// importAndReflect finds out who will reflect before it sends anything.
func (a *app) importAndReflect(ctx context.Context, files []importer.File) error {
	reflector, err := a.findReflector(ctx)
	if err != nil {
		return err
	}
	sessionIDs, seen := []string{}, map[string]bool{}
	report, err := a.runImport(ctx, importer.Config{OnTurn: func(_ importer.File, t turn.Turn) {
		if !seen[t.Session] {
			seen[t.Session] = true
			sessionIDs = append(sessionIDs, t.Session)
		}
	}}, files, false)
	if err != nil {
		return err
	}
	run, err := reflector.reflectOn(ctx, sessionIDs)
	if err != nil {
		return err
	}
	outcome := struct {
		importer.Report
		Reflection reflectionRun `json:"reflection"`
	}{report, run}
	err = a.print(outcome, func(w io.Writer) {
		describeImport(w, report, false)
		reflector.describe(w, run)
	})
	if err == nil && len(report.Problems)+run.Failed > 0 {
		return exitStatus(1)
	}
	return err
}

func (p pastReflector) describe(w io.Writer, run reflectionRun) {
	if p.serverModel != "" {
		fmt.Fprintln(w, "The server's model has reflected on the sessions.")
		return
	}
	run.describe(w)
}
