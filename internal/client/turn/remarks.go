package turn

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/domain/typed"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/pkg/events"
)

const (
	maxRemarks     = 100
	maxRemarkBytes = 2000
	maxSummary     = 32 << 10
)

// Remark records something that the agent said on the way. Of a very long turn, the longest remarks are kept.
func (b *Builder) Remark(text string) {
	text = asRemark(text)
	if text == "" || slices.Contains(b.remarks, text) { // Codex records each message twice.
		return
	}
	b.remarks = append(b.remarks, text)
	if len(b.remarks) > maxRemarks {
		shortest := slices.Index(b.remarks, slices.MinFunc(b.remarks, func(x, y string) int { return len(x) - len(y) }))
		b.remarks = slices.Delete(b.remarks, shortest, shortest+1)
	}
}

func asRemark(text string) string {
	return clip.Middle(strings.TrimSpace(typed.WithoutPrivate(text)), maxRemarkBytes)
}

// remarksBefore leaves out the remarks that are the final response, or a part of it.
func remarksBefore(remarks []string, response string) []string {
	whole := asRemark(response)
	for len(remarks) > 0 {
		if last := remarks[len(remarks)-1]; last != whole && !strings.Contains(response, last) {
			return remarks
		}
		remarks = remarks[:len(remarks)-1]
	}
	return nil
}

// NewCompaction notes a compaction. Its summary is left out if any turn of the session was private or paused, because
// the agent may have put those words in it.
func NewCompaction(summary string, sessionWasPrivate bool) *events.Compaction {
	if sessionWasPrivate {
		return &events.Compaction{}
	}
	return &events.Compaction{Summary: clip.Middle(strings.TrimSpace(typed.WithoutPrivate(summary)), maxSummary)}
}
