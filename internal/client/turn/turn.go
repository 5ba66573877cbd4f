// Package turn assembles a coding agent's turns. Hooks and transcript readers share it, so that a turn has the same
// content and identity whichever way it was captured.
package turn

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/cairn/cairn/internal/domain/typed"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/pkg/events"
)

// The agents that Cairn knows, as `cairn hook` names them.
const (
	ClaudeCode = "claude-code"
	Codex      = "codex"
	Cursor     = "cursor"
	Gemini     = "gemini"
)

// Limits that keep a turn within what the server accepts.
const (
	maxSteps = 200
	maxFiles = 100
	maxText  = 96 << 10
)

// Turn is a prompt, the tool calls that followed, and the final response. Any of them may be missing.
type Turn struct {
	// Agent and ID identify the turn's event.
	Agent, ID string
	Session   string
	// SubAgent is the id of the sub-agent that took the turn, if one did.
	SubAgent     string
	Dir, Branch  string
	Time         time.Time
	Prompt, Text string
	Steps        []Step
	// Files are the files that the turn changed.
	Files []string
	// Remarks are what the agent said between its tool calls.
	Remarks    []string
	Compaction *events.Compaction
}

// Counts says how often a session has had each exchange, so that a repeated "commit", "Done." is a new turn.
type Counts map[string]int

// Builder collects one turn at a time. The zero value is ready.
type Builder struct {
	prompt  Prompt
	steps   []Step
	files   []string
	remarks []string
}

// Repeats reports whether prompt merely sends the waiting prompt again, as a retry or a doubled hook does.
func (b *Builder) Repeats(prompt Prompt) bool {
	return len(b.steps) == 0 && b.prompt.Digest == prompt.Digest
}

// Start begins a turn, dropping anything that was not finished.
func (b *Builder) Start(prompt Prompt) {
	*b = Builder{prompt: prompt}
}

// Add records a tool call, or replaces an earlier record of the same call.
func (b *Builder) Add(step Step) {
	if step.Edits() {
		for _, file := range step.Files {
			if len(b.files) < maxFiles && !slices.Contains(b.files, file) {
				b.files = append(b.files, file)
			}
		}
	}
	if at := slices.IndexFunc(b.steps, func(s Step) bool { return s.CallID != "" && s.CallID == step.CallID }); at >= 0 {
		b.steps[at] = step
		return
	}
	if b.steps = append(b.steps, step); len(b.steps) > maxSteps {
		b.dropDullestStep()
	}
}

// dropDullestStep chooses among the older half, so that the end of a long turn is always whole.
func (b *Builder) dropDullestStep() {
	dullest := 0
	for i, step := range b.steps[:maxSteps/2] {
		if step.interest() < b.steps[dullest].interest() {
			dullest = i
		}
	}
	b.steps = slices.Delete(b.steps, dullest, dullest+1)
}

// Finish completes t, which gives the turn's origin and its final response, and empties the builder.
// It reports false when nothing happened that is worth keeping.
func (b *Builder) Finish(t Turn, counts Counts) (Turn, bool) {
	prompt := b.prompt
	if t.SubAgent != "" {
		prompt = Prompt{} // Another agent wrote it, and a prompt is taken as a person's word.
	}
	t.Prompt, t.Steps, t.Files = prompt.Text, b.steps, b.files
	response := t.Text
	t.Remarks = remarksBefore(b.remarks, response)
	t.Text = clip.Middle(strings.TrimSpace(response), maxText)
	*b = Builder{}
	if prompt.OffTheRecord || t.Text == "" && len(t.Steps) == 0 && (t.Prompt == "" || t.Prompt[0] == '/') {
		return Turn{}, false
	}
	t.ID = identify(t, prompt, counts)
	t.Text = clip.Middle(strings.TrimSpace(typed.WithoutPrivate(response)), maxText)
	return t, t.Text != "" || t.Prompt != "" || len(t.Steps) > 0
}

// identify hashes what both a hook and a transcript can see. Agents join and trim a response's parts differently
// in the two, so it takes only the end of the response, and no white space.
func identify(t Turn, prompt Prompt, counts Counts) string {
	const responseEnd = 120
	text := withoutSpace(t.Text)
	exchange := digest(strings.Join([]string{t.Session, t.SubAgent, prompt.Digest, text[max(len(text)-responseEnd, 0):]}, "\x00"))
	counts[exchange]++
	return fmt.Sprintf("%s-%d", exchange, counts[exchange])
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}

func withoutSpace(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return -1
		}
		return r
	}, text)
}
