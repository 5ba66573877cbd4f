package turn

import (
	"strings"

	"github.com/cairn/cairn/internal/lib/clip"
)

// injectedTags wrap text that an agent or editor adds to a prompt.
var injectedTags = [...]string{
	"system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics", "task-notification", "session-start-hook",
	"user-prompt-submit-hook", "local-command-stdout", "local-command-stderr", "local-command-caveat", "bash-input",
	"bash-stdout", "bash-stderr", "tick", "goal", "teammate-message", "environment_context", "user_instructions",
	"turn_aborted", "subagent_notification", "hook_context", "hook_prompt", "user_shell_command", "skill",
}

var injectedOpenings = [...]string{
	"[Request interrupted by user", "Caveat: The messages below were generated", "Stop hook feedback:",
	"Operation stopped by hook:", "This session is being continued from a previous conversation", "# AGENTS.md instructions",
}

// Prompt is what a person typed.
type Prompt struct {
	Text string `json:"text"`
	// Digest identifies the prompt even after secrets are scrubbed from Text. It is empty when Text is.
	Digest string `json:"digest"`
}

// NewPrompt reads a prompt as an agent reports it.
func NewPrompt(reported string) Prompt {
	text := clip.Middle(Typed(reported), maxText)
	if text == "" {
		return Prompt{}
	}
	return Prompt{Text: text, Digest: digest(withoutSpace(text))}
}

// Typed returns the part of a prompt that a person typed, which may be nothing.
func Typed(prompt string) string {
	prompt = strings.TrimSpace(prompt)
	if strings.HasPrefix(prompt, "<command-") {
		name := strings.TrimPrefix(between(prompt, "command-name"), "/")
		return strings.TrimSpace("/" + name + " " + between(prompt, "command-args"))
	}
	if strings.HasPrefix(prompt, "<task-notification>") {
		return "" // Instructions to the agent follow its closing tag.
	}
	if strings.Contains(prompt, "</") {
		for _, tag := range injectedTags {
			prompt = withoutElements(prompt, tag)
		}
		prompt = strings.TrimSpace(prompt)
	}
	for _, opening := range injectedOpenings {
		if strings.HasPrefix(prompt, opening) {
			return ""
		}
	}
	// Codex's editor extension puts the open tabs first.
	if _, request, ok := strings.Cut(prompt, "\n## My request for Codex:"); ok && strings.HasPrefix(prompt, "# ") {
		return strings.TrimSpace(request)
	}
	return prompt
}

func between(text, tag string) string {
	_, rest, _ := strings.Cut(text, "<"+tag+">")
	inside, _, _ := strings.Cut(rest, "</"+tag+">")
	return strings.TrimSpace(inside)
}

// withoutElements removes each element that opens a line. One in mid-sentence is a person writing about it.
func withoutElements(text, tag string) string {
	var kept strings.Builder
	for {
		before, rest, found := strings.Cut(text, "<"+tag)
		if !found || rest == "" {
			break
		}
		opensLine := before == "" || strings.HasSuffix(before, "\n") || strings.HasSuffix(before, ">")
		if !opensLine || rest[0] != '>' && rest[0] != ' ' {
			kept.WriteString(before + "<" + tag)
			text = rest
			continue
		}
		_, after, closed := strings.Cut(rest, "</"+tag+">")
		if !closed {
			break
		}
		kept.WriteString(before)
		text = after
	}
	return kept.String() + text
}
