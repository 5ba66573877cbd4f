package hook

import (
	"strings"

	"github.com/cairn/cairn/internal/client/agent"
	"github.com/cairn/cairn/internal/client/turn"
	"github.com/cairn/cairn/internal/domain/injected"
	"github.com/cairn/cairn/internal/domain/typed"
)

// A hook brings a capable model to bear in two ways: it asks the running agent to save a lesson while that is fresh, and it
// starts the person's runner when a session may have become due.

const (
	maxNudges = 2
	// hardWon is how often a command must have failed before its passing is worth a lesson.
	hardWon = 2
	// maxFailing bounds the commands whose failures are counted.
	maxFailing = 50
)

const (
	afterCorrection = "If the user has just corrected you on something that will hold for later sessions, " +
		"save it in one sentence with Cairn's memory_save."
	afterFix = "That took several tries. If the cause could catch another agent, save it and the fix with Cairn's memory_save."
)

// reflectionMemo is the part of a conversation's memo that reflection needs.
type reflectionMemo struct {
	Nudges int `json:"nudges,omitempty"`
	// Failing counts, by command, the failures since it last passed.
	Failing map[string]int `json:"failing,omitempty"`
	// Compacted is set from a compaction until the next turn has carried word of it.
	Compacted bool `json:"compacted,omitempty"`
	// Private is set once a turn was private or paused. A summary of the session may then tell of it.
	Private bool `json:"private,omitempty"`
}

// nudge gives the line, if any, that asks the agent to save a lesson. It rides on a reply that the agent gets anyway, so
// no turn is forced, and a headless session's result stays its own.
func (c *call) nudge() (line string) {
	if c.SubAgent != "" || c.WantsNudge == nil {
		return ""
	}
	switch c.Event.Moment {
	case agent.Prompted:
		if typed.Corrects(c.Prompt()) && !turn.NewPrompt(c.Prompt()).Private {
			c.withMemo(func(m *memo) {
				if len(m.Counts) > 0 { // A first prompt has nothing to correct.
					line = c.spendNudge(m, afterCorrection)
				}
			})
		}
	case agent.UsedTool:
		if c.step.Command != "" && c.step.ExitCode != nil && !c.Interrupted() {
			c.withJournal(func(j *journal) (err error) {
				line, err = c.countAttempt(j)
				return err
			})
		}
	}
	return line
}

func (c *call) countAttempt(j *journal) (line string, err error) {
	m, job := j.memo(), jobOf(c.step.Command)
	failures := m.Failing[job]
	switch {
	case m.Nudges == maxNudges, failures == 0 && !c.step.Failed():
		return "", nil
	case c.step.Failed() && c.step.Output == "": // A search that finds nothing also exits with 1.
		return "", nil
	case c.step.Failed():
		if m.Failing == nil || len(m.Failing) >= maxFailing {
			m.Failing = map[string]int{}
		}
		m.Failing[job] = failures + 1
	default:
		delete(m.Failing, job)
		if failures >= hardWon && !j.read().opening.Prompt.Private {
			line = c.spendNudge(&m, afterFix)
		}
	}
	return line, j.save(m)
}

// jobOf names what a command line does by its first two words, so that a run with other flags counts as the same.
func jobOf(line string) string {
	if strings.HasPrefix(line, "cd ") {
		if _, rest, chained := strings.Cut(line, "&&"); chained {
			line = rest
		}
	}
	words := strings.Fields(line)
	for len(words) > 1 && strings.Contains(words[0], "=") {
		words = words[1:]
	}
	return strings.Join(words[:min(len(words), 2)], " ")
}

func (c *call) spendNudge(m *memo, line string) string {
	if m.Nudges >= maxNudges || !c.Event.TakesContext || c.serverFailed || !c.WantsNudge() {
		return ""
	}
	m.Nudges++
	return injected.Wrap(line)
}

// wakeRunner starts the person's runner after a session's end or compaction. A start is the chance for sessions that
// were left idle.
func (c *call) wakeRunner() {
	moment := c.Event.Moment
	mayBeDue := moment == agent.Ended || moment == agent.Started && !c.Compacted() || c.sentCompaction
	if mayBeDue && c.SubAgent == "" && !c.serverFailed && c.StartRunner != nil {
		c.note(c.StartRunner(c.project, c.root))
	}
}

// noteCompaction has the next turn carry word of a compaction, and its summary.
func (c *call) noteCompaction() {
	started := c.Event.Moment == agent.Started && c.Compacted()
	certain := c.Event.Moment == agent.Compacting && (c.Agent.MayNotCompact == nil || !c.Agent.MayNotCompact(c.Payload))
	if started || certain {
		c.withMemo(func(m *memo) { m.Compacted = true })
	}
}
