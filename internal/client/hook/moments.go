package hook

import (
	"context"

	"github.com/cairn/cairn/internal/client/agent"

	"github.com/cairn/cairn/internal/client/activesession"
	"github.com/cairn/cairn/internal/client/turn"
	"github.com/cairn/cairn/pkg/schema"
)

// handle does what the moment calls for. Each moment records first and asks after, so a slow server costs no turn.
func (c *call) handle(ctx context.Context) (a answer) {
	c.AwaitResponse(ctx)
	switch c.Event.Moment {
	case agent.Started:
		a = c.start(ctx)
	case agent.Prompted:
		a = c.prompt(ctx)
	case agent.AboutToRun:
		a = c.beforeCommand(ctx)
	case agent.UsedTool:
		a = c.toolUse(ctx)
	case agent.Responded:
		c.endTurn(c.Response())
	case agent.Compacting:
		c.compact()
	case agent.Ended:
		c.endTurn("")
		activesession.End(c.State, c.project, c.Session)
	}
	c.deliver(ctx)
	if c.Event.Moment == agent.Ended {
		c.noteReply(c.Server.EndSession(ctx, c.project, c.Session))
	}
	return a
}

func (c *call) start(ctx context.Context) answer {
	a := c.ask(ctx, question{briefing: true, working: true, resumed: c.Resumed()})
	if c.SubAgent == "" {
		c.note(activesession.Note(c.State, c.project, c.Session))
		c.tidy(ctx)
	}
	return a
}

func (c *call) prompt(ctx context.Context) answer {
	prompt := turn.NewPrompt(c.Prompt())
	if prompt.Digest == "" && c.Prompt() != "" {
		return c.askOrOwe(ctx, question{}) // The agent's own notification, not a person's prompt.
	}
	m := c.beginTurn(prompt)
	if c.SubAgent == "" {
		c.note(activesession.Note(c.State, c.project, c.Session))
	}
	query := c.secrets.Text(prompt.Text)
	if goal, ok := agent.GoalIn(query); ok && c.SubAgent == "" {
		c.noteReply(c.Server.SetGoal(ctx, c.project, c.Session, goal))
	}
	return c.askOrOwe(ctx, question{cues: schema.CueRequest{Query: query}, briefing: m.OwedBriefing, working: true, known: m.Working})
}

// compact serves agents that do not announce a new start after a compaction: they are told again at the next chance.
func (c *call) compact() {
	certain := c.Agent.MayNotCompact == nil || !c.Agent.MayNotCompact(c.Payload)
	c.withMemo(func(m *memo) { m.Working, m.OwedBriefing = "", m.OwedBriefing || certain })
}
