package hook

import (
	"context"
	"strings"

	"github.com/cairn/cairn/internal/client/activesession"
	"github.com/cairn/cairn/internal/client/turn"
	"github.com/cairn/cairn/internal/domain/failure"
	"github.com/cairn/cairn/pkg/schema"
)

// handle does what the moment calls for. Each moment records first and asks after, so a slow server costs no turn.
func (c *call) handle(ctx context.Context) (a answer) {
	switch c.moment {
	case started:
		a = c.start(ctx)
	case prompted:
		a = c.prompt(ctx)
	case usedTool:
		a = c.toolUse(ctx)
	case responded:
		c.endTurn(c.response())
	case compacting:
		c.compact()
	case ended:
		c.endTurn("")
		activesession.End(c.State, c.project, c.session)
	}
	c.deliver(ctx)
	if c.moment == ended {
		c.noteReply(c.Server.EndSession(ctx, c.project, c.session))
	}
	return a
}

func (c *call) start(ctx context.Context) answer {
	a := c.ask(ctx, question{briefing: true, working: true, resumed: c.text("source") == "resume"})
	if c.subAgent == "" {
		c.note(activesession.Note(c.State, c.project, c.session))
		c.tidy(ctx)
	}
	return a
}

func (c *call) prompt(ctx context.Context) answer {
	prompt := turn.NewPrompt(c.text("prompt"))
	if prompt.Text == "" && c.text("prompt") != "" {
		return answer{} // The agent's own notification, not a person's prompt.
	}
	m := c.beginTurn(prompt)
	if c.subAgent == "" {
		c.note(activesession.Note(c.State, c.project, c.session))
	}
	query := c.secrets.Text(prompt.Text)
	if goal, ok := strings.CutPrefix(query, "/goal "); ok && c.subAgent == "" {
		c.noteReply(c.Server.SetGoal(ctx, c.project, c.session, goal))
	}
	if c.agent == turn.Cursor { // It takes no context with a prompt, so the answer waits for the first tool call.
		c.withMemo(func(m *memo) { m.OwedPrompt = query })
		return answer{}
	}
	return c.ask(ctx, question{cues: schema.CueRequest{Query: query}, briefing: m.OwedBriefing, working: true, known: m.Working})
}

func (c *call) toolUse(ctx context.Context) answer {
	steps := []turn.Step{c.step(c.root, c.secrets.Text)}
	if c.agent == turn.Codex {
		c.learnExitCodes(steps)
	}
	step := steps[0]
	q := question{cues: schema.CueRequest{Files: step.Files, Command: step.Command}}
	if step.Failed() && !c.fields["is_interrupt"].Bool() || step.ExitCode == nil && failure.ShowsError(step.Output) {
		q.cues.Error = step.Output
	}
	takesContext := c.event != "afterShellExecution" && c.event != "afterFileEdit"
	c.withJournal(func(j *journal) error {
		if c.agent == turn.Cursor && takesContext {
			if m := j.memo(); m.OwedPrompt != "" || m.OwedBriefing {
				q.cues.Query, q.briefing, q.working, q.known = m.OwedPrompt, m.OwedBriefing, true, m.Working
				m.OwedPrompt = ""
				c.note(j.save(m))
			}
		}
		return j.append(entry{Step: &step})
	})
	if !takesContext {
		return answer{}
	}
	return c.ask(ctx, q)
}

// compact serves agents that do not announce a new start after a compaction: they are told again at the next chance.
func (c *call) compact() {
	if c.agent != turn.Cursor && c.agent != turn.Gemini {
		return
	}
	// Gemini CLI reports "auto" before every call to its model, whether or not it then compresses.
	certain := c.agent == turn.Cursor || c.text("trigger") != "auto"
	c.withMemo(func(m *memo) { m.Working, m.OwedBriefing = "", m.OwedBriefing || certain })
}
