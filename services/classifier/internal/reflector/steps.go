package reflector

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/domain/failure"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/pkg/events"
)

const (
	commandChars = 200
	errorBytes   = 500
	// These bound one turn's passages.
	maxFailures      = 8
	maxOtherCommands = 12
	// followingCommands is how many commands after a failure are shown, as one of them is usually the fix.
	followingCommands = 2
)

// browsing are the commands with which an agent reads its way around. They say nothing of how a project works.
var browsing = []string{
	"cat", "cd", "echo", "find", "grep", "head", "ls", "nl", "pwd", "rg", "sed", "sleep", "tail", "tree", "wc",
	"git diff", "git log", "git show", "git status",
}

// addSteps gives each failed command with what followed it, and then the other commands that the digest has not listed yet.
func addSteps(add func(speaker, string), steps []events.Step, listed map[string]bool) {
	commands := slices.DeleteFunc(slices.Clone(steps), func(s events.Step) bool { return s.Command == "" })
	failures := 0
	for i, step := range commands {
		command, cause := clip.Line(step.Command, commandChars), errorOf(step)
		if !hasFailed(step) || listed[command+cause] || failures == maxFailures {
			continue
		}
		failures++
		listed[command+cause] = true
		add(failed, command)
		add(output, cause)
		for _, later := range following(commands[i+1:]) {
			listed[later] = true
			add(next, later)
		}
	}

	var others []string
	for _, step := range commands {
		command := clip.Line(step.Command, commandChars/2)
		if !hasFailed(step) && !isBrowsing(command) && !listed[command] && len(others) < maxOtherCommands {
			listed[command] = true
			others = append(others, command)
		}
	}
	add(ran, strings.Join(others, "\n"))
}

// hasFailed also reads the output, because a pipe into tail or grep hides a command's exit code.
func hasFailed(step events.Step) bool {
	if step.ExitCode != nil && *step.ExitCode != 0 {
		return strings.TrimSpace(step.Output) != "" // A search that finds nothing also exits with 1.
	}
	return !isBrowsing(step.Command) && failure.ShowsError(step.Output)
}

func errorOf(step events.Step) string {
	if len(step.Output) > errorBytes && hasFailed(step) {
		if found := failure.InText(step.Output); len(found) > 0 {
			return clip.Middle(found[0].Excerpt, errorBytes)
		}
	}
	return clip.Middle(step.Output, errorBytes)
}

// following gives the next commands that did something, up to the next failure, which is shown in its own right.
func following(steps []events.Step) []string {
	var commands []string
	for _, step := range steps {
		if hasFailed(step) || len(commands) == followingCommands {
			break
		}
		if !isBrowsing(step.Command) {
			commands = append(commands, clip.Line(step.Command, commandChars))
		}
	}
	return commands
}

func isBrowsing(line string) bool {
	if strings.HasPrefix(line, "cd ") {
		if _, rest, chained := strings.Cut(line, "&&"); chained {
			line = strings.TrimSpace(rest)
		}
	}
	return slices.ContainsFunc(browsing, func(command string) bool { return strings.HasPrefix(line+" ", command+" ") })
}
