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
	noticePrefix = "Cairn: "
)

// A question says what to ask the server.
type question struct {
	briefing, resumed bool
	// cues may be empty: the reply still brings the session's recall notices.
	cues schema.CueRequest
	// working asks for working memory, unless its digest is still known.
	working bool
	known   string
	// held is an earlier answer that the agent could not take at the time.
	held agent.Reply
}

// An answer is what the agent is told.
type answer struct {
	working  schema.WorkingMemory
	briefing schema.Briefing
	cues     schema.CueReply
	held     agent.Reply
}

// ask makes its requests side by side, and answers with whatever came in time.
func (c *call) ask(ctx context.Context, q question) (a answer) {
	// A sub-agent has a context of its own, so what its coordinator was shown is new to it.
	audience := strings.TrimSuffix(c.Session+"/"+c.SubAgent, "/")
	hasSubject := q.cues.Query+q.cues.Command+q.cues.Error != "" || len(q.cues.Files) > 0
	var loaded []string
	if q.briefing || hasSubject {
		loaded = c.Agent.LoadedRules(c.root, c.Dir, q.cues.Files)
	}
	a.held = q.held
	var workingErr, briefingErr, cuesErr error
	var group sync.WaitGroup
	if q.working {
		group.Go(func() { a.working, workingErr = c.Server.WorkingMemory(ctx, c.project, c.Session, q.resumed) })
	}
	if q.briefing { // Before the cues, because it resets what the session has been shown.
		a.briefing, briefingErr = c.Server.Briefing(ctx, c.project, schema.BriefingRequest{
			Unasked: true, SessionID: audience, AgentType: c.agentType, AgentTypeDetected: true, LoadedFiles: loaded,
		})
	}
	if hasSubject || !q.briefing {
		request := q.cues
		request.Unasked, request.SessionID = true, audience
		request.AgentType, request.AgentTypeDetected = c.agentType, true
		request.LoadedFiles, request.MaxTokens = loaded, maxCueTokens
		a.cues, cuesErr = c.Server.Cues(ctx, c.project, request)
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
	texts := []string{a.working.Text, a.briefing.Text, a.held.Context, a.cues.Text}
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}

func (a answer) recalled() []schema.RecallNotice {
	return slices.Concat(a.briefing.Notices, a.cues.Notices)
}

func (a answer) ids() []string {
	var ids []string
	for _, memory := range a.briefing.Memories {
		ids = append(ids, memory.ID)
	}
	for _, cue := range a.cues.Cues {
		ids = append(ids, cue.ID)
	}
	for _, recalled := range a.recalled() {
		if recalled.Replacement != nil {
			ids = append(ids, recalled.Replacement.ID)
		}
	}
	return ids
}

// notice is the one line that tells the developer what the agent was told.
func (a answer) notice() string {
	var parts []string
	if len(a.briefing.Memories) > 0 {
		briefed := "briefing"
		for _, memory := range a.briefing.Memories {
			briefed += fmt.Sprintf(" %.8s", memory.ID)
		}
		parts = append(parts, briefed)
	}
	if a.held.Notice != "" {
		parts = append(parts, strings.TrimPrefix(a.held.Notice, noticePrefix))
	}
	for _, recalled := range a.recalled() {
		parts = append(parts, fmt.Sprintf("recalled %.8s", recalled.MemoryID))
	}
	if a.cues.Guarded {
		parts = append(parts, "a guard stopped this command once")
	}
	for _, cue := range a.cues.Cues {
		parts = append(parts, fmt.Sprintf("%.8s %.50q", cue.ID, cue.Title))
	}
	if a.working.Text != "" {
		parts = append(parts, "working memory")
	}
	return noticePrefix + strings.Join(parts, ", ")
}

func (a answer) reply() agent.Reply {
	switch text := a.context(); {
	case text == "":
		return agent.Reply{}
	case a.cues.Guarded:
		return agent.Reply{Refusal: text, Notice: a.notice()}
	default:
		return agent.Reply{Context: text, Notice: a.notice()}
	}
}
