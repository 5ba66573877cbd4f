// Package reflector writes the request that asks a model for a session's lessons, and checks the answer. It does no I/O.
package reflector

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/internal/domain/injected"
	"github.com/cairn/cairn/internal/domain/poison"
	"github.com/cairn/cairn/internal/domain/typed"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/lib/lazy"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

// How many bytes of each part of a turn the model reads. A longer text loses its middle.
const (
	promptBytes     = 2400
	responseBytes   = 2400
	remarkBytes     = 500
	allRemarksBytes = 6000
	summaryBytes    = 6000
	filesBytes      = 600
	// shortestRemark leaves out the likes of "Now the tests:", which only announce the next step.
	shortestRemark = 60
)

// Turn is a turn of history.
type Turn struct {
	events.ResponsePersisted
	Time time.Time
	// Evidence names the turn's event and session.
	Evidence schema.Evidence
}

// speaker says whose words a passage holds. It is also the passage's element in the request.
type speaker string

const (
	person  speaker = "person"
	remark  speaker = "agent_remark"
	agent   speaker = "agent_response"
	summary speaker = "summary_of_earlier_turns"
	failed  speaker = "failed_command"
	output  speaker = "its_output"
	next    speaker = "ran_next"
	ran     speaker = "other_commands"
	edited  speaker = "edited_files"
	// pasted is the part of a prompt that its writer does not stand behind. Only the checks tell it from the rest.
	pasted speaker = "pasted"
)

type passage struct {
	speaker speaker
	text    string
	turn    *Turn
}

// Options says how a project's requests are written.
type Options struct {
	// Language is the one that lessons are written in.
	Language string
	// MaxTokens bounds a request.
	MaxTokens int
	// Steps allows commands and their output in the digest.
	Steps bool
	// Redact is applied to all that is sent, since a pattern may have been added after a turn was stored.
	Redact func(string) string
}

// digestTokens is the share of a request that the session may take. The rest is for the instructions and the memories.
func (o Options) digestTokens() int {
	return (o.MaxTokens - injected.Tokens(instructions)) * 3 / 4
}

// Digest is what the model reads of some consecutive turns of a session.
type Digest struct {
	Turns    []*Turn
	options  Options
	passages []passage
	text     string
}

// NewDigest condenses as many of the turns, from the first, as one request holds. That is at least one.
func NewDigest(turns []*Turn, options Options) *Digest {
	d := &Digest{options: options}
	room, listed := options.digestTokens(), map[string]bool{}
	var text strings.Builder
	for _, turn := range turns {
		passages := d.clean(passagesOf(turn, options.Steps, listed))
		if len(d.Turns) == 0 {
			passages = shrink(passages, room)
		}
		written := writeTurn(passages)
		room -= injected.Tokens(written)
		if room < 0 && len(d.Turns) > 0 {
			break
		}
		d.Turns = append(d.Turns, turn)
		d.passages = append(d.passages, passages...)
		text.WriteString(written)
	}
	d.text = text.String()
	return d
}

// Text is the digest as the request holds it.
func (d *Digest) Text() string { return d.text }

// Until is the time of the last turn.
func (d *Digest) Until() time.Time { return d.Turns[len(d.Turns)-1].Time }

// A session with less than all of these has nothing to learn from. "commit it", "Committed and pushed." is one.
const (
	fewestTypedBytes = 25
	fewestSaidBytes  = 160
)

// WorthACall goes by how much was said and whether anything failed, not by what the words seem to mean:
// that is the model's job, in any language.
func (d *Digest) WorthACall() bool {
	typedBytes, saidBytes := 0, 0
	for _, p := range d.passages {
		switch p.speaker {
		case failed:
			return true
		case person:
			typedBytes += len(p.text)
		case agent, remark, summary:
			saidBytes += len(p.text)
		}
	}
	return typedBytes >= fewestTypedBytes || saidBytes >= fewestSaidBytes
}

func passagesOf(turn *Turn, withSteps bool, listed map[string]bool) []passage {
	var all []passage
	add := func(who speaker, text string) {
		if text = strings.TrimSpace(text); text != "" {
			all = append(all, passage{who, text, turn})
		}
	}
	add(person, clip.Middle(typed.Prompt(turn.Prompt), promptBytes))
	if turn.Compaction != nil {
		add(summary, clip.Middle(turn.Compaction.Summary, summaryBytes))
	}
	for _, text := range tellingRemarks(turn.Remarks) {
		add(remark, text)
	}
	if withSteps {
		addSteps(add, turn.Steps, listed)
		add(edited, clip.Words(strings.Join(turn.Files, " "), filesBytes))
	}
	add(agent, clip.Middle(turn.Text, responseBytes))
	return all
}

// tellingRemarks keeps the remarks in their order. When there are too many, the shortest go, since they explain least.
func tellingRemarks(remarks []string) []string {
	var kept []string
	size := 0
	for _, text := range remarks {
		if len(text) >= shortestRemark {
			kept = append(kept, clip.Middle(text, remarkBytes))
			size += min(len(text), remarkBytes)
		}
	}
	for size > allRemarksBytes {
		shortest := slices.MinFunc(kept, func(a, b string) int { return len(a) - len(b) })
		at := slices.Index(kept, shortest)
		kept = slices.Delete(kept, at, at+1)
		size -= len(shortest)
	}
	return kept
}

// clean redacts the passages, and leaves out any that tries to command its reader.
func (d *Digest) clean(passages []passage) []passage {
	var kept []passage
	for _, p := range passages {
		if _, commands := poison.Find(p.text); !commands {
			p.text = d.options.Redact(p.text)
			kept = append(kept, p)
		}
	}
	return kept
}

// shrink halves the longest passage until a turn that is too long for a request of its own fits.
func shrink(passages []passage, room int) []passage {
	const shortest = 80
	for len(passages) > 0 && injected.Tokens(writeTurn(passages)) > room {
		longest := slices.Index(passages, slices.MaxFunc(passages, func(a, b passage) int { return len(a.text) - len(b.text) }))
		if text := passages[longest].text; len(text) > 2*shortest {
			passages[longest].text = clip.Middle(text, len(text)/2)
		} else {
			passages = passages[:len(passages)-1]
		}
	}
	return passages
}

func writeTurn(passages []passage) string {
	if len(passages) == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString("<turn>\n")
	for _, p := range passages {
		fmt.Fprintf(&text, "<%s>%s</%[1]s>\n", p.speaker, defuse(p.text))
	}
	text.WriteString("</turn>\n")
	return text.String()
}

var ownTag = lazy.Regexp(`(?i)<(\s*/?\s*(?:session|turn|memory|memories|person|agent_remark|agent_response|summary_of_earlier_turns` +
	`|failed_command|its_output|ran_next|other_commands|edited_files)\b)`)

// defuse keeps a text from closing its element, or from opening one as another speaker.
func defuse(text string) string { return ownTag.Get().ReplaceAllString(text, "‹$1") }
