package agent

import (
	"slices"
	"strings"
)

// goalRequest is how the goal command reaches Cairn: through a tool, so that the goal's words never pass through a shell.
const goalRequest = "Record this as the goal of the session with Cairn's set_goal tool, then confirm it in one line."

// GoalIn gives the goal that a prompt sets, with Cairn's command, its plugin's, or the agent's own /goal.
func GoalIn(prompt string) (goal string, ok bool) {
	command, goal, _ := strings.Cut(prompt, " ")
	goal = strings.TrimSpace(goal)
	switch command {
	case "/cairn-goal", "/cairn:goal":
		return goal, goal != ""
	case "/goal":
		subcommands := []string{"", "clear", "stop", "off", "reset", "none", "cancel", "pause", "resume", "edit", "status"}
		return goal, !slices.Contains(subcommands, strings.ToLower(goal))
	}
	return "", false
}
