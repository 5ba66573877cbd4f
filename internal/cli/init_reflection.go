package cli

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/cairn/cairn/internal/client/agentconfig"
	"github.com/cairn/cairn/internal/client/runner"
)

// Both questions here are a person's own to answer, so --yes answers neither.

// offerRunner asks, once for each person, whether their agent may reflect on their sessions.
func (s *setup) offerRunner(ctx context.Context, agents []agentconfig.Agent) {
	settings, err := runner.Load()
	if err != nil {
		s.problem("%v", err)
		return
	}
	settings.Path = os.Getenv("PATH")
	at := slices.IndexFunc(agents, func(a agentconfig.Agent) bool {
		if a.Headless == nil {
			return false
		}
		_, missing := runner.Settings{Runner: a.Programs[0], Path: settings.Path}.Program()
		return missing == nil
	})
	if settings.Runner != "" || at < 0 || s.dryRun {
		return
	}
	agent := agents[at]
	if s.yes {
		s.say("\nReflection is off. Run `cairn init` without --yes to be asked whether %s may write your sessions' lessons.", agent.Title)
		return
	}
	s.note("\nCairn learns far better lessons if %s reads each of your sessions when it ends.", agent.Title)
	s.note("  It runs `%s` in the background, under your own log-in, on a redacted digest of your own sessions, in every project.", agent.Programs[0])
	s.note("  That uses your plan's quota, or is billed to your API key: up to 24,000 tokens a request, usually one request a")
	s.note("  session, and no new request after %d tokens in a day.", settings.DailyTokens)
	s.note("  %s", agent.Headless.Terms)
	yes, answered := s.ask(ctx, fmt.Sprintf("Let %s reflect on your sessions?", agent.Title), false)
	if !answered {
		return
	}
	settings.Runner = runner.Off
	if yes {
		settings.Runner = agent.Programs[0]
	}
	if err := settings.Save(); err != nil {
		s.problem("could not save your answer: %v", err)
		return
	}
	s.say("You can change that in %s.", runner.SettingsFile())
}

// offerPermission asks whether an agent may save a lesson without stopping to ask each time.
func (s *setup) offerPermission(ctx context.Context, agents []agentconfig.Agent) {
	for _, agent := range agents {
		change, needed := agent.AllowSaving(s.root)
		if !needed || s.yes || s.dryRun {
			continue
		}
		s.note("\nAfter a correction or a hard fix, Cairn asks %s to save the lesson with its memory_save tool.", agent.Title)
		if yes, _ := s.ask(ctx, fmt.Sprintf("Allow that tool without a prompt, in %s?", change.File), true); !yes {
			continue
		}
		s.outcome.Files = append(s.outcome.Files, changedFile{change.File, change.Action()})
		if err := change.Apply(); err != nil {
			s.problem("could not change %s: %v", change.File, err)
		}
	}
}
