package hook

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cairn/cairn/internal/client/agent"

	"github.com/cairn/cairn/internal/client/clientstate"
	"github.com/cairn/cairn/internal/client/spool"
	"github.com/cairn/cairn/internal/client/turn"
	"github.com/cairn/cairn/pkg/events"
)

// withJournal runs use while this conversation's journal is locked.
func (c *call) withJournal(use func(*journal) error) {
	j, err := openJournal(c.State, clientstate.Key(c.Agent.Name, c.Session, c.SubAgent))
	if err == nil {
		defer j.close()
		err = use(j)
	}
	c.note(err)
}

// withMemo lets change read and alter the conversation's memo.
func (c *call) withMemo(change func(*memo)) {
	c.withJournal(func(j *journal) error {
		m := j.memo()
		change(&m)
		return j.save(m)
	})
}

func (c *call) opening(prompt turn.Prompt) opening {
	prompt.Text = c.secrets.Text(prompt.Text)
	return opening{
		Prompt: prompt, Agent: c.Agent.Name, Session: c.Session, Project: c.project, Branch: c.repo.Branch(),
		AgentType: c.agentType, Server: c.ServerName, Time: time.Now(),
	}
}

// beginTurn also ends the turn before, if the person interrupted it: no agent reports that.
func (c *call) beginTurn(prompt turn.Prompt) (m memo) {
	c.withJournal(func(j *journal) error {
		m = j.memo()
		before := j.read()
		if before.builder().Repeats(prompt) {
			return nil
		}
		var err error
		if before.opening.Session != "" || len(before.steps) > 0 {
			err = c.finish(j, before, "")
			m = j.memo()
		}
		if prompt.Private && !m.Private {
			m.Private = true
			err = errors.Join(err, j.save(m))
		}
		next := c.opening(prompt)
		next.TranscriptSize = c.transcriptSize()
		return errors.Join(err, j.append(entry{Opening: &next}))
	})
	return m
}

func (c *call) endTurn(response string) {
	c.withJournal(func(j *journal) error {
		p := j.read()
		if p.opening.Session == "" {
			if len(p.steps) == 0 && (response == "" || j.memo().Response == clientstate.Key(response)) {
				return nil // Nothing happened, or a doubled hook has already dealt with it.
			}
			p.opening = c.opening(turn.NewPrompt(c.Prompt()))
		}
		p.opening.Time, p.opening.Branch = time.Now(), cmp.Or(c.repo.Branch(), p.opening.Branch)
		p.opening.Commit = c.repo.Commit()
		err := c.finish(j, p, response)
		if c.SubAgent != "" {
			j.remove()
		}
		return err
	})
}

// finish moves a turn from the journal to the spool. A crash between the two only sends it twice.
func (c *call) finish(j *journal, p pending, response string) error {
	if p.opening.Session == "" {
		p.opening = c.opening(turn.Prompt{})
	}
	o, m := p.opening, j.memo()
	m.serve(p.served)
	// A turn that a killed agent left behind is finished by some other session's hook, which has not got its transcript.
	ownSession := o.Agent == c.Agent.Name && o.Session == c.Session
	if ownSession {
		c.CompleteSteps(p.steps)
	}
	builder := p.builder()
	if ownSession {
		c.readRemarks(builder, o.TranscriptSize)
	}
	t, worthKeeping := builder.Finish(turn.Turn{Agent: o.Agent, Session: o.Session, SubAgent: c.SubAgent, Branch: o.Branch, Time: o.Time, Text: response}, m.Counts)
	if worthKeeping {
		if m.Compacted && ownSession {
			t.Compaction = turn.NewCompaction(c.readSummary(), m.Private)
			m.Compacted, c.sentCompaction = false, true
		}
		data := events.ResponsePersisted{Project: o.Project, AgentType: o.AgentType, Served: m.Served, Commit: o.Commit}
		if o.AgentType != "" {
			data.AgentID = o.AgentType + "_" + clientstate.Key(o.Session, c.SubAgent)[:8]
		}
		event, err := t.Event(data, c.secrets)
		if err != nil {
			return err
		}
		c.put(o.Server, event)
		m.Response = clientstate.Key(response)
	}
	m.OwedPrompt = ""
	return errors.Join(j.clear(), j.save(m))
}

// An outgoing event is sent before the hook returns, if there is time. It has no name if the spool could not take it.
type outgoing struct {
	name  string
	event []byte
}

func (c *call) put(server string, event []byte) {
	name, err := spool.Open(c.State, server).Put(event)
	if c.note(err); err != nil {
		name = ""
	}
	if server == c.ServerName {
		c.outgoing = append(c.outgoing, outgoing{name, event})
	}
}

// deliver sends this hook's own turn, and leaves any backlog to a process that has no deadline.
func (c *call) deliver(ctx context.Context) {
	waiting := spool.Open(c.State, c.ServerName)
	for _, out := range c.outgoing {
		if out.name == "" {
			c.noteReply(c.Server.Publish(ctx, out.event))
		} else {
			c.noteReply(waiting.Deliver(ctx, out.name, c.Server.Publish))
		}
	}
	if c.Event.Moment != agent.UsedTool && !c.serverFailed && c.StartSender != nil && waiting.Depth().Waiting > 0 && !waiting.Flushing() {
		c.note(c.StartSender())
	}
}

// tidy publishes turns whose agent was killed, and forgets sessions that can no longer be resumed.
func (c *call) tidy(ctx context.Context) {
	abandoned, expired := idleJournals(c.State)
	for _, key := range slices.Concat(abandoned, expired) {
		if ctx.Err() != nil {
			return
		}
		j, err := openJournal(c.State, key)
		if err != nil {
			continue
		}
		if p := j.read(); p.opening.Session != "" && !c.State.Paused(p.opening.Project) {
			c.note(c.finish(j, p, ""))
		}
		if c.note(j.clear()); slices.Contains(expired, key) {
			j.remove()
		}
		j.close()
	}
}
