package hook

import (
	"os"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/cairn/cairn/internal/client/transcript"
	"github.com/cairn/cairn/internal/client/turn"
)

// No hook is told what the agent says between its tool calls, or the summary of a compaction. Both are in its transcript.

// transcriptSize marks where a turn begins, so that nothing is read from an earlier one, which may have been private.
func (c *call) transcriptSize() *int64 {
	if c.Agent.Says == nil || c.Transcript() == "" {
		return nil
	}
	info, err := os.Stat(c.Transcript())
	if err != nil {
		return new(int64) // The agent has yet to write its first record.
	}
	return new(info.Size())
}

// readRemarks adds what the agent has said since the turn began. The builder leaves out the final response.
func (c *call) readRemarks(b *turn.Builder, from *int64) {
	if c.SubAgent != "" {
		// A sub-agent has one turn. Its remarks can be told from its coordinator's only in a transcript of its own.
		from = nil
		if c.Text("agent_transcript_path") != "" {
			from = new(int64)
		}
	}
	size := c.transcriptSize()
	if from == nil || size == nil || *size <= *from {
		return
	}
	for line := range strings.Lines(transcript.Tail(c.Transcript(), *size-*from)) {
		if record := gjson.Parse(line); c.SubAgent != "" || !record.Get("isSidechain").Bool() {
			b.Remark(c.Agent.Says(record))
		}
	}
}

// readSummary finds the latest compaction's summary, where the agent keeps it in plain text.
func (c *call) readSummary() (summary string) {
	const recent = 4 << 20
	for line := range strings.Lines(transcript.Tail(c.Transcript(), recent)) {
		if text, ok := transcript.Summary(line); ok {
			summary = text
		}
	}
	return summary
}
