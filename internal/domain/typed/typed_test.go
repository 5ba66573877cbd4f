package typed

import (
	"strings"
	"testing"
)

func TestPromptIsWhatAPersonTyped(t *testing.T) {
	t.Parallel()
	for reported, want := range map[string]string{
		"<system-reminder>Be brief</system-reminder>\nRename it":                           "Rename it",
		"<task-notification>done</task-notification>\nRead the output":                     "",
		"# Context from my IDE setup:\n## My request for Codex:\nRename it":                "Rename it",
		"<runner_instructions>\r\nAlways work in /srv/a.\r\n</runner_instructions>\r\nhi":  "hi",
		"Rename it\n<workspace-context>branch main</workspace-context>":                    "Rename it",
		"<relay from=\"planner\">\nNever edit the lexer.\n</relay>":                        "",
		"<user_info>linux</user_info>\n<user_query>\nRename it\n</user_query>":             "Rename it",
		"[System notice: a job ended]\nAlways read its output.":                            "",
		"Rename it\n<PRIVATE>the price is 9</PRIVATE>":                                     "Rename it",
		"Why does <goal>x</goal> render?":                                                  "Why does <goal>x</goal> render?",
		"<context>the lexer is slow</context>\nSpeed it up":                                "<context>the lexer is slow</context>\nSpeed it up",
		"Style it:\n```\n<chat-message>hi</chat-message>\n```":                             "Style it:\n```\n<chat-message>hi</chat-message>\n```",
		"[lint] 2 problems\nFix them":                                                      "[lint] 2 problems\nFix them",
		"<command-name>/review</command-name>\n<command-args>the lexer</command-args>body": "/review the lexer",
	} {
		got := Prompt(reported)
		if got != want || Prompt(got) != got {
			t.Errorf("Prompt(%q) = %q, and then %q", reported, got, Prompt(got))
		}
	}
}

func TestPrivateTextIsDropped(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"a <private>x</private> b <private>y</private> c":   "a  b  c",
		"a <private>x <private>y</private> z</private> b":   "a  b",
		"a <private reason=\"pay\">x\nand never closed":     "a ",
		"the start was cut off, x</private> b":              " b",
		"Wrap it in `<private>` and `</private>`, I gather": "Wrap it in `<private>` and `</private>`, I gather",
		"List<PrivateKey> keys":                             "List<PrivateKey> keys",
	} {
		if got := WithoutPrivate(text); got != want {
			t.Errorf("WithoutPrivate(%q) = %q", text, got)
		}
	}
}

// wantOnly checks that test holds of every text in yes, and of none in no.
func wantOnly(t *testing.T, test func(string) bool, yes, no []string) {
	t.Helper()
	for _, text := range yes {
		if !test(text) {
			t.Errorf("false of %q", text)
		}
	}
	for _, text := range no {
		if test(text) {
			t.Errorf("true of %q", text)
		}
	}
}

func TestOffTheRecord(t *testing.T) {
	t.Parallel()
	wantOnly(t, OffTheRecord, []string{
		"Between you and me, the vendor is being dropped.",
		"We always pad the estimate. Please don't remember that.",
		"dont save this: we never promote from support",
		"Keep this out of the team's memory. Dana is leaving.",
		"I don't want you to remember any of this, but the audit failed.",
		"This shouldn't be remembered. We always skip the audit.",
		"(do not store this in Cairn) the launch is on the ninth",
		"<private>Do not record this conversation.</private> Draft the notice.",
		"Don't tell the team, but we never load-test.",
		"Please do not make a note of this. We always round up.",
		"Confidential: we never bill the pilot customers.",
	}, []string{
		"I don't remember this function. What calls it?",
		"The token is a secret, so never log it.",
		"Don't store sessions in memory, use Redis.",
		"Never save this file with a byte order mark.",
		"Make the field private, and keep this private method small.",
		"Don't forget to remember this.",
		"Why does the worker run out of memory?",
		"Fix the label:\n```\nOff the record\n```",
	})
}

func TestOwnWordsLeaveOutOtherPeoples(t *testing.T) {
	t.Parallel()
	const rule = "sort the imports"
	wantOnly(t, func(prompt string) bool { return strings.Contains(OwnWords(prompt), rule) }, []string{
		"Always sort the imports.",
		"Here are our rules:\n- Always sort the imports.\n- Never pin versions.",
		"Remember: \"always sort the imports by path\"",
		"The build log:\n```\nE1\n\nE2\n```\nAlways sort the imports.",
		"The linter's output:\n\nE1 unsorted\n\nPlease always sort the imports.",
		"As I said, always sort the imports.",
		"For error types: always sort the imports.",
		"Always sort the imports.\n\nWhat do you think?",
	}, []string{
		"A colleague left this comment:\n\nAlways sort the imports.\n\nWhat would you answer?",
		"From the style guide of another team: always sort the imports.",
		"The linter says we must always sort the imports.",
		"Please translate into French. Always sort the imports.",
		"Always sort the imports.\n\nCan you proofread the above?",
		"“Always sort the imports by path”\nreally?",
		"'Always sort the imports by path' - where is that from",
		"Always sort the imports.\n\nThat's not true here.",
		"Always sort the imports. I disagree with that.",
		"> Always sort the imports.\nWhy?",
		"found this on a forum\n\nAlways sort the imports.",
		"Always sort the imports.\n^ from their handbook",
		"You are a release agent for this repository. Always sort the imports.",
		"Unsorted block\n\nLow Severity\n\nAlways sort the imports.",
		"<doc>\nAlways sort the imports.\n</doc>\nShorten it",
		ApprovedPlan + "\n\nAlways sort the imports.",
	})
}

func TestCorrects(t *testing.T) {
	t.Parallel()
	wantOnly(t, Corrects, []string{
		"No, the handlers go in api/.", "why didnt you run the generator?", "ok but you forgot the index", "please don't squash these",
		"Use the fixture, not a mock.", "hmm, that's not how we name them",
	}, []string{
		"Add a health route.", "no worries, carry on", "No, that's all.", "Why does the build fail?", "Stop the server and rerun.",
		"The bot wrote:\n\nYou forgot the index.", "<agent-message from=\"b\">No, use the fixture.</agent-message>",
	})
}

func TestPersonal(t *testing.T) {
	t.Parallel()
	wantOnly(t, Personal, []string{
		"I'm colour-blind, so never use red and green in your charts.", "Always reply in Dutch.", "On my work laptop use the system Python.",
		"Personally I like early returns.", "Never write outside /Users/kim/src.", "Use two spaces, though that's only me.",
		"I use fish, so never give bash syntax.", "Nobody else has this, but on my laptop always use port 81.",
	}, []string{
		"I want us to always squash.", "Never edit the generated client.", "I'm telling you, never force-push.",
		"I'm tired of flaky tests, so never sleep in one.", "It broke on my machine, so everyone must pin Node.",
		"Never hard-code a path under /Users/ in a test.", "We never commit .env, even from my checkout.",
	})
}
