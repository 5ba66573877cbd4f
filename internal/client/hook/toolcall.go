package hook

import (
	"context"
	"strings"

	"github.com/cairn/cairn/internal/client/turn"
	"github.com/cairn/cairn/internal/domain/failure"
	"github.com/cairn/cairn/pkg/schema"
)

// beforeCommand asks about a command that has yet to run. With no answer in time it says nothing, and the command runs.
func (c *call) beforeCommand(ctx context.Context) answer {
	command := c.Command(c.secrets.Text)
	if command == "" {
		return answer{}
	}
	a := c.ask(ctx, question{cues: schema.CueRequest{Command: command, BeforeCommand: true}})
	if c.Event.TakesContext || a.cues.Guarded {
		return a
	}
	// This agent hears only a refusal here, so a warning waits for the command's result.
	if reply := a.reply(); reply.Context != "" {
		c.withMemo(func(m *memo) { m.OwedSteps.hold(reply) })
	}
	return answer{}
}

// toolUse asks about a command again after it has run, for settings that have no hook before it. No cue is given twice.
func (c *call) toolUse(ctx context.Context) answer {
	step := c.Step(c.root, c.secrets.Text)
	c.step = step
	q := question{cues: schema.CueRequest{Files: step.Files, Edited: step.Edits(), Command: step.Command}}
	if step.Failed() && !c.Interrupted() || hidesFailure(step) {
		q.cues.Error = step.Output
	}
	c.withJournal(func(j *journal) error { return j.append(entry{Step: &step}) })
	return c.askOrOwe(ctx, q)
}

// hidesFailure reports whether a command printed an error, while its exit code is unknown or is that of a filter.
// Agents send standard error down the pipe when they run something that may fail, and not when they only search files.
func hidesFailure(step turn.Step) bool {
	isFiltered := strings.Contains(step.Command, "2>&1") && strings.Contains(step.Command, "|")
	return (step.ExitCode == nil || isFiltered && !step.Failed()) && failure.ShowsError(step.Output)
}
