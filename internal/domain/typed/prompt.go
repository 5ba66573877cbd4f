// Package typed separates what a person typed from what came with it, and reads their words for what they say about
// privacy, about the speaker and about the agent's work. It needs no model, and does nothing until it is called.
package typed

import (
	"slices"
	"strings"
)

// agentTags wrap text that a coding agent or an editor adds to a prompt. Identity depends on this list: do not change it.
var agentTags = [...]string{
	"system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics", "task-notification", "session-start-hook",
	"user-prompt-submit-hook", "local-command-stdout", "local-command-stderr", "local-command-caveat", "bash-input",
	"bash-stdout", "bash-stderr", "tick", "goal", "teammate-message", "environment_context", "user_instructions",
	"turn_aborted", "subagent_notification", "hook_context", "hook_prompt", "user_shell_command", "skill",
}

// agentOpenings begin the messages that a coding agent sends itself. Identity depends on this list: do not change it.
var agentOpenings = [...]string{
	"[Request interrupted by user", "Caveat: The messages below were generated", "Stop hook feedback:",
	"Operation stopped by hook:", "This session is being continued from a previous conversation", "# AGENTS.md instructions",
}

// noticeOpenings begin further messages that nobody typed.
var noticeOpenings = [...]string{"Tool loaded.", "Base directory for this skill:", "Continue from where you left off."}

// harnessWords, in a tag's name, mark it as a harness's or another agent's. Every harness invents its own names.
var harnessWords = [...]string{
	"system", "instruction", "instructions", "preamble", "harness", "reminder", "notification", "notice", "message", "agent",
	"subagent", "teammate", "orchestrator", "hook", "session", "context", "environment", "workspace", "ide", "attached", "info",
	"additional", "injected", "automated", "scheduled", "metadata", "memory", "memories",
}

// requestTags are how a harness marks the part that the person did type.
var requestTags = [...]string{"user_query", "user_request", "user_prompt", "user_message", "user_input", "user-message"}

// Prompt returns the part of a reported prompt that a person typed and did not mark as private. It may be nothing.
func Prompt(reported string) string {
	text := Identity(WithoutPrivate(reported))
	if slices.ContainsFunc(noticeOpenings[:], func(opening string) bool { return strings.HasPrefix(text, opening) }) {
		return ""
	}
	text = replaceElements(text, func(e element) string {
		switch {
		case slices.Contains(requestTags[:], e.name):
			return e.inside
		case e.isHarness():
			return ""
		}
		return e.whole
	})
	return strings.TrimSpace(beforeNotice(text))
}

// Identity returns the text by which a turn is known. It is Prompt's first step, and may still hold a preamble or
// private text, so it is only ever hashed. If its result changed, a transcript that was imported before would count twice.
func Identity(reported string) string {
	prompt := strings.TrimSpace(reported)
	if strings.HasPrefix(prompt, "<command-") {
		name := strings.TrimPrefix(between(prompt, "command-name"), "/")
		return strings.TrimSpace("/" + name + " " + between(prompt, "command-args"))
	}
	if strings.HasPrefix(prompt, "<task-notification>") {
		return "" // Instructions to the agent follow its closing tag.
	}
	if strings.Contains(prompt, "</") {
		for _, tag := range agentTags {
			prompt = withoutTag(prompt, tag)
		}
		prompt = strings.TrimSpace(prompt)
	}
	for _, opening := range agentOpenings {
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

// withoutTag removes each element of that name that opens a line. One in mid-sentence is a person writing about it.
func withoutTag(text, tag string) string {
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

// noticeLabels are what a harness writes in square brackets above a notice.
var noticeLabels = phrases{
	"^system $", "system notification", "system message", "system notice", "system note", "system reminder", "system instruction",
	"not user input", "not from the user", "^automated", "^notification $", "^message from", "^scheduled task",
}

// beforeNotice cuts text at a line such as "[SYSTEM NOTIFICATION]". Nothing marks where such a notice ends.
func beforeNotice(text string) string {
	start := 0
	for line := range strings.Lines(text) {
		if label, _, closed := strings.Cut(line, "]"); closed && line[0] == '[' && noticeLabels.in(wordsOf(label)) {
			return text[:start]
		}
		start += len(line)
	}
	return text
}
