package hook

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/cairn/cairn/internal/client/agent"

	"github.com/cairn/cairn/internal/client/clientstate"
	"github.com/cairn/cairn/internal/domain/injected"
	"github.com/cairn/cairn/pkg/schema"
)

const (
	// maxContext is under Claude Code's 10,000 characters, past which the model sees only a preview.
	maxContext   = 9800
	maxCueTokens = 1200
	shortID      = 8
)

// A question says what to ask the server.
type question struct {
	briefing, resumed bool
	// cues are asked for if it holds a query, files, a command or an error.
	cues schema.CueRequest
	// working asks for working memory, unless its digest is still known.
	working bool
	known   string
}

// An answer is what the agent is told.
type answer struct {
	working  schema.WorkingMemory
	briefing schema.Briefing
	cues     schema.CueReply
}

// ask makes its requests side by side, and answers with whatever came in time.
func (c *call) ask(ctx context.Context, q question) (a answer) {
	// A sub-agent has a context of its own, so what its coordinator was shown is new to it.
	audience := strings.TrimSuffix(c.Session+"/"+c.SubAgent, "/")
	wantsCues := q.cues.Query+q.cues.Command+q.cues.Error != "" || len(q.cues.Files) > 0
	var loaded []string
	if q.briefing || wantsCues {
		loaded = c.Agent.LoadedRules(c.root, c.Dir, q.cues.Files)
	}
	var workingErr, briefingErr, cuesErr error
	var group sync.WaitGroup
	if q.working {
		group.Go(func() { a.working, workingErr = c.Server.WorkingMemory(ctx, c.project, c.Session, q.resumed) })
	}
	if q.briefing { // Before the cues, because it resets what the session has been shown.
		a.briefing, briefingErr = c.Server.Briefing(ctx, c.project, schema.BriefingRequest{SessionID: audience, AgentType: c.agentType, AgentTypeDetected: true, LoadedFiles: loaded})
	}
	if wantsCues {
		q.cues.SessionID, q.cues.AgentType, q.cues.LoadedFiles, q.cues.MaxTokens = audience, c.agentType, loaded, maxCueTokens
		q.cues.AgentTypeDetected = true
		a.cues, cuesErr = c.Server.Cues(ctx, c.project, q.cues)
	}
	group.Wait()
	for _, err := range [...]error{workingErr, briefingErr, cuesErr} {
		c.noteReply(err)
	}
	digest := clientstate.Key(a.working.Text)
	if digest == q.known {
		a.working.Text = ""
	}
	if a.working.Text != "" {
		a.working.Text = injected.Wrap(a.working.Text)
	}
	a.fit()
	if a.working.Text != "" || q.briefing {
		c.withMemo(func(m *memo) { m.Working, m.OwedBriefing = digest, m.OwedBriefing && !q.briefing || briefingErr != nil })
	}
	if served := a.ids(); len(served) > 0 {
		c.withJournal(func(j *journal) error { return j.append(entry{Served: served}) })
	}
	return a
}

// fit drops whole parts, never working memory, until the agent will take the rest.
func (a *answer) fit() {
	if utf8.RuneCountInString(a.context()) > maxContext {
		a.briefing = schema.Briefing{}
	}
	if utf8.RuneCountInString(a.context()) > maxContext {
		a.cues = schema.CueReply{}
	}
}

func (a answer) context() string {
	return strings.Join(slices.DeleteFunc([]string{a.working.Text, a.briefing.Text, a.cues.Text}, func(text string) bool { return text == "" }), "\n\n")
}

func (a answer) ids() []string {
	var ids []string
	for _, memory := range a.briefing.Memories {
		ids = append(ids, memory.ID)
	}
	for _, cue := range a.cues.Cues {
		ids = append(ids, cue.ID)
	}
	return ids
}

// notice is the one line that tells the developer what the agent was told.
func (a answer) notice() string {
	var parts []string
	ids := a.ids()
	for i, id := range ids {
		ids[i] = id[:min(len(id), shortID)]
	}
	if briefed := len(a.briefing.Memories); briefed > 0 {
		parts, ids = append(parts, "briefing "+strings.Join(ids[:briefed], " ")), ids[briefed:]
	}
	for i, cue := range a.cues.Cues {
		parts = append(parts, fmt.Sprintf("%s %.50q", ids[i], cue.Title))
	}
	if a.working.Text != "" {
		parts = append(parts, "working memory")
	}
	return "Cairn: " + strings.Join(parts, ", ")
}

func (a answer) reply() agent.Reply {
	text := a.context()
	if text == "" {
		return agent.Reply{}
	}
	return agent.Reply{Context: text, Notice: a.notice()}
}
