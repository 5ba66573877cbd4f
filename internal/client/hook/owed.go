package hook

import (
	"context"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/client/agent"
	"github.com/cairn/cairn/pkg/schema"
)

const (
	// maxOwedSteps is how many tool calls in a row may wait for their cues. The oldest is dropped first.
	maxOwedSteps = 3
	maxOwedFiles = 20
)

// owedSteps holds what tool calls would have asked, had their events taken context.
type owedSteps struct {
	Files    []string `json:"files,omitempty"`
	Commands []string `json:"commands,omitempty"`
	Errors   []string `json:"errors,omitempty"`
	Edited   bool     `json:"edited,omitempty"`
	// Held is what the server said before a command, to an agent that hears only a refusal then.
	Held agent.Reply `json:"held,omitzero"`
}

// hold drops a reply that would make the held text too long for the agent to take beside a new one.
func (o *owedSteps) hold(reply agent.Reply) {
	if o.Held.Context == "" {
		o.Held = reply
	} else if len(o.Held.Context)+len(reply.Context) < maxContext/2 {
		o.Held.Context += "\n\n" + reply.Context
		o.Held.Notice += ", " + strings.TrimPrefix(reply.Notice, noticePrefix)
	}
}

func (o *owedSteps) add(request schema.CueRequest) {
	o.Files = keepLatest(o.Files, maxOwedFiles, request.Files...)
	o.Commands = keepLatest(o.Commands, maxOwedSteps, request.Command)
	o.Errors = keepLatest(o.Errors, maxOwedSteps, request.Error)
	o.Edited = o.Edited || request.Edited
}

func keepLatest(kept []string, limit int, added ...string) []string {
	for _, text := range added {
		if text != "" && !slices.Contains(kept, text) {
			kept = append(kept, text)
		}
	}
	return kept[max(len(kept)-limit, 0):]
}

// askOrOwe asks now if the agent will pass the answer on. Otherwise it keeps the question for the next event that does,
// because the server counts a cue as served, and does not give it to the session again.
func (c *call) askOrOwe(ctx context.Context, q question) answer {
	if !c.Event.TakesContext {
		c.withMemo(func(m *memo) { m.owe(q) })
		return answer{}
	}
	if c.Agent.AnswersLate() {
		c.withMemo(func(m *memo) { q = m.settle(q) })
	}
	return c.ask(ctx, q)
}

func (m *memo) owe(q question) {
	if q.cues.Query != "" {
		m.OwedPrompt = q.cues.Query
	}
	m.OwedSteps.add(q.cues)
}

// settle adds what is owed to a question, and forgets it.
func (m *memo) settle(q question) question {
	if m.OwedPrompt != "" || m.OwedBriefing {
		q.briefing, q.working, q.known = m.OwedBriefing, true, m.Working
	}
	if q.cues.Query == "" {
		q.cues.Query = m.OwedPrompt
	}
	steps := m.OwedSteps
	steps.add(q.cues)
	q.held = steps.Held
	q.cues.Files, q.cues.Edited = steps.Files, steps.Edited
	q.cues.Command = strings.Join(steps.Commands, "\n")
	q.cues.Error = strings.Join(steps.Errors, "\n")
	m.OwedPrompt, m.OwedSteps = "", owedSteps{}
	return q
}
