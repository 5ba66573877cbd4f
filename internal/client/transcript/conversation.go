package transcript

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/cairn/cairn/internal/client/projectname"
	"github.com/cairn/cairn/internal/client/turn"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/pkg/events"
)

const (
	maxOpenConversations = 32
	maxOpenCalls         = 1000
	maxRemembered        = 200_000
	// liveFor is how long after its last record an unfinished turn is taken to be still running.
	liveFor = 10 * time.Minute
)

// conversations are those that one file interleaves: normally one, but older transcripts hold their sub-agents too.
type conversations struct {
	fallbackSession string
	emit            func(turn.Turn) error
	err             error
	open            []*conversation
	counts          turn.Counts
}

// A conversation follows one agent or sub-agent through a session.
type conversation struct {
	all     *conversations
	origin  turn.Turn
	root    string
	builder turn.Builder
	calls   map[string]turn.Step
	// response is what the agent has said since its last tool call: the final response, if the turn ends here.
	response   string
	responseID string
	// compaction waits for the next turn that ends. private is set from the first turn that was.
	compaction *events.Compaction
	private    bool
	// isCopy marks the history of another session, which a fork has copied. firstTime, if set, is when its turn was taken.
	isCopy    bool
	firstTime time.Time
}

func (all *conversations) get(agent, session, subAgent string) *conversation {
	session = cmp.Or(session, all.fallbackSession)
	for _, c := range all.open {
		if c.origin.Agent == agent && c.origin.Session == session && c.origin.SubAgent == subAgent {
			return c
		}
	}
	if len(all.open) == maxOpenConversations {
		all.open[0].finish()
		all.open = slices.Delete(all.open, 0, 1)
	}
	c := &conversation{all: all, calls: map[string]turn.Step{}}
	c.origin = turn.Turn{Agent: agent, Session: clip.Middle(session, 200), SubAgent: clip.Middle(subAgent, 200)}
	all.open = append(all.open, c)
	return c
}

// close ends the last turns, except those that are still running: imported now, they would be captured again when done.
func (all *conversations) close() (running int) {
	for _, c := range all.open {
		if idle := time.Since(c.origin.Time); c.response != "" || c.isCopy || idle > liveFor || idle < -liveFor {
			c.finish()
		} else if _, started := c.builder.Finish(c.origin, turn.Counts{}); started {
			running++
		}
	}
	return running
}

// locate notes where and when the conversation is. Empty values change nothing.
func (c *conversation) locate(dir, branch, timestamp string) {
	if dir != "" && dir != c.origin.Dir {
		c.origin.Dir = strings.Clone(dir)
		if repo, ok := projectname.Find(projectname.Anchor(dir, c.root)); ok && strings.HasPrefix(dir, "/") {
			c.root = strings.Clone(repo.Root)
		} else if c.root == "" || !strings.HasPrefix(dir, c.root+"/") && !strings.HasPrefix(c.root, dir+"/") {
			// The checkout is gone, so the first folder stands for its root, until the agent moves beside it.
			c.root = c.origin.Dir
		}
	}
	if branch != "" && branch != c.origin.Branch && branch != "HEAD" {
		c.origin.Branch = clip.Middle(branch, 200)
	}
	if at := parseTime(timestamp); !at.IsZero() {
		c.origin.Time = at
	}
}

// parseTime gives the zero time for what it cannot read.
func parseTime(timestamp string) time.Time {
	for _, layout := range [...]string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05"} {
		if at, err := time.Parse(layout, strings.Replace(timestamp, " ", "T", 1)); err == nil {
			return at
		}
	}
	return time.Time{}
}

func (c *conversation) prompt(text string) {
	if prompt := turn.NewPrompt(text); c.response != "" || !c.builder.Repeats(prompt) {
		c.finish()
		c.builder.Start(prompt)
		c.private = c.private || prompt.Private
	}
}

// say records a response. Parts of one message are joined; a new message replaces the last.
func (c *conversation) say(messageID, text string) {
	const longest = 1 << 20
	if strings.TrimSpace(text) == "" {
		return
	}
	c.builder.Remark(text) // It is one unless the turn ends with it.
	if messageID != "" && messageID == c.responseID && c.response != "" {
		text = c.response + "\n" + text
	}
	c.response, c.responseID = clip.Middle(text, longest), strings.Clone(messageID)
}

func (c *conversation) call(id, tool string, input gjson.Result) {
	c.response = ""
	if len(c.calls) >= maxOpenCalls {
		clear(c.calls)
	}
	step := turn.NewStep(id, tool, input, c.root, c.origin.Dir)
	c.calls[step.CallID] = step
}

// result completes a call. One that never gets a result is no step: no hook reports it either.
func (c *conversation) result(id, output string, failed bool) {
	if step, ok := c.calls[id]; ok {
		delete(c.calls, id)
		c.builder.Add(step.WithResult(output, failed))
	}
}

func (c *conversation) compact(summary string) {
	c.compaction = turn.NewCompaction(summary, c.private)
}

// interrupt ends a turn that gave no final response.
func (c *conversation) interrupt() {
	c.response = ""
	c.finish()
}

func (c *conversation) finish() {
	if c.all.counts == nil || len(c.all.counts) > maxRemembered {
		c.all.counts = turn.Counts{}
	}
	t := c.origin
	t.Text, c.response = c.response, ""
	t.Compaction = c.compaction
	if !c.firstTime.IsZero() {
		t.Time = c.firstTime
	}
	// A copy with no response may have been made in the middle of its turn, and would not be known for the same.
	isPartCopy := c.isCopy && t.Text == ""
	if t, ok := c.builder.Finish(t, c.all.counts); ok && !isPartCopy && c.all.err == nil {
		c.compaction = nil
		c.all.err = c.all.emit(t)
	}
}
