package doctor

import (
	"context"
	"fmt"
	"strings"

	"github.com/cairn/cairn/internal/client/runner"
	"github.com/cairn/cairn/internal/domain/reflection"
	"github.com/cairn/cairn/internal/lib/plural"
	"github.com/cairn/cairn/internal/protocol/api"
)

// reflection reports who writes this person's lessons, how many sessions are waiting, and what it has cost today.
func (e *exam) reflection(ctx context.Context) {
	const subject = "reflection"
	settings, err := runner.LoadUnattended(e.Root)
	if err == nil && settings.On() && settings.Runner != runner.Command {
		_, err = settings.Program()
	}
	if err != nil {
		_, fix, _ := strings.Cut(err.Error()+".", "\n  ")
		e.report(Broken, subject, strings.TrimSpace("Mend "+runner.SettingsFile()+". "+fix), "%v", err)
		return
	}
	status, err := api.GetReflectionStatus.Call(ctx, e, nil)
	if err != nil {
		e.report(Warning, subject, "See the server's log.", "%v", err)
		return
	}
	backlog := fmt.Sprintf("%s due, %d waiting", plural.Count(status.Due, "session"), status.Waiting)
	switch {
	case settings.On() && status.LocalRunners:
		spent, limit := runner.SpentToday(e.State), "no cap"
		if settings.DailyTokens > 0 {
			limit = fmt.Sprint("a cap of ", settings.DailyTokens)
		}
		e.report(OK, subject, "", "by %s; %s; %d tokens today, with %s", settings.Runner, backlog, spent, limit)
	case status.ServerModel != "":
		e.report(OK, subject, "", "by the server's model, %s; %s", status.ServerModel, backlog)
	case !status.LocalRunners:
		e.report(OK, subject, "", "off: the project allows no local runner, and the server has no model")
		return
	default:
		e.report(OK, subject, "", "off, with %s; runner in %s switches it on", backlog, runner.SettingsFile())
		return
	}
	if len(status.Recent) > 0 && status.Recent[0].State == reflection.Failed {
		e.report(Warning, subject, "Mend that. `cairn reflect` then does what is due.", "the latest failed: %s", status.Recent[0].Error)
	}
	if status.GivenUp > 0 {
		e.report(Warning, subject, "Run `cairn relearn` to try again.", "%s failed too often to be retried", plural.Count(status.GivenUp, "session"))
	}
}
